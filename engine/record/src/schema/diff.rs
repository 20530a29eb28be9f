//! The entities and fields in which two values differ.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::layout::{Section, Selection};
use super::narrow::Origins;
use super::node::{Node, Order, Shape};
use super::path::Segment;
use super::words::{Cursor, ItemRef, Pairing, content, is_absent};
use super::{Entity, Flat, Path, Schema, Value};

/// How many differing items of one list of plain numbers are named.
const MAX_ITEMS: usize = 1 << 20;

/// One field in which two values differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// The field, by its positions in the left value, or in the right if only that has it.
    pub path: Path,
    /// The entity that the field belongs to.
    pub entity: Entity,
    /// The left value, unless the field is missing there.
    pub left: Option<Value>,
    /// The right value, unless the field is missing there.
    pub right: Option<Value>,
    /// The field is a list or an ordered map with the same items in another order. The values are their ids.
    pub reordered: bool,
}

/// A [`Difference`] whose values have not been read yet.
#[doc(hidden)]
pub struct Spot<'a> {
    pub path: &'a Path,
    /// The path with `[]` for every position and key: what this field of any item is called.
    pub group: &'a Path,
    pub entity: Entity,
    reordered: bool,
    schema: &'a Schema,
    read: &'a dyn Fn() -> [Option<Value>; 2],
}

