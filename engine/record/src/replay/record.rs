//! The records of what was simulated.
//!
//! Where `layouts` makes a row of a type here or in `network`, its serde layout is the file
//! format. New facts go into new kinds of record, which older readers skip.

use serde::{Deserialize, Serialize};

use super::{
    Broadcast, Check, Diagnostics, Gap, Hosted, Queues, Revision, Rewind, Screen, Timeout, Traffic,
    VersionId, Written, bytes,
};
use crate::schema::{Flat, Schema};
use crate::sim::{Checkpoint, Command, Commands, Envelope, Event, PlayerId, Scope, Tick, Touch};

/// Takes a machine's records as they happen. `()` discards them.
pub trait RecordSink {
    /// Takes the next record. It cannot fail: a game goes on when its recording does not.
    fn record(&mut self, record: Record);

    /// What the machine is to do besides. A recorder that wraps another passes the question on.
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics::default()
    }
}

impl RecordSink for () {
    fn record(&mut self, _: Record) {}
}

impl<R: RecordSink + ?Sized> RecordSink for &mut R {
    fn record(&mut self, record: Record) {
        (**self).record(record);
    }

    fn diagnostics(&self) -> Diagnostics {
        (**self).diagnostics()
    }
}

impl<R: RecordSink + ?Sized> RecordSink for Box<R> {
    fn record(&mut self, record: Record) {
        (**self).record(record);
    }

    fn diagnostics(&self) -> Diagnostics {
        (**self).diagnostics()
    }
}

impl<R: RecordSink> RecordSink for Option<R> {
    fn record(&mut self, record: Record) {
        if let Some(recorder) = self {
            recorder.record(record);
        }
    }

    fn diagnostics(&self) -> Diagnostics {
        self.as_ref().map_or_else(Diagnostics::default, R::diagnostics)
    }
}

/// One thing that a machine did or learnt.
#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    /// A state that it was given.
    Snapshot(Snapshot),
    /// A step is about to run. Should it panic, the replay has all that it was given.
    Begin(Version),
    /// What the step begun last gave.
    Outcome(Outcome),
    /// A prediction met the truth.
    Check(Check),
    /// A client sampled an input.
    Screen(Screen),
    /// The server's input queues after a tick.
    Queues(Queues),
    /// The fate of a shot.
    Rewind(Rewind),
    /// The bytes exchanged so far.
    Traffic(Traffic),
    /// A bookmark, or a gap in the recording.
    Mark(Mark),
    /// A client was told of one of the server's events.
    Heard(Heard),
    /// A player gave their name.
    Name(Name),
    /// Another machine timed out.
    Timeout(Timeout),
    /// Ticks are missing, as when an error has ended the recording.
    Gap(Gap),
    /// The learnt schemas have grown.
    #[doc(hidden)]
    Revision(Revision),
    /// All that came before is to be in the output when the call that hands this over returns. A
    /// [`BackgroundWriter`](crate::record::BackgroundWriter) returns without that if the output stalls.
    Flush,
    /// The same, but the call does not wait for another thread or the disk.
    FlushSoon,
    /// The server has sent a message.
    Message(Broadcast),
    /// A server has bots of its own.
    Hosted(Hosted),
}

impl Record {
    /// The tick that it is about. An outcome goes by its step's, and a name holds for all.
    pub fn tick(&self) -> Option<Tick> {
        match self {
            Self::Snapshot(Snapshot { tick, .. })
            | Self::Begin(Version { tick, .. })
            | Self::Check(Check { tick, .. })
            | Self::Screen(Screen { tick, .. })
            | Self::Queues(Queues { tick, .. })
            | Self::Rewind(Rewind { ended: tick, .. })
            | Self::Traffic(Traffic { tick, .. })
            | Self::Mark(Mark { tick, .. })
            | Self::Timeout(Timeout { tick, .. })
            | Self::Message(Broadcast { tick, .. })
            | Self::Hosted(Hosted { tick, .. })
            | Self::Heard(Heard { tick, .. }) => Some(*tick),
            Self::Outcome(_)
            | Self::Name(_)
            | Self::Gap(_)
            | Self::Revision(_)
            | Self::Flush
            | Self::FlushSoon => None,
        }
    }

