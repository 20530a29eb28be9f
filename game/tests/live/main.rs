//! Real play: the `shrine` command as separate processes, on loopback, without a display.
//!
//! Each test waits for what it expects, and none asserts how long that took.

mod evidence;
mod matches;
mod peers;
mod process;
mod refusals;
#[cfg(unix)]
mod saving;

use std::thread;
use std::time::{Duration, Instant};

use retick::analysis::{Verified, verify};
use retick::replay::Replay;
use shrine::Shrine;

/// Only a test that has failed waits so long.
const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Waits until a machine that is still playing has written a chunk.
#[cfg(unix)]
#[track_caller]
fn await_chunk(library: &std::path::Path, peer: &str) {
    wait_for(|| Replay::open(library).ok()?.timeline(peer.parse().unwrap())?.ticks());
}

/// Each machine's name, and its steps, all of which must reproduce.
#[track_caller]
fn verify_all(replay: &Replay) -> Vec<(String, Verified)> {
    let all = replay.timelines().iter().map(|timeline| verify::<Shrine>(timeline).unwrap());
    all.inspect(|v| assert!(v.steps > 0 && v.skipped == 0 && v.mismatch.is_none(), "{v}"))
        .map(|verified| (verified.peer.to_string(), verified))
        .collect()
}
