//! `retick view`.

use std::path::PathBuf;

use anyhow::{Context, bail};
use egui::Theme;
use retick::cli::{Status, print, progress};
use retick::internal::analysis::no_such_ticks;
use retick::replay::Replay;

use super::{Outcome, open, timeline};
use crate::model::session::Start;
use crate::{Viewer, has_display, words};

#[derive(clap::Args)]
pub(super) struct View {
    /// The replays of one match. Without any, the library of recorded matches opens
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show the match while it is being recorded, and stop at a desync
    #[arg(long, requires = "paths", conflicts_with = "tick")]
    follow: bool,
    /// Use the light theme
    #[arg(long)]
    light: bool,
    /// The size of the window or the picture
    #[arg(long, value_name = "WxH", default_value = "1600x900", value_parser = size)]
    size: [u32; 2],
    /// Draw the viewer into a PNG file. This needs no display or GPU
    #[arg(long, value_name = "F.png")]
    screenshot: Option<PathBuf>,
    #[command(flatten)]
    start: Start,
}

fn size(text: &str) -> Result<[u32; 2], String> {
    match text.split_once('x').and_then(|(w, h)| w.parse().ok().zip(h.parse().ok())) {
        Some((width @ 800..=7680, height @ 500..=4320)) => Ok([width, height]),
        _ => Err("give a size from 800x500 to 7680x4320".to_owned()),
    }
}

impl View {
    pub(super) fn run(self) -> Outcome {
        if let Some(word) = self.paths.first().filter(|path| !path.exists())
            && let Some(word @ ("verify" | "simulate")) = word.to_str()
        {
            bail!(
                "`{word}` runs a game's steps, so it is a command of the game's own program. \
                 `retick::cli::Program` adds it, and `retick explain` needs no code"
            );
        }
        let (viewer, status) = match self.open() {
            Ok(viewer) => (viewer, Status::Success),
            // Whoever opened the file from a desktop has no terminal to read this on.
            Err(error) if self.screenshot.is_none() && has_display() => {
                let mut library = Viewer::library();
                library.complaint = Some(format!("{error:#}"));
                (library, retick::cli::fail(&error))
            }
            Err(error) => return Err(error),
        };
        let mut viewer = viewer.size(self.size[0], self.size[1]);
        (viewer.start, viewer.theme) =
            (self.start, if self.light { Theme::Light } else { Theme::Dark });
        match &self.screenshot {
            Some(file) => {
                let spinner = progress("Reading", None);
                viewer.screenshot(file)?;
                drop(spinner);
                print(format_args!("Wrote {}", words::path(file)))?;
            }
            None if has_display() => viewer.run()?,
            None => bail!("there is no display; --screenshot F.png draws the viewer into a file"),
        }
        Ok(status)
    }

    fn open(&self) -> anyhow::Result<Viewer> {
        if self.paths.is_empty() {
            return Ok(Viewer::library());
        } else if self.follow {
            return Ok(Viewer::follow(self.paths.clone()));
        }
        let replay = open(&self.paths)?;
        check(&self.start, &replay)?;
        Ok(Viewer::new(replay))
    }
}

/// Refuses a view of something that `replay` does not have.
pub(super) fn check(start: &Start, replay: &Replay) -> anyhow::Result<()> {
    replay.clone().ignoring(&start.ignored).context("cannot ignore a field")?;
    // The findings in a shared copy may be about a machine that it has left out.
    let peer = start.peer.filter(|_| !replay.header().shared);
    for peer in peer.into_iter().chain(start.machines.iter().copied()) {
        timeline(replay, peer)?;
    }
    let mut recorded = replay.timelines().iter().filter_map(|timeline| timeline.ticks());
    if let Some(tick) = start.tick
        && !recorded.any(|ticks| ticks.contains(&tick))
    {
        bail!(no_such_ticks(replay, &format!("tick {tick}")));
    }
    let mut fields = start.pins.iter().chain(&start.field).map(|anchor| &anchor.path);
    match fields.find(|path| !replay.header().state.has_field(path)) {
        Some(path) => bail!("the state has no field {path}"),
        None => Ok(()),
    }
}
