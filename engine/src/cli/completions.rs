//! The command `completions`.

use std::io::{self, Write};

use clap::Command;
use clap_complete::Shell;

use super::output::{Status, delivered};

/// Print a script with which a shell completes this program's commands and flags
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that is to read it
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    /// Prints the script for `program`.
    ///
    /// # Errors
    /// If standard output fails.
    pub fn run(self, mut program: Command) -> anyhow::Result<Status> {
        let (name, mut script) = (program.get_name().to_owned(), Vec::new());
        // `generate` would panic at a closed pipe.
        clap_complete::generate(self.shell, &mut program, name, &mut script);
        delivered(io::stdout().write_all(&script)).map(|_| Status::Success)
    }
}
