//! How to draw a state, declared once and stored in every replay.
//!
//! A [`Scene`] is why the viewer needs no game code. It lists the geometry that
//! never moves, and says for each list of entities which fields give position,
//! size, heading, colour, label and bars. It also gives each kind of event its wording and its mark.
//! It is presentation: it may use floats.
//! A layer whose items or position the state lacks is an error in the lab and the viewer, and any other field that it names
//! in vain is not drawn.
//!
//! ```
//! # use retick_record::internal as retick;
//! use retick::scene::{Color, Figure, Layer, Scene};
//!
//! let scene = Scene::new([0.0, 0.0], [40.0, 30.0])
//!     .backdrop(Figure::line([20.0, 5.0], [20.0, 25.0], 0.5), Color::rgb(140, 140, 150))
//!     .layer(
//!         Layer::new("players", "pos.x", "pos.y")
//!             .radius(0.5)
//!             .heading("aim")
//!             .color_by("team", &[Color::rgb(230, 159, 0), Color::rgb(86, 180, 233)])
//!             .label("id")
//!             .bar("health", 100.0, Color::rgb(0, 158, 115)),
//!     )
//!     .readout("Round", "round");
//! ```

mod event;
mod layer;
mod pose;
mod sprite;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use event::EventStyle;
pub use layer::{Layer, Look};
pub use sprite::{Arc, Bar, Sprite};

use crate::schema::{Path, Schema, SchemaError};

/// A point of the world. `x` grows to the right and `y` downwards, unless the scene has [`y_up`](Scene::y_up).
pub type Point = [f64; 2];

/// JSON has no other numbers, and one of them would make a replay's header unreadable.
fn finite(number: f64) -> f64 {
    if number.is_nan() { 0.0 } else { number.clamp(-1e18, 1e18) }
}

/// An sRGB colour, with unmultiplied alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Color(pub [u8; 4]);

impl Color {
    /// An opaque colour.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self([red, green, blue, 255])
    }
}

/// A piece of geometry that never moves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Figure {
    /// A line with round ends.
    Line {
        /// One end.
        from: Point,
        /// The other.
        to: Point,
        /// Its thickness, in world units.
        width: f64,
    },
    /// A filled circle.
    Disc {
        /// Its middle.
        center: Point,
        /// Its radius.
        radius: f64,
    },
    /// A filled, convex polygon.
    Polygon {
        /// Its corners, in order.
        corners: Vec<Point>,
    },
    /// A box in a 3D world, with its edges along the axes.
    Block {
        /// One corner: a point, and a height.
        min: [f64; 3],
        /// The opposite one.
        max: [f64; 3],
    },
    /// A figure of a later release, which is not drawn.
    #[serde(other)]
    Unknown,
}

impl Figure {
    /// A line with round ends.
    pub fn line(from: Point, to: Point, width: f64) -> Self {
        Self::Line { from: from.map(finite), to: to.map(finite), width: finite(width) }
    }

    /// A filled circle.
    pub fn disc(center: Point, radius: f64) -> Self {
        Self::Disc { center: center.map(finite), radius: finite(radius) }
    }

    /// A box between two corners, each a point and a height.
    pub fn block(min: [f64; 3], max: [f64; 3]) -> Self {
        Self::Block { min: min.map(finite), max: max.map(finite) }
    }

    /// A filled, convex polygon.
    pub fn polygon(corners: impl IntoIterator<Item = Point>) -> Self {
        Self::Polygon { corners: corners.into_iter().map(|corner| corner.map(finite)).collect() }
    }
}

/// How to draw the states of a game.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Scene {
    bounds: [Point; 2],
    backdrop: Vec<(Figure, Color)>,
    layers: Vec<Layer>,
    readouts: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    y_up: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    heights: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    events: BTreeMap<String, EventStyle>,
}

impl Scene {
    /// An empty world between two corners.
    pub fn new(min: Point, max: Point) -> Self {
        Self { bounds: [min.map(finite), max.map(finite)], ..Self::default() }
    }

