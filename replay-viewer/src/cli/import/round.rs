//! Records the lines of one machine, until its tick counter starts again.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::bail;
use retick::Tick;
use retick::internal::schema::Json;
use retick::record::{Input, MAX_ROLLBACK, RecordError, Recorder, Recording};
use retick::replay::Peer;
use serde::Serialize;

use super::line::{LineKind, LogLine};

/// A return to the first tick from further on is no rollback: games do not guess for so long.
const EARLY_TICKS: u32 = 32;
/// The same for the state that a server sends, which takes its time.
const EARLY_SNAPSHOT_TICKS: u32 = 128;
/// The recorder is told what is confirmed once in so many lines.
const CONFIRM_EVERY: usize = 16;
/// It forgets a guess that is older than a rollback can be, so none stays open longer than this.
const MAX_OPEN_TICKS: u32 = MAX_ROLLBACK - 2 * CONFIRM_EVERY as u32;

/// What became of one machine's lines in one round.
#[derive(Serialize)]
pub(super) struct Imported {
    pub(super) name: Peer,
    /// What its log calls it.
    pub(super) called: Option<String>,
    /// From 1.
    pub(super) round: u32,
    pub(super) log: String,
    pub(super) lines: usize,
    pub(super) first_tick: Tick,
    pub(super) last_tick: Tick,
    pub(super) rollbacks: u64,
}

impl Imported {
    pub(super) fn recording(&self, game: &str, match_id: u64) -> Recording {
        match self.name {
            Peer::Server => Recording::server(game, match_id),
            Peer::Client(player) => Recording::client(game, match_id, player.slot()),
            Peer::P2p(slot) => Recording::new(game, match_id, slot),
            Peer::Spectator(number) => Recording::spectator(game, match_id, number),
        }
    }
}

/// A line with a state, with its tick and its inputs as the replay has them.
pub(super) struct Step<'l, 'a> {
    pub(super) line: &'l LogLine<'a>,
    pub(super) tick: Tick,
    pub(super) state: &'l Json<'a>,
    pub(super) inputs: Vec<Input<&'l Json<'a>>>,
    /// Whether the line says that it rests on a guess.
    pub(super) is_guess: bool,
}

impl Step<'_, '_> {
    /// Whether the game has computed the state. That of tick 0 is where it starts from.
    pub(super) fn has_run(&self) -> bool {
        self.tick > Tick(0) && !matches!(self.line.kind, LineKind::Load | LineKind::Snapshot)
    }
}

/// Enough of a step to tell it from another run of its tick.
struct Print {
    state: u64,
    inputs: Vec<Option<u64>>,
    is_guess: bool,
}

fn hash(value: &impl Serialize) -> u64 {
    let mut hasher = DefaultHasher::new();
    serde_json::to_vec(value).ok().hash(&mut hasher);
    hasher.finish()
}

impl Print {
    fn of(step: &Step<'_, '_>) -> Self {
        let input = |input: &Input<&Json<'_>>| match input {
            Input::Known(input) | Input::Guessed(input) => Some(hash(input)),
            _ => None,
        };
        let state = match step.state {
            Json::Object(fields) => {
                let own =
                    fields.iter().filter(|(name, _)| step.line.stamps.iter().all(|it| it != *name));
                hash(&Vec::from_iter(own))
            }
            other => hash(other),
        };
        Self { state, inputs: step.inputs.iter().map(input).collect(), is_guess: step.is_guess }
    }
}

pub(super) struct Round {
    pub(super) recorder: Recorder,
    pub(super) imported: Imported,
    /// The latest run of the first tick.
    first: Option<Print>,
    last_step: Option<Tick>,
    /// The tick of the last line, if no step gave its state.
    given: Option<Tick>,
    deepest_rollback: u32,
    /// Unless the log says what is confirmed, a tick is so after these, or twice its deepest rollback.
    open_ticks: u32,
    /// The latest tick that the log has called confirmed.
    confirmed: Option<Tick>,
    /// The latest tick whose last line was no guess.
    unguessed: Tick,
    /// An export's guesses stay guesses.
    is_exported: bool,
}

impl Round {
    pub(super) fn new(mut recorder: Recorder, imported: Imported, open_ticks: u32) -> Self {
        // Nothing is final until the log has gone on, or ends.
        recorder.confirm(Tick(0));
        Self {
            recorder,
            imported,
            first: None,
            last_step: None,
            given: None,
            deepest_rollback: 0,
            open_ticks,
            confirmed: None,
            unguessed: Tick(0),
            is_exported: false,
        }
    }

    fn is_client(&self) -> bool {
        matches!(self.imported.name, Peer::Client(_))
    }

