//! Sets aside what is recorded but never compared.
//!
//! That is the fields that a hint calls cosmetic, and whether a number was written as `1` or as
//! `1.0` in a field that has held both. Each value has one *compared* form without these, which is
//! still a value of its schema. Diffs and hashes go by that form, so they cannot disagree.

use super::node::{Family, Node, Shape};
use super::path::{Paths, Segment};
use super::words::{Cursor, content, sort_items};
use super::{Flat, Path, Schema, SchemaError, StateHash, Value, ValueRef, dynamic};

pub(super) fn has_mixed_numbers(node: &Node) -> bool {
    node.alternative(Family::Integer).and(node.alternative(Family::F64)).is_some()
}

impl Schema {
    /// The same schema with more cosmetic fields.
    #[doc(hidden)]
    pub fn ignoring(&self, fields: &[Path]) -> Result<Self, SchemaError> {
        match fields.iter().find(|field| !leads_to_field(&self.0.root, &field.0)) {
            Some(field) => Err(SchemaError::at(field, "the state has no such field")),
            None => self.with_cosmetic([&self.0.cosmetic, fields].concat()),
        }
    }

    /// Whether some value has a field at `path`.
    #[doc(hidden)]
    pub fn has_field(&self, path: &Path) -> bool {
        leads_to_field(&self.0.root, &path.0)
    }

    /// Whether `field` is cosmetic, or lies inside one that is.
    pub fn is_cosmetic(&self, field: &Path) -> bool {
        self.0.cosmetic.iter().any(|path| field.is_within(path))
    }

    /// Whether any part of `fields` is cosmetic.
    #[doc(hidden)]
    pub fn has_cosmetic(&self, fields: &Path) -> bool {
        self.0.cosmetic.iter().any(|path| fields.overlaps(path))
    }

    /// Whether two values are equal in all that is compared: whether their diff is empty.
    pub fn agree(&self, one: &Flat, other: &Flat) -> bool {
        one == other
            || self.0.is_lenient && matches!(self.to_compare([one, other]), ([a, b], _) if a == b)
    }

    /// The same for two values of the field at `path`.
    #[doc(hidden)]
    pub fn agree_at(&self, path: &Path, one: &ValueRef<'_>, other: &ValueRef<'_>) -> bool {
        let paths = self.cosmetic_below(path);
        let compared = |node, words: &[i64]| {
            let mut out = Vec::new();
            copy(node, &paths, &mut Cursor::new(words), &mut out);
            out
        };
        let pruned = |value: &ValueRef<'_>| {
            let mut value = value.to_value();
            prune(&mut value, &paths);
            value
        };
        let is_equal = one.folded().zip(other.folded()).and_then(|(one, other)| one.equals(other));
        self.is_cosmetic(path)
            || is_equal == Some(true)
            || (is_equal.is_none() || self.0.is_lenient)
                && match (one.words(), other.words()) {
                    (Ok((node, a)), Ok((same, b))) if std::ptr::eq(node, same) => {
                        a == b || self.0.is_lenient && compared(node, &a) == compared(node, &b)
                    }
                    _ => pruned(one) == pruned(other),
                }
    }

    /// A hash of all that is compared. It is [`Flat::hash`] unless a field is cosmetic.
    pub fn hash(&self, value: &Flat) -> StateHash {
        self.compared(value).hash()
    }

    /// `value` with its cosmetic fields emptied, and whole numbers among floats as floats.
    #[doc(hidden)]
    pub fn compared(&self, value: &Flat) -> Flat {
        if !self.0.is_lenient {
            return value.clone();
        }
        let paths = Paths::of(&self.0.cosmetic);
        let mut out = Vec::with_capacity(value.words().len());
        copy(&self.0.root, &paths, &mut Cursor::new(value.words()), &mut out);
        Flat::from(out)
    }

    /// Takes the emptied fields out of the part of a compared value at `path`, so none is shown.
    pub(super) fn hide_cosmetic(&self, path: &Path, value: &mut Value) {
        prune(value, &self.cosmetic_below(path));
    }

    fn cosmetic_below(&self, path: &Path) -> Paths<'_> {
        let inside = self.0.cosmetic.iter().filter_map(|cosmetic| {
            let (way, rest) = cosmetic.0.split_at_checked(path.0.len())?;
            path.is_within(&Path(way.to_vec())).then_some(rest)
        });
        Paths(inside.collect())
    }
}

