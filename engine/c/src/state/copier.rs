//! Copies what a game hands over. This is all that the game's thread does with a state.

use std::ptr::fn_addr_eq;
use std::sync::Arc;

use retick_record::internal::schema::intern;

use super::memory::{Copies, Extent, Form, Part, Piece};
use crate::Result;
use crate::layout::{Kind, Layout};
use crate::path::Step;
use crate::table::{MAX_BYTES, Type, describe};

const MAX_PARTS: usize = 4096;
const MAX_PIECES: usize = 1 << 21;

/// The header's `retick_state`.
#[derive(Default)]
pub(crate) struct Copier {
    pub(crate) copies: Copies,
    /// In the order in which they first came.
    pub(crate) parts: Vec<Arc<Part>>,
    known: Vec<Known>,
    /// How many states have begun.
    states: u64,
    first_piece: usize,
    first_byte: usize,
    /// The part that is likely to come next.
    next: usize,
    /// The part that objects go into, and its layout's size.
    list: Option<(usize, usize)>,
    error: Option<String>,
}

/// What only the game's thread needs of a part.
struct Known {
    name: Box<[u8]>,
    table: Type,
    /// The last state that had it.
    state: u64,
}

impl Copier {
    /// Copies the state that `show` hands over.
    #[inline]
    pub(crate) fn copy(&mut self, show: impl FnOnce(&mut Self)) -> Result<Extent> {
        (self.first_piece, self.first_byte) = (self.copies.pieces.len(), self.copies.bytes.len());
        (self.states, self.next, self.list) = (self.states + 1, 0, None);
        show(self);
        self.error.take().map_or(Ok(()), Err)?;
        let pieces = (self.first_piece as u32, self.copies.pieces.len() as u32);
        if pieces.0 == pieces.1 {
            return Err("the game's function has handed over nothing".into());
        }
        Ok(Extent { pieces, first_byte: self.first_byte as u32 })
    }

    /// The first error counts.
    #[cold]
    pub(crate) fn fail(&mut self, error: String) {
        self.error.get_or_insert(error);
    }

    /// A value, or items of `size` bytes.
    #[inline]
    pub(crate) fn add(
        &mut self,
        name: &[u8],
        form: Form,
        table: Type,
        size: usize,
        bytes: &[u8],
    ) -> Result {
        let part = self.part(name, form, table, Some(size))?;
        self.check_size(part, self.parts[part].layout.size, size)?;
        self.push(part, size, 0, bytes)
    }

    pub(crate) fn begin_objects(&mut self, name: &[u8], table: Type) -> Result {
        self.list = None;
        let part = self.part(name, Form::Objects, table, None)?;
        self.list = Some((part, self.parts[part].layout.size));
        self.push(part, 0, 0, &[])?;
        self.copies.pieces.last_mut().into_iter().for_each(|piece| piece.address = 0);
        Ok(())
    }

    #[inline]
    pub(crate) fn add_object(&mut self, id: u64, bytes: &[u8]) -> Result {
        let Some((part, size)) = self.list else {
            return Err("retick_object came before retick_objects".into());
        };
        self.check_size(part, size, bytes.len())?;
        self.push(part, 0, id, bytes)
    }

    #[inline]
    fn check_size(&self, part: usize, wanted: usize, size: usize) -> Result {
        if size == wanted || wanted == Layout::ANY_SIZE {
            return Ok(());
        }
        let name = self.parts[part].name;
        Err(about(name, format!("it is given with {size} bytes, but its table is for {wanted}")))
    }

    #[inline]
    fn push(&mut self, part: usize, stride: usize, id: u64, new: &[u8]) -> Result {
        let Copies { pieces, bytes } = &mut self.copies;
        let start = bytes.len() - self.first_byte;
        if start + new.len() > MAX_BYTES || pieces.len() - self.first_piece >= MAX_PIECES {
            return Err(format!("a state may have 64 MiB, and {MAX_PIECES} objects"));
        }
        let [part, len, start, stride] = [part, new.len(), start, stride].map(|it| it as u32);
        pieces.push(Piece { part, len, start, stride, address: new.as_ptr().addr(), id });
        bytes.extend_from_slice(new);
        Ok(())
    }

    /// The position of the part called `name`.
    #[inline]
    fn part(&mut self, name: &[u8], form: Form, table: Type, size: Option<usize>) -> Result<usize> {
        let position = match self.known.get(self.next) {
            Some(next) if *next.name == *name => self.next,
            _ => self.find_part(name, form, table, size)?,
        };
        let (known, part) = (&mut self.known[position], &self.parts[position]);
        let is_same_table = match (known.table, table) {
            (Some(one), Some(other)) => fn_addr_eq(one, other),
            (one, other) => one.is_none() && other.is_none(),
        };
        if known.state == self.states && form != Form::Objects {
            return Err(about(part.name, "it is handed over twice in one state".into()));
        } else if !is_same_table || part.form != form {
            return Err(about(part.name, "it came with another table or function before".into()));
        }
        (known.state, self.next) = (self.states, position + 1);
        Ok(position)
    }

    #[cold]
    fn find_part(
        &mut self,
        spelt: &[u8],
        form: Form,
        table: Type,
        size: Option<usize>,
    ) -> Result<usize> {
        if let Some(position) = self.known.iter().position(|known| *known.name == *spelt) {
            return Ok(position);
        } else if self.parts.len() >= MAX_PARTS {
            return Err(format!("a recording's states may have {MAX_PARTS} names"));
        }
        let name = intern(&String::from_utf8_lossy(spelt));
        let layout = describe(table)?.whole(size).map_err(|why| about(name, why))?;
        if name.is_empty() && !matches!((form, &layout.kind), (Form::Value, Kind::Struct(_))) {
            return Err("only one struct with a table can be handed over without a name".into());
        }
        let members = if name.is_empty() { layout.members() } else { &[] };
        let mut fields = members.iter().map(|member| member.0).chain([name]);
        if let Some(taken) = fields.find(|&field| self.has_field(&[Step::Name(field)])) {
            return Err(format!("the state has two fields called `{taken}`"));
        }
        self.known.push(Known { name: spelt.into(), table, state: 0 });
        self.parts.push(Part { name, form, layout }.into());
        Ok(self.parts.len() - 1)
    }

    /// Whether a state so far may have had a field at `path`.
    pub(crate) fn has_field(&self, path: &[Step]) -> bool {
        self.parts.iter().any(|part| {
            let inside = match (part.form, path) {
                _ if part.name.is_empty() => path,
                (_, [first, ..]) if *first != Step::Name(part.name) => return false,
                (Form::Value, [_, rest @ ..]) | (_, [_, Step::Item(_), rest @ ..]) => rest,
                _ => return path.len() == 1,
            };
            part.layout.at(inside).is_some() || matches!(part.layout.kind, Kind::Bytes)
        })
    }
}

#[cold]
fn about(name: &str, why: String) -> String {
    if name.is_empty() { format!("the state: {why}") } else { format!("`{name}`: {why}") }
}
