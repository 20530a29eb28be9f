//! A field in which machines differ, and how such fields are found.

use std::collections::BTreeMap;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::replay::{Header, Peer};
use crate::schema::{Difference, Flat, Path, Schema, Spot, Value, Widening};
use crate::sim::{Entity, Scope};

/// How many fields a finding lists.
pub(crate) const MAX_FIELDS: usize = 16;

/// A field, and what each machine had in it. It serialises as `path` and `values`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Field {
    /// Where it is in the first machine's state, or else in that of one that has it.
    pub path: Path,
    /// The entity that it belongs to.
    pub entity: Entity,
    /// That entity's id, if it is an item of a list or map.
    pub(crate) id: Option<Box<Value>>,
    /// Its name, if it has a cosmetic field `Name`, as Bevy's entities do.
    #[serde(default)]
    pub(crate) name: Option<Box<Value>>,
    /// `None` where a machine has no such field. One that ran a step twice appears twice. There
    /// are none if a diagnosis names the field, and the machine's records of that tick are not here.
    pub values: Vec<(Peer, Option<Value>)>,
}

impl Field {
    pub(crate) fn between([left, right]: [Peer; 2], difference: Difference) -> Self {
        let values = vec![(left, difference.left), (right, difference.right)];
        Self { path: difference.path, entity: difference.entity, id: None, name: None, values }
    }

    /// One that lies in no entity.
    pub(crate) fn of_world(path: Path, values: Vec<(Peer, Option<Value>)>) -> Self {
        Self { path, entity: Entity::World, id: None, name: None, values }
    }

    /// Gives the first machine's value to those of `peers` that are not listed with another.
    pub(crate) fn add_agreeing(&mut self, peers: impl Iterator<Item = Peer>) {
        let unlisted = peers.filter(|peer| self.values.iter().all(|(own, _)| own != peer));
        let agreeing: Vec<_> = unlisted.map(|peer| (peer, self.values[0].1.clone())).collect();
        self.values.extend(agreeing);
        self.values.sort_by_key(|(peer, _)| *peer);
    }

    /// Gives it its entity's name, from the first of `states` that has one.
    pub(crate) fn find_name<'a>(
        &mut self,
        schema: &Schema,
        mut states: impl Iterator<Item = &'a Flat>,
    ) {
        let holders = std::iter::successors(Some(self.path.clone()), Path::parent);
        let mut paths = holders.map(|holder| holder.field("Name"));
        let Some(path) = paths.find(|path| schema.is_cosmetic(path)) else { return };
        let name = |state| Some(schema.value_ref(state).get(&path)?.to_value().present().clone());
        self.name = states
            .find_map(|it| name(it).filter(|name| matches!(name, Value::Text(_))))
            .map(Box::new);
    }

    /// Gives each of `fields` its entity's id, from the first of `states` that has the entity.
    pub(crate) fn identify<'a>(
        fields: impl Iterator<Item = &'a mut Self>,
        schema: &Schema,
        states: impl IntoIterator<Item = &'a Flat>,
    ) {
        let mut open: Vec<_> = fields.filter(|field| field.entity != Entity::World).collect();
        for state in states {
            if open.is_empty() {
                break;
            }
            let ids = schema.entity_ids(state, &open.iter().map(|field| field.entity).collect());
            open.iter_mut()
                .for_each(|field| field.id = ids.get(&field.entity).cloned().map(Box::new));
            open.retain(|field| field.id.is_none());
        }
    }
}

pub(crate) struct Values<'a>(pub(crate) &'a [(Peer, Option<Value>)]);

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            [(peer, first), (same, second)] if peer == same => {
                out.collect_map([(peer.to_string(), first), (format!("{peer} again"), second)])
            }
            values => out.collect_map(values.iter().map(|(peer, value)| (peer, value))),
        }
    }
}

serde_in_two_forms!(Field);

