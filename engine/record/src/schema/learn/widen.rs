//! Lays a value out anew, for a schema that has grown since the value was flattened.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::schema::node::{Family, FieldName, Node, Shape};
use crate::schema::words::{Cursor, content, is_absent, push_bytes, sort_items};
use crate::schema::{Flat, MAX_WORDS, Schema, SchemaError, Value, dynamic};

/// The way from one schema's values to those of a wider one.
#[derive(Clone, Debug)]
pub struct Widening {
    from: Schema,
    to: Schema,
    keeps_words: bool,
}

#[doc(hidden)]
impl Widening {
    pub fn new(from: &Schema, to: &Schema) -> Self {
        let (old, new) = (&from.0.root, &to.0.root);
        let keeps_words = from.is(to) || !new.is_learnt || keeps_words(old, new);
        Self { from: from.clone(), to: to.clone(), keeps_words }
    }

    /// Whether every value stays as it is, as when only unknown parts have become known.
    pub(crate) fn keeps_words(&self) -> bool {
        self.keeps_words
    }

    /// Whether the wider schema has more values that describe themselves.
    pub(super) fn makes_dynamic(from: &Schema, to: &Schema) -> bool {
        to.0.root.any(&Node::is_dynamic) && !keeps_words(&from.0.root, &to.0.root)
    }

    /// Widens `value` in its place.
    pub fn apply(&self, value: &mut Flat) -> Result<(), SchemaError> {
        if self.keeps_words {
            return Ok(());
        }
        let mut widener = Widener { out: Vec::new(), counterparts: HashMap::new() };
        let widened = widener.value(&self.from.0.root, &self.to.0.root, value.words());
        if widener.out.len() > MAX_WORDS {
            let problem = format_args!(
                "with the fields that others have, a value is over {MAX_WORDS} numbers"
            );
            return Err(SchemaError::new(problem));
        }
        widened.ok_or_else(|| SchemaError::new("a later schema does not hold an earlier value"))?;
        self.to.check(&widener.out)?;
        *value = Flat::from(widener.out);
        Ok(())
    }
}

fn keeps_words(from: &Node, to: &Node) -> bool {
    let alike = |(a, from): &(FieldName, Node), (b, to): &(FieldName, Node)| {
        from.is_unknown() || a == b && keeps_words(from, to)
    };
    match (&from.shape, &to.shape) {
        (Shape::Unknown, _) => true,
        (Shape::Scalar(a), Shape::Scalar(b)) => {
            a == b || a.written_as() == b.written_as() && b.most().is_none()
        }
        (Shape::Option(a), Shape::Option(b)) => keeps_words(a, b),
        (Shape::List { item: a, order }, Shape::List { item: b, order: new }) => {
            (a.is_unknown() || order == new || !new.is_set()) && keeps_words(a, b)
        }
        (
            Shape::Map { key, value, ordered },
            Shape::Map { key: new_key, value: new_value, ordered: stays },
        ) => (*stays || !ordered) && keeps_words(key, new_key) && keeps_words(value, new_value),
        (Shape::Tuple(a), Shape::Tuple(b)) if a.len() != b.len() => false,
        (Shape::Tuple(a), Shape::Tuple(b)) | (Shape::Either(a), Shape::Either(b)) => {
            a.len() <= b.len() && a.iter().zip(b).all(|(a, b)| keeps_words(a, b))
        }
        (Shape::Struct(a), Shape::Struct(b)) if a.len() != b.len() => false,
        (Shape::Struct(a), Shape::Struct(b)) | (Shape::Enum(a), Shape::Enum(b)) => {
            a.len() <= b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
        }
        (a, b) => a == b,
    }
}

/// For each field or variant of one node, the position of its namesake in another.
type Counterparts = Rc<[Option<usize>]>;

struct Widener {
    out: Vec<i64>,
    /// By the numbers of the two nodes.
    counterparts: HashMap<[usize; 2], Counterparts>,
}

fn named(node: &Node) -> &[(FieldName, Node)] {
    match &node.shape {
        Shape::Struct(named) | Shape::Enum(named) => named,
        _ => &[],
    }
}

impl Widener {
    fn counterparts(&mut self, from: &Node, to: &Node) -> Counterparts {
        let find = || {
            let places: BTreeMap<_, _> = named(to).iter().map(|(name, _)| name).zip(0..).collect();
            named(from).iter().map(|(name, _)| places.get(name).copied()).collect()
        };
        self.counterparts.entry([from.number, to.number]).or_insert_with(find).clone()
    }

