//! The `soak` command: many random matches, each of which must end in agreement, or have its
//! planted fault named.

mod draw;
mod fault;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, bail, ensure};

use super::game::BoxedPilot;
use super::{CommandResult, Game, Status, output, program_name};
use crate::internal::analysis::{self, Cause, MatchDraft, Track, parallel};
use crate::internal::replay::{CheckResult, Mode, Peer, Replay, Timeline, shown};
use crate::internal::sim::{
    Chat, Effect, Envelope, Frame, Networked, Pilot, PlayerId, Tick, visibility,
};
use crate::lab::{Lab, Scenario};
use crate::math::Rng;
use crate::net::MatchError;

const MAX_SEEDS: u64 = 10_000_000;
/// A fault cannot fire on a machine that is away, or in a field that is gone. So many are tried.
const MAX_FAULT_DRAWS: usize = 16;

#[derive(clap::Args)]
pub(super) struct Soak {
    /// The seeds, from A up to but not including B
    #[arg(long, value_name = "A..B", default_value = "0..200", value_parser = seeds)]
    seeds: Range<u64>,
    /// Where a failing seed's scenario and replays are kept, in a folder of its own
    #[arg(long, value_name = "DIR", default_value = "soak-failures")]
    out: PathBuf,
    /// Plant a fault in every third match, which `diagnose` must name: tick, field and machine
    #[arg(long)]
    faults: bool,
}

fn seeds(text: &str) -> Result<Range<u64>, String> {
    let range = text.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    let range = range
        .filter(|range: &Range<u64>| !range.is_empty() && range.end - range.start <= MAX_SEEDS);
    range.ok_or_else(|| "write A..B, such as 0..200, with 1 to 10,000,000 seeds".to_owned())
}

impl Soak {
    fn has_fault(&self, seed: u64) -> bool {
        self.faults && seed % 3 == 2
    }

    pub(super) fn run<G: Networked>(self, game: &Game<G>) -> CommandResult {
        let count = self.seeds.end - self.seeds.start;
        let bar = output::progress("Playing", Some(count as usize));
        let folder_of = |seed: u64| self.out.join(format!("seed-{seed}"));
        // For a match that has not failed, how many steps the files alone would leave unexplained.
        let try_seed = |seed: u64| -> anyhow::Result<Option<u64>> {
            let mut text = draw::scenario(seed);
            let result = unless_panicked(|| match self.has_fault(seed) {
                true => find_fault(game, seed, &mut text).map(|()| 0),
                false => {
                    let (scenario, lab) = lab(game, seed, &text)?;
                    examine(&game.rules(&scenario), &lab.play_in_memory()?, &scenario)
                }
            });
            bar.inc(1);
            let failure = match result {
                Ok(unexplained) => return Ok(Some(unexplained)),
                Err(failure) => failure,
            };
            let folder = folder_of(seed);
            keep(game, seed, &text, &folder)?;
            let flag = if self.faults { " --faults" } else { "" };
            let (end, folder, program) = (seed + 1, shown(&folder), program_name());
            let line = format!(
                "seed {seed}: {failure:#}\n  kept in {folder}; repeat with: {program} soak --seeds {seed}..{end}{flag}"
            );
            bar.suspend(|| output::print(line)).map(|()| None)
        };
        // After an error, such as a full disk, the seeds that are left are passed over.
        let (seeds, has_error) = (Vec::from_iter(self.seeds.clone()), AtomicBool::new(false));
        let results = parallel::map(&seeds, parallel::cores(), |&seed| {
            if has_error.load(Ordering::Relaxed) {
                return Ok(None);
            }
            try_seed(seed).inspect_err(|_| has_error.store(true, Ordering::Relaxed))
        });
        let results = results.into_iter().collect::<anyhow::Result<Vec<_>>>()?;
        drop(bar);
        let passed = results.iter().flatten().count();
        let planted = self.seeds.clone().filter(|&seed| self.has_fault(seed)).count();
        let named = format!(", or had their fault named ({planted} had one)");
        let or_named = if self.faults { named.as_str() } else { "" };
        output::print(format_args!(
            "{passed} of {count} matches ended in agreement, with no desync, and verify{or_named}"
        ))?;
        let untouched = self.seeds.clone().zip(&results).filter(|(_, steps)| **steps > Some(0));
        if let Some((seed, _)) = untouched.clone().next() {
            keep(game, seed, &draw::scenario(seed), &folder_of(seed))?;
            output::warn(format_args!(
                "in {} of them the files alone show a suspect, since a `touch` is missing; \
                 `diagnose` on the first says where: {}",
                untouched.count(),
                shown(&folder_of(seed))
            ));
        }
        Ok(Status::found_if(passed < results.len()))
    }
}

fn unless_panicked<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    crate::internal::record::unless_panicked(work).unwrap_or_else(|_| bail!("it panicked"))
}

/// A bot that chats now and then, and lets go of its keys from a tick on.
struct RestingBot<G: Networked>(BoxedPilot<G>, Tick, Rng);

impl<G: Networked> Pilot<G> for RestingBot<G> {
    fn act(&mut self, game: &G, frame: &Frame<G>) -> G::Input {
        if frame.view.from < self.1 { self.0.act(game, frame) } else { G::Input::default() }
    }

    fn notice(&mut self, effect: Effect<G::Event>) {
        self.0.notice(effect);
    }

    fn greeting(&mut self) -> Option<Envelope> {
        self.0.greeting()
    }

    fn speak(&mut self) -> Option<Envelope> {
        let chat = || (self.2.below(200) == 0).then(|| Envelope::from(Chat::new("Is it just me?")));
        self.0.speak().or_else(chat)
    }

