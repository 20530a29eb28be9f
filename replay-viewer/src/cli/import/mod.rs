//! `retick import`: replays from the JSON lines that a game in any language has logged.

mod line;
mod log;

use std::fmt;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use indicatif::ProgressBar;
use log::{Imported, Importer};
use retick::Hints;
use retick::cli::{Status, progress, warn};
use retick::internal::analysis::MatchDraft;
use retick::record::Recording;
use serde::Serialize;

use super::{Outcome, print_result};
use crate::{save, words};

#[derive(clap::Args)]
#[command(after_help = concat!(
    r#"A line is {"tick": 7, "inputs": [one for each player], "state": {…}}, where the state is the "#,
    "one after that tick, and the inputs may be left out. A tick that comes again is a rollback, and ",
    "its last line is final. The lines of `retick export` will do too."
))]
pub(super) struct Import {
    /// A log for each machine, which become peer0, peer1, … in order. `-` is standard input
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
    /// Replace the machines' replays that are in that folder
    #[arg(long)]
    force: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Done {
    folder: String,
    peers: Vec<Imported>,
    #[serde(skip)]
    command: String,
}

const STANDARD_INPUT: &str = "-";

impl Import {
    pub(super) fn run(self) -> Outcome {
        let bar = self.progress()?;
        let is_new = !self.output.exists();
        fs::create_dir_all(&self.output).with_context(|| save::failed(&self.output))?;
        let peers = self.import_all(&bar);
        drop(bar);
        if is_new && peers.is_err() {
            // It is empty, or else this leaves it alone.
            _ = fs::remove_dir(&self.output);
        }
        let command = retick::internal::analysis::command("explain", &[&self.output], None, &[]);
        let done = Done { folder: words::path(&self.output), peers: peers?, command };
        print_result(&done, self.json)?;
        Ok(Status::Success)
    }

    /// A bar over the bytes of all files, or a spinner if one of them is a stream.
    fn progress(&self) -> anyhow::Result<ProgressBar> {
        let streams = self.files.iter().filter(|file| *file == Path::new(STANDARD_INPUT));
        ensure!(streams.count() <= 1, "standard input can be only one of the logs");
        let mut total = Some(0);
        for file in &self.files {
            let metadata = (file != Path::new(STANDARD_INPUT)).then(|| file.metadata()).transpose();
            let metadata =
                metadata.with_context(|| format!("cannot read {}", words::path(file)))?;
            if metadata.as_ref().is_some_and(fs::Metadata::is_dir) {
                bail!("{} is a folder; give the log of each machine", words::path(file));
            }
            let bytes =
                metadata.filter(fs::Metadata::is_file).map(|metadata| metadata.len() as usize);
            total = total.zip(bytes).map(|(total, bytes): (usize, _)| total.saturating_add(bytes));
        }
        Ok(progress("Importing", total))
    }

    /// The replays are made aside, and take their places only when every line has been read.
    fn import_all(&self, bar: &ProgressBar) -> anyhow::Result<Vec<Imported>> {
        let failed = || save::failed(&self.output);
        let earlier = MatchDraft::replays_in(&self.output).with_context(failed)?;
        if let (Some(file), false) = (earlier.first(), self.force) {
            bail!("{} exists already; give --force to replace that match", words::path(file));
        }
        earlier
            .iter()
            .try_for_each(|replay| save::spare(self.files.iter().map(PathBuf::as_path), replay))?;
        let aside = MatchDraft::new(&self.output).with_context(failed)?;

        let mut match_id = DefaultHasher::new();
        (&self.game, &self.files).hash(&mut match_id);
        let recording = |slot| {
            let recording =
                Recording::new(&self.game, match_id.finish(), slot).tick_rate(self.tick_rate);
            recording.hints(Hints::new().find_entities()).from_log()
        };
        let warn = |text: String| bar.suspend(|| warn(text));
        let mut importer = Importer::new(aside.path(), &recording, &warn);
        for file in &self.files {
            let (name, log): (_, Box<dyn Read>) = match file == Path::new(STANDARD_INPUT) {
                true => ("standard input".to_owned(), Box::new(io::stdin().lock())),
                false => {
                    let name = words::path(file);
                    let opened = File::open(file).with_context(|| format!("cannot read {name}"))?;
                    (name, Box::new(opened))
                }
            };
            importer.read(&name, bar.wrap_read(log))?;
        }

        let machines = importer.machines;
        aside.commit().with_context(failed)?;
        Ok(machines)
    }
}

impl fmt::Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Wrote {} into {}.", words::counted(self.peers.len(), "replay"), self.folder)?;
        for Imported { name, log, lines, first_tick, last_tick } in &self.peers {
            writeln!(
                f,
                "{name}: ticks {first_tick} to {last_tick}, from {} of {log}",
                words::counted(*lines, "line")
            )?;
        }
        write!(f, "\nTo look for a desync: {}", self.command)
    }
}
