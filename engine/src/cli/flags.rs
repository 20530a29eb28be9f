//! Flags that are a scenario's options, by the same names.

use std::marker::PhantomData;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::internal::scenario::{MatchOption, OPTIONS};
use crate::lab::Scenario;
use crate::net::MatchError;

/// Each use of these adds to a list. Of any other, the last counts.
const LISTS: [&str; 3] = ["fault", "outage", "server-stall"];

/// The flags of `simulate` that describe a match, for a command of the game's own to flatten.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct MatchFlags {
    /// Take these options, and a link for each client, from a file. Flags override it
    #[arg(long, value_name = "FILE.toml", help_heading = All::HEADING)]
    scenario: Option<PathBuf>,
    #[command(flatten)]
    options: Options<All>,
}

impl MatchFlags {
    /// The scenario in the file that was given, or else `base`, with the flags on top.
    ///
    /// # Errors
    /// If the file or a value is unusable.
    pub fn scenario(&self, base: Scenario) -> Result<Scenario, MatchError> {
        self.options.on(self.scenario.as_ref().map_or(Ok(base), Scenario::load)?)
    }
}

/// Some of a scenario's options.
pub(super) trait FlagGroup {
    const HEADING: &'static str;
    /// `None` is all of them.
    const OPTIONS: Option<&'static [&'static str]>;
}

struct All;

impl FlagGroup for All {
    const HEADING: &'static str = "The match";
    const OPTIONS: Option<&'static [&'static str]> = None;
}

/// Those of a group that were given, with their values.
pub(super) struct Options<G>(Vec<(&'static str, String)>, PhantomData<G>);

impl<G: FlagGroup> Options<G> {
    fn all() -> impl Iterator<Item = &'static MatchOption> {
        OPTIONS.iter().filter(|o| G::OPTIONS.is_none_or(|own| own.contains(&o.name)))
    }

    pub(super) fn given(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, _)| *name)
    }

    pub(super) fn scenario(&self) -> Result<Scenario, MatchError> {
        self.on(Scenario::default())
    }

    pub(super) fn on(&self, base: Scenario) -> Result<Scenario, MatchError> {
        self.0.iter().try_fold(base, |scenario, (name, value)| scenario.with(name, value))
    }
}

impl<G: FlagGroup> Args for Options<G> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::all().map(|option| {
            let arg = Arg::new(option.name).long(option.name).value_name(option.value);
            let arg = arg.help(option.help).help_heading(G::HEADING);
            arg.action(ArgAction::Append).allow_negative_numbers(true)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<G: FlagGroup> FromArgMatches for Options<G> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Self::all().filter_map(|&MatchOption { name, .. }| {
            let mut values: Vec<_> = matches.get_many::<String>(name)?.cloned().collect();
            Some((name, if LISTS.contains(&name) { values.join(",") } else { values.pop()? }))
        });
        Ok(Self(given.collect(), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
