//! Makes one player's copy of a state: without what they may not know, or with only some of what
//! has changed. Either is still a value of the schema, so it is sent and recorded like any other.

use super::cosmetic::{copy, push_empty};
use super::layout::Section;
use super::path::{Paths, Segment};
use super::words::{Cursor, ItemRef, Pairing};
use super::{Entity, Flat, Path, Schema, SchemaError};

/// How much of an entity a player may know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Visibility {
    /// Nothing: it is missing from their state. One that is a single field is emptied.
    Hidden,
    /// All but its [private](super::Hints::private) fields, which are emptied.
    Public,
    /// All of it.
    Whole,
}

/// What is kept from one player: the position of each entity that they do not get whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mask(Vec<(u32, Visibility)>);

/// A state, taken apart once for all who get a copy.
#[doc(hidden)]
pub struct Split<'a> {
    state: &'a Flat,
    sections: Vec<(&'a Section, Vec<(Entity, ItemRef<'a>)>)>,
}

/// The entities in which a state differs from an earlier one.
#[doc(hidden)]
pub struct Changes<'a> {
    later: Split<'a>,
    pub entities: Vec<Entity>,
    /// For each of those, its position and what it was before, if it was there.
    earlier: Vec<(u32, Option<&'a [i64]>)>,
}

/// Gives each private path to the section that it lies in.
pub(super) fn place_private(sections: &mut [Section], paths: &[Path]) -> Result<(), SchemaError> {
    for path in paths {
        let misplaced = || {
            let problem =
                "a private field lies inside an entity and is not its id, or lies outside all";
            SchemaError::at(path, problem)
        };
        let section = sections.iter_mut().find(|section| path.starts_with(&section.path));
        let section = section.ok_or_else(misplaced)?;
        let id = section.node.id_field().map(|(name, _)| &**name);
        let depth = section.path.0.len();
        let inside = match &path.0[depth..] {
            rest if !section.has_items() => rest,
            [Segment::Each, Segment::Name(name), ..] if Some(&**name) != id => &path.0[depth + 1..],
            _ => return Err(misplaced()),
        };
        section.private.push(Path(inside.to_vec()));
    }
    Ok(())
}

impl Section {
    /// Whether it is a list or a map of entities.
    fn has_items(&self) -> bool {
        self.entities.is_some() && self.is_collection()
    }

    /// Its entities, or the part of the world that it is.
    fn pieces<'a>(&self, words: &'a [i64]) -> Vec<(Entity, ItemRef<'a>)> {
        match self.entities {
            Some(_) => self.items(words),
            None => vec![(Entity::World, ItemRef { start: 0, words, key: None })],
        }
    }

    /// Appends one of its pieces, with the private fields emptied.
    pub(super) fn push_public(&self, item: &ItemRef<'_>, out: &mut Vec<i64>) {
        let (key, words) = self.key_and_body(item);
        let node = if self.has_items() { self.body() } else { &self.node };
        out.extend(key);
        copy(node, &Paths::of(&self.private), &mut Cursor::new(words), out);
    }

    pub(super) fn is_emptied(&self, words: &[i64]) -> bool {
        let mut empty = Vec::new();
        push_empty(&self.node, &mut empty);
        empty == words
    }

    /// Whether its private fields are empty.
    pub(super) fn is_public(&self, item: &ItemRef<'_>) -> bool {
        let mut public = Vec::with_capacity(item.words.len());
        self.push_public(item, &mut public);
        public == item.words
    }
}

impl<'a> Split<'a> {
    /// What is to be kept from a player for whom each entity is as `visibility` says.
    #[inline]
    pub fn mask(&self, visibility: impl Fn(Entity) -> Visibility) -> Mask {
        let (mut mask, mut first) = (Mask::default(), 0);
        for (section, pieces) in &self.sections {
            let has_private = !section.private.is_empty();
            for (&(entity, _), position) in pieces.iter().zip(first..) {
                let shown = match visibility(entity) {
                    Visibility::Hidden if entity != Entity::World => Visibility::Hidden,
                    Visibility::Hidden | Visibility::Public if has_private => Visibility::Public,
                    _ => continue,
                };
                mask.0.push((position, shown));
            }
            first += pieces.len() as u32;
        }
        mask
    }

    pub fn apply(&self, mask: &Mask) -> Flat {
        self.rebuild(mask.0.iter().copied(), |section, item, visibility, out| {
            match visibility {
                Visibility::Hidden if section.has_items() => return false,
                Visibility::Hidden => push_empty(&section.node, out),
                _ => section.push_public(item, out),
            }
            true
        })
    }

