//! Picks the fields that place, turn and name the items of one list, by their names and values.

use std::collections::HashMap;

use retick::internal::analysis::POSITION_NAMES;
use retick::internal::schema::{Path, Value, ValueRef};

use super::colors::{self, Coloring};
use super::markers;

/// How many items of each sampled state are looked at, and how many of their fields.
const MAX_ITEMS: usize = 64;
/// A rare kind of item must be met too.
const MAX_MARKED_ITEMS: usize = 2000;
const MAX_FIELDS: usize = 200;
const MAX_DEPTH: usize = 4;

/// Vectors that are no places, or not the item's own.
const NOT_POSITIONS: [&str; 24] = [
    "vel", "speed", "acc", "force", "dir", "size", "scale", "extent", "rot", "stick", "pad",
    "input", "target", "goal", "normal", "aim", "col", "facing", "offset", "delta", "wind",
    "gravity", "min", "max",
];

/// The items of one list or map, or one struct, and how they are drawn. Fields are paths from an item.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Things {
    pub(crate) items: Path,
    pub(crate) is_list: bool,
    pub(crate) is_shown: bool,
    /// The fields that hold numbers, to choose from.
    pub(crate) numbers: Vec<Path>,
    pub(crate) position: [Path; 2],
    pub(crate) height: Option<Path>,
    pub(crate) heading: Option<Path>,
    pub(crate) pitch: Option<Path>,
    pub(super) rotation: Option<Path>,
    pub(super) parent: Option<Path>,
    pub(super) radius: Option<Path>,
    pub(super) color: Option<Coloring>,
    pub(super) markers: Vec<Path>,
    pub(super) label: Option<Path>,
    /// With its greatest value.
    pub(super) health: Option<(Path, f64)>,
}

/// A field of some item that has no fields itself.
struct Leaf {
    path: Path,
    /// Its last name in lower case, or its position.
    name: String,
    /// The name of what holds it, and how many fields that has.
    holder: (String, usize),
    sample: Value,
    greatest: f64,
}

/// About `limit` items of each state, each with what tells it from the others.
pub(super) fn items<'a>(
    states: &[ValueRef<'a>],
    path: &Path,
    limit: usize,
) -> impl Iterator<Item = (u64, ValueRef<'a>)> {
    let lists: Vec<_> = states.iter().filter_map(|state| state.get(path)).collect();
    lists.into_iter().flat_map(move |list| {
        let Some(count) = list.item_count() else { return vec![(0, list)] };
        // An even stride would meet only one kind of a list that takes turns.
        let stride = count.div_ceil(limit).max(1) as u64;
        let is_taken = |at: u64| at % stride == at / stride % stride;
        let spread = (0..).zip(list.children()).filter(|(position, _)| is_taken(*position));
        spread
            .map(|(position, item)| (item.identity().unwrap_or(position), item.value().clone()))
            .collect()
    })
}

fn gather(value: &ValueRef<'_>, path: &Path, holder: &str, depth: usize, leaves: &mut Vec<Leaf>) {
    // A longer list is no vector.
    if depth == MAX_DEPTH || value.item_count().is_some_and(|count| count > 4) {
        return;
    }
    let count = value.children().count();
    for (position, child) in value.children().enumerate() {
        let name = child.name().map_or(position.to_string(), |name| name.to_lowercase());
        let (path, value) = (child.path(path), child.value());
        let size = value.to_f64().map_or(0.0, f64::abs);
        if value.is_compound() {
            gather(value, &path, &name, depth + 1, leaves);
        } else if let Some(known) = leaves.iter_mut().find(|leaf| leaf.path == path) {
            known.greatest = known.greatest.max(size);
            if known.sample == Value::Option(None) {
                known.sample = value.to_value();
            }
        } else if leaves.len() < MAX_FIELDS {
            let (holder, sample) = ((holder.to_owned(), count), value.to_value());
            leaves.push(Leaf { path, name, holder, sample, greatest: size });
        }
    }
}

/// How likely a vector is to be the item's place, by the name of its first coordinate and its holder.
fn likelihood(first: &Leaf, is_list: bool) -> Option<u8> {
    let (is_array, (holder, count)) = (first.name == "0", &first.holder);
    let prefix = first.name.strip_suffix('x').or(is_array.then_some(""))?.trim_end_matches('_');
    let name = if prefix.is_empty() { holder } else { prefix };
    let is_own = first.path.parent().is_some_and(|parent| parent == Path::default());
    let is_other = NOT_POSITIONS.iter().any(|other| name.contains(other));
    match POSITION_NAMES.iter().position(|known| name == *known) {
        _ if is_array && !(2..=3).contains(count) => None,
        Some(rank) => Some(30 - rank as u8),
        None if is_own && prefix.is_empty() && (is_list || !is_array && !is_other) => Some(15),
        None if is_other => None,
        // Such as `ballPosition` in the state itself.
        None if !is_list => (name.ends_with("position") || name.ends_with("pos")).then_some(10),
        None if POSITION_NAMES.iter().any(|known| name.contains(known)) => Some(10),
        None => prefix.is_empty().then_some(if is_array { 1 } else { 5 }),
    }
}

