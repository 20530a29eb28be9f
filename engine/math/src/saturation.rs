//! Notes where arithmetic has saturated, for whoever asks.

use std::cell::RefCell;
use std::panic::Location;

/// How many places one search keeps.
const MAX_PLACES: usize = 64;

/// Each operator or call whose result was out of range, and how often it was.
type Places = Vec<(&'static Location<'static>, u64)>;

thread_local! {
    static FOUND: RefCell<Option<Places>> = const { RefCell::new(None) };
}

/// Runs `work`, and gives the first 64 places at which this module's arithmetic saturated on this
/// thread, each with how often. Results are the same with it and without, and arithmetic that stays
/// in range costs no more.
///
/// A `const fn`, such as [`Fx::from_int`](super::Fx::from_int), cannot tell.
///
/// ```
/// use retick_math::{Fx, find_saturation};
///
/// let x = Fx::from_int(500);
/// let (length, found) = find_saturation(|| (x * x).sqrt());
/// assert_eq!((length.round_to_int(), found[0].0.line()), (181, line!() - 1));
/// ```
pub fn find_saturation<T>(work: impl FnOnce() -> T) -> (T, Places) {
    /// Puts an outer search back, also in a panic.
    struct Outer(Option<Places>);

    impl Drop for Outer {
        fn drop(&mut self) {
            FOUND.set(self.0.take());
        }
    }

    let _outer = Outer(FOUND.replace(Some(Vec::new())));
    let result = work();
    (result, FOUND.take().unwrap_or_default())
}

/// Gives `value`, which stands for a result that was out of range.
#[cold]
#[track_caller]
pub(crate) fn saturated<T>(value: T) -> T {
    let location = Location::caller();
    // A destructor may do arithmetic while the thread ends.
    _ = FOUND.try_with(|found| {
        let Some(found) = &mut *found.borrow_mut() else { return };
        match found.iter().position(|(known, _)| *known == location) {
            Some(position) => found[position].1 += 1,
            None if found.len() < MAX_PLACES => found.push((location, 1)),
            None => {}
        }
    });
    value
}