    /// The sections in which `mask` empties anything.
    pub fn emptied_by(&self, mask: &Mask) -> impl Iterator<Item = usize> {
        let mut end = 0;
        self.sections.iter().enumerate().filter_map(move |(number, (section, pieces))| {
            let start = end;
            end += pieces.len() as u32;
            let own = mask.0[mask.0.partition_point(|(at, _)| *at < start)..].iter();
            let mut own = own.take_while(|(at, _)| *at < end);
            let may_empty = !section.has_items() || !section.private.is_empty();
            (may_empty && own.any(|(_, how)| !section.has_items() || *how == Visibility::Public))
                .then_some(number)
        })
    }

    /// The state with other words for the pieces at these ascending positions. `replace` appends
    /// them, and says whether the piece stays.
    fn rebuild<T>(
        &self,
        exceptions: impl Iterator<Item = (u32, T)>,
        replace: impl Fn(&Section, &ItemRef<'a>, T, &mut Vec<i64>) -> bool,
    ) -> Flat {
        let mut exceptions = exceptions.peekable();
        if exceptions.peek().is_none() {
            return self.state.clone();
        }
        let (mut out, mut positions) = (Vec::new(), 0..);
        for (section, pieces) in &self.sections {
            let (start, mut count) = (out.len(), 0);
            out.extend(section.has_items().then_some(0));
            for ((_, item), position) in pieces.iter().zip(&mut positions) {
                count += match exceptions.next_if(|(at, _)| *at == position) {
                    Some((_, how)) => replace(section, item, how, &mut out).into(),
                    None => {
                        out.extend(item.words);
                        1
                    }
                };
            }
            if section.has_items() {
                out[start] = count;
            }
        }
        Flat::from(out)
    }
}

impl Changes<'_> {
    /// The later state, but with these of the [entities](Self::entities) as they were. What is gone
    /// stays gone, and the world is the later one.
    pub fn except(&self, deferred: &[usize]) -> Flat {
        let mut deferred: Vec<_> = deferred.iter().map(|&change| self.earlier[change]).collect();
        deferred.sort_unstable_by_key(|(position, _)| *position);
        self.later.rebuild(deferred.into_iter(), |_, _, earlier, out| {
            out.extend(earlier.unwrap_or_default());
            earlier.is_some()
        })
    }
}

impl Schema {
    #[doc(hidden)]
    pub fn split<'a>(&'a self, state: &'a Flat) -> Split<'a> {
        let sections = self.parts(state).map(|(section, words)| (section, section.pieces(words)));
        Split { state, sections: sections.collect() }
    }

    #[doc(hidden)]
    pub fn changes<'a>(&'a self, earlier: &'a Flat, later: &'a Flat) -> Changes<'a> {
        let (later, mut positions) = (self.split(later), 0..);
        let (mut entities, mut before) = (Vec::new(), Vec::new());
        for ((section, pieces), (_, old)) in later.sections.iter().zip(self.parts(earlier)) {
            let mut old = Pairing::new(section.pieces(old).into_iter().map(|(_, item)| item));
            for ((entity, item), position) in pieces.iter().zip(&mut positions) {
                let old = old.find(item).map(|(_, old)| old.words);
                if *entity != Entity::World && old != Some(item.words) {
                    entities.push(*entity);
                    before.push((position, old));
                }
            }
        }
        Changes { later, entities, earlier: before }
    }

    /// Each entity that a `copy` of `state` does not have as it is: with how much of it the copy
    /// has, or `None` if that is out of date.
    #[doc(hidden)]
    pub fn withheld(&self, state: &Flat, copy: &Flat) -> Vec<(Entity, Option<Visibility>)> {
        let mut found = Vec::new();
        let parts = self.parts(state).zip(self.parts(copy)).filter(|((_, a), (_, b))| a != b);
        for ((section, words), (_, copy)) in parts {
            let mut copies = Pairing::new(section.pieces(copy).into_iter().map(|(_, item)| item));
            for (entity, item) in section.pieces(words) {
                let mut public = Vec::new();
                let how = match copies.find(&item) {
                    Some((_, copy)) if copy.words == item.words => continue,
                    Some((_, copy)) => {
                        section.push_public(&item, &mut public);
                        let is_emptied = !section.has_items() && section.is_emptied(copy.words);
                        (copy.words == public)
                            .then_some(Visibility::Public)
                            .or(is_emptied.then_some(Visibility::Hidden))
                    }
                    None => Some(Visibility::Hidden),
                };
                found.push((entity, how));
            }
        }
        found
    }

    /// Whether `field` is [private](super::Hints::private), or lies inside one that is.
    pub fn is_private(&self, field: &Path) -> bool {
        self.0.private.iter().any(|path| field.is_within(path))
    }
}
