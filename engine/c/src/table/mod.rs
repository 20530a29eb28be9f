//! Runs a table's function, and turns its entries into a layout.
//!
//! Nothing in a table is trusted: a layout that comes of it lies wholly inside its type.

mod blank;
mod coverage;
mod described;
mod entry;
mod members;

use std::cell::Cell;

use blank::Blank;
use coverage::Coverage;
pub(crate) use described::Described;
pub(crate) use entry::{Entry, EntryKind};
use members::{Dependence, Members};

use retick_record::internal::schema::intern;

use crate::Result;
use crate::layout::{Kind, Layout, Region};
use crate::path::unqualified;

/// The most that a type may have, and a state.
pub(crate) const MAX_BYTES: usize = 64 << 20;
/// How deep tables may refer to others.
const MAX_DEPTH: usize = 16;

/// The header's `retick_type`.
pub(crate) type Type = Option<extern "C" fn(&mut Table)>;

/// What a table's function has told so far.
pub(crate) struct Table {
    depth: usize,
    name: String,
    form: Form,
    blank: Blank,
    coverage: Coverage,
    members: Members,
    /// These wait for the end, so that entries may come in any order.
    dependences: Vec<(String, String, Dependence)>,
    error: Option<String>,
}

enum Form {
    Unknown,
    Struct,
    Enum(Vec<(i64, &'static str)>),
    Plain(EntryKind),
}

pub(crate) fn describe(table: Type) -> Result<Described> {
    describe_at(0, table)
}

fn describe_at(depth: usize, table: Type) -> Result<Described> {
    let Some(fill) = table else { return Ok(Described::Bytes) };
    if depth > MAX_DEPTH {
        return Err(format!("tables may nest {MAX_DEPTH} deep"));
    }
    let mut table = Table {
        depth,
        name: String::new(),
        form: Form::Unknown,
        blank: Blank::default(),
        coverage: Coverage::default(),
        members: Members::new(0),
        dependences: Vec::new(),
        error: None,
    };
    fill(&mut table);
    let name = table.name.clone();
    table.finish().map_err(|why| format!("the table of `{name}` is wrong: {why}"))
}

fn about(member: &str) -> impl Fn(String) -> String {
    move |why| if member.is_empty() { why } else { format!("`{member}`: {why}") }
}

impl Table {
    /// The first error counts.
    pub(crate) fn fail(&mut self, error: String) {
        self.error.get_or_insert(error);
    }

    pub(crate) fn be_plain(&mut self, kind: EntryKind) {
        self.form = Form::Plain(kind);
    }

    /// Begins a struct, and gives its blank object.
    pub(crate) fn open(&mut self, name: &str, size: usize) -> Result<*const Cell<u8>> {
        name.clone_into(&mut self.name);
        if size > MAX_BYTES {
            return Err(format!("it has {size} bytes, and a type may have 64 MiB"));
        }
        (self.form, self.blank, self.members) =
            (Form::Struct, Blank::new(size), Members::new(size));
        Ok(self.blank.bytes().as_ptr())
    }

    pub(crate) fn add(&mut self, entry: &Entry<'_>, table: Type) -> Result {
        self.take(entry, table).map_err(about(entry.member))
    }

    fn take(&mut self, entry: &Entry<'_>, table: Type) -> Result {
        let Entry { kind, member, address, size, number, other } = *entry;
        let mut depend = |how| self.dependences.push((member.to_owned(), other.to_owned(), how));
        match (kind, &mut self.form) {
            (EntryKind::Enum, _) => {
                (self.name, self.form) = (member.into(), Form::Enum(Vec::new()))
            }
            (EntryKind::Name, Form::Enum(names)) => {
                names.push((number, intern(unqualified(member))))
            }
            (EntryKind::Name, _) => return Err("a name belongs in a RETICK_ENUM".into()),
            (EntryKind::Whole, _) => self.coverage.alignment = Some(number as usize),
            (EntryKind::Mask, _) => {
                self.coverage.mask = Some(self.blank.bytes().iter().map(Cell::get).collect())
            }
            (EntryKind::Count, _) => depend(Dependence::Count),
            (EntryKind::When, _) => depend(Dependence::Presence(Some(number))),
            (EntryKind::If, _) => depend(Dependence::Presence(None)),
            (EntryKind::Index, _) => {
                let count = usize::try_from(number).map_err(|_| "its count is negative")?;
                let name = intern(unqualified(other));
                self.members.get_mut(member)?.kind =
                    Kind::Index(Region { name, address, stride: size, count });
            }
            _ => return self.place(entry, table),
        }
        Ok(())
    }

    /// Takes an entry that stands for some of the type's bytes.
    fn place(&mut self, entry: &Entry<'_>, table: Type) -> Result {
        let Entry { kind, member, address, size, number, .. } = *entry;
        let offset = self.blank.offset_of(address, size)?;
        let (mut covered, depth) = (offset..offset + size, self.depth + 1);
        let layout = match kind {
            EntryKind::Skip => None,
            EntryKind::Field | EntryKind::Base => Some(describe_at(depth, table)?.of_size(size)?),
            EntryKind::Array => {
                let stride = usize::try_from(number).ok().filter(|it| (1..=size).contains(it));
                let stride = stride.filter(|it| size % it == 0).ok_or("it is no array")?;
                // The first item is for other entries to cover.
                covered.start += stride;
                let item = Layout::new(stride, Kind::Undescribed);
                Some(Layout::new(size, Kind::Array(item.into(), None)))
            }
            _ => Some(Described::Plain(kind, number).of_size(size)?),
        };
        self.coverage.note_size(size);
        self.coverage.add(8 * covered.start..8 * covered.end, member);
        match layout.map(|layout| layout.moved(offset)) {
            Some(base) if kind == EntryKind::Base => self.members.inherit(member, base),
            Some(layout) => self.members.add(member, layout),
            None => Ok(()),
        }
    }

    /// Takes one reading of a bit field, and says whether it needs another.
    pub(crate) fn add_bits(&mut self, entry: &Entry<'_>, table: Type) -> Result<bool> {
        let mut add = || {
            let Some((offset, bits)) = self.blank.find_bits(entry.number)? else { return Ok(true) };
            let (start, end) = (bits.shift as usize, (bits.shift + bits.width) as usize);
            self.coverage.add(8 * offset + start..8 * offset + end, entry.member);
            if entry.kind != EntryKind::Skip {
                let kind = describe_at(self.depth + 1, table)?.of_bits(bits)?;
                self.members.add(entry.member, Layout::new(end.div_ceil(8), kind).moved(offset))?;
            }
            Ok(false)
        };
        add().map_err(about(entry.member))
    }

    fn finish(mut self) -> Result<Described> {
        self.error.map_or(Ok(()), Err)?;
        match self.form {
            Form::Unknown => Err("it is no function that the header's macros have made".into()),
            Form::Plain(kind) => Ok(Described::Plain(kind, 1)),
            Form::Enum(names) => Described::of_names(names),
            Form::Struct => {
                for (member, on, how) in &self.dependences {
                    self.members.depend(member, on, *how).map_err(about(member))?;
                }
                let layout = self.members.finish()?;
                self.coverage.check(layout.size)?;
                Ok(Described::Struct(self.name, layout))
            }
        }
    }
}
