//! The quick way to flatten a list's item: without a look at the schema.
//!
//! The compiler reduces an item to a row of stores and a fingerprint of what serde said: the kinds,
//! field names and variants, but none of the numbers. The first item with a new fingerprint goes
//! the checked way. If that took no detour, the quick way is right for all with that fingerprint.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::ser::{self, Impossible, Serializer};

use crate::math::access::{MARKER, UNKNOWN};
use crate::schema::node::{Node, Scalar};
use crate::schema::serializer::{compound_variants, compounds, scalars};

/// The fingerprints that have proved right. One that is pushed out is merely proved again.
static PROVED: [AtomicU64; 1 << 12] = [const { AtomicU64::new(0) }; 1 << 12];

/// What serde said of one value, and which node of which schema it is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::schema) struct Fingerprint(u64);

impl Fingerprint {
    #[inline]
    fn place(self) -> &'static AtomicU64 {
        &PROVED[(self.0 >> 52) as usize]
    }

    #[inline]
    pub(super) fn is_proved(self) -> bool {
        self.place().load(Relaxed) == self.0
    }

    pub(super) fn prove(self) {
        self.place().store(self.0, Relaxed);
    }
}

/// Writes a value to the start of `room`, and gives its length. It gives up on maps, on lists whose
/// items are not alike, and when the room is used up.
#[inline(always)]
pub(in crate::schema) fn flatten<T: Serialize + ?Sized>(
    node: &Node,
    value: &T,
    room: &mut [i64],
) -> Option<(usize, Fingerprint)> {
    let mut quick = Quick { room, len: 0, print: node.serial.0 };
    value.serialize(&mut quick).ok()?;
    // An empty place of `PROVED` holds 0.
    Some((quick.len, Fingerprint(quick.print | 1)))
}

/// The `u8` that `item` is. Nothing reads the fingerprint, so the compiler leaves only the copy.
#[inline(always)]
pub(super) fn byte(item: impl Serialize) -> u8 {
    let mut room = [0];
    _ = item.serialize(&mut Quick { room: &mut room, len: 0, print: 0 });
    room[0] as u8
}

/// How many words a value may have to get a [`digest`].
const MAX_DIGESTED: usize = 32;

