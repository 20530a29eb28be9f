//! What a recording is of, and where it goes.

use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use serde::Serialize;

use super::exchange::{Deliveries, Exchange, Folder};
use super::output::{LazyFile, Output};
use super::output_thread::{OutputThread, Wait, copy_of};
use super::probes::SecondRun;
use super::recorder::Setup;
use super::translator::{Beginning, Translator};
use super::writer_thread::{MAX_CODED_BYTES, WriterThread};
use super::{Code, RecordError, Recorder, check_evidence_seconds};
use crate::replay::{Diagnostics, Header, MatchId, Name, Peer, Writer};
use crate::scene::Scene;
use crate::schema::{Flat, Hints, Learner, Schema, SchemaError};
use crate::sim::PlayerId;

/// The settings of one machine's recording. [`create`](Self::create), [`write_to`](Self::write_to)
/// and [`in_memory`](Self::in_memory) start it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recording {
    game: String,
    match_id: MatchId,
    peer: Peer,
    tick_rate: u32,
    simulation_version: u32,
    build: Option<String>,
    rules: Option<Result<(Schema, Flat), SchemaError>>,
    names: Vec<Name>,
    local_players: Vec<u8>,
    hints: Hints,
    scene: Option<Scene>,
    kept_seconds: Option<u32>,
    evidence_seconds: u32,
    imported: bool,
    diagnostics: Diagnostics,
    code: Option<Code>,
    /// What the C library's tables have taught about the state.
    from_c: Option<Learner>,
}

impl Recording {
    /// The recording of the peer that plays the player in slot `handle`, at 60 ticks a second.
    ///
    /// `match_id` is any number that the machines of this match share and those of
    /// other matches do not, such as the lobby's id or the seed.
    pub fn new(game: &str, match_id: u64, handle: u8) -> Self {
        Self {
            game: game.to_owned(),
            match_id: MatchId(match_id),
            peer: Peer::P2p(handle),
            tick_rate: 60,
            simulation_version: 0,
            build: None,
            rules: None,
            names: Vec::new(),
            local_players: Vec::new(),
            hints: Hints::new(),
            scene: None,
            kept_seconds: None,
            evidence_seconds: 0,
            imported: false,
            diagnostics: Diagnostics::default(),
            code: None,
            from_c: None,
        }
    }

    /// The recording of the spectator with this `number`, among peers.
    pub fn spectator(game: &str, match_id: u64, number: u8) -> Self {
        Self { peer: Peer::Spectator(number), ..Self::new(game, match_id, 0) }
    }

    /// The recording of an authoritative server.
    pub fn server(game: &str, match_id: u64) -> Self {
        Self { peer: Peer::Server, ..Self::new(game, match_id, 0) }
    }

    /// The recording of the server's client that plays the player in `slot`.
    pub fn client(game: &str, match_id: u64, slot: u8) -> Self {
        Self { peer: Peer::Client(PlayerId::new(slot)), ..Self::new(game, match_id, 0) }
    }

    /// Ticks a second, from 1 to 1,000.
    pub fn tick_rate(self, tick_rate: u32) -> Self {
        Self { tick_rate, ..self }
    }

    /// Names this build of the game, such as by its commit, in at most 256 bytes.
    /// A desync between two builds is then put down to that.
    pub fn build_id(self, id: &str) -> Self {
        Self { build: Some(id.to_owned()), ..self }
    }

    /// A number that the game raises whenever a step's result changes. By default it is 0.
    pub fn simulation_version(self, simulation_version: u32) -> Self {
        Self { simulation_version, ..self }
    }

    /// What the step reads that never changes during the match: settings, the map, mods.
    pub fn rules(self, rules: &(impl Serialize + ?Sized)) -> Self {
        let mut learner = Learner::new(Hints::new());
        let rules = learner.flatten(rules).map(|flat| (learner.schema().clone(), flat));
        Self { rules: Some(rules), ..self }
    }

    /// What the player in `slot` is called. It is cut to 64 bytes.
    pub fn player_name(mut self, slot: u8, name: &str) -> Self {
        self.names.push(Name::new(PlayerId::new(slot), name));
        self
    }

    /// The player in `slot` is on this machine too, or is a bot here, so no file of theirs is missed.
    pub fn local_player(mut self, slot: u8) -> Self {
        self.local_players.push(slot);
        self
    }

