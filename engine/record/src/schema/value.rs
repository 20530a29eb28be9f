//! A value unfolded into a tree, for people and scripts to read.

use std::fmt;

use serde::ser::{Serialize, Serializer};

use super::node::Scalar;
use super::path::Segment;
use super::{Path, PlayerId, ShotId, printable};

/// Any recorded value, readable without the code of its type.
///
/// It serialises to the JSON that `retick export` prints. Floats are held, and
/// compared, by their bits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub enum Value {
    /// `()`.
    Unit,
    /// A boolean.
    Bool(bool),
    /// Any integer but a `u128`.
    Int(i128),
    /// A `u128`.
    U128(u128),
    /// The bits of an `f32`.
    F32(u32),
    /// The bits of an `f64`.
    F64(u64),
    /// A fixed-point number: its bits, and how many of them are the fraction.
    Fixed(i128, u8),
    /// An angle, 65,536 to the turn. It shows in degrees.
    Angle(u16),
    /// A player's id.
    Player(PlayerId),
    /// A shot's id.
    Shot(ShotId),
    /// A string or a character.
    Text(String),
    /// Bytes that serde was given as such, or a list of more than 2²⁰.
    Bytes(Vec<u8>),
    /// An option.
    Option(Option<Box<Value>>),
    /// A list, set, array or tuple.
    List(Vec<Value>),
    /// A map's entries.
    Map(Vec<(Value, Value)>),
    /// A struct's fields.
    Struct(Vec<(String, Value)>),
    /// An enum's variant and its content.
    Variant(String, Box<Value>),
}

impl Value {
    /// One side of a difference, which may lack the field.
    #[doc(hidden)]
    pub fn text_of(value: &Option<Self>) -> String {
        value.as_ref().map_or("nothing".to_owned(), Self::to_string)
    }

    pub(super) fn scalar(scalar: Scalar, word: i64) -> Self {
        match scalar {
            Scalar::Bool => Self::Bool(word != 0),
            Scalar::Signed | Scalar::Unsigned => Self::Int(scalar.integer(word)),
            Scalar::F32 => Self::F32(word as u32),
            Scalar::F64 => Self::F64(word as u64),
            Scalar::Char => Self::Text(char::from_u32(word as u32).unwrap_or('\u{fffd}').into()),
            Scalar::Fixed { fraction_bits, .. } => Self::Fixed(scalar.integer(word), fraction_bits),
            Scalar::Angle => Self::Angle(word as u16),
            Scalar::Player => Self::Player(PlayerId::from_bits(word as u32)),
            Scalar::Shot => Self::Shot(ShotId::from_bits(word as u64)),
        }
    }

    /// The field at `path`, if this value has one.
    pub fn get(&self, path: &Path) -> Option<&Self> {
        path.0.iter().try_fold(self, |value, segment| match (value.present(), segment) {
            (Self::List(items), Segment::Index(position)) => items.get(*position),
            (Self::Struct(fields), Segment::Name(name)) => {
                fields.iter().find(|(field, _)| field == name).map(|(_, value)| value)
            }
            (Self::Map(entries), Segment::Name(name)) => {
                entries.iter().find(|(key, _)| key.key_text() == *name).map(|(_, value)| value)
            }
            (Self::Variant(variant, content), Segment::Name(name)) if variant == name => {
                Some(&**content)
            }
            _ => None,
        })
    }

    /// The values directly inside this one, each with its path, given this one's.
    pub fn children(&self, path: &Path) -> Vec<(Path, &Self)> {
        match self.present() {
            Self::List(items) => items.iter().enumerate().map(|(i, v)| (path.item(i), v)).collect(),
            Self::Struct(fields) => fields.iter().map(|(name, v)| (path.field(name), v)).collect(),
            Self::Map(map) => map.iter().map(|(key, v)| (path.field(&key.key_text()), v)).collect(),
            Self::Variant(name, content) if **content != Self::Unit => {
                vec![(path.field(name), content)]
            }
            _ => Vec::new(),
        }
    }

