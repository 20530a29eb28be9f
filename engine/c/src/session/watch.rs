//! The library's half of `retick diagnose`: finds a field of a report in the game's own memory.
//!
//! `RETICK_WATCH` has a line each for the folder that the recording goes to, a tick, and a machine or
//! nothing. Two lines follow for each of up to four fields: its path, and the id of the entity in that
//! path or nothing. The game then pauses for a debugger at each state of that tick and of the one before.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use retick_record::Tick;

use crate::Result;
use crate::layout::{Bits, Kind, Layout};
use crate::path::{Step, parse};
use crate::state::{Form, Memory, Piece};

const MAX_FIELDS: usize = 4;
const ENDS_STEP: u64 = 1;
const IS_GUESS: u64 = 2;

/// The words of `retick_watched`: the tick, its flags, and a [`Location`] for each field.
pub(crate) type Pause = [u64; PAUSE_WORDS];
pub(crate) const PAUSE_WORDS: usize = 2 + 4 * MAX_FIELDS;

/// An address, a size, a mask of the field's bits there, and 1 if it is signed or 2 if it is a pointer.
/// All are 0 if the state has no such number.
type Location = [u64; 4];

pub(super) struct Watch {
    pub(super) folder: PathBuf,
    pub(super) tick: Tick,
    /// There are none for a machine that is not the watched one.
    fields: Vec<Field>,
}

struct Field {
    path: Vec<Step>,
    id: Option<i64>,
    /// The member that holds that id, in an array's items.
    id_member: Step,
}

impl Watch {
    /// `ids` are the paths that the game's hints give as ids.
    pub(super) fn from_environment(machine: &str, ids: &[String]) -> Result<Option<Self>> {
        static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
        let Some(text) = std::env::var_os("RETICK_WATCH") else { return Ok(None) };
        let wrong = || "RETICK_WATCH is set, and not as `retick diagnose` sets it";
        let lines = Vec::from_iter(text.to_str().ok_or_else(wrong)?.split('\n'));
        let ([folder, tick, watched], fields) = lines.split_first_chunk().ok_or_else(wrong)?;
        let tick = Tick(tick.parse().map_err(|_| wrong())?);
        // Where no machine is named, it is the first that this process records.
        let is_first = !HAS_BEGUN.swap(true, Ordering::Relaxed);
        let is_watched = if watched.is_empty() { is_first } else { *watched == machine };
        let fields = fields.as_chunks().0.iter().take(if is_watched { MAX_FIELDS } else { 0 });
        let fields = fields.map(|[path, id]| Field::new(path, id, ids)).collect::<Result<_>>()?;
        Ok(Some(Self { folder: folder.into(), tick, fields }))
    }

    /// What the debugger is told of this state, if the game is to pause at it. At the end of a step,
    /// `step` says whether that had a guessed input.
    pub(super) fn look(&self, tick: Tick, step: Option<bool>, memory: Memory<'_>) -> Option<Pause> {
        if self.fields.is_empty() || tick != self.tick && tick + 1 != self.tick {
            return None;
        }
        let mut words = [0; PAUSE_WORDS];
        words[0] = tick.0.into();
        words[1] = step.map_or(0, |is_guess| ENDS_STEP | if is_guess { IS_GUESS } else { 0 });
        for (field, found) in self.fields.iter().zip(words[2..].as_chunks_mut().0) {
            let mut position = 0;
            for piece in memory.pieces.iter().filter(|piece| piece.address != 0) {
                field.search(piece, memory, &mut position, found);
            }
        }
        Some(words)
    }
}

impl Field {
    fn new(path: &str, id: &str, ids: &[String]) -> Result<Self> {
        let (path, id) = (parse(path)?, id.parse::<i128>().ok().map(|id| id as i64));
        let hinted = ids.iter().find_map(|hint| match parse(hint).ok()?[..] {
            [ref list @ .., Step::Item(_), member] if path.starts_with(list) => Some(member),
            _ => None,
        });
        Ok(Self { path, id, id_member: hinted.unwrap_or(Step::Name("id")) })
    }

