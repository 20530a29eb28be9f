//! The `verify` command.

use std::path::PathBuf;

use crate::internal::analysis::{self, Verified};
use crate::internal::replay::{Replay, shown};
use crate::record::Code;
use serde::Serialize;

use super::{CommandResult, Status, output};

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
        let outcomes = analysis::verify_files_with(code, &files, &|| bar.inc(1));
        drop(bar);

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
        }
        Ok(status)
    }
}