    /// A generous count of its words, by which chunks and queues are bounded.
    pub(crate) fn words(&self) -> usize {
        ROW_WORDS
            + match self {
                Self::Snapshot(r) => state_words(&r.state),
                Self::Begin(r) => r.words(),
                Self::Outcome(r) => r.words(),
                Self::Screen(r) => r.input.words().len() + 6 * r.projectiles.len(),
                Self::Queues(r) => r.players.iter().map(|queue| 12 + queue.stragglers.len()).sum(),
                Self::Heard(r) => event_words(&r.event),
                Self::Message(r) => r.message.words(),
                Self::Hosted(r) => r.players.len(),
                Self::Check(_)
                | Self::Rewind(_)
                | Self::Traffic(_)
                | Self::Mark(_)
                | Self::Name(_)
                | Self::Timeout(_)
                | Self::Gap(_)
                | Self::Revision(_)
                | Self::Flush
                | Self::FlushSoon => 0,
            }
    }
}

/// What a record counts for, however little it holds.
const ROW_WORDS: usize = 64;

fn state_words(state: &Flat) -> usize {
    bytes::charge(state.size())
}

pub(super) fn command_words(command: &Command<Flat>) -> usize {
    16 + command.input.words().len()
}

fn event_words(event: &Event<Flat>) -> usize {
    ROW_WORDS + 6 * event.others.len() + 2 * event.what.words().len()
}

/// A state that a machine did not compute: state 0, or one that a client received.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Its tick.
    pub tick: Tick,
    /// The state.
    #[serde(skip)]
    pub state: Flat,
}

impl Snapshot {
    /// The state of `tick`, among snapshots in the order of their ticks.
    pub(super) fn find(all: &[Self], tick: Tick) -> Option<&Flat> {
        Some(&all[all.binary_search_by_key(&tick, |snapshot| snapshot.tick).ok()?].state)
    }
}

/// One simulation of one tick. A server runs each tick once; a machine that
/// rolls back has a version for every time it ran it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// Its place among this machine's steps.
    pub id: VersionId,
    /// The tick that it gives.
    pub tick: Tick,
    /// The version that it continues, unless it starts from the snapshot alone.
    pub parent: Option<VersionId>,
    /// The snapshot that supplied whatever the parent did not.
    pub snapshot: Option<Tick>,
    /// What it simulated. The rest of its state is the snapshot's, and is never compared.
    pub scope: Scope,
    /// What it was told.
    pub commands: Commands<Flat>,
    /// What it gave, unless it never returned.
    #[serde(skip)]
    pub outcome: Option<Outcome>,
    /// Whether the recorder was shown the state just before the step.
    #[serde(skip)]
    #[doc(hidden)]
    pub is_start_seen: bool,
    /// What became of the parent's state before this step, in order. Mostly nothing did.
    #[serde(skip)]
    #[doc(hidden)]
    pub changes: Vec<Change>,
    /// The game's own checksum of the state that it began from, if the game told that.
    #[serde(skip)]
    #[doc(hidden)]
    pub checksum: Option<u32>,
}

/// A state that the recorder was shown where it expected another.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Change {
    pub kind: ChangeKind,
    pub state: Flat,
    /// What wrote it, if the game told that.
    pub writes: Vec<Written>,
}

/// The numbers are the file's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ChangeKind {
    /// It was seen between two steps.
    Outside = 1,
    /// A load gave it. If the recorder no longer held what was saved, it may be just that.
    Restore = 2,
}

impl Change {
    /// How many a version may have.
    pub const MAX: usize = 4;
}

impl Version {
    /// A step over the whole state, which is yet to run and names no start.
    pub fn new(tick: Tick, commands: Commands<Flat>) -> Self {
        Self {
            id: VersionId::default(),
            tick,
            parent: None,
            snapshot: None,
            scope: Scope::All,
            commands,
            outcome: None,
            is_start_seen: false,
            changes: Vec::new(),
            checksum: None,
        }
    }

    #[doc(hidden)]
    pub fn words(&self) -> usize {
        let changes = self
            .changes
            .iter()
            .map(|change| state_words(&change.state) + Written::WORDS * change.writes.len());
        self.commands
            .inputs
            .iter()
            .map(command_words)
            .chain(changes)
            .chain(self.commands.messages.iter().map(Envelope::words))
            .sum()
    }

    #[doc(hidden)]
    pub fn states_mut(&mut self) -> impl Iterator<Item = &mut Flat> {
        let changes = self.changes.iter_mut().map(|change| &mut change.state);
        changes.chain(self.outcome.iter_mut().flat_map(Outcome::states_mut))
    }

    /// The state that it gave.
    pub fn state(&self) -> Option<&Flat> {
        self.outcome.as_ref().map(|outcome| &outcome.state)
    }

