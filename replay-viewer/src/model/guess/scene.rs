//! Turns a guess into a scene, and into the code that would declare it.

use retick::scene::{Color, Layer, Scene};
use retick::schema::Path;

use super::{Guess, Things, fields};

/// Okabe and Ito's.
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

/// A scene or a layer, and the code that builds it.
struct Built<T>(T, String);

impl<T> Built<T> {
    /// Makes one more `call`, of which `code` is the text.
    fn then(self, code: String, call: impl FnOnce(T) -> T) -> Self {
        Self(call(self.0), format!("{}\n    {}", self.1, code.replace('\n', "\n    ")))
    }
}

impl Built<Layer> {
    fn by(self, name: &str, field: &Option<Path>, call: fn(Layer, &str) -> Layer) -> Self {
        let Some(field) = field.as_ref().map(Path::to_string) else { return self };
        self.then(format!(".{name}({field:?})"), |layer| call(layer, &field))
    }
}

fn color([red, green, blue]: [u8; 3]) -> (String, Color) {
    (format!("Color::rgb({red}, {green}, {blue})"), Color::rgb(red, green, blue))
}

/// To two digits, away from zero.
fn rounded(number: f64) -> f64 {
    let text = format!("{:.1e}", number * 1.05);
    text.parse().unwrap_or(number)
}

impl Things {
    fn layer(&self, number: usize, radius: f64) -> Built<Layer> {
        let (items, [x, y]) =
            (self.items.to_string(), self.position.each_ref().map(Path::to_string));
        let mut layer =
            Built(Layer::new(&items, &x, &y), format!("Layer::new({items:?}, {x:?}, {y:?})"))
                .by("height", &self.height, Layer::height)
                .by("radius_by", &self.radius, Layer::radius_by)
                .by("heading", &self.heading, Layer::heading)
                .by("pitch", &self.pitch, Layer::pitch)
                .by("rotation", &self.rotation, Layer::rotation)
                .by("parent", &self.parent, Layer::parent)
                .by("label", &self.label, Layer::label);
        if self.radius.is_none() {
            layer = layer.then(format!(".radius({radius:?})"), |it| it.radius(radius));
        }
        let (texts, palette): (Vec<_>, Vec<_>) = PALETTE.map(color).into_iter().unzip();
        let rows: String =
            texts.chunks(3).map(|row| format!("\n    {},", row.join(", "))).collect();
        if !self.markers.is_empty() {
            let fields: Vec<_> = self.markers.iter().map(Path::to_string).collect();
            let fields: Vec<_> = fields.iter().map(String::as_str).collect();
            let code = format!(".color_by_marker(&{fields:?}, &[{rows}\n])");
            layer = layer.then(code, |it| it.color_by_marker(&fields, &palette));
        } else if let Some(field) = self.color.as_ref().map(Path::to_string) {
            let code = format!(".color_by({field:?}, &[{rows}\n])");
            layer = layer.then(code, |it| it.color_by(&field, &palette));
        } else {
            let (text, color) = color(PALETTE[number % PALETTE.len()]);
            layer = layer.then(format!(".color({text})"), |it| it.color(color));
        }
        let Some((field, full)) = &self.health else { return layer };
        let (field, (text, color)) = (field.to_string(), color(PALETTE[2]));
        layer.then(format!(".bar({field:?}, {full:?}, {text})"), |it| it.bar(&field, *full, color))
    }
}

impl Guess {
    fn shown(&self) -> impl Iterator<Item = &Things> {
        self.things.iter().filter(|things| things.is_shown)
    }

    /// The range of each coordinate over the samples, with a margin.
    fn bounds(&self) -> [[f64; 2]; 3] {
        let states: Vec<_> =
            self.samples.iter().map(|state| self.schema.value_ref(state)).collect();
        let mut ranges = [[f64::MAX, f64::MIN]; 3];
        for things in self.shown() {
            for (_, item) in fields::items(&states, &things.items, MAX_ITEMS) {
                for ([low, high], field) in
                    ranges.iter_mut().zip(things.position.iter().chain(&things.height))
                {
                    let value = item.get(field).and_then(|value| value.to_f64());
                    let Some(value) = value.filter(|value| value.abs() < 1e15) else { continue };
                    (*low, *high) = (low.min(value), high.max(value));
                }
            }
        }
        let ranges = ranges.map(|[low, high]| if low <= high { [low, high] } else { [0.0; 2] });
        let size = ranges.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
        let margin = if size > 0.0 { rounded(size * 0.12) } else { 5.0 };
        let round = |number: f64| {
            format!("{:.4e}", (number / margin).round() * margin).parse().unwrap_or(number)
        };
        ranges.map(|[low, high]| [round(low - margin), round(high + margin)])
    }

    /// The scene, and the code that builds it. None if nothing is drawn.
    fn build(&self) -> Option<Built<Scene>> {
        self.shown().next()?;
        let [x, y, [low, high]] = self.bounds();
        let (min, max) = ([x[0], y[0]], [x[1], y[1]]);
        let mut scene = Built(Scene::new(min, max), format!("Scene::new({min:?}, {max:?})"));
        if self.is_y_up {
            scene = scene.then(".y_up()".to_owned(), Scene::y_up);
        }
        if self.shown().any(|things| things.height.is_some()) {
            scene = scene.then(format!(".heights({low:?}, {high:?})"), |it| it.heights(low, high));
        }
        for (number, things) in self.shown().enumerate() {
            let lists =
                self.samples.iter().filter_map(|s| self.schema.value_ref(s).get(&things.items));
            let count = lists.filter_map(|list| list.item_count()).max().unwrap_or(1) as f64;
            let radius = rounded((x[1] - x[0]).max(y[1] - y[0]) / (60.0 + 4.0 * count.sqrt()));
            let Built(layer, code) = things.layer(number, radius);
            let code = format!(".layer(\n    {},\n)", code.replace('\n', "\n    "));
            scene = scene.then(code, |it| it.layer(layer));
        }
        for field in self.readouts.iter().map(Path::to_string) {
            let label = field.strip_prefix("resources.").unwrap_or(&field);
            let code = format!(".readout({label:?}, {field:?})");
            scene = scene.then(code, |it| it.readout(label, &field));
        }
        Some(scene)
    }

    pub(crate) fn scene(&self) -> Option<Scene> {
        self.build().map(|Built(scene, _)| scene)
    }

    /// Rust that declares the scene, for `Recording::scene` or `Simulation::scene`.
    pub(crate) fn code(&self) -> Option<String> {
        let Built(_, code) = self.build()?;
        Some(format!("use retick::scene::{{Color, Layer, Scene}};\n\n{code}\n"))
    }

    /// What is drawn by which fields, in a few words.
    pub(crate) fn summary(&self) -> String {
        let part = |things: &Things| {
            let name = Some(things.items.to_string()).filter(|name| !name.is_empty());
            let fields: Vec<_> =
                things.position.iter().chain(&things.height).map(Path::to_string).collect();
            let holder = things.position[0].parent().filter(|holder| {
                *holder != Path::default() && things.position[1].parent().as_ref() == Some(holder)
            });
            let at = holder.map_or_else(|| fields.join(", "), |holder| holder.to_string());
            format!("{} at {at}", name.as_deref().unwrap_or("the state"))
        };
        self.shown().map(part).collect::<Vec<_>>().join("; ")
    }
}