/// A hash of a small value, which is the same on every machine. It is odd, and less than 2³¹.
#[inline]
pub(crate) fn digest<T: Serialize + ?Sized>(value: &T) -> u32 {
    let mut room = [0; MAX_DIGESTED];
    let mut quick = Quick { room: &mut room, len: 0, print: 0 };
    let Ok(len) = value.serialize(&mut quick).map(|()| quick.len) else { return UNKNOWN };
    let mix = |hash: u64, &word: &i64| {
        (hash.rotate_left(29) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    (room[..len].iter().fold(len as u64, mix) >> 33) as u32 | 1
}

#[derive(Debug, thiserror::Error)]
#[error("the value must go the checked way")]
struct GivenUp;

impl ser::Error for GivenUp {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

type Attempt<T = ()> = Result<T, GivenUp>;

/// What serde may say, besides numbers.
#[derive(Clone, Copy)]
enum SerdeEvent {
    Signed128 = 1,
    Unsigned128,
    Text,
    Bytes,
    None,
    Some,
    Unit,
    Newtype,
    Variant,
    List,
    Tuple,
    Struct,
    End,
}

struct Quick<'a> {
    room: &'a mut [i64],
    len: usize,
    print: u64,
}

impl Quick<'_> {
    #[inline(always)]
    fn mix(&mut self, fact: u64) {
        // Spread, so that it cannot make up for a name's address. As a rule that is a constant.
        let fact = fact.wrapping_mul(0xd6e8_feb8_6659_fd93);
        self.print = self.print.wrapping_add(fact).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    #[inline(always)]
    fn say(&mut self, said: SerdeEvent) -> &mut Self {
        self.mix(said as u64);
        self
    }

    /// A name goes by where it is. Two copies of one only cost a second proof.
    #[inline(always)]
    fn name(&mut self, name: &'static str) {
        let length = (name.len() as u64).wrapping_mul(0xa076_1d64_78bd_642f);
        self.print = self.print.wrapping_add(name.as_ptr().addr() as u64).wrapping_add(length);
    }

    #[inline(always)]
    fn word(&mut self, word: i64) -> Attempt {
        *self.room.get_mut(self.len).ok_or(GivenUp)? = word;
        self.len += 1;
        Ok(())
    }

    #[inline(always)]
    fn scalar(&mut self, kind: Scalar, size: usize, word: i64) -> Attempt {
        let is_signed = kind == Scalar::Signed;
        self.mix(16 + 14 * (kind.family() as u64 + 1) + size as u64 + 5 * u64::from(is_signed));
        self.word(word)
    }

    fn wide(&mut self, value: u128) -> Attempt {
        self.word(value as i64).and_then(|()| self.word((value >> 64) as i64))
    }

    fn bytes(&mut self, bytes: &[u8]) -> Attempt {
        self.word(bytes.len() as i64)?;
        crate::schema::words::packed(bytes).try_for_each(|word| self.word(word))
    }

    #[inline(always)]
    fn variant(&mut self, index: u32, name: &'static str) -> Attempt<&mut Self> {
        self.name(name);
        self.say(SerdeEvent::Variant).mix(index.into());
        self.word(index.into()).map(|()| self)
    }

    #[inline(always)]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Attempt {
        value.serialize(self)
    }

    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Attempt {
        self.name(name);
        value.serialize(self)
    }

    #[inline(always)]
    fn close(&mut self) -> Attempt {
        self.say(SerdeEvent::End);
        Ok(())
    }
}

impl<'a, 'b> Serializer for &'a mut Quick<'b> {
    type Ok = ();
    type Error = GivenUp;
    type SerializeSeq = QuickList<'a, 'b>;
    type SerializeMap = Impossible<(), GivenUp>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalars!(scalar);
    compound_variants!(#[inline]);

    fn serialize_i128(self, value: i128) -> Attempt {
        self.say(SerdeEvent::Signed128).wide(value as u128)
    }

    fn serialize_u128(self, value: u128) -> Attempt {
        self.say(SerdeEvent::Unsigned128).wide(value)
    }

    fn serialize_str(self, text: &str) -> Attempt {
        self.say(SerdeEvent::Text).bytes(text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Attempt {
        self.say(SerdeEvent::Bytes).bytes(bytes)
    }

    #[inline]
    fn serialize_none(self) -> Attempt {
        self.say(SerdeEvent::None).word(0)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Attempt {
        self.say(SerdeEvent::Some).word(1)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Attempt {
        self.say(SerdeEvent::Unit);
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Attempt {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Attempt {
        self.variant(index, name)?.serialize_unit()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Attempt {
        // Only the checked way knows which field a value is.
        if name == MARKER {
            return Err(GivenUp);
        }
        self.name(name);
        self.say(SerdeEvent::Newtype);
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Attempt {
        value.serialize(self.variant(index, name)?)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Attempt<QuickList<'a, 'b>> {
        self.say(SerdeEvent::List).word(0)?;
        Ok(QuickList { length_at: self.len - 1, before: self.print, count: 0, quick: self })
    }

    fn serialize_map(self, _: Option<usize>) -> Attempt<Self::SerializeMap> {
        Err(GivenUp)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Attempt<Self> {
        Ok(self.say(SerdeEvent::Tuple))
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Attempt<Self> {
        Ok(self.say(SerdeEvent::Struct))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// A list inside the item. Its fingerprint is that of one of its items, so its length is no part.
struct QuickList<'a, 'b> {
    quick: &'a mut Quick<'b>,
    length_at: usize,
    before: u64,
    count: usize,
}

impl ser::SerializeSeq for QuickList<'_, '_> {
    type Ok = ();
    type Error = GivenUp;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Attempt {
        let last = std::mem::replace(&mut self.quick.print, self.before);
        value.serialize(&mut *self.quick)?;
        self.count += 1;
        // Items without words take no room, so their count is held to it too.
        let fits = self.count <= self.quick.room.len();
        (fits && (self.count == 1 || self.quick.print == last)).then_some(()).ok_or(GivenUp)
    }

    #[inline]
    fn end(self) -> Attempt {
        self.quick.say(SerdeEvent::End).room[self.length_at] = self.count as i64;
        Ok(())
    }
}

compounds!(tuples for &mut Quick<'_> => Result<(), GivenUp>: element, close);
compounds!(structs for &mut Quick<'_> => Result<(), GivenUp>: field, close);
