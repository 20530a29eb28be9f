//! Checks the records that another machine has sent.
//!
//! Nothing is stored as it came. The file is named after the connection, its header is the
//! receiver's but for what tells machines apart, and each chunk is read and written again, without
//! what it says of other machines. So a sender can lie about itself, and about nothing else.

use std::path::PathBuf;
use std::sync::Arc;

use super::copier::{Copier, Effort};
use super::file::ReplayFile;
use super::{Chunk, Gap, Header, Loss, Peer, ReplayError, Timeline};
use crate::schema::Schema;

/// How many numbers one machine's file may unfold to, which bounds the work of checking it.
const MAX_WORDS: usize = 1 << 30;

/// Another machine's last seconds, as they arrived. An `EvidenceFolder` checks and stores them.
#[derive(Debug)]
pub struct Evidence {
    sender: Peer,
    /// The receiver's.
    header: Arc<Header>,
    bytes: Vec<u8>,
}

impl Evidence {
    /// The most bytes in one delivery.
    #[doc(hidden)]
    pub const MAX_BYTES: usize = 8 << 20;
    /// The most that one machine's file may take on disk.
    #[doc(hidden)]
    pub const MAX_FILE_BYTES: u64 = 32 << 20;
    /// How many one machine makes in a match.
    #[doc(hidden)]
    pub const MAX_DELIVERIES: u32 = 32;

    #[doc(hidden)]
    pub fn new(sender: Peer, header: Arc<Header>, bytes: Vec<u8>) -> Self {
        Self { sender, header, bytes }
    }

    /// The machine at the other end of the connection.
    pub fn sender(&self) -> Peer {
        self.sender
    }

    #[doc(hidden)]
    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }

    /// The sender's file with this in it, after what is `stored` already.
    #[doc(hidden)]
    pub fn added_to(self, stored: Option<&Timeline>) -> Result<Vec<u8>, ReplayError> {
        let Self { sender, header: own, bytes } = self;
        let name = PathBuf::from(format!("the evidence of {sender}"));
        let all = Timeline::all_in(ReplayFile::in_memory(&name, bytes))?;
        let foreign = || all[0].unusable("it is not that machine's record of this match");
        let ([sent], true) = (&all[..], is_of(all[0].header(), sender, &own)) else {
            return Err(foreign());
        };
        if let Some(damage) = sent.stated_gaps().iter().find(|gap| gap.why == Loss::Damaged) {
            return Err(sent.unusable(damage.to_string()));
        }
        if let Some(stored) = stored.filter(|stored| !is_of(stored.header(), sender, &own)) {
            return Err(stored.unusable("it is of another match, and is left as it is"));
        }
        let mut parts: Vec<_> = stored.into_iter().chain([sent]).cloned().collect();
        let [state, input] = united(&own, &parts).ok_or_else(foreign)?;
        parts.iter_mut().for_each(|part| part.lay_out(state.clone(), input.clone()));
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
            state,
            input,
            ..(*own).clone()
        };
        join(&header, parts.iter())
    }
}

/// Whether `header` is that of `sender` in the match of `own`, and for the engine's own netcode
/// with the same types and hints.
fn is_of(header: &Header, sender: Peer, own: &Header) -> bool {
    let essentials = |it: &Header| {
        let types = it.is_of_simulation().then(|| it.fingerprint());
        (it.game.clone(), it.match_id, it.simulation_version, it.tick_rate, types)
    };
    header.peer == sender && essentials(header) == essentials(own)
}

/// Schemas for states and inputs that hold what each machine has learnt. The hints stay those of
/// `own`, so that no sender can have a field set aside.
fn united(own: &Header, parts: &[Timeline]) -> Option<[Schema; 2]> {
    let unite = |pick: fn(&Header) -> &Schema| {
        let mut others = parts.iter().map(|part| pick(part.header())).filter(|it| it.is_learnt());
        others.try_fold(pick(own).clone(), |all, it| all.unite(it))?.with_hints_of(pick(own))
    };
    Some([unite(|header| &header.state)?, unite(|header| &header.input)?])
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
            if words > MAX_WORDS || copy.out().len() as u64 > Evidence::MAX_FILE_BYTES {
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
    Chunk {
        names: Vec::new(),
        timeouts: Vec::new(),
        queues: Vec::new(),
        messages: Vec::new(),
        hosted: Vec::new(),
        ..chunk
    }
}
