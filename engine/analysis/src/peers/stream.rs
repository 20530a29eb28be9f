//! Reads one peer's timeline as a stream of final ticks, and explains its rollbacks.
//!
//! A check says that a tick is final, but the game may have said so too early. So a tick is
//! handed out only when the file has been read well past it, and then as its very last run.

use std::collections::BTreeMap;

use crate::finding::MAX_FIELDS;
use crate::inputs::Counts;
use crate::prose::brief;
use crate::record::MAX_ROLLBACK;
use crate::replay::{Check, MarkKind, Peer, ReplayError, Timeline, Version};
use crate::run::Run;
use crate::schema::{Flat, printable};
use crate::sim::{Origin, PlayerId, Tick};
use crate::{Cause, Census, Correction, Desync, Finding, PeerReport, heavy};

/// How far past a confirmed tick the file is read: as far as ggrs can roll back.
pub(super) const LOOKAHEAD: u32 = 128;
/// Beyond so many words of states, ticks are handed out without that.
const MAX_OPEN_WORDS: usize = 1 << 24;
/// How many runs of one tick are kept: the first, and the latest.
const MAX_RUNS: usize = 128;
/// No rollback is still due for a guess that is older than this, or than twice the deepest so far.
const USUAL_PREDICTION: u32 = 32;

/// What a machine finally made of one tick.
pub(super) struct Final {
    pub(super) peer: Peer,
    pub(super) tick: Tick,
    pub(super) state: Flat,
    /// The run that gave it, unless the machine was given the state.
    pub(super) run: Option<Run>,
    pub(super) earlier: Vec<Run>,
    /// The latest tick up to this one that ran more than once.
    pub(super) last_rerun: Option<Tick>,
    /// Whether the file ends so soon after it that a rollback may still have been due.
    pub(super) may_be_open: bool,
}

#[derive(Default)]
struct Open {
    runs: Vec<Run>,
    snapshot: Option<Flat>,
    check: Option<Check>,
}

impl Open {
    fn words(&self) -> usize {
        let runs = self.runs.iter().map(|run| run.version.words() + run.state.len() + 64);
        runs.chain(self.snapshot.iter().map(|state| state.len())).sum()
    }
}

pub(super) struct PeerScan<'a> {
    timeline: &'a Timeline,
    next_chunk: usize,
    open: BTreeMap<Tick, Open>,
    words: usize,
    /// The last tick that was handed out or passed over. Its runs stay, as parents.
    done: Option<Tick>,
    furthest: Tick,
    last_check: Option<Tick>,
    /// The machine has gone past this tick for good, as an input or a checksum of it shows.
    known: BTreeMap<Option<PlayerId>, Tick>,
    last_rerun: Option<Tick>,
    corrections: u64,
    deepest: u32,
    /// How far before its furthest tick it has ever run a step.
    deepest_rerun: u32,
    steps: u64,
    sent: u64,
    traffic: Counts,
}

impl<'a> PeerScan<'a> {
    pub(super) fn new(timeline: &'a Timeline) -> Self {
        let (next_chunk, open, words, done, furthest, last_check, known, last_rerun) =
            Default::default();
        let (corrections, deepest, steps, sent, traffic) = Default::default();
        Self {
            timeline,
            next_chunk,
            open,
            words,
            done,
            furthest,
            last_check,
            known,
            last_rerun,
            corrections,
            deepest,
            deepest_rerun: 0,
            steps,
            sent,
            traffic,
        }
    }

    /// The next tick that it has anything for.
    pub(super) fn next_tick(&self) -> Option<Tick> {
        self.open.keys().find(|&&tick| Some(tick) > self.done).copied()
    }

    /// Whether it must read on before that tick can be handed out.
    pub(super) fn needs_chunk(&self) -> bool {
        let is_decided = |tick: Tick| {
            let is_checked = self.last_check >= Some(tick) || self.timeline.header().shared;
            let lead = self.furthest.since(tick);
            lead > MAX_ROLLBACK
                || is_checked && lead > LOOKAHEAD
                || self.words > MAX_OPEN_WORDS * if is_checked { 1 } else { 4 }
        };
        self.next_chunk < self.timeline.chunk_ticks().len()
            && !self.next_tick().is_some_and(is_decided)
    }

