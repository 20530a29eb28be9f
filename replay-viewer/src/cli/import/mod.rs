//! `retick import`: replays from the JSON lines that a game in any language has logged.
//!
//! A log's bytes (`source`) are cut into `entries`, each of which `log` parses into a `line`. Its
//! `machine` gives that a place in a `round`, which records it. Whatever is not used is in the `notes`.

mod entries;
mod folder;
mod keys;
mod line;
mod log;
mod machine;
mod notes;
mod roster;
mod round;
mod source;
mod summary;
mod values;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, bail, ensure};
use encoding_rs_io::DecodeReaderBytes;
use folder::Rounds;
use indicatif::ProgressBar;
use log::LogReader;
use machine::{Match, Output};
use retick::Hints;
use retick::cli::{Status, progress, stop_on_signal, warn};
use retick::internal::analysis::{MatchDraft, command};
use retick::internal::record::HintsFile;
use retick::internal::schema::{self, Json, printable};
use retick::record::{MAX_ROLLBACK, Recorder};
use round::Imported;
use summary::Summary;

use super::{Outcome, print_result};
use crate::{save, words};

const MAX_HINTS_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(after_help = concat!(
    r#"A line is {"tick": 7, "inputs": [one for each player], "state": {…}}, where the state is the "#,
    "one after that tick, and the inputs may be left out. A tick that comes again is a rollback. A ",
    "line may also have `peer` (such as server or client0), `guessed`, `confirmed`, `checksum`, ",
    "`load`, `snapshot`, `new_round` and `mark`. The lines of `retick export` will do too."
))]
pub(super) struct Import {
    /// A log for each machine, plain or gzipped. Those that do not name theirs become peer0, peer1, …
    /// in order. `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The folder for the replays
    #[arg(short, long, value_name = "DIR", alias = "out")]
    output: PathBuf,
    /// What to call the game
    #[arg(long, value_name = "NAME", default_value = "imported")]
    game: String,
    /// Ticks a second, from 1 to 1,000
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=1000))]
    tick_rate: u32,
    /// A TOML file with ids, sets, cosmetic fields, fixed point, the names of values and a scene
    #[arg(long, value_name = "FILE.toml")]
    hints: Option<PathBuf>,
    /// Import the logs while they grow, until Ctrl-C, for `retick view DIR --follow`
    #[arg(long)]
    follow: bool,
    /// Replace the machines' replays that are in that folder
    #[arg(long)]
    force: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Import {
    pub(super) fn run(self) -> Outcome {
        let hints = self.hints.as_deref().map_or_else(|| Ok(HintsFile::default()), read_hints)?;
        let bar = self.progress()?;
        let is_new = !self.output.exists();
        fs::create_dir_all(&self.output).with_context(|| save::failed(&self.output))?;
        let summary = self.import_all(hints, &bar);
        drop(bar);
        if is_new && summary.is_err() {
            // It is empty, or else this leaves it alone.
            _ = fs::remove_dir(&self.output);
        }
        let summary = summary?;
        if summary.has_uneven_rounds() {
            warn("the logs differ in their number of rounds, which are paired from the first on");
        }
        print_result(&summary, self.json)?;
        Ok(Status::Success)
    }

    /// A bar over the bytes of all files, or a spinner if one of them is a stream.
    fn progress(&self) -> anyhow::Result<ProgressBar> {
        let streams = self.files.iter().filter(|file| source::is_standard_input(file));
        ensure!(streams.count() <= 1, "standard input can be only one of the logs");
        ensure!(self.files.len() <= 256, "a match may have 256 machines");
        let mut total = Some(0);
        for file in &self.files {
            let is_there = !source::is_standard_input(file) && (!self.follow || file.exists());
            let metadata = is_there.then(|| file.metadata()).transpose();
            let metadata =
                metadata.with_context(|| format!("cannot read {}", words::path(file)))?;
            if metadata.as_ref().is_some_and(fs::Metadata::is_dir) {
                bail!("{} is a folder; give the log of each machine", words::path(file));
            }
            let bytes =
                metadata.filter(fs::Metadata::is_file).map(|metadata| metadata.len() as usize);
            total = total.zip(bytes).map(|(total, bytes): (usize, _)| total.saturating_add(bytes));
        }
        Ok(progress("Importing", total.filter(|_| !self.follow)))
    }

    /// Unless they are followed, the replays are made aside, and take their places only when every
    /// line has been read.
    fn import_all(&self, hints: HintsFile, bar: &ProgressBar) -> anyhow::Result<Summary> {
        let failed = || save::failed(&self.output);
        let earlier = folder::replays_in(&self.output).with_context(failed)?;
        if let (Some(file), false) = (earlier.first(), self.force) {
            bail!("{} exists already; give --force to replace that match", words::path(file));
        }
        earlier
            .iter()
            .try_for_each(|replay| save::spare(self.files.iter().map(PathBuf::as_path), replay))?;
        let aside = MatchDraft::new(&self.output).with_context(failed)?;
        if self.follow {
            folder::replace(&self.output, aside).with_context(failed)?;
            return self.write(&self.output, hints, bar);
        }
        let summary = self.write(aside.path(), hints, bar)?;
        folder::replace(&self.output, aside).with_context(failed).map(|()| summary)
    }

    fn write(&self, into: &Path, hints: HintsFile, bar: &ProgressBar) -> anyhow::Result<Summary> {
        let (rounds, unmet) = (Rounds::new(into), Mutex::default());
        let replays = Replays { import: self, hints, rounds, bar, unmet };
        // The viewer compares only confirmed ticks, and should not wait long for them.
        let shared = Match::new(&replays, if self.follow { self.tick_rate } else { MAX_ROLLBACK });
        let warn = |text: String| bar.suspend(|| warn(text));
        let read = |(file, number): (&PathBuf, u8), follow: Option<source::IsStopped<'_>>| {
            let name = source::name(file);
            let text =
                source::open(file, follow, bar).with_context(|| format!("cannot read {name}"))?;
            LogReader::new(&shared, &name, number, &warn).read(text)
        };
        let files = self.files.iter().zip(0..=u8::MAX);
        let logs: anyhow::Result<_> = if self.follow {
            let (is_signalled, has_failed) = (stop_on_signal()?, AtomicBool::new(false));
            let is_stopped = || is_signalled() || has_failed.load(Ordering::Relaxed);
            replays.announce("Following until Ctrl-C.", into);
            let follow = |file| {
                let result = read(file, Some(&is_stopped));
                // Only the first error is the cause. The other logs were merely stopped by it.
                (result.is_err() && !has_failed.swap(true, Ordering::Relaxed), result)
            };
            let mut results: Vec<_> = std::thread::scope(|scope| {
                let threads: Vec<_> = files.map(|file| scope.spawn(move || follow(file))).collect();
                let joined = threads.into_iter().map(|thread| thread.join());
                joined
                    .map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect()
            });
            results.sort_by_key(|(is_cause, _)| !is_cause);
            results.into_iter().map(|(_, result)| result).collect()
        } else {
            files.map(|file| read(file, None)).collect()
        };
        let (logs, shift) = (logs?, shared.roster().shift());
        let unmet = replays.unmet.lock().unwrap_or_else(PoisonError::into_inner);
        unmet.iter().flatten().cloned().for_each(warn);
        Ok(Summary::new(&self.output, shift, logs))
    }
}