/// Whether some value of `node` has a field at `path`.
pub(super) fn leads_to_field(node: &Node, path: &[Segment]) -> bool {
    let Some((first, rest)) = path.split_first() else { return true };
    match (&node.shape, first) {
        (Shape::Dynamic { .. }, _) => true,
        (Shape::Option(content), _) => leads_to_field(content, path),
        (Shape::Either(nodes), _) => nodes.iter().any(|node| leads_to_field(node, path)),
        (Shape::List { item, .. }, Segment::Each | Segment::Index(_))
        | (Shape::Map { value: item, .. }, Segment::Each | Segment::Name(_)) => {
            leads_to_field(item, rest)
        }
        (Shape::Tuple(items), Segment::Each) => items.iter().any(|n| leads_to_field(n, rest)),
        (Shape::Tuple(items), &Segment::Index(position)) => {
            items.get(position).is_some_and(|item| leads_to_field(item, rest))
        }
        (Shape::Struct(fields), Segment::Each) if node.is_learnt => {
            fields.iter().any(|(_, field)| leads_to_field(field, rest))
        }
        (Shape::Struct(named) | Shape::Enum(named), Segment::Name(name)) => {
            named.iter().any(|(known, node)| known == name && leads_to_field(node, rest))
        }
        _ => false,
    }
}

/// Copies a value, with what `paths` lead to emptied.
pub(super) fn copy(node: &Node, paths: &Paths<'_>, cursor: &mut Cursor<'_>, out: &mut Vec<i64>) {
    if paths.end_here() {
        cursor.value(node);
        return push_empty(node, out);
    } else if paths.is_empty() && (node.width.is_some() || !node.is_learnt) {
        return out.extend(cursor.value(node));
    }
    let start = out.len();
    match &node.shape {
        Shape::Struct(fields) => {
            for (name, field) in fields {
                copy(field, &paths.entry(|| name), cursor, out);
            }
        }
        Shape::Tuple(items) => {
            for (position, item) in items.iter().enumerate() {
                copy(item, &paths.item(position), cursor, out);
            }
        }
        Shape::Either(_) if let Some(float) = whole_number_as_float(node, *cursor) => {
            cursor.value(node);
            out.extend(float);
        }
        Shape::Option(_) | Shape::Either(_) | Shape::Enum(_) => {
            let tag = *out.push_mut(cursor.word());
            match (&node.shape, content(node, tag)) {
                (Shape::Enum(variants), Some(inner)) => {
                    copy(inner, &paths.field(&variants[tag as usize].0), cursor, out);
                }
                (_, inner) => inner.into_iter().for_each(|inner| copy(inner, paths, cursor, out)),
            }
        }
        Shape::List { item, order } => {
            for position in 0..*out.push_mut(cursor.length() as i64) {
                copy(item, &paths.item(position as usize), cursor, out);
            }
            if order.is_set() {
                sort_items(node, &mut out[start..]);
            }
        }
        Shape::Map { key, value, .. } => {
            out.push(0);
            for _ in 0..cursor.length() {
                let words = cursor.value(key);
                let paths = paths.entry(|| Value::read(key, &mut Cursor::new(words)).key_text());
                if paths.end_here() {
                    cursor.value(value);
                } else {
                    out[start] += 1;
                    out.extend(words);
                    copy(value, &paths, cursor, out);
                }
            }
        }
        Shape::Dynamic { sets } if !paths.is_empty() => {
            let mut value = Value::read(node, cursor);
            prune(&mut value, paths);
            dynamic::put(value, sets, out);
        }
        _ => out.extend(cursor.value(node)),
    }
}

/// The words of an either that holds an integer, had that been written as a float.
fn whole_number_as_float(either: &Node, mut cursor: Cursor<'_>) -> Option<[i64; 2]> {
    let (position, _) = either.alternative(Family::F64)?;
    let number = match content(either, cursor.word())?.shape {
        Shape::Scalar(scalar) if scalar.family() == Family::Integer => {
            scalar.integer(cursor.word())
        }
        Shape::I128 => cursor.wide() as i128,
        _ => return None,
    };
    let float = number as f64;
    (float as i128 == number).then_some([position as i64, float.to_bits() as i64])
}

/// Appends the simplest value of `node`.
pub(super) fn push_empty(node: &Node, out: &mut Vec<i64>) {
    match (&node.shape, node.width) {
        (_, Some(width)) => out.resize(out.len() + width, 0),
        (Shape::Struct(fields), _) => fields.iter().for_each(|(_, field)| push_empty(field, out)),
        (Shape::Tuple(items), _) => items.iter().for_each(|item| push_empty(item, out)),
        _ => {
            out.push(0);
            content(node, 0).into_iter().for_each(|first| push_empty(first, out));
        }
    }
}

fn prune(value: &mut Value, paths: &Paths<'_>) {
    let keep = |value: &mut Value, paths: Paths<'_>| {
        prune(value, &paths);
        !paths.end_here()
    };
    match value {
        _ if paths.is_empty() => {}
        _ if paths.end_here() => *value = Value::Unit,
        Value::Option(Some(inner)) => prune(inner, paths),
        Value::Variant(name, inner) => prune(inner, &paths.field(name)),
        Value::List(items) => (0..).zip(items).for_each(|(i, item)| prune(item, &paths.item(i))),
        Value::Struct(fields) => fields.retain_mut(|(name, v)| keep(v, paths.entry(|| &*name))),
        Value::Map(entries) => {
            entries.retain_mut(|(key, v)| keep(v, paths.entry(|| key.key_text())))
        }
        _ => {}
    }
}
