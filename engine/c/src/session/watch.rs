//! The library's half of `retick diagnose`: finds a field of a report in the game's own memory.
//!
//! `RETICK_WATCH` has four lines: the folder that the recording goes to, a tick, the field's path,
//! and the id of the entity in that path or nothing. The game then pauses for a debugger at each
//! state of that tick and of the one before.

use std::path::PathBuf;

use retick_record::Tick;

use crate::Result;
use crate::layout::{Bits, Kind, Layout};
use crate::path::{Step, parse};
use crate::state::{Form, Memory, Piece};

const IS_END_OF_STEP: u64 = 1;
const HAD_GUESS: u64 = 2;
const IS_SIGNED: u64 = 4;
const IS_NOT_PLAIN: u64 = 8;

pub(super) struct Watch {
    pub(super) folder: PathBuf,
    pub(super) tick: Tick,
    path: Vec<Step>,
    id: Option<i64>,
    /// The member that holds that id, in an array's items.
    id_member: Step,
}

/// Where the field is. An address is 0 if the state lacks what it is for.
#[derive(Default)]
struct Found {
    field: (usize, usize),
    /// The outermost item or object that holds it, or else the struct.
    holder: (usize, usize),
    flags: u64,
}

impl Watch {
    /// `ids` are the paths that the game's hints give as ids.
    pub(super) fn from_environment(ids: &[String]) -> Result<Option<Self>> {
        let Some(text) = std::env::var_os("RETICK_WATCH") else { return Ok(None) };
        let wrong = || "RETICK_WATCH must have a folder, a tick, a field and an id, a line each";
        let mut lines = text.to_str().ok_or_else(wrong)?.lines();
        let folder = lines.next().filter(|folder| !folder.is_empty()).ok_or_else(wrong)?.into();
        let tick = Tick(lines.next().and_then(|it| it.trim().parse().ok()).ok_or_else(wrong)?);
        let path = parse(lines.next().ok_or_else(wrong)?)?;
        let id = lines.next().and_then(|id| id.trim().parse::<i128>().ok()).map(|id| id as i64);
        let hinted = ids.iter().find_map(|hint| match parse(hint).ok()?[..] {
            [ref list @ .., Step::Item(_), member] if path.starts_with(list) => Some(member),
            _ => None,
        });
        Ok(Some(Self { folder, tick, path, id, id_member: hinted.unwrap_or(Step::Name("id")) }))
    }

    /// The words of `retick_watched` for this state, if the game is to pause at it. At the end of a
    /// step, `step` says whether that had a guessed input.
    pub(super) fn look(
        &self,
        tick: Tick,
        step: Option<bool>,
        memory: Memory<'_>,
    ) -> Option<[u64; 6]> {
        if tick != self.tick && tick + 1 != self.tick {
            return None;
        }
        let (mut found, mut position) = (Found::default(), 0);
        for piece in memory.pieces.iter().filter(|piece| piece.address != 0) {
            self.search(piece, memory, &mut position, &mut found);
        }
        let Found { field, holder, flags } = found;
        let step =
            step.map_or(0, |had_guess| IS_END_OF_STEP | if had_guess { HAD_GUESS } else { 0 });
        let [address, size, holder, holder_size] =
            [field.0, field.1, holder.0, holder.1].map(|it| it as u64);
        Some([tick.0.into(), address, size, holder, holder_size, flags | step])
    }

    /// `position` counts the objects of the field's list.
    fn search(&self, piece: &Piece, memory: Memory<'_>, position: &mut usize, found: &mut Found) {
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
        if part.form != Form::Value || matches!(part.layout.kind, Kind::Struct(_)) {
            found.holder = place.span();
        }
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

    fn descend(&self, place: Place<'_>, path: &[Step], is_outermost: bool, found: &mut Found) {
        let (Place { layout, bytes, .. }, (address, size)) = (place, place.span());
        match (&layout.kind, path) {
            _ if !layout.is_present(bytes) => {}
            (Kind::Array(item, _), [Step::Item(Some(index)), rest @ ..]) => {
                let first = Place { layout: item, ..place };
                let item = self.item(first, item.size, layout.len(bytes), *index, is_outermost);
                if is_outermost && matches!(first.layout.kind, Kind::Struct(_)) {
                    found.holder = item.map(Place::span).unwrap_or_default();
                }
                item.into_iter().for_each(|item| self.descend(item, rest, false, found));
            }
            (Kind::Struct(_), [step, rest @ ..]) => {
                let own_id = (*step == Step::Name("own_id")).then_some(Step::Name("id"));
                if let Some(layout) = layout.child(*step).or_else(|| layout.child(own_id?)) {
                    self.descend(Place { layout, ..place }, rest, is_outermost, found);
                }
            }
            (Kind::Bytes, [Step::Item(Some(index))]) if *index < size => {
                found.field = (address + index, 1)
            }
            (Kind::Bytes | Kind::Array(..), [_, ..]) => {}
            // What is left of the path names a variant of a pointer or an enum.
            (kind, _) => (found.field, found.flags) = ((address, size), flags(kind, size)),
        }
    }
}

fn flags(kind: &Kind, size: usize) -> u64 {
    match *kind {
        Kind::Integer(bits) | Kind::Fixed(bits, _) | Kind::Enum(bits, _) => {
            let Bits { width, is_signed, .. } = bits;
            let is_whole = width as usize == 8 * size && size.is_power_of_two();
            (if is_signed { IS_SIGNED } else { 0 }) | if is_whole { 0 } else { IS_NOT_PLAIN }
        }
        Kind::Bool | Kind::Float => 0,
        _ => IS_NOT_PLAIN,
    }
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
