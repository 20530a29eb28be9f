//! `retick explain` and `retick diff`.

use std::path::PathBuf;

use indicatif::ProgressBar;
use retick::Tick;
use retick::analysis::{self, Finding, Observer};

use super::output::{self, Status};
use super::{Outcome, open};
use crate::words;

#[derive(clap::Args)]
pub(super) struct Explain {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Tell the story of this tick instead
    #[arg(long, value_name = "N")]
    tick: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub(super) fn run(self) -> Outcome {
        let replay = open(&self.paths)?;
        let sight = match self.tick {
            Some(tick) => {
                let spinner = output::progress("Reading", None);
                let story = analysis::story(&replay, Tick(tick))?;
                drop(spinner);
                output::result(&story, self.json)?;
                let desync = story.findings.iter().find(|f| matches!(f, Finding::Desync(_)));
                desync.or(story.findings.first()).cloned()
            }
            None => {
                let report =
                    analysis::scan(&replay, &mut Bar(output::progress("Reading", Some(0))))?;
                output::result(&report, self.json)?;
                report.highlight()
            }
        };
        if let Some(finding) = sight.as_ref().filter(|_| !self.json) {
            let command = words::view_command(&self.paths, finding.place());
            output::print(format_args!("\nTo see it: {command}"))?;
        }
        Ok(Status::found_if(matches!(sight, Some(Finding::Desync(_)))))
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
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub(super) fn run(self) -> Outcome {
        let comparison = analysis::compare(&open(&self.paths)?, Tick(self.tick))?;
        output::result(&comparison, self.json)?;
        Ok(Status::found_if(!comparison.fields.is_empty()))
    }
}
