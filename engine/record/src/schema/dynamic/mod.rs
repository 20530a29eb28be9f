//! Values that describe themselves, for the types that tracing cannot learn.
//!
//! Each is a tag word and its content. Names are spelt out, so these cost more
//! than traced values, but they hash, diff and restore alike.

mod capture;
mod release;

use serde::Serialize;

use super::node::Scalar;
use super::path::Paths;
use super::words::{Cursor, push_bytes};
use super::{MAX_DEPTH, Path, SchemaError, Value};

/// The tag words, which replays store.
mod tag {
    pub(super) const UNIT: i64 = 0;
    pub(super) const BOOL: i64 = 1;
    pub(super) const INT: i64 = 2;
    pub(super) const U128: i64 = 3;
    pub(super) const F32: i64 = 4;
    pub(super) const F64: i64 = 5;
    pub(super) const FX: i64 = 6;
    pub(super) const ANGLE: i64 = 7;
    pub(super) const PLAYER: i64 = 8;
    pub(super) const SHOT: i64 = 9;
    pub(super) const TEXT: i64 = 10;
    pub(super) const BYTES: i64 = 11;
    pub(super) const NONE: i64 = 12;
    pub(super) const SOME: i64 = 13;
    pub(super) const LIST: i64 = 14;
    pub(super) const MAP: i64 = 15;
    pub(super) const STRUCT: i64 = 16;
    pub(super) const VARIANT: i64 = 17;
    pub(super) const FX64: i64 = 18;
}

/// Values nest deeper than types do: a linked list takes two levels a link.
const MAX_VALUE_DEPTH: usize = 4 * MAX_DEPTH;

fn too_deep() -> SchemaError {
    SchemaError::new(format_args!("a value may nest {MAX_VALUE_DEPTH} deep"))
}

#[cold]
#[inline(never)]
pub(super) fn flatten<T: Serialize + ?Sized>(
    value: &T,
    sets: &[Path],
    out: &mut Vec<i64>,
) -> Result<(), SchemaError> {
    put(capture::capture(value, 0)?, sets, out);
    Ok(())
}

impl Value {
    /// Any value, with no schema, unless it refuses to be serialised.
    #[doc(hidden)]
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Option<Self> {
        capture::capture(value, 0).ok()
    }

    /// A hash that is the same on every platform.
    pub(crate) fn digest(&self) -> u64 {
        let mut words = Vec::new();
        encode(self, &mut words);
        super::hash_words(&words)
    }
}

/// Appends the words of a dynamic node that holds `value`.
pub(super) fn put(mut value: Value, sets: &[Path], out: &mut Vec<i64>) {
    sort_sets(&mut value, &Paths::of(sets));
    let start = out.len();
    out.push(0);
    encode(&value, out);
    out[start] = (out.len() - start - 1) as i64;
}

/// Sorts the lists and maps that `sets` lead to, the inner ones first.
fn sort_sets(value: &mut Value, sets: &Paths<'_>) {
    match value {
        _ if sets.is_empty() => {}
        Value::Option(Some(inner)) => sort_sets(inner, sets),
        Value::Variant(name, inner) => sort_sets(inner, &sets.field(name)),
        Value::Struct(all) => all.iter_mut().for_each(|(name, v)| sort_sets(v, &sets.field(name))),
        Value::List(items) => {
            items.iter_mut().enumerate().for_each(|(at, item)| sort_sets(item, &sets.item(at)));
            if sets.end_here() {
                items.sort();
            }
        }
        Value::Map(entries) => {
            entries.iter_mut().for_each(|(key, v)| sort_sets(v, &sets.entry(|| key.key_text())));
            if sets.end_here() {
                entries.sort();
            }
        }
        _ => {}
    }
}

