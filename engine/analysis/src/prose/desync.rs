//! A desync in words.

use std::fmt::{self, Display, Formatter};

use super::{brief, by_value, contrasted, counted, field_name, listed};
use crate::report::desync::{Count, Desync, DesyncKind, FieldCounts};
use crate::report::field::Field;
use crate::report::onset::{Course, Onset};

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
            id @ Some(_) => format!("{path} (id {})", brief(&id)),
            None => path,
        }
    }

    /// `again` says when a machine that has two values got the second.
    fn write(&self, f: &mut Formatter<'_>, path: &str, again: &str) -> fmt::Result {
        let sides = by_value(self.values.iter().map(|(peer, value)| (*peer, value)));
        let texts = contrasted(sides.iter().map(|(value, _)| *value));
        match (&self.values[..], &texts[..]) {
            ([], _) => write!(f, "{path} does not reproduce"),
            ([(peer, _), (same, _)], [first, second]) if peer == same => {
                write!(f, "{path} came out as {first} on {peer}, and {again} as {second}")
            }
            _ => {
                let sides = texts
                    .iter()
                    .zip(sides)
                    .map(|(text, (_, peers))| format!("{text} on {}", listed(peers)));
                write!(f, "{path} is {}", sides.collect::<Vec<_>>().join(", but "))
            }
        }
    }
}

impl Desync {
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
            let mut parts: Vec<_> =
                counts.iter().map(|c| format!("{} ({})", field_name(&c.path), c.fields)).collect();
            parts.extend((all > counts.len()).then(|| format!("{} more", all - counts.len())));
            listed(parts)
        };
        write!(f, "  by field: {}", row(&self.by_field, self.groups))?;
        if self.entities > 0 {
            write!(
                f,
                "\n  by entity, of {}: {}",
                self.entities,
                row(&self.by_entity, self.entities)
            )?;
        }
        Ok(())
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
                return write!(f, "tick {tick}: a step never ended");
            }
            None if *kind == DesyncKind::Unrecorded => {
                write!(f, "tick {tick}: something unrecorded")
            }
            None => write!(f, "tick {tick}: the step as a whole"),
        }?;
        self.outcome().iter().try_for_each(|outcome| write!(f, ", which {outcome}"))?;
        self.follows.iter().try_for_each(|earlier| write!(f, "; it may follow from tick {earlier}"))
    }
}
