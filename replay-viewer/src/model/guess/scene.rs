//! Turns a guess into a scene, and into the Rust and the hints file that would declare it.

use std::collections::BTreeSet;

use retick::internal::schema::{Path, Value, ValueRef};
use retick::scene::{Color, Layer, Scene};

use super::{Guess, Things, fields};

/// Okabe and Ito's, which a hints file need not name.
const PALETTE: [[u8; 3]; 6] = [
    [86, 180, 233],
    [230, 159, 0],
    [44, 199, 154],
    [224, 143, 189],
    [240, 228, 66],
    [240, 116, 48],
];
/// How many items of each state count for the scene's bounds.
const MAX_ITEMS: usize = 2000;
/// A world of integers that is wider than 2 to the first power is taken for fixed point with so
/// many fraction bits.
const FIXED_POINT: [(i32, u8); 2] = [(36, 32), (21, 16)];
/// Things whose own radius is a smaller part of the world would be mere dots.
const LEAST_RADIUS: f64 = 1.0 / 200.0;

/// A scene or a layer, and the texts that declare it.
struct Built<T> {
    value: T,
    code: String,
    toml: String,
}

impl<T> Built<T> {
    /// Makes one more `call`, which is `code` in Rust and `toml` in a hints file.
    fn then(self, code: &str, toml: &str, call: impl FnOnce(T) -> T) -> Self {
        Self {
            value: call(self.value),
            code: format!("{}\n    {}", self.code, code.replace('\n', "\n    ")),
            toml: if toml.is_empty() { self.toml } else { format!("{}\n{toml}", self.toml) },
        }
    }
}

impl Built<Layer> {
    fn by(self, name: &str, field: Option<&Path>, call: fn(Layer, &str) -> Layer) -> Self {
        let Some(field) = field.map(Path::to_string) else { return self };
        let toml = format!("{name} = {}", in_toml(&field));
        self.then(&format!(".{name}({field:?})"), &toml, |layer| call(layer, &field))
    }
}

/// JSON's strings and lists of strings are TOML's too, once DEL is escaped.
fn in_toml(texts: &impl serde::Serialize) -> String {
    serde_json::to_string(texts).unwrap_or_default().replace('\x7f', "\\u007f")
}

/// In Rust, in TOML, and itself.
fn color([red, green, blue]: [u8; 3]) -> (String, String, Color) {
    let hex = format!("\"#{red:02x}{green:02x}{blue:02x}\"");
    (format!("Color::rgb({red}, {green}, {blue})"), hex, Color::rgb(red, green, blue))
}

/// To two digits, away from zero.
fn rounded(number: f64) -> f64 {
    let text = format!("{:.1e}", number * 1.05);
    text.parse().unwrap_or(number)
}

impl Things {
    /// With `radius`, all are of that size.
    fn layer(&self, number: usize, radius: Option<f64>, fraction_bits: u8) -> Built<Layer> {
        let (items, [x, y]) =
            (self.items.to_string(), self.position.each_ref().map(Path::to_string));
        let [items_text, x_text, y_text] = [&items, &x, &y].map(in_toml);
        let mut layer = Built {
            value: Layer::new(&items, &x, &y),
            code: format!("Layer::new({items:?}, {x:?}, {y:?})"),
            toml: format!("\n[[scene.layer]]\nitems = {items_text}\nx = {x_text}\ny = {y_text}"),
        };
        layer = layer
            .by("height", self.height.as_ref(), Layer::height)
            .by("radius_by", self.radius.as_ref().filter(|_| radius.is_none()), Layer::radius_by)
            .by("heading", self.heading.as_ref(), Layer::heading)
            .by("pitch", self.pitch.as_ref(), Layer::pitch)
            .by("rotation", self.rotation.as_ref(), Layer::rotation)
            .by("parent", self.parent.as_ref(), Layer::parent)
            .by("label", self.label.as_ref(), Layer::label);
        if let Some(radius) = radius {
            let (code, toml) = (format!(".radius({radius:?})"), format!("radius = {radius:?}"));
            layer = layer.then(&code, &toml, |it| it.radius(radius));
        }
        if fraction_bits > 0 {
            // A hints file says that of the fields themselves, so that reports show it too.
            let one = 2_f64.powi(fraction_bits.into());
            layer = layer.then(&format!(".scale(1.0 / {one:?})"), "", |it| it.scale(1.0 / one));
        }
        layer = self.colored(layer, number);
        let Some((field, full)) = &self.health else { return layer };
        let (field, (text, hex, color)) = (field.to_string(), color(PALETTE[2]));
        let toml =
            format!("bar = [{{ field = {}, full = {full:?}, color = {hex} }}]", in_toml(&field));
        layer.then(&format!(".bar({field:?}, {full:?}, {text})"), &toml, |it| {
            it.bar(&field, *full, color)
        })
    }

