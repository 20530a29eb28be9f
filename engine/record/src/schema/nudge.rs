//! Changes one field by the least possible amount, to plant a desync.

use super::node::{Scalar, Shape};
use super::path::Segment;
use super::value_ref::Held;
use super::{Flat, Path, Schema, SchemaError, ValueRef};

#[doc(hidden)]
impl Schema {
    /// `value` with one raw unit added to the number at `path`, or the boolean there flipped.
    pub fn nudge(&self, value: &Flat, path: &Path) -> Result<Flat, SchemaError> {
        if self.is_entity_id(path) {
            return Err(SchemaError::at(path, "it is an entity's id; choose another field"));
        }
        let field = ValueRef::of(&self.0.root, value.words()).get(path);
        let field = field.ok_or_else(|| SchemaError::at(path, "the state has no such field"))?;
        let no_number = || SchemaError::at(path, "it is not a number or a boolean");
        let Held::Words(node, [word, ..]) = field.present().into_owned() else {
            return Err(no_number());
        };
        let at = value.words().element_offset(word).expect("a field lies within its value");
        let mut words = value.words().to_vec();
        words[at] = match node.shape {
            Shape::Scalar(Scalar::Bool) => word ^ 1,
            Shape::Scalar(Scalar::Angle) => word.wrapping_add(1) & 0xffff,
            Shape::Scalar(_) | Shape::I128 | Shape::U128 => word.wrapping_add(1),
            _ => return Err(no_number()),
        };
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
            section.node.id_field().is_some_and(|(id, _)| {
                let inside = path.0.strip_prefix(&section.path.0[..]);
                matches!(inside, Some([_, Segment::Name(field), ..]) if id == field)
            })
        })
    }
}
