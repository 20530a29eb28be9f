//! Guesses which unpredicted entity took part in a step without a `touch` to say so.

use std::collections::BTreeSet;

use crate::scene::Scene;
use crate::schema::{Flat, Path, Schema, Value};
use crate::sim::{Entity, Scope};

/// What is further away than this part of the scene's diagonal is not thought to have touched.
const REACH: f64 = 0.08;

/// What games call the field that says where a thing is, with the likeliest first.
pub const POSITION_NAMES: [&str; 9] =
    ["position", "translation", "pos", "location", "loc", "center", "centre", "origin", "coords"];

/// One step as a client and the server saw it.
pub(crate) struct Surroundings<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) scene: Option<&'a Scene>,
    pub(crate) client_start: &'a Flat,
    /// The server's state of two ticks ago, if the file has that.
    pub(crate) server_before: Option<&'a Flat>,
    pub(crate) server_start: &'a Flat,
    pub(crate) server_end: &'a Flat,
}

impl Surroundings<'_> {
    /// The likeliest of the entities that the client had wrong, and that are `foreign` to the desync.
    pub(crate) fn likeliest(
        &self,
        victim: Entity,
        is_foreign: impl Fn(Entity) -> bool,
    ) -> Option<Entity> {
        let (before, start, end) = (self.server_before, self.server_start, self.server_end);
        let fields = |one: &Flat, other: &Flat| {
            let mut fields = BTreeSet::new();
            self.schema.spots([one, other], &Scope::All, &mut |spot| {
                fields.extend(is_foreign(spot.entity).then(|| (spot.entity, spot.group.clone())));
            });
            fields
        };
        let changed = fields(start, end);
        let wrong = &fields(self.client_start, start) | &changed;
        let candidates: BTreeSet<_> = wrong.iter().map(|(entity, _)| *entity).collect();

        // The nearest, among things that have a place.
        let places = [start, end].map(|state| self.places(state)).concat();
        let place_of =
            |entity| places.iter().filter(move |(own, _)| *own == entity).map(|(_, place)| *place);
        let distance = |entity| {
            let pairs = place_of(entity).flat_map(|a| place_of(victim).map(move |b| (a, b)));
            pairs
                .map(|(a, b)| (0..3).map(|i| (a[i] - b[i]).powi(2)).sum::<f64>().sqrt())
                .reduce(f64::min)
        };
        let reach = self.scene.map_or(f64::INFINITY, |scene| {
            let [[left, top], [right, bottom]] = scene.bounds();
            REACH * (right - left).hypot(bottom - top)
        });
        let near = candidates
            .iter()
            .filter_map(|&entity| Some((entity, distance(entity).filter(|d| *d <= reach)?)));
        let nearest = near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(entity, _)| entity);

        // Else one to which something happened that does not happen on every tick, as a timer's change does.
        nearest.or_else(|| {
            let routine =
                before.map_or_else(BTreeSet::new, |before| &fields(before, start) & &changed);
            let news = changed.difference(&routine).chain(wrong.difference(&routine));
            news.map(|(entity, _)| *entity).find(|&entity| distance(entity).is_none())
        })
    }

    fn places(&self, state: &Flat) -> Vec<(Entity, [f64; 3])> {
        let value = self.schema.value(state);
        let entities = self.schema.entities(state).into_iter();
        entities.filter_map(|(entity, path)| Some((entity, place(value.get(&path)?)?))).collect()
    }
}

/// Where a thing is, by the names that games give to that.
fn place(thing: &Value) -> Option<[f64; 3]> {
    let field = |value: &'_ Value, name: &str| value.get(&Path::default().field(name)).cloned();
    let point = POSITION_NAMES.iter().find_map(|name| field(thing, name));
    let point = point.as_ref().unwrap_or(thing);
    let axis = |(position, name)| {
        field(point, name).as_ref().or_else(|| point.get(&Path::default().item(position)))?.to_f64()
    };
    let [x, y, z] = [(0, "x"), (1, "y"), (2, "z")].map(axis);
    Some([x.or_else(|| point.to_f64())?, y.unwrap_or(0.0), z.unwrap_or(0.0)])
}