/// The two or three fields of the vector that `first` begins.
fn vector(first: &Leaf, numbers: &[&Leaf]) -> Option<([Path; 2], Option<Path>)> {
    let sibling = |letter: char, position: &str| {
        let name = first
            .name
            .strip_suffix('x')
            .map_or(position.to_owned(), |start| format!("{start}{letter}"));
        let mut siblings = numbers.iter().filter(|leaf| leaf.path.parent() == first.path.parent());
        siblings.find(|leaf| leaf.name == name).map(|leaf| leaf.path.clone())
    };
    match (sibling('y', "1"), sibling('z', "2")) {
        (Some(second), third) => Some(([first.path.clone(), second], third)),
        (None, third) => Some(([first.path.clone(), third?], None)),
    }
}

impl Things {
    /// One way to draw the items at `path`, and another if some lack the field that places the rest,
    /// as entities that are no physics bodies do.
    pub(super) fn guess_all(
        states: &[ValueRef<'_>],
        path: &Path,
    ) -> impl Iterator<Item = Self> + use<> {
        let first = Self::guess(states, path, &|_| true);
        let has = |item: &ValueRef<'_>, things: &Self| {
            item.get(&things.position[0]).is_some_and(|it| markers::is_present(&it))
        };
        let second = first.as_ref().filter(|first| first.is_shown).and_then(|first| {
            let second = Self::guess(states, path, &|item| !has(item, first))?;
            let mut all = items(states, path, MAX_MARKED_ITEMS);
            (second.is_shown && !all.any(|(_, item)| has(&item, first) && has(&item, &second)))
                .then_some(second)
        });
        first.into_iter().chain(second)
    }

