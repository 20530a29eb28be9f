//! `shrine soak`: many random matches, each of which must end in agreement.

mod draw;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;
use retick::analysis::{self, Cause, Track};
use retick::lab::{Lab, Scenario};
use retick::replay::{Mode, Peer, Replay, Timeline, Verdict};
use retick::sim::Frame;
use retick::{PlayerId, Tick};
use shrine::{Bot, Input, Shrine};

use crate::Outcome;
use crate::output::{self, Status};

const MAX_SEEDS: u64 = 10_000_000;

#[derive(clap::Args)]
pub(crate) struct Soak {
    /// The seeds, from A up to but not including B
    #[arg(long, value_name = "A..B", default_value = "0..200", value_parser = seeds)]
    seeds: Range<u64>,
    /// Where a failing seed's scenario and replays are kept, in a folder of its own
    #[arg(long, value_name = "DIR", default_value = "soak-failures")]
    out: PathBuf,
}

fn seeds(text: &str) -> Result<Range<u64>, String> {
    let range = text.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    let range = range
        .filter(|range: &Range<u64>| !range.is_empty() && range.end - range.start <= MAX_SEEDS);
    range.ok_or_else(|| "write A..B, such as 0..200, with 1 to 10,000,000 seeds".to_owned())
}

impl Soak {
    pub(crate) fn run(self) -> Outcome {
        let count = self.seeds.end - self.seeds.start;
        let bar = ProgressBar::new(count);
        let try_seed = |seed: u64| {
            let result = unless_panicked(|| examine(&lab(seed)?.1.record()?, &lab(seed)?.0));
            bar.inc(1);
            let Err(failure) = result else { return Ok(0) };
            let folder = self.out.join(format!("seed-{seed}"));
            keep(seed, &folder)?;
            let (end, folder) = (seed + 1, output::shown(&folder));
            let line = format!(
                "seed {seed}: {failure:#}\n  kept in {folder}; repeat with: shrine soak --seeds {seed}..{end}"
            );
            bar.suspend(|| output::print(line)).map(|()| 1)
        };
        let failures: u64 =
            self.seeds.clone().into_par_iter().map(try_seed).sum::<anyhow::Result<_>>()?;
        bar.finish_and_clear();
        output::print(format_args!(
            "{} of {count} matches ended in agreement, with no desync, and verify",
            count - failures
        ))?;
        Ok(if failures == 0 { Status::Well } else { Status::Found })
    }
}

fn unless_panicked(work: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| bail!("it panicked"))
}

fn lab(seed: u64) -> anyhow::Result<(Scenario, Lab<'static, Shrine>)> {
    let scenario: Scenario = draw::scenario(seed).parse()?;
    let rate = scenario.settings().tick_rate;
    let pilots = move |game: &Shrine, player: PlayerId| {
        let mut bot = Bot::new(game, seed << 24 | u64::from(player.to_bits()));
        move |game: &Shrine, frame: &Frame<Shrine>| match frame.view.from.0
            < draw::REST_SECONDS * rate
        {
            true => bot.act(game, &frame.state, frame.me, &frame.projectiles),
            false => Input::default(),
        }
    };
    let lab = Lab::new(Shrine::new(scenario.players(), rate, scenario.favor()), &scenario, pilots);
    Ok((scenario, lab))
}

/// Plays the match again, this time onto the disk.
fn keep(seed: u64, folder: &Path) -> anyhow::Result<()> {
    let unwritable = || format!("cannot write to {}", output::shown(folder));
    std::fs::create_dir_all(folder).with_context(unwritable)?;
    std::fs::write(folder.join("scenario.toml"), draw::scenario(seed)).with_context(unwritable)?;
    // It may fail as it did the first time, and the files then reach up to that.
    _ = unless_panicked(|| Ok(lab(seed)?.1.overwrite(true).record_to(folder).map(drop)?));
    Ok(())
}

fn examine(replay: &Replay, scenario: &Scenario) -> anyhow::Result<()> {
    let report = analysis::explain(replay)?;
    if let Some(desync) = &report.desync {
        bail!("{desync}");
    }
    ensure!(report.causes.of(Cause::Unknown) == 0, "a correction has no known cause");
    let rate = scenario.settings().tick_rate;
    let (healed, end) = (Tick(draw::HEAL_SECONDS * rate), Tick(scenario.ticks()));
    // In a match of peers, whoever leaves is the last.
    let mut reference = Track::new(&replay.timelines()[0]);
    let seated = reference.last_version(end - rate)?.context("the match stopped short")?.commands;
    for timeline in replay.timelines() {
        let (peer, verified) = (timeline.peer(), analysis::verify::<Shrine>(timeline)?);
        ensure!(verified.mismatch.is_none() && verified.skipped == 0, "{verified}");
        let is_seated = |player| seated.of(player).next().is_some();
        let outlived_the_trouble =
            timeline.ticks().is_some_and(|ticks| *ticks.end() > healed + 5 * rate);
        if peer != Peer::Server && (outlived_the_trouble || peer.player().is_none_or(is_seated)) {
            agree(timeline, &mut reference, end - rate).with_context(|| peer.to_string())?;
        }
    }
    Ok(())
}

/// A machine must hold the reference's states, and from `calm` on predict them.
fn agree(timeline: &Timeline, reference: &mut Track, calm: Tick) -> anyhow::Result<()> {
    let (mut own, mut is_confirmed) = (Track::new(timeline), false);
    for chunk in timeline.chunks() {
        for check in chunk?.checks {
            let state = match timeline.header().mode() {
                Mode::Server => own.snapshot(check.tick)?,
                _ => own.state(check.tick)?,
            };
            let truth = reference.state(check.tick)?;
            ensure!(truth.is_none() || state == truth, "it disagrees about tick {}", check.tick);
            // A peer whose input delay covers the latency has nothing to predict.
            let is_idle_peer =
                timeline.header().mode() == Mode::P2p && !check.verdict.is_correction();
            is_confirmed |=
                check.tick >= calm && (check.verdict == Verdict::Confirmed || is_idle_peer);
        }
    }
    ensure!(is_confirmed, "no prediction was confirmed in the last second");
    Ok(())
}
