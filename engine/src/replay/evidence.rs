//! Checks the records that another machine has sent, and stores them beside this one's.
//!
//! Nothing is stored as it came. The file is named after the connection, its header is the
//! receiver's but for what tells machines apart, and each chunk is read and written again, without
//! what it says of other machines. So a sender can lie about itself, and about nothing else.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use super::copier::{Copier, Effort};
use super::file::Source;
use super::output_thread::MAX_STALL;
use super::{
    Chunk, EVIDENCE_FOLDER, EXTENSION, Gap, Header, Loss, Peer, Replay, ReplayError, Timeline,
    replace_file,
};

/// The most that one machine's file may take on disk, and all those of a match.
const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_FOLDER_BYTES: u64 = 1 << 30;
/// How many numbers one machine's file may unfold to, which bounds the work of checking it.
const MAX_WORDS: usize = 1 << 30;
/// How many deliveries may wait for the disk.
const MAX_WAITING: usize = 256;

/// Another machine's last seconds, as they arrived. An [`EvidenceFolder`] checks and stores them.
#[derive(Debug)]
pub struct Evidence {
    sender: Peer,
    /// The receiver's.
    header: Arc<Header>,
    bytes: Vec<u8>,
}

impl Evidence {
    /// The most bytes in one delivery.
    pub(crate) const MAX_BYTES: usize = 8 << 20;
    /// How many one machine makes in a match.
    pub(crate) const MAX_DELIVERIES: u32 = 32;

    pub(crate) fn new(sender: Peer, header: Arc<Header>, bytes: Vec<u8>) -> Self {
        Self { sender, header, bytes }
    }

    /// The machine at the other end of the connection.
    pub fn sender(&self) -> Peer {
        self.sender
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Adds it to its sender's file below the match's `folder`, which changes whole or not at all.
    pub(crate) fn store(self, folder: &Path) -> Result<PathBuf, ReplayError> {
        let (folder, sender) = (folder.join(EVIDENCE_FOLDER), self.sender);
        let path = folder.join(format!("{sender}.{EXTENSION}"));
        let stored = path.exists().then(|| Replay::open(&path)).transpose()?;
        let joined = self.added_to(stored.as_ref().map(|replay| &replay.timelines()[0]))?;
        let unwritable = |error| ReplayError::new(&path, error);
        fs::create_dir_all(&folder).map_err(unwritable)?;
        let sizes =
            folder.read_dir().map_err(unwritable)?.flatten().flat_map(|entry| entry.metadata());
        let (used, size) = (sizes.map(|file| file.len()).sum::<u64>(), joined.len() as u64);
        if size > MAX_FILE_BYTES || used + size > MAX_FOLDER_BYTES {
            return Err(unwritable(io::Error::other(
                "a machine's evidence may take 32 MiB, and a match's 1 GiB",
            )));
        }
        replace_file(&path, &joined).map_err(unwritable)?;
        Ok(path)
    }

    /// The sender's file with this in it, after what is `stored` already.
    pub(super) fn added_to(self, stored: Option<&Timeline>) -> Result<Vec<u8>, ReplayError> {
        let Self { sender, header: own, bytes } = self;
        let name = PathBuf::from(format!("the evidence of {sender}"));
        let sent = Timeline::all_in(Source::in_memory(&name, bytes))?;
        let ([sent], true) = (&sent[..], is_of(sent[0].header(), sender, &own)) else {
            return Err(sent[0].unusable("it is not that machine's record of this match"));
        };
        if let Some(damage) = sent.stated_gaps().iter().find(|gap| gap.why == Loss::Damaged) {
            return Err(sent.unusable(damage.to_string()));
        }
        if let Some(stored) = stored.filter(|stored| !is_of(stored.header(), sender, &own)) {
            return Err(stored.unusable("it is of another match, and is left as it is"));
        }
        let Header { settings, build, target, profile, diagnostics, rules, .. } =
            sent.header().clone();
        let header = Header {
            peer: sender,
            started: None,
            local_players: Vec::new(),
            evidence: true,
            settings,
            build,
            target,
            profile,
            diagnostics,
            rules,
            ..(*own).clone()
        };
        join(&header, stored.into_iter().chain([sent]))
    }
}

/// Whether `header` is that of `sender` in the match of `own`, with the same types and hints.
fn is_of(header: &Header, sender: Peer, own: &Header) -> bool {
    let essentials = |it: &Header| {
        (it.game.clone(), it.match_id, it.simulation_version, it.tick_rate, it.fingerprint())
    };
    header.peer == sender && essentials(header) == essentials(own)
}

/// One file of these stretches of a machine's records.
fn join<'a>(
    header: &Header,
    parts: impl Iterator<Item = &'a Timeline>,
) -> Result<Vec<u8>, ReplayError> {
    let mut copier = Copier::new(Vec::new(), Effort::Quick);
    let mut copy = copier.timeline(header)?;
    let (mut words, mut last_step) = (0, None);
    for part in parts {
        for chunk in part.chunks() {
            let chunk = chunk?;
            words += chunk.words();
            let chunk = own_records(header.peer, chunk);
            if words > MAX_WORDS || copy.out().len() as u64 > MAX_FILE_BYTES {
                return Err(part.unusable(format!(
                    "a machine's evidence may take 32 MiB, and hold {MAX_WORDS} numbers"
                )));
            }
            if chunk.versions.first().is_some_and(|first| Some(first.id) <= last_step) {
                return Err(part.unusable("its steps are out of order"));
            }
            last_step = chunk.versions.last().map(|last| last.id).or(last_step);
            copy.chunk(&chunk)?;
        }
        for gap in part.stated_gaps() {
            let gap = Gap::new(header.peer, gap.from..=gap.to, Loss::Dropped);
            copy.gap(&gap.because("only the last seconds were sent"))?;
        }
    }
    copier.finish()
}

