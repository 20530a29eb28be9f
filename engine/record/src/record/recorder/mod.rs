//! The calls by which a game's loop tells what it does.

mod evidence;
mod log;
mod values;

use serde::Serialize;

use super::calls::{BufferPool, Call};
use super::exchange::Exchange;
use super::output::Output;
use super::output_thread::Wait;
use super::probes::{Probes, SecondRun};
use super::translator::Beginning;
use super::{Input, MAX_ROLLBACK, RecordError, Source};
use crate::replay::{
    Diagnostics, Gap, Header, Loss, Mark, MarkKind, Millis, Name, Peer, Record, Revision, Written,
};
use crate::schema::{Buffer, Learner};
use crate::sim::{PlayerId, Tick};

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
/// | knows which of its code wrote what | [`wrote`](Self::wrote) |
///
/// None of these can fail. The first error ends the recording: it is written into the replay, goes
/// to `tracing`, and is kept for [`error`](Self::error) and [`finish`](Self::finish). Dropping the
/// recorder finishes the replay too, so a panic that unwinds loses nothing.
///
/// None of them waits for a stalled disk. Up to 64 MiB of the replay wait in memory meanwhile, and
/// past that it gets a marked gap. Only a game that outruns the coder is held back.
pub struct Recorder {
    peer: Peer,
    diagnostics: Diagnostics,
    states: Learner,
    inputs: Learner,
    /// The schemas as the output knows them.
    revision: Revision,
    /// Room for a state and for one input, and the inputs of a step end to end.
    state: Buffer,
    input: Buffer,
    input_words: Vec<i64>,
    input_lengths: Vec<Input<usize>>,
    pool: BufferPool,
    /// The tick of the game's present state, or of the one that the running step will give.
    tick: Tick,
    furthest: Tick,
    is_in_step: bool,
    probes: Probes,
    second_run: Option<SecondRun>,
    output: Output,
    /// It is dropped after the output, which may have yet to choose its folder.
    exchange: Exchange,
    failure: Option<Failure>,
}

/// A recording whose settings and first state have proved usable.
pub(super) struct Setup {
    pub(super) header: Header,
    pub(super) states: Learner,
    pub(super) inputs: Learner,
    pub(super) beginning: Beginning,
    pub(super) exchange: Exchange,
    pub(super) names: Vec<Name>,
    pub(super) second_run: Option<SecondRun>,
}

struct Failure {
    error: RecordError,
    /// What it has cost so far.
    gap: Gap,
}

impl Recorder {
    pub(super) fn new(setup: Setup, mut output: Output) -> Self {
        let Setup { header, states, inputs, names, second_run, exchange, .. } = setup;
        names.into_iter().for_each(|name| output.call(Record::Name(name)));
        Self {
            peer: header.peer,
            diagnostics: header.diagnostics,
            states,
            inputs,
            revision: Revision::first(&header),
            state: Buffer::default(),
            input: Buffer::default(),
            input_words: Vec::new(),
            input_lengths: Vec::new(),
            pool: BufferPool::default(),
            tick: Tick(0),
            furthest: Tick(0),
            is_in_step: false,
            probes: Probes::default(),
            second_run,
            output,
            exchange,
            failure: None,
        }
    }

    /// The tick of the game's present state: how many steps have led to it.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The next step is about to run with these inputs, one for each player by slot, and none a guess.
    pub fn begin<T: Serialize>(&mut self, inputs: impl IntoIterator<Item = T>) {
        self.begin_with(inputs.into_iter().map(Input::Known));
    }

    /// The same for a game that guesses inputs, or whose players come and go.
    pub fn begin_with<T: Serialize>(&mut self, inputs: impl IntoIterator<Item = Input<T>>) {
        self.between_steps("begin", |this| {
            this.flatten_inputs(inputs)?;
            this.begin_step()
        });
        self.go_to(self.tick + 1);
        self.is_in_step = true;
    }

    /// That step has given `state`.
    pub fn end(&mut self, state: &(impl Serialize + ?Sized)) {
        self.attempt(|this| match this.is_in_step {
            true => this.flatten_state(state).and_then(|()| this.end_step()),
            false => Err(this.out_of_order("`end` came without a `begin`")),
        });
        self.is_in_step = false;
    }

    /// This is the state now, between two steps. Call it when the game saves, or just before
    /// [`begin`](Self::begin): then a write between steps is told from a fault in one.
    pub fn observe(&mut self, state: &(impl Serialize + ?Sized)) {
        self.between_steps("observe", |this| {
            let accesses = this.flatten_present(state)?;
            this.send_accesses(accesses);
            this.send_state(true, Call::Observe);
            Ok(())
        });
    }

    /// As [`observe`](Self::observe), for a game that knows its state to be the one that it last
    /// showed. Nothing is serialised.
    pub fn unchanged(&mut self) {
        self.between_steps("unchanged", |this| {
            this.output.call(Call::Unchanged);
            Ok(())
        });
    }

