//! Flattens the items of a list or a map, the [quick] way wherever that has proved right.

use serde::Serialize;

use super::{Buffer, Result, flatten, mismatch, quick};
use crate::schema::node::{Node, Shape};
use crate::schema::path::Segment;
use crate::schema::serializer::compounds;
use crate::schema::words::{Cursor, over_limit, sort_items};
use crate::schema::{MAX_WORDS, SchemaError, Value};

/// The quick way has at least this much room for an item, and at most twice as much.
const ROOM: usize = 96;
/// When the quick way has been of no use, so many items do not try it.
const REST: usize = 15;

pub(super) struct ListFlattener<'a> {
    node: &'a Node,
    item: &'a Node,
    out: &'a mut Buffer,
    /// Where the length goes.
    start: usize,
    /// Where the words end. Those of `out` beyond that are room for the quick way.
    end: usize,
    count: usize,
    /// Where a map's latest key is.
    key_start: usize,
    /// The first item that tries the quick way again.
    next_try: usize,
    /// Whether the items are sorted at the end.
    pub(super) is_sorted: bool,
}

/// Whether its items are keyed or sorted, so that each must lie whole among the words.
fn is_map_or_set(node: &Node) -> bool {
    !matches!(node.shape, Shape::List { order, .. } if !order.is_set())
}

impl<'a> ListFlattener<'a> {
    /// `item` is the node of the list's items, or of the map's values.
    #[inline]
    pub(super) fn new(node: &'a Node, item: &'a Node, out: &'a mut Buffer) -> Self {
        let start = out.words.len();
        out.words.push(0);
        out.reorderings += u32::from(is_map_or_set(node));
        let is_sorted = node.is_sorted();
        Self {
            node,
            item,
            out,
            start,
            end: start + 1,
            count: 0,
            key_start: 0,
            next_try: 0,
            is_sorted,
        }
    }

    #[inline(always)]
    pub(super) fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let mut print = None;
        if self.count >= self.next_try {
            if self.out.words.len() < self.end + ROOM {
                self.make_room()?;
            }
            match quick::flatten(self.item, value, &mut self.out.words[self.end..]) {
                Some((len, print)) if print.is_proved() => {
                    (self.end, self.count) = (self.end + len, self.count + 1);
                    return Ok(());
                }
                tried => print = tried.map(|(_, print)| print),
            }
        }
        self.checked(value, print)
    }

    #[inline(never)]
    fn make_room(&mut self) -> Result {
        // A value that is far too large is not walked to its end.
        if self.end > MAX_WORDS {
            return Err(over_limit());
        }
        // Doubling would leave a large state's buffers half empty.
        let words = &mut self.out.words;
        if words.capacity() < self.end + 2 * ROOM {
            words.reserve_exact(self.end / 8 + 4 * ROOM);
        }
        words.resize(self.end + 2 * ROOM, 0);
        Ok(())
    }

    #[inline(never)]
    fn checked<T: Serialize + ?Sized>(
        &mut self,
        value: &T,
        print: Option<quick::Fingerprint>,
    ) -> Result {
        self.out.words.truncate(self.end);
        let detours = self.out.detours;
        flatten(self.item, value, self.out).map_err(|error| error.inside(self.segment()))?;
        match print {
            Some(print) if self.out.detours == detours => print.prove(),
            _ if self.count >= self.next_try => self.next_try = self.count + 1 + REST,
            _ => {}
        }
        (self.end, self.count) = (self.out.words.len(), self.count + 1);
        Ok(())
    }

    pub(super) fn key<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let Shape::Map { key, .. } = &self.node.shape else { return Err(mismatch("a map")) };
        self.key_start = self.end;
        let room = self.out.words.get_mut(self.end..).unwrap_or_default();
        let tried = quick::flatten(key, value, room);
        if let Some((len, _)) = tried.filter(|(_, print)| print.is_proved()) {
            self.end += len;
            return Ok(());
        }
        self.out.words.truncate(self.end);
        let detours = self.out.detours;
        flatten(key, value, self.out)?;
        tried.filter(|_| self.out.detours == detours).into_iter().for_each(|(_, own)| own.prove());
        self.end = self.out.words.len();
        Ok(())
    }

    #[cold]
    fn segment(&self) -> Segment {
        let Shape::Map { key, .. } = &self.node.shape else { return Segment::Index(self.count) };
        let key = Value::read(key, &mut Cursor::new(&self.out.words[self.key_start..]));
        Segment::Name(key.key_text())
    }

    #[inline]
    pub(super) fn finish(self) -> Result {
        if self.count > MAX_WORDS {
            return Err(over_limit());
        }
        self.out.words.truncate(self.end);
        self.out.words[self.start] = self.count as i64;
        if is_map_or_set(self.node) {
            self.out.reorderings -= 1;
            self.out.detour();
            if self.count > 1 && self.is_sorted {
                sort_items(self.node, &mut self.out.words[self.start..]);
            }
        }
        Ok(())
    }
}

compounds!(lists for ListFlattener<'_> => Result<(), SchemaError>: item, finish);
