//! What checkpoints cost while they are off.

use std::hint::black_box;

use retick::math::{Fx, Vec2};

use crate::{heading, micros_a_tick, race, row, timed};

const UNITS: i32 = 1000;
const TICKS: usize = 200;

/// Each unit walks to a goal, and passes a checkpoint of its own: far more than a game would have.
fn walk<const HAS_CHECKPOINTS: bool>() -> Vec<Vec2> {
    let mut units: Vec<_> = (0..UNITS).map(|i| Vec2::from_ints(i % 40, i / 40)).collect();
    for _ in 0..TICKS {
        let goal = black_box(Vec2::from_ints(90, 70));
        for unit in &mut units {
            *unit += (goal - *unit).angle().direction() * Fx::ratio(1, 8);
            if HAS_CHECKPOINTS {
                retick::checkpoint("walked", unit);
            }
        }
    }
    units
}

pub(crate) fn measure() {
    assert_eq!(walk::<true>(), walk::<false>());
    heading(&format!("{UNITS} units"));
    let times = race(|| timed(walk::<true>).0, || timed(walk::<false>).0);
    row("a checkpoint each, off, against none", micros_a_tick(times, TICKS), "µs");
}