    /// The game has loaded its state of `tick`, which has given `state`. If that is not what was
    /// saved, it is recorded. A rollback may go back [`MAX_ROLLBACK`] ticks.
    pub fn restore(&mut self, tick: Tick, state: &(impl Serialize + ?Sized)) {
        self.go_back("restore", tick, |this| {
            this.flatten_present(state)
                .map(|_| this.send_state(true, |state| Call::Restore(tick, state)))
        });
    }

    /// The next step follows `tick`, though the state cannot be shown, as in a log. Going back is a
    /// rollback, and going on leaves a gap. Before the first step, it discards the first state.
    pub fn jump(&mut self, tick: Tick) {
        self.go_unseen("jump", tick, true);
    }

    /// The same for a load whose result may not be shown. It keeps the first state.
    #[cfg(feature = "ggrs")]
    pub(crate) fn roll_back(&mut self, tick: Tick) {
        self.go_unseen("restore", tick, false);
    }

    /// The machine was sent the state of `tick`.
    ///
    /// On a client it is the server's word, and the prediction for that tick is checked against it;
    /// [`restore`](Self::restore) then says that the client goes back to it. Any other machine goes
    /// on from it at once, as a late joiner does.
    pub fn snapshot(&mut self, tick: Tick, state: &(impl Serialize + ?Sized)) {
        let is_client = matches!(self.peer, Peer::Client(_));
        let send = |this: &mut Self| {
            this.flatten_present(state)
                .map(|_| this.send_state(!is_client, |state| Call::Snapshot(tick, state)))
        };
        if is_client {
            self.between_steps("snapshot", send)
        } else {
            self.go_back("snapshot", tick, send)
        }
    }

    /// A peer knows every input up to `tick`. Only confirmed ticks are compared with other peers'.
    ///
    /// Call it at any time: a tick that was guessed becomes final with the next new step, when any
    /// rollback has been served. A game that never guesses need not call it.
    pub fn confirm(&mut self, tick: Tick) {
        self.confirm_at(tick, None);
    }

    /// The same from a driver that has a clock.
    pub(crate) fn confirm_at(&mut self, tick: Tick, now: Option<Millis>) {
        if self.failure.is_none() {
            self.output.call(Call::Confirm(tick, now));
        }
    }

    /// `source` has changed its fields, in the state that is shown next: by [`end`](Self::end),
    /// by [`observe`](Self::observe), or by [`restore`](Self::restore) if the load has left them.
    ///
    /// `values` is a hash of all that it wrote, and `order` one of the order in which it met its
    /// items, or 0. Both must be the same on machines that agree. Call it in the order of the
    /// writes, and a report names the first that differs. The first 16,384 for a state count.
    /// With `values` 0, a step's source has changed nothing, and only tells of its hazards.
    pub fn wrote(&mut self, source: &Source, values: u32, order: u32) {
        if self.failure.is_none() {
            self.output.call(Call::Wrote(Written { source: source.clone(), values, order }));
        }
    }

    /// Has the report say what this source's remarks do.
    #[doc(hidden)]
    pub fn note(&mut self, source: Source) {
        self.output.call(Call::Note(source));
    }

    /// The game's load of `tick` began and never ended.
    #[doc(hidden)]
    pub fn load_failed(&mut self, tick: Tick) {
        self.put_mark(Mark::new(tick, MarkKind::Warning, Mark::FAILED_LOAD));
    }

    /// The game's own checksum of its present state, or 32 bits of it. Peers' files then show by
    /// themselves on which tick these differ, and [`desync`](Self::desync) is not needed for that.
    pub fn checksum(&mut self, checksum: u32) {
        self.between_steps("checksum", |this| {
            this.output.call(Call::Checksum(checksum));
            Ok(())
        });
    }

    /// What the player in `slot` is called from now on. It is cut to 64 bytes.
    pub fn player_name(&mut self, slot: u8, name: &str) {
        self.output.call(Record::Name(Name::new(PlayerId::new(slot), name)));
    }

    /// Bookmarks the present tick, with at most 256 bytes of text.
    ///
    /// It writes the replay out, and returns within 250 ms. If a stalled disk or a state that is slow
    /// to compress holds that up, the rest follows as soon as it can, and `tracing` is warned.
    /// Only [`flush`](Self::flush) makes sure that all is written.
    pub fn mark(&mut self, text: &str) {
        self.put_mark(Mark::bookmark(self.tick(), text));
    }

    /// The game's own checksums of the state of `tick` differ between machines. It writes the
    /// replay out as [`mark`](Self::mark) does.
    pub fn desync(&mut self, tick: Tick) {
        self.put_mark(Mark::new(tick, MarkKind::Desync, "the game's checksums differ"));
    }

    pub(crate) fn put_mark(&mut self, mark: Mark) {
        let mark = Record::Mark(mark).into();
        // An error ends the recording, and is told as any other. A stall is worth a word too.
        if let (Err(error), None) = (self.write_out(Some(mark), Wait::Briefly), &self.failure) {
            tracing::warn!("a mark is not on disk yet: {error}");
        }
    }

