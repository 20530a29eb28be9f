//! `retick explain` and `retick diff`.

use std::path::PathBuf;

use retick::Tick;
use retick::cli::{Status, print_view_command, progress};
use retick::internal::analysis::{self, Finding};

use super::{Ignored, Outcome, open, print_result};

#[derive(clap::Args)]
pub(super) struct Explain {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Tell the story of this tick instead
    #[arg(long, value_name = "N")]
    tick: Option<u32>,
    #[command(flatten)]
    ignored: Ignored,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub(super) fn run(self) -> Outcome {
        let replay = self.ignored.apply(open(&self.paths)?)?;
        let (verdict, place) = match self.tick {
            Some(tick) => {
                let spinner = progress("Reading", None);
                let story = analysis::story(&replay, Tick(tick))?;
                drop(spinner);
                print_result(&story, self.json)?;
                let desync = story.findings.iter().find(|f| matches!(f, Finding::Desync(_)));
                let standing = story.standing.first().map(|it| (it.desync.suspect(), story.tick));
                let first = story.findings.first().map(Finding::place);
                (story.verdict, desync.map(Finding::place).or(standing).or(first))
            }
            None => {
                let bar = progress("Reading", Some(0));
                let report = analysis::scan(&replay, &mut move |done, total| {
                    bar.set_length(total as u64);
                    bar.set_position(done as u64);
                    true
                })?;
                print_result(&report, self.json)?;
                (report.verdict, report.highlight().map(|finding| finding.place()))
            }
        };
        if place.is_some() && !self.json {
            print_view_command(&self.paths, place, &self.ignored.fields)?;
        }
        Ok(Status::found_if(verdict.is_finding()))
    }
}

#[derive(clap::Args)]
pub(super) struct Diff {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The tick to compare
    #[arg(long, value_name = "N")]
    tick: u32,
    #[command(flatten)]
    ignored: Ignored,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub(super) fn run(self) -> Outcome {
        let replay = self.ignored.apply(open(&self.paths)?)?;
        let comparison = analysis::compare(&replay, Tick(self.tick))?;
        print_result(&comparison, self.json)?;
        Ok(Status::found_if(comparison.has_difference()))
    }
}
