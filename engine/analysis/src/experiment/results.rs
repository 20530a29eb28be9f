//! What a step gave when it was run again, and how two runs differ.

use serde::{Deserialize, Serialize};

use crate::replay::Outcome;
use crate::report::Contrast;
use crate::schema::{Flat, Path, Schema, Value};
use crate::sim::Event;

/// A step's state and events.
#[derive(Clone, Copy)]
pub(crate) struct Results<'a>(pub(crate) &'a Flat, pub(crate) &'a [Event<Flat>]);

impl<'a> From<&'a Outcome> for Results<'a> {
    fn from(outcome: &'a Outcome) -> Self {
        Self(&outcome.state, &outcome.events)
    }
}

impl Results<'_> {
    /// Where two results first differ: in the state, or else in the events.
    pub(crate) fn contrast(self, other: Self, [states, events]: [&Schema; 2]) -> Option<Contrast> {
        if !states.agree(self.0, other.0) {
            let field = states.diff(self.0, other.0).into_iter().next()?;
            return Some((field.path, [field.left, field.right]));
        }
        let count = self.1.len().max(other.1.len());
        let position = (0..count).find(|&i| self.1.get(i) != other.1.get(i))?;
        let value = |all: &[Event<Flat>]| all.get(position).map(|event| events.value(&event.what));
        Some((event_path(position), [self.1, other.1].map(value)))
    }

    /// The value of a field that [`Results::contrast`] has named.
    pub(crate) fn value(self, path: &Path, [states, events]: [&Schema; 2]) -> Option<Value> {
        let event = || (0..self.1.len()).find(|&position| event_path(position) == *path);
        let field = states.value(self.0).get(path).cloned();
        field.or_else(|| Some(events.value(&self.1[event()?].what)))
    }
}

fn event_path(position: usize) -> Path {
    Path::default().field("events").item(position)
}

/// How a run of a step ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Ran {
    Gave(Flat, Vec<Event<Flat>>),
    /// It gave this field a value that the replay's learnt schema cannot hold, such as a variant
    /// which no recorded state has. So it differs from every recorded result.
    Strayed(Path, #[serde(skip)] Option<Value>),
    Panicked(String),
}

impl Ran {
    pub(crate) fn results(&self) -> Option<Results<'_>> {
        match self {
            Self::Gave(state, events) => Some(Results(state, events)),
            _ => None,
        }
    }

    pub(crate) fn state(&self) -> Option<&Flat> {
        self.results().map(|results| results.0)
    }

    /// How it departs from `other` results, whose value comes first. A panic has no field.
    pub(crate) fn against(&self, other: Results<'_>, schemas: [&Schema; 2]) -> Option<Contrast> {
        match self {
            Self::Gave(state, events) => other.contrast(Results(state, events), schemas),
            Self::Strayed(path, own) => {
                Some((path.clone(), [other.value(path, schemas), own.clone()]))
            }
            Self::Panicked(_) => Some(Contrast::default()),
        }
    }

    /// Where two runs differ, if they are known to.
    pub(crate) fn contrast(&self, other: &Self, schemas: [&Schema; 2]) -> Option<Contrast> {
        match (self, other) {
            (Self::Gave(state, events), _) => other.against(Results(state, events), schemas),
            (_, Self::Gave(..)) => other.contrast(self, schemas).map(|(at, [b, a])| (at, [a, b])),
            (Self::Strayed(path, Some(a)), Self::Strayed(same, Some(b))) if path == same => {
                (a != b).then(|| (path.clone(), [Some(a.clone()), Some(b.clone())]))
            }
            (Self::Strayed(..), Self::Strayed(..)) | (Self::Panicked(_), Self::Panicked(_)) => None,
            _ => Some(Contrast::default()),
        }
    }
}
