//! The flags that describe a match: one for each option of a scenario.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use retick::lab::{Scenario, ScenarioError};

const FILE: &str = "scenario";
/// Each use of these adds to a list. Of any other, the last counts.
const LISTS: [&str; 3] = ["fault", "outage", "server-stall"];

#[derive(Clone, Debug, Default)]
pub(crate) struct MatchFlags {
    file: Option<PathBuf>,
    given: Vec<(&'static str, String)>,
}

impl MatchFlags {
    /// The file's scenario, or else `base`, with the flags on top.
    pub(crate) fn scenario(&self, base: Scenario) -> Result<Scenario, ScenarioError> {
        let base = self.file.as_ref().map_or(Ok(base), Scenario::load)?;
        self.given.iter().try_fold(base, |scenario, (name, value)| scenario.with(name, value))
    }
}

impl Args for MatchFlags {
    fn augment_args(command: Command) -> Command {
        let file =
            Arg::new(FILE).long(FILE).value_name("FILE.toml").value_parser(value_parser!(PathBuf));
        let file = file
            .help("Take these options, and a link for each client, from a file. Flags override it");
        let options = Scenario::OPTIONS.iter().map(|option| {
            let arg = Arg::new(option.name).long(option.name).value_name(option.value);
            arg.help(option.help).action(ArgAction::Append).allow_negative_numbers(true)
        });
        command.args([file].into_iter().chain(options).map(|arg| arg.help_heading("The match")))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for MatchFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Scenario::OPTIONS.iter().filter_map(|option| {
            let mut values: Vec<_> = matches.get_many::<String>(option.name)?.cloned().collect();
            let value =
                if LISTS.contains(&option.name) { values.join(",") } else { values.pop()? };
            Some((option.name, value))
        });
        Ok(Self { file: matches.get_one(FILE).cloned(), given: given.collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
