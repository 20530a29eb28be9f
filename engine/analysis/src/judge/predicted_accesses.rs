//! Finds the line at which the accesses of a client that predicts a part of the state leave its server's.
//!
//! An access is recorded with its field, and not with its entity. The server's accesses to entities
//! that the client does not predict therefore look like extra ones, and must never be named.

use std::collections::BTreeSet;

use super::accesses::{AccessedRuns, author};
use super::prediction::StepPair;
use crate::replay::Written;
use crate::report::{Author, Part};
use crate::schema::{Flat, Path};
use crate::sim::{Entity, Scope};

/// The line, if the records prove that its access was to one of the `unexplained` entities.
/// The `runs` are the server's and the client's, in that order.
pub(super) fn predicted_parting(
    pair: &StepPair<'_>,
    runs: &AccessedRuns<'_>,
    unexplained: &[Entity],
) -> Option<Author> {
    if matches!(pair.client.scope, Scope::Aim(_)) {
        return None;
    }
    let (schema, ends) = (pair.schema, [pair.server.state()?, pair.client.state()?]);
    let accesses = runs.to_differing();
    let tracked: BTreeSet<&Path> =
        accesses.iter().flatten().map(|it| &it.source.0.fields).collect();

    // Every entity that has such a field.
    let mut holders = BTreeSet::<Entity>::new();
    let states = pair.starts.into_iter().chain(ends);
    let entities: Vec<_> = states.flat_map(|state| schema.entities(state)).collect();
    for field in tracked {
        let mut own = entities.iter().filter(|(_, path)| path.overlaps(field)).peekable();
        holders.extend(own.peek().is_none().then_some(Entity::World));
        holders.extend(own.map(|(entity, _)| *entity));
    }
    let differing = schema.differing(ends[0], ends[1], &Scope::All);
    let is_comparable = |entity: &Entity| {
        !pair.is_unforeseen(*entity)
            && (unexplained.contains(entity) || !differing.contains(entity))
    };
    match holders.iter().all(is_comparable) {
        true => runs.parting()?.ok(),
        false => lone_line(pair, runs, ends),
    }
}

/// The line, if one machine alone has accessed the field, on no other line, and once for each entity
/// in which it has changed. So none of those was replaced as a whole.
fn lone_line(pair: &StepPair<'_>, runs: &AccessedRuns<'_>, ends: [&Flat; 2]) -> Option<Author> {
    let accesses = runs.to_differing();
    let side = usize::from(accesses[0].is_empty());
    let first = *accesses[side].first()?;
    let field = &first.source.0.fields;
    let changed = [0, 1].map(|side: usize| {
        let mut entities = BTreeSet::<Entity>::new();
        pair.schema.spots([pair.starts[side], ends[side]], &Scope::All, &mut |spot| {
            entities.extend(spot.group.overlaps(field).then_some(spot.entity));
        });
        entities
    });
    let count: u64 = accesses[side].iter().map(|it| u64::from(it.order)).sum();
    let is_lone = accesses[1 - side].is_empty()
        && accesses[side].iter().all(|it| it.source == first.source)
        && runs.writes.iter().all(|all| all.len() < Written::MAX)
        && count == changed[side].len() as u64;
    let is_explained = runs.fields.iter().filter(|it| it.group.overlaps(field)).all(|it| {
        let entity = &it.field.entity;
        it.field.values.iter().all(|(_, value)| value.is_some())
            && !pair.stale.contains(entity)
            && changed[side].contains(entity)
            && !changed[1 - side].contains(entity)
    });
    let only_in = Some(runs.names[side].clone());
    (is_lone && is_explained).then(|| Author { only_in, ..author(first, Part::Extra) })
}
