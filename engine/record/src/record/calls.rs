//! What a game has told its recorder, on its way to the [`Translator`](super::translator::Translator).
//!
//! Nothing here allocates once it is warm. Small values are copied end to end into a batch. A large
//! state stays in the buffer that it was flattened into, which comes back when nobody holds it.

use std::sync::Arc;

use super::Input;
use super::accesses::Accessed;
use crate::replay::{Gap, Millis, Outcome, Record, Revision, Source, Written};
use crate::schema::{Buffer, Flat};
use crate::sim::Tick;

/// A state of more words is not copied.
const MAX_COPIED_WORDS: usize = 1 << 12;
/// The buffers that are made at once: one each for the coder's last state, the one that it is
/// coding, and the first of the match.
const FIRST_BUFFERS: usize = 3;

/// A batch of calls.
#[derive(Default)]
pub(super) struct Calls {
    pub(super) calls: Vec<Call>,
    /// The lengths of the inputs, and the words of those and of the small states, in their order.
    pub(super) inputs: Vec<Input<usize>>,
    pub(super) words: Vec<i64>,
}

pub(super) enum Call {
    /// With so many inputs.
    Begin(usize),
    /// With what checkpoints and heavy mode have added, if those are on.
    End(QueuedState, Option<Box<Outcome>>),
    Observe(QueuedState),
    Unchanged,
    /// It goes with the next state.
    Wrote(Written),
    /// So do these.
    Accessed(Accessed),
    /// It goes with the next step, and with later ones now and then.
    Note(Source),
    Checksum(u32),
    /// The game has asked for evidence, as it does once a frame.
    PollEvidence,
    Restore(Tick, QueuedState),
    Snapshot(Tick, QueuedState),
    /// With whether the first state is discarded.
    Jump(Tick, bool),
    Confirm(Tick, Option<Millis>),
    /// A log has ended, and is final up to this tick.
    Close(Tick),
    Revise(Box<Revision>),
    /// A name, a mark, a gap or a flush, or any record of the engine's own netcode.
    Record(Box<Record>),
    /// No later call may come.
    Settle,
    Fail(Box<Gap>),
}

impl Call {
    /// What a call counts for in the queue, besides its values.
    pub(super) const WORDS: usize = 8;
}

impl From<Record> for Call {
    fn from(record: Record) -> Self {
        Self::Record(record.into())
    }
}

pub(super) enum QueuedState {
    /// So many of the batch's words.
    Copied(usize),
    Shared(Flat),
}

/// The buffers that large states are handed over in.
#[derive(Default)]
pub(super) struct BufferPool(Vec<Arc<Buffer>>);

impl BufferPool {
    /// The state in `buffer`. If it is large, that is exchanged for an empty one. If not, its words
    /// are to be copied.
    #[inline]
    pub(super) fn hand_over(&mut self, buffer: &mut Buffer) -> QueuedState {
        if buffer.words.len() <= MAX_COPIED_WORDS && buffer.byte_lists.is_empty() {
            return QueuedState::Copied(buffer.words.len());
        }
        let mut free = self.0.iter_mut().position(|shared| Arc::get_mut(shared).is_some());
        if free.is_none() {
            let more = if self.0.is_empty() { FIRST_BUFFERS } else { 1 };
            free = Some(self.0.len());
            self.0.extend(std::iter::repeat_with(|| Arc::new(buffer.alike())).take(more));
        }
        let shared = &mut self.0[free.unwrap_or_default()];
        std::mem::swap(Arc::make_mut(shared), buffer);
        buffer.clear();
        QueuedState::Shared(Flat::sharing(shared.clone()))
    }
}
