//! Shows copied memory to serde as the fields that its layouts name. Padding is never read, and no
//! address is shown.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::example::{Example, struct_name};
use super::memory::{Form, Memory, Part, Piece};
use super::targets::Targets;
use crate::layout::{Bits, Kind, Layout};

/// Keeps what reading a state needs, from one to the next.
#[derive(Default)]
pub(crate) struct Reader {
    targets: Targets,
    /// The pieces of the state, by their parts.
    sorted: Vec<Piece>,
}

impl Reader {
    pub(crate) fn state<'a>(&'a mut self, memory: Memory<'a>) -> impl Serialize + 'a {
        self.targets.gather(memory);
        self.sorted.clear();
        self.sorted.extend(memory.pieces);
        self.sorted.sort_by_key(|piece| piece.part);
        State { memory, pieces: &self.sorted, targets: &self.targets }
    }

    /// A state with these parts, and with every field and variant that their layouts have.
    pub(crate) fn example<'a>(&'a mut self, memory: Memory<'a>) -> impl Serialize + 'a {
        self.targets.gather(memory);
        Example { parts: memory.parts, lists: &self.targets.names }
    }

    /// A value by itself, whose pointers may lead into the last state.
    pub(crate) fn value<'a>(&'a self, layout: &'a Layout, bytes: &'a [u8]) -> impl Serialize + 'a {
        Value { layout, bytes, targets: &self.targets, depth: 0 }
    }
}

#[derive(Clone, Copy)]
struct State<'a> {
    memory: Memory<'a>,
    pieces: &'a [Piece],
    targets: &'a Targets,
}

impl<'a> State<'a> {
    fn value(&self, part: &'a Part, bytes: &'a [u8]) -> Value<'a> {
        Value { layout: &part.layout, bytes, targets: self.targets, depth: 1 }
    }
}

impl Serialize for State<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut fields = out.serialize_struct("State", 0)?;
        for pieces in self.pieces.chunk_by(|one, other| one.part == other.part) {
            let part = self.memory.part_of(&pieces[0]);
            let value = self.value(part, self.memory.bytes_of(&pieces[0]));
            match part.form {
                Form::Value if part.name.is_empty() => value.add_members(&mut fields, "")?,
                Form::Value => fields.serialize_field(part.name, &value)?,
                _ => fields.serialize_field(part.name, &List(part, State { pieces, ..*self }))?,
            }
        }
        fields.end()
    }
}

/// A part with items or objects, and the state with only that part's pieces.
struct List<'a>(&'a Part, State<'a>);

impl Serialize for List<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(part, state @ State { memory, pieces, .. }) = self;
        if part.form == Form::Items {
            let (bytes, stride) = (memory.bytes_of(&pieces[0]), pieces[0].stride.max(1) as usize);
            return match part.layout.is_byte() {
                true => out.collect_seq(bytes),
                false => out.collect_seq(bytes.chunks(stride).map(|it| state.value(part, it))),
            };
        }
        let objects = pieces.iter().filter(|piece| piece.address != 0);
        out.collect_seq(objects.map(|it| Object(it.id, state.value(part, memory.bytes_of(it)))))
    }
}

struct Object<'a>(u64, Value<'a>);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(id, value) = self;
        let mut fields = out.serialize_struct("Object", 0)?;
        fields.serialize_field("id", id)?;
        let Kind::Struct(members) = &value.layout.kind else {
            return fields.serialize_field("bytes", value).and_then(|()| fields.end());
        };
        value.add_members(&mut fields, "id")?;
        // As a rule, a member of this name is the id that the game has given.
        if let Some((_, own)) = members.iter().find(|member| member.0 == "id")
            && own.tag().is_none_or(|own| own.read(value.bytes) != *id as i64)
        {
            fields.serialize_field("own_id", &value.inner(own, value.bytes))?;
        }
        fields.end()
    }
}

#[derive(Clone, Copy)]
struct Value<'a> {
    layout: &'a Layout,
    /// Those from which its layout's offsets count.
    bytes: &'a [u8],
    targets: &'a Targets,
    depth: usize,
}

