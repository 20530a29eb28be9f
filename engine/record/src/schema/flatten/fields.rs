//! Flattens the fields of a struct, which may be missing or, as in JSON, come in any order.

use std::ops::Range;

use serde::{Serialize, ser};

use super::{Buffer, ListFlattener, Result, flatten, mismatch, same};
use crate::schema::SchemaError;
use crate::schema::node::{Family, FieldName, Node, Shape};
use crate::schema::serializer::compounds;
use crate::schema::words::Cursor;

pub(super) struct StructFlattener<'a> {
    /// The fields that are not in their places yet.
    rest: &'a [(FieldName, Node)],
    out: &'a mut Buffer,
    /// The fields that came after the first that was out of turn: each one's position in
    /// `rest`, and where its words start. They are put in order at the end.
    strays: Vec<(usize, usize)>,
    is_learnt: bool,
}

impl<'a> StructFlattener<'a> {
    #[inline]
    pub(super) fn new(node: &'a Node, out: &'a mut Buffer) -> Self {
        Self { rest: node.fields(), out, strays: Vec::new(), is_learnt: node.is_learnt }
    }

    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
        let (_, node) = self.next(name)?;
        flatten(node, value, self.out).map_err(|error| error.in_field(name))
    }

    #[inline]
    fn next(&mut self, name: &str) -> Result<&'a (FieldName, Node)> {
        match self.rest {
            [field, rest @ ..] if same(&field.0, name) && self.strays.is_empty() => {
                self.rest = rest;
                Ok(field)
            }
            _ => self.next_out_of_turn(name),
        }
    }

    #[cold]
    fn next_out_of_turn(&mut self, name: &str) -> Result<&'a (FieldName, Node)> {
        self.out.detour();
        let position = self.rest.iter().position(|(known, _)| known == name);
        match position.filter(|&new| self.strays.iter().all(|&(old, _)| old != new)) {
            Some(position) if self.is_learnt => {
                self.out.reorderings += u32::from(self.strays.is_empty());
                self.strays.push((position, self.out.words.len()));
                Ok(&self.rest[position])
            }
            Some(gap) => {
                let (absent, rest) = self.rest.split_at(gap);
                self.rest = rest;
                absent.iter().try_for_each(|field| self.leave_out(field))?;
                self.next(name)
            }
            None if self.is_learnt => Err(SchemaError::new("it is written twice").in_field(name)),
            None => {
                let problem =
                    "it is serialised but never deserialised; use `#[serde(skip)]`, or neither";
                Err(SchemaError::new(problem).in_field(name))
            }
        }
    }

    /// A traced field that serde leaves out is taken to be empty, where it has such a value.
    fn leave_out(&mut self, (name, node): &(FieldName, Node)) -> Result {
        use Shape::{Bytes, Dynamic, List, Map, Option, Text};
        match node.shape {
            Shape::Skipped | Shape::Absent => {}
            Dynamic { .. } => self.out.words.push(0),
            _ if self.is_learnt => {
                let (position, _) =
                    node.alternative(Family::Absent).ok_or_else(|| mismatch("nothing"))?;
                self.out.words.push(position as i64);
            }
            Option(_) | List { .. } | Map { .. } | Text | Bytes => {
                self.out.words.push(0);
                if !self.out.left_out.contains(&node.number) {
                    self.out.left_out.push(node.number);
                }
            }
            Shape::Unit => {}
            _ => {
                let problem = "it is left out when serialised, and has no empty value; \
                               drop `skip_serializing_if`, or name it in `Hints::dynamic`";
                return Err(SchemaError::new(problem).in_field(name));
            }
        }
        Ok(())
    }

    #[inline]
    fn finish(self) -> Result {
        if self.rest.is_empty() { Ok(()) } else { self.place_the_rest() }
    }

    #[cold]
    fn place_the_rest(mut self) -> Result {
        self.out.detour();
        self.out.reorderings -= u32::from(!self.strays.is_empty());
        let end = self.out.words.len();
        let ends = self.strays.iter().skip(1).map(|&(_, start)| start).chain([end]);
        let mut spans: Vec<Option<Range<usize>>> = vec![None; self.rest.len()];
        for (&(position, start), end) in self.strays.iter().zip(ends) {
            spans[position] = Some(start..end);
        }
        for (field, span) in self.rest.iter().zip(spans) {
            match span {
                Some(span) => self.out.words.extend_from_within(span),
                None => self.leave_out(field)?,
            }
        }
        self.out.words.drain(self.strays.first().map_or(end, |&(_, start)| start)..end);
        Ok(())
    }
}

compounds!(structs for StructFlattener<'_> => Result<(), SchemaError>: field, finish);

/// What serde writes as a map.
pub(super) enum MapFlattener<'a> {
    Map(ListFlattener<'a>),
    /// Its keys were learnt as the fields of a struct. With them goes the one whose value is next.
    Object(StructFlattener<'a>, Option<&'a (FieldName, Node)>),
}

impl ser::SerializeMap for MapFlattener<'_> {
    type Ok = ();
    type Error = SchemaError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        match self {
            Self::Map(items) => items.key(key),
            Self::Object(fields, next) => {
                // The key is spelt into the output for a moment, which is how to read any text.
                let start = fields.out.words.len();
                flatten(&Shape::Text.into(), key, fields.out)?;
                let name = Cursor::new(&fields.out.words[start..]).bytes();
                fields.out.words.truncate(start);
                *next = Some(fields.next(&String::from_utf8_lossy(&name))?);
                Ok(())
            }
        }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        match self {
            Self::Map(items) => items.item(value),
            Self::Object(fields, next) => {
                let (name, node) = next.take().ok_or_else(|| mismatch("a value without a key"))?;
                flatten(node, value, fields.out).map_err(|error| error.in_field(name))
            }
        }
    }

    fn end(self) -> Result {
        match self {
            Self::Map(items) => items.finish(),
            Self::Object(fields, _) => fields.finish(),
        }
    }
}
