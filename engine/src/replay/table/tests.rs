use serde::{Deserialize, Serialize};

use super::*;
use crate::math::Rng;
use crate::schema::{Hints, Schema};

#[derive(Clone, Serialize, Deserialize)]
struct Item {
    id: u8,
    value: i64,
    extra: Option<i64>,
}

#[derive(Serialize, Deserialize)]
struct Plain {
    value: u64,
    id: u64,
}

const KEY: Key = Key { kind: 1, series: 0 };

fn bytes_of(table: Table) -> Vec<u8> {
    let mut writer = TableWriter::default();
    writer.write(KEY, table);
    writer.finish().concat()
}

fn encoded(rows: &[Vec<Item>]) -> (Vec<Vec<i64>>, Vec<u8>) {
    let schema = Schema::of::<Vec<Item>>(&Hints::new().id("[].id")).unwrap();
    let words: Vec<_> =
        rows.iter().map(|row| schema.flatten(row).unwrap().words().to_vec()).collect();
    let (mut table, mut runs, mut previous) = (Table::default(), Vec::new(), &[][..]);
    for row in &words {
        schema.align(row, previous, &mut runs);
        table.push_aligned(row, &mut runs);
        previous = row;
    }
    (words, bytes_of(table))
}

fn by_position(rows: &[Vec<i64>]) -> Vec<u8> {
    let mut table = Table::default();
    rows.iter().for_each(|row| table.push(row));
    bytes_of(table)
}

fn decoded(chunk: &[u8]) -> Result<Vec<Vec<i64>>, Malformed> {
    let mut table = read_tables(chunk, &mut Budget(1 << 16))?.remove(&KEY).unwrap_or_default();
    (0..table.len()).map(|_| table.next_row().map(<[i64]>::to_vec)).collect()
}

/// Items come, go, swap places, share ids and overflow.
fn restless_rows(seed: u64) -> Vec<Vec<Item>> {
    let (mut rng, mut items) = (Rng::new(seed), Vec::<Item>::new());
    let row = |_| {
        items.iter_mut().for_each(|item| item.value = item.value.wrapping_add(item.id.into()));
        let any = rng.below(items.len().max(1) as u32) as usize;
        match rng.below(7) {
            0 | 1 => items.push(Item { id: rng.below(6) as u8, value: i64::MAX, extra: None }),
            _ if items.is_empty() => {}
            2 => drop(items.remove(any)),
            3 => items.swap(0, any),
            4 => items[any].value = rng.next_u64() as i64,
            5 => items[any].extra = items[any].extra.xor(Some(i64::MIN)),
            _ => {}
        }
        items.clone()
    };
    (0..60).map(row).collect()
}

#[test]
fn rows_come_back_however_their_lists_change() {
    for seed in 0..200 {
        let (words, table) = encoded(&restless_rows(seed));
        assert_eq!(decoded(&table).unwrap(), words, "seed {seed}");
    }
}

#[test]
fn a_long_list_that_is_turned_round_keeps_its_columns() {
    let items = |ids: &mut dyn Iterator<Item = u64>| -> Vec<_> {
        ids.map(|id| Plain { id, value: Rng::new(id).next_u64() }).collect()
    };
    let schema = Schema::of::<Vec<Plain>>(&Hints::new().id("[].id")).unwrap();
    let [old, new] =
        [items(&mut (0..50)), items(&mut (0..50).rev())].map(|list| schema.flatten(&list).unwrap());
    let (mut runs, mut gathered) = (Vec::new(), Vec::new());
    schema.align(new.words(), old.words(), &mut runs);
    runs.iter().try_for_each(|run| run.gather(old.words(), &mut gathered)).unwrap();
    assert_eq!(gathered, new.words());
}

#[test]
fn numbers_of_every_length_come_back_in_every_form() {
    for seed in 0..300 {
        let (mut rng, mut rates, mut row) = (Rng::new(seed), [0_i64; 4], [0_i64; 6]);
        let shortest = rng.below(64);
        let next = |_| {
            let mut any = || rng.next_u64() as i64 >> (shortest + rng.below(64 - shortest));
            let (step, level, rate, bend) = (any(), any(), any(), any());
            let [a, b, c] = [4, 2, 5].map(|rarity| rng.below(rarity) == 0);
            rates[0] = if a { step } else { 0 };
            rates[1] = if b { level.wrapping_sub(row[1]) } else { 0 };
            rates[2] = if c { rate } else { rates[2] };
            rates[3] = rates[3].wrapping_add(bend);
            // The last two repeat the first two, but now and then are missing.
            (0..6).for_each(|i| row[i] = row[i].wrapping_add(rates[i % 4]));
            row[..if rng.below(30) == 0 { 4 } else { 6 }].to_vec()
        };
        let rows: Vec<_> = (0..1 + seed % 50).map(next).collect();
        assert_eq!(decoded(&by_position(&rows)).unwrap(), rows, "seed {seed}");
    }
    let extremes = [i64::MIN, i64::MAX, 0, i64::MIN, -1, i64::MIN].map(|word| vec![word]);
    assert_eq!(decoded(&by_position(&extremes)).unwrap(), extremes);
}

#[test]
fn steady_motion_costs_the_same_however_long_it_lasts() {
    let size = |ticks| by_position(&(0..ticks).map(|t| vec![70_000 * t]).collect::<Vec<_>>()).len();
    assert_eq!(size(100), size(10));
}

#[test]
fn a_column_that_turns_as_another_costs_a_few_bytes() {
    let mut rng = Rng::new(3);
    let noise: Vec<i64> = (0..100).map(|_| rng.next_u32().into()).collect();
    let size = |row: fn(&i64) -> Vec<i64>| by_position(&noise.iter().map(row).collect::<Vec<_>>());
    let (one, two) = (size(|&word| vec![word]).len(), size(|&word| vec![word, word + 9]).len());
    assert!(one > 400 && two < one + 12, "{one} and {two}");
}

#[test]
fn a_garbled_table_stays_within_its_budget() {
    let (_, table) = encoded(&restless_rows(1));
    let (mut rng, mut refused) = (Rng::new(2), 0);
    for _ in 0..3000 {
        let mut garbled = table.clone();
        garbled[rng.below(table.len() as u32) as usize] = rng.next_u32() as u8;
        match decoded(&garbled) {
            Ok(rows) => assert!(rows.concat().len() <= 1 << 16),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 0);
}
