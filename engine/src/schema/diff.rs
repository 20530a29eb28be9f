//! The entities and fields in which two values differ.

use std::collections::BTreeSet;

use super::layout::{Section, Selection};
use super::node::{Node, Shape};
use super::words::{Cursor, Item, Pairing, content};
use super::{Entity, Flat, Path, Schema, Value};

/// One field in which two values differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The field, by its positions in the left value, or in the right if only that has it.
    pub path: Path,
    /// The entity that the field belongs to.
    pub entity: Entity,
    /// The left value, unless the field is missing there.
    pub left: Option<Value>,
    /// The right value, unless the field is missing there.
    pub right: Option<Value>,
    /// The field is a list with the same items in another order. The values are their ids.
    pub reordered: bool,
}

struct Everything;

impl Selection for Everything {
    fn contains(&self, _: Entity) -> bool {
        true
    }

    fn aim_only(&self) -> bool {
        false
    }
}

/// An item and its position, in each of two lists.
type Pair<'a> = (Entity, Option<(usize, Item<'a>)>, Option<(usize, Item<'a>)>);

impl Schema {
    /// Every field in which two values differ. It is empty exactly when the
    /// values are equal, and so when their hashes are.
    pub fn diff(&self, left: &Flat, right: &Flat) -> Vec<Difference> {
        self.diff_within(left, right, &Everything)
    }

    /// The differences within a selection. A part of a list has no order to compare.
    pub(crate) fn diff_within(
        &self,
        left: &Flat,
        right: &Flat,
        selection: &impl Selection,
    ) -> Vec<Difference> {
        let mut differ = Differ { entity: Entity::World, found: Vec::new() };
        for (section, left, right) in self.unequal_parts(left, right, selection) {
            differ.entity = Entity::World;
            if section.entities.is_none() {
                differ.words(&section.node, &section.path, left, right);
                continue;
            }
            if selection.contains(Entity::World) {
                differ.order(&section.node, &section.path, left, right);
            }
            for (entity, left, right) in unequal_items(section, left, right, selection) {
                differ.entity = entity;
                differ.item(section, left, right, selection.aim_only());
            }
        }
        differ.found
    }

    /// The entities of [`Schema::diff_within`], each once, without the cost of naming fields.
    pub(crate) fn differing(
        &self,
        left: &Flat,
        right: &Flat,
        selection: &impl Selection,
    ) -> Vec<Entity> {
        let mut entities = Vec::new();
        for (section, left, right) in self.unequal_parts(left, right, selection) {
            if selection.contains(Entity::World)
                && (section.entities.is_none() || is_reordered(&section.node, left, right))
            {
                entities.push(Entity::World);
            }
            if section.entities.is_some() {
                let pairs = unequal_items(section, left, right, selection);
                entities.extend(pairs.into_iter().map(|(entity, ..)| entity));
            }
        }
        let mut seen = BTreeSet::new();
        entities.retain(|&entity| seen.insert(entity));
        entities
    }

    fn unequal_parts<'a>(
        &'a self,
        left: &'a Flat,
        right: &'a Flat,
        selection: &impl Selection,
    ) -> impl Iterator<Item = (&'a Section, &'a [i64], &'a [i64])> {
        let whole = selection.contains(Entity::World);
        let parts = self.parts(left).zip(self.parts(right));
        parts
            .map(|((section, left), (_, right))| (section, left, right))
            .filter(move |(section, l, r)| (whole || section.entities.is_some()) && l != r)
    }
}

fn unequal_items<'a>(
    section: &Section,
    left: &'a [i64],
    right: &'a [i64],
    selection: &impl Selection,
) -> Vec<Pair<'a>> {
    let selected = |words| {
        let items = section.items(words).into_iter().enumerate();
        items.filter(|(_, (entity, _))| selection.contains(*entity)).collect::<Vec<_>>()
    };
    let (left, right) = (selected(left), selected(right));
    let left_items: Vec<_> = left.iter().map(|(_, (_, item))| *item).collect();
    let pairs = pair_up(&left_items, right.iter().map(|(_, (_, item))| *item).collect());
    let pairs = pairs.into_iter().filter_map(|(l, r)| {
        let (l, r) = (l.map(|i| left[i]), r.map(|i| right[i]));
        let equal = match (l, r) {
            (Some((_, (_, l))), Some((_, (_, r)))) if selection.aim_only() => {
                section.aim().iter().all(|&f| section.field(&l, f) == section.field(&r, f))
            }
            (Some((_, (_, l))), Some((_, (_, r)))) => l.words == r.words,
            _ => selection.aim_only(),
        };
        let entity = l.or(r)?.1.0;
        let place =
            |side: Option<(usize, (Entity, Item<'a>))>| side.map(|(i, (_, item))| (i, item));
        (!equal).then(|| (entity, place(l), place(r)))
    });
    pairs.collect()
}

/// Positions of counterparts: every left item in order, then the right ones that have none.
fn pair_up(left: &[Item<'_>], right: Vec<Item<'_>>) -> Vec<(Option<usize>, Option<usize>)> {
    let mut paired = vec![false; right.len()];
    let mut pairing = Pairing::new(right.into_iter());
    let mut pairs = Vec::with_capacity(left.len());
    for (position, item) in left.iter().enumerate() {
        // Of several items with one id, each counterpart serves once.
        let other = pairing.find(item).map(|(i, _)| i);
        pairs.push((Some(position), other.filter(|&i| !std::mem::replace(&mut paired[i], true))));
    }
    pairs.extend((0..paired.len()).filter(|&i| !paired[i]).map(|i| (None, Some(i))));
    pairs
}

/// Whether the items that two versions of a collection share are in another order.
///
/// Flattening sorts maps and sets, but words from a file need not have been flattened.
fn is_reordered(node: &Node, left: &[i64], right: &[i64]) -> bool {
    let is_collection = matches!(node.shape, Shape::List { .. } | Shape::Map { .. });
    is_collection && {
        let pairs = pair_up(&items(node, left), items(node, right));
        !pairs.into_iter().filter_map(|(l, r)| l.and(r)).is_sorted()
    }
}

fn read(node: &Node, words: &[i64]) -> Value {
    Value::read(node, &mut Cursor::new(words))
}

fn items<'a>(node: &Node, words: &'a [i64]) -> Vec<Item<'a>> {
    Cursor::new(words).items(node).collect()
}

