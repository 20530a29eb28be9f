//! Maps the fields of one list's items to what is drawn for them.

use serde::{Deserialize, Serialize};

use super::{Color, finite};
use crate::schema::{Path, Schema, SchemaError, printable};

/// The outline of a [`Sprite`](super::Sprite).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Look {
    /// A faint area with a rim, such as a zone to stand in.
    Ring,
    /// A filled square.
    Square,
    /// A filled circle. A look of a later release is drawn so too.
    #[default]
    #[serde(other)]
    Disc,
}

/// How to draw each item of a list or a map, or one struct.
///
/// Fields are paths from the item. Where a number is wanted, a boolean counts
/// as 0 or 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Layer {
    pub(super) items: String,
    pub(super) position: [String; 2],
    pub(super) look: Look,
    pub(super) radius: f64,
    pub(super) radius_field: Option<String>,
    pub(super) heading: Option<String>,
    pub(super) palette: Vec<Color>,
    pub(super) color_field: Option<String>,
    pub(super) label: Option<String>,
    pub(super) present: Option<String>,
    pub(super) bars: Vec<BarField>,
    pub(super) arcs: Vec<ArcField>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) height: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) pitch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) rotation: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) parent: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) markers: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) kinds: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) scale: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct BarField {
    pub(super) field: String,
    pub(super) full: f64,
    pub(super) color: Color,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ArcField {
    pub(super) when: String,
    pub(super) degrees: f64,
    pub(super) color: Color,
}

impl Layer {
    /// Grey discs of radius 0.5 for the items at `items`, placed by their fields `x` and `y`.
    pub fn new(items: &str, x: &str, y: &str) -> Self {
        let position = [x.to_owned(), y.to_owned()];
        Self { items: items.to_owned(), position, radius: 0.5, ..Self::default() }
    }

    /// Whether a state of `schema` can have `field` in one of this layer's items.
    pub(super) fn has(&self, schema: &Schema, field: &str) -> bool {
        let dot = if field.starts_with('[') { "" } else { "." };
        let paths = ["[]", ""].map(|each| format!("{}{each}{dot}{field}", self.items));
        paths
            .iter()
            .flat_map(|path| path.trim_matches('.').parse::<Path>())
            .any(|path| schema.has_field(&path))
    }

    pub(super) fn check(&self, schema: &Schema) -> Result<(), SchemaError> {
        // A learnt schema knows nothing of the items of a list that was always empty.
        let mut place = self.position.iter().filter(|_| !schema.is_learnt());
        let problem = match place.find(|field| !self.has(schema, field)) {
            _ if !self.items.parse().is_ok_and(|items| schema.has_field(&items)) => {
                "the state has no such field".to_owned()
            }
            Some(field) => format!("its items have no field `{:.80}`", printable(field)),
            None => return Ok(()),
        };
        Err(SchemaError::new(format_args!(
            "the scene's layer `{:.80}` draws nothing: {problem}",
            printable(&self.items)
        )))
    }

    /// The field that holds the height above the plane of the other two, in a 3D world.
    pub fn height(self, field: &str) -> Self {
        Self { height: Some(field.to_owned()), ..self }
    }

    /// The outline.
    pub fn look(self, look: Look) -> Self {
        Self { look, ..self }
    }

    /// One radius for all.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius: finite(radius), ..self }
    }

    /// The field that holds the radius.
    pub fn radius_by(self, field: &str) -> Self {
        Self { radius_field: Some(field.to_owned()), ..self }
    }

    /// The field that holds the direction: an [`Angle`](crate::math::Angle), or radians.
    pub fn heading(self, field: &str) -> Self {
        Self { heading: Some(field.to_owned()), ..self }
    }

    /// The field that holds how far up it looks, in the same units.
    pub fn pitch(self, field: &str) -> Self {
        Self { pitch: Some(field.to_owned()), ..self }
    }

    /// The field that holds a [`Quat`](crate::math::Quat), or a quaternion as `x`, `y`, `z` and `w`, in place of heading and pitch.
    ///
    /// The position's fields must end in `x`, `y` and `z`, or be the items of an array. Ahead is
    /// `-z` if the height is `y`, and otherwise `+x`.
    pub fn rotation(self, field: &str) -> Self {
        Self { rotation: Some(field.to_owned()), ..self }
    }

    /// For the items of a map: the field that holds the key of another, to which the item's
    /// position and rotation are relative. Up to 16 generations count.
    pub fn parent(self, field: &str) -> Self {
        Self { parent: Some(field.to_owned()), ..self }
    }

    /// One colour for all.
    pub fn color(self, color: Color) -> Self {
        Self { palette: vec![color], color_field: None, ..self }
    }

    /// The field that picks from `palette`: a number, a player's slot, a shot's
    /// owner's slot or the position of an enum's variant, wrapping round. An
    /// option that is `None` gives grey.
    pub fn color_by(self, field: &str, palette: &[Color]) -> Self {
        Self { palette: palette.to_vec(), color_field: Some(field.to_owned()), ..self }
    }

    /// The values of the field of [`color_by`](Self::color_by), as text, in the order in which they
    /// take the palette's colours. An item with any other value is grey.
    pub fn kinds(self, values: &[&str]) -> Self {
        Self { kinds: values.iter().map(|value| (*value).to_owned()).collect(), ..self }
    }

    /// Multiplies the position, the height and the radius that fields hold, as for fixed point.
    pub fn scale(self, factor: f64) -> Self {
        Self { scale: Some(finite(factor)), ..self }
    }

    /// Tells kinds of item apart by optional fields, such as an ECS's marker components. An item
    /// takes the colour of the first of `fields` that it has, wrapping round, and is grey without
    /// any. Unless it has a label of its own, that field's name goes before its key.
    pub fn color_by_marker(self, fields: &[&str], palette: &[Color]) -> Self {
        let markers = fields.iter().map(|field| (*field).to_owned()).collect();
        Self { markers, palette: palette.to_vec(), color_field: None, ..self }
    }

    /// The field to write beside the item. The empty path gives its key or position.
    pub fn label(self, field: &str) -> Self {
        Self { label: Some(field.to_owned()), ..self }
    }

    /// The item is drawn faintly while this field is zero, as a dead player's health
    /// is, or `None`, or missing, as a variant is that its enum is not in.
    pub fn present_while(self, field: &str) -> Self {
        Self { present: Some(field.to_owned()), ..self }
    }

    /// Adds a bar that fills as `field` goes from 0 to `full`.
    pub fn bar(mut self, field: &str, full: f64, color: Color) -> Self {
        self.bars.push(BarField { field: field.to_owned(), full: finite(full), color });
        self
    }

    /// Adds an arc of so many `degrees` about the heading, such as a shield,
    /// drawn while the field `when` is not zero.
    pub fn arc(mut self, when: &str, degrees: f64, color: Color) -> Self {
        self.arcs.push(ArcField { when: when.to_owned(), degrees: finite(degrees), color });
        self
    }
}