    /// What serde cannot say about the state, such as which field is an item's id, or is cosmetic.
    pub fn hints(self, hints: Hints) -> Self {
        Self { hints, ..self }
    }

    pub(super) fn map_hints(self, change: impl FnOnce(Hints) -> Hints) -> Self {
        Self { hints: change(self.hints), ..self }
    }

    /// How the viewer draws a state.
    pub fn scene(self, scene: Scene) -> Self {
        Self { scene: Some(scene), ..self }
    }

    /// Records the [checkpoints](crate::checkpoint) that each step passes.
    pub fn checkpoints(mut self) -> Self {
        self.diagnostics.checkpoints = true;
        self
    }

    /// Heavy mode: has `code` run one step in `every` once more, from a saved and loaded state.
    ///
    /// A difference is recorded, flushed, sent to `tracing` and kept for
    /// [`Recorder::heavy_finding`]. With 0 it is off.
    pub fn heavy(mut self, every: u32, code: Code) -> Self {
        (self.diagnostics.heavy, self.code) = (NonZeroU32::new(every), Some(code));
        self
    }

    /// Makes it a flight recorder, which keeps the last `seconds`, from 1 to 3,600, in memory.
    ///
    /// Nothing is written until a [mark](Recorder::mark), a [desync](Recorder::desync), a
    /// [flush](Recorder::flush), an error or a panic. Each of those adds what is kept to the replay.
    pub fn keep_last(self, seconds: u32) -> Self {
        Self { kept_seconds: Some(seconds), ..self }
    }

    #[doc(hidden)]
    pub fn is_flight_recorder(&self) -> bool {
        self.kept_seconds.is_some()
    }

    /// Keeps the last `seconds`, up to 60, as evidence for other machines. After a
    /// [mark](Recorder::mark) or a [desync](Recorder::desync), [`Recorder::take_evidence`] hands
    /// them out. It doubles the work of coding. With 0, the default, it is off.
    pub fn evidence(self, seconds: u32) -> Self {
        Self { evidence_seconds: seconds, ..self }
    }

    /// Says that the states come from a log, and not from the running game. No date or platform
    /// is noted, and a report allows for guesses and corrections that a log may not show.
    pub fn from_log(self) -> Self {
        Self { imported: true, ..self }
    }

    /// Says that the game is on the C library. `example` has every field and variant that its states
    /// can have, so the schema is stored once and not as each turns up. It comes after the hints.
    #[doc(hidden)]
    pub fn from_c(self, example: &impl Serialize) -> Self {
        Self { from_c: Some(Learner::expecting(self.hints.clone(), example)), ..self }
    }

    /// Starts with `state` as that of tick 0, in a new file in `folder` that is named after the
    /// machine, such as `peer0.retick`. Other threads compress and write it.
    ///
    /// # Errors
    /// If the file exists or cannot be made, a setting is out of range, a hint is wrong, or the
    /// state or the rules cannot be serialised. A stalled disk is not waited for: an error that it
    /// gives later ends the recording, as any other does.
    pub fn create(
        self,
        folder: impl AsRef<Path>,
        state: &(impl Serialize + ?Sized),
    ) -> Result<Recorder, RecordError> {
        let setup = self.check(state, Some(Folder::new(folder.as_ref().to_owned().into())))?;
        let path = folder.as_ref().join(self.peer.file_name());
        let (file, is_lazy) = (path.clone(), self.kept_seconds.is_some());
        let open = move || {
            let mut file = LazyFile::new(file)?;
            (!is_lazy).then(|| file.open().map(drop)).transpose()?;
            Ok(file)
        };
        let unwritable = |error| RecordError::Write { path: Some(path.clone()), error };
        let output = OutputThread::spawn(self.peer, open).map_err(unwritable)?;
        output.wait(Wait::Briefly, Instant::now());
        match output.error() {
            Some(error) => Err(unwritable(copy_of(error))),
            None => self.spawn(setup, output, Some(path)),
        }
    }

    /// Starts as [`create`](Self::create) does, with `out` in place of a file.
    ///
    /// # Errors
    /// As for that.
    pub fn write_to(
        self,
        out: impl Write + Send + 'static,
        state: &(impl Serialize + ?Sized),
    ) -> Result<Recorder, RecordError> {
        self.write_in(None, out, state)
    }

