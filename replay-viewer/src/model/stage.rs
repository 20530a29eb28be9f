//! Reads the worlds at the playhead: what each machine had, and where the others had it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use retick::internal::analysis::{Attempt, Sight, Withheld};
use retick::internal::replay::{Drawn, Peer, VersionId};
use retick::internal::scene::{Scene, Sprite};
use retick::internal::sim::Scope;
use retick::math::{Circle, Fx, Vec2, Vec3};
use retick::{Entity, Tick};

use super::reader::Reader;
use super::session::{Alignment, Session};
use crate::camera::{Camera, Place, View, distance, place_of};
use crate::canvas::Lens;

/// As of these, a tick is as it was first simulated, and as it was last.
pub(crate) const FIRST: VersionId = VersionId(0);
pub(crate) const LAST: VersionId = VersionId(u64::MAX);
/// A trail has so many points, so many ticks apart.
const TRAIL: (u32, u32) = (8, 4);
/// In a larger crowd, reading the earlier states for a trail would take many frames.
const MAX_TRAILED: usize = 5000;
/// How many ghosts of one machine a world shows.
const MAX_GHOSTS: usize = 2000;

/// What is drawn besides the worlds themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Layers {
    pub(crate) ghosts: bool,
    pub(crate) trails: bool,
    pub(crate) is_overlaid: bool,
}

impl Default for Layers {
    fn default() -> Self {
        Self { ghosts: true, trails: true, is_overlaid: false }
    }
}

/// The camera that all worlds share.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Framing {
    /// Without one, the whole scene is in view.
    pub(crate) camera: Option<Camera>,
    pub(crate) is_following: bool,
    /// Whether to zoom in on what is followed, once its size is known.
    is_closing_in: bool,
}

impl Framing {
    pub(crate) fn closing_in() -> Self {
        Self { camera: None, is_following: true, is_closing_in: true }
    }

    /// Closing in shows `share` of the scene's width round the subject, or if that is more,
    /// the reach that it comes with.
    pub(crate) fn aim<'a>(
        &mut self,
        (scene, view): (&'a Scene, View),
        subject: Option<(Place, f64)>,
        share: f64,
    ) -> Lens<'a> {
        let mut camera = self.camera.unwrap_or_else(|| Camera::fit(scene, view));
        if let Some((center, reach)) = subject.filter(|_| self.is_following) {
            if std::mem::take(&mut self.is_closing_in) {
                let [min, max] = scene.bounds();
                camera = Camera::around(center, ((max[0] - min[0]).abs() * share).max(reach));
            }
            camera.center = center;
            self.camera = Some(camera);
        }
        Lens { scene, view, camera }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GhostKind {
    Authoritative,
    Predicted,
    OnScreen,
    /// The server had it, and had not told this client.
    Hidden,
}

/// Where another machine, or the screen, had an entity.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ghost {
    pub(crate) kind: GhostKind,
    pub(crate) peer: Peer,
    pub(crate) entity: Entity,
    pub(crate) center: Place,
    pub(crate) radius: f64,
    /// Where this world has it.
    pub(crate) own: Option<Place>,
    /// Whether both simulated it for the same tick, so that the gap is a mistake and not a delay.
    pub(crate) is_error: bool,
}

/// One machine's world.
pub(crate) struct World {
    pub(crate) peer: Peer,
    /// Absent where the machine recorded nothing.
    pub(crate) sight: Option<Sight>,
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) sprites: Vec<Sprite>,
    pub(crate) ghosts: Vec<Ghost>,
    pub(crate) trails: Vec<(Entity, Vec<Place>)>,
}

impl World {
    pub(crate) fn of(reader: &Reader, peer: Peer, sight: Option<Sight>) -> Self {
        let mut sprites = sight.as_ref().map_or(Vec::new(), |sight| reader.sprites(&sight.drawn));
        if let Some(Sight { projectiles: Some(drawn), .. }) = &sight {
            place_projectiles(&mut sprites, peer, drawn);
        }
        let (attempts, ghosts, trails) = Default::default();
        Self { peer, sight, attempts, sprites, ghosts, trails }
    }

    pub(crate) fn sprite(&self, entity: Entity) -> Option<&Sprite> {
        self.sprites.iter().find(|sprite| sprite.entity == Some(entity))
    }

    fn simulates(&self, entity: Entity) -> bool {
        self.sight
            .as_ref()
            .is_some_and(|s| s.scope.contains(entity) && !matches!(s.scope, Scope::Aim(_)))
    }