    fn colored(&self, layer: Built<Layer>, number: usize) -> Built<Layer> {
        let (texts, palette) = (PALETTE.map(|it| color(it).0), PALETTE.map(|it| color(it).2));
        let rows: String =
            texts.chunks(3).map(|row| format!("\n    {},", row.join(", "))).collect();
        if !self.markers.is_empty() {
            let fields: Vec<_> = self.markers.iter().map(Path::to_string).collect();
            let fields: Vec<_> = fields.iter().map(String::as_str).collect();
            let code = format!(".color_by_marker(&{fields:?}, &[{rows}\n])");
            let toml = format!("color_by_marker = {}", in_toml(&fields));
            return layer.then(&code, &toml, |it| it.color_by_marker(&fields, &palette));
        }
        let Some(coloring) = &self.color else {
            let (text, hex, color) = color(PALETTE[number]);
            return layer
                .then(&format!(".color({text})"), &format!("color = {hex}"), |it| it.color(color));
        };
        let (field, kinds) =
            (coloring.field.to_string(), coloring.kinds.iter().map(String::as_str));
        let (code, kinds) = (format!(".color_by({field:?}, &[{rows}\n])"), Vec::from_iter(kinds));
        let toml = format!("color_by = {}", in_toml(&field));
        let layer = layer.then(&code, &toml, |it| it.color_by(&field, &palette));
        if kinds.is_empty() {
            return layer;
        }
        let toml = format!("kinds = {}", in_toml(&kinds));
        layer.then(&format!(".kinds(&{kinds:?})"), &toml, |it| it.kinds(&kinds))
    }

    fn coordinates(&self) -> impl Iterator<Item = &Path> {
        self.position.iter().chain(&self.height)
    }

