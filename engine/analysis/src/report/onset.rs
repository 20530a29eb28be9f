//! What became of a desync.

use serde::{Deserialize, Serialize, Serializer};

use super::desync::{Clue, Desync, DesyncKind};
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
    /// The files do not show it: a snapshot or a later run took the place of the result, or the
    /// fields became equal while others differed that may have come of them.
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
    /// Whether the records or an experiment show that it needs no earlier difference.
    pub(crate) fn has_own_cause(&self) -> bool {
        let by_records = match self.desync.kind {
            DesyncKind::Step | DesyncKind::Rules => self.desync.starts_equal,
            kind => kind != DesyncKind::Start,
        };
        self.desync.is_proven() && (self.desync.is_settled || by_records && self.follows.is_none())
    }

    /// Whether it names a cause that may strike again, in any field.
    pub(crate) fn has_known_cause(&self) -> bool {
        self.desync.is_settled || self.lost_state().is_some()
    }

    /// The first sentence of its clue on state that no load restores, which names that state.
    fn lost_state(&self) -> Option<&str> {
        let Desync { clues, clue_texts, .. } = &self.desync;
        let text = clue_texts.get(clues.iter().position(|clue| *clue == Clue::NotRestored)?)?;
        text.split_inclusive(". ").next().map(str::trim_end)
    }

    /// Whether this and a later one look like one bug.
    pub(crate) fn is_like(&self, later: &Self) -> bool {
        let [one, other] = [&self.desync, &later.desync];
        let is_open = matches!(other.kind, DesyncKind::Step | DesyncKind::Unrepeatable);
        if self.lost_state().is_some_and(|lost| is_open || later.lost_state() == Some(lost)) {
            return true;
        }
        let group = |it: &Desync| it.summary.by_field.first().map(|count| count.path.clone());
        let is_one_machines = |it: &Desync| it.kind == DesyncKind::Machine;
        match one.trace.place().zip(other.trace.place()) {
            _ if is_one_machines(one)
                && is_one_machines(other)
                && one.machines != other.machines =>
            {
                false
            }
            Some((place, other_place)) => place == other_place,
            None if one.is_settled && other.is_settled && one.kind != other.kind => false,
            None => group(one) == group(other),
        }
    }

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