fn encode(value: &Value, out: &mut Vec<i64>) {
    match value {
        Value::Unit => out.push(tag::UNIT),
        Value::Bool(value) => out.extend([tag::BOOL, (*value).into()]),
        Value::Int(value) => out.extend([tag::INT, *value as i64, (value >> 64) as i64]),
        Value::U128(value) => out.extend([tag::U128, *value as i64, (value >> 64) as i64]),
        Value::F32(bits) => out.extend([tag::F32, (*bits).into()]),
        Value::F64(bits) => out.extend([tag::F64, *bits as i64]),
        Value::Fixed(bits, 32) => out.extend([tag::FX64, *bits as i64]),
        Value::Fixed(bits, _) => out.extend([tag::FX, *bits as i64]),
        Value::Angle(bits) => out.extend([tag::ANGLE, (*bits).into()]),
        Value::Player(player) => out.extend([tag::PLAYER, player.to_bits().into()]),
        Value::Shot(shot) => out.extend([tag::SHOT, shot.to_bits() as i64]),
        Value::Text(text) => {
            out.push(tag::TEXT);
            push_bytes(out, text.as_bytes());
        }
        Value::Bytes(bytes) => {
            out.push(tag::BYTES);
            push_bytes(out, bytes);
        }
        Value::Option(None) => out.push(tag::NONE),
        Value::Option(Some(inner)) => {
            out.push(tag::SOME);
            encode(inner, out);
        }
        Value::List(items) => {
            out.extend([tag::LIST, items.len() as i64]);
            items.iter().for_each(|item| encode(item, out));
        }
        Value::Map(entries) => {
            out.extend([tag::MAP, entries.len() as i64]);
            for (key, value) in entries {
                encode(key, out);
                encode(value, out);
            }
        }
        Value::Struct(fields) => {
            out.extend([tag::STRUCT, fields.len() as i64]);
            for (name, value) in fields {
                push_bytes(out, name.as_bytes());
                encode(value, out);
            }
        }
        Value::Variant(name, content) => {
            out.push(tag::VARIANT);
            push_bytes(out, name.as_bytes());
            encode(content, out);
        }
    }
}

/// Moves past the words of a dynamic node, and gives its value.
pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Value, SchemaError> {
    let length = cursor.length();
    decode(cursor.take(length))
}

/// No words at all are a field that serde left out.
pub(super) fn decode(words: &[i64]) -> Result<Value, SchemaError> {
    if words.is_empty() {
        return Ok(Value::Option(None));
    }
    let mut cursor = Cursor::new(words);
    decode_value(&mut cursor, 0)
        .filter(|_| cursor.at == words.len())
        .ok_or_else(|| SchemaError::new("a self-describing value is malformed"))
}

fn decode_value(cursor: &mut Cursor<'_>, depth: usize) -> Option<Value> {
    let tag = cursor.word();
    // A variant at the greatest depth still has its empty content below it.
    if depth > MAX_VALUE_DEPTH + 1 || cursor.is_past_end() {
        return None;
    }
    let inner = |cursor: &mut Cursor<'_>| decode_value(cursor, depth + 1);
    let text = |cursor: &mut Cursor<'_>| String::from_utf8(cursor.bytes()).ok();
    Some(match tag {
        tag::UNIT => Value::Unit,
        tag::BOOL => Value::scalar(Scalar::Bool, cursor.word()),
        tag::INT => Value::Int(cursor.wide() as i128),
        tag::U128 => Value::U128(cursor.wide()),
        tag::F32 => Value::scalar(Scalar::F32, cursor.word()),
        tag::F64 => Value::scalar(Scalar::F64, cursor.word()),
        tag::FX => Value::scalar(Scalar::FX, cursor.word()),
        tag::FX64 => Value::scalar(Scalar::FX64, cursor.word()),
        tag::ANGLE => Value::scalar(Scalar::Angle, cursor.word()),
        tag::PLAYER => Value::scalar(Scalar::Player, cursor.word()),
        tag::SHOT => Value::scalar(Scalar::Shot, cursor.word()),
        tag::TEXT => Value::Text(text(cursor)?),
        tag::BYTES => Value::Bytes(cursor.bytes()),
        tag::NONE => Value::Option(None),
        tag::SOME => Value::Option(Some(inner(cursor)?.into())),
        tag::LIST => Value::List(decode_items(cursor, inner)?),
        tag::MAP => Value::Map(decode_items(cursor, |from| inner(from).zip(inner(from)))?),
        tag::STRUCT => Value::Struct(decode_items(cursor, |from| text(from).zip(inner(from)))?),
        tag::VARIANT => Value::Variant(text(cursor)?, inner(cursor)?.into()),
        _ => return None,
    })
}

fn decode_items<T>(
    cursor: &mut Cursor<'_>,
    item: impl Fn(&mut Cursor<'_>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..cursor.length()).map(|_| item(cursor)).collect()
}
