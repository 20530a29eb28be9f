//! Chooses the few fields of a desync that a debugger is to watch.

use std::collections::BTreeMap;

use super::playback::MAX_FIELDS;
use crate::index::track::Track;
use crate::replay::{Replay, ReplayError};
use crate::report::{Desync, Field, Target, fields_among};
use crate::schema::{Flat, Path, Schema, Value};
use crate::sim::{Entity, Scope};

/// How many fields of a new object are watched to see where it is made.
const WITNESSES: usize = 2;
/// How many fields are watched in all, a few at a time.
const MAX_CANDIDATES: usize = 16;

/// The fields to watch.
pub(super) struct Choice {
    /// First those that differ, and then the witnesses.
    pub(super) targets: Vec<Target>,
    /// Each one's path in the files, and the id of its entity.
    pub(super) fields: Vec<(Path, Option<Value>)>,
    /// How many of them differ.
    pub(super) differing: usize,
    /// What the machines had one tick earlier.
    pub(super) before: Vec<Flat>,
    after: Vec<Flat>,
    /// The fields that differ and have yet to be watched, with the next one last.
    waiting: Vec<(Target, (Path, Option<Value>))>,
}

impl Choice {
    /// A cause is mostly one field outside the entities, such as a generator, and its consequences
    /// are many. So it takes one field of each name, with the rarest first.
    pub(super) fn of(replay: &Replay, desync: &Desync) -> Result<Self, ReplayError> {
        let schema = &replay.header().state;
        let (mut before, mut states) = (Vec::new(), Vec::new());
        for timeline in replay.timelines().iter().filter(|it| desync.involves(it.peer())) {
            let track = Track::new(timeline);
            before.extend(
                desync.last_equal.map(|_| track.state(desync.tick - 1)).transpose()?.flatten(),
            );
            states.extend(track.state(desync.tick)?.map(|it| (timeline.peer(), it, Scope::All)));
        }
        let mut groups: BTreeMap<Path, (usize, usize, Field)> = BTreeMap::new();
        for (order, it) in fields_among(schema, &states, &|_| true).into_iter().enumerate() {
            groups.entry(it.group).or_insert((0, order, it.field)).0 += 1;
        }
        let mut rarest = Vec::from_iter(groups.into_values());
        rarest.sort_by_key(|(count, order, field)| (field.entity != Entity::World, *count, *order));
        // The headline's field is one of them, even where the machines' final states agree.
        let mut fields = Vec::from_iter(rarest.into_iter().map(|(.., field)| field));
        if let Some(first) = desync.differing().first() {
            fields.retain(|field| field.path != first.path);
            fields.insert(fields.len().min(1), first.clone());
        }

        let after = Vec::from_iter(states.into_iter().map(|(_, state, _)| state));
        let candidate = |field: &Field| {
            let (path, whole) =
                (leaf(field)?, Target { entity: field.entity, path: Path::default() });
            let below =
                after.iter().find_map(|state| path.below(&whole.path_in(schema, state)?))?;
            Some((Target { path: below, ..whole }, (path, field.id.as_deref().cloned())))
        };
        let mut waiting = Vec::from_iter(fields.iter().filter_map(candidate).take(MAX_CANDIDATES));
        waiting.reverse();
        let (targets, fields) = (Vec::new(), Vec::new());
        let mut this = Self { targets, fields, differing: 0, before, after, waiting };
        this.fill(schema);
        Ok(this)
    }

    /// Keeps the field at `lead`, and puts the next ones beside it. It says whether there were any.
    pub(super) fn go_on(&mut self, schema: &Schema, lead: usize) -> bool {
        if self.waiting.is_empty() {
            return false;
        }
        self.targets = vec![self.targets.swap_remove(lead)];
        self.fields = vec![self.fields.swap_remove(lead)];
        self.fill(schema);
        true
    }

    fn fill(&mut self, schema: &Schema) {
        let room = MAX_FIELDS - WITNESSES;
        let born =
            |this: &Self| this.targets.iter().take(room).position(|it| this.is_born(schema, it));
        while self.targets.len() < born(self).map_or(MAX_FIELDS, |_| room)
            && let Some((target, field)) = self.waiting.pop()
        {
            self.targets.push(target);
            self.fields.push(field);
        }
        self.differing = self.targets.len();
        if let Some(born) = born(self) {
            self.add_witnesses(schema, born);
        }
    }

    /// Whether it lies in an entity that no machine had before the step.
    pub(super) fn is_born(&self, schema: &Schema, target: &Target) -> bool {
        target.entity != Entity::World
            && self.before.iter().all(|state| target.path_in(schema, state).is_none())
    }

    /// Adds fields of the same new object that all machines have set to one number.
    fn add_witnesses(&mut self, schema: &Schema, born: usize) {
        let (entity, id) = (self.targets[born].entity, self.fields[born].1.clone());
        let object = |state| {
            let path = Target { entity, path: Path::default() }.path_in(schema, state)?;
            Some((schema.value_ref(state).get(&path)?.to_value(), path))
        };
        let objects = Vec::from_iter(self.after.iter().filter_map(object));
        let Some((first, item)) = objects.first() else { return };
        for (path, value) in first.children(&Path::default()) {
            let Some(path) = first_number(value, &path) else { continue };
            let target = Target { entity, path };
            if self.targets.len() < self.differing + WITNESSES
                && !self.targets.contains(&target)
                && objects
                    .iter()
                    .all(|(other, _)| other.get(&target.path) == first.get(&target.path))
            {
                self.fields.push((item.join(&target.path), id.clone()));
                self.targets.push(target);
            }
        }
    }
}

/// The first number in which the values of `field` differ. Of an object that only one machine has,
/// it is one that its making has set.
fn leaf(field: &Field) -> Option<Path> {
    let mut values = field.values.iter().filter_map(|(_, value)| value.as_ref());
    let first = values.next()?;
    match values.find(|other| *other != first) {
        Some(other) => Some(first.first_difference(other, &field.path)),
        None => first_number(first, &field.path),
    }
}

/// The first number in `value` that is not 0. An id is passed beside its object, so it does not count.
fn first_number(value: &Value, path: &Path) -> Option<Path> {
    if value.to_f64().is_some_and(|number| number != 0.0) {
        return Some(path.clone())
            .filter(|path| path.last_name() != Some(Path::default().field("id")));
    }
    value.children(path).into_iter().find_map(|(path, child)| first_number(child, &path))
}
