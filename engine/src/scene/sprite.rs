//! Turns a state into sprites.

use std::collections::BTreeMap;

use super::{Color, Layer, Look, Point, Scene};
use crate::schema::{Entity, Flat, Path, Schema, Value, printable};

const GREY: Color = Color::rgb(150, 150, 150);

/// One thing to draw.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sprite {
    /// What it shows, if the hints name that as an entity.
    pub entity: Option<Entity>,
    /// Where in the state that is.
    pub path: Path,
    /// Its middle.
    pub center: Point,
    /// Its radius, or half its side.
    pub radius: f64,
    /// Its outline.
    pub look: Look,
    /// Its direction, in radians from `+x` towards `+y`.
    pub heading: Option<f64>,
    /// Its colour.
    pub color: Color,
    /// A short text that is safe to print.
    pub label: Option<String>,
    /// False for what should be drawn faintly, such as a dead player.
    pub present: bool,
    /// Its gauges.
    pub bars: Vec<Bar>,
    /// The arcs about its heading.
    pub arcs: Vec<Arc>,
}

/// A gauge beside a [`Sprite`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bar {
    /// The field that it shows.
    pub name: String,
    /// From 0 to 1.
    pub fill: f64,
    /// Its colour.
    pub color: Color,
}

/// An arc round a [`Sprite`], centred on its heading.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Arc {
    /// Its whole width, in radians.
    pub width: f64,
    /// Its colour.
    pub color: Color,
}

impl Scene {
    /// What to draw for `state`, bottom first. Items without a finite position are left out.
    pub fn sprites(&self, schema: &Schema, state: &Flat) -> Vec<Sprite> {
        let root = schema.value(state);
        let entities: BTreeMap<Path, Entity> =
            schema.entities(state).into_iter().map(|(entity, path)| (path, entity)).collect();
        let mut sprites = Vec::new();
        for layer in &self.layers {
            let Ok(path) = layer.items.parse::<Path>() else { continue };
            let items = match root.get(&path).map(Value::present) {
                Some(list @ (Value::List(_) | Value::Map(_))) => list.children(&path),
                Some(single) => vec![(path, single)],
                None => continue,
            };
            let fields = layer.fields().filter_map(|field| Some((field, field.parse().ok()?)));
            let fields = &fields.collect();
            for (path, value) in items {
                let entity = entities.get(&path).copied();
                sprites.extend(Item { schema, fields, path: &path, value }.sprite(layer, entity));
            }
        }
        sprites
    }
}

struct Item<'a> {
    schema: &'a Schema,
    /// The layer's, parsed once for all its items.
    fields: &'a BTreeMap<&'a str, Path>,
    path: &'a Path,
    value: &'a Value,
}

impl Item<'_> {
    fn field(&self, field: &str) -> Option<&Value> {
        self.value.get(self.fields.get(field)?).map(Value::present)
    }

    fn number(&self, field: &str) -> Option<f64> {
        self.field(field)?.to_f64().filter(|number| number.is_finite())
    }

    fn is_on(&self, field: &str) -> bool {
        self.field(field).is_some_and(|v| *v != Value::Option(None) && v.to_f64() != Some(0.0))
    }

    fn color(&self, layer: &Layer) -> Option<Color> {
        let Some(field) = &layer.color_field else { return layer.palette.first().copied() };
        let choice: i64 = match self.field(field)? {
            Value::Shot(shot) => shot.owner().slot().into(),
            Value::Variant(name, _) => {
                self.schema.variant_position(&self.path.join(self.fields.get(&**field)?), name)?
                    as i64
            }
            number => number.to_f64()? as i64,
        };
        layer.palette.get(choice.checked_rem_euclid(layer.palette.len() as i64)? as usize).copied()
    }

    fn sprite(&self, layer: &Layer, entity: Option<Entity>) -> Option<Sprite> {
        let heading = layer.heading.as_ref().and_then(|field| match self.field(field)? {
            Value::Angle(_) => self.number(field).map(f64::to_radians),
            _ => self.number(field),
        });
        let label = layer.label.as_ref().and_then(|field| match self.field(field)? {
            Value::Option(None) => None,
            Value::Text(text) => Some(printable(text).chars().take(32).collect()),
            other => Some(other.to_string().chars().take(32).collect()),
        });
        let bars = layer.bars.iter().filter_map(|bar| {
            let fill = (self.number(&bar.field)? / bar.full).clamp(0.0, 1.0);
            let name = printable(&bar.field).into_owned();
            (!fill.is_nan()).then_some(Bar { name, fill, color: bar.color })
        });
        let arcs = layer.arcs.iter().filter(|arc| self.is_on(&arc.when));
        let radius = layer.radius_field.as_ref().and_then(|field| self.number(field));
        Some(Sprite {
            entity,
            path: self.path.clone(),
            center: [self.number(&layer.position[0])?, self.number(&layer.position[1])?],
            radius: radius.unwrap_or(layer.radius).abs(),
            look: layer.look,
            heading,
            color: self.color(layer).unwrap_or(GREY),
            label,
            present: layer.present.as_ref().is_none_or(|field| self.is_on(field)),
            bars: bars.collect(),
            arcs: arcs.map(|a| Arc { width: a.degrees.to_radians(), color: a.color }).collect(),
        })
    }
}