    /// This world's entities as ghosts in `host`.
    fn haunt(&self, host: &Self, is_truth: bool) -> Vec<Ghost> {
        let (Some(own), Some(hosts)) = (&self.sight, &host.sight) else { return Vec::new() };
        if own.drawn == hosts.drawn && own.projectiles == hosts.projectiles {
            return Vec::new();
        }
        let places: HashMap<_, _> = host.sprites.iter().map(|s| (s.entity, place_of(s))).collect();
        let ghost = |sprite: &Sprite| {
            let (entity, place) = (sprite.entity?, places.get(&sprite.entity).copied());
            let is_shared = self.simulates(entity) && host.simulates(entity);
            let is_withheld = [own, hosts].iter().any(|sight| {
                sight.withheld.get(&entity).is_some_and(|why| *why != Withheld::Private)
            });
            let is_error = is_shared && own.tick == hosts.tick && !is_withheld;
            let kind = match self.simulates(entity) {
                true if is_truth && is_withheld && place.is_none() => GhostKind::Hidden,
                true if is_truth => GhostKind::Authoritative,
                true => GhostKind::Predicted,
                false => GhostKind::OnScreen,
            };
            // Every shot in flight is somewhere else on every screen, which tells nothing.
            let matters = is_error || sprite.present && !matches!(entity, Entity::Shot(_));
            let (peer, center, radius) = (self.peer, place_of(sprite), sprite.radius);
            (matters && place != Some(center)).then_some(Ghost {
                kind,
                peer,
                entity,
                center,
                radius,
                own: place,
                is_error,
            })
        };
        self.sprites.iter().filter_map(ghost).take(MAX_GHOSTS).collect()
    }

    /// The player's body, where smoothing drew it elsewhere than it was predicted.
    fn smoothed(&self) -> Option<Ghost> {
        let (Circle { center, radius }, peer) = (self.sight.as_ref()?.body?, self.peer);
        let (entity, center, radius) = (peer.player()?.into(), point(center), radius.to_f64());
        let own = place_of(self.sprite(entity)?);
        let (kind, is_apart) = (GhostKind::OnScreen, distance(own, center) > radius / 20.0);
        is_apart.then_some(Ghost {
            kind,
            peer,
            entity,
            center,
            radius,
            own: Some(own),
            is_error: false,
        })
    }
}

/// Moves other players' shots to where the screen drew them, and drops those that it did not.
fn place_projectiles(sprites: &mut Vec<Sprite>, peer: Peer, drawn: &[Drawn]) {
    let drawn: BTreeMap<_, _> = drawn.iter().map(|drawn| (drawn.shot, drawn.body.center)).collect();
    sprites.retain_mut(|sprite| match sprite.entity {
        Some(Entity::Shot(shot)) if Some(shot.owner()) != peer.player() => drawn
            .get(&shot)
            .map(|&center| sprite.center = [center.x.to_f64(), center.y.to_f64()])
            .is_some(),
        _ => true,
    });
}

pub(crate) fn point_in_space(vector: Vec3) -> Place {
    [vector.x, vector.y, vector.z].map(Fx::to_f64)
}

pub(crate) fn point(vector: Vec2) -> Place {
    [vector.x.to_f64(), vector.y.to_f64(), 0.0]
}

/// All that the worlds depend on, apart from the replay and its scene.
#[derive(PartialEq)]
pub(super) struct Setting {
    panes: Vec<(Peer, f64, VersionId)>,
    focus: Peer,
    layers: Layers,
    entity: Option<Entity>,
    is_playing: bool,
    has_leapt: bool,
}

impl Session {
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
        let setting = Setting {
            panes: self.panes.iter().map(pane).collect(),
            focus: self.focus,
            layers: self.layers,
            entity: self.entity,
            is_playing: self.playhead.is_playing(),
            has_leapt: self.has_leapt(),
        };
        let kept = self.staged.take().filter(|(kept, _)| *kept == setting);
        let staged = kept.unwrap_or_else(|| (setting, self.read_worlds().into()));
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
                    others.flat_map(|(other, is_truth)| other.haunt(&worlds[host], is_truth));
                let smoothed = worlds[host].smoothed().filter(|_| !self.playhead.is_playing());
                worlds[host].ghosts = ghosts.chain(smoothed).collect();
            }
        }
        worlds
    }

    /// With no machine beside it, a client is held against the snapshot that it got.
    pub(crate) fn own_truth(&mut self) -> Option<Sight> {
        let tick = self.tick_of(self.focus);
        let is_alone = self.panes == [self.focus] && matches!(self.focus, Peer::Client(_));
        is_alone.then(|| self.reader.read(self.focus, |track| track.given(tick)))?
    }

    fn world(&mut self, peer: Peer) -> World {
        let (moment, tick, as_of) =
            (self.moment_of(peer), self.tick_of(peer), self.version_of(peer));
        let mut sight = self.reader.sight(peer, tick, as_of);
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
