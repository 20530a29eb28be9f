//! A large state that shares its lists with nearby ticks reads and compares as a whole one does.

use std::collections::{BTreeMap, BTreeSet};

use retick::internal::analysis::Track;
use retick::internal::schema::ValueRef;
use retick::math::Rng;
use retick::record::Recording;
use retick::replay::Replay;
use retick::schema::{Flat, Schema};
use retick::{Hints, Tick};
use serde::Serialize;

#[derive(Clone, Serialize)]
struct Unit {
    id: u32,
    x: i32,
    speed: i32,
    glow: u8,
    path: Vec<i32>,
    /// No unit has one at first, so the schema grows.
    #[serde(skip_serializing_if = "Option::is_none")]
    rank: Option<u8>,
}

#[derive(Clone, Serialize)]
struct World {
    name: String,
    units: Vec<Unit>,
    heights: Option<Vec<(i16, i16, i16)>>,
    tiles: Vec<u8>,
    stock: BTreeMap<u32, u32>,
    visited: BTreeSet<(u32, Option<u32>)>,
}

impl World {
    fn new() -> Self {
        let unit = |id| Unit { id, x: 0, speed: 0, glow: 0, path: vec![], rank: None };
        Self {
            name: String::new(),
            units: (0..300).map(unit).collect(),
            heights: Some(vec![(0, 0, 0); 2_605]),
            tiles: vec![0; 16_400],
            stock: (0..300).map(|key| (key, 0)).collect(),
            visited: (0..300).map(|key| (key, None)).collect(),
        }
    }

    /// Makes one of the first so many `kinds` of change. The later ones move items.
    fn change(&mut self, rng: &mut Rng, kinds: u32) {
        let (kind, value) = (rng.below(kinds), rng.below(5));
        let mut within = |len: usize| rng.below(len as u32) as usize;
        let [one, other] = [(); 2].map(|()| within(self.units.len()));
        let (tile, heights) = (within(self.tiles.len()), self.heights.get_or_insert_default());
        match kind {
            0 => self.units[one].speed = value as i32,
            1 => self.units[one].glow = value as u8,
            2 => self.units[one].path.push(value as i32),
            3 => self.tiles[tile] = value as u8,
            4 => heights.iter_mut().skip(tile / 7).take(1).for_each(|it| it.1 = value as i16),
            5 => _ = self.stock.insert(one as u32, value),
            6 => self.name.push_str("a long name"),
            7 => self.tiles.resize(self.tiles.len() + 2 - value as usize, 0),
            8 => heights.resize((heights.len() + 8).saturating_sub(4 * value as usize), (0, 0, 0)),
            9 => self.units.push(Unit { id: 1000 + tile as u32, ..self.units[one].clone() }),
            10 => _ = self.units.remove(one),
            11 => self.units.swap(one, other),
            12 => _ = self.visited.insert((tile as u32, Some(value))),
            _ => self.units[one].rank = Some(1),
        }
    }
}

/// Both machines make the same changes, but for a few of the second's own. It also rolls back.
fn play(seed: u64, peer: u8, hints: &Hints) -> ((String, Vec<u8>), Vec<World>) {
    let step = |world: &World, tick: u32, attempt: u64| {
        let (mut next, mut rng) = (world.clone(), Rng::keyed(seed, &[tick.into(), attempt]));
        next.units.iter_mut().for_each(|unit| unit.x += unit.speed);
        if peer == 1 && tick > 20 && tick.is_multiple_of(7) {
            next.change(&mut Rng::keyed(seed, &[tick.into()]), 2 + 2 * (seed % 6) as u32);
        }
        (0..3).for_each(|_| next.change(&mut rng, 13 + u32::from(tick < 10)));
        next
    };
    let mut worlds = vec![World::new()];
    let recording = Recording::new("world", 1, peer).hints(hints.clone());
    let mut recorder = recording.in_memory(&worlds[0]).unwrap();
    for tick in 1..=120 {
        let last = worlds[tick as usize - 1].clone();
        if peer == 1 && tick % 5 == 0 {
            recorder.begin([1]);
            recorder.end(&step(&last, tick, 1));
            recorder.restore(Tick(tick - 1), &last);
        }
        recorder.begin([0]);
        recorder.end(worlds.push_mut(step(&last, tick, 0)));
    }
    ((format!("peer{peer}"), recorder.into_bytes().unwrap()), worlds)
}

