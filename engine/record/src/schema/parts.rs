//! What a state has besides its values: which of its parts are left out, private or predicted.

use std::collections::{BTreeMap, BTreeSet};

use super::cosmetic::push_empty;
use super::layout::Section;
use super::node::{Node, Scalar, Shape};
use super::path::{Paths, Segment};
use super::words::Cursor;
use super::{Entity, Flat, Path, Schema, SchemaRepr, Value, Visibility};

#[doc(hidden)]
impl Schema {
    /// The fields that are never compared: those that are cosmetic, and those that a hint skips.
    pub fn ignored_fields(&self) -> Vec<Path> {
        let mut fields = self.0.cosmetic.clone();
        self.0.root.find(&|node| node.shape == Shape::Skipped, &Path::default(), &mut fields);
        fields
    }

    /// The fields that are [private](super::Hints::private).
    pub fn private_fields(&self) -> &[Path] {
        &self.0.private
    }

    /// Whether a private field lies outside the entities.
    pub fn has_private_world(&self) -> bool {
        self.0.sections.iter().any(|part| part.entities.is_none() && !part.private.is_empty())
    }

    /// `state` with every private field emptied.
    pub fn without_private(&self, state: &Flat) -> Flat {
        let split = self.split(state);
        split.apply(&split.mask(|_| Visibility::Public))
    }

    /// The same layout, without the names inside private fields. A learnt schema has those from the
    /// values, so they may be secrets themselves.
    pub fn without_private_names(&self) -> Self {
        let mut repr = SchemaRepr::from(self.clone());
        if self.is_learnt() {
            number_names(&mut repr.root, Some(&Paths::of(&self.0.private)));
        }
        repr.try_into().expect("only names have changed, and none that a hint has")
    }

    /// The names of the variants in their order, if it describes an enum.
    pub fn variants(&self) -> impl Iterator<Item = &str> {
        let variants = match &self.0.root.shape {
            Shape::Enum(variants) => &variants[..],
            _ => &[],
        };
        variants.iter().map(|(name, _)| &**name)
    }

    /// An event with its variant and its players' and shots' ids, and all else emptied.
    pub fn only_kind_and_ids(&self, event: &Flat) -> Flat {
        let (mut cursor, mut out) = (Cursor::new(event.words()), Vec::new());
        let mut content = &self.0.root;
        if let Some((_, node)) = event.words().first().and_then(|&tag| self.0.root.variant(tag)) {
            out.extend(cursor.take(1));
            content = node;
        }
        copy_ids(content, &mut cursor, &mut out);
        Flat::from(out)
    }

    /// Whether any field is a float. Values that describe themselves are not looked into.
    pub fn has_floats(&self) -> bool {
        self.0.root.any(&|node| matches!(node.shape, Shape::Scalar(Scalar::F32 | Scalar::F64)))
    }

    /// Whether `path` ends in a name that a game does not declare as a field: an enum's variant, or
    /// a number inside a field whose type is a vector, a rotation or one of the `fixed` crate.
    pub fn is_part_of_a_value(&self, path: &Path) -> bool {
        const PARTS: [&str; 9] = ["x", "y", "z", "w", "qx", "qy", "qz", "qw", "bits"];
        let Some(outer) = path.parent() else { return false };
        match self.0.root.at(&outer).map(|node| &node.shape) {
            Some(Shape::Enum(_)) => true,
            Some(Shape::Struct(fields)) if outer.last_name().is_some() => {
                fields.iter().all(|(name, _)| PARTS.contains(&&**name))
            }
            _ => false,
        }
    }

    /// The top-level parts of the state that hold nothing of the same sort as any of `entities`.
    pub fn parts_without(&self, entities: &BTreeSet<Entity>) -> Vec<Path> {
        let lacks_all = |part: &&Section| !entities.iter().any(|&entity| part.may_hold(entity));
        self.0.sections.iter().filter(lacks_all).map(|part| part.path.clone()).collect()
    }

    /// The ids of those of the `wanted` entities that are items of a list or map in `state`.
    pub fn entity_ids(&self, state: &Flat, wanted: &BTreeSet<Entity>) -> BTreeMap<Entity, Value> {
        let mut ids = BTreeMap::new();
        for (part, words) in self.parts(state).filter(|(part, _)| part.entities.is_some()) {
            let Some(id) = part.id_node() else { continue };
            for (entity, item) in part.items(words) {
                let key = item.key.filter(|_| wanted.contains(&entity));
                ids.extend(key.map(|key| (entity, Value::read(id, &mut Cursor::new(key)))));
            }
        }
        ids
    }
}

/// Replaces names by numbers below where `paths` end. Without paths, all of `node` is private.
fn number_names(node: &mut Node, paths: Option<&Paths<'_>>) {
    let paths = paths.filter(|paths| !paths.end_here());
    match &mut node.shape {
        _ if paths.is_some_and(Paths::is_empty) => {}
        Shape::Struct(named) | Shape::Enum(named) => {
            for (position, (name, inner)) in named.iter_mut().enumerate() {
                number_names(inner, paths.map(|paths| paths.entry(|| &**name)).as_ref());
                if paths.is_none_or(|paths| paths.below(|it| *it == Segment::Each).end_here()) {
                    *name = position.to_string().into();
                }
            }
        }
        Shape::List { item, .. } | Shape::Map { value: item, .. } => {
            number_names(item, paths.map(|paths| paths.below(|_| true)).as_ref());
        }
        Shape::Tuple(items) => (0..).zip(items).for_each(|(position, item)| {
            number_names(item, paths.map(|paths| paths.item(position)).as_ref());
        }),
        _ => node.children_mut().into_iter().for_each(|inner| number_names(inner, paths)),
    }
}

fn copy_ids(node: &Node, cursor: &mut Cursor<'_>, out: &mut Vec<i64>) {
    match &node.shape {
        Shape::Scalar(Scalar::Player | Scalar::Shot) => out.extend(cursor.value(node)),
        Shape::Struct(fields) => fields.iter().for_each(|(_, node)| copy_ids(node, cursor, out)),
        Shape::Tuple(items) => items.iter().for_each(|node| copy_ids(node, cursor, out)),
        _ => {
            cursor.value(node);
            push_empty(node, out);
        }
    }
}
