//! `shrine simulate`.

use std::path::PathBuf;

use anyhow::bail;
use retick::analysis;
use retick::lab::{LabError, Scenario};

use crate::Outcome;
use crate::match_flags::MatchFlags;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Simulate {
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
    pub(crate) fn run(self) -> Outcome {
        let scenario = self.flags.scenario(Scenario::default())?;
        let replay = match shrine::bot_match(&scenario).overwrite(self.force).record_to(&self.out) {
            Err(error @ LabError::Exists(_)) => {
                bail!("{error}; give --force to replace that match")
            }
            result => result?,
        };
        output::report(&analysis::explain(&replay)?, &[self.out], self.json)
    }
}
