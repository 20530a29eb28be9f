use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::*;
use crate::math::Rng;
use crate::replay::bytes::Malformed;
use crate::replay::kind::Kind;
use crate::schema::{Flat, Hints, Schema};

const ROWS_IN_A_CHUNK: usize = 17;

/// States in a stream, each after a version that says its tick.
struct Written {
    schemas: Revision,
    states: Vec<Flat>,
    chunks: Vec<Vec<u8>>,
}

impl Written {
    fn new<T>(hints: Hints, rows: impl IntoIterator<Item = (u32, T)>) -> Self
    where
        T: Serialize + serde::de::DeserializeOwned,
    {
        let [state, input] = [Schema::of::<T>(&hints), Schema::of::<()>(&Hints::new())];
        let schemas = Revision { number: 0, state: state.unwrap(), input: input.unwrap() };
        let (mut writer, mut states, mut chunks) = (StreamWriter::new(&schemas), vec![], vec![]);
        for (tick, value) in rows {
            let state = schemas.state.flatten(&value).unwrap();
            writer.put(Kind::Versions.series(0), FlatRef::of(&[0, tick.into()])).unwrap();
            writer.put(Kind::OutcomeStates.series(0), state.stored()).unwrap();
            states.push(state);
            if states.len().is_multiple_of(ROWS_IN_A_CHUNK) {
                chunks.push(writer.finish_chunk().concat());
            }
        }
        chunks.push(writer.finish_chunk().concat());
        Self { schemas, states, chunks }
    }

    /// The states of the chunks from `first` on. Those before it are passed over.
    fn read(&self, first: usize) -> Result<Vec<Flat>, Malformed> {
        let (mut reader, mut rows) = (StreamReader::new(&self.schemas, false), Rows::new(false));
        for (position, chunk) in self.chunks.iter().enumerate() {
            reader.read(chunk, (position >= first).then_some(&mut rows))?;
        }
        let next = || rows.next_state(Kind::OutcomeStates, &self.schemas.state).ok();
        Ok(std::iter::from_fn(next).collect())
    }

    #[track_caller]
    fn check(self, seed: u64) -> Self {
        assert!(self.read(0).unwrap() == self.states, "seed {seed}");
        let last = self.chunks.len() - 1;
        assert!(self.read(last).unwrap() == self.states[last * ROWS_IN_A_CHUNK..], "seed {seed}");
        self
    }

