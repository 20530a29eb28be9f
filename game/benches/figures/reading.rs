//! What it takes to read a match: its outline, and any one tick.

use std::time::Duration;

use retick::Tick;
use retick::internal::analysis::{self, Census, Track};
use retick::replay::{Peer, Replay, Timeline};

use crate::{row, timed};

const SEEKS: u32 = 100;

/// What `retick info` does, against what `retick explain` does. Both in CPU time, of all threads.
pub(crate) fn measure_info(replay: &Replay) {
    let start = cpu_time::ProcessTime::now();
    let mut census = Census::new(replay);
    for timeline in replay.timelines() {
        let add = |chunk: Result<_, _>| census.add(timeline.peer(), &chunk.unwrap());
        match timeline.peer() {
            Peer::Server => timeline.chunks().for_each(add),
            _ => timeline.outlines().for_each(add),
        }
    }
    assert_eq!(census.gaps(), []);
    let info = start.elapsed();
    assert_eq!(analysis::explain(replay).unwrap().desync, None);
    let times = [info, start.elapsed() - info];
    row("info, against explain", times.map(|time| time.as_secs_f64() * 1e3), "ms");
}

/// Each seek is to a far tick, as a click on the viewer's timeline is.
pub(crate) fn measure_seeks(title: &str, timeline: &Timeline, allowed_millis: f64) {
    let ticks = timeline.ticks().unwrap().end().0;
    let seek = |seek| {
        let tick = Tick(ticks / SEEKS * (seek * 37 % SEEKS) + 20 + seek % 10);
        timed(|| Track::new(timeline).state(tick).unwrap().unwrap()).0
    };
    let mut times: Vec<Duration> = (0..SEEKS).map(seek).collect();
    times.sort();
    for (which, time) in [("median", times[times.len() / 2]), ("longest", times[times.len() - 1])] {
        let millis = [time.as_secs_f64() * 1e3, allowed_millis];
        row(&format!("the {which} seek {title}"), millis, "ms");
    }
}
