//! Times the UI thread.

use std::time::{Duration, Instant};

const FRAME_MILLIS: f64 = 16.0;

/// As in the `retick` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Milliseconds, without those that Linux says the thread waited for a processor.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let waited = || {
        let figures = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
        figures.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
    };
    let (start, before) = (Instant::now(), waited().unwrap_or_default());
    let result = work();
    let waited = waited().unwrap_or_default() - before;
    (start.elapsed().saturating_sub(waited).as_secs_f64() * 1e3, result)
}

/// Prints the spread of some times, and gives their median.
pub(crate) fn spread(what: &str, millis: &mut [f64]) -> f64 {
    millis.sort_by(f64::total_cmp);
    let [median, p99, max] =
        [50, 99, 100].map(|percent| millis[(millis.len() - 1) * percent / 100]);
    print!("  {what:<28} median {median:6.2} ms   p99 {p99:6.2} ms   max {max:6.2} ms");
    median
}

pub(crate) fn frames(what: &str, mut millis: Vec<f64>) {
    spread(what, &mut millis);
    let slow = millis.iter().filter(|&&frame| frame > FRAME_MILLIS).count();
    println!("   {slow} of {} over {FRAME_MILLIS} ms", millis.len());
}
