//! What `retick import` prints when it is done.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use retick::internal::analysis::command;
use retick::internal::schema::printable;
use serde::Serialize;

use super::folder;
use super::notes::Notes;
use super::round::Imported;
use crate::words::{self, counted};

#[derive(Serialize)]
pub(super) struct Summary {
    folder: String,
    /// The folder of each round. With only one, it is `folder`.
    rounds: Vec<String>,
    /// What was added to each of the logs' ticks.
    tick_shift: i64,
    peers: Vec<Imported>,
    logs: Vec<Notes>,
    #[serde(skip)]
    commands: Vec<String>,
}

impl Summary {
    pub(super) fn new(output: &Path, tick_shift: i64, logs: Vec<(Vec<Imported>, Notes)>) -> Self {
        let (peers, logs): (Vec<_>, _) = logs.into_iter().unzip();
        let mut peers: Vec<_> = peers.into_iter().flatten().collect();
        peers.sort_by_key(|peer| peer.round);
        let rounds = match peers.last().map(|peer| peer.round) {
            Some(count @ 2..) => (1..=count).map(|round| folder::of_round(output, round)).collect(),
            _ => vec![output.to_owned()],
        };
        Self {
            folder: words::path(output),
            commands: rounds.iter().map(|round| command("explain", &[round], None, &[])).collect(),
            rounds: rounds.iter().map(|round| words::path(round)).collect(),
            tick_shift,
            peers,
            logs,
        }
    }

    /// Rounds are paired by their order, which is wrong if a log has missed the first.
    pub(super) fn has_uneven_rounds(&self) -> bool {
        let last: BTreeMap<_, _> = self.peers.iter().map(|peer| (peer.name, peer.round)).collect();
        last.values().any(|&round| round as usize != self.rounds.len())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wrote {} into {}.", counted(self.peers.len(), "replay"), self.folder)?;
        if let count @ 2.. = self.rounds.len() {
            write!(f, " The tick counter starts again, so there are {count} rounds.")?;
        }
        if self.tick_shift > 0 {
            write!(f, " The logs have ticks below 0, so {} is added to each.", self.tick_shift)?;
        }
        for peer in &self.peers {
            let Imported { name, log, first_tick, last_tick, .. } = peer;
            f.write_str("\n")?;
            if self.rounds.len() > 1 {
                write!(f, "round {}, ", peer.round)?;
            }
            write!(f, "{name}")?;
            if let Some(called) = peer.called.as_ref().filter(|it| **it != name.to_string()) {
                write!(f, " (`{:.40}`)", printable(called))?;
            }
            write!(f, ": ticks {first_tick} to {last_tick}")?;
            if peer.rollbacks > 0 {
                write!(f, " with {}", counted(peer.rollbacks, "rollback"))?;
            }
            write!(f, ", from {} of {log}", counted(peer.lines, "line"))?;
        }
        self.logs.iter().try_for_each(|notes| write!(f, "{notes}"))?;
        match &self.commands[..] {
            [only] => write!(f, "\n\nTo look for a desync: {only}"),
            all => write!(f, "\n\nTo look for a desync in each round:\n  {}", all.join("\n  ")),
        }
    }
}
