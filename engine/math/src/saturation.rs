//! Notes where arithmetic has saturated, for whoever asks.

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;

/// How many places one search keeps.
const MAX_PLACES: usize = 64;

thread_local! {
    static FOUND: RefCell<Option<Vec<Saturation>>> = const { RefCell::new(None) };
}

/// A place in the code at which a result was out of range, and became the nearest that is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saturation {
    /// The operator or the call.
    pub location: &'static Location<'static>,
    /// How often it happened there.
    pub count: u64,
}

impl fmt::Display for Saturation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times =
            if self.count == 1 { "once".to_owned() } else { format!("{} times", self.count) };
        write!(f, "a number saturated at {}, {times}", self.location)
    }
}

/// Runs `work`, and gives the first 64 places at which this module's arithmetic saturated on this
/// thread. Results are the same with it and without, and arithmetic that stays in range costs no more.
///
/// A `const fn`, such as [`Fx::from_int`](super::Fx::from_int), cannot tell.
///
/// ```
/// use retick_math::{Fx, find_saturation};
///
/// let x = Fx::from_int(500);
/// let (length, found) = find_saturation(|| (x * x).sqrt());
/// assert_eq!((length.round_to_int(), found[0].location.line()), (181, line!() - 1));
/// ```
pub fn find_saturation<T>(work: impl FnOnce() -> T) -> (T, Vec<Saturation>) {
    /// Puts an outer search back, also in a panic.
    struct Outer(Option<Vec<Saturation>>);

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
        match found.iter().position(|known| known.location == location) {
            Some(position) => found[position].count += 1,
            None if found.len() < MAX_PLACES => found.push(Saturation { location, count: 1 }),
            None => {}
        }
    });
    value
}
