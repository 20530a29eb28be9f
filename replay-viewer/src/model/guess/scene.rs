//! Turns a guess into a scene, and into the code that would declare it.

use std::fmt::Write as _;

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

/// One step of building a layer, as code and as its effect.
struct Call(String, Box<dyn FnOnce(Layer) -> Layer>);

fn with_field(name: &str, field: &Option<Path>, method: fn(Layer, &str) -> Layer) -> Option<Call> {
    let field = field.as_ref()?.to_string();
    Some(Call(format!(".{name}({field:?})"), Box::new(move |layer| method(layer, &field))))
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
    fn calls(&self, number: usize, radius: f64) -> impl Iterator<Item = Call> {
        let colors = match &self.color {
            Some(field) => {
                let (texts, palette): (Vec<_>, Vec<_>) = PALETTE.map(color).into_iter().unzip();
                let field = field.to_string();
                let rows = texts.chunks(3).map(|row| format!("\n    {},", row.join(", ")));
                let code = format!(".color_by({field:?}, &[{}\n])", rows.collect::<String>());
                Call(code, Box::new(move |layer| layer.color_by(&field, &palette)))
            }
            None => {
                let (text, color) = color(PALETTE[number % PALETTE.len()]);
                Call(format!(".color({text})"), Box::new(move |layer| layer.color(color)))
            }
        };
        let size =
            Call(format!(".radius({radius:?})"), Box::new(move |layer| layer.radius(radius)));
        let health = self.health.as_ref().map(|(field, full)| {
            let (field, full, (text, color)) = (field.to_string(), *full, color(PALETTE[2]));
            let code = format!(".bar({field:?}, {full:?}, {text})");
            Call(code, Box::new(move |layer| layer.bar(&field, full, color)))
        });
        let calls = [
            with_field("height", &self.height, Layer::height),
            with_field("radius_by", &self.radius, Layer::radius_by).or(Some(size)),
            with_field("heading", &self.heading, Layer::heading),
            with_field("pitch", &self.pitch, Layer::pitch),
            with_field("rotation", &self.rotation, Layer::rotation),
            with_field("parent", &self.parent, Layer::parent),
            with_field("label", &self.label, Layer::label),
            Some(colors),
            health,
        ];
        calls.into_iter().flatten()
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
    fn build(&self) -> Option<(Scene, String)> {
        self.shown().next()?;
        let [x, y, heights] = self.bounds();
        let (min, max) = ([x[0], y[0]], [x[1], y[1]]);
        let (mut scene, mut code) = (Scene::new(min, max), format!("Scene::new({min:?}, {max:?})"));
        if self.is_y_up {
            (scene, code) = (scene.y_up(), code + "\n    .y_up()");
        }
        if self.shown().any(|things| things.height.is_some()) {
            _ = write!(code, "\n    .heights({:?}, {:?})", heights[0], heights[1]);
            scene = scene.heights(heights[0], heights[1]);
        }
        for (number, things) in self.shown().enumerate() {
            let lists =
                self.samples.iter().filter_map(|s| self.schema.value_ref(s).get(&things.items));
            let count = lists.filter_map(|list| list.item_count()).max().unwrap_or(1) as f64;
            let radius = rounded((x[1] - x[0]).max(y[1] - y[0]) / (60.0 + 4.0 * count.sqrt()));
            let (items, [x, y]) =
                (things.items.to_string(), things.position.each_ref().map(Path::to_string));
            let mut layer = Layer::new(&items, &x, &y);
            _ = write!(code, "\n    .layer(\n        Layer::new({items:?}, {x:?}, {y:?})");
            for Call(text, call) in things.calls(number, radius) {
                layer = call(layer);
                text.lines().for_each(|line| _ = write!(code, "\n            {line}"));
            }
            (scene, code) = (scene.layer(layer), code + ",\n    )");
        }
        for field in self.readouts.iter().map(Path::to_string) {
            let label = field.strip_prefix("resources.").unwrap_or(&field);
            _ = write!(code, "\n    .readout({label:?}, {field:?})");
            scene = scene.readout(label, &field);
        }
        Some((scene, code))
    }

    pub(crate) fn scene(&self) -> Option<Scene> {
        self.build().map(|(scene, _)| scene)
    }

    /// Rust that declares the scene, for `Recording::scene` or `Simulation::scene`.
    pub(crate) fn code(&self) -> Option<String> {
        self.build()
            .map(|(_, code)| format!("use retick::scene::{{Color, Layer, Scene}};\n\n{code}\n"))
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
