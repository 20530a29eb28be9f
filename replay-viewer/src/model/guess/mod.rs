//! Guesses how to draw a game that declares no scene, from a few of its states.
//!
//! A guess is a list of [`Things`], which the user may change. The scene, its code and its
//! hints file follow from it.

mod colors;
mod fields;
mod markers;
mod scene;

use retick::Tick;
use retick::internal::analysis::Track;
use retick::internal::schema::{Flat, Path, Schema, ValueRef};
use retick::replay::Replay;

use super::task::{Feed, pause};
pub(crate) use fields::Things;

/// Which states are read, in equal steps from the match's start. Of those with `LARGE` words, it
/// is the first three.
const SAMPLES: [u64; 12] = [6, 11, 0, 3, 8, 1, 10, 4, 7, 2, 9, 5];
const LARGE: usize = 100_000;
/// How deep in structs a list may lie, and how many are offered.
const MAX_DEPTH: usize = 4;
const MAX_LISTS: usize = 32;
const MAX_READOUTS: usize = 3;

pub(crate) struct Guess {
    pub(crate) things: Vec<Things>,
    pub(crate) is_y_up: bool,
    pub(crate) is_edited: bool,
    /// Whether the match was imported, so that its game takes no Rust.
    pub(crate) is_of_log: bool,
    /// Those with which the coordinates are drawn.
    fraction_bits: u8,
    readouts: Vec<Path>,
    schema: Schema,
    samples: Vec<Flat>,
}

impl Guess {
    /// Gives nothing for a game that has a scene.
    pub(super) fn start(replay: &Replay) -> Feed<Self> {
        let Some(ticks) = replay.ticks().filter(|_| replay.header().scene.is_none()) else {
            return Feed::default();
        };
        let (schema, track) = (replay.header().state.clone(), Track::new(&replay.timelines()[0]));
        let is_of_log = replay.header().imported;
        Feed::spawn(async move |sender| {
            let (first, length) = (ticks.start().0, u64::from(ticks.end().since(*ticks.start())));
            let mut samples = Vec::<Flat>::new();
            for part in SAMPLES {
                let tick = Tick(first + (length * part / (SAMPLES.len() as u64 - 1)) as u32);
                // The survey reports a chunk that cannot be read.
                samples.extend(track.world(tick.0.into()).ok().flatten());
                if samples.len() > 2 && samples.last().is_some_and(|state| state.len() > LARGE) {
                    break;
                }
                pause().await;
            }
            _ = sender.send(Self::new(schema, samples, is_of_log));
        })
    }

    fn new(schema: Schema, samples: Vec<Flat>, is_of_log: bool) -> Self {
        let states: Vec<_> = samples.iter().map(|state| schema.value_ref(state)).collect();
        let (mut places, mut readouts) = (Vec::new(), Vec::new());
        states.iter().for_each(|state| find(state, Path::default(), 0, &mut places, &mut readouts));
        let mut things: Vec<_> =
            places.iter().flat_map(|path| Things::guess_all(&states, path)).collect();
        // A struct that has a position, or whose field is one, is one thing and not two.
        let drawn: Vec<_> = things.iter().filter_map(Things::first_coordinate).collect();
        for (position, own) in things.iter_mut().filter(|things| things.is_shown).enumerate() {
            own.is_shown =
                own.first_coordinate().is_none_or(|field| !drawn[..position].contains(&field));
        }
        things.retain(|things| things.is_shown || things.is_list);
        readouts.retain(|field| !things.iter().any(|t| t.is_shown && t.has_coordinate(field)));
        readouts.truncate(MAX_READOUTS);
        let is_y_up = fields::settle_axes(&mut things, &states);
        drop(states);
        let (is_edited, fraction_bits) = (false, 0);
        let mut guess = Self {
            things,
            is_y_up,
            is_edited,
            is_of_log,
            fraction_bits,
            readouts,
            schema,
            samples,
        };
        guess.measure();
        guess
    }
}

/// Notes every list, map and struct outside of lists, and the numbers near the top.
fn find(
    value: &ValueRef<'_>,
    path: Path,
    depth: usize,
    places: &mut Vec<Path>,
    numbers: &mut Vec<Path>,
) {
    // Nobody follows a match by the insides of a timer, or by what never changes in it.
    let is_clock = |name: &str| ["stopwatch", "nanos", "delta_secs"].contains(&name);
    let has_clock = value.item_count().is_none()
        && value.children().any(|it| it.name().is_some_and(|it| is_clock(&it)));
    if has_clock && depth > 0
        || ["given", "spawned"].map(|it| Path::default().field(it)).contains(&path)
    {
        return;
    }
    if value.to_f64().is_some() && depth <= 3 && !numbers.contains(&path) {
        numbers.push(path);
    } else if value.is_compound() && depth <= MAX_DEPTH {
        if places.len() < MAX_LISTS && !places.contains(&path) {
            places.push(path.clone());
        }
        for child in value.children().take_while(|_| value.item_count().is_none()) {
            find(child.value(), child.path(&path), depth + 1, places, numbers);
        }
    }
}
