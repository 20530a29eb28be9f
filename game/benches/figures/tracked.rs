//! What the accesses to a tracked value cost: the game's thread, and the file.

use std::hint::black_box;
use std::ops::DerefMut;
use std::time::Duration;

use retick::Tracked;
use retick::record::Recording;
use serde::Serialize;

use crate::{heading, race, row, timed};

const ACCESSES: usize = 1000;
const TICKS: usize = 600;

#[derive(Serialize)]
struct Plain(u32);

impl std::ops::Deref for Plain {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &self.0
    }
}

impl DerefMut for Plain {
    fn deref_mut(&mut self) -> &mut u32 {
        &mut self.0
    }
}

#[inline]
fn roll(dice: &mut u32) -> u32 {
    *dice = dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    *dice
}

/// Rolls the dice from one line, or from two by turns, which is the most that there is to record.
fn step(dice: &mut impl DerefMut<Target = u32>, has_two_lines: bool) {
    for turn in 0..ACCESSES {
        match has_two_lines && turn % 2 == 1 {
            true => black_box(roll(black_box(&mut *dice))),
            false => black_box(roll(black_box(&mut *dice)) >> 1),
        };
    }
}

/// The time on the game's thread, and the size of the file. A game's frames leave the writer's thread
/// the time to catch up, for which `waits` stands in. That cuts the file into a chunk for each tick.
fn record(
    mut dice: impl DerefMut<Target = u32> + Serialize,
    has_two_lines: bool,
    waits: bool,
) -> (Duration, u64) {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = Recording::new("dice", 1, 0).create(&folder, &dice).unwrap();
    let mut time = Duration::ZERO;
    for _ in 0..TICKS {
        time += timed(|| {
            recorder.begin([0_u8]);
            step(&mut dice, has_two_lines);
            recorder.end(&dice);
        })
        .0;
        if waits {
            recorder.flush().unwrap();
        }
    }
    recorder.finish().unwrap();
    (time, folder.path().join("peer0.retick").metadata().unwrap().len())
}

pub(crate) fn measure() {
    let nanos =
        |times: [Duration; 2]| times.map(|it| it.as_secs_f64() * 1e9 / (TICKS * ACCESSES) as f64);
    heading(&format!("{ACCESSES} accesses a step, against a plain field"));
    let times = race(
        || timed(|| (0..TICKS).for_each(|_| step(&mut Tracked::new(1), true))).0,
        || timed(|| (0..TICKS).for_each(|_| step(&mut Plain(1), true))).0,
    );
    row("each, while not recording", nanos(times), "ns");
    for (lines, has_two) in [("one line", false), ("two lines by turns", true)] {
        let tracked = |waits| record(Tracked::new(1), has_two, waits);
        let plain = |waits| record(Plain(1), has_two, waits);
        row(
            &format!("each, recording {lines}"),
            nanos(race(|| tracked(true).0, || plain(true).0)),
            "ns",
        );
        let sizes = [tracked(false).1, plain(false).1];
        row("  the file, a tick", sizes.map(|it| it as f64 / TICKS as f64), "B");
    }
}
