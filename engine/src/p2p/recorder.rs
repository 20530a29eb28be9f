//! Records a game that drives ggrs itself.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use ggrs::{Config, Frame, GgrsRequest, InputStatus};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::P2pError;
use super::journal::{Journal, MAX_ROLLBACK, tick_of};
use crate::replay::{EXTENSION, Header, Mark, MatchId, Outcome, Peer, Record, Recorder, Writer};
use crate::scene::Scene;
use crate::schema::{Hints, Schema, SchemaError};
use crate::sim::Tick;

/// What a [`GgrsRecorder`] is to record.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recording {
    game: String,
    match_id: MatchId,
    peer: Peer,
    tick_rate: u32,
    hints: Hints,
    scene: Option<Scene>,
}

impl Recording {
    /// The recording of the player with this ggrs `handle`, at 60 ticks a second.
    ///
    /// `match_id` is any number that the peers of this match share and those of
    /// other matches do not, such as the lobby's id or the seed.
    pub fn new(game: &str, match_id: u64, handle: u8) -> Self {
        let (game, match_id, peer) = (game.to_owned(), MatchId(match_id), Peer::P2p(handle));
        Self { game, match_id, peer, tick_rate: 60, hints: Hints::new(), scene: None }
    }

    /// The recording of the spectator with this `number`.
    pub fn spectator(game: &str, match_id: u64, number: u8) -> Self {
        Self { peer: Peer::Spectator(number), ..Self::new(game, match_id, 0) }
    }

    /// Ticks a second, from 1 to 1,000.
    pub fn tick_rate(self, tick_rate: u32) -> Self {
        Self { tick_rate, ..self }
    }

    /// What serde cannot say about the state, such as which field is an item's id.
    pub fn hints(self, hints: Hints) -> Self {
        Self { hints, ..self }
    }

    /// How the viewer draws a state.
    pub fn scene(self, scene: Scene) -> Self {
        Self { scene: Some(scene), ..self }
    }

    /// Creates `peer<handle>.retick` in `folder`, and records `state` as the one before frame 0.
    ///
    /// # Errors
    /// If the file exists or cannot be written, or the state or the input cannot be described.
    pub fn start<C>(
        self,
        folder: impl AsRef<Path>,
        state: &C::State,
    ) -> Result<GgrsRecorder<C>, P2pError>
    where
        C: Config<State: Serialize + DeserializeOwned>,
    {
        let since_1970 = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
        let header = Header {
            game: self.game,
            simulation_version: 0,
            match_id: self.match_id,
            peer: self.peer,
            tick_rate: self.tick_rate,
            started: since_1970.ok().map(|time| time.as_secs()),
            settings: BTreeMap::new(),
            shared: false,
            state: Schema::of::<C::State>(&self.hints)?,
            input: Schema::of::<C::Input>(&Hints::new())?,
            event: Schema::of::<()>(&Hints::new())?,
            scene: self.scene,
            rules: None,
        };
        let (schemas, first) =
            ((header.state.clone(), header.input.clone()), header.state.flatten(state)?);
        header.input.flatten(&C::Input::default())?;
        header.validate().map_err(P2pError::Setting)?;

        let path = folder.as_ref().join(format!("{}.{EXTENSION}", self.peer));
        let file = fs::create_dir_all(&folder).and_then(|()| File::create_new(&path));
        let mut writer = file.and_then(|file| Writer::new(file, header)).map_err(failed(&path))?;
        Journal::start(first, &mut writer);
        Ok(GgrsRecorder {
            path,
            writer,
            schemas,
            journal: Journal::default(),
            began: Instant::now(),
            is_stepping: false,
            saved: None,
            error: None,
            config: PhantomData,
        })
    }
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> P2pError {
    move |error| P2pError::Write { path: path.to_owned(), error }
}

/// Records the requests of any ggrs session, given serde on the game's state.
///
/// Call [`before`](Self::before) and [`after`](Self::after) around each request,
/// and [`confirm`](Self::confirm) when all are served. None of them can fail: the
/// first error ends the recording, and [`finish`](Self::finish) returns it.
/// Dropping the recorder finishes the file too.
pub struct GgrsRecorder<C> {
    path: PathBuf,
    writer: Writer<File>,
    /// Of the state and of the input.
    schemas: (Schema, Schema),
    journal: Journal,
    began: Instant,
    is_stepping: bool,
    /// The state that ggrs saved last.
    saved: Option<Tick>,
    error: Option<SchemaError>,
    config: PhantomData<fn(C)>,
}

impl<C: Config<State: Serialize>> GgrsRecorder<C> {
    /// The game is about to serve `request`.
    pub fn before(&mut self, request: &GgrsRequest<C>) {
        match request {
            _ if self.error.is_some() => {}
            GgrsRequest::SaveGameState { frame, .. } => self.saved = Some(tick_of(*frame)),
            GgrsRequest::LoadGameState { frame, .. } => self.journal.load(tick_of(*frame)),
            GgrsRequest::AdvanceFrame { inputs } => self.error = self.begin(inputs).err(),
        }
    }

    fn begin(&mut self, inputs: &[(C::Input, InputStatus)]) -> Result<(), SchemaError> {
        // This bounds the memory of a game that never confirms.
        self.confirm_up_to(self.journal.tick() - MAX_ROLLBACK);
        let flatten = |(input, status): &_| Ok((Some(self.schemas.1.flatten(input)?), *status));
        let inputs = inputs.iter().map(flatten).collect::<Result<Vec<_>, SchemaError>>()?;
        let commands = self.journal.commands(inputs);
        self.journal.begin(commands, &mut self.writer);
        self.is_stepping = true;
        Ok(())
    }

    /// The game has served that request, and this is its state now.
    pub fn after(&mut self, state: &C::State) {
        if std::mem::take(&mut self.is_stepping) {
            let outcome = |state| Outcome { state, events: Vec::new(), touches: Vec::new() };
            match self.schemas.0.flatten(state) {
                Ok(state) => self.writer.record(Record::Outcome(outcome(state))),
                Err(error) => self.error = Some(error),
            }
        }
    }

    /// Every input up to `frame` is known, and every request is served. Only
    /// confirmed ticks are compared with other machines'.
    ///
    /// Pass a peer's `confirmed_frame()`, a spectator's `current_frame()`, or a sync
    /// test's `current_frame()` less its check distance and one more.
    pub fn confirm(&mut self, frame: Frame) {
        // With sparse saving, a rollback goes back to the last save, past confirmed ticks.
        let known = tick_of(frame.saturating_add(1));
        self.confirm_up_to(self.saved.map_or(known, |saved| known.min(saved)));
    }

    fn confirm_up_to(&mut self, last: Tick) {
        if self.error.is_none() {
            self.journal.confirm(last, (self.began.elapsed().into(), None), &mut self.writer);
        }
    }

    /// Marks the state that ggrs saved as `frame`, such as that of a `DesyncDetected` event.
    pub fn bookmark(&mut self, frame: Frame, text: &str) {
        self.writer.record(Record::Mark(Mark::bookmark(tick_of(frame), text)));
    }

    /// Finishes the file.
    ///
    /// # Errors
    /// The first error of the whole recording.
    pub fn finish(self) -> Result<(), P2pError> {
        self.writer.finish().map_err(failed(&self.path))?;
        self.error.map_or(Ok(()), |error| Err(error.into()))
    }
}