impl<'a> Value<'a> {
    #[inline]
    fn inner(&self, layout: &'a Layout, bytes: &'a [u8]) -> Self {
        Self { layout, bytes, targets: self.targets, depth: self.depth + 1 }
    }

    #[inline]
    fn add_members<S: SerializeStruct>(&self, out: &mut S, except: &str) -> Result<(), S::Error> {
        let mut members = self.layout.members().iter().filter(|member| member.0 != except);
        members.try_for_each(|(name, it)| out.serialize_field(name, &self.inner(it, self.bytes)))
    }
}

impl Serialize for Value<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.layout {
            Layout { conditions, .. } if !conditions.is_empty() => {
                self.layout.is_present(self.bytes).then_some(Present(*self)).serialize(out)
            }
            Layout { kind: Kind::Integer(bits), .. } => {
                Integer(*bits, self.layout.own(self.bytes)).serialize(out)
            }
            _ => Present(*self).serialize(out),
        }
    }
}

/// It is 64 bits wide to serde, so that builds in which it has other sizes compare.
struct Integer<'a>(Bits, &'a [u8]);

impl Serialize for Integer<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let value = self.0.read(self.1);
        if self.0.is_signed { out.serialize_i64(value) } else { out.serialize_u64(value as u64) }
    }
}

/// A value whose conditions hold.
struct Present<'a>(Value<'a>);

impl Serialize for Present<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(value @ Value { layout, bytes, targets, depth }) = self;
        let own = layout.own(bytes);
        let raw = || Bits::whole(own.len(), false).read(own) as u64;
        match &layout.kind {
            Kind::Integer(bits) => Integer(*bits, own).serialize(out),
            Kind::Fixed(bits, name) => out.serialize_newtype_struct(name, &Integer(*bits, own)),
            Kind::Enum(bits, names) => match names.binary_search_by_key(&bits.read(own), |it| it.0)
            {
                Ok(index) => out.serialize_unit_variant("Enum", index as u32, names[index].1),
                Err(_) => {
                    let (index, number) = (names.len() as u32, Integer(*bits, own));
                    out.serialize_newtype_variant("Enum", index, "unnamed", &number)
                }
            },
            Kind::Bool => out.serialize_bool(raw() != 0),
            Kind::Float if own.len() == 4 => out.serialize_f32(f32::from_bits(raw() as u32)),
            Kind::Float => out.serialize_f64(f64::from_bits(raw())),
            Kind::Text => {
                let text = own.split(|byte| *byte == 0).next().unwrap_or_default();
                match str::from_utf8(text) {
                    Ok(text) => out.serialize_str(text),
                    Err(_) => out.collect_str(&text.escape_ascii()),
                }
            }
            Kind::Bytes => out.collect_seq(own),
            Kind::Pointer => pointer(out, raw() as usize, |address| targets.find(address)),
            Kind::NullOrNot => pointer(out, raw() as usize, |_| None),
            Kind::Index(array) => pointer(out, raw() as usize, |address| {
                Some((0, array.name, array.index_of(address)? as u64))
            }),
            Kind::Array(item, _) if item.is_byte() => out.collect_seq(&own[..layout.len(bytes)]),
            Kind::Array(item, _) => {
                let starts = (0..layout.len(bytes)).map(|index| index * item.size);
                out.collect_seq(starts.map(|start| value.inner(item, &bytes[start..])))
            }
            Kind::Struct(members) => {
                let mut fields = out.serialize_struct(struct_name(*depth), members.len())?;
                value.add_members(&mut fields, "")?;
                fields.end()
            }
            Kind::Undescribed => out.serialize_unit(),
        }
    }
}

/// A pointer is an enum: `null`, `not_null`, or the name of a list with the id or index in that.
fn pointer<S: Serializer>(
    out: S,
    address: usize,
    find: impl FnOnce(usize) -> Option<(u32, &'static str, u64)>,
) -> Result<S::Ok, S::Error> {
    if address == 0 {
        return out.serialize_unit_variant("Pointer", 0, "null");
    }
    match find(address) {
        Some((list, name, id)) => out.serialize_newtype_variant("Pointer", 2 + list, name, &id),
        None => out.serialize_unit_variant("Pointer", 1, "not_null"),
    }
}
