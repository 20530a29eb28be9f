//! Records a game that drives ggrs itself.

use std::marker::PhantomData;
use std::path::Path;

use ggrs::{Config, Frame, GgrsRequest, InputStatus};
use serde::Serialize;
use web_time::Instant;

use super::{Input, RecordError, Recorder, Recording, last_final, tick_of};
use crate::replay::Mark;
use crate::sim::Tick;

/// ggrs holds no input that is older, so it cannot roll back further.
pub const MAX_ROLLBACK: u32 = 128;

impl Recording {
    /// [Creates](Self::create) the file for a ggrs session, with `state` as the one before frame 0.
    ///
    /// # Errors
    /// As for that.
    pub fn start<C: Config>(
        self,
        folder: impl AsRef<Path>,
        state: &(impl Serialize + ?Sized),
    ) -> Result<GgrsRecorder<C>, RecordError> {
        Ok(GgrsRecorder::new(self.create(folder, state)?))
    }
}

/// Tells a [`Recorder`] of the requests of any ggrs session, given `Serialize` on the game's state.
/// That need not be the session's `Config::State`, which may be just the bytes of a save.
///
/// Call [`before`](Self::before) and [`after`](Self::after) around each request,
/// and [`confirm`](Self::confirm) once a frame. None of them can fail: the
/// first error ends the recording, and [`finish`](Self::finish) returns it.
/// Dropping the recorder finishes the file too.
pub struct GgrsRecorder<C> {
    recorder: Recorder,
    began: Instant,
    /// The last request, and whether the game has yet to say that it is served.
    request: Option<(Request, bool)>,
    /// The state that ggrs saved last.
    saved: Option<Tick>,
    config: PhantomData<fn(C)>,
}

#[derive(Clone, Copy)]
enum Request {
    Save(Tick),
    Load(Tick),
    Advance,
}

impl<C: Config> GgrsRecorder<C> {
    /// Records into `recorder`, for another output than the file that [`Recording::start`] makes.
    pub fn new(mut recorder: Recorder) -> Self {
        // A sync test never guesses, and yet its ticks are not final at once.
        recorder.confirm(Tick(0));
        Self { recorder, began: Instant::now(), request: None, saved: None, config: PhantomData }
    }

    /// The game is about to serve `request`.
    pub fn before(&mut self, request: &GgrsRequest<C>) {
        let request = match request {
            GgrsRequest::SaveGameState { frame, .. } => {
                let tick = *self.saved.insert(tick_of(*frame));
                // A recording may start in the middle of a match.
                if self.request.is_none() && tick > Tick(0) {
                    self.recorder.jump(tick);
                }
                Request::Save(tick)
            }
            GgrsRequest::LoadGameState { frame, .. } => {
                self.recorder.roll_back(tick_of(*frame));
                Request::Load(tick_of(*frame))
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                self.begin(inputs);
                Request::Advance
            }
        };
        self.request = Some((request, true));
    }

    fn begin(&mut self, inputs: &[(C::Input, InputStatus)]) {
        let tick = self.recorder.tick();
        // Counting on from a wrong tick would set unlike steps side by side.
        if let Some((Request::Save(saved), _)) = self.request
            && saved != tick
        {
            let problem = format!("ggrs is at frame {saved}, so `before` has missed a request");
            self.recorder.fail(self.recorder.out_of_order(&problem));
        }
        // For a game that never confirms: ggrs cannot go back further.
        self.confirm_up_to(tick - MAX_ROLLBACK);
        self.recorder.begin_with(inputs.iter().map(|(input, status)| input_of(input, *status)));
    }

    /// The game has served that request, and this is its state now.
    pub fn after(&mut self, state: &(impl Serialize + ?Sized)) {
        let Some((request, is_open)) = &mut self.request else { return };
        match *request {
            _ if !std::mem::take(is_open) => {}
            Request::Save(_) => self.recorder.observe(state),
            Request::Load(tick) => self.recorder.restore(tick, state),
            Request::Advance => self.recorder.end(state),
        }
    }

    /// Every input up to `frame` is known. Only confirmed ticks are compared with other machines'.
    ///
    /// Pass a peer's `confirmed_frame()`, a spectator's `current_frame()`, or a sync test's
    /// `current_frame()` less its check distance and one more. Any place in the loop will do.
    pub fn confirm(&mut self, frame: Frame) {
        self.confirm_up_to(last_final(frame, self.saved));
    }

    fn confirm_up_to(&mut self, last: Tick) {
        self.recorder.confirm_at(last, Some(self.began.elapsed().into()));
    }

    /// Marks the state that ggrs saved as `frame`. It writes the replay out as [`Recorder::mark`]
    /// does.
    pub fn bookmark(&mut self, frame: Frame, text: &str) {
        self.recorder.put_mark(Mark::bookmark(tick_of(frame), text));
    }

    /// ggrs has reported `DesyncDetected` for `frame`. That too writes the replay out.
    pub fn desync(&mut self, frame: Frame) {
        self.recorder.desync(tick_of(frame));
    }

    /// The recorder, to flush it, name a player or look at its error.
    pub fn recorder(&mut self) -> &mut Recorder {
        &mut self.recorder
    }

    /// The recorder, to take the bytes of a recording in memory.
    pub fn into_recorder(self) -> Recorder {
        self.recorder
    }

    /// Finishes the file.
    ///
    /// # Errors
    /// The first error of the whole recording.
    pub fn finish(self) -> Result<(), RecordError> {
        self.recorder.finish()
    }
}

#[doc(hidden)]
pub fn input_of<T>(input: T, status: InputStatus) -> Input<T> {
    match status {
        InputStatus::Confirmed => Input::Known(input),
        InputStatus::Predicted => Input::Guessed(input),
        InputStatus::Disconnected => Input::Absent,
    }
}