    /// The state that it started from, given its parent and snapshot, if they were found.
    #[doc(hidden)]
    pub fn start(
        &self,
        schema: &Schema,
        parent: Option<&Self>,
        snapshot: Option<&Flat>,
    ) -> Option<Flat> {
        match (self.parent, self.snapshot) {
            _ if let Some(last) = self.changes.last() => Some(last.state.clone()),
            (None, _) => snapshot.cloned(),
            (Some(_), None) => parent?.state().cloned(),
            (Some(_), Some(_)) => {
                let parent = parent?;
                Some(schema.splice(
                    snapshot?,
                    parent.state()?,
                    &self.scope.shared_with(&parent.scope),
                ))
            }
        }
    }
}

/// What a step gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// The whole state after it.
    pub state: Flat,
    /// What it emitted.
    pub events: Vec<Event<Flat>>,
    /// Which entities affected each other.
    pub touches: Vec<Touch>,
    /// The checkpoints that it passed, if those were on.
    #[doc(hidden)]
    pub checkpoints: Option<Vec<Checkpoint>>,
    /// Which code wrote what, in order, if the game told that.
    #[doc(hidden)]
    pub writes: Vec<Written>,
    /// What heavy mode's second run did instead, if it ran and differed.
    #[doc(hidden)]
    pub reloaded: Option<Reloaded>,
}

/// How a step ended when it was run once more, from a saved and loaded state.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum Reloaded {
    Gave(Flat),
    /// It panicked, or the state could not be loaded.
    Failed,
}

#[doc(hidden)]
impl Outcome {
    pub fn new(state: Flat, events: Vec<Event<Flat>>, touches: Vec<Touch>) -> Self {
        Self { state, events, touches, checkpoints: None, writes: Vec::new(), reloaded: None }
    }

    pub fn words(&self) -> usize {
        let events: usize = self.events.iter().map(event_words).sum();
        let reloaded = match &self.reloaded {
            Some(Reloaded::Gave(state)) => state_words(state),
            _ => 0,
        };
        let probes =
            3 * self.checkpoints.as_ref().map_or(0, Vec::len) + Written::WORDS * self.writes.len();
        state_words(&self.state) + events + 6 * self.touches.len() + reloaded + probes
    }

    fn states_mut(&mut self) -> impl Iterator<Item = &mut Flat> {
        let reloaded = match &mut self.reloaded {
            Some(Reloaded::Gave(state)) => Some(state),
            _ => None,
        };
        reloaded.into_iter().chain([&mut self.state])
    }
}

/// A note on a moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// When.
    pub tick: Tick,
    /// What kind.
    pub kind: MarkKind,
    /// What it says, in at most 256 bytes. It may come from a stranger.
    pub text: String,
}

impl Mark {
    /// The text of the warning that a game has stopped in the load of its tick.
    pub const FAILED_LOAD: &str = "the load of this tick began and never ended";
    /// The text of the warning that a log has not kept every digit of its floats.
    #[doc(hidden)]
    pub const ROUNDED: &str = "the floats in its log look rounded";

    /// A moment that someone wants to find again. A longer text is cut to 256 bytes.
    pub fn bookmark(tick: Tick, text: &str) -> Self {
        Self::new(tick, MarkKind::Bookmark, text)
    }

    #[doc(hidden)]
    pub fn new(tick: Tick, kind: MarkKind, text: &str) -> Self {
        let text = text[..text.floor_char_boundary(super::header::MAX_TEXT_BYTES)].to_owned();
        Self { tick, kind, text }
    }
}

/// What a [`Mark`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MarkKind {
    /// Someone marked the moment.
    Bookmark,
    /// Records before this one are missing.
    Gap,
    /// The game's own checksums of this tick's state disagreed.
    Desync,
    /// The game told the recorder something that proved untrue, or heavy mode found a
    /// difference. The recording went on.
    Warning,
}

/// One of the server's events, as a client was told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heard {
    /// The tick on which it happened.
    pub tick: Tick,
    /// The event.
    pub event: Event<Flat>,
}

/// What a player calls themselves. No step sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name {
    /// Whose it is.
    pub player: PlayerId,
    /// The name. It may come from a stranger, so show it through
    /// [`printable`](crate::schema::printable).
    pub text: String,
}

impl Name {
    /// The most bytes in a name.
    pub const MAX_BYTES: usize = 64;

    /// A longer text is cut to [`Name::MAX_BYTES`].
    pub fn new(player: PlayerId, text: &str) -> Self {
        Self { player, text: Self::cut(text).to_owned() }
    }

    #[doc(hidden)]
    pub fn cut(text: &str) -> &str {
        &text[..text.floor_char_boundary(Self::MAX_BYTES)]
    }
}
