//! Any serde value as described fields.
//!
//! A [`Schema`] turns values of one type into [`Flat`] lists of numbers and
//! back. That one form serves the state hash, the replay's columns, the
//! snapshot and input deltas, and the field diff, so two hashes differ exactly
//! when the diff is not empty. Maps and sets are sorted on the way, so their
//! iteration order never looks like a desync. Only those that remember an order keep it.
//!
//! A schema is traced from a type's `Deserialize`. For a game that only records, it is
//! learnt from the values instead, and grows with them.
//!
//! ```
//! # use retick_record::internal as retick;
//! use retick::math::Fx;
//! use retick::schema::{Hints, Schema};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Ball { height: Fx, bounces: u32 }
//!
//! let schema = Schema::of::<Ball>(&Hints::new())?;
//! let here = schema.flatten(&Ball { height: Fx::ratio(3, 2), bounces: 2 })?;
//! let there = schema.flatten(&Ball { height: Fx::ONE, bounces: 2 })?;
//! let diff = schema.diff(&here, &there);
//! assert_eq!(diff[0].path.to_string(), "height");
//! assert_eq!(diff[0].left.as_ref().unwrap().to_string(), "1.5");
//! # Ok::<(), retick::schema::SchemaError>(())
//! ```

mod align;
mod blend;
mod buffer;
mod check;
mod claimed;
mod collections;
mod cosmetic;
mod diff;
mod dynamic;
mod entity;
mod error;
mod filter;
mod flat;
mod flatten;
mod folded;
mod hints;
mod json;
mod layout;
mod learn;
mod left_out;
mod locate;
mod names;
mod narrow;
mod node;
mod nudge;
mod parts;
mod path;
mod path_parser;
mod placeholder;
pub(crate) mod plan;
mod restore;
mod serializer;
pub(crate) mod shared_list;
mod splice;
#[cfg(test)]
mod tests;
mod text;
mod trace;
mod unfold;
mod value;
mod value_ref;
mod variant;
mod walk;
mod words;

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize};

pub use align::WordRun;
use buffer::hash_words;
pub use buffer::{Buffer, FlatRef};
pub use diff::{Difference, Spot};
pub use entity::{Entity, InputSeq, PlayerId, ShotId};
pub use error::SchemaError;
pub use filter::{Mask, Split, Visibility};
pub use flat::{Flat, StateHash};
pub(crate) use flatten::quick::digest;
pub use hints::Hints;
pub(crate) use hints::MAX_NAMED_VALUE;
use hints::UnmetHint;
pub use json::{Json, JsonLine, LineError, from_json};
pub use layout::Selection;
use layout::{EntityList, Section};
pub use learn::{Learner, Widening};
use left_out::LeftOutCheck;
pub use locate::{Holds, Locator, Span};
pub use names::intern;
use node::{Node, Shape};
pub use path::Path;
pub use text::printable;
pub use value::Value;
pub use value_ref::{Child, ValueRef};
pub use walk::{Walker, Word};
use words::Cursor;
pub use words::packed;

/// How deep a type may nest. What lies deeper describes itself.
const MAX_DEPTH: usize = 24;
/// How many fields a type may have, counting those of every array element.
const MAX_NODES: usize = 50_000;
/// How many numbers a value may flatten to, besides the items of its long lists of bytes.
#[doc(hidden)]
pub const MAX_WORDS: usize = 1 << 22;
/// How many bytes that many numbers hold, and how many those lists may have in all.
#[doc(hidden)]
pub const MAX_BYTES: usize = 8 * MAX_WORDS;
/// How many fields may be cosmetic, and how many private.
const MAX_COSMETIC: usize = 256;

/// A type that can be recorded and sent: any that derives serde's traits.
pub trait Data: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// The description of a type. Clones are cheap.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "SchemaRepr", into = "SchemaRepr")]
pub struct Schema(Arc<SchemaInner>);

#[derive(Debug)]
struct SchemaInner {
    root: Node,
    sections: Vec<Section>,
    cosmetic: Vec<Path>,
    private: Vec<Path>,
    /// Whether two values can differ in their words, and still agree.
    is_lenient: bool,
    left_out_check: Option<LeftOutCheck>,
}

/// A schema as replays store it.
#[derive(Deserialize)]
#[serde(rename = "FlatRef")]
struct SchemaRepr {
    #[serde(rename = "type")]
    root: Node,
    entities: Vec<EntityList>,
    #[serde(default)]
    cosmetic: Vec<Path>,
    #[serde(default)]
    learnt: bool,
    #[serde(default)]
    private: Vec<Path>,
}

