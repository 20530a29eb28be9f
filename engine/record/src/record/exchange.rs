//! Cuts a recorder's evidence into pieces for a channel of the game's own, and joins other machines'.
//!
//! A piece is a byte that says whether it is a delivery's last, and then the next of its bytes.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::evidence::EVIDENCE_RATE;
use super::evidence_folder::EvidenceFolder;
use crate::replay::{Evidence, Header, Peer, Replay, ReplayError, Revision};

/// What a recorder without a folder keeps of all other machines together.
const MAX_KEPT_BYTES: usize = 256 << 20;

/// The folder of a replay, once it has one.
#[doc(hidden)]
pub type Folder = Arc<OnceLock<PathBuf>>;

/// The deliveries that are ready, on their way from the writer thread.
pub(super) type Deliveries = Arc<Mutex<VecDeque<Vec<u8>>>>;

pub(super) struct Exchange {
    header: Header,
    ready: Deliveries,
    /// What is left of the delivery that is under way.
    unsent: VecDeque<u8>,
    senders: BTreeMap<Peer, Sender>,
    /// `None` if the replay is no file. Then evidence is kept here.
    folder: Option<Folder>,
    waiting: Vec<Evidence>,
    store: Option<EvidenceFolder>,
    pub(super) kept: BTreeMap<Peer, Vec<u8>>,
}

#[derive(Default)]
struct Sender {
    /// Of the delivery that is under way.
    bytes: Vec<u8>,
    is_too_large: bool,
    deliveries: u32,
}

impl Exchange {
    pub(super) fn new(header: &Header, ready: Deliveries, folder: Option<Folder>) -> Self {
        Self {
            header: header.clone(),
            ready,
            unsent: VecDeque::new(),
            senders: BTreeMap::new(),
            folder,
            waiting: Vec::new(),
            store: None,
            kept: BTreeMap::new(),
        }
    }

    pub(super) fn next_piece(&mut self) -> Option<Vec<u8>> {
        self.store_waiting();
        if self.unsent.is_empty() {
            self.unsent =
                self.ready.lock().unwrap_or_else(PoisonError::into_inner).pop_front()?.into();
        }
        let len = self.unsent.len().min((EVIDENCE_RATE / self.header.tick_rate.max(2)) as usize);
        let is_last = len == self.unsent.len();
        Some([is_last.into()].into_iter().chain(self.unsent.drain(..len)).collect())
    }

    /// Says whether that has completed a delivery. `own` has this machine's schemas.
    pub(super) fn receive(
        &mut self,
        peer: Peer,
        piece: &[u8],
        own: &Revision,
    ) -> Result<bool, String> {
        let (&is_last @ (0 | 1), bytes) = piece.split_first().ok_or("it is empty")? else {
            return Err("it is no piece of evidence".to_owned());
        };
        let sender = self.senders.entry(peer).or_default();
        sender.is_too_large |= sender.bytes.len() + bytes.len() > Evidence::MAX_BYTES;
        let is_wanted = !sender.is_too_large && sender.deliveries < Evidence::MAX_DELIVERIES;
        match is_wanted {
            true => sender.bytes.extend(bytes),
            false => sender.bytes = Vec::new(),
        }
        if is_last == 0 {
            return Ok(false);
        }
        let next = Sender { deliveries: sender.deliveries.saturating_add(1), ..Sender::default() };
        let bytes = std::mem::replace(sender, next).bytes;
        if peer == self.header.peer {
            return Err("that is this machine".to_owned());
        } else if !is_wanted {
            return Err(format!(
                "a machine may send {} deliveries of 8 MiB",
                Evidence::MAX_DELIVERIES
            ));
        }
        let header =
            Header { state: own.state.clone(), input: own.input.clone(), ..self.header.clone() };
        let evidence = Evidence::new(peer, header.into(), bytes);
        match self.folder {
            Some(_) => self.waiting.push(evidence),
            None => self.keep(evidence)?,
        }
        self.store_waiting();
        Ok(true)
    }

    fn keep(&mut self, evidence: Evidence) -> Result<(), String> {
        let (sender, text) = (evidence.sender(), |error: ReplayError| error.to_string());
        let earlier =
            self.kept.get(&sender).map(|it| Replay::from_bytes([("evidence", it.clone())]));
        let earlier = earlier.transpose().map_err(text)?;
        let joined =
            evidence.added_to(earlier.as_ref().map(|it| &it.timelines()[0])).map_err(text)?;
        let others = self.kept.iter().filter(|(peer, _)| **peer != sender);
        if joined.len() + others.map(|(_, bytes)| bytes.len()).sum::<usize>() > MAX_KEPT_BYTES {
            return Err("evidence in memory may take 256 MiB".to_owned());
        }
        self.kept.insert(sender, joined);
        Ok(())
    }

    fn store_waiting(&mut self) {
        let folder = self.folder.as_ref().and_then(|folder| folder.get());
        let Some(folder) = folder.filter(|_| !self.waiting.is_empty()) else { return };
        let report = |stored: Result<PathBuf, ReplayError>| match stored {
            Ok(path) => tracing::info!("saved {}", path.display()),
            Err(error) => tracing::warn!("{error}"),
        };
        let start = || {
            EvidenceFolder::new(folder, report)
                .inspect_err(|it| tracing::warn!("no evidence is stored: {it}"))
        };
        self.store = self.store.take().or_else(|| start().ok());
        self.waiting
            .drain(..)
            .for_each(|evidence| _ = self.store.as_ref().map(|it| it.store(evidence)));
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.store_waiting();
    }
}
