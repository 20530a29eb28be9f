//! Turns a state into sprites.

use std::collections::BTreeMap;

use super::pose::{Axes, Pose};
use super::{Color, Layer, Look, Point, Scene};
use crate::schema::{Entity, Flat, Path, Schema, Value, ValueRef, printable};

const MAX_GENERATIONS: usize = 16;
const GREY: Color = Color::rgb(150, 150, 150);

/// One thing to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Sprite {
    /// What it shows, if the hints name that as an entity.
    pub entity: Option<Entity>,
    /// Where in the state that is.
    pub path: Path,
    /// Its middle.
    pub center: Point,
    /// How high that is, in a 3D world.
    pub height: f64,
    /// Its radius, or half its side.
    pub radius: f64,
    /// Its outline.
    pub look: Look,
    /// Its direction, in radians from `+x` towards `+y`.
    pub heading: Option<f64>,
    /// How far up from there it looks, in radians.
    pub pitch: f64,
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
pub struct Arc {
    /// Its whole width, in radians.
    pub width: f64,
    /// Its colour.
    pub color: Color,
}

impl Scene {
    /// What to draw for `state`, bottom first. Items without a finite position are left out.
    #[doc(hidden)]
    pub fn sprites(&self, schema: &Schema, state: &Flat) -> Vec<Sprite> {
        let (mut sprites, state) = (Vec::new(), schema.value_ref(state));
        for layer in &self.layers {
            let Ok(path) = layer.items.parse::<Path>() else { continue };
            let Some(all) = state.get(&path) else { continue };
            let reader = LayerReader::new(layer, schema);
            if all.item_count().is_none() {
                let entity = entity_at(schema, &state, &path);
                let pose = reader.pose(&all);
                sprites.extend(pose.map(|pose| reader.sprite(&all, pose, (path, None), entity)));
                continue;
            }
            let parents = reader.parents(&all);
            for (position, item) in all.children().enumerate() {
                let Some(pose) = reader.pose_among(item.value(), &parents) else { continue };
                let key = reader.label.is_some().then(|| {
                    item.name().map_or_else(|| position.to_string(), |name| name.into_owned())
                });
                let path = item.path(&path);
                let entity = item.entity(schema, &path);
                sprites.push(reader.sprite(item.value(), pose, (path, key), entity));
            }
        }
        sprites
    }
}

/// The entity that the field at `path` is. Only the list or map around an item knows its id.
fn entity_at(schema: &Schema, state: &ValueRef<'_>, path: &Path) -> Option<Entity> {
    let Some(parent) = path.parent() else { return schema.entity_at(path, &[]) };
    state.get(&parent)?.children().find(|child| child.path(&parent) == *path)?.entity(schema, path)
}

/// The items that may be parents, by their keys.
type Parents<'a> = BTreeMap<String, ValueRef<'a>>;

/// A layer with its fields parsed, once for all its items.
struct LayerReader<'a> {
    layer: &'a Layer,
    schema: &'a Schema,
    axes: Axes,
    position: [Option<Path>; 3],
    rotation: Option<[Path; 4]>,
    parent: Option<Path>,
    radius: Option<Path>,
    heading: Option<Path>,
    pitch: Option<Path>,
    color: Option<Path>,
    label: Option<Path>,
    present: Option<Path>,
    bars: Vec<Option<Path>>,
    arcs: Vec<Option<Path>>,
    markers: Vec<Option<Path>>,
}

fn field<'a>(item: &ValueRef<'a>, field: &Option<Path>) -> Option<ValueRef<'a>> {
    item.get(field.as_ref()?)
}

fn value(item: &ValueRef<'_>, path: &Option<Path>) -> Option<Value> {
    field(item, path).map(|field| field.to_value().present().clone())
}

fn number(item: &ValueRef<'_>, path: &Option<Path>) -> Option<f64> {
    field(item, path)?.to_f64().filter(|number| number.is_finite())
}

fn radians(item: &ValueRef<'_>, path: &Option<Path>) -> Option<f64> {
    match value(item, path)? {
        Value::Angle(_) => number(item, path).map(f64::to_radians),
        _ => number(item, path),
    }
}

fn is_on(item: &ValueRef<'_>, path: &Option<Path>) -> bool {
    value(item, path).is_some_and(|v| v != Value::Option(None) && v.to_f64() != Some(0.0))
}

impl<'a> LayerReader<'a> {
    fn new(layer: &'a Layer, schema: &'a Schema) -> Self {
        let parsed = |field: &Option<String>| field.as_ref()?.parse::<Path>().ok();
        let [x, y] = &layer.position;
        Self {
            layer,
            schema,
            axes: Axes::of([x, y], layer.height.as_deref()),
            position: [x.parse().ok(), y.parse().ok(), parsed(&layer.height)],
            rotation: parsed(&layer.rotation).map(|all| {
                let is_own = layer.has(schema, &all.field("qw").to_string());
                if is_own { ["qx", "qy", "qz", "qw"] } else { ["x", "y", "z", "w"] }
                    .map(|name| all.field(name))
            }),
            parent: parsed(&layer.parent),
            radius: parsed(&layer.radius_field),
            heading: parsed(&layer.heading),
            pitch: parsed(&layer.pitch),
            color: parsed(&layer.color_field),
            label: parsed(&layer.label),
            present: parsed(&layer.present),
            bars: layer.bars.iter().map(|bar| bar.field.parse().ok()).collect(),
            markers: layer.markers.iter().map(|marker| marker.parse().ok()).collect(),
            arcs: layer.arcs.iter().map(|arc| arc.when.parse().ok()).collect(),
        }
    }

