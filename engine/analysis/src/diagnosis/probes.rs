//! Tells how far a run follows a write that only another run makes, by the functions that it enters.
//!
//! The two part in the innermost function that both enter, and not in the body of a generator that
//! only one of them calls.

use crate::report::Callee;

/// Defines gdb's commands `probe`, which begins to note whether a run enters each of `callees`,
/// and `tell_probes`, which prints that.
pub(super) fn commands(callees: &[Callee]) -> String {
    let (mut arming, mut telling) = (String::new(), String::new());
    for (position, Callee { name, file, line }) in callees.iter().enumerate() {
        // gdb knows all copies of an inlined function only once it has looked up a line of it.
        arming += &format!("info line '{file}':{line}\nset $in{position} = 0\n");
        arming += &format!("tbreak '{name}' if ($in{position} = 1)\n");
        telling += &format!("printf \"@entered %d\\n\", $in{position}\n");
    }
    format!("define probe\n{arming}end\ndefine tell_probes\n{telling}end\n")
}

/// The frame in which two runs part, given the `callees` of the write's frames from the innermost.
/// `enter` runs both again, and says which of some of them the writing run and the other have entered.
pub(super) fn parting_frame(
    callees: &[Callee],
    enter: impl FnOnce(&[Callee]) -> Option<[Vec<bool>; 2]>,
) -> Option<usize> {
    let inner = callees.split_last().map(|(_, inner)| inner).filter(|it| !it.is_empty())?;
    let [own, other] = enter(inner)?;
    // gdb may miss the entry of an inlined function, so it must see it in the run that writes. The
    // outermost counts: an inner one seems entered if any function of its name is, as with `next`.
    let outermost = own.into_iter().zip(other).rposition(|(own, other)| own && !other);
    Some(outermost.map_or(0, |frame| frame + 1))
}
