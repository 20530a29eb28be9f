//! The `simulate` command.

use std::path::PathBuf;

use crate::analysis;
use crate::lab::{LabError, Scenario};
use anyhow::bail;

use super::{Game, MatchFlags, Outcome, output};
use crate::math::find_saturation;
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
    pub(super) fn run<G: Networked>(self, game: &Game<G>) -> Outcome {
        let scenario = self.flags.scenario(Scenario::default())?;
        let (replay, saturated) =
            find_saturation(|| game.lab(&scenario).overwrite(self.force).record_to(&self.out));
        saturated.iter().take(MAX_SATURATIONS).for_each(output::warn);
        let replay = match replay {
            Err(error @ LabError::Exists(_)) => {
                bail!("{error}; give --force to replace that match")
            }
            result => result?,
        };
        output::report(&analysis::explain(&replay)?, &[self.out], self.json)
    }
}
