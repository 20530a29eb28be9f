//! Tells a turn-based game's turns from leaves, and its undos from mispredictions.
//!
//! A recorder knows neither. It notes a leave whenever a player becomes absent, and a wrong
//! prediction whenever a tick runs again with other inputs.

use std::collections::{BTreeMap, BTreeSet};

use crate::replay::{Header, Mode, Version};
use crate::sim::{Commands, Origin, PlayerId, Tick};

/// The players who take turns: each has come back from an absence, or has handed over to another.
#[derive(Clone, Debug, Default)]
pub(crate) struct TurnTakers {
    absent_from: BTreeMap<PlayerId, Tick>,
    players: BTreeSet<PlayerId>,
}

impl TurnTakers {
    /// Takes one machine's versions in order.
    pub(crate) fn add(&mut self, header: &Header, version: &Version) {
        // The engine's own netcode records real joins and leaves.
        if header.is_of_simulation() {
            return;
        }
        let (tick, Commands { joins, leaves, .. }) = (version.tick, &version.commands);
        for &player in joins {
            if self.absent_from.get(&player).is_some_and(|&from| from < tick) {
                self.players.insert(player);
            }
        }
        for &player in leaves {
            self.absent_from.insert(player, tick);
            if !joins.is_empty() {
                self.players.insert(player);
            }
        }
    }

    pub(crate) fn contains(&self, player: PlayerId) -> bool {
        self.players.contains(&player)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.players.is_empty()
    }
}

/// Finds the rollbacks of a peer that never guesses an input, and so has nothing to correct.
#[derive(Default)]
pub(crate) struct Undos {
    last_tick: Option<Tick>,
    has_guessed: bool,
}

impl Undos {
    /// Takes one machine's versions in order. If this one follows an undo, gives the ticks undone.
    pub(crate) fn add(&mut self, header: &Header, version: &Version) -> Option<u32> {
        // A step that was stuck for a while is recorded again when it ends.
        version.outcome.as_ref()?;
        let last = self.last_tick.replace(version.tick).filter(|_| self.shows_all(header));
        self.has_guessed |= version.commands.inputs.iter().any(|it| it.origin == Origin::Guessed);
        last.map(|last| last.since(version.tick - 1)).filter(|&undone| undone > 0)
    }

    /// Whether [`Undos::add`] has given every rollback so far. In a log it does, whatever their cause.
    pub(crate) fn shows_all(&self, header: &Header) -> bool {
        header.imported || self.is_undoing(header)
    }

    /// Whether all the machine's rollbacks so far were undos. A log does not say what is a guess.
    pub(crate) fn is_undoing(&self, header: &Header) -> bool {
        let is_recorder = !header.is_of_simulation() && !header.imported;
        is_recorder && header.mode() == Mode::P2p && !self.has_guessed
    }
}
