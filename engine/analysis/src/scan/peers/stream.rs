//! Reads one peer's timeline as a stream of final ticks, and explains its rollbacks.
//!
//! A check says that a tick is final, but the game may have said so too early. So a tick is
//! handed out only when the file has been read well past it, and then as its very last run.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::index::finals::is_final;
use crate::index::turns::Undos;
use crate::judge::run::{Run, Side};
use crate::record::MAX_ROLLBACK;
use crate::replay::{Check, Header, MarkKind, Peer, ReplayError, Timeline, Version};
use crate::report::{Correction, Finding, Misprediction, PeerReport, Reason};
use crate::scan::inputs::Work;
use crate::scan::tally::Tally;
use crate::schema::Flat;
use crate::sim::{Origin, PlayerId, Tick};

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
    pub(super) header: Arc<Header>,
    pub(super) peer: Peer,
    pub(super) tick: Tick,
    pub(super) state: Flat,
    /// The run that gave it, unless the machine was given the state.
    pub(super) run: Option<Run>,
    pub(super) earlier: Vec<Run>,
    /// Whether the file ends so soon after it that a rollback may still have been due.
    pub(super) may_be_open: bool,
}

impl Final {
    /// In their order.
    pub(super) fn runs(&self) -> impl Iterator<Item = &Run> {
        self.earlier.iter().chain(&self.run)
    }

    pub(super) fn side(&self) -> Side<'_> {
        let Self { header, state, run, earlier, .. } = self;
        Side { header, state, run: run.as_ref(), earlier }
    }
}

#[derive(Default)]
struct Open {
    /// What the states here count for.
    words: usize,
    runs: VecDeque<Run>,
    snapshot: Option<Flat>,
    check: Option<Check>,
}

fn words(run: &Run) -> usize {
    run.version.words() + run.state.len() + 64
}

pub(super) struct PeerScan<'a> {
    timeline: &'a Timeline,
    /// Its header, with the fields that have proved local set aside.
    pub(super) header: Arc<Header>,
    next_chunk: usize,
    open: BTreeMap<Tick, Open>,
    words: usize,
    /// The last tick that was handed out or passed over. Its runs stay, as parents.
    done: Option<Tick>,
    furthest: Tick,
    last_check: Option<Tick>,
    /// The machine has gone past this tick for good, as an input or a checksum of it shows.
    known: BTreeMap<Option<PlayerId>, Tick>,
    /// How far before its furthest tick it has ever run a step.
    deepest_rerun: u32,
    has_guessed: bool,
    work: Work,
    undos: Undos,
}

