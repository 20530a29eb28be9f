//! Unfolds words into a [`Value`].

use super::node::{Node, Scalar, Shape};
use super::words::{Cursor, content, is_absent};
use super::{Value, dynamic};

/// A list of bytes that is too long to have a value for each.
fn blob(node: &Node, cursor: &mut Cursor<'_>) -> Option<Vec<u8>> {
    let Shape::List { item, .. } = &node.shape else { return None };
    let (mut ahead, is_unsigned) = (*cursor, item.shape == Shape::Scalar(Scalar::Unsigned));
    let length = Some(ahead.length()).filter(|&length| is_unsigned && length > 1 << 20)?;
    let bytes =
        ahead.take(length).iter().map(|&word| u8::try_from(word).ok()).collect::<Option<_>>()?;
    *cursor = ahead;
    Some(bytes)
}

/// The items of a list or a map, as far as the words go.
fn items<T>(cursor: &mut Cursor<'_>, read: impl Fn(&mut Cursor<'_>) -> T) -> Vec<T> {
    (0..cursor.length()).map_while(|_| (!cursor.is_past_end()).then(|| read(cursor))).collect()
}

impl Value {
    pub(super) fn read(node: &Node, cursor: &mut Cursor<'_>) -> Self {
        let node = node.unwrapped();
        if let Some(bytes) = blob(node, cursor) {
            return Self::Bytes(bytes);
        }
        match &node.shape {
            Shape::List { item, .. } => Self::List(items(cursor, |from| Self::read(item, from))),
            Shape::Map { key, value, .. } => {
                Self::Map(items(cursor, |from| (Self::read(key, from), Self::read(value, from))))
            }
            Shape::Unit | Shape::Skipped | Shape::Unknown | Shape::Absent => Self::Unit,
            Shape::Either(_) => {
                content(node, cursor.word()).map_or(Self::Unit, |node| Self::read(node, cursor))
            }
            Shape::Scalar(scalar) => Self::scalar(*scalar, cursor.word()),
            Shape::I128 => Self::Int(cursor.wide() as i128),
            Shape::U128 => Self::U128(cursor.wide()),
            Shape::Text => Self::Text(String::from_utf8_lossy(&cursor.bytes()).into_owned()),
            Shape::Bytes => Self::Bytes(cursor.bytes()),
            Shape::Option(_) => Self::Option(
                content(node, cursor.word()).map(|content| Self::read(content, cursor).into()),
            ),
            Shape::Tuple(items) => {
                Self::List(items.iter().map(|item| Self::read(item, cursor)).collect())
            }
            Shape::Struct(fields) => {
                let mut present = Vec::with_capacity(fields.len());
                for (name, field) in fields {
                    if is_absent(field, cursor.rest().first()) {
                        cursor.value(field);
                    } else {
                        present.push((name.to_string(), Self::read(field, cursor)));
                    }
                }
                Self::Struct(present)
            }
            Shape::Enum(_) => {
                let tag = cursor.word();
                match node.variant(tag) {
                    Some((name, node)) => {
                        Self::Variant(name.to_string(), Self::read(node, cursor).into())
                    }
                    None => Self::Int(tag.into()),
                }
            }
            Shape::Dynamic { .. } => dynamic::read(cursor).unwrap_or(Self::Unit),
        }
    }
}