    fn is_labelled_by_key(&self) -> bool {
        self.label.as_ref().is_some_and(Path::is_empty)
    }

    fn parents<'v>(&self, all: &ValueRef<'v>) -> Parents<'v> {
        let items = self.parent.iter().flat_map(|_| all.children());
        items.filter_map(|item| Some((item.name()?.into_owned(), item.value().clone()))).collect()
    }

    fn length(&self, item: &ValueRef<'_>, field: &Option<Path>) -> Option<f64> {
        Some(number(item, field)? * self.layer.scale.unwrap_or(1.0)).filter(|it| it.is_finite())
    }

    fn pose(&self, item: &ValueRef<'_>) -> Option<Pose> {
        let [x, y, height] = &self.position;
        let length = |field| self.length(item, field);
        let place = [length(x)?, length(y)?, length(height).unwrap_or(0.0)];
        let parts =
            self.rotation.as_ref().map(|all| all.each_ref().map(|one| item.get(one)?.to_f64()));
        let rotation = parts.and_then(|[x, y, z, w]| Some([x?, y?, z?, w?]));
        Some(Pose::new(self.axes, place, rotation))
    }

    fn pose_among<'v>(&self, item: &ValueRef<'v>, parents: &Parents<'v>) -> Option<Pose> {
        let parent = |item: &ValueRef<'v>| parents.get(&value(item, &self.parent)?.key_text());
        let ancestors = std::iter::successors(parent(item), |item| parent(item));
        let poses = ancestors.take(MAX_GENERATIONS).map_while(|ancestor| self.pose(ancestor));
        Some(poses.fold(self.pose(item)?, Pose::within)).filter(Pose::is_finite)
    }

    /// The position of the first marker that the item has.
    fn marker(&self, item: &ValueRef<'_>) -> Option<usize> {
        let is_there = |it: ValueRef<'_>| it.is_compound() || it.to_value() != Value::Option(None);
        self.markers.iter().position(|marker| field(item, marker).is_some_and(is_there))
    }

    fn color(&self, item: &ValueRef<'_>, path: &Path) -> Option<Color> {
        let palette = &self.layer.palette;
        if !self.markers.is_empty() {
            return palette.get(self.marker(item)?.checked_rem(palette.len())?).copied();
        } else if self.layer.color_field.is_none() {
            return palette.first().copied();
        }
        let choice: i64 = match value(item, &self.color)? {
            kind if !self.layer.kinds.is_empty() => {
                let kind = kind.key_text();
                self.layer.kinds.iter().position(|known| *known == kind)? as i64
            }
            Value::Shot(shot) => shot.owner().slot().into(),
            Value::Variant(name, _) => {
                self.schema.variant_position(&path.join(self.color.as_ref()?), &name)? as i64
            }
            number => number.to_f64()? as i64,
        };
        palette.get(choice.checked_rem_euclid(palette.len() as i64)? as usize).copied()
    }

    fn sprite(
        &self,
        item: &ValueRef<'_>,
        pose: Pose,
        (path, key): (Path, Option<String>),
        entity: Option<Entity>,
    ) -> Sprite {
        let layer = self.layer;
        let own = || value(item, &self.label).filter(|it| *it != Value::Option(None));
        let marked = || Some(format!("{} {}", layer.markers[self.marker(item)?], key.as_ref()?));
        let label = match self.is_labelled_by_key() {
            true => marked().or(key.clone()).map(Value::Text),
            false => own().or_else(|| marked().map(Value::Text)),
        };
        let label = label.map(|label| match label {
            Value::Text(text) => printable(&text).chars().take(32).collect(),
            other => other.to_string().chars().take(32).collect(),
        });
        let bars = layer.bars.iter().zip(&self.bars).filter_map(|(bar, field)| {
            let fill = (number(item, field)? / bar.full).clamp(0.0, 1.0);
            let name = printable(&bar.field).into_owned();
            (!fill.is_nan()).then_some(Bar { name, fill, color: bar.color })
        });
        let arcs = layer.arcs.iter().zip(&self.arcs).filter(|(_, when)| is_on(item, when));
        let ([x, y, height], (heading, pitch)) = (pose.place(), pose.direction().unzip());
        Sprite {
            entity,
            center: [x, y],
            height,
            radius: self.length(item, &self.radius).unwrap_or(layer.radius).abs(),
            look: layer.look,
            heading: heading.or_else(|| radians(item, &self.heading)),
            pitch: pitch.or_else(|| radians(item, &self.pitch)).unwrap_or(0.0),
            color: self.color(item, &path).unwrap_or(GREY),
            path,
            label,
            present: layer.present.is_none() || is_on(item, &self.present),
            bars: bars.collect(),
            arcs: arcs
                .map(|(a, _)| Arc { width: a.degrees.to_radians(), color: a.color })
                .collect(),
        }
    }
}
