//! The calls by which a game's loop tells what it does.

mod learning;

use serde::Serialize;

use super::heavy::SecondRun;
use super::output::Output;
use super::reconciler::Reconciler;
use super::recording::Checked;
use super::{Finality, Journal, MAX_ROLLBACK, Moment, RecordError};
use crate::replay::{
    Gap, Loss, Mark, MarkKind, Millis, Name, Outcome, Peer, Record, Recorder as _, Revision,
};
use crate::schema::{Flat, Learner};
use crate::sim::{PlayerId, Tick};

/// One player's input to a step, as [`Recorder::begin_with`] takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input<T> {
    /// What the player really did.
    Known(T),
    /// A prediction, which a rollback may replace.
    Guessed(T),
    /// Nobody plays in this slot, or this machine does not simulate them.
    Absent,
}

/// Records one machine's match. A [`Recording`](super::Recording) starts it.
///
/// | the game | calls |
/// | --- | --- |
/// | runs a step | [`begin`](Self::begin) or [`begin_with`](Self::begin_with), then [`end`](Self::end) |
/// | saves its state | [`observe`](Self::observe) |
/// | loads an earlier one | [`restore`](Self::restore) |
/// | learns that its guesses up to a tick were right | [`confirm`](Self::confirm) |
/// | is sent a state | [`snapshot`](Self::snapshot) |
/// | finds that checksums differ | [`desync`](Self::desync) |
///
/// None of these can fail. The first error ends the recording: it is written into the replay, goes
/// to `tracing`, and is kept for [`error`](Self::error) and [`finish`](Self::finish). Dropping the
/// recorder finishes the replay too, so a panic that unwinds loses nothing.
pub struct Recorder {
    peer: Peer,
    tick_rate: u32,
    states: Learner,
    inputs: Learner,
    /// The schemas as the output knows them.
    revision: Revision,
    /// The state that it was started with, until the game shows that it goes on from there.
    first: Option<Flat>,
    journal: Journal,
    finality: Finality,
    reconciler: Reconciler,
    second_run: Option<SecondRun>,
    /// Until a game guesses, rolls back or confirms, it is taken to run in lockstep.
    is_lockstep: bool,
    /// The time, if a driver with a clock has told it. Otherwise ticks stand in for it.
    pub(crate) clock: Option<Millis>,
    output: Output,
    failure: Option<Failure>,
}

struct Failure {
    error: RecordError,
    /// What it has cost so far.
    gap: Gap,
    tick: Tick,
}

type Done = Result<(), RecordError>;

impl Recorder {
    pub(super) fn new(checked: Checked, mut output: Output) -> Self {
        let Checked { header, states, inputs, first, names, second_run } = checked;
        names.into_iter().for_each(|name| output.record(Record::Name(name)));
        let mut journal = Journal::new(header.peer);
        if let Peer::Client(_) = header.peer {
            // Enough to check the first snapshots, which tell how far back they are.
            journal.keep(header.tick_rate / 2);
        }
        Self {
            peer: header.peer,
            tick_rate: header.tick_rate,
            states,
            inputs,
            revision: Revision { number: 0, state: header.state, input: header.input },
            first: Some(first),
            journal,
            finality: Finality::default(),
            reconciler: Reconciler::default(),
            second_run,
            is_lockstep: true,
            clock: None,
            output,
            failure: None,
        }
    }

    /// The tick of the game's present state: how many steps have led to it.
    pub fn tick(&self) -> Tick {
        self.failure.as_ref().map_or(self.journal.tick(), |failure| failure.tick)
    }

    /// The next step is about to run with these inputs, one for each player by slot, and none a guess.
    pub fn begin<T: Serialize>(&mut self, inputs: impl IntoIterator<Item = T>) {
        self.begin_with(inputs.into_iter().map(Input::Known));
    }

    /// The same for a game that guesses inputs, or whose players come and go.
    pub fn begin_with<T: Serialize>(&mut self, inputs: impl IntoIterator<Item = Input<T>>) {
        let tick = self.tick() + 1;
        self.between_steps("begin", |this| {
            let inputs: Vec<_> = inputs.into_iter().take(257).collect();
            let inputs = this.flatten_inputs(&inputs)?;
            this.begin_step(inputs)
        });
        self.follow(tick);
    }