    fn value(&mut self, from: &Node, to: &Node, words: &[i64]) -> Option<()> {
        (self.out.len() <= MAX_WORDS).then_some(())?;
        let mut cursor = Cursor::new(words);
        match (&from.shape, &to.shape) {
            (_, Shape::Skipped) => {}
            (Shape::Either(_), _) => {
                self.value(content(from, cursor.word())?, to, cursor.rest())?
            }
            (Shape::Absent, _) => self.absent(to)?,
            (_, Shape::Dynamic { .. }) if words == [0] && from.is_dynamic() => self.out.push(0),
            (_, Shape::Dynamic { sets }) => {
                dynamic::put(Value::read(from, &mut cursor), sets, &mut self.out);
            }
            (shape, Shape::Either(_)) => {
                let (position, to) = to.alternative(shape.family()?)?;
                self.out.push(position as i64);
                self.value(from, to, words)?;
            }
            (shape, wider) if shape.family() != wider.family() => return None,
            (Shape::Scalar(scalar), Shape::I128) => {
                let number = scalar.integer(cursor.word());
                self.out.extend([number as i64, (number >> 64) as i64]);
            }
            (Shape::Option(from), Shape::Option(to)) => {
                let tag = cursor.word();
                self.out.push(tag);
                (0..tag).try_for_each(|_| self.value(from, to, cursor.rest()))?;
            }
            (Shape::Enum(_), Shape::Enum(variants)) => {
                let tag = cursor.word();
                let position = (*self.counterparts(from, to).get(usize::try_from(tag).ok()?)?)?;
                self.out.push(position as i64);
                self.value(content(from, tag)?, &variants[position].1, cursor.rest())?;
            }
            (Shape::Tuple(old), Shape::Tuple(new)) => {
                old.iter().zip(new).try_for_each(|(a, b)| self.value(a, b, cursor.value(a)))?;
            }
            (Shape::Struct(_), Shape::Struct(_)) => self.fields(from, to, cursor)?,
            (_, Shape::List { .. } | Shape::Map { .. }) => self.collection(from, to, cursor)?,
            _ => self.out.extend(words),
        }
        Some(())
    }

    fn absent(&mut self, field: &Node) -> Option<()> {
        match field.shape {
            Shape::Absent | Shape::Skipped => {}
            Shape::Dynamic { .. } => self.out.push(0),
            _ => self.out.push(field.alternative(Family::Absent)?.0 as i64),
        }
        Some(())
    }

    fn fields(&mut self, from: &Node, to: &Node, mut cursor: Cursor<'_>) -> Option<()> {
        let old: Vec<_> =
            from.fields().iter().map(|(_, node)| (node, cursor.value(node))).collect();
        for ((_, field), source) in to.fields().iter().zip(self.counterparts(to, from).iter()) {
            match source.map(|position| old[position]) {
                Some((node, words)) => self.value(node, field, words)?,
                None => self.absent(field)?,
            }
        }
        Some(())
    }

    fn collection(&mut self, from: &Node, to: &Node, mut cursor: Cursor<'_>) -> Option<()> {
        let (start, mut count) = (self.out.len(), 0);
        self.out.push(0);
        match (&from.shape, &to.shape) {
            (Shape::Tuple(elements), Shape::List { item, .. }) => {
                count = elements.len();
                elements.iter().try_for_each(|old| self.value(old, item, cursor.value(old)))?;
            }
            (Shape::List { item: old, .. }, Shape::List { item, .. }) => {
                count = cursor.length();
                (0..count).try_for_each(|_| self.value(old, item, cursor.value(old)))?;
            }
            (Shape::Map { key: old_key, value: old, .. }, Shape::Map { key, value, .. }) => {
                count = cursor.length();
                for _ in 0..count {
                    self.value(old_key, key, cursor.value(old_key))?;
                    self.value(old, value, cursor.value(old))?;
                }
            }
            (Shape::Struct(fields), Shape::Map { key, value, .. }) => {
                for (name, field) in fields {
                    let (words, mut spelt) = (cursor.value(field), Vec::new());
                    if !is_absent(field, words.first()) {
                        push_bytes(&mut spelt, name.as_bytes());
                        self.value(&Shape::Text.into(), key, &spelt)?;
                        self.value(field, value, words)?;
                        count += 1;
                    }
                }
            }
            _ => return None,
        }
        self.out[start] = count as i64;
        if to.is_sorted() {
            sort_items(to, &mut self.out[start..]);
        }
        Some(())
    }
}