    fn bytes(&self) -> usize {
        self.chunks.iter().map(Vec::len).sum()
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Order {
    Wait,
    Go(f32, f64),
    Follow { path: Vec<(i16, i16)>, name: String },
}

#[derive(Clone, Serialize, Deserialize)]
struct Unit {
    id: u8,
    value: i64,
    extra: Option<i64>,
    order: Order,
    letter: char,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct World {
    units: Vec<Unit>,
    tiles: Vec<u8>,
    heights: Vec<Option<()>>,
    scores: BTreeMap<String, u32>,
}

impl World {
    /// Items come, go, swap places, share ids, overflow and change their shape.
    fn mutate(&mut self, rng: &mut Rng) {
        let Self { units, tiles, heights, scores } = self;
        units.iter_mut().for_each(|unit| unit.value = unit.value.wrapping_add(unit.id.into()));
        let any = rng.below(units.len().max(1) as u32) as usize;
        let (id, count, bits) = (rng.below(12) as u8, rng.below(40) as usize, rng.next_u64());
        let new = Unit { id, value: i64::MAX, extra: None, order: Order::Wait, letter: 'a' };
        match rng.below(18) {
            0..3 => units.insert(any, new),
            3 => units.push(new),
            4 => tiles.resize(60 * count, id),
            5 => tiles.iter_mut().skip(7 * count).step_by(1 + 9 * any).for_each(|tile| *tile ^= id),
            6 => heights.resize(3 * count, (id < 6).then_some(())),
            7 => _ = scores.insert("é".repeat(id.into()), count as u32),
            8 => _ = scores.pop_first(),
            _ if units.is_empty() => {}
            9 => _ = units.remove(any),
            10 => units.swap(0, any),
            11 => units.reverse(),
            12 => units[any].value = bits as i64,
            13 => units[any].extra = units[any].extra.xor(Some(i64::MIN)),
            14 => units[any].order = Order::Go(f32::from_bits(bits as u32), f64::from_bits(bits)),
            15 => {
                let (path, name) = (vec![(id.into(), -1); count], "n".repeat(count));
                units[any].order = Order::Follow { path, name };
            }
            16 => units[any].letter = char::from_u32(bits as u32 % 0x11_0000).unwrap_or('z'),
            _ => {}
        }
    }
}

/// With rollbacks, ticks that run twice, and ticks that are skipped.
fn restless(seed: u64) -> Written {
    let (mut rng, mut world, mut tick) = (Rng::new(seed), World::default(), 1000);
    let hints = if seed.is_multiple_of(2) { Hints::new().id("units[].id") } else { Hints::new() };
    let row = |_| {
        (0..rng.below(4)).for_each(|_| world.mutate(&mut rng));
        tick = if rng.below(6) == 0 { tick + 3 - rng.below(9) } else { tick + 1 };
        (tick, world.clone())
    };
    Written::new(hints, (0..80).map(row))
}

#[test]
fn states_come_back_however_they_change() {
    (0..300).for_each(|seed| _ = restless(seed).check(seed));
}

#[test]
fn numbers_of_every_length_come_back_whatever_their_pattern() {
    for seed in 0..300 {
        let (mut rng, mut rates, mut row) = (Rng::new(seed), [0_i64; 4], [0_i64; 6]);
        let shortest = rng.below(64);
        let next = |tick| {
            let mut any = || rng.next_u64() as i64 >> (shortest + rng.below(64 - shortest));
            let (step, level, rate, bend) = (any(), any(), any(), any());
            let [a, b, c] = [4, 2, 5].map(|rarity| rng.below(rarity) == 0);
            rates[0] = if a { step } else { 0 };
            rates[1] = if b { level.wrapping_sub(row[1]) } else { 0 };
            rates[2] = if c { rate } else { rates[2] };
            rates[3] = rates[3].wrapping_add(bend);
            (0..6).for_each(|i| row[i] = row[i].wrapping_add(rates[i % 4]));
            let floats = row.map(|word| (f32::from_bits(word as u32), f64::from_bits(word as u64)));
            (tick, (row, floats))
        };
        Written::new(Hints::new(), (0..1 + seed as u32 % 50).map(next)).check(seed);
    }
    let extremes = [i64::MIN, i64::MAX, 0, i64::MIN, -1, i64::MIN];
    Written::new(Hints::new(), [0, u32::MAX, 0, 1, u32::MAX, 7].into_iter().zip(extremes)).check(0);
}

#[derive(Serialize, Deserialize)]
struct Rock {
    place: u64,
    id: u64,
}

fn rocks(ids: impl Iterator<Item = u64>, place: impl Fn(u64) -> u64) -> Vec<Rock> {
    ids.map(|id| Rock { place: Rng::new(id).next_u64().wrapping_add(place(id)), id }).collect()
}

fn size_of_rocks(ticks: u32, row: impl Fn(u64) -> Vec<Rock>) -> usize {
    let rows = (0..ticks).map(|tick| (tick, row(tick.into())));
    Written::new(Hints::new().id("[].id"), rows).check(0).bytes()
}

#[test]
fn a_list_that_is_turned_round_is_not_stored_again() {
    let row = |tick| rocks((0..500).map(|id| if tick == 0 { id } else { 499 - id }), |_| 0);
    let [once, turned] = [1, 2].map(|ticks| size_of_rocks(ticks, row));
    assert!(once > 4000 && turned < once + once / 10, "{once} and {turned}");
}

#[test]
fn steady_motion_costs_next_to_nothing_however_long_it_lasts() {
    let row = |tick| rocks(0..500, |id| id * 70 * tick);
    let [short, long] = [50, 150].map(|ticks| size_of_rocks(ticks, row));
    assert!(long < short + 100, "{short} and {long}");
}

#[test]
fn a_field_that_moves_with_another_costs_little() {
    let mut rng = Rng::new(3);
    let noise: Vec<u32> = (0..200).map(|_| rng.next_u32()).collect();
    let size = |second: fn(u32) -> i64| {
        let rows = noise.iter().map(|&word| (word, second(word)));
        Written::new(Hints::new(), (0..).zip(rows)).check(0).bytes()
    };
    let (one, two) = (size(|_| 0), size(|word| i64::from(word) + 9));
    assert!(one > 800 && two < one + one / 8, "{one} and {two}");
}

#[test]
fn a_chunk_is_refused_after_any_but_its_own_forerunner() {
    let mut written = restless(1);
    written.chunks.remove(1);
    assert_eq!(written.read(0).unwrap_err().to_string(), "it does not follow the chunk before it");
}

#[test]
fn a_garbled_chunk_gives_values_of_the_schema_or_an_error() {
    let (mut written, mut rng, mut refused) = (restless(2), Rng::new(2), 0);
    written.chunks.truncate(2);
    let sound = written.chunks[1].clone();
    for _ in 0..400 {
        written.chunks[1].clone_from(&sound);
        written.chunks[1][rng.below(sound.len() as u32) as usize] = rng.next_u32() as u8;
        match written.read(1) {
            Ok(states) => {
                states.iter().for_each(|s| written.schemas.state.check(s.words()).unwrap())
            }
            Err(_) => refused += 1,
        }
    }
    assert!((1..400).contains(&refused), "{refused}");
}

#[test]
fn a_few_bytes_that_would_unfold_to_more_than_a_chunk_may_hold_are_refused() {
    let idle = vec![0_i32; 1 << 20];
    let rows = (0..ROWS_IN_A_CHUNK as u32).map(|tick| (tick, idle.clone()));
    let written = Written::new(Hints::new(), rows);
    assert!(written.bytes() < 1000, "{}", written.bytes());
    assert!(written.read(0).unwrap_err().to_string().contains("more than a chunk may hold"));
}

#[test]
fn rows_of_an_unknown_kind_disturb_no_others() {
    let mut written = Written::new(Hints::new(), [(1, 7_u8)]);
    let mut writer = StreamWriter::new(&written.schemas);
    writer.put(Key { kind: 63, series: 9 }, FlatRef::of(&[5, -6])).unwrap();
    writer.put(Kind::OutcomeStates.series(0), written.states[0].stored()).unwrap();
    written.chunks = vec![writer.finish_chunk().concat()];
    assert!(written.read(0).unwrap() == written.states);
}

#[test]
fn a_long_list_is_shared_and_only_its_changed_items_are_copied() {
    let state =
        |tick: u32| (0..5_000).map(|id| (id, (id == tick).then_some(1))).collect::<Vec<_>>();
    let written =
        Written::new::<Vec<(u32, Option<u8>)>>(Hints::new(), (1..=9).map(|t| (t, state(t))));
    let states = written.check(0).read(0).unwrap();
    assert_eq!(states.iter().map(Flat::copied_words).collect::<Vec<_>>()[..3], [3, 8, 10]);
}