    /// That step has given `state`.
    pub fn end(&mut self, state: &(impl Serialize + ?Sized)) {
        self.attempt(|this| {
            if !this.journal.is_in_step() {
                return Err(this.out_of_order("`end` came without a `begin`"));
            }
            let state = this.flatten_state(state)?;
            let Self { journal, states, second_run, output, .. } = this;
            let (outcome, tick) = (Outcome::new(state, Vec::new(), Vec::new()), journal.tick());
            let rerun = |start: &Flat| {
                second_run.as_ref().expect("heavy mode is set with its code").run(start, tick)
            };
            journal.end(states.schema(), outcome, &rerun, output);
            this.record_checks(this.is_lockstep);
            this.output.error().map_or(Ok(()), Err)
        });
    }

    /// This is the state now, between two steps. Call it when the game saves, or just before
    /// [`begin`](Self::begin): then a write between steps is told from a fault in one.
    pub fn observe(&mut self, state: &(impl Serialize + ?Sized)) {
        self.between_steps("observe", |this| {
            let state = this.flatten_state(state)?;
            this.record_first();
            this.journal.seen(this.states.schema(), state, &mut this.output);
            Ok(())
        });
    }

    /// The game has loaded its state of `tick`, which has given `state`. If that is not what was
    /// saved, it is recorded. A rollback may go back [`MAX_ROLLBACK`] ticks.
    pub fn restore(&mut self, tick: Tick, state: &(impl Serialize + ?Sized)) {
        self.between_steps("restore", |this| {
            let state = this.flatten_state(state)?;
            this.go_to(tick)?;
            this.journal.loaded(this.states.schema(), state, &mut this.output);
            Ok(())
        });
        self.follow(tick);
    }

    /// The next step follows `tick`, though the state cannot be shown, as in a log. Going back is a
    /// rollback, and going on leaves a gap. Before the first step, it discards the first state.
    pub fn jump(&mut self, tick: Tick) {
        self.between_steps("jump", |this| {
            this.first = None;
            this.go_to(tick)
        });
        self.follow(tick);
    }

    /// The same for a load whose result may not be shown. It keeps the first state.
    #[cfg(feature = "ggrs")]
    pub(crate) fn roll_back(&mut self, tick: Tick) {
        self.between_steps("restore", |this| this.go_to(tick));
        self.follow(tick);
    }

    /// The machine was sent the state of `tick`.
    ///
    /// On a client it is the server's word, and the prediction for that tick is checked against it;
    /// [`restore`](Self::restore) then says that the client goes back to it. Any other machine goes
    /// on from it at once, as a late joiner does.
    pub fn snapshot(&mut self, tick: Tick, state: &(impl Serialize + ?Sized)) {
        let is_client = matches!(self.peer, Peer::Client(_));
        self.between_steps("snapshot", |this| {
            let (state, now) = (this.flatten_state(state)?, this.moment());
            // Whatever stood in for the match's state until now was none of its ticks.
            this.first = None;
            if is_client {
                let Self { reconciler, journal, states, output, .. } = this;
                reconciler.receive(journal, states.schema(), tick, state, now, output);
            } else {
                this.go_to(tick)?;
                this.journal.start(tick, state, &mut this.output);
            }
            Ok(())
        });
        if !is_client {
            self.follow(tick);
        }
    }

    /// A peer knows every input up to `tick`. Only confirmed ticks are compared with other peers'.
    ///
    /// Call it at any time: a tick that was guessed becomes final with the next new step, when any
    /// rollback has been served. A game that never guesses need not call it.
    pub fn confirm(&mut self, tick: Tick) {
        self.attempt(|this| {
            this.is_lockstep = false;
            this.finality.claim(tick);
            this.record_checks(false);
            Ok(())
        });
    }

