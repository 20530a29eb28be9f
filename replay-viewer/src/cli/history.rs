//! `retick history`.

use std::ops::Range;
use std::path::PathBuf;

use retick::Tick;
use retick::cli::{Status, progress};
use retick::internal::analysis;

use super::{Outcome, open, print_result, tick_range};

#[derive(clap::Args)]
pub(super) struct History {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The field to follow, such as `next_id` or `players[3].pos`
    #[arg(long, value_name = "FIELD")]
    field: retick::schema::Path,
    /// Only these ticks: from A up to, but without, B
    #[arg(long, value_name = "A..B", value_parser = tick_range)]
    ticks: Option<Range<Tick>>,
    /// The tick whose list positions FIELD gives. By default the first that has the field
    #[arg(long, value_name = "N")]
    at: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl History {
    pub(super) fn run(self) -> Outcome {
        let replay = open(&self.paths)?;
        let ticks = self.ticks.unwrap_or(Tick(0)..Tick(u32::MAX));
        let spinner = progress("Reading", None);
        let history = analysis::history(&replay, &self.field, ticks, self.at.map(Tick))?;
        drop(spinner);
        print_result(&history, self.json)?;
        Ok(Status::Success)
    }
}