fn read_hints(path: &Path) -> anyhow::Result<HintsFile> {
    let read = || {
        let bytes = File::open(path)?.take(MAX_HINTS_BYTES + 1);
        let text = io::read_to_string(DecodeReaderBytes::new(bytes))?;
        ensure!(path.metadata()?.len() <= MAX_HINTS_BYTES, "it may have 1 MiB");
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow::anyhow!("line {}: {}", before.split('\n').count(), printable(error.message()))
        })
    };
    read().with_context(|| format!("cannot read the hints in {}", words::path(path)))
}

/// Writes the replays as files.
struct Replays<'a> {
    import: &'a Import,
    hints: HintsFile,
    rounds: Rounds<'a>,
    bar: &'a ProgressBar,
    /// What is wrong with the hints in every replay so far.
    unmet: Mutex<Option<BTreeSet<String>>>,
}

impl Replays<'_> {
    fn announce(&self, news: &str, folder: &Path) {
        let view = command("view", &[folder], None, &[]);
        let text = format!("{news} To watch: {view} --follow\n");
        // With standard error gone there is nobody left to tell.
        _ = self.bar.suspend(|| io::Write::write_all(&mut io::stderr(), text.as_bytes()));
    }
}

impl Output for Replays<'_> {
    fn start(
        &self,
        of: &Imported,
        stamps: &[String],
        state: &Json<'_>,
    ) -> anyhow::Result<Recorder> {
        let (Import { game, files, tick_rate, follow, .. }, mut id) =
            (self.import, DefaultHasher::new());
        (game, files, of.round).hash(&mut id);
        let recording = of.recording(game, id.finish());
        let stamps = stamps.iter().map(|name| schema::Path::default().field(name).to_string());
        let hints = stamps.fold(Hints::new().find_entities(), |hints, path| hints.cosmetic(&path));
        let recording = recording.tick_rate(*tick_rate).hints(hints).from_log();
        self.rounds.create(of.round, |folder, is_new| {
            if is_new && *follow {
                self.announce(&format!("Round {} has begun.", of.round), folder);
            }
            Ok(self.hints.clone().apply(recording).create(folder, state)?)
        })
    }

    fn finish(&self, of: &Imported, recorder: Recorder) -> anyhow::Result<()> {
        let scene = self.hints.check_scene(recorder.state_schema()).err();
        let own: BTreeSet<_> =
            recorder.unmet_hints().chain(&scene).map(ToString::to_string).collect();
        let mut unmet = self.unmet.lock().unwrap_or_else(PoisonError::into_inner);
        unmet.get_or_insert_with(|| own.clone()).retain(|problem| own.contains(problem));
        drop(unmet);
        recorder.finish().with_context(|| format!("cannot finish the replay of {}", of.name))
    }
}
