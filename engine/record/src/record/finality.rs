//! Decides when a peer's tick is final, and records a check for it then.
//!
//! A tick whose inputs were guessed right is never run again. So its final version is simply its
//! latest, guesses and all, once it is known that no rollback is due. A game's word for that comes
//! early: ggrs's `confirmed_frame()` rises when inputs arrive, before their rollback is served.
//! Every loop serves rollbacks before it steps to a new tick, so that is when its word counts.

use std::collections::BTreeMap;

use super::{Input, MAX_ROLLBACK};
use crate::replay::{Check, CheckResult, Mark, MarkKind, Millis, Record, RecordSink, VersionId};
use crate::schema::{Flat, SchemaError, Widening};
use crate::sim::{Command, Commands, InputSeq, Origin, PlayerId, Tick};

/// The latest version of a tick, and how its predictions have fared.
struct TickStatus {
    version: VersionId,
    inputs: Vec<(PlayerId, Flat)>,
    has_guess: bool,
    verdict: CheckResult,
    resimulated: u32,
}

/// Where a machine is when it makes a check.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct CheckTime {
    /// The tick of its present state. Later ones are about to be run again.
    pub tick: Tick,
    pub at: Millis,
    pub round_trip: Option<Millis>,
}

impl CheckTime {
    /// A check that is made now, of a tick that was not run again.
    pub(super) fn check(
        self,
        tick: Tick,
        version: Option<VersionId>,
        verdict: CheckResult,
    ) -> Check {
        let (Self { at, round_trip, .. }, applied) = (self, InputSeq(tick.0));
        Check { tick, at, version, verdict, resimulated: 0, applied, round_trip }
    }
}

#[derive(Default)]
#[doc(hidden)]
pub struct Finality {
    entries: BTreeMap<Tick, TickStatus>,
    /// The last tick that has its check.
    confirmed: Tick,
    /// The game has said that it knows all inputs up to here.
    claimed: Tick,
    /// The part of that which had been run when it said so.
    claimed_guesses: Tick,
    /// Up to here, even guesses are final.
    settled: Tick,
    /// The last tick that was forgotten while it was still a guess.
    doubted: Tick,
    /// The depth of the rollback under way, until it reaches the input that caused it.
    unexplained: Option<u32>,
    has_warned: bool,
    /// No tick after this one becomes final.
    end: Option<Tick>,
    /// How many of the checks so far have told of a wrong prediction.
    pub corrections: u64,
}

impl Finality {
    pub fn confirmed(&self) -> Tick {
        self.confirmed
    }

    fn furthest(&self) -> Tick {
        self.entries.last_key_value().map_or(Tick(0), |(tick, _)| *tick)
    }

    /// The commands of `tick`, from each slot's input. Who joins and leaves follows from the tick before.
    pub fn commands(
        &self,
        tick: Tick,
        inputs: impl IntoIterator<Item = Input<Flat>>,
    ) -> Commands<Flat> {
        let mut commands = Commands::default();
        for (player, input) in (0..=u8::MAX).map(PlayerId::new).zip(inputs) {
            let (origin, input) = match input {
                Input::Known(input) => (Origin::Player, input),
                Input::Guessed(input) => (Origin::Guessed, input),
                Input::Absent => continue,
            };
            commands
                .inputs
                .push(Command { origin, ..Command::new(player, InputSeq(tick.0), input) });
        }
        let before = match self.entries.get(&(tick - 1)) {
            Some(entry) => &entry.inputs[..],
            None if tick == Tick(1) => &[],
            None => return commands,
        };
        let (before, now) =
            (before.iter().map(|(player, _)| *player), commands.inputs.iter().map(|c| c.player));
        if before.clone().ne(now.clone()) {
            commands.joins.extend(now.clone().filter(|new| before.clone().all(|old| old != *new)));
            commands.leaves.extend(before.filter(|old| now.clone().all(|new| new != *old)));
        }
        commands
    }

    /// The game has gone back by `depth` ticks.
    pub fn rolled_back(&mut self, depth: u32) {
        self.unexplained = self.unexplained.max(Some(depth));
    }

