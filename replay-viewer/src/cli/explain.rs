//! `retick explain` and `retick diff`.

use std::path::PathBuf;

use indicatif::ProgressBar;
use retick::Tick;
use retick::internal::analysis::{self, Finding, Observer};

use super::output::{self, Status};
use super::{Ignored, Outcome, open};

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
                let spinner = output::progress("Reading", None);
                let story = analysis::story(&replay, Tick(tick))?;
                drop(spinner);
                output::result(&story, self.json)?;
                let desync = story.findings.iter().find(|f| matches!(f, Finding::Desync(_)));
                let standing =
                    story.standing.first().map(|onset| (onset.desync.suspect(), story.tick));
                (
                    story.verdict,
                    desync
                        .map(Finding::place)
                        .or(standing)
                        .or(story.findings.first().map(Finding::place)),
                )
            }
            None => {
                let report =
                    analysis::scan(&replay, &mut Bar(output::progress("Reading", Some(0))))?;
                output::result(&report, self.json)?;
                (report.verdict, report.highlight().map(|finding| finding.place()))
            }
        };
        if place.is_some() && !self.json {
            let command = analysis::command("view", &self.paths, place, &self.ignored.fields);
            output::print(format_args!("\nTo see it: {command}"))?;
        }
        Ok(Status::found_if(verdict.is_finding()))
    }
}

struct Bar(ProgressBar);

impl Observer for Bar {
    fn progress(&mut self, done: usize, total: usize) -> bool {
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
        true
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
        output::result(&comparison, self.json)?;
        Ok(Status::found_if(comparison.has_difference()))
    }
}