    /// `position` counts the objects of the field's list.
    fn search(
        &self,
        piece: &Piece,
        memory: Memory<'_>,
        position: &mut usize,
        found: &mut Location,
    ) {
        let (part, bytes) = (memory.part_of(piece), memory.bytes_of(piece));
        let mut place = Place { layout: &part.layout, bytes, address: piece.address };
        let path = match (part.form, &self.path[..]) {
            (_, path @ [first, ..])
                if part.name.is_empty() && part.layout.child(*first).is_some() =>
            {
                path
            }
            (_, [first, ..]) if *first != Step::Name(part.name) => return,
            (Form::Value, [_, rest @ ..]) => rest,
            (Form::Items, [_, Step::Item(Some(index)), rest @ ..]) => {
                let stride = piece.stride as usize;
                let Some(item) = self.item(place, stride, piece.item_count(), *index, true) else {
                    return;
                };
                place = Place { bytes: &item.bytes[..stride], ..item };
                rest
            }
            (Form::Objects, [_, Step::Item(Some(index)), rest @ ..]) => {
                *position += 1;
                if !self.id.map_or(*position - 1 == *index, |id| id == piece.id as i64) {
                    return;
                }
                match (&part.layout.kind, rest) {
                    (Kind::Bytes, [Step::Name("bytes"), rest @ ..]) => rest,
                    _ => rest,
                }
            }
            _ => return,
        };
        self.descend(place, path, part.form == Form::Value, found);
    }

    /// The item at `index` among `count`, or the one with the watched id if this list `is_outermost`.
    fn item<'a>(
        &self,
        first: Place<'a>,
        stride: usize,
        count: usize,
        index: usize,
        is_outermost: bool,
    ) -> Option<Place<'a>> {
        let item = |index: usize| Place {
            bytes: &first.bytes[index * stride..],
            address: first.address + index * stride,
            ..first
        };
        let member = first.layout.child(self.id_member).and_then(Layout::tag);
        let Some((member, id)) = member.zip(self.id).filter(|_| is_outermost) else {
            return (index < count).then(|| item(index));
        };
        // Unused slots may share an id, so the report's own position comes first.
        let mut items = [index].into_iter().filter(|it| *it < count).chain(0..count).map(item);
        items.find(|it| it.layout.is_present(it.bytes) && member.read(it.bytes) == id)
    }

    fn descend(&self, place: Place<'_>, path: &[Step], is_outermost: bool, found: &mut Location) {
        let (Place { layout, bytes, .. }, (address, size)) = (place, place.span());
        match (&layout.kind, path) {
            _ if !layout.is_present(bytes) => {}
            (Kind::Array(item, _), [Step::Item(Some(index)), rest @ ..]) => {
                let first = Place { layout: item, ..place };
                let item = self.item(first, item.size, layout.len(bytes), *index, is_outermost);
                item.into_iter().for_each(|item| self.descend(item, rest, false, found));
            }
            (Kind::Struct(_), [step, rest @ ..]) => {
                let own_id = (*step == Step::Name("own_id")).then_some(Step::Name("id"));
                if let Some(layout) = layout.child(*step).or_else(|| layout.child(own_id?)) {
                    self.descend(Place { layout, ..place }, rest, is_outermost, found);
                }
            }
            (Kind::Bytes, [Step::Item(Some(index))]) if *index < size => {
                *found = [(address + index) as u64, 1, 0xff, 0]
            }
            (Kind::Bytes | Kind::Array(..), [_, ..]) => {}
            // What is left of the path names a variant of a pointer or an enum.
            (kind, _) => *found = location(kind, address as u64, size).unwrap_or_default(),
        }
    }
}

/// A processor watches 1, 2, 4 or 8 bytes, and best at an address that is a multiple of that.
fn location(kind: &Kind, address: u64, size: usize) -> Option<Location> {
    let whole = || Bits::whole(size.min(8), false);
    let (Bits { shift, width, .. }, sort) = match *kind {
        Kind::Integer(bits) | Kind::Fixed(bits, _) | Kind::Enum(bits, _) => {
            (bits, bits.is_signed.into())
        }
        Kind::Bool | Kind::Float => (whole(), 0),
        Kind::Pointer | Kind::NullOrNot | Kind::Index(_) => (whole(), 2),
        _ => return None,
    };
    let aligned = [1, 2, 4, 8].map(|unit| (address - address % unit, unit));
    let mut spans = aligned.into_iter().chain([2, 4, 8].map(|unit| (address, unit)));
    let (start, unit) = spans.find(|(start, unit)| address + size as u64 <= start + unit)?;
    Some([start, unit, u64::MAX >> (64 - width) << shift << (8 * (address - start)), sort])
}

/// A value, with the copy and the address of the bytes from which its offsets count.
#[derive(Clone, Copy)]
struct Place<'a> {
    layout: &'a Layout,
    bytes: &'a [u8],
    address: usize,
}

impl Place<'_> {
    fn span(self) -> (usize, usize) {
        (self.address + self.layout.offset, self.layout.own(self.bytes).len())
    }
}