    /// The innermost field in which this first differs from `other`, given the `path` of both.
    /// Items pair up by position, so in a list whose length differs it is that list.
    #[doc(hidden)]
    pub fn first_difference(&self, other: &Self, path: &Path) -> Path {
        match self.unequal_children(other, path).first() {
            Some((path, one, other)) => one.first_difference(other, path),
            None => path.clone(),
        }
    }

    /// The children that differ, each with its path. There are none unless all pair up by their paths.
    pub(super) fn unequal_children<'a>(
        &'a self,
        other: &'a Self,
        path: &Path,
    ) -> Vec<(Path, &'a Self, &'a Self)> {
        let [own, others] = [self, other].map(|value| value.children(path));
        let is_paired = own.iter().map(|(path, _)| path).eq(others.iter().map(|(path, _)| path));
        let pairs = own.into_iter().zip(others).map(|((path, one), (_, other))| (path, one, other));
        pairs.filter(|(_, one, other)| is_paired && one != other).collect()
    }

    /// The number that this shows as. Booleans are 0 or 1, and players their slot.
    pub fn to_f64(&self) -> Option<f64> {
        Some(match *self.present() {
            Self::Bool(value) => u8::from(value).into(),
            Self::Int(value) => value as f64,
            Self::U128(value) => value as f64,
            Self::F32(bits) => f32::from_bits(bits).into(),
            Self::F64(bits) => f64::from_bits(bits),
            Self::Fixed(bits, fraction) => bits as f64 / 2_f64.powi(fraction.into()),
            Self::Angle(bits) => f64::from(bits) * (360.0 / 65_536.0),
            Self::Player(player) => player.slot().into(),
            _ => return None,
        })
    }

    /// The same value with fixed-point numbers and angles as their integer bits.
    #[must_use]
    pub fn raw(mut self) -> Self {
        self.make_raw();
        self
    }

    fn make_raw(&mut self) {
        match self {
            Self::Fixed(bits, _) => *self = Self::Int(*bits),
            Self::Angle(bits) => *self = Self::Int((*bits).into()),
            Self::Option(Some(inner)) | Self::Variant(_, inner) => inner.make_raw(),
            Self::List(items) => items.iter_mut().for_each(Self::make_raw),
            Self::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.make_raw()),
            Self::Struct(fields) => fields.iter_mut().for_each(|(_, value)| value.make_raw()),
            _ => {}
        }
    }

    /// Looks through `Some`, as JSON does.
    #[doc(hidden)]
    pub fn present(&self) -> &Self {
        match self {
            Self::Option(Some(inner)) => inner.present(),
            _ => self,
        }
    }

    /// How this value names an entry of a map, in JSON and in paths.
    #[doc(hidden)]
    pub fn key_text(&self) -> String {
        match self.present() {
            Self::Text(text) => text.clone(),
            Self::Variant(name, content) if **content == Self::Unit => name.clone(),
            // In JSON, keys inside keys would double their escapes at every level.
            key if key.holds_map() => key.to_string(),
            key => serde_json::to_string(key).unwrap_or_default(),
        }
    }

    fn holds_map(&self) -> bool {
        match self {
            Self::Map(_) => true,
            Self::Option(Some(inner)) | Self::Variant(_, inner) => inner.holds_map(),
            Self::List(items) => items.iter().any(Self::holds_map),
            Self::Struct(fields) => fields.iter().any(|(_, value)| value.holds_map()),
            _ => false,
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !out.is_human_readable() => Self::serialize(self, out),
            Self::Unit | Self::Option(None) => out.serialize_unit(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Int(value) => match (i64::try_from(*value), u64::try_from(*value)) {
                (Ok(value), _) => out.serialize_i64(value),
                (_, Ok(value)) => out.serialize_u64(value),
                _ => out.serialize_i128(*value),
            },
            Self::U128(value) => out.serialize_u128(*value),
            // JSON has no such numbers, and `null` would hide which one it was.
            Self::F32(_) | Self::F64(_) if !self.to_f64().is_some_and(f64::is_finite) => {
                out.collect_str(self)
            }
            Self::F32(bits) => out.serialize_f32(f32::from_bits(*bits)),
            Self::F64(_) | Self::Fixed(..) | Self::Angle(_) => self.to_f64().serialize(out),
            Self::Player(player) => out.serialize_u32(player.to_bits()),
            Self::Shot(shot) => out.serialize_u64(shot.to_bits()),
            Self::Text(text) => out.serialize_str(text),
            Self::Bytes(bytes) => bytes.serialize(out),
            Self::Option(Some(inner)) => inner.serialize(out),
            Self::List(items) => items.serialize(out),
            Self::Map(entries) => out.collect_map(entries.iter().map(|(k, v)| (k.key_text(), v))),
            Self::Struct(fields) => out.collect_map(fields.iter().map(|(name, v)| (name, v))),
            Self::Variant(name, content) if **content == Self::Unit => out.serialize_str(name),
            Self::Variant(name, content) => out.collect_map([(name, content)]),
        }
    }
}

