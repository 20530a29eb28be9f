//! A desync in words.

use std::fmt::{self, Display, Formatter};

use super::history::name_with_id;
use super::{brief, by_value, contrasted, counted, field_name, listed, listed_and_more};
use crate::report::{Count, Course, Desync, DesyncKind, Field, FieldCounts, Onset};

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, &field_name(&self.path), "after a rollback")
    }
}

impl Field {
    /// Its path, and its entity's id, since an item's position may shift from tick to tick.
    fn name(&self) -> String {
        let path = field_name(&self.path);
        match self.id.as_deref().cloned().filter(|_| self.path.has_position()) {
            id @ Some(_) => name_with_id(&self.path, &id),
            None if self.name.is_some() => {
                format!("{path} (of {})", brief(&self.name.as_deref().cloned()))
            }
            None => path,
        }
    }

    /// Each of its values, cut to where they differ, and the machines that have it.
    #[doc(hidden)]
    pub fn sides(&self) -> Vec<(String, String)> {
        let sides = by_value(self.values.iter().map(|(peer, value)| (*peer, value)));
        let texts = contrasted(sides.iter().map(|(value, _)| *value));
        texts.into_iter().zip(sides).map(|(text, (_, peers))| (text, listed(peers))).collect()
    }

    /// `again` says when a machine that has two values got the second.
    fn write(&self, f: &mut Formatter<'_>, path: &str, again: &str) -> fmt::Result {
        match &self.sides()[..] {
            [] => write!(f, "{path} does not reproduce"),
            [(first, peer), (second, same)] if peer == same => {
                write!(f, "{path} came out as {first} on {peer}, and {again} as {second}")
            }
            sides => {
                let sides = sides.iter().map(|(text, peers)| format!("{text} on {peers}"));
                write!(f, "{path} is {}", sides.collect::<Vec<_>>().join(", but "))
            }
        }
    }
}

impl DesyncKind {
    /// What it means, in a few words.
    #[doc(hidden)]
    pub const fn meaning(self) -> &'static str {
        match self {
            Self::Start => "the first states differ",
            Self::Inputs => "the machines applied different inputs",
            Self::OutsideStep => "the state changed between two steps",
            Self::BadRestore => "a load gave something else than was saved",
            Self::Unrepeatable => "one step gave two results on one machine",
            Self::Rules => "the builds or the rules differ",
            Self::Unrecorded => "something that is not recorded differs",
            Self::Panic => "a step or a load never ended",
            Self::Unsaved => "the step reads something that saving loses",
            Self::Machine => "one machine's result does not reproduce",
            Self::Step => "one step gave different results",
            Self::Unordered => "two systems changed one value in no fixed order",
            Self::Unexplained => "these files cannot tell whether this is a desync",
        }
    }
}

impl Desync {
    /// When it began, and on which machines.
    #[doc(hidden)]
    pub fn when_and_where(&self) -> String {
        match (self.tick, &self.machines[..]) {
            (tick, []) if !self.is_proven() => format!("Tick {tick}."),
            (tick, []) => {
                format!("Tick {tick}. The records do not show which machine is at fault.")
            }
            (tick, machines) => format!("Tick {tick}, on {}.", listed(machines)),
        }
    }

    /// All but the clues.
    pub(crate) fn write_facts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} on tick {}", if self.is_proven() { "Desync" } else { "Suspect" }, self.tick)?;
        if let Some(field) = self.differing().first() {
            f.write_str(": ")?;
            let again = match self.kind {
                _ if self.is_heavy => "when it ran again",
                DesyncKind::Unexplained => "went into the next step",
                _ => "after a rollback",
            };
            field.write(f, &field.name(), again)?;
        }
        match self.field_count {
            0 | 1 => f.write_str("."),
            2 => f.write_str(", and 1 more field differs."),
            count => write!(f, ", and {} differ.", counted(count - 1, "more field")),
        }?;
        write!(f, " {}", self.evidence)?;
        if let (Some(peer), [], DesyncKind::Step) =
            (self.odd_one_out, &self.machines[..], self.kind)
        {
            write!(
                f,
                " Only {peer} differs, which proves nothing: a bug in shared code can show on one machine."
            )?;
        }
        self.rule.iter().try_for_each(|rule| write!(f, " Their builds or rules differ: {rule}."))
    }
}

impl Display for Desync {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_facts(f)?;
        self.clue_texts.iter().try_for_each(|clue| write!(f, " Clue: {clue}"))
    }
}

impl Display for FieldCounts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let row = |counts: &[Count], all: usize| {
            let parts = counts.iter().map(|c| format!("{} ({})", field_name(&c.path), c.fields));
            listed_and_more(parts, all.saturating_sub(counts.len()))
        };
        write!(f, "  by field: {}", row(&self.by_field, self.groups))?;
        match self.entities {
            0 => Ok(()),
            all => write!(f, "\n  by entity, of {all}: {}", row(&self.by_entity, all)),
        }
    }
}

impl Onset {
    /// What came of it, as a clause, if the files say.
    pub(crate) fn outcome(&self) -> Option<String> {
        let Self { desync, until, times, .. } = self;
        Some(match self.course {
            Course::Unknown if *times > 1 => format!("showed {times} times, up to tick {until}"),
            Course::Unknown => return None,
            Course::Healed if *times > 1 => {
                format!("came and went {times} times, up to tick {until}")
            }
            Course::Healed if *until == desync.tick => "healed at once".to_owned(),
            Course::Healed => format!("healed after tick {until}"),
            Course::Stayed => "stayed".to_owned(),
            Course::Spread => "spread".to_owned(),
        })
    }
}

/// A line of a list.
impl Display for Onset {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Desync { tick, kind, field_count, .. } = &self.desync;
        match self.desync.differing().first() {
            Some(field) if *field_count > 1 => {
                write!(f, "tick {tick}: {} and {} more", field.name(), field_count - 1)
            }
            Some(field) => write!(f, "tick {tick}: {}", field.name()),
            None if *kind == DesyncKind::Panic => {
                let what = if self.desync.is_load { "load" } else { "step" };
                return write!(f, "tick {tick}: a {what} never ended");
            }
            None if *kind == DesyncKind::Unrecorded => {
                write!(f, "tick {tick}: something unrecorded")
            }
            None if let Some(place) =
                self.desync.trace.place().filter(|_| !self.desync.is_proven()) =>
            {
                write!(f, "tick {tick}: a suspect write by {place}")
            }
            None => write!(f, "tick {tick}: the step as a whole"),
        }?;
        self.outcome().iter().try_for_each(|outcome| write!(f, ", which {outcome}"))?;
        self.follows.iter().try_for_each(|earlier| write!(f, "; it may follow from tick {earlier}"))
    }
}
