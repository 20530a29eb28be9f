//! A schema as a codec needs it: numbered fields, with no names and no nesting of structs.
//!
//! A learnt schema grows. As long as it reads the earlier words as they are, its plan grows along
//! and every field keeps its number, so that a codec need not forget what it knows of them.

use std::ops::Range;

use super::buffer::FlatRef;
use super::node::{Node, Scalar, Shape};
use super::{Schema, SchemaError, dynamic};

const MAX_PLAIN_WORDS: usize = 4;

/// What a number is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Number {
    /// Any 64 bits.
    #[default]
    Integer,
    Bool,
    Angle,
    Player,
    Char,
    F32,
    F64,
}

/// One step through a value's words. Each has the number of its field.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    Number(u32, Number),
    /// A tag, and what follows each. `None` for a tag that no value has.
    Choice(u32, Vec<Option<Group>>),
    /// A length, and then 8 bytes a word.
    Text(u32),
    List(u32, Box<List>),
}

/// Parts that lie end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Group {
    pub parts: Vec<Part>,
    /// How many nodes it unfolds to, besides its lists' items and what follows its tags.
    pub(crate) nodes: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct List {
    /// `None` for as long as no item has been seen.
    pub item: Option<Group>,
    /// The parts of an item that tell it from the others, if any do.
    pub key: Option<Range<usize>>,
    /// Whether its items are the words of a value that describes itself.
    pub(crate) is_dynamic: bool,
}

impl List {
    /// Whether its items have no id, and are each the same few numbers.
    pub(crate) fn is_plain(&self) -> bool {
        let is_bare = |content: &Group| content.parts.is_empty() && content.nodes <= 1;
        let is_number = |part: &Part| match part {
            Part::Number(..) => true,
            Part::Choice(_, contents) => contents.iter().flatten().all(is_bare),
            Part::Text(_) | Part::List(..) => false,
        };
        let parts = self.item.as_ref().filter(|_| self.key.is_none()).map(|item| &item.parts);
        parts.is_some_and(|parts| parts.len() <= MAX_PLAIN_WORDS && parts.iter().all(is_number))
    }

    /// Whether any byte can be an item.
    pub(crate) fn may_be_bytes(&self) -> bool {
        let is_one_number =
            |item: &Group| matches!(item.parts[..], [Part::Number(_, Number::Integer)]);
        !self.is_dynamic
            && self.item.as_ref().is_some_and(|item| item.nodes == 1 && is_one_number(item))
    }
}

/// The plan of a whole value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// `None` if no value has been seen.
    pub root: Option<Group>,
    /// All field numbers are less.
    fields: u32,
}

impl Plan {
    /// The plan of so many plain `words`, and then a value of `schema`.
    pub(crate) fn new(schema: &Schema, words: usize) -> Self {
        let (mut planner, word) = (Planner { fields: 0 }, Shape::Scalar(Scalar::Signed).into());
        let nodes: Vec<_> = std::iter::repeat_n(&word, words).chain([&schema.0.root]).collect();
        Self { root: planner.group(&nodes), fields: planner.fields }
    }

    /// The same with the field numbers of this plan, if the schema has only filled in its gaps.
    pub(crate) fn grown(&self, schema: &Schema, words: usize) -> Option<Self> {
        let (mut root, mut planner) =
            (Self::new(schema, words).root, Planner { fields: self.fields });
        planner.renumber(self.root.as_ref(), &mut root)?;
        Some(Self { root, fields: planner.fields })
    }

    /// Checks the items of a list that [is dynamic](List::is_dynamic).
    pub(crate) fn check_dynamic(words: &[i64]) -> Result<(), SchemaError> {
        dynamic::decode(words).map(drop)
    }
}

struct Planner {
    fields: u32,
}

impl Planner {
    fn next(&mut self) -> u32 {
        self.fields += 1;
        self.fields - 1
    }

    fn group(&mut self, nodes: &[&Node]) -> Option<Group> {
        let mut group = Group::default();
        nodes.iter().try_for_each(|node| self.add(node, &mut group))?;
        Some(group)
    }

