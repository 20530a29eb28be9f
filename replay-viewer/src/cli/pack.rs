//! `retick pack` and `retick recover`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use anyhow::bail;
use retick::Tick;
use retick::cli::{Status, progress};
use retick::internal::analysis::{self, Holdings, Keep, Packed};
use retick::internal::replay::{Peer, Recovery, Replay};
use serde::Serialize;

use super::{Outcome, open, page, print_result, tick_range};
use crate::{save, words};

#[derive(clap::Args)]
struct Destination {
    /// The file to write. `pack` makes a page with the viewer in it if that ends in .html
    #[arg(short, long, value_name = "F", alias = "out")]
    output: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Destination {
    fn check<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> anyhow::Result<()> {
        save::spare(inputs, &self.output)?;
        if self.output.is_file() && !self.force {
            bail!("{} exists already; give --force to replace it", words::path(&self.output));
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub(super) struct Pack {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only these ticks: from A up to, but without, B
    #[arg(long, value_name = "A..B", value_parser = tick_range)]
    ticks: Option<Range<Tick>>,
    /// Make a copy that is safe to post: one timeline, without private fields, messages, chat,
    /// bookmarks' texts or diagnostics
    #[arg(long)]
    share: bool,
    /// Keep these in the shared copy after all: `chat`, the texts of `bookmarks`, or the `private`
    /// fields and the game's own messages, which `verify` needs
    #[arg(long, value_name = "WHAT,…", requires = "share", value_delimiter = ',', value_parser = keep)]
    keep: Vec<Keep>,
    #[command(flatten)]
    to: Destination,
}

fn keep(name: &str) -> Result<Keep, &'static str> {
    match &*name.to_lowercase() {
        "chat" => Ok(Keep::Chat),
        "private" => Ok(Keep::Private),
        "bookmarks" => Ok(Keep::Bookmarks),
        _ => Err("the possible values are chat, private and bookmarks"),
    }
}

#[derive(Serialize)]
struct Written {
    file: String,
    bytes: u64,
    #[serde(flatten)]
    packed: Packed,
}

impl Pack {
    pub(super) fn run(self) -> Outcome {
        let replay = open(&self.paths)?;
        self.to.check(Replay::find(&self.paths)?.iter().map(PathBuf::as_path))?;
        let pack = self.ticks.into_iter().fold(analysis::Pack::new(), analysis::Pack::ticks);
        let pack = if self.share { pack.share() } else { pack };
        let pack = self.keep.into_iter().fold(pack, analysis::Pack::keep);

        let spinner = progress("Packing", None);
        let Destination { output, force, .. } = &self.to;
        let packed = if page::is_page(output) {
            page::write(&replay, &pack, output, *force)?
        } else {
            save::pack(&replay, &pack, output, *force)?
        };
        drop(spinner);
        let (file, bytes) = (words::path(output), output.metadata()?.len());
        print_result(&Written { file, bytes, packed }, self.to.json)?;
        Ok(Status::Success)
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, bytes, packed } = self;
        let timelines = words::counted(packed.peers.len(), "timeline");
        write!(f, "Wrote {file}: {timelines}, {}.\n{packed}", words::bytes(*bytes))?;
        let Holdings { chat, messages, bookmarks, private_fields, .. } = &packed.left_out;
        let has_private = *messages > 0 || !private_fields.is_empty();
        let flags = [(*chat > 0, "chat"), (has_private, "private"), (*bookmarks > 0, "bookmarks")];
        let flags: Vec<_> = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
        match flags.is_empty() {
            true => Ok(()),
            false => write!(f, "\n`--keep {}` would keep them.", flags.join(",")),
        }
    }
}

#[derive(clap::Args)]
pub(super) struct Recover {
    /// The damaged file
    path: PathBuf,
    #[command(flatten)]
    to: Destination,
}

#[derive(Serialize)]
struct Recovered {
    file: String,
    peers: Vec<Saved>,
}

#[derive(Serialize)]
struct Saved {
    name: Peer,
    chunks: usize,
    last_tick: Option<Tick>,
    lost: Vec<Lost>,
}

#[derive(Serialize)]
struct Lost {
    first: Tick,
    last: Tick,
}

impl Recover {
    pub(super) fn run(self) -> Outcome {
        if self.path.is_dir() {
            bail!("{} is a folder; give the one file that is damaged", words::path(&self.path));
        }
        self.to.check([self.path.as_path()])?;
        open(std::slice::from_ref(&self.path))?;
        let spinner = progress("Recovering", None);
        let run =
            |out: &mut dyn io::Write| Recovery::run(&self.path, out).map_err(io::Error::other);
        let timelines = save::atomically(&self.to.output, self.to.force, run)?;
        drop(spinner);

        let saved = |timeline: Recovery| Saved {
            name: timeline.peer,
            chunks: timeline.chunks,
            last_tick: timeline.last,
            lost: timeline
                .lost
                .iter()
                .map(|t| Lost { first: *t.start(), last: *t.end() })
                .collect(),
        };
        let peers = timelines.into_iter().map(saved).collect();
        print_result(&Recovered { file: words::path(&self.to.output), peers }, self.to.json)?;
        Ok(Status::Success)
    }
}

impl fmt::Display for Recovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wrote {}.", self.file)?;
        for Saved { name, chunks, last_tick, lost } in &self.peers {
            write!(f, "\n{name}: saved {}", words::counted(*chunks, "chunk"))?;
            if let Some(last) = last_tick {
                write!(f, ", up to tick {last}")?;
            }
            let lost: Vec<_> = lost.iter().map(|t| format!("{} to {}", t.first, t.last)).collect();
            match lost.is_empty() {
                true => write!(f, "; nothing before that is lost"),
                false => write!(f, "; lost ticks {}", lost.join(", ")),
            }?;
        }
        Ok(())
    }
}
