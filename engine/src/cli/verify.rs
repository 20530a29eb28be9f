//! The `verify` command.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::internal::analysis::{self, Verified, VerifyError};
use crate::internal::replay::{Replay, shown};
use crate::record::Code;
use serde::Serialize;

use super::{CommandResult, Status, output};

/// Among more files than this, a failure would scroll out of sight.
const SCREENFUL: usize = 20;

#[derive(clap::Args)]
pub(super) struct Verify {
    /// Replays, packed matches, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct VerifyOutput {
    files: Vec<VerifiedFile>,
    /// Why the others could not be verified.
    errors: Vec<String>,
}

#[derive(Serialize)]
struct VerifiedFile {
    file: String,
    #[serde(flatten)]
    verified: Verified,
}

impl Verify {
    pub(super) fn run(self, code: &Code) -> CommandResult {
        let files = Replay::find(&self.paths)?;
        let bar = output::progress("Verifying", Some(files.len()));
        let mut outcomes = analysis::verify_files_with(code, &files, &|| bar.inc(1));
        drop(bar);

        let is_long = !self.json && files.len() > SCREENFUL;
        if is_long {
            outcomes.sort_by_key(|(_, outcome)| has_failed(outcome));
        }
        let failures = outcomes.iter().filter(|(_, outcome)| has_failed(outcome));
        let failed = failures.map(|(path, _)| *path).collect::<BTreeSet<_>>().len();

        let (mut results, mut status) = (VerifyOutput::default(), Status::Success);
        for (path, outcome) in outcomes {
            match outcome {
                Ok(verified) => {
                    if !verified.complete {
                        let cut = "the file is cut off; it is verified up to the cut";
                        output::warn(format_args!("{}: {cut}", shown(path)));
                    }
                    if !self.json {
                        output::print(format_args!("{}: {verified}", shown(path)))?;
                    }
                    status = status.max(Status::found_if(verified.verdict.is_finding()));
                    let file = path.to_string_lossy().into_owned();
                    results.files.push(VerifiedFile { file, verified });
                }
                Err(error) => {
                    results.errors.push(error.to_string());
                    status = output::fail(&error.into());
                }
            }
        }
        if self.json {
            output::print_json(&results)?;
        } else if is_long {
            output::print(format_args!("{failed} of {} files failed.", files.len()))?;
        }
        Ok(status)
    }
}

fn has_failed(outcome: &Result<Verified, VerifyError>) -> bool {
    match outcome {
        Ok(verified) => verified.verdict.is_finding(),
        Err(_) => true,
    }
}
