//! `shrine diagnose`.

use std::path::PathBuf;

use retick::analysis;
use retick::replay::Replay;
use shrine::Shrine;

use crate::Outcome;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Diagnose {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Diagnose {
    pub(crate) fn run(self) -> Outcome {
        let replay = Replay::open_all(&self.paths)?;
        replay.warnings().iter().for_each(output::warn);
        output::report(&analysis::diagnose::<Shrine>(&replay)?, &self.paths, self.json)
    }
}