    /// What the player in `slot` is called from now on. It is cut to 64 bytes.
    pub fn player_name(&mut self, slot: u8, name: &str) {
        self.output.record(Record::Name(Name::new(PlayerId::new(slot), name)));
    }

    /// Bookmarks the present tick, with at most 256 bytes of text, and [flushes](Self::flush).
    pub fn mark(&mut self, text: &str) {
        self.put_mark(Mark::bookmark(self.tick(), text));
    }

    /// The game's own checksums of the state of `tick` differ between machines. It
    /// [flushes](Self::flush), so the game may exit at once.
    pub fn desync(&mut self, tick: Tick) {
        self.put_mark(Mark::new(tick, MarkKind::Desync, "the game's checksums differ"));
    }

    pub(crate) fn put_mark(&mut self, mark: Mark) {
        self.output.record(Record::Mark(mark));
        // An error ends the recording, and is told as any other. A stall is worth a word too.
        if let (Err(error), None) = (self.flush(), &self.failure) {
            tracing::warn!("a mark is not on disk yet: {error}");
        }
    }

    /// Returns when all that has been recorded is with the operating system, or in the output. It
    /// then survives the end of the process, however that comes.
    ///
    /// # Errors
    /// If the output has failed, or has stalled a recording that [does not
    /// wait](super::Recording::gap_when_behind) for two seconds.
    pub fn flush(&mut self) -> Result<(), RecordError> {
        self.settle();
        let flushed = self.output.flush();
        self.attempt(|this| this.output.error().map_or(Ok(()), Err));
        flushed
    }

    /// The error that has ended the recording, if one has.
    pub fn error(&self) -> Option<&RecordError> {
        self.failure.as_ref().map(|failure| &failure.error)
    }

    /// The first difference that [heavy mode](super::Recording::heavy) has found, as a clause.
    pub fn heavy_finding(&self) -> Option<&str> {
        self.journal.heavy_finding()
    }

    /// The bytes that a recording [in memory](super::Recording::in_memory) has finished since they
    /// were last taken. End to end they are the replay. Any other recording has none.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.output.take_bytes()
    }

    /// Finishes the replay, and gives the bytes that [`take_bytes`](Self::take_bytes) has not.
    /// An error that ended the recording is in them.
    ///
    /// # Errors
    /// If the output has failed.
    pub fn into_bytes(mut self) -> Result<Vec<u8>, RecordError> {
        self.wind_up();
        self.output.finish()
    }

    /// Finishes the replay, and waits until it is written.
    ///
    /// # Errors
    /// The error that ended the recording.
    pub fn finish(mut self) -> Result<(), RecordError> {
        self.wind_up();
        let finished = self.output.finish();
        self.failure.take().map_or(finished.map(drop), |failure| Err(failure.error))
    }
}