    /// By the items that are `wanted`. None if those have no two numbers.
    fn guess(
        states: &[ValueRef<'_>],
        path: &Path,
        wanted: &dyn Fn(&ValueRef<'_>) -> bool,
    ) -> Option<Self> {
        let lists = || states.iter().filter_map(|state| state.get(path));
        let is_list = lists().any(|list| list.item_count().is_some());
        let (mut leaves, own_name) = (Vec::new(), path.to_string().to_lowercase());
        let own_name = own_name.rsplit('.').next().unwrap_or_default();
        for (_, item) in items(states, path, MAX_ITEMS).filter(|(_, item)| wanted(item)) {
            gather(&item, &Path::default(), if is_list { "" } else { own_name }, 0, &mut leaves);
        }
        let numbers: Vec<_> = leaves.iter().filter(|leaf| leaf.sample.to_f64().is_some()).collect();
        let [first, second, ..] = numbers[..] else { return None };
        // One struct is drawn by a position of its own, and not by that of something inside it.
        let is_near = |leaf: &&&Leaf| {
            is_list
                || leaf.path.parent().and_then(|p| p.parent()).is_none_or(|p| p == Path::default())
        };
        let candidates = numbers.iter().filter(is_near).rev();
        let candidates = candidates
            .filter_map(|first| Some((likelihood(first, is_list)?, vector(first, &numbers)?)));
        let is_other_list =
            is_list && NOT_POSITIONS.iter().any(|other| own_name.starts_with(other));
        let best = candidates
            .max_by_key(|(likelihood, _)| *likelihood)
            .filter(|(l, _)| !is_other_list || *l > 15);
        let (is_shown, unplaced) =
            (best.is_some(), ([first, second].map(|leaf| leaf.path.clone()), None));
        let (position, height) = best.map_or(unplaced, |(_, vector)| vector);

        let named = |names: &[&str]| {
            names.iter().find_map(|name| leaves.iter().find(|leaf| leaf.name == *name))
        };
        let number = |names| named(names).filter(|leaf| leaf.sample.to_f64().is_some());
        let path_of = |leaf: &Leaf| leaf.path.clone();
        // A scene takes no degrees, and -1 or 1 is a side and no angle.
        let angle = |names| {
            let is_angle = |leaf: &&Leaf| match leaf.sample {
                Value::Angle(_) => true,
                Value::Int(_) | Value::Bool(_) => false,
                _ => leaf.greatest < 7.0 && leaf.greatest != 1.0,
            };
            number(names).filter(is_angle).map(path_of)
        };
        let is_quaternion = |leaf: &&Leaf| {
            leaf.name == "w"
                && leaf.holder.1 == 4
                && ["rot", "orient"].iter().any(|name| leaf.holder.0.starts_with(name))
        };
        let is_map =
            lists().any(|list| list.children().next().is_some_and(|item| item.name().is_some()));
        let count = lists().filter_map(|list| list.item_count()).max().unwrap_or(1);
        let health = number(&["health", "hp", "hitpoints"])
            .filter(|leaf| leaf.greatest > 0.0 && count <= 64);
        let all = items(states, path, MAX_MARKED_ITEMS / states.len().max(1));
        let all: Vec<_> = all.map(|(_, item)| item).filter(wanted).collect();
        let called = |names: &[&str]| {
            let find = |name: &&str| leaves.iter().find(|it| it.name.replace('_', "") == *name);
            Vec::from_iter(names.iter().filter_map(find).map(|leaf| &leaf.path))
        };
        Some(Self {
            items: path.clone(),
            is_list,
            is_shown,
            numbers: numbers.iter().copied().map(path_of).collect(),
            position,
            height,
            heading: angle(&["heading", "yaw", "angle", "rotation", "aim", "facing"]),
            pitch: angle(&["pitch"]),
            rotation: leaves.iter().find(is_quaternion).and_then(|leaf| leaf.path.parent()),
            parent: named(&["childof"]).filter(|_| is_map).map(path_of),
            radius: number(&["radius"]).map(path_of),
            color: colors::pick(&all, &called(&colors::SIDES), &called(&colors::KINDS)),
            markers: match is_map {
                true => markers::find(items(states, path, MAX_MARKED_ITEMS).map(|(_, item)| item)),
                false => Vec::new(),
            },
            label: match named(&["name"]).filter(|it| {
                !is_map || count <= 64 && matches!(it.sample.present(), Value::Text(_))
            }) {
                Some(name) => Some(name.path.clone()),
                None if !is_list || count > 64 => None,
                None => Some(
                    named(&["id", "entity_id", "entityid", "uid"])
                        .filter(|_| !is_map)
                        .map(path_of)
                        .unwrap_or_default(),
                ),
            },
            health: health.map(|leaf| (leaf.path.clone(), leaf.greatest)),
        })
    }

    /// Where in the state the first coordinate is, if it is drawn. Lists differ in this anyway.
    pub(super) fn first_coordinate(&self) -> Option<Path> {
        self.is_shown.then(|| self.items.join(&self.position[0]))
    }

    pub(super) fn has_coordinate(&self, field: &Path) -> bool {
        self.position.iter().chain(&self.height).any(|own| self.items.join(own) == *field)
    }
}

/// How the values of one coordinate lie.
#[derive(Clone, Copy, Default)]
struct Spread {
    range: Option<[f64; 2]>,
    /// Whether it differs between two states for one item.
    moves: bool,
}

impl Spread {
    fn add(&mut self, states: &[ValueRef<'_>], list: &Path, field: &Path) {
        let mut seen = HashMap::new();
        for (who, item) in items(states, list, MAX_ITEMS) {
            let Some(value) = item.get(field).and_then(|v| v.to_f64()).filter(|v| v.is_finite())
            else {
                continue;
            };
            let [low, high] = self.range.unwrap_or([value; 2]);
            self.range = Some([low.min(value), high.max(value)]);
            self.moves |= seen.insert(who, value).is_some_and(|earlier| earlier != value);
        }
    }

    fn width(self) -> f64 {
        self.range.map_or(0.0, |[low, high]| high - low)
    }
}

/// Decides whether a third coordinate is a dimension and which one is up. Says whether the second
/// of the plane then grows upwards on the screen.
pub(super) fn settle_axes(all: &mut [Things], states: &[ValueRef<'_>]) -> bool {
    let [mut y, mut z] = [Spread::default(); 2];
    for things in all.iter().filter(|things| things.is_shown) {
        y.add(states, &things.items, &things.position[1]);
        things.height.iter().for_each(|third| z.add(states, &things.items, third));
    }
    let is_bevys = |field: String| field.contains("translation") || field.starts_with("Position.");
    let is_transform = all.iter().any(|t| t.is_shown && is_bevys(t.position[0].to_string()));
    // A 2D game sorts its layers by a `z` that stays as it is.
    if !z.moves && (z.width() == 0.0 || y.width() > 0.0) {
        all.iter_mut().for_each(|things| things.height = None);
        // Screens and tile maps count down from a corner, and physics up from the middle.
        // Things may leave a screen by a little, though.
        let is_screen = |[low, high]: [f64; 2]| low >= 0.0 || high > 200.0 && low > -high / 4.0;
        return is_transform || y.range.is_some_and(|range| !is_screen(range));
    }
    let is_z_up = !is_transform && z.width() < y.width();
    for things in all.iter_mut().filter(|_| !is_z_up) {
        things.height.iter_mut().for_each(|third| std::mem::swap(third, &mut things.position[1]));
    }
    is_z_up
}
