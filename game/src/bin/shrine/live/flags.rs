//! The flags of live play. Those of the match and the link are a scenario's, by the same names.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use retick::lab::{Scenario, ScenarioError};
use retick::replay::Name;
use retick::udp::Connector;

use super::Destination;
use crate::output;

const MAX_SECONDS: f64 = 366.0 * 86_400.0;

#[derive(clap::Args)]
pub(crate) struct SessionFlags {
    /// Where the replay goes. By default a folder of its own in $RETICK_REPLAYS, or else in the data folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Stop after so long. By default play goes on until it is closed
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub(crate) seconds: Option<Duration>,
}

#[derive(clap::Args)]
pub(crate) struct PlayerFlags {
    /// What the others and the replays call you, in up to 64 bytes
    #[arg(long, value_parser = name, default_value = "", hide_default_value = true)]
    pub(crate) name: String,
    /// Let a bot take your seat, without a window
    #[arg(long)]
    pub(crate) bot: bool,
}

fn name(text: &str) -> Result<String, String> {
    match text.trim() {
        name if name.len() <= Name::MAX_BYTES => Ok(name.to_owned()),
        name => Err(format!("it has {} bytes, and may have {}", name.len(), Name::MAX_BYTES)),
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.1..=MAX_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "must be from 0.1 seconds to a year".into())
}

impl SessionFlags {
    /// A folder that was asked for must be usable.
    pub(crate) fn destination(&self) -> anyhow::Result<Destination> {
        if let Some(out) = &self.out {
            let cannot = || format!("cannot write replays to {}", output::shown(out));
            return std::fs::create_dir_all(out)
                .with_context(cannot)
                .map(|()| Destination::Folder(out.clone()));
        }
        let chosen = std::env::var_os("RETICK_REPLAYS").filter(|path| !path.is_empty());
        let dirs = || directories::ProjectDirs::from("", "", "retick");
        let folder = chosen.map(PathBuf::from).or_else(|| Some(dirs()?.data_dir().join("replays")));
        Ok(Destination::Library(
            folder.unwrap_or_else(|| std::env::temp_dir().join("retick-replays")),
        ))
    }
}

/// Some of a scenario's options.
pub(crate) trait Group {
    const HEADING: &'static str;
    const OPTIONS: &'static [&'static str];
}

/// What a server decides.
pub(crate) struct Match;

impl Group for Match {
    const HEADING: &'static str = "The match";
    const OPTIONS: &'static [&'static str] = &[
        "players",
        "tick-rate",
        "snapshot-rate",
        "queue",
        "predict",
        "lag-comp",
        "max-rewind",
        "favor",
    ];
}

/// What each client decides.
pub(crate) struct Link;

impl Group for Link {
    const HEADING: &'static str = "Your link, on top of the real one";
    const OPTIONS: &'static [&'static str] =
        &["rtt", "jitter", "loss", "duplicate", "drift", "outage", "redundancy", "enemy-bullets"];
}

pub(crate) type HostFlags = Flags<Match>;
pub(crate) type LinkFlags = Flags<Link>;

pub(crate) struct Flags<G>(Vec<(&'static str, String)>, PhantomData<G>);

impl<G> Flags<G> {
    pub(crate) fn scenario(&self) -> Result<Scenario, ScenarioError> {
        self.0.iter().try_fold(Scenario::default(), |all, (name, value)| all.with(name, value))
    }
}

impl LinkFlags {
    /// Sets on a connector those that were given.
    pub(crate) fn apply(&self, connector: Connector) -> Result<Connector, ScenarioError> {
        let scenario = self.scenario()?;
        Ok(self.0.iter().fold(connector, |connector, (name, _)| match *name {
            "redundancy" => connector.redundancy(scenario.settings().redundancy),
            "enemy-bullets" => connector.enemy_bullets(scenario.settings().enemy_bullets),
            _ => connector.simulate_link(&scenario),
        }))
    }
}

impl<G: Group> Args for Flags<G> {
    fn augment_args(command: Command) -> Command {
        let options = Scenario::OPTIONS.iter().filter(|option| G::OPTIONS.contains(&option.name));
        command.args(options.map(|option| {
            let arg = Arg::new(option.name).long(option.name).value_name(option.value);
            let arg = arg.help(option.help).help_heading(G::HEADING);
            arg.action(ArgAction::Append).allow_negative_numbers(true)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<G: Group> FromArgMatches for Flags<G> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = G::OPTIONS.iter().filter_map(|&name| {
            let mut values: Vec<_> = matches.get_many::<String>(name)?.cloned().collect();
            Some((name, if name == "outage" { values.join(",") } else { values.pop()? }))
        });
        Ok(Self(given.collect(), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

#[cfg(all(test, feature = "gui"))]
#[test]
fn matches_are_recorded_where_the_viewer_looks_for_them() {
    let recorded = SessionFlags { out: None, seconds: None }.destination().unwrap();
    assert!(retick_viewer::library_folder().is_none_or(|library| library == recorded.path()));
}
