//! Learns a schema from values, for types that have no `Deserialize` or no shape of their own.
//!
//! The schema holds what the values so far have shown, and grows when one does not fit. Every
//! earlier value can be [widened](Widening) to a later schema without loss, and so can the values
//! of several machines to their [union](Schema::unite). That is how a reader still sees one schema.

mod merge;
mod observe;
#[cfg(test)]
mod tests;
mod widen;

use serde::Serialize;
pub use widen::Widening;

use super::hints::UnmetHint;
use super::node::{Node, Shape};
use super::{Buffer, Flat, Hints, Schema, SchemaError};

/// Flattens values of any shape.
#[derive(Clone, Debug)]
pub struct Learner {
    hints: Hints,
    /// What the values have shown, before the hints.
    shown: Node,
    schema: Schema,
    unmet: Vec<UnmetHint>,
}

#[doc(hidden)]
impl Learner {
    /// A learner that has seen nothing.
    pub fn new(hints: Hints) -> Self {
        let shown = Node::from(Shape::Unknown);
        let (schema, unmet) = Schema::build(shown.clone(), &hints, true).expect("it is one node");
        Self { hints, shown, schema, unmet }
    }

    /// One that knows the shape of `example`, unless that breaks a limit which the values may keep.
    pub(crate) fn expecting(hints: Hints, example: &impl Serialize) -> Self {
        let mut this = Self::new(hints);
        _ = observe::shape_of(example, &this.hints).and_then(|shape| this.grow(shape));
        this
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Flattens a value by the schema, which grows first if it must.
    #[inline]
    pub(crate) fn flatten_into<T: Serialize + ?Sized>(
        &mut self,
        value: &T,
        buffer: &mut Buffer,
    ) -> Result<(), SchemaError> {
        self.schema.flatten_into(value, buffer).or_else(|_| self.learn(value, buffer))
    }

    pub fn flatten<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Flat, SchemaError> {
        let mut buffer = Buffer::default();
        self.flatten_into(value, &mut buffer).map(|()| Flat::sharing(buffer.into()))
    }

    #[cold]
    fn learn<T: Serialize + ?Sized>(
        &mut self,
        value: &T,
        buffer: &mut Buffer,
    ) -> Result<(), SchemaError> {
        self.grow(observe::shape_of(value, &self.hints)?)?;
        self.schema.flatten_into(value, buffer)
    }

    fn grow(&mut self, seen: Node) -> Result<(), SchemaError> {
        let shown = merge::merge(self.shown.clone(), seen)?;
        (self.schema, self.unmet) = Schema::build(shown.clone(), &self.hints, true)?;
        self.shown = shown;
        Ok(())
    }

    /// A hint that no later value can make right.
    pub(crate) fn wrong_hint(&self) -> Option<&SchemaError> {
        self.unmet.iter().find(|hint| hint.is_certain).map(|hint| &hint.error)
    }

    /// The hints that do not fit the values so far.
    pub(crate) fn unmet_hints(&self) -> impl Iterator<Item = &SchemaError> {
        self.unmet.iter().map(|hint| &hint.error)
    }
}

impl Schema {
    /// A schema to which the values of both can be widened, with the hints of both.
    ///
    /// Two traced schemas are those of two builds' types. They must lay their values out alike.
    #[doc(hidden)]
    pub fn unite(&self, other: &Self) -> Option<Self> {
        let (one, two) = (&self.0.root, &other.0.root);
        if !one.is_learnt && !two.is_learnt {
            return self.is_compatible(other).then(|| self.with_cosmetic_of(other))?;
        }
        let root = merge::merge(one.clone(), two.clone()).ok()?;
        let (schema, _) = Self::build(root, &Hints::of_entities([self, other]), true).ok()?;
        // A traced value that describes itself may do so in other terms than a learnt one has.
        let is_ambiguous = |traced: &Self, learnt: &Self| {
            !traced.0.root.is_learnt && Widening::makes_dynamic(learnt, &schema)
        };
        if is_ambiguous(self, other) || is_ambiguous(other, self) {
            return None;
        }
        let schema = schema.with_private_of(self).with_private_of(other);
        schema.with_cosmetic_of(self)?.with_cosmetic_of(other)
    }
}