/// Only from a format that is not for people, since only that is told each value's kind.
impl<'de> serde::Deserialize<'de> for Value {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        /// Such a format sets no limit of its own.
        const MAX_DEPTH: u32 = 256;
        thread_local!(static DEPTH: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
        let value = match DEPTH.replace(DEPTH.get() + 1) {
            ..MAX_DEPTH => Self::deserialize(from),
            _ => Err(serde::de::Error::custom("a value nests too deep")),
        };
        DEPTH.set(DEPTH.get() - 1);
        value
    }
}

/// One line that is safe to print. Numbers that differ never look alike.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn join(parts: impl Iterator<Item = String>) -> String {
            parts.collect::<Vec<_>>().join(", ")
        }
        let number = self.to_f64().unwrap_or_default();
        match self {
            Self::Unit => f.write_str("()"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::U128(value) => value.fmt(f),
            Self::F32(bits) if number.is_nan() => write!(f, "NaN({bits:#x})"),
            Self::F64(bits) if number.is_nan() => write!(f, "NaN({bits:#x})"),
            Self::F32(bits) => write!(f, "{:?}", f32::from_bits(*bits)),
            Self::F64(_) => write!(f, "{number:?}"),
            Self::Fixed(bits, fraction) if bits.unsigned_abs() >> 48 != 0 => {
                write!(f, "{number} ({bits}/2^{fraction})")
            }
            Self::Fixed(_, fraction) => {
                f.write_str(&decimal(number, (usize::from(*fraction) * 302).div_ceil(1000)))
            }
            Self::Angle(_) => write!(f, "{}°", decimal(number, 3)),
            Self::Player(player) => player.fmt(f),
            Self::Shot(shot) => shot.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "{bytes:?}"),
            Self::Option(None) => f.write_str("none"),
            Self::Option(Some(inner)) if matches!(**inner, Self::Option(_)) => {
                write!(f, "some({inner})")
            }
            Self::Option(Some(inner)) => inner.fmt(f),
            Self::List(items) => write!(f, "[{}]", join(items.iter().map(Self::to_string))),
            Self::Map(map) => {
                write!(f, "{{{}}}", join(map.iter().map(|(k, v)| format!("{k}: {v}"))))
            }
            Self::Struct(fields) => {
                let fields = fields.iter().map(|(name, v)| format!("{}: {v}", printable(name)));
                write!(f, "{{{}}}", join(fields))
            }
            Self::Variant(name, content) => match &**content {
                Self::Unit => f.write_str(&printable(name)),
                content => write!(f, "{} {content}", printable(name)),
            },
        }
    }
}

fn decimal(number: f64, places: usize) -> String {
    let text = format!("{number:.places$}");
    if places == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}
