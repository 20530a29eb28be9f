//! Turns ggrs's loads and advances into versions, and its watermark into checks.
//!
//! ggrs never runs a tick again whose inputs it guessed right. So a tick's final
//! version is simply its latest when the watermark passes it, guesses and all.

use std::collections::VecDeque;

use ggrs::InputStatus;

use crate::replay::{Check, Millis, Record, Recorder, Snapshot, Verdict, Version, VersionId};
use crate::schema::Flat;
use crate::sim::{Command, Commands, InputSeq, Origin, PlayerId, Scope, Tick};

/// ggrs holds no input that is older, so it cannot roll back further.
pub(super) const MAX_ROLLBACK: u32 = 128;

/// The latest version of a tick, and how its predictions have fared.
struct Entry {
    version: VersionId,
    inputs: Vec<(PlayerId, Flat)>,
    verdict: Verdict,
    resimulated: u32,
}

#[derive(Default)]
pub(super) struct Journal {
    /// The tick of the game's present state.
    tick: Tick,
    confirmed: Tick,
    next_version: VersionId,
    /// The ticks after `forgotten`, up to the furthest that was ever reached.
    entries: VecDeque<Entry>,
    forgotten: Tick,
    /// By slot, the tick on which the player left, on the way to the present state.
    left: Vec<Option<Tick>>,
    /// The depth of the rollback under way, until it reaches the input that caused it.
    unexplained: Option<u32>,
}

impl Journal {
    pub(super) fn tick(&self) -> Tick {
        self.tick
    }

    pub(super) fn confirmed(&self) -> Tick {
        self.confirmed
    }

    /// The players whose leaves are confirmed, and when they left.
    pub(super) fn leavers(&self) -> impl Iterator<Item = (u8, Tick)> {
        let left = (0..=u8::MAX).zip(&self.left).filter_map(|(slot, tick)| Some((slot, (*tick)?)));
        left.filter(|&(_, tick)| tick <= self.confirmed)
    }

    pub(super) fn start(state: Flat, recorder: &mut dyn Recorder) {
        recorder.record(Record::Snapshot(Snapshot { tick: Tick(0), state }));
    }

    /// The game has gone back to the state of `tick`.
    pub(super) fn load(&mut self, tick: Tick) {
        self.unexplained = Some(self.tick.since(tick));
        self.tick = tick;
        self.left.iter_mut().for_each(|left| *left = left.filter(|&left| left <= tick));
    }

    /// Gives the next tick's commands, from each slot's input or, for a leave, `None`.
    pub(super) fn commands(
        &mut self,
        inputs: impl IntoIterator<Item = (Option<Flat>, InputStatus)>,
    ) -> Commands<Flat> {
        let (tick, mut commands) = (self.tick + 1, Commands::default());
        for (slot, (input, status)) in (0..=u8::MAX).zip(inputs) {
            let (player, position) = (PlayerId::new(slot), usize::from(slot));
            self.left.resize(self.left.len().max(position + 1), None);
            match input.filter(|_| status != InputStatus::Disconnected) {
                _ if self.left[position].is_some() => {}
                Some(input) => {
                    commands.joins.extend((tick == Tick(1)).then_some(player));
                    let is_guess = status == InputStatus::Predicted;
                    let origin = if is_guess { Origin::Guessed } else { Origin::Player };
                    let command = Command::new(player, InputSeq(tick.0), input);
                    commands.inputs.push(Command { origin, ..command });
                }
                None => {
                    commands.leaves.extend((tick > Tick(1)).then_some(player));
                    self.left[position] = Some(tick);
                }
            }
        }
        commands
    }

    /// Records that the next tick is about to run.
    pub(super) fn begin(&mut self, commands: Commands<Flat>, recorder: &mut dyn Recorder) {
        let parent = self.entry(self.tick).map(|entry| entry.version);
        let snapshot = (self.tick == Tick(0)).then_some(self.tick);
        let (id, tick) = (self.next_version, self.tick + 1);
        (self.next_version, self.tick) = (VersionId(id.0 + 1), tick);
        self.note(id, &commands);
        let scope = Scope::All;
        let version = Version { id, tick, parent, snapshot, scope, commands, outcome: None };
        recorder.record(Record::Begin(version));
    }

    fn note(&mut self, version: VersionId, commands: &Commands<Flat>) {
        let inputs = || commands.inputs.iter().map(|c| (c.player, c.input.clone())).collect();
        let (unexplained, is_next) =
            (self.unexplained, self.tick == self.forgotten + self.entries.len() as u32 + 1);
        if is_next {
            let guesses = commands.inputs.iter().any(|command| command.origin == Origin::Guessed);
            let verdict = if guesses { Verdict::Confirmed } else { Verdict::Unpredicted };
            self.entries.push_back(Entry { version, inputs: inputs(), verdict, resimulated: 0 });
            self.unexplained = None;
        } else if let Some(entry) = self.entry(self.tick) {
            entry.version = version;
            let before = entry.inputs.iter().map(|(player, input)| (*player, input));
            // A sync test and sparse saving roll back over ticks whose inputs were right.
            if before.ne(commands.inputs.iter().map(|c| (c.player, &c.input))) {
                entry.inputs = inputs();
                if let Some(depth) = unexplained {
                    entry.verdict = Verdict::Corrected;
                    entry.resimulated = entry.resimulated.max(depth);
                }
                self.unexplained = None;
            }
        }
    }

    fn entry(&mut self, tick: Tick) -> Option<&mut Entry> {
        self.entries.get_mut(tick.since(self.forgotten).checked_sub(1)? as usize)
    }

    /// Records a check for each tick up to `last` that has none yet, with the time and the round trip.
    pub(super) fn confirm(
        &mut self,
        last: Tick,
        (at, round_trip): (Millis, Option<Millis>),
        recorder: &mut dyn Recorder,
    ) {
        while self.confirmed < last.min(self.tick) {
            let tick = self.confirmed + 1;
            self.confirmed = tick;
            if let Some(&mut Entry { version, verdict, resimulated, .. }) = self.entry(tick) {
                let (version, applied) = (Some(version), InputSeq(tick.0));
                let check = Check { tick, at, version, verdict, resimulated, applied, round_trip };
                recorder.record(Record::Check(check));
            }
        }
        while self.forgotten + MAX_ROLLBACK < self.confirmed {
            self.entries.pop_front();
            self.forgotten = self.forgotten + 1;
        }
    }
}

/// The tick of the state that ggrs saves as `frame`, which is what `frame` steps give.
pub(super) fn tick_of(frame: ggrs::Frame) -> Tick {
    Tick(frame.try_into().unwrap_or(0))
}
