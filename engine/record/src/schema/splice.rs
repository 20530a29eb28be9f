//! Builds a state out of the entities of two.
//!
//! A predicting client's state is always its latest snapshot with the predicted
//! entities spliced in. That is what confines prediction to its scope whatever
//! a step does, and what lets a replay store those entities alone.

use super::layout::{Section, Selection};
use super::words::ItemRef;
use super::{Entity, Flat, Schema};

type EntityItems<'a> = Vec<(Entity, ItemRef<'a>)>;

#[doc(hidden)]
impl Schema {
    /// `base`, with the selected entities as they are in `other`, or gone if they are gone there.
    pub fn splice(&self, base: &Flat, other: &Flat, selection: &impl Selection) -> Flat {
        if selection.contains(Entity::World) {
            return other.clone();
        }
        let mut out = Vec::with_capacity(base.words().len() + 32);
        for ((section, base), (_, other)) in self.parts(base).zip(self.parts(other)) {
            if !section.is_reached_by(selection) {
                out.extend(base);
                continue;
            }
            let mut taken = section.items(other);
            taken.retain(|(entity, _)| selection.contains(*entity));
            if selection.aim_only() {
                splice_aim(section, base, &taken, &mut out);
            } else {
                merge(section, base, taken, selection, &mut out);
            }
        }
        Flat::from(out)
    }

    /// `state` without the entities that are not selected and equal those of `base`.
    pub(crate) fn extract(&self, state: &Flat, base: &Flat, selection: &impl Selection) -> Flat {
        if selection.contains(Entity::World) {
            return state.clone();
        }
        let mut out = Vec::new();
        for ((section, words), (_, base)) in self.parts(state).zip(self.parts(base)) {
            if section.entities.is_none() || !section.is_collection() {
                out.extend(words);
                continue;
            }
            if !section.is_reached_by(selection) && words == base {
                out.push(0);
                continue;
            }
            let mut unselected = section.items(base);
            unselected.retain(|(entity, _)| !selection.contains(*entity));
            let mut unselected = unselected.into_iter();
            let mut items = section.items(words);
            items.retain(|(entity, item)| {
                selection.contains(*entity)
                    || unselected.next().is_none_or(|(_, same)| same.words != item.words)
            });
            write(section, &items, &mut out);
        }
        Flat::from(out)
    }

    /// Undoes [`Schema::extract`] for a state that [`Schema::splice`] made from `base`.
    /// Any field but an entity's id may have been changed since.
    pub fn complete(&self, overlay: &Flat, base: &Flat, selection: &impl Selection) -> Flat {
        if selection.contains(Entity::World) {
            return overlay.clone();
        }
        let mut out = Vec::with_capacity(base.words().len() + 32);
        for ((section, base), (_, overlay)) in self.parts(base).zip(self.parts(overlay)) {
            let is_left_out = section.is_collection() && overlay == [0];
            match section.entities {
                Some(_) if is_left_out && !section.is_reached_by(selection) => out.extend(base),
                Some(_) => merge(section, base, section.items(overlay), selection, &mut out),
                None => out.extend(overlay),
            }
        }
        Flat::from(out)
    }
}

/// Replaces, removes and adds items. A list that was sorted by id stays so,
/// since a game may search it that way; any other gets newcomers at its end.
fn merge<'a>(
    section: &Section,
    base: &'a [i64],
    mut taken: EntityItems<'a>,
    selection: &impl Selection,
    out: &mut Vec<i64>,
) {
    let mut items = section.items(base);
    let was_sorted = items.is_sorted_by_key(|(_, item)| item.key);
    items.retain_mut(|(entity, item)| match taken.iter().position(|(other, _)| other == entity) {
        Some(position) => {
            *item = taken.remove(position).1;
            true
        }
        None => !selection.contains(*entity),
    });
    let has_newcomers = !taken.is_empty();
    items.append(&mut taken);
    if was_sorted && has_newcomers {
        items.sort_by_key(|(_, item)| item.key);
    }
    write(section, &items, out);
}

fn write(section: &Section, items: &EntityItems<'_>, out: &mut Vec<i64>) {
    if section.is_collection() {
        out.push(items.len() as i64);
    }
    items.iter().for_each(|(_, item)| out.extend(item.words));
}

fn splice_aim(section: &Section, base: &[i64], taken: &EntityItems<'_>, out: &mut Vec<i64>) {
    if section.is_collection() {
        out.extend(base.first());
    }
    for (entity, item) in section.items(base) {
        match taken.iter().find(|(other, _)| *other == entity) {
            Some((_, other)) if !section.aim().is_empty() => {
                out.extend(section.key_and_body(&item).0);
                for field in 0..section.body().fields().len() {
                    let source = if section.aim().contains(&field) { other } else { &item };
                    out.extend(section.field(source, field));
                }
            }
            _ => out.extend(item.words),
        }
    }
}
