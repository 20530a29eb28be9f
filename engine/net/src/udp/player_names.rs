//! Sends the players' names from a host to each client, until it has acknowledged them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::replay::{Name, Record, RecordSink};
use crate::sim::PlayerId;

/// So many of the longest names fit a packet.
const NAMES_PER_PAGE: usize = 15;

/// The next names that a client lacks. Each has a number, in the order that they were given.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct NamePage(Vec<(u32, Name)>);

/// The name of each slot's latest named player.
#[derive(Default)]
pub(super) struct PlayerNames {
    names: BTreeMap<u32, Name>,
    recorded: u32,
}

impl PlayerNames {
    /// The number of the latest name, or 0.
    pub(super) fn latest(&self) -> u32 {
        self.names.last_key_value().map_or(0, |(number, _)| *number)
    }

    pub(super) fn name(&self, player: PlayerId) -> Option<&str> {
        self.names().find(|(named, _)| *named == player).map(|(_, name)| name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.names.values().map(|name| (name.player, &*name.text))
    }

    /// An empty text is no name.
    pub(super) fn add(&mut self, player: PlayerId, text: &str) {
        if !text.is_empty() {
            self.insert(self.latest().saturating_add(1), Name::new(player, text));
        }
    }

    fn insert(&mut self, number: u32, name: Name) {
        self.names.retain(|_, known| known.player.slot() != name.player.slot());
        self.names.insert(number, name);
    }

    fn after(&self, known: u32) -> impl Iterator<Item = (u32, Name)> {
        let unknown = self.names.range(known..).filter(move |(number, _)| **number > known);
        unknown.map(|(number, name)| (*number, name.clone()))
    }

    /// What to send to a client that has the names up to `known`, if it lacks any.
    pub(super) fn page(&self, known: u32) -> Option<NamePage> {
        (known < self.latest()).then(|| NamePage(self.after(known).take(NAMES_PER_PAGE).collect()))
    }

    pub(super) fn read(&mut self, NamePage(names): NamePage) {
        for (number, name) in names {
            if number > self.latest() {
                self.insert(number, Name::new(name.player, &name.text));
            }
        }
    }

    /// Records the names that have come since the last call.
    pub(super) fn record(&mut self, recorder: &mut dyn RecordSink) {
        self.after(self.recorded).for_each(|(_, name)| recorder.record(Record::Name(name)));
        self.recorded = self.latest();
    }
}

#[cfg(test)]
mod tests {
    use super::super::message::{ServerMessage, encode, is_well_formed};
    use super::*;

    #[test]
    fn the_longest_names_of_a_full_server_arrive_in_pages_that_fit_a_packet() {
        let (mut host, mut client) = (PlayerNames::default(), PlayerNames::default());
        let players = || (0..=u8::MAX).map(|slot| PlayerId::new(slot).successor());
        players().for_each(|player| host.add(player, &"é".repeat(100)));
        while let Some(page) = host.page(client.latest()) {
            let repeat = host.page(client.latest()).unwrap();
            assert!(is_well_formed(
                &[vec![0x75; 24], encode(&ServerMessage::Names(repeat))].concat()
            ));
            client.read(page);
        }
        assert!(players().all(|player| client.name(player) == Some(&*"é".repeat(32))));
    }

    #[test]
    fn a_page_that_comes_late_does_not_bring_a_leaver_back() {
        let (mut host, mut client) = (PlayerNames::default(), PlayerNames::default());
        let (leaver, newcomer) = (PlayerId::new(0), PlayerId::new(0).successor());
        host.add(leaver, "gone");
        let late = host.page(0).unwrap();
        host.add(newcomer, "here");
        client.read(host.page(0).unwrap());
        client.read(late);
        assert_eq!([leaver, newcomer].map(|player| client.name(player)), [None, Some("here")]);
    }
}
