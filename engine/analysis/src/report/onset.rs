//! What became of a desync.

use serde::{Deserialize, Serialize, Serializer};

use super::desync::Desync;
use crate::sim::Tick;

/// Where a group of fields began to differ, and what became of that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Onset {
    /// The beginning.
    pub desync: Desync,
    /// What came of it.
    pub course: Course,
    /// The last tick on which it is known to have stood.
    pub until: Tick,
    /// The tick of an earlier desync that was spreading just then, and of which it may be a consequence.
    pub follows: Option<Tick>,
    /// How often the same fields began to differ in the same way, healing in between.
    pub times: u32,
}

/// What became of a difference. The order is that of importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Course {
    /// The files do not show it: a snapshot or a later run took the place of the result.
    Unknown,
    /// The fields became equal again.
    Healed,
    /// They differed to the end, and no others followed them at once.
    Stayed,
    /// Other fields followed, each within a second of the last.
    Spread,
}

serde_in_two_forms!(Onset);

impl Onset {
    fn serialize_readably<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Flattened<'a> {
            #[serde(flatten)]
            desync: &'a Desync,
            course: Course,
            until: Tick,
            follows: Option<Tick>,
            times: u32,
        }
        let Self { ref desync, course, until, follows, times } = *self;
        Flattened { desync, course, until, follows, times }.serialize(out)
    }
}
