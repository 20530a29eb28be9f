//! What is wrong with the findings that are kept with a match, and what a shared copy says in their place.

use std::collections::BTreeSet;
use std::io;

use super::listed;
use crate::replay::Peer;

const DIAGNOSE_AGAIN: &str = "Run the game's `diagnose` again.";
pub(crate) const REDACTED_REFUSAL: &str = "a machine that the diagnosing build could not run";

/// Why findings cannot be used.
pub(crate) enum Unusable {
    Damaged,
    TooLarge,
    Unreadable(io::Error),
}

pub(crate) fn of_unusable(place: &str, why: &Unusable) -> String {
    let why = match why {
        Unusable::Damaged => "are damaged, or of another release".to_owned(),
        Unusable::TooLarge => "are over 128 MiB".to_owned(),
        Unusable::Unreadable(error) => format!("cannot be read ({error})"),
    };
    format!("The findings in {place} {why}. {DIAGNOSE_AGAIN}")
}

pub(crate) fn of_other_replays(place: &str, peers: &BTreeSet<Peer>) -> String {
    format!("The findings in {place} are of other replays of {}. {DIAGNOSE_AGAIN}", listed(peers))
}

pub(crate) fn not_diagnosed(peer: Peer) -> String {
    format!("{peer}: its file has not been diagnosed")
}

pub(crate) fn redacted_evidence(peers: &[Peer]) -> String {
    format!("The step of {} was run again with the game's code.", listed(peers))
}