    /// Gives the desyncs that heavy mode recorded in it, on final ticks or not.
    pub(super) fn read_chunk(&mut self, census: &mut Census) -> Result<Vec<Desync>, ReplayError> {
        let chunk = self.timeline.chunk(self.next_chunk)?;
        let desyncs = heavy::desyncs(self.timeline.header(), &chunk).collect();
        self.next_chunk += 1;
        census.add(self.timeline.peer(), &chunk);
        chunk.traffic.into_iter().for_each(|traffic| self.traffic.add(traffic));
        for mark in chunk.marks.iter().filter(|mark| mark.kind == MarkKind::Desync) {
            self.know(None, mark.tick + 1);
        }
        for given in chunk.snapshots {
            self.change(given.tick, |open| open.snapshot = Some(given.state));
        }
        self.steps += chunk.versions.len() as u64;
        chunk.versions.into_iter().for_each(|version| self.add(version));
        for check in chunk.checks {
            self.last_check = self.last_check.max(Some(check.tick));
            self.change(check.tick, |open| open.check = Some(check));
        }
        Ok(desyncs)
    }

    fn know(&mut self, player: Option<PlayerId>, tick: Tick) {
        let known = self.known.entry(player).or_default();
        *known = tick.max(*known);
    }

    fn change(&mut self, tick: Tick, change: impl FnOnce(&mut Open)) {
        // A tick that was handed out is kept only as a parent, which no real file needs much room for.
        if Some(tick) <= self.done && self.words > 4 * MAX_OPEN_WORDS {
            return;
        }
        let open = self.open.entry(tick).or_default();
        self.words -= open.words();
        change(open);
        self.words += open.words();
    }

    fn add(&mut self, version: Version) {
        let (tick, before) = (version.tick, self.open.get(&(version.tick - 1)));
        let given = before.and_then(|before| match version.parent {
            Some(id) => before.runs.iter().rfind(|run| run.version.id == id).map(|run| &run.state),
            None => before.snapshot.as_ref().filter(|_| version.snapshot == Some(tick - 1)),
        });
        let Some(run) = Run::new(&self.timeline.header().state, version, given.cloned()) else {
            return;
        };
        self.deepest_rerun = self.deepest_rerun.max(self.furthest.since(tick));
        self.furthest = self.furthest.max(tick);
        for command in run.inputs().iter().filter(|command| command.origin != Origin::Guessed) {
            self.know(Some(command.player), tick);
        }
        self.change(tick, |open| {
            if open.runs.len() == MAX_RUNS {
                open.runs.remove(1);
            }
            open.runs.push(run);
        });
    }

    /// Passes `tick`, and gives it if it is final.
    pub(super) fn take(&mut self, tick: Tick, found: &mut dyn FnMut(Finding)) -> Option<Final> {
        self.next_tick().filter(|&next| next == tick)?;
        self.done = Some(tick);
        while let Some(older) = self.open.first_entry().filter(|first| *first.key() < tick) {
            self.words -= older.remove().words();
        }
        let (Open { runs, snapshot, check }, peer) = (&self.open[&tick], self.timeline.peer());
        if let Some(check) = check.filter(|check| check.verdict.is_correction()) {
            self.corrections += 1;
            self.deepest = self.deepest.max(check.resimulated);
            found(Finding::Correction(self.correction(&check, runs)));
        }
        let Some((run, earlier)) = runs.split_last() else {
            let (state, (run, earlier, last_rerun, may_be_open)) =
                (snapshot.clone()?, Default::default());
            return Some(Final { peer, tick, state, run, earlier, last_rerun, may_be_open });
        };
        if !earlier.is_empty() {
            self.last_rerun = Some(tick);
        }
        // If the run that was checked is lost in a gap, an earlier one must not stand in for it.
        let is_checked =
            check.and_then(|check| check.version).is_some_and(|id| id <= run.version.id);
        if !is_checked && !self.timeline.header().shared {
            return None;
        }
        self.sent += u64::from(peer.player().and_then(|me| run.input_of(me)).is_some());
        Some(Final {
            peer,
            tick,
            state: run.state.clone(),
            run: Some(run.clone()),
            earlier: earlier.to_vec(),
            last_rerun: self.last_rerun,
            may_be_open: self.may_be_open(run),
        })
    }