impl Field {
    fn serialize_readably<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("path", &self.path)?;
        map.serialize_entry("values", &Values(&self.values))?;
        map.end()
    }
}

/// A differing field, with what groups it with others.
pub(crate) struct Located {
    pub(crate) field: Field,
    /// Its path with `[]` for every position and key.
    pub(crate) group: Path,
    pub(crate) reordered: bool,
}

/// The `wanted` fields in which any state differs from the first, within the scopes of both.
pub(crate) fn fields_among(
    schema: &Schema,
    states: &[(Peer, Flat, Scope)],
    wanted: &dyn Fn(&Spot<'_>) -> bool,
) -> Vec<Located> {
    let Some(((first, reference, own), others)) = states.split_first() else { return Vec::new() };
    let mut fields: Vec<Located> = Vec::new();
    let mut known = BTreeMap::<_, usize>::new();
    for (peer, state, scope) in others {
        schema.spots([reference, state], scope, &mut |spot| {
            if !own.contains(spot.entity) || !wanted(&spot) {
                return;
            }
            let difference = spot.difference();
            match known.get(&(difference.entity, difference.path.clone())) {
                Some(&position) => fields[position].field.values.push((*peer, difference.right)),
                None => {
                    known.insert((difference.entity, difference.path.clone()), fields.len());
                    let (group, reordered) = (spot.group.clone(), difference.reordered);
                    fields.push(Located {
                        field: Field::between([*first, *peer], difference),
                        group,
                        reordered,
                    });
                }
            }
        });
    }
    for Located { field, .. } in &mut fields {
        let entity = field.entity;
        let simulates = |scope: &Scope| scope.contains(entity) && !matches!(scope, Scope::Aim(_));
        let simulators = others.iter().filter(|(.., scope)| simulates(scope));
        field.add_agreeing(simulators.map(|(peer, ..)| *peer));
    }
    let states = states.iter().map(|(_, state, _)| state);
    Field::identify(fields.iter_mut().map(|located| &mut located.field), schema, states);
    fields
}

/// The differences of two values that each have a schema of their own, if those fit together.
pub(crate) fn diff_across(
    [(own, one), (other_own, other)]: [(&Schema, &Flat); 2],
) -> Option<Vec<Difference>> {
    let (schema, mut one, mut other) = (own.unite(other_own)?, one.clone(), other.clone());
    Widening::new(own, &schema).apply(&mut one).ok()?;
    Widening::new(other_own, &schema).apply(&mut other).ok()?;
    Some(schema.diff(&one, &other))
}

/// The first 16 rules in which two machines differ, and then their builds and simulation versions, if those do.
pub(crate) fn differing_rules(left: &Header, right: &Header) -> Vec<Field> {
    let differing = |name: &str, [one, other]: [Option<Value>; 2]| {
        let (path, values) = (
            Path::default().field(name),
            vec![(left.peer, one.clone()), (right.peer, other.clone())],
        );
        one.zip(other).filter(|(one, other)| one != other).map(|_| Field::of_world(path, values))
    };
    let mut fields = match left
        .rules
        .as_ref()
        .zip(right.rules.as_ref())
        .map(|(a, b)| diff_across([(&a.0, &a.1), (&b.0, &b.1)]))
    {
        Some(Some(differences)) => {
            let first = differences.into_iter().take(MAX_FIELDS);
            first.map(|difference| Field::between([left.peer, right.peer], difference)).collect()
        }
        Some(None) => Vec::from_iter(differing(
            "rules",
            ["of one type", "of another"].map(|text| Some(Value::Text(text.to_owned()))),
        )),
        None => Vec::new(),
    };
    fields.extend(differing(
        "build",
        [left, right].map(|header| header.build.clone().map(Value::Text)),
    ));
    fields.extend(differing(
        "simulation_version",
        [left, right].map(|h| Some(Value::Int(h.simulation_version.into()))),
    ));
    fields
}