struct Differ {
    entity: Entity,
    found: Vec<Difference>,
}

impl Differ {
    fn report(&mut self, path: Path, left: Option<Value>, right: Option<Value>) {
        self.found.push(Difference { path, entity: self.entity, left, right, reordered: false });
    }

    fn either(&mut self, node: &Node, path: Path, left: Option<&[i64]>, right: Option<&[i64]>) {
        match (left, right) {
            (Some(left), Some(right)) => self.words(node, &path, left, right),
            _ => self.report(path, left.map(|w| read(node, w)), right.map(|w| read(node, w))),
        }
    }

    fn item(
        &mut self,
        section: &Section,
        left: Option<(usize, Item<'_>)>,
        right: Option<(usize, Item<'_>)>,
        aim_only: bool,
    ) {
        let Some((position, item)) = left.or(right) else { return };
        let path = section.item_path(position, &item);
        let (left, right) = (left.map(|(_, item)| item), right.map(|(_, item)| item));
        if !aim_only {
            let [left, right] = [left, right].map(|i| i.map(|i| section.key_and_body(&i).1));
            return self.either(section.body(), path, left, right);
        }
        for (field, (name, node)) in section.body().fields().iter().enumerate() {
            if section.aim().contains(&field) {
                let [left, right] = [left, right].map(|i| i.map(|i| section.field(&i, field)));
                self.either(node, path.field(name), left, right);
            }
        }
    }

    fn words(&mut self, node: &Node, path: &Path, left: &[i64], right: &[i64]) {
        if left == right {
            return;
        }
        let node = node.unwrapped();
        let (mut l, mut r) = (Cursor::new(left), Cursor::new(right));
        match &node.shape {
            Shape::Struct(fields) => {
                for (name, field) in fields {
                    self.words(field, &path.field(name), l.value(field), r.value(field));
                }
            }
            Shape::Tuple(items) => {
                for (position, item) in items.iter().enumerate() {
                    self.words(item, &path.item(position), l.value(item), r.value(item));
                }
            }
            Shape::Option(_) | Shape::Enum(_) if left.first() == right.first() => {
                let tag = (l.word(), r.word()).0;
                let Some(content) = content(node, tag) else { return };
                let path = match &node.shape {
                    Shape::Enum(variants) => path.field(&variants[tag as usize].0),
                    _ => path.clone(),
                };
                self.words(content, &path, l.value(content), r.value(content));
            }
            Shape::List { .. } | Shape::Map { .. } => self.collection(node, path, left, right),
            Shape::Dynamic { .. } => self.values(path, &read(node, left), &read(node, right)),
            _ => self.report(path.clone(), Some(read(node, left)), Some(read(node, right))),
        }
    }

    fn collection(&mut self, node: &Node, path: &Path, left: &[i64], right: &[i64]) {
        self.order(node, path, left, right);
        let (left, right) = (items(node, left), items(node, right));
        for (l, r) in pair_up(&left, right.clone()) {
            let position = l.or(r).unwrap_or_default();
            let (l, r) = (l.map(|i| left[i]), r.map(|i| right[i]));
            match (&node.shape, l.or(r).and_then(|item| item.key)) {
                (Shape::Map { key, value }, Some(key_words)) => {
                    let path = path.field(&read(key, key_words).key_text());
                    let [l, r] = [l, r].map(|i| i.map(|item| &item.words[key_words.len()..]));
                    self.either(value, path, l, r);
                }
                (Shape::List { item, .. }, _) => {
                    self.either(item, path.item(position), l.map(|i| i.words), r.map(|i| i.words));
                }
                _ => {}
            }
        }
    }

    fn order(&mut self, node: &Node, path: &Path, left: &[i64], right: &[i64]) {
        let id = match &node.shape {
            Shape::List { item, order } => order.id().map_or(&**item, |id| &item.fields()[id].1),
            Shape::Map { key, .. } => key,
            _ => return,
        };
        if !is_reordered(node, left, right) {
            return;
        }
        let [left, right] = [left, right].map(|words| {
            let ids = items(node, words).into_iter().map(|item| read(id, item.key.unwrap_or(&[])));
            Some(Value::List(ids.collect()))
        });
        let entity = self.entity;
        self.found.push(Difference { path: path.clone(), entity, left, right, reordered: true });
    }

    /// Inside a dynamic value there are no hints: children pair up by their paths.
    fn values(&mut self, path: &Path, left: &Value, right: &Value) {
        let before = self.found.len();
        let (l, r) = (left.children(path), right.children(path));
        if l.iter().map(|(path, _)| path).eq(r.iter().map(|(path, _)| path)) {
            for ((path, l), (_, r)) in l.iter().zip(&r).filter(|((_, l), (_, r))| l != r) {
                self.values(path, l, r);
            }
        }
        if self.found.len() == before {
            self.report(path.clone(), Some(left.clone()), Some(right.clone()));
        }
    }
}
