//! `retick pack` and `retick recover`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use anyhow::bail;
use retick::Tick;
use retick::cli::{Status, print, print_json, progress};
use retick::internal::analysis::{self, Holdings, Keep, Packed};
use retick::internal::replay::{Recovery, Replay};
use serde::Serialize;
use serde_json::json;

use super::{Outcome, open, page, print_result, tick_range, view};
use crate::model::session::Start;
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
    #[command(flatten)]
    start: Start,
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
    /// Refuses a view that the file would not open at.
    fn check_view(&self, replay: &Replay) -> anyhow::Result<()> {
        if let Some((flag, _)) = self.start.to_keys().first()
            && !page::is_page(&self.to.output)
        {
            bail!("only a page has a view; leave --{flag} out, or write to a file ending in .html");
        }
        if let Some((tick, ticks)) = self.start.tick.zip(self.ticks.as_ref())
            && !ticks.contains(&tick)
        {
            bail!(
                "tick {tick} is not among the ticks {}..{} that are packed",
                ticks.start,
                ticks.end
            );
        }
        let kept = replay.header().peer;
        if let Some(peer) = self.start.machines.iter().find(|&&peer| self.share && peer != kept) {
            bail!("a shared copy has only {kept}, so it cannot show {peer}");
        }
        view::check(&self.start, replay)
    }

    pub(super) fn run(self) -> Outcome {
        let replay = open(&self.paths)?;
        self.to.check(Replay::find(&self.paths)?.iter().map(PathBuf::as_path))?;
        self.check_view(&replay)?;
        let pack = self.ticks.into_iter().fold(analysis::Pack::new(), analysis::Pack::ticks);
        let pack = if self.share { pack.share() } else { pack };
        let pack = self.keep.into_iter().fold(pack, analysis::Pack::keep);

        let spinner = progress("Packing", None);
        let Destination { output, force, .. } = &self.to;
        let packed = if page::is_page(output) {
            page::write(&replay, &pack, &self.start, output, *force)?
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

        let file = words::path(&self.to.output);
        if self.to.json {
            let peers: Vec<_> = timelines.iter().map(recovery_json).collect();
            print_json(&json!({ "file": file, "peers": peers }))?;
        } else {
            print(format_args!("Wrote {file}."))?;
            timelines.iter().map(recovery_line).try_for_each(print)?;
        }
        Ok(Status::Success)
    }
}

fn recovery_json(Recovery { peer, chunks, last, lost }: &Recovery) -> serde_json::Value {
    let lost = lost.iter().map(|ticks| json!({ "first": ticks.start(), "last": ticks.end() }));
    json!({ "name": peer, "chunks": chunks, "last_tick": last, "lost": Vec::from_iter(lost) })
}

fn recovery_line(Recovery { peer, chunks, last, lost }: &Recovery) -> String {
    let reach = last.map_or(String::new(), |last| format!(", up to tick {last}"));
    let saved = format!("{peer}: saved {}{reach}", words::counted(*chunks, "chunk"));
    let lost: Vec<_> = lost.iter().map(|it| format!("{} to {}", it.start(), it.end())).collect();
    match lost.is_empty() {
        true => format!("{saved}; nothing before that is lost"),
        false => format!("{saved}; lost ticks {}", lost.join(", ")),
    }
}