    /// Waits until all that has been recorded is with the operating system, or in the output. It
    /// then survives the end of the process, however that comes.
    ///
    /// # Errors
    /// If the output has failed, or takes nothing for 10 seconds. A stall does not end the recording.
    pub fn flush(&mut self) -> Result<(), RecordError> {
        self.write_out(None, Wait::UnlessStalled)
    }

    /// Starts a [flush](Self::flush) and returns at once. Another thread can wait for it by calling
    /// the result, as before it uploads the file.
    pub fn start_flush(&mut self) -> impl FnOnce() -> Result<(), RecordError> + Send + use<> {
        let flush = self.output.flush(self.settling());
        || flush(Wait::UnlessStalled)
    }

    fn write_out(&mut self, call: Option<Call>, wait: Wait) -> Result<(), RecordError> {
        let flushed = self.output.flush(call.into_iter().chain(self.settling()))(wait);
        self.attempt(|this| this.output.error().map_or(Ok(()), Err));
        flushed
    }

    /// The error that has ended the recording, if one has.
    pub fn error(&self) -> Option<&RecordError> {
        self.failure.as_ref().map(|failure| &failure.error)
    }

    /// The first difference that [heavy mode](super::Recording::heavy) has found, as a clause.
    pub fn heavy_finding(&self) -> Option<&str> {
        self.probes.finding.as_deref()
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
    /// The error that ended the recording, or that the output has taken nothing for 10 seconds.
    /// The rest is then still written, if the output goes on while the process lives.
    pub fn finish(mut self) -> Result<(), RecordError> {
        self.wind_up();
        let finished = self.output.finish();
        self.failure.take().map_or(finished.map(drop), |failure| Err(failure.error))
    }
}

impl Recorder {
    /// Does `work` unless the recording has ended, and ends it if that fails.
    #[inline]
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<(), RecordError>) {
        if self.failure.is_none()
            && let Err(error) = work(self)
        {
            self.fail(error);
        }
    }

    /// The same for a call that must not come during a step.
    #[inline]
    fn between_steps(
        &mut self,
        call: &str,
        work: impl FnOnce(&mut Self) -> Result<(), RecordError>,
    ) {
        self.attempt(|this| match this.is_in_step {
            true => Err(this.out_of_order(&format!("`{call}` came before the last step's `end`"))),
            false => work(this),
        });
    }

    /// The game goes on from `tick`, which `work` tells the output.
    fn go_back(
        &mut self,
        call: &str,
        tick: Tick,
        work: impl FnOnce(&mut Self) -> Result<(), RecordError>,
    ) {
        self.between_steps(call, |this| match this.furthest.since(tick) {
            ..=MAX_ROLLBACK => work(this),
            _ => Err(this.out_of_order(&format!(
                "it goes back to tick {tick}, and a rollback may go {MAX_ROLLBACK} ticks"
            ))),
        });
        self.go_to(tick);
    }

    fn go_unseen(&mut self, call: &str, tick: Tick, discards_first: bool) {
        self.go_back(call, tick, |this| {
            this.second_run.iter_mut().for_each(|second_run| second_run.present = None);
            this.output.call(Call::Jump(tick, discards_first));
            Ok(())
        });
    }

    /// After a failure too, this counts how far the match goes on.
    #[inline]
    fn go_to(&mut self, tick: Tick) {
        (self.tick, self.furthest) = (tick, self.furthest.max(tick));
        self.failure.iter_mut().for_each(|failure| failure.gap.to = failure.gap.to.max(tick));
    }

    pub(crate) fn out_of_order(&self, problem: &str) -> RecordError {
        RecordError::OutOfOrder { tick: self.tick, problem: problem.to_owned() }
    }

    #[cold]
    #[doc(hidden)]
    pub fn fail(&mut self, error: RecordError) {
        if self.failure.is_some() {
            return;
        }
        // No `end` will close the thread's log of accesses.
        self.probes.accesses.begin_look();
        let (lost, text) = (self.tick + u32::from(!self.is_in_step), error.to_string());
        let gap = Gap::new(self.peer, lost..=lost, Loss::RecorderFailed).because(&text);
        // A writer has told of its own errors.
        if !matches!(error, RecordError::Write { .. }) {
            tracing::error!("the recording of {} has ended on tick {lost}: {text}", self.peer);
            _ = self.output.flush([Call::Fail(gap.clone().into())])(Wait::Briefly);
        }
        self.failure = Some(Failure { error, gap });
    }

    /// The call that has recorded what still waits for a later one, since that may never come.
    fn settling(&self) -> Option<Call> {
        self.failure.is_none().then_some(Call::Settle)
    }

    fn wind_up(&mut self) {
        if let Output::Finished = self.output {
            return;
        }
        self.settling().into_iter().for_each(|call| self.output.call(call));
        if let Some(Failure { gap, .. }) = self.failure.as_ref().filter(|f| f.gap.to > f.gap.from) {
            self.output.call(Record::Gap(gap.clone()));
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
