//! `shrine verify`.

use std::path::PathBuf;

use indicatif::ProgressBar;
use retick::analysis::{self, Verified};
use retick::replay::Replay;
use serde::Serialize;
use shrine::Shrine;

use crate::Outcome;
use crate::output::{self, Status};

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// Replays, packed matches, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Results {
    files: Vec<File>,
    /// Why the others could not be verified.
    errors: Vec<String>,
}

#[derive(Serialize)]
struct File {
    file: String,
    #[serde(flatten)]
    verified: Verified,
}

impl Verify {
    pub(crate) fn run(self) -> Outcome {
        let files = Replay::find(&self.paths)?;
        let bar = ProgressBar::new(files.len() as u64);
        let outcomes = analysis::verify_files::<Shrine>(&files, || bar.inc(1));
        bar.finish_and_clear();

        let (mut results, mut status) = (Results::default(), Status::Well);
        for (path, outcome) in outcomes {
            match outcome {
                Ok(verified) => {
                    if !verified.complete {
                        output::warn(format_args!(
                            "{}: the file is cut off; it is verified up to the cut",
                            output::shown(path)
                        ));
                    }
                    if !self.json {
                        output::print(format_args!("{}: {verified}", output::shown(path)))?;
                    }
                    status = status.max(if verified.mismatch.is_some() {
                        Status::Found
                    } else {
                        Status::Well
                    });
                    results
                        .files
                        .push(File { file: path.to_string_lossy().into_owned(), verified });
                }
                Err(error) => {
                    results.errors.push(error.to_string());
                    status = output::fail(&error.into());
                }
            }
        }
        if self.json {
            output::print_json(&results)?;
        }
        Ok(status)
    }
}