    /// The same for an output that makes a file, and then tells its `folder`.
    #[doc(hidden)]
    pub fn write_in(
        self,
        folder: Option<Folder>,
        out: impl Write + Send + 'static,
        state: &(impl Serialize + ?Sized),
    ) -> Result<Recorder, RecordError> {
        let setup = self.check(state, folder)?;
        let output = OutputThread::spawn(self.peer, || Ok(out)).map_err(refused(None))?;
        self.spawn(setup, output, None)
    }

    /// Starts with no thread, file or clock. [`Recorder::take_bytes`] hands out the replay as it
    /// grows, and [`Recorder::into_bytes`] the rest.
    ///
    /// # Errors
    /// If a setting is out of range, a hint is wrong, or the state or the rules cannot be serialised.
    pub fn in_memory(self, state: &(impl Serialize + ?Sized)) -> Result<Recorder, RecordError> {
        let mut setup = self.check(state, None)?;
        let writer = Writer::open(Vec::new(), setup.header.clone(), self.kept_seconds, None);
        let first = std::mem::take(&mut setup.beginning);
        let translator = Translator::new(&setup.header, first, writer.map_err(refused(None))?);
        Ok(Recorder::new(setup, Output::Memory(translator.into(), Default::default())))
    }

    fn spawn(
        &self,
        mut setup: Setup,
        output: OutputThread,
        path: Option<PathBuf>,
    ) -> Result<Recorder, RecordError> {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().ok().filter(|_| !self.imported);
        let header =
            Header { started: since_1970.map(|time| time.as_secs()), ..setup.header.clone() };
        let (first, kept) = (std::mem::take(&mut setup.beginning), self.kept_seconds);
        let thread = WriterThread::spawn(output, &header, first, kept, MAX_CODED_BYTES)
            .map_err(refused(path.clone()))?;
        Ok(Recorder::new(setup, Output::Thread { thread, path }))
    }

    fn check(
        &self,
        state: &(impl Serialize + ?Sized),
        folder: Option<Folder>,
    ) -> Result<Setup, RecordError> {
        check_evidence_seconds(self.evidence_seconds)
            .map_err(|bad| RecordError::Setting(bad.to_string()))?;
        let mut states = self.from_c.clone().unwrap_or_else(|| Learner::new(self.hints.clone()));
        let inputs = Learner::new(Hints::new());
        let first = states.flatten(state)?;
        states.wrong_hint().cloned().map_or(Ok(()), Err)?;
        let schemas =
            [states.schema().clone(), inputs.schema().clone(), Schema::of::<()>(&Hints::new())?];
        let mut header = Header {
            simulation_version: self.simulation_version,
            build: self.build.clone(),
            imported: self.imported,
            local_players: self.local_players.clone(),
            diagnostics: self.diagnostics,
            scene: self.scene.clone(),
            rules: self.rules.clone().transpose()?,
            ..Header::bare(&self.game, self.match_id, self.peer, self.tick_rate, schemas)
        };
        if self.imported {
            (header.target, header.profile) = (None, None);
        }
        if self.from_c.is_some() {
            header.settings.insert(Header::C_LIBRARY.0.to_owned(), Header::C_LIBRARY.1.to_owned());
        }
        header.validate().map_err(RecordError::Setting)?;
        let code = self.code.as_ref().filter(|_| self.diagnostics.heavy.is_some());
        let second_run = code.map(|code| SecondRun::new(code, &header, &first)).transpose()?;
        let (evidence_seconds, deliveries) = (self.evidence_seconds, Deliveries::default());
        let exchange = Exchange::new(&header, deliveries.clone(), folder);
        let beginning = Beginning { first: Some(first), evidence_seconds, deliveries };
        Ok(Setup {
            header,
            states,
            inputs,
            beginning,
            exchange,
            names: self.names.clone(),
            second_run,
        })
    }
}

fn refused(path: Option<PathBuf>) -> impl FnOnce(io::Error) -> RecordError {
    move |error| match error.kind() {
        io::ErrorKind::InvalidInput => RecordError::Setting(error.to_string()),
        _ => RecordError::Write { path, error },
    }
}
