//! What a game has told its recorder, on its way to the worker.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use retick_record::{Peer, Source, Tick};

use crate::layout::Layout;
use crate::state::{Extent, Part};

/// Told whether a call has succeeded, once it is done.
pub(super) type Reply = SyncSender<bool>;

/// Why a state is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    End,
    Observe,
    Restore(Tick),
    Snapshot(Tick),
}

/// The inputs of a step. Their bytes lie among the batch's.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub(crate) size: usize,
    pub(crate) players: usize,
    /// A bit for each slot.
    pub(crate) guessed: u64,
    pub(crate) absent: u64,
}

/// The writes that one line has made in a row.
#[derive(Clone, Copy)]
pub(super) struct Writes {
    /// A position among the sources.
    pub(super) source: u32,
    pub(super) hash: u32,
    pub(super) count: u32,
}

pub(super) enum Call {
    /// The next of the recording's parts, or of its sources.
    Part(Arc<Part>),
    Source(Source),
    InputLayout(Box<Layout>),
    /// With where their bytes begin.
    Begin(Inputs, usize),
    State(Occasion, Extent),
    Wrote(Writes),
    Confirm(Tick),
    Checksum(u32),
    PlayerName(u8, Box<str>),
    PollEvidence,
    Evidence(Peer, Box<[u8]>),
    Mark(Box<str>, Reply),
    Desync(Tick, Reply),
    Flush(Reply),
    Fail(Box<str>, Reply),
}

/// Whether `slot` is among the bits of `mask`.
pub(crate) fn has_slot(mask: u64, slot: usize) -> bool {
    slot < 64 && mask >> slot & 1 == 1
}

impl Inputs {
    pub(super) fn has_guess(&self) -> bool {
        (0..self.players).any(|slot| has_slot(self.guessed & !self.absent, slot))
    }
}
