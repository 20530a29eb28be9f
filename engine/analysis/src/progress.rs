//! Progress bars on standard error. They show on terminals only, and go when dropped.

#[cfg(not(target_family = "wasm"))]
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar, or without a total a spinner.
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub fn progress(doing: &'static str, total: Option<usize>) -> ProgressBar {
    let bar = match (total, ProgressStyle::with_template("{msg} {wide_bar} {percent}%")) {
        (Some(total), Ok(style)) => ProgressBar::new(total as u64).with_style(style),
        _ => ProgressBar::new_spinner(),
    };
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    bar.with_message(doing).with_finish(ProgressFinish::AndClear)
}

/// A bar that each call of the result moves on by one.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn counter(doing: &'static str, total: usize) -> impl Fn() + Sync {
    let bar = progress(doing, Some(total));
    move || bar.inc(1)
}

#[cfg(target_family = "wasm")]
pub(crate) fn counter(_doing: &'static str, _total: usize) -> impl Fn() + Sync {
    || ()
}
