//! Replays as regression tests.

mod carry_over;

use std::error::Error;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::experiment::error::{BLESS, VerifyError};
use crate::pack::Pack;
use crate::record::Code;
use crate::replay::{EXTENSION, Peer, Problem, Replay, ReplayError};
use crate::sim::Simulation;
use crate::verify::verify_with;
use carry_over::carry_over;

type Play<'a> = Box<dyn Fn(&Path) -> Result<Replay, Box<dyn Error>> + 'a>;

/// A folder of replays whose steps the game must go on reproducing.
///
/// ```no_run
/// # mod retick { pub use {retick_analysis as analysis, retick_record::internal::*}; }
/// # fn test<MyGame: retick::Simulation>() {
/// retick::analysis::Golden::<MyGame>::new("tests/replays").assert();
/// # }
/// ```
#[must_use]
pub struct Golden<'a, G> {
    code: Code,
    folder: PathBuf,
    play: Option<Play<'a>>,
    faulty: Option<Peer>,
    game: PhantomData<fn() -> G>,
}

impl<G: Simulation> Golden<'_, G> {
    /// The replays in and below `folder`, or the one at that path.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self::of(Code::of::<G>(), folder.into())
    }
}

impl Golden<'_, Code> {
    /// The same with any game's code, such as a closure. To bless, give that its
    /// [version](Code::simulation_version).
    pub fn with(code: Code, folder: impl Into<PathBuf>) -> Self {
        Self::of(code, folder.into())
    }
}

impl<'a, G> Golden<'a, G> {
    fn of(code: Code, folder: PathBuf) -> Self {
        Self { code, folder, play: None, faulty: None, game: PhantomData }
    }

    /// Each `NAME.toml` in the folder is the source of `NAME.retick`, which a blessing
    /// records anew by calling `play` with that file's path.
    pub fn scenarios(self, play: impl Fn(&Path) -> Result<Replay, Box<dyn Error>> + 'a) -> Self {
        Self { play: Some(Box::new(play)), ..self }
    }

    /// These replays hold a planted fault, so the steps of `peer` must not reproduce.
    pub fn faulty(self, peer: Peer) -> Self {
        Self { faulty: Some(peer), ..self }
    }

    /// [Checks](Self::check) the folder. If `RETICK_BLESS` is `1`, it [blesses](Self::bless) it first.
    ///
    /// # Panics
    /// If either fails.
    #[track_caller]
    pub fn assert(&self) {
        let blesses = std::env::var_os(BLESS).is_some_and(|value| value == "1");
        if let Err(error) = if blesses { self.bless() } else { Ok(()) }.and_then(|()| self.check())
        {
            panic!("{error}");
        }
    }

    /// Runs every recorded step again, and gives their number.
    ///
    /// # Errors
    /// At the first step that differs, or if a replay is missing, cut off, damaged, empty or outdated.
    pub fn check(&self) -> Result<u64, VerifyError> {
        if let Some((_, path)) = self.sources()?.into_iter().find(|(_, path)| !path.exists()) {
            return Err(VerifyError::Unblessed { path, why: "it is missing".to_owned() });
        }
        Replay::find([&self.folder])?.iter().map(|path| self.check_file(path)).sum()
    }

    fn check_file(&self, path: &Path) -> Result<u64, VerifyError> {
        let unusable = |why: String| Err(ReplayError::new(path, io::Error::other(why)).into());
        let mut steps = 0;
        for timeline in Replay::open(path)?.timelines() {
            let (path, peer) = (path.to_owned(), timeline.peer());
            let verified = match verify_with(&self.code, timeline) {
                Err(VerifyError::OtherVersion { found, expected, .. }) => {
                    let why =
                        format!("it is of simulation version {found}, and this is {expected}");
                    return Err(VerifyError::Unblessed { path, why });
                }
                result => result?,
            };
            match (verified.mismatch, self.faulty == Some(peer)) {
                (Some(mismatch), false) => {
                    return Err(VerifyError::Changed { path, peer, mismatch: Box::new(mismatch) });
                }
                (None, true) => return unusable(format!("{peer} shows no fault")),
                _ if !verified.complete => return unusable("it is cut off".to_owned()),
                _ if timeline.is_damaged() => return unusable("it is damaged".to_owned()),
                _ => steps += verified.steps,
            }
        }
        if steps == 0 { unusable("it holds no step to run again".to_owned()) } else { Ok(steps) }
    }

    /// Records each scenario anew. Any other replay of another simulation version is
    /// replaced by what this version makes of the same start and the same commands.
    ///
    /// # Errors
    /// If a result has changed while the simulation version has not: then nothing is
    /// written. Also if a scenario cannot be played, or a file cannot be written.
    pub fn bless(&self) -> Result<(), VerifyError> {
        let sources = self.sources()?;
        let existing = match Replay::find([&self.folder]) {
            Err(error) if matches!(error.problem(), Problem::NoReplays) => Vec::new(),
            found => found?,
        };
        let mut blessed = Vec::new();
        for path in existing {
            let has_source = sources.iter().any(|(_, replay)| *replay == path);
            match (self.check_file(&path), has_source) {
                (Err(error @ VerifyError::Changed { .. }), _) => return Err(error),
                (Ok(_), _) | (_, true) => {}
                (Err(VerifyError::Unblessed { .. }), false) => {
                    blessed.push((carry_over(&self.code, &Replay::open(&path)?)?, path));
                }
                (Err(error), false) => return Err(error),
            }
        }
        for (play, (source, path)) in self.play.iter().cycle().zip(sources) {
            let unplayable = |why| ReplayError::new(&source, io::Error::other(why));
            blessed.push((play(&source).map_err(|error| unplayable(error.to_string()))?, path));
        }
        for (replay, path) in blessed {
            let mut bytes = Vec::new();
            Pack::new().write(&replay, &mut bytes)?;
            // Other tests may be reading the folder.
            crate::replace_file(&path, &bytes).map_err(|error| ReplayError::new(&path, error))?;
        }
        Ok(())
    }

    /// Each scenario file, and its replay.
    fn sources(&self) -> Result<Vec<(PathBuf, PathBuf)>, ReplayError> {
        if self.folder.is_file() {
            return Ok(Vec::new());
        }
        let entries = self.folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.map_err(|error| ReplayError::new(&self.folder, error))?;
        let mut paths: Vec<_> = entries.iter().map(fs::DirEntry::path).collect();
        paths.retain(|path| self.play.is_some() && path.extension().is_some_and(|e| e == "toml"));
        paths.sort();
        Ok(paths.into_iter().map(|path| (path.clone(), path.with_extension(EXTENSION))).collect())
    }
}
