//! `shrine demo`.

use std::path::PathBuf;

use retick::cli::{self, MatchFlags, Status};
use retick::internal::analysis;
use retick::internal::replay::shown;
use retick::lab::Scenario;

/// Rough enough that inputs run late now and then, and shots are rewound a long way.
const ROUGH_NETWORK: &str = "rtt = 150\njitter = 25\nloss = 8\nduplicate = 1\ndrift = 0.5";

#[derive(clap::Args)]
pub(crate) struct Demo {
    /// The folder for the replays. By default it is the demo's own, which each run replaces
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the replays of an earlier match in the folder given by --out
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    flags: MatchFlags,
}

impl Demo {
    pub(crate) fn run(self) -> anyhow::Result<Status> {
        let scenario: Scenario = self.flags.scenario(ROUGH_NETWORK.parse()?)?;
        let lab = shrine::bot_match(&scenario).overwrite(self.force || self.out.is_none());
        let folder = self.out.unwrap_or_else(own_folder);
        #[cfg_attr(not(feature = "gui"), expect(unused_variables))]
        let (replay, report) = cli::simulate(lab, &folder)?;
        cli::print(format_args!("{report}\n\nThe replays are in {}", shown(&folder)))?;
        let place = report.highlight().map(|finding| finding.place());
        let view = analysis::command("view", &[&folder], place, &[]);
        cli::print(format_args!("To see them again: {view}"))?;
        #[cfg(feature = "gui")]
        show(replay, &folder)?;
        Ok(Status::of(&report))
    }
}

/// Opens the viewer, or where no window can open draws it into a file beside the replays.
#[cfg(feature = "gui")]
fn show(replay: retick::replay::Replay, folder: &std::path::Path) -> anyhow::Result<()> {
    use retick_viewer::{Viewer, has_display};

    if has_display() {
        match Viewer::new(replay.clone()).run() {
            Ok(()) => return Ok(()),
            Err(error) => cli::warn(error),
        }
    }
    let picture = folder.join("viewer.png");
    Viewer::new(replay).screenshot(&picture)?;
    cli::print(format_args!("There is no display, so the viewer is drawn in {}", shown(&picture)))
}

fn own_folder() -> PathBuf {
    let cache =
        directories::ProjectDirs::from("", "", "retick").map(|dirs| dirs.cache_dir().join("demo"));
    let usable = cache.filter(|folder| std::fs::create_dir_all(folder).is_ok());
    usable.unwrap_or_else(|| std::env::temp_dir().join("retick-demo"))
}
