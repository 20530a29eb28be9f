//! One machine's world, the ghosts of the others in it, and the camera on it.

use std::collections::{BTreeMap, HashMap};

use retick::Entity;
use retick::internal::analysis::{Attempt, Sight, Withheld};
use retick::internal::replay::{Drawn, Peer};
use retick::internal::scene::{Scene, Sprite};
use retick::internal::sim::Scope;
use retick::math::{Circle, Fx, Vec2, Vec3};

use super::reader::Reader;
use crate::camera::{Camera, Place, View, distance, place_of};
use crate::canvas::Lens;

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

    pub(crate) fn placed(camera: Camera, is_following: bool) -> Self {
        Self { camera: Some(camera), is_following, is_closing_in: false }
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
        Self { peer, sight, sprites, attempts: vec![], ghosts: vec![], trails: vec![] }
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
    pub(super) fn ghosts_in(&self, host: &Self, is_truth: bool) -> Vec<Ghost> {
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
            let ghost = Ghost { kind, peer, entity, center, radius, own: place, is_error };
            (matters && place != Some(center)).then_some(ghost)
        };
        self.sprites.iter().filter_map(ghost).take(MAX_GHOSTS).collect()
    }

    /// The player's body, where smoothing drew it elsewhere than it was predicted.
    pub(super) fn smoothed(&self) -> Option<Ghost> {
        let (Circle { center, radius }, peer) = (self.sight.as_ref()?.body?, self.peer);
        let (entity, center, radius) = (peer.player()?.into(), point(center), radius.to_f64());
        let own = place_of(self.sprite(entity)?);
        let (kind, is_apart) = (GhostKind::OnScreen, distance(own, center) > radius / 20.0);
        let ghost = Ghost { kind, peer, entity, center, radius, own: Some(own), is_error: false };
        is_apart.then_some(ghost)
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