/// JSON leaves out the fields that have their defaults. A format without names cannot.
impl Serialize for SchemaRepr {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let has_private = !out.is_human_readable() || !self.private.is_empty();
        let is_long = has_private || self.learnt || !self.cosmetic.is_empty();
        let count = 2 + 2 * usize::from(is_long) + usize::from(has_private);
        let mut fields = out.serialize_struct("FlatRef", count)?;
        fields.serialize_field("type", &self.root)?;
        fields.serialize_field("entities", &self.entities)?;
        if is_long {
            fields.serialize_field("cosmetic", &self.cosmetic)?;
            fields.serialize_field("learnt", &self.learnt)?;
        }
        if has_private {
            fields.serialize_field("private", &self.private)?;
        }
        fields.end()
    }
}

impl TryFrom<SchemaRepr> for Schema {
    type Error = SchemaError;

    fn try_from(repr: SchemaRepr) -> Result<Self, SchemaError> {
        repr.describe(None)
    }
}

impl SchemaRepr {
    fn describe(self, left_out_check: Option<LeftOutCheck>) -> Result<Schema, SchemaError> {
        let Self { mut root, entities, mut cosmetic, learnt, private } = self;
        if cosmetic.len().max(private.len()) > MAX_COSMETIC {
            return Err(SchemaError::new(format_args!(
                "{MAX_COSMETIC} fields may be cosmetic, and as many private"
            )));
        }
        // If every item of a list may differ, so may their number.
        for path in &mut cosmetic {
            while path.0.pop_if(|last| *last == path::Segment::Each).is_some() {}
        }
        root.measure(0, 0, learnt)?;
        let mut sections = layout::sections(&root, &entities)?;
        filter::place_private(&mut sections, &private)?;
        let is_lenient = !cosmetic.is_empty() || root.any(&cosmetic::has_mixed_numbers);
        Ok(Schema(Arc::new(SchemaInner {
            root,
            sections,
            cosmetic,
            private,
            is_lenient,
            left_out_check,
        })))
    }
}

impl From<Schema> for SchemaRepr {
    fn from(schema: Schema) -> Self {
        let SchemaInner { root, sections, cosmetic, private, .. } = &*schema.0;
        let entities = sections.iter().filter_map(|section| section.entities.clone()).collect();
        Self {
            root: root.clone(),
            entities,
            cosmetic: cosmetic.clone(),
            learnt: root.is_learnt,
            private: private.clone(),
        }
    }
}

impl Schema {
    /// Describes `T`.
    ///
    /// # Errors
    /// If a hint does not fit the type, or the type has over 50,000 fields.
    pub fn of<T: DeserializeOwned>(hints: &Hints) -> Result<Self, SchemaError> {
        let (schema, unmet) = Self::build(trace::trace::<T>(), hints, false)?;
        unmet.into_iter().next().map_or(Ok(schema), |hint| Err(hint.error))
    }

    /// The schema with the hints that fit, and why each of the others does not.
    fn build(
        mut root: Node,
        hints: &Hints,
        learnt: bool,
    ) -> Result<(Self, Vec<UnmetHint>), SchemaError> {
        let hints::AppliedHints { entities, cosmetic, private, unmet } =
            hints.apply(&mut root, learnt);
        Ok((SchemaRepr { root, entities, cosmetic, learnt, private }.try_into()?, unmet))
    }

    fn with_cosmetic(&self, cosmetic: Vec<Path>) -> Result<Self, SchemaError> {
        if cosmetic == self.0.cosmetic {
            return Ok(self.clone());
        }
        SchemaRepr { cosmetic, ..self.clone().into() }.try_into()
    }

    /// The same schema, in which every field is compared.
    #[doc(hidden)]
    pub fn without_cosmetic(&self) -> Self {
        self.with_cosmetic(Vec::new()).unwrap_or_else(|_| self.clone())
    }

    /// The same schema, with just the cosmetic and private fields of `other`.
    pub(crate) fn with_hints_of(&self, other: &Self) -> Option<Self> {
        let (cosmetic, private) = (other.0.cosmetic.clone(), other.0.private.clone());
        match (&cosmetic, &private) == (&self.0.cosmetic, &self.0.private) {
            true => Some(self.clone()),
            false => SchemaRepr { cosmetic, private, ..self.clone().into() }.try_into().ok(),
        }
    }

    /// The same schema, with the cosmetic fields of `other` too.
    pub(crate) fn with_cosmetic_of(&self, other: &Self) -> Option<Self> {
        let more = other.0.cosmetic.iter().filter(|path| !self.0.cosmetic.contains(path));
        self.with_cosmetic(self.0.cosmetic.iter().chain(more).cloned().collect()).ok()
    }