impl Recorder {
    /// Does `work` unless the recording has ended, and ends it if that fails.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Done) {
        if self.failure.is_none()
            && let Err(error) = work(self)
        {
            self.fail(error);
        }
    }

    fn between_steps(&mut self, call: &str, work: impl FnOnce(&mut Self) -> Done) {
        self.attempt(|this| match this.journal.is_in_step() {
            true => Err(this.out_of_order(&format!("`{call}` came before the last step's `end`"))),
            false => work(this),
        });
    }

    pub(crate) fn out_of_order(&self, problem: &str) -> RecordError {
        RecordError::OutOfOrder { tick: self.tick(), problem: problem.to_owned() }
    }

    #[cold]
    pub(crate) fn fail(&mut self, error: RecordError) {
        if self.failure.is_some() {
            return;
        }
        let (tick, text) = (self.journal.tick(), error.to_string());
        let lost = tick + u32::from(!self.journal.is_in_step());
        let gap = Gap::new(self.peer, lost..=lost, Loss::RecorderFailed).because(&text);
        // A writer has told of its own errors.
        if !matches!(error, RecordError::Write { .. }) {
            tracing::error!("the recording of {} has ended on tick {lost}: {text}", self.peer);
            self.record_first();
            self.record_checks(true);
            self.output.record(Record::Gap(gap.clone()));
            _ = self.output.flush();
        }
        self.failure = Some(Failure { error, gap, tick });
    }

    /// After a failure, counts how far the match goes on.
    fn follow(&mut self, tick: Tick) {
        if let Some(failure) = &mut self.failure {
            (failure.tick, failure.gap.to) = (tick, failure.gap.to.max(tick));
        }
    }

    fn record_first(&mut self) {
        if let Some(state) = self.first.take() {
            self.journal.start(Tick(0), state, &mut self.output);
        }
    }

    fn begin_step(&mut self, inputs: Vec<Input<Flat>>) -> Done {
        if inputs.len() > 256 {
            return Err(RecordError::Setting("a step may have 256 players".to_owned()));
        } else if self.journal.tick() >= Tick(u32::MAX - 1) {
            return Err(RecordError::Setting(format!("a match may have {} ticks", u32::MAX - 1)));
        }
        self.record_first();
        self.is_lockstep &= !inputs.iter().any(|input| matches!(input, Input::Guessed(_)));
        let tick = self.journal.tick() + 1;
        if tick > self.journal.furthest() {
            self.finality.trust_claims();
            self.record_checks(false);
            self.reconciler.close(&mut self.output);
        }
        let commands = self.finality.commands(tick, inputs);
        self.finality.note(tick, self.journal.next_id(), &commands, &mut self.output);
        if let Some(second_run) = &mut self.second_run {
            second_run.commands.clone_from(&commands);
        }
        self.journal.begin(commands, &mut self.output);
        Ok(())
    }

    fn go_to(&mut self, tick: Tick) -> Done {
        let (now, furthest) = (self.journal.tick(), self.journal.furthest());
        if furthest.since(tick) > MAX_ROLLBACK {
            let problem =
                format!("it goes back to tick {tick}, and a rollback may go {MAX_ROLLBACK} ticks");
            return Err(self.out_of_order(&problem));
        }
        match self.first.take() {
            Some(state) if tick == Tick(0) => self.journal.start(tick, state, &mut self.output),
            _ if tick > furthest && furthest > Tick(0) => {
                self.output.record(Record::Mark(Mark::new(
                    tick,
                    MarkKind::Gap,
                    "ticks were skipped",
                )));
            }
            _ => {}
        }
        if tick < now {
            self.is_lockstep = false;
            self.finality.rolled_back(now.since(tick));
        }
        self.journal.jump(tick);
        if let Some(truth) = self.reconciler.roll_back(tick, now.since(tick)) {
            self.journal.rebase(tick, truth);
        }
        Ok(())
    }

    fn moment(&self) -> Moment {
        let tick = self.journal.tick() - u32::from(self.journal.is_in_step());
        let nominal =
            Millis(u64::from(self.journal.furthest().0) * 1000 / u64::from(self.tick_rate));
        Moment { tick, at: self.clock.unwrap_or(nominal), round_trip: None }
    }

    /// With `is_all_known`, the ticks without guesses are final whether or not they are confirmed.
    fn record_checks(&mut self, is_all_known: bool) {
        let now = self.moment();
        let known = if is_all_known { now.tick } else { Tick(0) };
        match self.peer {
            // A client's checks are of snapshots, and all that a server does is final.
            Peer::Server | Peer::Client(_) => self.finality.record_checks(known, now, &mut ()),
            _ => self.finality.record_checks(known, now, &mut self.output),
        }
    }

    /// Records what is still waiting for a later call, which may never come.
    fn settle(&mut self) {
        self.attempt(|this| {
            this.record_first();
            this.record_checks(true);
            this.reconciler.close(&mut this.output);
            Ok(())
        });
    }

    fn wind_up(&mut self) {
        if let Output::Finished = self.output {
            return;
        }
        self.settle();
        if let Some(Failure { gap, .. }) = self.failure.as_ref().filter(|f| f.gap.to > f.gap.from) {
            self.output.record(Record::Gap(gap.clone()));
        }
        self.states
            .unmet_hints()
            .for_each(|hint| tracing::warn!("no state has fitted a hint: {hint}"));
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.wind_up();
    }
}
