//! Plays a whole match in one process, on a virtual clock.
//!
//! The lab drives the very [`Server`](crate::net::Server) and
//! [`Client`](crate::net::Client)s, or peers, that real sockets do, and passes their
//! datagrams over links that delay, reorder, lose and repeat them. A
//! [`Scenario`] describes the match, and a [`Pilot`] plays each player from what
//! that player's screen shows. One scenario gives one match, byte for byte.
//!
//! The lab has the game's code, so it leaves no [suspect](crate::analysis::Verdict::Suspect) open:
//! if the files show one, it diagnoses the match, and the findings become a part of that.

mod client_server;
#[cfg(feature = "ggrs")]
mod p2p;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::{self, Diagnosis, Report, VerifyError};
use crate::internal::analysis::MatchDraft;
use crate::internal::replay::{Evidence, Header, MatchId, Mode, Peer, Replay, Writer};
use crate::internal::scenario::Fault;
pub use crate::internal::scenario::Scenario;
use crate::internal::sim::{Networked, Pilot, PlayerId, Tamper};
use crate::net::MatchError;
use crate::record::Code;
use crate::schema::{Hints, Schema};

type PilotFactory<'a, G> = Box<dyn FnMut(&G, PlayerId) -> Box<dyn Pilot<G> + 'a> + 'a>;

/// A match that is ready to be played.
#[must_use]
pub struct Lab<'a, G: Networked> {
    scenario: Scenario,
    game: Arc<G>,
    other_rules: Vec<(Peer, Arc<G>)>,
    pilots: PilotFactory<'a, G>,
    overwrite: bool,
}