    /// The same schema, with the private fields of `other` too, as far as they can be private here.
    fn with_private_of(self, other: &Self) -> Self {
        other.0.private.iter().fold(self, |schema, path| {
            if schema.0.private.contains(path) {
                return schema;
            }
            let mut repr = SchemaRepr::from(schema.clone());
            repr.private.push(path.clone());
            repr.try_into().unwrap_or(schema)
        })
    }

    /// The same schema, but it sorts each map that the [compatible](Self::is_compatible) `stored` does.
    pub(crate) fn with_sorted_maps_of(&self, stored: &Self) -> Result<Self, SchemaError> {
        let mut repr = SchemaRepr::from(self.clone());
        repr.root.sort_maps_as(&mut stored.0.root.clone());
        repr.try_into()
    }

    /// Whether the two are clones of one schema.
    #[doc(hidden)]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether it was learnt from values, and not traced from a type.
    #[doc(hidden)]
    pub fn is_learnt(&self) -> bool {
        self.0.root.is_learnt
    }

    /// Whether a hint leaves out a field, so that no value can be restored.
    pub(crate) fn skips_a_field(&self) -> bool {
        self.0.root.any(&|node| node.shape == Shape::Skipped)
    }

    /// Turns a value into numbers.
    ///
    /// # Errors
    /// If the value is not of this schema's type, refuses to be serialised, or
    /// has over 2²² numbers besides 32 MiB in lists of bytes.
    pub fn flatten<T: Serialize + ?Sized>(&self, value: &T) -> Result<Flat, SchemaError> {
        thread_local! {
            /// Spares each call an allocation, since the length is not known beforehand.
            static SCRATCH: Cell<Option<Box<Buffer>>> = const { Cell::new(None) };
        }
        let mut buffer = SCRATCH.take().unwrap_or_default();
        let flat = self.flatten_into(value, &mut buffer).map(|()| buffer.to_flat());
        SCRATCH.set(Some(buffer));
        flat
    }

    #[inline]
    pub(crate) fn flatten_into<T: Serialize + ?Sized>(
        &self,
        value: &T,
        buffer: &mut Buffer,
    ) -> Result<(), SchemaError> {
        buffer.clear();
        flatten::flatten(&self.0.root, value, buffer)?;
        if buffer.words.len() > MAX_WORDS {
            return Err(words::too_large(&self.0.root, &buffer.stored().to_words()));
        }
        match &self.0.left_out_check {
            Some(check) if !buffer.left_out.is_empty() => check.run(self, buffer),
            _ => Ok(()),
        }
    }

    /// Turns numbers back into a value.
    ///
    /// # Errors
    /// If they are not a value of `T`.
    pub fn restore<T: DeserializeOwned>(&self, flat: &Flat) -> Result<T, SchemaError> {
        self.restore_words(flat.words())
    }

    pub(crate) fn restore_words<T: DeserializeOwned>(
        &self,
        words: &[i64],
    ) -> Result<T, SchemaError> {
        let mut cursor = Cursor::new(words);
        let value = restore::restore(&self.0.root, &mut cursor, PhantomData)?;
        if cursor.at != words.len() {
            return Err(SchemaError::new("the numbers are of another type"));
        }
        Ok(value)
    }

    /// Unfolds numbers into a tree, without the type's code.
    pub fn value(&self, flat: &Flat) -> Value {
        Value::read(&self.0.root, &mut Cursor::new(flat.words()))
    }

    pub(crate) fn is_enum(&self) -> bool {
        matches!(self.0.root.shape, Shape::Enum(_))
    }

    /// The position of a variant in the enum at `path`.
    pub(crate) fn variant_position(&self, path: &Path, variant: &str) -> Option<usize> {
        let field = self.0.root.at(path)?;
        let field = field.alternative(node::Family::Enum).map_or(field, |(_, named)| named);
        let Shape::Enum(variants) = &field.shape else { return None };
        variants.iter().position(|(name, _)| name == variant)
    }

    /// Checks that a value survives the way to numbers and back.
    pub(crate) fn check_round_trip<T: Data>(&self, value: &T) -> Result<Flat, SchemaError> {
        let flat = self.flatten(value)?;
        let again = self.flatten(&self.restore::<T>(&flat)?)?;
        match self.diff(&flat, &again).first() {
            Some(lost) => {
                Err(SchemaError::at(&lost.path, "it changes when it is saved and loaded"))
            }
            None => Ok(flat),
        }
    }

    /// Checks that words from a file or a packet are one value of this type.
    #[doc(hidden)]
    pub fn check(&self, words: &[i64]) -> Result<(), SchemaError> {
        check::check(&self.0.root, words)
    }

    /// Whether two schemas lay out their values alike, whatever their hints say of meaning.
    pub(crate) fn is_compatible(&self, other: &Self) -> bool {
        self.0.root.is_laid_out_as(&other.0.root)
    }
}
