//! Replays as regression tests.

mod carry_over;
mod check;

use std::error::Error;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempPath;

use crate::draft::stage_file;
use crate::experiment::error::{BLESS, VerifyError, gather};
use crate::pack::Pack;
use crate::parallel;
use crate::progress::counter;
use crate::record::Code;
use crate::replay::{EXTENSION, Peer, Problem, Replay, ReplayError};
use crate::sim::Simulation;
use carry_over::carry_over;
use check::check_file;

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
    /// The files run on all cores, and each machine's steps on a new thread. A terminal gets a
    /// progress bar.
    ///
    /// # Errors
    /// If a step differs, or a replay is missing, cut off, damaged, empty or outdated. If several
    /// replays fail, the error is [`VerifyError::Several`], with each one's first failure.
    pub fn check(&self) -> Result<u64, VerifyError> {
        let mut results = Vec::new();
        for (_, path) in self.sources()?.into_iter().filter(|(_, path)| !path.exists()) {
            results.push(Err(VerifyError::Unblessed { path, why: "it is missing".to_owned() }));
        }
        let files = if results.is_empty() { Replay::find([&self.folder])? } else { self.files()? };
        results.extend(self.check_files(&files));
        Ok(gather(results)?.into_iter().sum())
    }

    fn check_files(&self, files: &[PathBuf]) -> Vec<Result<u64, VerifyError>> {
        let (code, faulty) = (&self.code, self.faulty);
        each_file("Verifying", files, |path| check_file(code, faulty, path))
    }

    /// Records each scenario anew. Any other replay of another simulation version is
    /// replaced by what this version makes of the same start and the same commands.
    ///
    /// # Errors
    /// If a result has changed while the simulation version has not: then nothing is
    /// written. Also if a scenario cannot be played, or a file cannot be written.
    pub fn bless(&self) -> Result<(), VerifyError> {
        let (sources, files) = (self.sources()?, self.files()?);
        let (mut outdated, mut results) = (Vec::new(), Vec::new());
        for (result, path) in self.check_files(&files).into_iter().zip(files) {
            let has_source = sources.iter().any(|(_, replay)| *replay == path);
            match result {
                Err(VerifyError::Changed { .. }) => results.push(result),
                _ if has_source => {}
                Err(VerifyError::Unblessed { .. }) => outdated.push(path),
                _ => results.push(result),
            }
        }
        gather(results)?;

        let code = &self.code;
        let mut staged = each_file("Blessing", &outdated, |path| {
            let old = Replay::open(path)?;
            stage(&parallel::on_new_thread(|| carry_over(code, &old))?, path)
        });
        let advance = counter("Recording", sources.len());
        for (play, (source, path)) in self.play.iter().cycle().zip(sources) {
            let unplayable = |why: String| ReplayError::new(&source, io::Error::other(why));
            staged.push(match play(&source) {
                Ok(replay) => stage(&replay, &path),
                Err(error) => Err(unplayable(error.to_string()).into()),
            });
            advance();
        }
        // Other tests may be reading the folder, so each file is replaced in one go.
        for (draft, path) in gather(staged)? {
            draft.persist(&path).map_err(|refusal| ReplayError::new(&path, refusal.error))?;
        }
        Ok(())
    }

    /// The replays that are there, which may be none.
    fn files(&self) -> Result<Vec<PathBuf>, ReplayError> {
        match Replay::find([&self.folder]) {
            Err(error) if matches!(error.problem(), Problem::NoReplays) => Ok(Vec::new()),
            found => found,
        }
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

/// Does `work` on all cores, with a progress bar.
fn each_file<T: Send>(
    doing: &'static str,
    files: &[PathBuf],
    work: impl Fn(&Path) -> Result<T, VerifyError> + Sync,
) -> Vec<Result<T, VerifyError>> {
    let advance = counter(doing, files.len());
    parallel::map(files, parallel::cores(), |file| {
        let result = work(file);
        advance();
        result
    })
}

/// Packs `replay` into a hidden file that is to replace `path`, and gives both.
fn stage(replay: &Replay, path: &Path) -> Result<(TempPath, PathBuf), VerifyError> {
    let mut bytes = Vec::new();
    Pack::new().write(replay, &mut bytes)?;
    let draft = stage_file(path, &bytes).map_err(|error| ReplayError::new(path, error))?;
    Ok((draft, path.to_owned()))
}
