//! Reads the ticks that are on screen. A damaged chunk leaves a message and a blank.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use retick::analysis::{self, Flight, Track};
use retick::replay::{Peer, Replay, ReplayError};
use retick::scene::{Point, Sprite};
use retick::schema::Flat;
use retick::{Entity, Tick};

/// How many machines' chunks stay in memory.
const KEPT_TRACKS: usize = 4;
/// How many states' positions stay in memory, for trails.
const KEPT_PLACES: usize = 256;

pub(crate) struct Reader {
    pub(crate) replay: Replay,
    pub(crate) damage: Option<String>,
    /// The one used last is at the back.
    tracks: Vec<Track>,
    places: BTreeMap<(Peer, Tick), BTreeMap<Entity, Point>>,
}

impl Reader {
    pub(crate) fn new(replay: Replay) -> Self {
        Self { replay, damage: None, tracks: Vec::new(), places: BTreeMap::new() }
    }

    fn take(&mut self, peer: Peer) -> Option<Track> {
        match self.tracks.iter().position(|track| track.timeline().peer() == peer) {
            Some(position) => Some(self.tracks.remove(position)),
            None => self.replay.timeline(peer).map(Track::new),
        }
    }

    fn keep(&mut self, track: Track) {
        self.tracks.push(track);
        self.tracks.drain(..self.tracks.len().saturating_sub(KEPT_TRACKS));
    }

    /// Gives nothing if the machine's recording is missing or damaged there.
    pub(crate) fn read<T: Default>(
        &mut self,
        peer: Peer,
        read: impl FnOnce(&mut Track) -> Result<T, ReplayError>,
    ) -> T {
        let Some(mut track) = self.take(peer) else { return T::default() };
        let result = read(&mut track);
        self.keep(track);
        result.unwrap_or_else(|error| {
            self.damage = Some(error.to_string());
            T::default()
        })
    }

    pub(crate) fn flights(&mut self, client: Peer, ticks: RangeInclusive<Tick>) -> Vec<Flight> {
        let Some(mut server) = self.take(Peer::Server) else { return Vec::new() };
        let flights = self.read(client, |client| analysis::flights(&mut server, client, ticks));
        self.keep(server);
        flights
    }

    pub(crate) fn sprites(&self, state: &Flat) -> Vec<Sprite> {
        let header = self.replay.header();
        header.scene.as_ref().map_or(Vec::new(), |scene| scene.sprites(&header.state, state))
    }

    /// Where the machine first had each entity that is in play on `tick`.
    pub(crate) fn places(&mut self, peer: Peer, tick: Tick) -> &BTreeMap<Entity, Point> {
        if !self.places.contains_key(&(peer, tick)) {
            if self.places.len() == KEPT_PLACES {
                // Those of the trails on screen stay, so that no frame has to read them all again.
                self.places.retain(|(_, kept), _| kept.0.abs_diff(tick.0) < KEPT_PLACES as u32 / 8);
            }
            let sight = self.read(peer, |track| track.sight(tick, super::stage::FIRST));
            let sprites = sight.map_or(Vec::new(), |sight| self.sprites(&sight.drawn));
            let present = sprites.iter().filter(|sprite| sprite.present);
            let places = present.filter_map(|sprite| Some((sprite.entity?, sprite.center)));
            self.places.insert((peer, tick), places.collect());
        }
        &self.places[&(peer, tick)]
    }
}