    /// The step of `tick` is about to run as `version`.
    pub fn note(
        &mut self,
        tick: Tick,
        version: VersionId,
        commands: &Commands<Flat>,
        out: &mut dyn RecordSink,
    ) {
        let inputs = || commands.inputs.iter().map(|c| (c.player, c.input.clone())).collect();
        let has_guess = commands.inputs.iter().any(|command| command.origin == Origin::Guessed);
        let Some(entry) = self.entries.get_mut(&tick) else {
            let verdict = if has_guess { CheckResult::Confirmed } else { CheckResult::Unpredicted };
            self.entries.insert(
                tick,
                TickStatus { version, inputs: inputs(), has_guess, verdict, resimulated: 0 },
            );
            self.unexplained = None;
            return;
        };
        let had_guess = std::mem::replace(&mut entry.has_guess, has_guess);
        entry.version = version;
        // A sync test and sparse saving roll back over ticks whose inputs were right.
        let before = entry.inputs.iter().map(|(player, input)| (*player, input));
        if before.eq(commands.inputs.iter().map(|c| (c.player, &c.input))) {
            return;
        }
        entry.inputs = inputs();
        if let Some(depth) = self.unexplained.take() {
            (entry.verdict, entry.resimulated) =
                (CheckResult::Corrected, entry.resimulated.max(depth));
        }
        if had_guess && tick <= self.confirmed && !std::mem::replace(&mut self.has_warned, true) {
            let text =
                format!("tick {tick} was confirmed too early: it ran again with other inputs");
            tracing::warn!("{text}");
            out.record(Record::Mark(Mark::new(tick, MarkKind::Warning, &text)));
        }
    }

    /// The game says that it knows every input up to `last`. A rollback may still be due.
    pub(super) fn claim(&mut self, last: Tick) {
        self.claimed = self.claimed.max(last);
        self.claimed_guesses = self.claimed_guesses.max(last.min(self.furthest()));
    }

    /// No rollback is due for what has been claimed.
    pub(super) fn trust_claims(&mut self) {
        self.settled = self.claimed_guesses;
    }

    /// No rollback will follow, and the ticks up to `last` are all that are final.
    pub(super) fn close(&mut self, last: Tick) {
        self.claim(last);
        self.trust_claims();
        self.end = Some(last);
    }

    /// The engine's own word that no rollback is due up to `last`.
    pub fn confirm(&mut self, last: Tick, now: CheckTime, out: &mut dyn RecordSink) {
        self.claim(last);
        self.trust_claims();
        self.record_checks(Tick(0), now, out);
    }

    /// Records a check for each tick that has become final. Up to `known`, a tick without
    /// guesses is so even if the game has not said it.
    pub(super) fn record_checks(&mut self, known: Tick, now: CheckTime, out: &mut dyn RecordSink) {
        let oldest = self.furthest() - MAX_ROLLBACK;
        let known = if self.doubted > self.settled {
            self.claimed
        } else {
            known.max(self.claimed).max(oldest)
        };
        let last = self.end.map_or(now.tick, |end| end.min(now.tick));
        for (&tick, entry) in self.entries.range(self.confirmed + 1..) {
            if tick > last || tick > self.settled && (entry.has_guess || tick > known) {
                break;
            }
            let check = now.check(tick, Some(entry.version), entry.verdict);
            out.record(Record::Check(Check { resimulated: entry.resimulated, ..check }));
            self.confirmed = tick;
            self.corrections += u64::from(entry.verdict.is_correction());
        }
        while let Some(first) = self.entries.first_entry().filter(|first| *first.key() < oldest) {
            let (tick, entry) = first.remove_entry();
            if entry.has_guess && tick > self.confirmed {
                self.doubted = tick;
            }
        }
    }

    /// The schema of inputs has grown.
    pub(super) fn widen(&mut self, widening: &Widening) -> Result<(), SchemaError> {
        let mut inputs = self.entries.values_mut().flat_map(|entry| &mut entry.inputs);
        inputs.try_for_each(|(_, input)| widening.apply(input))
    }
}