impl Spot<'_> {
    pub fn difference(&self) -> Difference {
        let Self { path, entity, reordered, .. } = *self;
        let mut values = (self.read)();
        for value in values.iter_mut().flatten().filter(|_| !reordered) {
            self.schema.hide_cosmetic(path, value);
        }
        let [left, right] = values;
        Difference { path: path.clone(), entity, left, right, reordered }
    }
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
type Pair<'a> = (Entity, Option<(usize, ItemRef<'a>)>, Option<(usize, ItemRef<'a>)>);

impl Schema {
    /// Every field in which two values differ, cosmetic ones aside. It is empty exactly
    /// when the values [agree](Schema::agree), and so when their [hashes](Schema::hash) are equal.
    pub fn diff(&self, left: &Flat, right: &Flat) -> Vec<Difference> {
        self.diff_within(left, right, &Everything)
    }

    /// The differences within a selection. A part of a list has no order to compare.
    #[doc(hidden)]
    pub fn diff_within(
        &self,
        left: &Flat,
        right: &Flat,
        selection: &impl Selection,
    ) -> Vec<Difference> {
        let mut found = Vec::new();
        self.spots([left, right], selection, &mut |spot| found.push(spot.difference()));
        found
    }

    /// Shows `visit` each difference of [`Schema::diff_within`], without the cost of keeping it.
    #[doc(hidden)]
    pub fn spots(
        &self,
        values: [&Flat; 2],
        selection: &impl Selection,
        visit: &mut dyn FnMut(Spot<'_>),
    ) {
        let ([left, right], origins) = &self.to_compare(values);
        for (section, left, right) in self.unequal_parts(left, right, selection) {
            let (path, group) = (section.path.clone(), section.path.clone());
            let mut differ =
                Differ { schema: self, origins, entity: Entity::World, path, group, visit };
            if section.entities.is_none() {
                differ.words(&section.node, left, right);
                continue;
            }
            if selection.contains(Entity::World) {
                differ.order(&section.node, left, right);
            }
            if section.is_collection() {
                differ.group.0.push(Segment::Each);
            }
            for (entity, left, right) in unequal_items(section, left, right, selection) {
                differ.entity = entity;
                differ.item(section, left, right, selection.aim_only());
            }
        }
    }

    /// The entities of [`Schema::diff_within`], each once, without the cost of naming fields.
    #[doc(hidden)]
    pub fn differing(&self, left: &Flat, right: &Flat, selection: &impl Selection) -> Vec<Entity> {
        let (([left, right], _), mut entities) = (self.to_compare([left, right]), Vec::new());
        for (section, left, right) in self.unequal_parts(&left, &right, selection) {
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
        let parts = parts.map(|((section, left), (_, right))| (section, left, right));
        parts.filter(move |(section, l, r)| (whole || section.is_reached_by(selection)) && l != r)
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
            |side: Option<(usize, (Entity, ItemRef<'a>))>| side.map(|(i, (_, item))| (i, item));
        (!equal).then(|| (entity, place(l), place(r)))
    });
    pairs.collect()
}

/// Positions of counterparts: every left item in order, then the right ones that have none.
fn pair_up(left: &[ItemRef<'_>], right: Vec<ItemRef<'_>>) -> Vec<(Option<usize>, Option<usize>)> {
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
/// Flattening sorts sets and most maps, but words from a file need not have been flattened.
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

fn items<'a>(node: &Node, words: &'a [i64]) -> Vec<ItemRef<'a>> {
    Cursor::new(words).items(node).collect()
}

struct Differ<'a> {
    schema: &'a Schema,
    origins: &'a Origins,
    entity: Entity,
    /// Those of the value at hand.
    path: Path,
    group: Path,
    visit: &'a mut dyn FnMut(Spot<'_>),
}

impl Differ<'_> {
    fn report(&mut self, reordered: bool, read: &dyn Fn() -> [Option<Value>; 2]) {
        let Self { schema, entity, path, group, visit, .. } = self;
        visit(Spot { path, group, entity: *entity, reordered, schema, read });
    }

    /// Runs `compare` one step further down. An `is_item` step is a position or a map's key.
    fn inside(&mut self, step: Segment, is_item: bool, compare: impl FnOnce(&mut Self)) {
        self.group.0.push(if is_item { Segment::Each } else { step.clone() });
        self.path.0.push(step);
        compare(self);
        self.path.0.pop();
        self.group.0.pop();
    }

    fn either(&mut self, node: &Node, left: Option<&[i64]>, right: Option<&[i64]>) {
        match (left, right) {
            (Some(left), Some(right)) => self.words(node, left, right),
            _ => self.report(false, &|| [left, right].map(|words| Some(read(node, words?)))),
        }
    }

    fn item(
        &mut self,
        section: &Section,
        left: Option<(usize, ItemRef<'_>)>,
        right: Option<(usize, ItemRef<'_>)>,
        aim_only: bool,
    ) {
        let Some((position, item)) = left.or(right) else { return };
        self.path = section.item_path(self.origins.position(&section.node, position), &item);
        let (left, right) = (left.map(|(_, item)| item), right.map(|(_, item)| item));
        if !aim_only {
            let [left, right] = [left, right].map(|i| i.map(|i| section.key_and_body(&i).1));
            return self.either(section.body(), left, right);
        }
        for (field, (name, node)) in section.body().fields().iter().enumerate() {
            if section.aim().contains(&field) {
                let [left, right] = [left, right].map(|i| i.map(|i| section.field(&i, field)));
                self.inside(Segment::name(name), false, |this| this.either(node, left, right));
            }
        }
    }

    fn words(&mut self, node: &Node, left: &[i64], right: &[i64]) {
        if left == right {
            return;
        }
        let present = [left, right].map(|w| Some(w).filter(|w| !is_absent(node, w.first())));
        if let [None, Some(_)] | [Some(_), None] = present {
            return self.either(node, present[0], present[1]);
        }
        let node = node.unwrapped();
        let (mut l, mut r) = (Cursor::new(left), Cursor::new(right));
        match &node.shape {
            Shape::Struct(fields) => {
                for (name, field) in fields {
                    let (l, r) = (l.value(field), r.value(field));
                    if l != r {
                        self.inside(Segment::name(name), false, |this| this.words(field, l, r));
                    }
                }
            }
            Shape::Tuple(items) => {
                for (position, item) in items.iter().enumerate() {
                    let (l, r) = (l.value(item), r.value(item));
                    self.inside(Segment::Index(position), true, |this| this.words(item, l, r));
                }
            }
            Shape::Option(_) | Shape::Enum(_) | Shape::Either(_)
                if left.first() == right.first() =>
            {
                let tag = (l.word(), r.word()).0;
                let Some(content) = content(node, tag) else { return };
                let mut compare =
                    |this: &mut Self| this.words(content, l.value(content), r.value(content));
                match &node.shape {
                    Shape::Enum(variants) => {
                        self.inside(Segment::name(&variants[tag as usize].0), false, compare);
                    }
                    _ => compare(self),
                }
            }
            Shape::List { .. } | Shape::Map { .. } => self.collection(node, left, right),
            Shape::Dynamic { .. } => self.values(&read(node, left), &read(node, right)),
            _ => self.report(false, &|| [left, right].map(|words| Some(read(node, words)))),
        }
    }

    fn collection(&mut self, node: &Node, left: &[i64], right: &[i64]) {
        if let Shape::List { item, order: Order::Position } = &node.shape
            && let Some(width @ 1..) = item.width
        {
            let lists = [left, right].map(|words| words.get(1..).unwrap_or_default());
            return self.uniform([node, item], width, lists);
        }
        self.order(node, left, right);
        let (left, right) = (items(node, left), items(node, right));
        for (l, r) in pair_up(&left, right.clone()) {
            let position = self.origins.position(node, l.or(r).unwrap_or_default());
            let (l, r) = (l.map(|i| left[i]), r.map(|i| right[i]));
            match (&node.shape, l.or(r).and_then(|item| item.key)) {
                _ if l.map(|item| item.words) == r.map(|item| item.words) => {}
                (Shape::Map { key, value, .. }, Some(key_words)) => {
                    let name = Segment::Name(read(key, key_words).key_text());
                    let [l, r] = [l, r].map(|i| i.map(|item| &item.words[key_words.len()..]));
                    self.inside(name, true, |this| this.either(value, l, r));
                }
                (Shape::List { item, .. }, _) => {
                    let [l, r] = [l, r].map(|i| i.map(|item| item.words));
                    self.inside(Segment::Index(position), true, |this| this.either(item, l, r));
                }
                _ => {}
            }
        }
    }

    /// The same for items that have one width and no id, of which there may be millions.
    fn uniform<'w>(
        &mut self,
        [list, item]: [&Node; 2],
        width: usize,
        [left, right]: [&'w [i64]; 2],
    ) {
        const BLOCK: usize = 256;
        let count = left.len().max(right.len()).div_ceil(width);
        let items = |first: usize, count: usize| {
            [left, right].map(|words: &'w [i64]| {
                let rest = words.get(first * width..).filter(|rest| !rest.is_empty())?;
                Some(&rest[..rest.len().min(count * width)])
            })
        };
        let blocks = (0..count).step_by(BLOCK);
        let blocks = blocks.filter(|&first| matches!(items(first, BLOCK), [l, r] if l != r));
        let positions = blocks.flat_map(|first| first..count.min(first + BLOCK));
        let pairs = positions.map(|position| (position, items(position, 1)));
        for (position, [l, r]) in pairs.filter(|(_, [l, r])| l != r).take(MAX_ITEMS) {
            let position = self.origins.position(list, position);
            self.inside(Segment::Index(position), true, |this| this.either(item, l, r));
        }
    }

    fn order(&mut self, node: &Node, left: &[i64], right: &[i64]) {
        let id = match &node.shape {
            Shape::List { order: Order::Position, .. } => return,
            Shape::List { item, .. } => node.id_field().map_or(&**item, |(_, id)| id),
            Shape::Map { key, .. } => key,
            _ => return,
        };
        let ids = |words| {
            let ids = items(node, words).into_iter().map(|item| read(id, item.key.unwrap_or(&[])));
            Some(Value::List(ids.collect()))
        };
        if is_reordered(node, left, right) {
            self.report(true, &|| [left, right].map(ids));
        }
    }

    /// Inside a dynamic value there are no hints: children pair up by their paths.
    fn values(&mut self, left: &Value, right: &Value) {
        let unequal = left.unequal_children(right, &Path::default());
        if unequal.is_empty() {
            return self.report(false, &|| [left, right].map(|value| Some(value.clone())));
        }
        let is_item = matches!(left.present(), Value::List(_) | Value::Map(_));
        for (Path(mut step), l, r) in unequal {
            self.inside(step.remove(0), is_item, |this| this.values(l, r));
        }
    }
}
