//! The `[scene]` of a hints file.

use serde::Deserialize;

use crate::scene::{Color, Figure, Layer, Look, Point, Scene};
use crate::schema::Path;

/// Okabe and Ito's, for a layer that names none.
const PALETTE: [Color; 6] = [
    Color::rgb(86, 180, 233),
    Color::rgb(230, 159, 0),
    Color::rgb(44, 199, 154),
    Color::rgb(224, 143, 189),
    Color::rgb(240, 228, 66),
    Color::rgb(240, 116, 48),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SceneTable {
    min: Point,
    max: Point,
    #[serde(default)]
    y_up: bool,
    heights: Option<[f64; 2]>,
    #[serde(default)]
    backdrop: Vec<Backdrop>,
    #[serde(default)]
    layer: Vec<LayerTable>,
    #[serde(default)]
    readout: Vec<Readout>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum Backdrop {
    Line { from: Point, to: Point, width: f64, color: HexColor },
    Disc { center: Point, radius: f64, color: HexColor },
    Polygon { corners: Vec<Point>, color: HexColor },
    Block { min: [f64; 3], max: [f64; 3], color: HexColor },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Readout {
    label: String,
    field: Path,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LayerTable {
    items: Path,
    x: Path,
    y: Path,
    height: Option<Path>,
    scale: Option<f64>,
    look: Option<LookName>,
    radius: Option<f64>,
    radius_by: Option<Path>,
    heading: Option<Path>,
    pitch: Option<Path>,
    rotation: Option<Path>,
    parent: Option<Path>,
    label: Option<Path>,
    present_while: Option<Path>,
    color: Option<HexColor>,
    color_by: Option<Path>,
    #[serde(default)]
    kinds: Vec<String>,
    color_by_marker: Option<Vec<String>>,
    palette: Option<Vec<HexColor>>,
    #[serde(default)]
    bar: Vec<Bar>,
    #[serde(default)]
    arc: Vec<Arc>,
}

/// [`Look`] itself takes any name, since it may come from a later release.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LookName {
    Disc,
    Ring,
    Square,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bar {
    field: Path,
    full: f64,
    color: HexColor,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Arc {
    when: Path,
    degrees: f64,
    color: HexColor,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct HexColor(Color);

impl TryFrom<String> for HexColor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.strip_prefix('#').filter(|it| it.bytes().all(|b| b.is_ascii_hexdigit()));
        match digits.map(|digits| (digits.len(), u32::from_str_radix(digits, 16))) {
            Some((6, Ok(rgb))) => Ok(Self(Color((rgb << 8 | 0xff).to_be_bytes()))),
            Some((8, Ok(rgba))) => Ok(Self(Color(rgba.to_be_bytes()))),
            _ => Err("a colour is written \"#rrggbb\" or \"#rrggbbaa\""),
        }
    }
}

impl From<SceneTable> for Scene {
    fn from(table: SceneTable) -> Self {
        let mut scene = Self::new(table.min, table.max);
        if table.y_up {
            scene = scene.y_up();
        }
        if let Some([lowest, highest]) = table.heights {
            scene = scene.heights(lowest, highest);
        }
        for backdrop in table.backdrop {
            let (figure, HexColor(color)) = match backdrop {
                Backdrop::Line { from, to, width, color } => (Figure::line(from, to, width), color),
                Backdrop::Disc { center, radius, color } => (Figure::disc(center, radius), color),
                Backdrop::Polygon { corners, color } => (Figure::polygon(corners), color),
                Backdrop::Block { min, max, color } => (Figure::block(min, max), color),
            };
            scene = scene.backdrop(figure, color);
        }
        for Readout { label, field } in table.readout {
            scene = scene.readout(&label, &field.to_string());
        }
        table.layer.into_iter().map(Layer::from).fold(scene, Self::layer)
    }
}

impl From<LayerTable> for Layer {
    fn from(table: LayerTable) -> Self {
        let [items, x, y] = [table.items, table.x, table.y].map(String::from);
        let mut layer = Self::new(&items, &x, &y).look(match table.look {
            None | Some(LookName::Disc) => Look::Disc,
            Some(LookName::Ring) => Look::Ring,
            Some(LookName::Square) => Look::Square,
        });
        let fields = [
            (table.height, Self::height as fn(Self, &str) -> Self),
            (table.radius_by, Self::radius_by),
            (table.heading, Self::heading),
            (table.pitch, Self::pitch),
            (table.rotation, Self::rotation),
            (table.parent, Self::parent),
            (table.label, Self::label),
            (table.present_while, Self::present_while),
        ];
        for (field, set) in fields {
            layer = field.iter().fold(layer, |layer, field| set(layer, &field.to_string()));
        }
        layer = table.radius.into_iter().fold(layer, Self::radius);
        layer = table.scale.into_iter().fold(layer, Self::scale);
        layer = layer.kinds(&table.kinds.iter().map(String::as_str).collect::<Vec<_>>());
        for Bar { field, full, color } in table.bar {
            layer = layer.bar(&field.to_string(), full, color.0);
        }
        for Arc { when, degrees, color } in table.arc {
            layer = layer.arc(&when.to_string(), degrees, color.0);
        }
        let palette: Vec<_> = match table.palette {
            Some(colors) => colors.into_iter().map(|color| color.0).collect(),
            None => PALETTE.to_vec(),
        };
        match (table.color_by_marker, table.color_by) {
            (Some(markers), _) => {
                let markers: Vec<_> = markers.iter().map(String::as_str).collect();
                layer.color_by_marker(&markers, &palette)
            }
            (None, Some(field)) => layer.color_by(&field.to_string(), &palette),
            (None, None) => layer.color(table.color.map_or(PALETTE[0], |color| color.0)),
        }
    }
}