impl<'a> PeerScan<'a> {
    pub(super) fn new(timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            header: timeline.header().clone().into(),
            next_chunk: 0,
            open: BTreeMap::new(),
            words: 0,
            done: None,
            furthest: Tick(0),
            last_check: None,
            known: BTreeMap::new(),
            deepest_rerun: 0,
            has_guessed: false,
            work: Work::default(),
            undos: Undos::default(),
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
            // An undo may go back further than ggrs can.
            let comes_again =
                || self.timeline.chunks_within(tick..=tick).any(|at| at >= self.next_chunk);
            lead > MAX_ROLLBACK
                || is_checked && lead > LOOKAHEAD && !comes_again()
                || self.words > MAX_OPEN_WORDS * if is_checked { 1 } else { 4 }
        };
        self.next_chunk < self.timeline.chunk_ticks().len()
            && !self.next_tick().is_some_and(is_decided)
    }

    pub(super) fn read_chunk(&mut self, tally: &mut Tally<'_>) -> Result<(), ReplayError> {
        let chunk = self.timeline.chunk(self.next_chunk)?;
        self.next_chunk += 1;
        // Heavy mode's findings count on any tick, final or not.
        for desync in tally.read(self.timeline, &chunk) {
            tally.report.differing.add(desync.tick);
            tally.add_onset(desync, None);
        }
        chunk.traffic.into_iter().for_each(|traffic| self.work.traffic.add(traffic));
        for mark in chunk.marks.iter().filter(|mark| mark.kind == MarkKind::Desync) {
            self.know(None, mark.tick + 1);
        }
        for given in chunk.snapshots {
            self.change(given.tick, |open| {
                open.words += given.state.len();
                open.words -= open.snapshot.replace(given.state).map_or(0, |state| state.len());
            });
        }
        self.work.steps += chunk.versions.len() as u64;
        chunk.versions.into_iter().for_each(|version| self.add(version));
        for check in chunk.checks {
            self.last_check = self.last_check.max(Some(check.tick));
            self.change(check.tick, |open| open.check = Some(check));
        }
        Ok(())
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
        self.words -= open.words;
        change(open);
        self.words += open.words;
    }

    fn add(&mut self, version: Version) {
        if let Some(undone) = self.undos.add(&self.header, &version) {
            self.work.add_rollback(undone);
        }
        let (tick, before) = (version.tick, self.open.get(&(version.tick - 1)));
        let given = before.and_then(|before| match version.parent {
            Some(id) => before.runs.iter().rfind(|run| run.version.id == id).map(|run| &run.state),
            None => before.snapshot.as_ref().filter(|_| version.snapshot == Some(tick - 1)),
        });
        let Some(run) = Run::new(&self.header.state, version, given.cloned()) else {
            return;
        };
        self.deepest_rerun = self.deepest_rerun.max(self.furthest.since(tick));
        self.furthest = self.furthest.max(tick);
        self.has_guessed |= run.inputs().iter().any(|command| command.origin == Origin::Guessed);
        for command in run.inputs().iter().filter(|command| command.origin != Origin::Guessed) {
            self.know(Some(command.player), tick);
        }
        self.change(tick, |open| {
            if open.runs.len() == MAX_RUNS {
                open.words -= open.runs.remove(1).map_or(0, |run| words(&run));
            }
            open.words += words(&run);
            open.runs.push_back(run);
        });
    }

    /// Passes `tick`, and gives it if it is final.
    pub(super) fn take(&mut self, tick: Tick, found: &mut dyn FnMut(Finding)) -> Option<Final> {
        self.next_tick().filter(|&next| next == tick)?;
        self.done = Some(tick);
        while let Some(older) = self.open.first_entry().filter(|first| *first.key() < tick) {
            self.words -= older.remove().words;
        }
        self.open.get_mut(&tick)?.runs.make_contiguous();
        let Open { runs, snapshot, check, .. } = &self.open[&tick];
        let (runs, header, peer) =
            (runs.as_slices().0, self.timeline.header(), self.timeline.peer());
        let predicts = !self.undos.is_undoing(header);
        if let Some(check) = check.filter(|check| predicts && check.verdict.is_correction()) {
            self.work.add_correction(header, &check);
            found(Finding::Correction(self.correction(&check, runs)));
        }
        let (run, earlier) = runs.split_last().unzip();
        let earlier = earlier.unwrap_or_default();
        if run.is_some_and(|run| !is_final(header, &run.version, *check)) {
            return None;
        }
        let own_input = run.zip(peer.player()).and_then(|(run, me)| run.input_of(me));
        self.work.sent += u64::from(own_input.is_some());
        Some(Final {
            header: self.header.clone(),
            peer,
            tick,
            state: run.map(|run| &run.state).or(snapshot.as_ref())?.clone(),
            run: run.cloned(),
            earlier: earlier.to_vec(),
            may_be_open: run.is_some_and(|run| self.may_be_open(run)),
        })
    }

    fn may_be_open(&self, run: &Run) -> bool {
        let tick = run.version.tick;
        // Unless a log says what is a guess, any input may be one that a rollback could still reach.
        if self.timeline.header().imported && !self.has_guessed {
            let may_guess = self.deepest_rerun > 0 || !run.inputs().is_empty();
            return may_guess && self.furthest.since(tick) <= self.deepest_rerun;
        }
        let is_past = |whose| self.known.get(&whose).is_some_and(|&known| known > tick);
        let mut guesses = run.inputs().iter().filter(|command| command.origin == Origin::Guessed);
        !self.timeline.header().is_of_simulation()
            && self.furthest.since(tick) < USUAL_PREDICTION.max(self.work.deepest.saturating_mul(2))
            && !is_past(None)
            && guesses.any(|guess| !is_past(Some(guess.player)))
    }

    fn correction(&self, check: &Check, runs: &[Run]) -> Correction {
        let header = self.timeline.header();
        let mut latest_first = runs.iter().rev();
        let truth = latest_first.find(|run| Some(run.version.id) == check.version);
        let wrong = truth.and_then(|truth| {
            latest_first.find_map(|guess| Some((guess, self.wrong_guess(guess, truth)?)))
        });
        let (guess, reason) = wrong.unzip();
        let fields =
            truth.zip(guess).map_or(Vec::new(), |(t, g)| header.state.diff(&t.state, &g.state));
        let why = reason.map(|reason| Misprediction::new(check.tick, reason));
        Correction {
            version: guess.map(|it| it.version.id),
            ..Correction::new(header, check, fields, why)
        }
    }

    /// The first input of a run that the final one proved wrong.
    fn wrong_guess(&self, guess: &Run, truth: &Run) -> Option<Reason> {
        let schema = &self.timeline.header().input;
        let player = guess.other_input(truth, schema)?;
        Some(match (guess.input_of(player), truth.input_of(player)) {
            (Some(guess), Some(truth)) => Reason::WrongField(
                player,
                schema.diff(&guess.input, &truth.input).into_iter().next()?,
            ),
            (Some(_), None) => Reason::GuessedPresent(player),
            (None, _) => Reason::NoInputYet(player),
        })
    }

    pub(super) fn report(&self) -> PeerReport {
        let header = self.timeline.header();
        let work = Some(&self.work).filter(|_| !header.shared);
        let mut report = Work::report(header.peer, work);
        // The order of logs says nothing of who played where.
        let player = header.peer.player().filter(|_| !header.imported);
        report.inputs.sent = player.and(work).map(|work| work.sent);
        report.payload_bytes_per_s.up =
            self.work.traffic.per_second(header.tick_rate, |it| it.sent);
        report.payload_bytes_per_s.down =
            self.work.traffic.per_second(header.tick_rate, |it| it.received);
        report
    }
}
