//! What `explain` takes with ten times the machines, and with rollbacks ten times as deep.

use retick::record::{Input, Recording};
use retick::replay::Replay;
use retick::{Tick, analysis};

use crate::{heading, race, row, timed};

const TICKS: u32 = 1200;

fn state(tick: u32) -> [u32; 8] {
    std::array::from_fn(|field| tick * field as u32)
}

/// Every tick of each machine goes back so many. The last machine goes wrong halfway.
fn play(machines: u8, depth: u32) -> Replay {
    let record = |peer: u8| {
        let mut recorder = Recording::new("growth", 1, peer).in_memory(&state(0)).unwrap();
        for newest in 1..=TICKS {
            let back = newest.saturating_sub(depth + 1);
            let state = |tick| state(tick + u32::from(peer + 1 == machines && tick >= TICKS / 2));
            recorder.restore(Tick(back), &state(back));
            for tick in back + 1..=newest {
                let other = if tick == back + 1 { Input::Known } else { Input::Guessed };
                recorder.begin_with([Input::Known(tick % 3), other(0)]);
                recorder.end(&state(tick));
            }
            recorder.confirm(Tick(back));
        }
        (format!("peer{peer}"), recorder.into_bytes().unwrap())
    };
    Replay::from_bytes((0..machines).map(record)).unwrap()
}

pub(crate) fn measure() {
    heading("explain, at ten times the size");
    for (title, matches) in [
        ("200 machines, against 20", [play(200, 0), play(20, 0)]),
        ("rollbacks 500 deep, against 50", [play(2, 500), play(2, 50)]),
    ] {
        let [large, small] = matches.each_ref().map(|replay| {
            move || {
                let (time, report) = timed(|| analysis::explain(replay).unwrap());
                assert_eq!(report.desync.unwrap().tick, Tick(TICKS / 2));
                time
            }
        });
        row(title, race(large, small).map(|time| time.as_secs_f64() * 1e3), "ms");
    }
}