fn assert_compared_alike(schema: &Schema, [a, b]: [&Flat; 2], [c, d]: [&Flat; 2], case: &str) {
    assert_eq!(schema.diff(a, b), schema.diff(c, d), "{case}");
    assert_eq!((a == b, schema.agree(a, b)), (c == d, schema.agree(c, d)), "{case}");
}

/// Goes through the fields, and through the last item of each list.
fn assert_read_alike(shared: &ValueRef<'_>, whole: &ValueRef<'_>, case: &str) {
    let facts = |value: &ValueRef<'_>| {
        let names = value.children().map(|it| (it.identity(), it.value().item_count()));
        (value.item_count(), value.digest(), Vec::from_iter(names))
    };
    assert_eq!(facts(shared), facts(whole), "{case}");
    assert_eq!(shared.to_value(), whole.to_value(), "{case}");
    let skipped = whole.item_count().map_or(0, |count| count.saturating_sub(1));
    for (one, other) in shared.children().zip(whole.children()).skip(skipped) {
        assert_read_alike(one.value(), other.value(), case);
    }
}

fn assert_fields_alike(schema: &Schema, shared: &[Flat; 2], whole: &[Flat; 2], case: &str) {
    assert_read_alike(&schema.value_ref(&shared[1]), &schema.value_ref(&whole[1]), case);
    for path in ["", "units", "units[7]", "heights", "tiles", "stock", "visited"] {
        let path = path.parse().unwrap();
        let agree = |states: &[Flat; 2]| {
            let [one, other] = states.each_ref().map(|it| schema.value_ref(it).get(&path).unwrap());
            schema.agree_at(&path, &one, &other)
        };
        assert_eq!(agree(shared), agree(whole), "{case}, {path}");
    }
}

#[test]
fn shared_lists_read_and_compare_as_whole_states_do() {
    let (mut equal, mut unequal) = (0, 0);
    for seed in 0..24 {
        let hints = match seed / 6 {
            0 => Hints::new(),
            1 => Hints::new().entities("units"),
            2 => Hints::new().id("units[].id").cosmetic("units[].glow"),
            _ => Hints::new().entities("units").cosmetic("units[].glow").set("visited"),
        };
        let [(one, first), (two, second)] = [0, 1].map(|peer| play(seed, peer, &hints));
        let replay = Replay::from_bytes([one, two]).unwrap();
        let schema = &replay.header().state;
        let mut tracks = [0, 1].map(|peer| Track::new(&replay.timelines()[peer]));
        let mut before: Option<[Flat; 2]> = None;
        // Some chunks are passed over, as in a seek.
        for tick in (0..=120).filter(|tick| seed % 2 == 0 || !(30..95).contains(tick)) {
            let case = format!("seed {seed}, tick {tick}");
            let read = tracks.each_mut().map(|it| it.state(Tick(tick)).unwrap().unwrap());
            let whole = [&first, &second].map(|it| schema.flatten(&it[tick as usize]).unwrap());
            assert_compared_alike(schema, read.each_ref(), whole.each_ref(), &case);
            if tick % 20 == 2 {
                assert_fields_alike(schema, &read, &whole, &case);
            }
            if let Some([shared, dense]) = before.replace([read[1].clone(), whole[1].clone()]) {
                assert_compared_alike(schema, [&read[1], &shared], [&whole[1], &dense], &case);
            }
            assert_eq!(read.each_ref().map(Flat::hash), whole.each_ref().map(Flat::hash), "{case}");
            *if read[0] == read[1] { &mut equal } else { &mut unequal } += 1;
        }
    }
    assert!(equal > 400 && unequal > 400, "{equal} equal, {unequal} unequal");
}
