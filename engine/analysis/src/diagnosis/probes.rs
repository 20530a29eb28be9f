//! Tells how far a run follows a write that only another run makes, by the functions that it enters.
//!
//! The two part in the innermost function that both enter, and not in the body of a generator that
//! only one of them calls.

/// Defines gdb's commands `probe`, which begins to note whether a run enters each of `functions`,
/// and `tell_probes`, which prints that.
pub(super) fn commands(functions: &[String]) -> String {
    let (mut arming, mut telling) = (String::new(), String::new());
    for (position, function) in functions.iter().enumerate() {
        arming += &format!("set $in{position} = 0\ntbreak '{function}' if ($in{position} = 1)\n");
        telling += &format!("printf \"@entered %d\\n\", $in{position}\n");
    }
    format!("define probe\n{arming}end\ndefine tell_probes\n{telling}end\n")
}

/// The frame in which two runs part, given the `functions` of the write's frames from the innermost.
/// `enter` runs both again, and says which of some functions the writing run and the other have entered.
pub(super) fn parting_frame(
    functions: &[String],
    enter: impl FnOnce(&[String]) -> Option<[Vec<bool>; 2]>,
) -> Option<usize> {
    let inner = functions.split_last().map(|(_, inner)| inner).filter(|it| !it.is_empty())?;
    let [own, other] = enter(inner)?;
    // A debugger may miss the entry of an inlined function, so it must see it in the run that makes it.
    Some(own.into_iter().zip(other).take_while(|&(own, other)| own && !other).count())
}
