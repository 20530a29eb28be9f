//! Why a prediction went wrong, and why a screen misled about a shot, as clauses.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::{brief, field_name, listed_and_more};
use crate::replay::Rewind;
use crate::report::{Cause, Reason, Withheld};
use crate::schema::{Difference, printable};
use crate::sim::{ShotResult, Tick};

impl Cause {
    /// What to call a correction that has it.
    pub const fn title(self) -> &'static str {
        self.words().0
    }

    /// What it means, in a few words.
    pub const fn meaning(self) -> &'static str {
        self.words().1
    }

    const fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::InputLost => ("Lost input", "an input never reached the server"),
            Self::InputLate => ("Late input", "an input came too late for its tick"),
            Self::InputMerged => ("Merged inputs", "the server merged two inputs"),
            Self::InputBatched => ("Batched inputs", "the server applied several inputs at once"),
            Self::RemoteInput => ("Wrong guess", "another player's input was guessed wrong"),
            Self::ViewChanged => ("Changed view", "a shot was tested against another moment"),
            Self::OutsideEvent => ("Outside event", "something unpredicted took part"),
            Self::StaleState => ("Stale state", "a body was predicted from an old snapshot"),
            Self::Resync => ("Fresh start", "the client started afresh"),
            Self::Unknown => ("Unknown cause", "the records that would tell are missing"),
            Self::Unexplained => {
                ("Suspect corrected", "a bug, or an interaction that nothing reports")
            }
            Self::Desync => ("Desync corrected", "equal premises gave different results"),
        }
    }
}

/// Its key in the report's JSON.
impl Display for Cause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let next =
            |seq: &Option<_>| seq.map_or("the next input".to_owned(), |it| format!("input {it}"));
        let repeated = "so the server repeated the one before";
        let unforeseen = "which the client could not foresee";
        match self {
            Self::NeverArrived(seq) => write!(f, "input {seq} never arrived, {repeated}"),
            Self::NoneApplied(seq) => {
                write!(f, "{} had not arrived, so the server applied none", next(seq))
            }
            Self::QueueFull(seq) => {
                write!(f, "the queue was full, so the server dropped {}", next(seq))
            }
            Self::Batched([first, last]) => {
                write!(f, "the server applied inputs {first} to {last} at once")
            }
            Self::Repeated(seq) => write!(f, "input {seq} had not arrived, {repeated}"),
            Self::Merged(seq) => write!(
                f,
                "the queue was long, so the server merged input {seq} with the one before"
            ),
            Self::OtherOwnInput => f.write_str("the server applied another input on this tick"),
            Self::WrongGuess(player) => write!(f, "it guessed player {player}'s input wrong"),
            Self::UnknownInput(player) => write!(f, "it could not know player {player}'s input"),
            Self::WrongField(player, Difference { path, left, right, .. }) => {
                let what = if path.is_empty() {
                    "input".into()
                } else {
                    format!("`{}`", field_name(path))
                };
                let [guess, truth] = [left, right].map(brief);
                write!(f, "it guessed {guess} for player {player}'s {what}, which was {truth}")
            }
            Self::GuessedPresent(player) => {
                write!(f, "it guessed that player {player} played on, but they had left")
            }
            Self::NoInputYet(player) => write!(f, "it had no input of player {player} yet"),
            Self::OtherView { drawn, granted } => {
                let tested =
                    granted.map_or("the present".to_owned(), |view| format!("tick {view}"));
                write!(
                    f,
                    "the server tested shots against {tested}, but the screen showed tick {drawn}"
                )
            }
            Self::Met { names: [one, other], event } => {
                let event = event.as_ref().map(|kind| format!(" ({:.40})", printable(kind)));
                write!(f, "{one} met {other}{}, {unforeseen}", event.unwrap_or_default())
            }
            Self::TookPart(names, more) => {
                let names = listed_and_more(names.iter().cloned(), *more);
                write!(f, "{names} took part, {unforeseen}")
            }
            Self::Message { sender, kind } => {
                let whose =
                    sender.map_or("its own".to_owned(), |player| format!("player {player}'s"));
                write!(f, "the server applied {whose} message `{}`", printable(kind))
            }
            Self::Joined(player) => write!(f, "player {player} joined"),
            Self::Left(player) => write!(f, "player {player} left"),
            Self::JoinOrLeave => f.write_str("a player joined or left"),
            Self::OnlyOnServer => f.write_str("something took part that only the server simulates"),
            Self::Stale(name, tick) => write!(
                f,
                "it took {name} from the snapshot of tick {tick}, and that had changed since"
            ),
            Self::Withheld(name, Withheld::Missing) => write!(f, "{name} was hidden from it"),
            Self::Withheld(name, Withheld::Private) => {
                write!(f, "{name} has private fields that it does not know")
            }
            Self::Withheld(name, Withheld::Deferred) => {
                write!(f, "{name} had changes that did not fit its bandwidth")
            }
            Self::PartialPast => {
                f.write_str("it rewound to snapshots that lacked what was hidden, or not yet sent")
            }
            Self::OtherStart => f.write_str("it went on from another state than the server's"),
            Self::Resync => {
                f.write_str("it had lost step with the server's queue, and started afresh")
            }
            Self::Desync(path, true) => write!(f, "a desync changed {}", field_name(path)),
            Self::Desync(path, false) => {
                write!(f, "the files show no cause for {}", field_name(path))
            }
            Self::KnownFailure => {
                f.write_str("the step does not reproduce, as an earlier one did not")
            }
            Self::RecordsMissing => f.write_str("the records that would tell why are missing"),
            Self::NotLogged => {
                f.write_str("it predicted something else, and its log does not say why")
            }
        }
    }
}

pub(crate) fn of_dodge(tick: Tick, gap: f64, is_caught_up: bool) -> String {
    let place = if is_caught_up { "where" } else { "short of where" };
    format!("on tick {tick} it passed {gap:.2} away, drawn {place} the server tests it")
}

pub(crate) fn of_unseen_hit(server: &Rewind) -> String {
    format!("it flew for only {} ticks", server.tick.since(server.fired) + 1)
}

pub(crate) fn of_denied_hit(seen: &Rewind, server: Option<Rewind>) -> String {
    let Some(server) = server else { return "the server never fired it".to_owned() };
    let miss =
        server.test.miss_distance().map(|gap| format!(", and it missed by {:.2}", gap.to_f64()));
    let miss = miss.filter(|_| !server.test.result.struck()).unwrap_or_default();
    match server.test.result {
        ShotResult::Saved => {
            "a shield or cover in the server's present saved the target".to_owned()
        }
        _ if server.test.view.is_none() && seen.test.view.is_some() => {
            format!("the server tested it against the present{miss}")
        }
        _ if server.clamped => format!("the server clamped its rewind{miss}"),
        ShotResult::Blocked => "it struck a shield on the server".to_owned(),
        ShotResult::Hit => "it hit someone else on the server".to_owned(),
        ShotResult::Flying => "the server removed it before it arrived".to_owned(),
        _ => format!("it left from another place or on another tick on the server{miss}"),
    }
}