    fn add(&mut self, node: &Node, group: &mut Group) -> Option<()> {
        group.nodes += 1;
        let part = match &node.shape {
            Shape::Unknown => return None,
            Shape::Unit | Shape::Skipped | Shape::Absent => return Some(()),
            Shape::Struct(fields) => return fields.iter().try_for_each(|f| self.add(&f.1, group)),
            Shape::Tuple(items) => return items.iter().try_for_each(|item| self.add(item, group)),
            Shape::Scalar(scalar) => Part::Number(self.next(), number(*scalar)),
            Shape::I128 | Shape::U128 => {
                group.parts.push(Part::Number(self.next(), Number::Integer));
                Part::Number(self.next(), Number::Integer)
            }
            Shape::Text | Shape::Bytes => Part::Text(self.next()),
            Shape::Option(content) => {
                Part::Choice(self.next(), vec![Some(Group::default()), self.group(&[content])])
            }
            Shape::Enum(variants) => {
                Part::Choice(self.next(), variants.iter().map(|v| self.group(&[&v.1])).collect())
            }
            Shape::Either(nodes) => {
                Part::Choice(self.next(), nodes.iter().map(|node| self.group(&[node])).collect())
            }
            Shape::Dynamic { .. } => {
                let (field, word) = (self.next(), Node::from(Shape::Scalar(Scalar::Signed)));
                let item = self.group(&[&word]);
                Part::List(field, List { item, key: None, is_dynamic: true }.into())
            }
            Shape::List { item, order } => {
                let key = order.id().and_then(|id| {
                    let nodes: Vec<_> = item.fields()[..=id].iter().map(|(_, node)| node).collect();
                    Some(count_parts(&nodes[..id])?..count_parts(&nodes)?)
                });
                let (field, item) = (self.next(), self.group(&[item]));
                Part::List(field, List { item, key, is_dynamic: false }.into())
            }
            Shape::Map { key, value, .. } => {
                let (field, item) = (self.next(), self.group(&[key, value]));
                let key = count_parts(&[key]).map(|count| 0..count);
                Part::List(field, List { item, key, is_dynamic: false }.into())
            }
        };
        group.parts.push(part);
        Some(())
    }

    /// Gives `new` the numbers of `old`, and the next free ones where that has nothing.
    fn renumber(&mut self, old: Option<&Group>, new: &mut Option<Group>) -> Option<()> {
        let Some(new) = new else { return old.is_none().then_some(()) };
        old.is_none_or(|old| (old.parts.len(), old.nodes) == (new.parts.len(), new.nodes))
            .then_some(())?;
        for (position, part) in new.parts.iter_mut().enumerate() {
            let old = old.map(|old| &old.parts[position]);
            *part.field_mut() = old.map_or_else(|| self.next(), Part::field);
            match (old, part) {
                (None, Part::Number(..) | Part::Text(_)) | (Some(Part::Text(_)), Part::Text(_)) => {
                }
                (Some(Part::Number(_, old)), Part::Number(_, new)) if old == new => {}
                (None, Part::Choice(_, new)) => {
                    new.iter_mut().try_for_each(|content| self.renumber(None, content))?;
                }
                (Some(Part::Choice(_, old)), Part::Choice(_, new)) if old.len() <= new.len() => {
                    for (tag, content) in new.iter_mut().enumerate() {
                        self.renumber(old.get(tag).and_then(Option::as_ref), content)?;
                    }
                }
                (None, Part::List(_, new)) => self.renumber(None, &mut new.item)?,
                (Some(Part::List(_, old)), Part::List(_, new))
                    if old.is_dynamic == new.is_dynamic
                        && (old.item.is_none() || old.is_plain() == new.is_plain()) =>
                {
                    self.renumber(old.item.as_ref(), &mut new.item)?;
                }
                _ => return None,
            }
        }
        Some(())
    }
}

fn count_parts(nodes: &[&Node]) -> Option<usize> {
    Planner { fields: 0 }.group(nodes).map(|group| group.parts.len())
}

fn number(scalar: Scalar) -> Number {
    match scalar {
        Scalar::Bool => Number::Bool,
        Scalar::Angle => Number::Angle,
        Scalar::Player => Number::Player,
        Scalar::Char => Number::Char,
        Scalar::F32 => Number::F32,
        Scalar::F64 => Number::F64,
        Scalar::Signed | Scalar::Unsigned | Scalar::Fixed { .. } | Scalar::Shot => Number::Integer,
    }
}

impl Part {
    fn field(&self) -> u32 {
        let (Self::Number(field, _)
        | Self::Choice(field, _)
        | Self::Text(field)
        | Self::List(field, _)) = self;
        *field
    }

    fn field_mut(&mut self) -> &mut u32 {
        let (Self::Number(field, _)
        | Self::Choice(field, _)
        | Self::Text(field)
        | Self::List(field, _)) = self;
        field
    }
}

/// What follows `tag`, if a value may have that.
#[inline]
pub(crate) fn content(contents: &[Option<Group>], tag: i64) -> Option<&Group> {
    contents.get(usize::try_from(tag).ok()?)?.as_ref()
}

impl FlatRef<'_> {
    /// Where `parts` end if they start at `at`, unless the words are none of theirs.
    pub(crate) fn skip(&self, parts: &[Part], mut at: usize) -> Option<usize> {
        for part in parts {
            let word = *self.words.get(at)?;
            at = match part {
                Part::Number(..) => at + 1,
                Part::Choice(_, contents) => self.skip(&content(contents, word)?.parts, at + 1)?,
                Part::Text(_) => (at + 1).checked_add(usize::try_from(word).ok()?.div_ceil(8))?,
                Part::List(..) if word == 0 || self.bytes_at(at).is_some() => at + 1,
                Part::List(_, list) => {
                    let (item, count) = (&list.item.as_ref()?.parts, usize::try_from(word).ok()?);
                    match item.iter().all(|part| matches!(part, Part::Number(..))) {
                        true => (at + 1).checked_add(count.checked_mul(item.len())?)?,
                        false => (0..count).try_fold(at + 1, |at, _| self.skip(item, at))?,
                    }
                }
            };
        }
        (at <= self.words.len()).then_some(at)
    }
}
