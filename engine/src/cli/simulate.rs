//! The `simulate` command.

use std::path::{Path, PathBuf};

use anyhow::bail;

use super::{CommandResult, Game, MatchFlags, output, verdict};
use crate::analysis::Report;
use crate::lab::{Lab, Scenario};
use crate::math::find_saturation;
use crate::net::MatchError;
use crate::replay::Replay;
use crate::sim::Networked;

/// How many places are named at which a number saturated.
const MAX_SATURATIONS: usize = 8;

#[derive(clap::Args)]
pub(super) struct Simulate {
    /// The folder for the replays, one for each machine
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace the replays of an earlier match in that folder
    #[arg(long)]
    force: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: MatchFlags,
}

impl Simulate {
    pub(super) fn run<G: Networked>(self, game: &Game<G>) -> CommandResult {
        let scenario = self.flags.scenario(Scenario::default())?;
        let (_, report) = simulate(game.lab(&scenario).overwrite(self.force), &self.out)?;
        output::report(&report, &[self.out], self.json)
    }
}

/// Does the work of the `simulate` command: plays the match into `folder`, and runs its steps again
/// for the report. It prints warnings and shows progress, and leaves the report to the caller.
///
/// # Errors
/// As for [`Lab::record_to`].
pub fn simulate<G: Networked>(lab: Lab<'_, G>, folder: &Path) -> anyhow::Result<(Replay, Report)> {
    let (replay, saturated) = find_saturation(|| lab.play_to(folder));
    saturated.iter().take(MAX_SATURATIONS).for_each(output::warn);
    let mut replay = match replay {
        Err(error @ MatchError::Exists(_)) => bail!("{error}; give --force to replace that match"),
        result => result?,
    };
    let (report, _) = verdict::of::<G>(&mut replay)?;
    Ok((replay, report))
}
