//! A view as the flags of `retick view` and `retick pack`, and as the command that reopens it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};
use retick::internal::analysis::{command, quote};
use retick::replay::{Replay, Timeline};

use super::Session;
use super::keys::KEYS;
use super::start::{Mode, Start};

const HEADING: &str = "The view";

impl clap::Args for Start {
    fn augment_args(command: Command) -> Command {
        let flag =
            |name: &'static str| Arg::new(name).long(name).requires("paths").help_heading(HEADING);
        let flags = KEYS.iter().map(|key| {
            flag(key.name).value_name(key.form).help(key.help).action(ArgAction::Append)
        });
        let watch = flag("watch").action(ArgAction::SetTrue).conflicts_with("mode");
        command.args(flags).arg(watch.help("Watch as a player would: short for `--mode watch`"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Start {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut start = Self::default();
        start.update_from_arg_matches(matches).map(|()| start)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for key in KEYS {
            for text in matches.get_many::<String>(key.name).into_iter().flatten() {
                key.set(self, text)
                    .map_err(|why| clap::Error::raw(ErrorKind::InvalidValue, why))?;
            }
        }
        if matches.get_flag("watch") {
            self.mode = Some(Mode::Watch);
        }
        Ok(())
    }
}

impl Session {
    /// The command that reopens this view.
    pub(crate) fn command(&self) -> String {
        let files = self.reader.replay.timelines().iter().map(Timeline::path);
        let files: BTreeSet<PathBuf> =
            files.map(|f| std::path::absolute(f).unwrap_or(f.into())).collect();
        let is_all = |folder: &&Path| {
            Replay::find([folder])
                .is_ok_and(|found| found.into_iter().collect::<BTreeSet<_>>() == files)
        };
        let folder =
            files.first().filter(|_| files.len() > 1).and_then(|f| f.parent()).filter(is_all);
        let paths: Vec<PathBuf> =
            folder.map_or_else(|| files.iter().cloned().collect(), |folder| vec![folder.into()]);
        // The paths name the match.
        let keys = Start { of: None, ..self.as_start() }.to_keys();
        let flags = keys.into_iter().map(|(name, value)| {
            let joint = if value.starts_with('-') { '=' } else { ' ' };
            format!(" --{name}{joint}{}", quote(value))
        });
        command("view", &paths, None, &[]) + &flags.collect::<String>()
    }
}