    /// Whether the counter has started again with `step`. If it only goes back, that is a rollback.
    pub(super) fn is_over(&self, step: &Step<'_, '_>) -> anyhow::Result<bool> {
        let (Imported { first_tick: first, last_tick: last, .. }, tick) =
            (&self.imported, step.tick);
        let (back, is_at_start) = (last.since(tick), tick <= Tick(1).max(*first));
        let follows_given = self.given.is_some_and(|given| given + 1 == tick);
        Ok(match step.line.kind {
            _ if back >= MAX_ROLLBACK => true,
            _ if let Some(is_new) = step.line.is_new_round => is_new,
            _ if tick > *last || !is_at_start || follows_given || self.is_exported => false,
            LineKind::Load => false,
            LineKind::Snapshot => back > EARLY_SNAPSHOT_TICKS,
            _ if self.first.as_ref().is_some_and(|it| it.is_guess)
                && self.confirmed < Some(tick) =>
            {
                back > EARLY_SNAPSHOT_TICKS
            }
            _ if back > EARLY_TICKS || tick == Tick(0) && *first > Tick(0) => true,
            _ if tick != *first || self.is_client() => false,
            _ => return self.is_other_start(step),
        })
    }

    /// For the first tick, which has come again so soon that a rollback could have reached it.
    fn is_other_start(&self, step: &Step<'_, '_>) -> anyhow::Result<bool> {
        let (Some(earlier), now) = (&self.first, Print::of(step)) else { return Ok(false) };
        // A rollback corrects the inputs of others, and keeps the machine's own.
        let kept = earlier.inputs.iter().zip(&now.inputs).filter(|(a, b)| a == b).count();
        if earlier.state == now.state || kept > 0 && earlier.inputs != now.inputs {
            return Ok(false);
        } else if now.inputs.is_empty() || self.imported.last_tick == step.tick {
            bail!(
                "the first tick comes again with another state, and the log does not show why; \
                 add `\"new_round\": true` to this line if the counter starts again, or \
                 `\"new_round\": false` for a rollback, and keep a tick's whole state on one line"
            );
        }
        Ok(true)
    }

    pub(super) fn record(&mut self, step: &Step<'_, '_>) -> anyhow::Result<()> {
        let (Step { line, tick, state, .. }, is_client) = (step, self.is_client());
        let (recorder, imported, tick) = (&mut self.recorder, &mut self.imported, *tick);
        let is_first = imported.lines == 0;
        if step.has_run() {
            imported.rollbacks += u64::from(self.last_step.replace(tick) >= Some(tick));
            // A client goes on from the server's state only when it is told to.
            if is_first || recorder.tick() != tick - 1 || is_client && self.given == Some(tick - 1)
            {
                recorder.jump(tick - 1);
            }
            recorder.begin_with(step.inputs.iter().copied());
            line.checksum.into_iter().for_each(|checksum| recorder.result_checksum(checksum));
            if line.kind != LineKind::Unfinished {
                recorder.end(state);
            }
        } else {
            match line.kind {
                // What a client loads, the server has sent.
                LineKind::Load if !is_client => recorder.restore(tick, state),
                _ => recorder.snapshot(tick, state),
            }
            line.checksum.filter(|_| !is_client).into_iter().for_each(|it| recorder.checksum(it));
        }
        self.given = (!step.has_run()).then_some(tick);
        self.note(step);
        match self.recorder.error() {
            Some(RecordError::OutOfOrder { .. }) => bail!("it follows a step that never ended"),
            Some(error) => bail!("{error}"),
            None => Ok(()),
        }
    }

    fn note(&mut self, step: &Step<'_, '_>) {
        let (imported, tick) = (&mut self.imported, step.tick);
        if imported.lines > 0 {
            self.deepest_rollback = self.deepest_rollback.max(imported.last_tick.since(tick - 1));
        }
        self.is_exported |= step.line.is_exported;
        if tick <= imported.first_tick {
            (imported.first_tick, self.first) = (tick, Some(Print::of(step)));
        }
        (imported.last_tick, imported.lines) = (imported.last_tick.max(tick), imported.lines + 1);
        self.unguessed = if step.is_guess { self.unguessed.min(tick - 1) } else { tick };
        if self.confirmed.is_none()
            && !self.is_exported
            && imported.lines.is_multiple_of(CONFIRM_EVERY)
        {
            let open = (2 * self.deepest_rollback).max(self.open_ticks).min(MAX_OPEN_TICKS);
            self.recorder.confirm(imported.last_tick - open);
        }
    }

    /// The game has loaded its state of `tick`, which the log does not show.
    pub(super) fn go_back(&mut self, tick: Tick) {
        self.recorder.jump(tick);
        self.given = Some(tick);
    }

    pub(super) fn confirm(&mut self, tick: Tick) {
        self.confirmed = self.confirmed.max(Some(tick));
        self.recorder.confirm(tick);
    }

    /// Says which ticks are final, now that no more lines come.
    pub(super) fn close(&mut self) {
        let last = self.imported.last_tick;
        // An older guess would have been corrected by now, had it been wrong.
        let settled = self.unguessed.max(last - self.deepest_rollback.max(1));
        if !self.is_exported {
            self.recorder.close_at(self.confirmed.unwrap_or(settled));
        }
    }
}