impl<'a, G: Networked> Lab<'a, G> {
    /// A match of `game`. `pilots` is called for each player who joins.
    pub fn new<P: Pilot<G> + 'a>(
        game: G,
        scenario: &Scenario,
        mut pilots: impl FnMut(&G, PlayerId) -> P + 'a,
    ) -> Self {
        Self::with_boxed_pilots(
            game,
            scenario,
            Box::new(move |game, it| Box::new(pilots(game, it))),
        )
    }

    pub(crate) fn with_boxed_pilots(
        game: G,
        scenario: &Scenario,
        pilots: PilotFactory<'a, G>,
    ) -> Self {
        let (scenario, game) = (scenario.clone(), Arc::new(game));
        Self { scenario, game, other_rules: Vec::new(), pilots, overwrite: false }
    }

    /// Gives one machine other rules than the rest, as a stale build or a mod would have.
    pub fn rules_on(mut self, peer: Peer, game: G) -> Self {
        self.other_rules.push((peer, Arc::new(game)));
        self
    }

    /// Lets [`Lab::record_to`] replace the machines' replays of an earlier match in its folder.
    /// They stay unless the new match is played and written to its end.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Plays the match, and keeps its replays in memory.
    ///
    /// # Errors
    /// If the scenario or the game is unusable, or a fault never fired.
    pub fn record(self) -> Result<Replay, MatchError> {
        settle::<G>(self.play_in_memory()?)
    }

    /// The same, for a caller that runs the steps again anyway.
    pub(crate) fn play_in_memory(mut self) -> Result<Replay, MatchError> {
        self.check()?;
        let mut files = ReplayFiles::new(None, |_| Ok(Vec::new()));
        self.play(&mut files)?;
        Ok(Replay::from_bytes(files.finished)?.played_here())
    }

    /// Plays the match, and writes `<peer>.retick` for each machine into `folder`,
    /// which it creates. Nothing is written if the scenario is refused.
    ///
    /// # Errors
    /// As for [`Lab::record`], and if the folder holds such replays already or cannot be written.
    pub fn record_to(self, folder: impl AsRef<Path>) -> Result<Replay, MatchError> {
        settle::<G>(self.play_to(folder.as_ref())?)
    }

    /// The same, for a caller that runs the steps again anyway.
    pub(crate) fn play_to(mut self, folder: &Path) -> Result<Replay, MatchError> {
        self.check()?;
        fs::create_dir_all(folder).map_err(unwritable(folder))?;
        let earlier = MatchDraft::replays_in(folder).map_err(unwritable(folder))?;
        let draft = match earlier.into_iter().next() {
            Some(path) if !self.overwrite => return Err(MatchError::Exists(path)),
            Some(_) => Some(MatchDraft::new(folder).map_err(unwritable(folder))?),
            None => None,
        };
        let place = draft.as_ref().map_or(folder, MatchDraft::path);
        let mut files = ReplayFiles::new(Some(place), |path| File::create_new(path));
        let mut played = self.play(&mut files);
        // The draft's name would mean nothing to the user.
        if let Err(MatchError::Write { path, .. }) = &mut played {
            *path = folder.join(path.file_name().unwrap_or_default());
        }
        played?;
        draft.map_or(Ok(()), MatchDraft::commit).map_err(unwritable(folder))?;
        let names = files.finished.iter().filter_map(|(path, _)| path.file_name());
        Ok(Replay::open_all(names.map(|name| folder.join(name)))?.played_here())
    }

    fn check(&self) -> Result<(), MatchError> {
        let Header { scene, state, event, .. } =
            Header::new::<G>(self.game.clone(), MatchId(0), Peer::Server, 1)?;
        let checked = scene.iter().try_for_each(|it| it.check(&state).and(it.check_events(&event)));
        checked.map_err(|error| MatchError::Setting(error.to_string()))?;
        self.scenario.check(&state)
    }

    fn play<W: Write>(&mut self, files: &mut ReplayFiles<W>) -> Result<(), MatchError> {
        match self.scenario.mode() {
            #[cfg(feature = "ggrs")]
            Mode::P2p => p2p::play(self, files)?,
            // Without that feature, the check has refused peers.
            _ => client_server::play(self, files)?,
        }
        match self.scenario.faults.iter().find(|fault| !files.fired.contains(fault)) {
            Some(fault) => Err(MatchError::FaultNeverFired(fault.to_string())),
            None => Ok(()),
        }
    }

    fn game_of(&self, peer: Peer) -> Arc<G> {
        let other = self.other_rules.iter().rfind(|(other, _)| *other == peer);
        other.map_or(&self.game, |(_, game)| game).clone()
    }

    fn tampers_of(&self, peer: Peer) -> Vec<Tamper> {
        let faults = self.scenario.faults.iter().filter(|fault| fault.peer == peer);
        faults.map(|fault| Tamper::new(fault.tick, fault.path.clone())).collect()
    }

    /// The same for the same scenario and rules, so that a match can be compared with its repeat.
    fn match_id(&self) -> MatchId {
        let rules = Schema::of::<G>(&Hints::new()).and_then(|schema| schema.flatten(&*self.game));
        let text = format!("{} {} {rules:?} {:?}", G::ID, G::VERSION, self.scenario);
        MatchId(xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
    }
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> MatchError {
    move |error| MatchError::Write { path: path.to_owned(), error }
}

/// Has the game's code decide what the files leave open. Peers' files leave nothing so.
fn settle<G: Networked>(mut replay: Replay) -> Result<Replay, MatchError> {
    let has_suspect = |report: Report| report.desyncs.iter().any(|it| !it.desync.is_proven());
    if replay.header().mode() == Mode::Server && has_suspect(analysis::explain(&replay)?) {
        let report =
            Diagnosis::for_verdict(Code::of::<G>()).run(&replay).map_err(|error| match error {
                VerifyError::Replay(error) => MatchError::Replay(error),
                other => MatchError::Incompatible(other.to_string()),
            })?;
        report.add_findings_to(&mut replay)?;
    }
    Ok(replay)
}

/// Where the machines' replays go, and what the machines leave behind.
struct ReplayFiles<W> {
    /// `None` for a match in memory.
    folder: Option<PathBuf>,
    create: fn(&Path) -> io::Result<W>,
    finished: Vec<(PathBuf, W)>,
    fired: Vec<Fault>,
}

impl<W: Write> ReplayFiles<W> {
    fn new(folder: Option<&Path>, create: fn(&Path) -> io::Result<W>) -> Self {
        Self { folder: folder.map(Path::to_owned), create, finished: Vec::new(), fired: Vec::new() }
    }

    fn path(&self, peer: Peer) -> PathBuf {
        self.folder.clone().unwrap_or_default().join(peer.file_name())
    }

    fn start(&mut self, mut header: Header, scenario: &Scenario) -> Result<Writer<W>, MatchError> {
        header.settings.extend(scenario.describe());
        header.diagnostics = scenario.diagnostics();
        // One scenario gives the same bytes on every platform.
        (header.target, header.profile) = (None, None);
        let path = self.path(header.peer);
        (self.create)(&path).and_then(|out| Writer::new(out, header)).map_err(unwritable(&path))
    }

    /// A match in memory has every machine's replay, and no folder for evidence.
    fn store(&self, evidence: Option<Evidence>) -> Result<(), MatchError> {
        if let Some((evidence, folder)) = evidence.zip(self.folder.as_ref()) {
            crate::internal::record::store_evidence(evidence, folder)?;
        }
        Ok(())
    }

    /// Notes which of a machine's faults have fired.
    fn note_faults(&mut self, peer: Peer, tampers: &[Tamper]) {
        let fired = tampers.iter().filter(|tamper| tamper.has_fired);
        self.fired.extend(fired.map(|it| Fault { peer, tick: it.tick, path: it.path.clone() }));
    }

    fn finish(&mut self, peer: Peer, writer: Writer<W>) -> Result<(), MatchError> {
        let path = self.path(peer);
        let out = writer.finish().map_err(unwritable(&path))?;
        self.finished.push((path, out));
        Ok(())
    }
}
