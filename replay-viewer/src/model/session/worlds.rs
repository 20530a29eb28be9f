//! Reads the worlds at the playhead: what each machine had, and where the others had it.

use std::sync::Arc;

use retick::internal::analysis::Sight;
use retick::internal::replay::{Peer, VersionId};
use retick::math::Fx;
use retick::{Entity, Tick};

use super::{Alignment, Session};
use crate::camera::{Place, place_of};
use crate::model::guess::Guess;
use crate::model::reader::{FIRST, LAST};
use crate::model::stage::{Layers, World};

/// A trail has so many points, so many ticks apart.
const TRAIL: (u32, u32) = (8, 4);
/// In a larger crowd, reading the earlier states for a trail would take many frames.
const MAX_TRAILED: usize = 5000;

/// All that the worlds depend on, apart from the replay and its scene.
#[derive(PartialEq)]
pub(in crate::model) struct WorldsKey {
    panes: Vec<(Peer, f64, VersionId)>,
    focus: Peer,
    layers: Layers,
    entity: Option<Entity>,
    is_playing: bool,
    has_leapt: bool,
}

impl Session {
    /// Draws by the guess as it is now.
    pub(crate) fn apply_guess(&mut self) {
        self.reader.set_scene(self.guess.as_ref().and_then(Guess::scene).map(Arc::new));
        self.staged = None;
    }

    /// Whether it is too early to say that there is nothing to draw.
    pub(crate) fn is_guessing(&self) -> bool {
        self.guessing.is_open() && self.guess.is_none()
    }

    /// A client shows what it first predicted. Peers show what they settled on,
    /// unless they are lined up by the moment.
    pub(crate) fn version_of(&self, peer: Peer) -> VersionId {
        match (self.as_of.filter(|_| peer == self.focus), peer, self.alignment) {
            (Some(version), ..) => version,
            (_, Peer::Client(_), _) | (.., Alignment::Moment) => FIRST,
            _ => LAST,
        }
    }

    /// The world of each pane. A large one takes long to read, so the last are kept.
    pub(crate) fn worlds(&mut self) -> Arc<[World]> {
        let pane = |&peer: &Peer| (peer, self.moment_of(peer), self.version_of(peer));
        let key = WorldsKey {
            panes: self.panes.iter().map(pane).collect(),
            focus: self.focus,
            layers: self.layers,
            entity: self.entity,
            is_playing: self.playhead.is_playing(),
            has_leapt: self.has_leapt(),
        };
        let kept = self.staged.take().filter(|(kept, _)| *kept == key);
        let staged = kept.unwrap_or_else(|| (key, self.read_worlds().into()));
        self.staged.insert(staged).1.clone()
    }

    fn read_worlds(&mut self) -> Vec<World> {
        let mut worlds: Vec<_> = self.panes.clone().into_iter().map(|p| self.world(p)).collect();
        if self.layers.ghosts {
            let own_truth =
                self.own_truth().map(|sight| World::of(&self.reader, self.focus, Some(sight)));
            for host in 0..worlds.len() {
                let is_truth = |world: &World| {
                    let shown = world.sight.as_ref().and_then(|sight| sight.version);
                    !matches!(world.peer, Peer::Client(_))
                        && world.attempts.last().is_none_or(|last| Some(last.id) == shown)
                };
                let others = worlds.iter().filter(|other| other.peer != worlds[host].peer);
                let others = others.map(|other| (other, is_truth(other)));
                let others = others.chain(own_truth.iter().map(|truth| (truth, true)));
                let ghosts =
                    others.flat_map(|(other, is_truth)| other.ghosts_in(&worlds[host], is_truth));
                let smoothed = worlds[host].smoothed().filter(|_| !self.playhead.is_playing());
                worlds[host].ghosts = ghosts.chain(smoothed).collect();
            }
        }
        worlds
    }

    /// With no machine beside it, a client is held against the snapshot that it got.
    pub(super) fn is_alone(&self) -> bool {
        self.panes == [self.focus] && matches!(self.focus, Peer::Client(_))
    }

    /// That snapshot, if the focus [is alone](Self::is_alone).
    pub(crate) fn own_truth(&mut self) -> Option<Sight> {
        let (tick, is_alone) = (self.tick_of(self.focus), self.is_alone());
        is_alone.then(|| self.reader.read(self.focus, |track| track.given(tick)))?
    }

    fn world(&mut self, peer: Peer) -> World {
        let (moment, tick, as_of) =
            (self.moment_of(peer), self.tick_of(peer), self.version_of(peer));
        let mut sight = self.reader.query(|index| index.sight(peer, tick, as_of));
        if sight.is_none() && self.header().shared {
            sight =
                (1..8).find_map(|back| self.reader.read(peer, |track| track.given(tick - back)));
        }
        if let Some(sight) = sight.as_mut().filter(|_| moment.fract() > 0.0)
            && let Some(next) = self.reader.read(peer, |track| track.sight(tick + 1, as_of))
        {
            self.blend(sight, &next, Fx::from_f64(moment.fract()));
        }
        let mut world = World::of(&self.reader, peer, sight);
        if self.has_leapt() {
            return world;
        }
        world.attempts = self.reader.read(peer, |track| track.attempts(tick..=tick));
        if self.layers.trails && world.sprites.len() <= MAX_TRAILED {
            world.trails = self.trails(&world, tick);
        }
        world
    }

    fn blend(&self, sight: &mut Sight, next: &Sight, fraction: Fx) {
        sight.drawn = self.header().state.blend(&sight.drawn, &next.drawn, fraction);
        for drawn in sight.projectiles.iter_mut().flatten() {
            if let Some(later) = next.projectiles.iter().flatten().find(|d| d.shot == drawn.shot) {
                drawn.body.center = drawn.body.center.lerp(later.body.center, fraction);
            }
        }
    }

    /// The recent ways of the players and the selected entity, newest first, while they were in play.
    fn trails(&mut self, world: &World, tick: Tick) -> Vec<(Entity, Vec<Place>)> {
        let is_traced = |entity| matches!(entity, Entity::Player(_)) || Some(entity) == self.entity;
        let traced = world.sprites.iter().filter(|sprite| sprite.present);
        let traced =
            traced.filter_map(|s| Some((s.entity.filter(|&e| is_traced(e))?, vec![place_of(s)])));
        let mut trails: Vec<_> = traced.collect();
        if trails.is_empty() {
            return trails;
        }
        let ((points, spacing), newest) = (TRAIL, tick.0.saturating_sub(1));
        for back in (0..points).take_while(|back| back * spacing <= newest) {
            let places = self.reader.places(world.peer, Tick((newest / spacing - back) * spacing));
            for (entity, trail) in trails.iter_mut().filter(|(_, t)| t.len() == back as usize + 1) {
                trail.extend(places.get(entity));
            }
        }
        trails
    }
}
