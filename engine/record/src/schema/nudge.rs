//! Changes one field by the least possible amount, to plant a desync.

use super::node::{Node, Scalar, Shape};
use super::path::Segment;
use super::words::{Cursor, content};
use super::{Flat, Path, Schema, SchemaError, Value};

#[doc(hidden)]
impl Schema {
    /// `value` with one raw unit added to the number at `path`, or the boolean there flipped.
    pub fn nudge(&self, value: &Flat, path: &Path) -> Result<Flat, SchemaError> {
        if self.is_entity_id(path) {
            return Err(SchemaError::at(path, "it is an entity's id; choose another field"));
        }
        let mut cursor = Cursor::new(value.words());
        let node = path.0.iter().try_fold(&self.0.root, |node, segment| {
            enter(present(node, &mut cursor)?, segment, &mut cursor)
        });
        let node = node.and_then(|node| present(node, &mut cursor));
        let node = node.ok_or_else(|| SchemaError::at(path, "the state has no such field"))?;
        let mut words = value.words().to_vec();
        match (&node.shape, words.get_mut(cursor.at)) {
            (Shape::Scalar(Scalar::Bool), Some(word)) => *word ^= 1,
            (Shape::Scalar(Scalar::Angle), Some(word)) => *word = (*word + 1) & 0xffff,
            (Shape::Scalar(_) | Shape::I128 | Shape::U128, Some(word)) => {
                *word = word.wrapping_add(1);
            }
            _ => return Err(SchemaError::at(path, "it is not a number or a boolean")),
        }
        Ok(Flat::from(words))
    }

    /// Whether some value of this type could have a number or a boolean at `path`.
    pub fn may_nudge(&self, path: &Path) -> bool {
        let shape = self.0.root.at(path).map(|node| &node.shape);
        matches!(shape, Some(Shape::Scalar(_) | Shape::I128 | Shape::U128))
            && !self.is_entity_id(path)
    }

    /// A changed id removes an entity, which an [extract](Schema::extract) cannot say.
    fn is_entity_id(&self, path: &Path) -> bool {
        self.0.sections.iter().filter(|section| section.entities.is_some()).any(|section| {
            match (&section.node.shape, path.0.strip_prefix(&section.path.0[..])) {
                (Shape::List { item, order }, Some([_, Segment::Name(field), ..])) => {
                    order.id().is_some_and(|id| item.fields()[id].0 == *field)
                }
                _ => false,
            }
        })
    }
}

/// Moves through any options around a value.
fn present<'n>(node: &'n Node, cursor: &mut Cursor<'_>) -> Option<&'n Node> {
    match node.shape {
        Shape::Option(_) => present(content(node, cursor.word())?, cursor),
        _ => Some(node.unwrapped()),
    }
}

/// Moves from the start of a value to the start of one of its children.
fn enter<'n>(node: &'n Node, segment: &Segment, cursor: &mut Cursor<'_>) -> Option<&'n Node> {
    match (&node.shape, segment) {
        (Shape::Struct(fields), Segment::Name(name)) => {
            let position = node.field_position(name)?;
            fields[..position].iter().for_each(|(_, field)| _ = cursor.value(field));
            Some(&fields[position].1)
        }
        (Shape::Tuple(items), Segment::Index(position)) => {
            items.iter().take(*position).for_each(|item| _ = cursor.value(item));
            items.get(*position)
        }
        (Shape::Enum(variants), Segment::Name(name)) => {
            let (variant, content) = variants.get(usize::try_from(cursor.word()).ok()?)?;
            (variant == name).then_some(content)
        }
        (Shape::List { item, .. }, Segment::Index(position)) => {
            let found = cursor.items(node).nth(*position)?;
            cursor.at = found.start;
            Some(item)
        }
        (Shape::Map { key, value, .. }, Segment::Name(name)) => {
            let is_named = |words| Value::read(key, &mut Cursor::new(words)).key_text() == *name;
            let found = cursor.items(node).find(|item| is_named(item.words))?;
            cursor.at = found.start + found.key?.len();
            Some(value)
        }
        _ => None,
    }
}
