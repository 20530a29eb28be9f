//! Real sockets on loopback, and the background writer.
//!
//! These run on the real clock. Each waits for what it expects, and none asserts how long that took.
#![cfg(feature = "udp")]

mod addresses;
mod background;
mod joining;
mod neighbours;
mod refusals;
mod relay;
mod served;
mod tokens;
mod walk;

use std::thread;
use std::time::{Duration, Instant};

/// Only a test that has failed waits so long.
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(1));
    }
}
