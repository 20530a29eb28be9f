//! Field paths such as `players[3].pos.x`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The way to a field, following the exported JSON: `players[3].pos.x`.
///
/// `[3]` is a position in a list and `[]`, in hints, is every item. Map keys
/// and enum variants are names; one with other characters than letters,
/// digits, `_` and `-` is quoted, as in `scores["red team"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Path(pub(super) Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Segment {
    Name(String),
    Index(usize),
    Each,
}

impl Segment {
    pub(super) fn name(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl Path {
    /// The path of this value's field, variant or map entry called `name`.
    #[must_use]
    pub fn field(&self, name: &str) -> Self {
        self.with(Segment::name(name))
    }

    /// The path of this list's item at `position`.
    #[must_use]
    pub fn item(&self, position: usize) -> Self {
        self.with(Segment::Index(position))
    }

    /// Whether this is `other`, or a field somewhere inside it.
    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// The same, where `[]` in `pattern` stands for any item or entry.
    #[doc(hidden)]
    pub fn is_within(&self, pattern: &Self) -> bool {
        let fits = |(own, wanted): (&Segment, &Segment)| own == wanted || *wanted == Segment::Each;
        self.0.len() >= pattern.0.len() && self.0.iter().zip(&pattern.0).all(fits)
    }

    /// Whether one of this and `pattern` lies within the other. `[]` in either is any item or entry.
    #[doc(hidden)]
    pub fn overlaps(&self, pattern: &Self) -> bool {
        let fits = |(a, b): (&Segment, &Segment)| a == b || [a, b].contains(&&Segment::Each);
        self.0.iter().zip(&pattern.0).all(fits)
    }

    /// The way to the outermost item of a list or map that this lies in, given its `group`,
    /// which has `[]` for every item.
    #[doc(hidden)]
    pub fn outermost_item(&self, group: &Self) -> Option<Self> {
        let position = group.0.iter().position(|segment| *segment == Segment::Each)?;
        Some(Self(self.0.get(..=position)?.to_vec()))
    }

    /// This path with `[]` in place of its first position.
    #[doc(hidden)]
    pub fn in_any_item(&self) -> Self {
        let mut segments = self.0.clone();
        let first = segments.iter_mut().find(|segment| matches!(segment, Segment::Index(_)));
        first.into_iter().for_each(|position| *position = Segment::Each);
        Self(segments)
    }

    /// The way to the value that holds this one.
    pub fn parent(&self) -> Option<Self> {
        Some(Self(self.0.split_last()?.1.to_vec()))
    }

    /// Its last part, if that is a name.
    #[doc(hidden)]
    pub fn last_name(&self) -> Option<Self> {
        self.0
            .last()
            .filter(|last| matches!(last, Segment::Name(_)))
            .map(|it| Self(vec![it.clone()]))
    }

    /// The rest of the way from `outer`, if this lies inside that.
    #[doc(hidden)]
    pub fn below(&self, outer: &Self) -> Option<Self> {
        Some(Self(self.0.strip_prefix(&outer.0[..])?.to_vec()))
    }

    /// Whether it leads through an item of a list.
    #[doc(hidden)]
    pub fn has_position(&self) -> bool {
        self.0.iter().any(|segment| matches!(segment, Segment::Index(_)))
    }

    #[doc(hidden)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The path of the field at `rest` inside this one.
    #[must_use]
    pub fn join(&self, rest: &Self) -> Self {
        Self([&self.0[..], &rest.0].concat())
    }

    pub(super) fn with(&self, segment: Segment) -> Self {
        let mut path = self.clone();
        path.0.push(segment);
        path
    }
}

/// Those of a hint's paths that lead to a value, each from there on.
pub(super) struct Paths<'a>(pub(super) Vec<&'a [Segment]>);

impl<'a> Paths<'a> {
    pub(super) fn of(paths: &'a [Path]) -> Self {
        Self(paths.iter().map(|path| &path.0[..]).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn below(&self, leads: impl Fn(&Segment) -> bool) -> Self {
        let follow = |path: &&'a [Segment]| path.split_first().filter(|(first, _)| leads(first));
        Self(self.0.iter().filter_map(follow).map(|(_, rest)| rest).collect())
    }

    pub(super) fn field(&self, name: &str) -> Self {
        self.below(|segment| matches!(segment, Segment::Name(known) if known == name))
    }

    pub(super) fn item(&self, position: usize) -> Self {
        self.below(|segment| [Segment::Each, Segment::Index(position)].contains(segment))
    }

    /// `[]` is any entry of a map, and of an object that has yet to prove to be one.
    pub(super) fn entry<K: AsRef<str>>(&self, key: impl Fn() -> K) -> Self {
        self.below(|segment| match segment {
            Segment::Name(name) => name == key().as_ref(),
            other => *other == Segment::Each,
        })
    }

    pub(super) fn end_here(&self) -> bool {
        self.0.iter().any(|path| path.is_empty())
    }
}

pub(super) fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

pub(super) fn write_name(f: &mut fmt::Formatter<'_>, dot: &str, name: &str) -> fmt::Result {
    if !name.is_empty() && name.chars().all(is_plain) {
        f.write_str(dot).and_then(|()| f.write_str(name))
    } else {
        write!(f, "[{}]", super::printable(&serde_json::Value::from(name).to_string()))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Name(name) => write_name(f, if i == 0 { "" } else { "." }, name)?,
                Segment::Index(position) => write!(f, "[{position}]")?,
                Segment::Each => f.write_str("[]")?,
            }
        }
        Ok(())
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.to_string()
    }
}
