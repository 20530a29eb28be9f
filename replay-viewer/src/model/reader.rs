//! Reads the ticks that are on screen. A damaged chunk leaves a message and a blank.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use retick::internal::analysis::{Index, Track};
use retick::internal::replay::{Peer, Replay, ReplayError, VersionId};
use retick::internal::scene::{Scene, Sprite};
use retick::schema::{Flat, printable};
use retick::{Entity, Tick};

use crate::camera::{Place, place_of};

/// As of these, a tick is as it was first simulated, and as it was last.
pub(crate) const FIRST: VersionId = VersionId(0);
pub(crate) const LAST: VersionId = VersionId(u64::MAX);
/// How many states' positions stay in memory, for trails.
const KEPT_PLACES: usize = 256;

pub(crate) struct Reader {
    pub(crate) replay: Replay,
    pub(crate) damage: Option<String>,
    /// The game's own, or a guessed one.
    scene: Option<Arc<Scene>>,
    pub(crate) index: Index,
    places: BTreeMap<(Peer, Tick), BTreeMap<Entity, Place>>,
}

impl Reader {
    pub(crate) fn new(replay: Replay) -> Self {
        let scene = replay.header().scene.clone().map(Arc::new);
        let damage = scene.as_ref().and_then(|scene| scene.check(&replay.header().state).err());
        Self {
            index: Index::new(&replay),
            replay,
            damage: damage.map(|error| error.to_string()),
            scene,
            places: BTreeMap::new(),
        }
    }

    pub(crate) fn scene(&self) -> Option<Arc<Scene>> {
        self.scene.clone()
    }

    pub(crate) fn set_scene(&mut self, scene: Option<Arc<Scene>>) {
        (self.scene, self.places) = (scene, BTreeMap::new());
    }

    /// Gives nothing if the recording is damaged there.
    pub(crate) fn query<T: Default>(
        &mut self,
        query: impl FnOnce(&Index) -> Result<T, ReplayError>,
    ) -> T {
        query(&self.index)
            .map_err(|error| self.damage = Some(error.to_string()))
            .unwrap_or_default()
    }

    /// Gives nothing if the machine's recording is missing or damaged there.
    pub(crate) fn read<T: Default>(
        &mut self,
        peer: Peer,
        read: impl FnOnce(&Track) -> Result<T, ReplayError>,
    ) -> T {
        self.query(|index| index.track(peer).map_or_else(|| Ok(T::default()), |track| read(&track)))
    }

    /// What the hints do not name as an entity goes by its path, so that it can be selected too.
    pub(crate) fn sprites(&self, state: &Flat) -> Vec<Sprite> {
        let schema = &self.replay.header().state;
        let mut sprites =
            self.scene.as_ref().map_or(Vec::new(), |scene| scene.sprites(schema, state));
        for Sprite { entity, path, .. } in &mut sprites {
            let hash = || BuildHasherDefault::<DefaultHasher>::new().hash_one(&*path);
            entity.get_or_insert_with(|| Entity::of("", hash() as i64));
        }
        sprites
    }

    /// Each of the scene's readouts, as its label and its value.
    pub(crate) fn readouts(&self, state: &Flat) -> Vec<String> {
        let state = self.replay.header().state.value_ref(state);
        let fields = self.scene.iter().flat_map(|scene| scene.readout_fields());
        let text = |(label, field)| {
            Some(format!("{} {}", printable(label), state.get(&field)?.to_value()))
        };
        fields.filter_map(text).collect()
    }

    /// An entity that is known by a hash goes by its path.
    pub(crate) fn name_of(&self, sprite: &Sprite) -> String {
        match sprite.entity {
            Some(Entity::Other { id, .. }) if i32::try_from(id).is_err() => sprite.path.to_string(),
            entity => self.replay.header().state.entity_name(entity.unwrap_or(Entity::World)),
        }
    }

    /// Where the machine first had each entity that is in play on `tick`.
    pub(crate) fn places(&mut self, peer: Peer, tick: Tick) -> &BTreeMap<Entity, Place> {
        if !self.places.contains_key(&(peer, tick)) {
            if self.places.len() == KEPT_PLACES {
                // Those of the trails on screen stay, so that no frame has to read them all again.
                self.places.retain(|(_, kept), _| kept.0.abs_diff(tick.0) < KEPT_PLACES as u32 / 8);
            }
            let sight = self.read(peer, |track| track.sight(tick, FIRST));
            let sprites = sight.map_or(Vec::new(), |sight| self.sprites(&sight.drawn));
            let present = sprites.iter().filter(|sprite| sprite.present);
            let places = present.filter_map(|sprite| Some((sprite.entity?, place_of(sprite))));
            self.places.insert((peer, tick), places.collect());
        }
        &self.places[&(peer, tick)]
    }
}