    /// Has the second coordinate grow upwards on the screen.
    pub fn y_up(self) -> Self {
        Self { y_up: true, ..self }
    }

    /// Makes it a 3D world between these heights, which can be seen from the side too.
    pub fn heights(self, lowest: f64, highest: f64) -> Self {
        Self { heights: Some([lowest, highest].map(finite)), ..self }
    }

    /// Adds geometry that never moves, on top of that added before.
    pub fn backdrop(mut self, figure: Figure, color: Color) -> Self {
        self.backdrop.push((figure, color));
        self
    }

    /// Adds a list of things, on top of those added before.
    pub fn layer(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }

    /// Shows a field of the state, such as the score, beside the world.
    pub fn readout(mut self, label: &str, field: &str) -> Self {
        self.readouts.push((label.to_owned(), field.to_owned()));
        self
    }

    /// Says how players are told of one `kind` of event: a variant of the game's event, as serde
    /// names it, or `event` if that is no enum.
    ///
    /// `wording` is a line of up to 256 bytes, with the variant's fields in braces: `{killer}`,
    /// `{0}` of a tuple, or `{}` for a single value. `{subject}` is the event's subject. A player,
    /// and a shot, read as the player's name. `look` and `color` are the kind's mark.
    ///
    /// | `importance` | the kind is |
    /// | --- | --- |
    /// | 0 | hidden until the player asks for it |
    /// | 1 | told in the feed as it happens |
    /// | 2 and up | also marked and listed as a highlight. Where marks overlap, the higher shows |
    ///
    /// ```
    /// # use retick_record::{Color, Look, Scene};
    /// let (scene, red) = (Scene::new([0.0, 0.0], [40.0, 30.0]), Color::rgb(240, 116, 48));
    /// let scene = scene.event("Killed", "{killer} killed {victim}", Look::Disc, red, 2);
    /// ```
    pub fn event(
        mut self,
        kind: &str,
        wording: &str,
        look: Look,
        color: Color,
        importance: u8,
    ) -> Self {
        let style = EventStyle { wording: wording.to_owned(), look, color, importance };
        self.events.insert(kind.to_owned(), style);
        self
    }

    /// Checks that each wording is for a kind of the events of `schema`, and names its fields.
    ///
    /// # Errors
    /// With the kind, and the field that it lacks.
    pub fn check_events(&self, schema: &Schema) -> Result<(), SchemaError> {
        self.events.iter().try_for_each(|(kind, style)| style.check(kind, schema))
    }

    /// What the game has said of a kind of event.
    #[doc(hidden)]
    pub fn event_style(&self, kind: &str) -> Option<&EventStyle> {
        self.events.get(kind)
    }

    /// Checks that each layer can draw something of a state of `schema`.
    ///
    /// # Errors
    /// With the path that leads nowhere.
    pub fn check(&self, schema: &Schema) -> Result<(), SchemaError> {
        self.layers.iter().try_for_each(|layer| layer.check(schema))
    }

    /// The corners with the least and the greatest coordinates.
    pub fn bounds(&self) -> [Point; 2] {
        self.bounds
    }

    /// Whether the second coordinate grows upwards.
    pub fn is_y_up(&self) -> bool {
        self.y_up
    }

    /// The lowest and the highest height, if it is a 3D world.
    pub fn height_bounds(&self) -> Option<[f64; 2]> {
        self.heights
    }

    /// The label and the field of each readout.
    pub fn readout_fields(&self) -> impl Iterator<Item = (&str, Path)> {
        self.readouts.iter().filter_map(|(label, field)| Some((&**label, field.parse().ok()?)))
    }

    /// The geometry that never moves, bottom first.
    pub fn figures(&self) -> impl Iterator<Item = (&Figure, Color)> {
        self.backdrop.iter().map(|(figure, color)| (figure, *color))
    }
}