fn own_records(peer: Peer, mut chunk: Chunk) -> Chunk {
    if let Peer::Client(_) = peer {
        for commands in chunk.versions.iter_mut().map(|version| &mut version.commands) {
            (commands.joins, commands.leaves) = Default::default();
        }
    }
    let (names, timeouts, queues, messages, hosted) = Default::default();
    Chunk { names, timeouts, queues, messages, hosted, ..chunk }
}

/// Stores [`Evidence`] on a thread of its own, in `evidence/` below the folder of this machine's
/// replay. That folder then opens as one match.
///
/// Dropping it waits for what is queued, and gives up if the disk stalls for 10 seconds.
pub struct EvidenceFolder {
    queue: Option<mpsc::SyncSender<Evidence>>,
    /// Signals after each delivery, and closes when the thread ends. The lock keeps this `Sync`.
    progress: Mutex<mpsc::Receiver<()>>,
}

impl EvidenceFolder {
    /// Starts the thread, which tells `report` each file that it writes, or why it does not.
    ///
    /// # Errors
    /// If the system has no thread to give.
    pub fn new(
        folder: impl Into<PathBuf>,
        mut report: impl FnMut(Result<PathBuf, ReplayError>) + Send + 'static,
    ) -> io::Result<Self> {
        let (folder, (queue, waiting)) =
            (folder.into(), mpsc::sync_channel::<Evidence>(MAX_WAITING));
        let (signal, progress) = mpsc::sync_channel(1);
        thread::Builder::new().name("retick-evidence".to_owned()).spawn(move || {
            for evidence in waiting {
                report(evidence.store(&folder));
                _ = signal.try_send(());
            }
            // Whatever it holds is released before anyone learns of the end.
            drop(report);
        })?;
        Ok(Self { queue: Some(queue), progress: progress.into() })
    }

    /// Queues a delivery, and does not wait. If 256 are waiting it is dropped, and `tracing` is told.
    pub fn store(&self, evidence: Evidence) {
        let sender = evidence.sender;
        if self.queue.as_ref().is_some_and(|queue| queue.try_send(evidence).is_err()) {
            tracing::warn!(
                "the evidence of {sender} is dropped, because the disk has fallen behind"
            );
        }
    }
}

impl Drop for EvidenceFolder {
    fn drop(&mut self) {
        self.queue = None;
        let progress = self.progress.get_mut().unwrap_or_else(PoisonError::into_inner);
        let end = std::iter::repeat_with(|| progress.recv_timeout(MAX_STALL)).find_map(Result::err);
        if end == Some(RecvTimeoutError::Timeout) {
            tracing::error!(
                "the disk has stalled: evidence is lost unless it goes on before the process exits"
            );
        }
    }
}