    fn may_be_open(&self, run: &Run) -> bool {
        let tick = run.version.tick;
        // A log does not say what is a guess, so any input may be one that a rollback could still reach.
        if self.timeline.header().imported {
            return self.furthest.since(tick) <= self.deepest_rerun;
        }
        let is_past = |whose| self.known.get(&whose).is_some_and(|&known| known > tick);
        let mut guesses = run.inputs().iter().filter(|command| command.origin == Origin::Guessed);
        !self.timeline.header().is_of_simulation()
            && self.furthest.since(tick) < USUAL_PREDICTION.max(self.deepest.saturating_mul(2))
            && !is_past(None)
            && guesses.any(|guess| !is_past(Some(guess.player)))
    }

    fn correction(&self, check: &Check, runs: &[Run]) -> Correction {
        let (header, Check { tick, resimulated, .. }) = (self.timeline.header(), *check);
        let mut latest_first = runs.iter().rev();
        let truth = latest_first.find(|run| Some(run.version.id) == check.version);
        let wrong = truth.and_then(|truth| {
            latest_first.find_map(|guess| Some((guess, self.wrong_guess(guess, truth)?)))
        });
        let (guess, evidence) = wrong.unzip();
        let mut fields =
            truth.zip(guess).map_or(Vec::new(), |(t, g)| header.state.diff(&t.state, &g.state));
        fields.truncate(MAX_FIELDS);
        let cause = if evidence.is_some() { Cause::RemoteInput } else { Cause::Unknown };
        Correction {
            peer: header.peer,
            tick,
            since: tick,
            version: guess.map(|guess| guess.version.id),
            resimulated,
            cause,
            evidence: evidence
                .unwrap_or_else(|| "the records that would tell why are missing".to_owned()),
            fields,
            involved: Vec::new(),
            with: None,
            remedy: None,
        }
    }

    /// The first input of a run that the final one proved wrong, in words.
    fn wrong_guess(&self, guess: &Run, truth: &Run) -> Option<String> {
        let schema = &self.timeline.header().input;
        let player = guess.other_input(truth, schema)?;
        let (guess, truth) = match (guess.input_of(player), truth.input_of(player)) {
            (Some(guess), Some(truth)) => (guess, truth),
            (Some(_), None) => {
                return Some(format!(
                    "it guessed that player {player} played on, but they had left"
                ));
            }
            (None, _) => return Some(format!("it had no input of player {player} yet")),
        };
        let field = schema.diff(&guess.input, &truth.input).into_iter().next()?;
        let path = field.path.to_string();
        let what = if path.is_empty() { "input".into() } else { format!("`{}`", printable(&path)) };
        let (guess, truth) = (brief(&field.left), brief(&field.right));
        Some(format!("it guessed {guess} for player {player}'s {what}, which was {truth}"))
    }

    pub(super) fn report(&self) -> PeerReport {
        let header = self.timeline.header();
        let mut report = PeerReport::new(header.peer);
        if !header.shared {
            report.corrections = Some(self.corrections);
            report.rollbacks = Some(self.corrections);
            report.deepest_rollback = Some(self.deepest);
            report.steps = Some(self.steps);
            report.inputs.sent = header.peer.player().map(|_| self.sent);
            report.payload_bytes_per_s.up = self.traffic.sent_per_second(header.tick_rate);
            report.payload_bytes_per_s.down = self.traffic.received_per_second(header.tick_rate);
        }
        report
    }
}
