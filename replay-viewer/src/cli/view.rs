//! `retick view`.

use std::path::PathBuf;

use anyhow::bail;
use retick::Tick;
use retick::internal::analysis::no_such_ticks;
use retick::replay::Peer;

use super::output::{self, Status};
use super::{Ignored, Outcome, open, timeline};
use crate::model::session::{Alignment, Inspector, Start};
use crate::{Viewer, camera, has_display, words};

#[derive(clap::Args)]
pub(super) struct View {
    /// The replays of one match. Without any, the library of recorded matches opens
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The tick to open at. By default that of the first desync, or else of the largest correction
    #[arg(long, value_name = "N", requires = "paths")]
    tick: Option<u32>,
    /// The machine to look at
    #[arg(long, value_name = "NAME", requires = "paths")]
    peer: Option<Peer>,
    /// The inspector to open
    #[arg(long, value_name = "NAME", requires = "paths")]
    inspect: Option<Inspector>,
    /// How to line the machines up
    #[arg(long, value_name = "BY", requires = "paths")]
    align: Option<Alignment>,
    /// How many ticks the timeline spans
    #[arg(long, value_name = "TICKS", requires = "paths", value_parser = clap::value_parser!(u32).range(1..))]
    span: Option<u32>,
    /// Watch the match as a player would: one large world, and no debugging panels
    #[arg(long, requires = "paths")]
    watch: bool,
    /// From where a 3D world is seen
    #[arg(long, value_name = "FROM", requires = "paths")]
    camera: Option<Angle>,
    /// Show the match while it is being recorded, and stop at a desync
    #[arg(long, requires = "paths", conflicts_with = "tick")]
    follow: bool,
    #[command(flatten)]
    ignored: Ignored,
    /// Use the light theme
    #[arg(long)]
    light: bool,
    /// The size of the window or the picture
    #[arg(long, value_name = "WxH", default_value = "1600x900", value_parser = size)]
    size: [u32; 2],
    /// Draw the viewer into a PNG file. This needs no display or GPU
    #[arg(long, value_name = "F.png")]
    screenshot: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Angle {
    Top,
    Side,
    Orbit,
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
            && let Some(word @ ("diagnose" | "verify" | "simulate")) = word.to_str()
        {
            bail!(
                "`{word}` runs a game's steps, so it is a command of the game's own program. \
                 `retick::cli::Program` adds it, and `retick explain` needs no code"
            );
        }
        let start = Start {
            tick: self.tick.map(Tick),
            peer: self.peer,
            panes: [None; 3],
            inspector: self.inspect,
            view: self.camera.map(|side| match side {
                Angle::Top => camera::View::Top,
                Angle::Side => camera::View::Side,
                Angle::Orbit => camera::View::ORBIT,
            }),
            alignment: self.align.unwrap_or_default(),
            span: self.span,
            is_watching: self.watch,
        };
        let viewer = match self.open() {
            Ok(viewer) => viewer,
            // Whoever opened the file from a desktop has no terminal to read this on.
            Err(error) if self.screenshot.is_none() && has_display() => {
                let shown = self.dress(Viewer::library().complaining(format!("{error:#}")));
                let status = retick::cli::fail(&error);
                shown.run()?;
                return Ok(status);
            }
            Err(error) => return Err(error),
        };
        let viewer = self.dress(viewer.starting(start));
        match &self.screenshot {
            Some(file) => {
                let spinner = output::progress("Reading", None);
                viewer.screenshot(file)?;
                drop(spinner);
                output::print(format_args!("Wrote {}", words::path(file)))?;
            }
            None if has_display() => viewer.run()?,
            None => bail!("there is no display; --screenshot F.png draws the viewer into a file"),
        }
        Ok(Status::Success)
    }

    fn open(&self) -> anyhow::Result<Viewer> {
        if self.paths.is_empty() {
            return Ok(Viewer::library());
        } else if self.follow {
            return Ok(Viewer::follow(&self.paths).ignoring(&self.ignored.fields));
        }
        let replay = self.ignored.apply(open(&self.paths)?)?;
        self.peer.map(|peer| timeline(&replay, peer)).transpose()?;
        let mut recorded = replay.timelines().iter().filter_map(|timeline| timeline.ticks());
        if let Some(tick) = self.tick
            && !recorded.any(|ticks| ticks.contains(&Tick(tick)))
        {
            bail!(no_such_ticks(&replay, &format!("tick {tick}")));
        }
        Ok(Viewer::new(replay))
    }

    fn dress(&self, viewer: Viewer) -> Viewer {
        viewer.size(self.size[0], self.size[1]).light(self.light)
    }
}
