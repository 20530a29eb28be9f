//! Keeps the players' names, in memory that the number of slots bounds.

use std::collections::BTreeMap;

use crate::replay::Name;
use crate::sim::PlayerId;

/// The name of each slot's latest named player.
#[derive(Clone, Default)]
pub(super) struct PlayerNames(BTreeMap<u8, Name>);

impl PlayerNames {
    pub(super) fn insert(&mut self, name: &Name) {
        self.0.insert(name.player.slot(), name.clone());
    }

    pub(super) fn name(&self, player: PlayerId) -> Option<&str> {
        self.iter().find(|(named, _)| *named == player).map(|(_, name)| name)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.0.values().map(|name| (name.player, &*name.text))
    }

    /// Takes them all out, unless there are none.
    pub(super) fn take(&mut self) -> Option<Vec<Name>> {
        (!self.0.is_empty()).then(|| std::mem::take(&mut self.0).into_values().collect())
    }
}