    fn values(&self, states: &[ValueRef<'_>], field: &Path) -> Vec<Value> {
        let items = fields::items(states, &self.items, MAX_ITEMS);
        items.filter_map(|(_, item)| Some(item.get(field)?.to_value())).collect()
    }

    /// Whether the middling one of its own radii is at least `least`.
    fn are_visible(&self, states: &[ValueRef<'_>], least: f64) -> bool {
        let radii = self.radius.iter().flat_map(|field| self.values(states, field));
        let radii: Vec<_> = radii.filter_map(|radius| radius.to_f64()).collect();
        2 * radii.iter().filter(|radius| radius.abs() >= least).count() > radii.len()
    }
}

/// Where the things of the samples lie.
struct Extent {
    /// For each coordinate, in whole units.
    ranges: [[f64; 2]; 3],
    /// 0, unless the coordinates look like fixed point.
    fraction_bits: u8,
}

impl Extent {
    fn size(&self) -> f64 {
        self.ranges.iter().map(|[low, high]| high - low).fold(0.0, f64::max)
    }

    /// With a margin.
    fn bounds(&self) -> [[f64; 2]; 3] {
        let margin = if self.size() > 0.0 { rounded(self.size() * 0.12) } else { 5.0 };
        let round = |number: f64| {
            format!("{:.4e}", (number / margin).round() * margin).parse().unwrap_or(number)
        };
        self.ranges.map(|[low, high]| [round(low - margin), round(high + margin)])
    }
}

impl Guess {
    fn shown(&self) -> impl Iterator<Item = &Things> {
        self.things.iter().filter(|things| things.is_shown)
    }

    fn extent(&self, states: &[ValueRef<'_>]) -> Extent {
        let (mut ranges, mut are_integers) = ([[f64::MAX, f64::MIN]; 3], true);
        for things in self.shown() {
            for ([low, high], field) in ranges.iter_mut().zip(things.coordinates()) {
                for value in things.values(states, field) {
                    let Some(number) = value.to_f64().filter(|it| it.abs() < 1e15) else {
                        continue;
                    };
                    are_integers &= matches!(value.present(), Value::Int(_));
                    (*low, *high) = (low.min(number), high.max(number));
                }
            }
        }
        let ranges = ranges.map(|[low, high]| if low <= high { [low, high] } else { [0.0; 2] });
        let size = Extent { ranges, fraction_bits: 0 }.size();
        let fixed = FIXED_POINT.iter().find(|(power, _)| are_integers && size > 2_f64.powi(*power));
        let fraction_bits = fixed.map_or(0, |(_, bits)| *bits);
        let one = 2_f64.powi(fraction_bits.into());
        Extent { ranges: ranges.map(|range| range.map(|end| end / one)), fraction_bits }
    }

    /// The hints that say which fields are fixed point.
    fn fixed_fields(&self, fraction_bits: u8) -> String {
        let paths = self.shown().filter(|_| fraction_bits > 0).flat_map(|things| {
            let each = if things.is_list { "[]" } else { "" };
            let item = format!("{}{each}", things.items).parse::<Path>().unwrap_or_default();
            things.coordinates().chain(&things.radius).map(move |field| item.join(field))
        });
        let lines = paths.collect::<BTreeSet<_>>().into_iter();
        let lines: String =
            lines.map(|path| format!("{} = {fraction_bits}\n", in_toml(&path))).collect();
        if lines.is_empty() { lines } else { format!("[fixed]\n{lines}\n") }
    }

    /// None if nothing is drawn.
    fn build(&self) -> Option<Built<Scene>> {
        self.shown().next()?;
        let states: Vec<_> = self.samples.iter().map(|it| self.schema.value_ref(it)).collect();
        let extent = self.extent(&states);
        let ([x, y, [low, high]], bits) = (extent.bounds(), extent.fraction_bits);
        let (min, max) = ([x[0], y[0]], [x[1], y[1]]);
        let mut scene = Built {
            value: Scene::new(min, max),
            code: format!("Scene::new({min:?}, {max:?})"),
            toml: format!("{}[scene]\nmin = {min:?}\nmax = {max:?}", self.fixed_fields(bits)),
        };
        if self.is_y_up {
            scene = scene.then(".y_up()", "y_up = true", Scene::y_up);
        }
        if self.shown().any(|things| things.height.is_some()) {
            let (code, toml) =
                (format!(".heights({low:?}, {high:?})"), format!("heights = {:?}", [low, high]));
            scene = scene.then(&code, &toml, |it| it.heights(low, high));
        }
        let width = (x[1] - x[0]).max(y[1] - y[0]);
        // Kinds take the palette from its start, so beside them a plain layer takes it from its end.
        let has_kinds = self.shown().any(|things| things.color.is_some());
        for (number, things) in self.shown().enumerate() {
            let number = number % PALETTE.len();
            let number = if has_kinds { PALETTE.len() - 1 - number } else { number };
            let lists = states.iter().filter_map(|state| state.get(&things.items));
            let count = lists.filter_map(|list| list.item_count()).max().unwrap_or(1) as f64;
            let least = width * LEAST_RADIUS * 2_f64.powi(bits.into());
            let radius = rounded(width / (60.0 + 4.0 * count.sqrt()));
            let radius = (!things.are_visible(&states, least)).then_some(radius);
            let Built { value, code, toml } = things.layer(number, radius, bits);
            let code = format!(".layer(\n    {},\n)", code.replace('\n', "\n    "));
            scene = scene.then(&code, &toml, |it| it.layer(value));
        }
        for field in self.readouts.iter().map(Path::to_string) {
            let label = field.strip_prefix("resources.").unwrap_or(&field);
            let code = format!(".readout({label:?}, {field:?})");
            let toml = format!(
                "\n[[scene.readout]]\nlabel = {}\nfield = {}",
                in_toml(&label),
                in_toml(&field)
            );
            scene = scene.then(&code, &toml, |it| it.readout(label, &field));
        }
        Some(scene)
    }

    pub(crate) fn scene(&self) -> Option<Scene> {
        self.build().map(|built| built.value)
    }

    /// Rust that declares the scene, for `Recording::scene` or `Simulation::scene`.
    pub(crate) fn code(&self) -> Option<String> {
        Some(format!("use retick::scene::{{Color, Layer, Scene}};\n\n{}\n", self.build()?.code))
    }

    /// The same as a hints file.
    pub(crate) fn hints(&self) -> Option<String> {
        Some(self.build()?.toml + "\n")
    }

    /// Looks again at whether the coordinates are fixed point.
    pub(crate) fn measure(&mut self) {
        let states: Vec<_> = self.samples.iter().map(|it| self.schema.value_ref(it)).collect();
        self.fraction_bits = self.extent(&states).fraction_bits;
    }

    /// What is drawn by which fields, in a few words.
    pub(crate) fn summary(&self) -> String {
        let part = |things: &Things| {
            let name = Some(things.items.to_string()).filter(|name| !name.is_empty());
            let fields: Vec<_> = things.coordinates().map(Path::to_string).collect();
            let holder = things.position[0].parent().filter(|holder| {
                *holder != Path::default() && things.position[1].parent().as_ref() == Some(holder)
            });
            let at = holder.map_or_else(|| fields.join(", "), |holder| holder.to_string());
            let coloring = things
                .color
                .as_ref()
                .filter(|it| !it.kinds.is_empty() && things.markers.is_empty());
            let by = coloring.map(|it| format!(", coloured by {}", it.field)).unwrap_or_default();
            format!("{} at {at}{by}", name.as_deref().unwrap_or("the state"))
        };
        let fixed = (self.fraction_bits > 0)
            .then(|| format!("read as fixed point with {} fraction bits", self.fraction_bits));
        self.shown().map(part).chain(fixed).collect::<Vec<_>>().join("; ")
    }
}