    fn hear(&mut self, message: Envelope) {
        self.0.hear(message);
    }
}

fn lab<'a, G: Networked>(
    game: &'a Game<G>,
    seed: u64,
    text: &str,
) -> anyhow::Result<(Scenario, Lab<'a, G>)> {
    let scenario: Scenario = text.parse()?;
    let rest = Tick(draw::REST_SECONDS * scenario.settings().tick_rate);
    let pilots = move |rules: &G, player: PlayerId| {
        let seed = seed << 24 | u64::from(player.to_bits());
        RestingBot(game.bot_with_seed(rules, player, seed), rest, Rng::new(seed))
    };
    let lab = Lab::new(game.rules(&scenario), &scenario, pilots);
    Ok((scenario, lab))
}

/// Adds a fault to the scenario's `text`, plays that, and has it diagnosed.
fn find_fault<G: Networked>(game: &Game<G>, seed: u64, text: &mut String) -> anyhow::Result<()> {
    let (sound, mut rng) = (text.clone(), Rng::keyed(seed, &[1]));
    let scenario = sound.parse()?;
    for _ in 0..MAX_FAULT_DRAWS {
        let fault = fault::draw(&game.rules(&scenario), &scenario, &mut rng)?;
        *text = format!("fault = {}\n{sound}", serde_json::to_string(&fault.to_string())?);
        match lab(game, seed, text)?.1.play_in_memory() {
            Err(MatchError::FaultNeverFired(_)) => {}
            Err(error) => return Err(error.into()),
            Ok(replay) => return fault::check(&fault, &replay, &analysis::diagnose::<G>(&replay)?),
        }
    }
    bail!("none of {MAX_FAULT_DRAWS} faults fired")
}

/// Plays the match again, this time onto the disk.
fn keep<G: Networked>(game: &Game<G>, seed: u64, text: &str, folder: &Path) -> anyhow::Result<()> {
    let unwritable = || format!("cannot write to {}", shown(folder));
    std::fs::create_dir_all(folder).with_context(unwritable)?;
    std::fs::write(folder.join("scenario.toml"), text).with_context(unwritable)?;
    let draft = MatchDraft::new(folder).with_context(unwritable)?;
    // It may fail as it did the first time, and the files then reach up to that.
    let played = unless_panicked(|| Ok(lab(game, seed, text)?.1.record_to(draft.path())));
    if let Ok(Err(error @ MatchError::Write { .. })) = played {
        return Err(error.into());
    }
    draft.commit().with_context(unwritable)?;
    Ok(())
}

/// Gives how many steps the files alone would leave unexplained.
fn examine<G: Networked>(game: &G, replay: &Replay, scenario: &Scenario) -> anyhow::Result<u64> {
    let report = analysis::diagnose::<G>(replay)?;
    if let Some(desync) = &report.desync {
        bail!("{desync}");
    }
    ensure!(report.causes.of(Cause::Unknown) == 0, "a correction has no known cause");
    let rerun = report.rerun.unwrap_or_default();
    ensure!(rerun.refused.is_empty() && rerun.skipped == 0, "{rerun} {}", rerun.refused.join(" "));
    let rate = scenario.settings().tick_rate;
    let (healed, end) = (Tick(draw::HEAL_SECONDS * rate), Tick(scenario.ticks()));
    // In a match of peers, whoever leaves is the last.
    let mut reference = Track::new(&replay.timelines()[0]);
    let seated = reference.last_version(end - rate)?.context("the match stopped short")?.commands;
    for timeline in replay.timelines() {
        let peer = timeline.peer();
        let is_seated = |player| seated.of(player).next().is_some();
        let outlived_the_trouble =
            timeline.ticks().is_some_and(|ticks| *ticks.end() > healed + 5 * rate);
        if peer != Peer::Server && (outlived_the_trouble || peer.player().is_none_or(is_seated)) {
            agree(game, timeline, &mut reference, end - rate).with_context(|| peer.to_string())?;
        }
    }
    Ok(rerun.acquitted)
}

/// A machine must hold what it may know of the reference's states, and from `calm` on predict that.
/// Until then, changes may wait for its bandwidth.
fn agree<G: Networked>(
    game: &G,
    timeline: &Timeline,
    reference: &mut Track,
    calm: Tick,
) -> anyhow::Result<()> {
    let (own, mut is_confirmed) = (Track::new(timeline), false);
    let (schema, is_rationed) =
        (&timeline.header().state, timeline.header().settings.contains_key("bandwidth"));
    for chunk in timeline.chunks() {
        for check in chunk?.checks {
            let state = match timeline.header().mode() {
                Mode::Server => own.snapshot(check.tick)?,
                _ => own.state(check.tick)?,
            };
            let mut truth = reference.state(check.tick)?;
            if let (Peer::Client(player), Some(whole)) = (timeline.peer(), &truth) {
                let (typed, split) = (schema.restore(whole)?, schema.split(whole));
                let mask = split.mask(|entity| visibility(game, &typed, player, entity));
                truth = Some(split.apply(&mask));
            }
            let may_wait = is_rationed && check.tick < calm;
            let agrees = truth.is_none() || state == truth;
            ensure!(agrees || may_wait, "it disagrees about tick {}", check.tick);
            // A peer whose input delay covers the latency has nothing to predict.
            let is_idle_peer =
                timeline.header().mode() == Mode::P2p && !check.verdict.is_correction();
            is_confirmed |=
                check.tick >= calm && (check.verdict == CheckResult::Confirmed || is_idle_peer);
        }
    }
    ensure!(is_confirmed, "no prediction was confirmed in the last second");
    Ok(())
}
