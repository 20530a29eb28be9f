//! The `diagnose` command.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Serialize;

use super::output::{self, Status};
use super::stop::Stop;
use super::{CommandResult, verdict};
use crate::Tick;
use crate::internal::analysis::{Desync, Diagnosis, FileDraft, Report};
use crate::internal::replay::{Replay, shown};
use crate::internal::sim::span;
use crate::record::Code;

#[derive(clap::Args)]
pub(super) struct Diagnose {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write the shortest clip that still shows the desync, and print the test that guards its fix
    #[arg(long, value_name = "F")]
    save_test: Option<PathBuf>,
    /// Replace the file given by --save-test
    #[arg(long, requires = "save_test")]
    force: bool,
    /// After the report, start gdb at the first write that differs
    #[arg(long, conflicts_with = "json")]
    debug: bool,
}

#[derive(Serialize)]
struct DiagnoseOutput<'a> {
    #[serde(flatten)]
    report: &'a Report,
    test: Option<SavedTest>,
}

#[derive(Serialize)]
struct SavedTest {
    file: String,
    from: Tick,
    to: Tick,
    source: Option<String>,
}

impl Diagnose {
    pub(super) fn run(self, code: Code) -> CommandResult {
        let diagnosis = Diagnosis::new(code).relaunch(std::env::args_os().skip(1));
        if let Some(path) = self.save_test.as_ref().filter(|_| !self.force) {
            ensure!(!path.exists(), "{} exists; give --force to replace it", shown(path));
        }
        let (mut replay, doing) = (output::open(&self.paths)?, "Running the steps again");
        let report = verdict::diagnose(&diagnosis, &mut replay, doing, &Stop::default())?;
        let report = report.expect("nothing sets this stop off");
        if !self.json {
            output::report(&report, &self.paths, false)?;
        }
        let test = match (&self.save_test, report.desync.as_ref().filter(|it| it.is_proven())) {
            (Some(path), Some(desync)) => Some(self.save(path, &diagnosis, &replay, desync)?),
            (Some(_), None) => {
                output::warn("there is no desync, so no test is saved");
                None
            }
            (None, _) => None,
        };
        match self.json {
            true => output::print_json(&DiagnoseOutput { report: &report, test }),
            false => test.map_or(Ok(()), |test| output::print(test.text())),
        }?;
        if self.debug
            && let Err(error) = diagnosis.debug(&replay, &report)
        {
            output::warn(format_args!("gdb is not started: {error}"));
        }
        Ok(Status::of(&report))
    }

    fn save(
        &self,
        path: &Path,
        diagnosis: &Diagnosis,
        replay: &Replay,
        desync: &Desync,
    ) -> anyhow::Result<SavedTest> {
        let clip = diagnosis.clip(replay, desync)?;
        let write = || {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            FileDraft::new(path, self.force)?.write(|out| out.write_all(&clip.bytes))
        };
        write().with_context(|| format!("cannot write {}", shown(path)))?;
        let (file, (from, to)) = (path.to_string_lossy().into(), clip.ticks.clone().into_inner());
        Ok(SavedTest { file, from, to, source: clip.test(path) })
    }
}

impl SavedTest {
    fn text(&self) -> String {
        let Self { file, from, to, source } = self;
        let saved = format!("\nSaved {} in {}.", span(*from, *to), shown(file.as_ref()));
        match source {
            Some(source) => format!("{saved} This test guards the fix:\n\n{source}"),
            None => format!(
                "{saved} The fault does not show when a step is run again, so no test of the step can guard the fix."
            ),
        }
    }
}
