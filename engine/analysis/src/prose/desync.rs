//! A desync in words.

use std::fmt::{self, Display, Formatter};

use super::{brief, contrasted, counted, field_name, listed};
use crate::compare::Located;
use crate::replay::{Header, Timeline, Version};
use crate::run::Culprit;
use crate::sim::Tick;
use crate::{Count, Course, Desync, DesyncKind, Field, Onset, Summary};

/// How many players' inputs a sentence has.
const MAX_INPUTS: usize = 8;

/// What the records show of the states from which a step began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Starts {
    Equal,
    /// The last step left them equal, and nobody looked at them since.
    Unseen,
    Unequal,
}

/// What was equal before a step whose results differ.
pub(crate) fn premises(header: &Header, starts: Starts, has_inputs: bool) -> String {
    let inputs = |equal| match has_inputs {
        true => equal,
        false => ". The inputs were not recorded, and may have differed.",
    };
    match starts {
        Starts::Equal => {
            format!("The step began from equal states{}", inputs(" and had equal inputs."))
        }
        Starts::Unseen => format!(
            "The states were equal one tick earlier{} {}",
            inputs(", and the step had equal inputs."),
            unseen_start(header)
        ),
        Starts::Unequal => "This was equal before the step, but other fields differed already, so \
                            it may follow from those."
            .to_owned(),
    }
}

pub(crate) fn unseen_start(header: &Header) -> &'static str {
    match header.imported {
        true => "A log cannot tell a fault in the step from a write or a load just before it.",
        false => {
            "The recorder was not shown the state just before the step, so a write between steps \
             would look the same; `Recorder::observe` tells the two apart."
        }
    }
}

/// The desync that a change before a step made, which then gave the differences in `results`.
pub(crate) fn of_culprit(tick: Tick, culprit: Culprit, results: &[Located]) -> Desync {
    let Culprit { kind, machines, fields, lead } = culprit;
    let spread =
        results.iter().find(|result| fields.iter().all(|own| own.field.path != result.field.path));
    let (who, before) = (listed(&machines), tick - 1);
    let mut desync = Desync { machines, ..Desync::new(tick, kind, fields) };
    desync.say(match kind {
        DesyncKind::BadRestore => format!(
            "That is before the step ran: when {who} went back to tick {before}, the load gave something else than was saved."
        ),
        _ => format!("That is before the step ran: on {who} it changed after tick {before}, outside any step."),
    });
    if let Some(result) = spread {
        desync.say(format!("The step then spread that to {}.", field_name(&result.field.path)));
    }
    lead.into_iter().for_each(|lead| lead.add_to(&mut desync));
    desync
}

pub(crate) fn of_panic(timeline: &Timeline, version: &Version) -> String {
    let (header, commands) = (timeline.header(), &version.commands);
    let input = |c: &crate::sim::Command<_>| {
        format!("{} from player {}", brief(&Some(header.input.value(&c.input))), c.player)
    };
    let mut parts: Vec<_> = commands.inputs.iter().take(MAX_INPUTS).map(input).collect();
    parts.extend(
        commands
            .inputs
            .get(MAX_INPUTS..)
            .filter(|rest| !rest.is_empty())
            .map(|rest| format!("{} more", rest.len())),
    );
    parts.extend(
        commands.joins.iter().take(MAX_INPUTS).map(|player| format!("player {player}'s join")),
    );
    parts.extend(
        commands.leaves.iter().take(MAX_INPUTS).map(|player| format!("player {player}'s leave")),
    );
    let given = if parts.is_empty() { "no commands".to_owned() } else { listed(parts) };
    let how = match (timeline.is_complete(), timeline.format_version()) {
        (false, _) => "it hung, or the process was ended there",
        (true, 1) => "it panicked, or an error ended the recording there",
        (true, _) => "it panicked, or the game left its loop there",
    };
    format!("A step began on {} and never ended: {how}. It was given {given}.", header.peer)
}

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
        let mut sides: Vec<(_, Vec<_>)> = Vec::new();
        for (peer, value) in &self.values {
            match sides.iter_mut().find(|(known, _)| *known == value) {
                Some((_, peers)) => peers.push(peer),
                None => sides.push((value, vec![peer])),
            }
        }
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
    pub(super) fn write_facts(&self, f: &mut Formatter<'_>) -> fmt::Result {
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
                " Only {peer} differs, which proves nothing: a bug that all have can strike one."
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

impl Display for Summary {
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
    pub(super) fn outcome(&self) -> Option<String> {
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
