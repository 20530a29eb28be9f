//! Writes types as the tables of `retick.h`, and lists what those leave out.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::types::{Kind, Member, Role, Type};

const UNION: &str = "a union; say with RETICK_WHEN which member is in use";

#[derive(Default)]
pub(super) struct Tables {
    /// The typedefs that are fixed-point numbers, with their fraction bits.
    pub(super) fixed: HashMap<String, u8>,
    /// The tables, each after those that it uses.
    pub(super) text: String,
    /// Each member that is not recorded, and why not.
    pub(super) left_out: Vec<(String, &'static str)>,
    pub(super) pointers: Vec<String>,
    pub(super) texts: Vec<String>,
    /// The typedefs of integers that were met, by which `fixed` is checked.
    pub(super) aliases: HashSet<String>,
    /// The name of each type's table, by the type's spelling or by an enum's first constant.
    names: HashMap<String, String>,
    taken: HashSet<String>,
}

/// The table that is being written.
#[derive(Default)]
struct Table {
    owner: String,
    lines: Vec<String>,
    is_part: bool,
    has_offsets: bool,
}

/// A member, from the start of the table's type.
#[derive(Clone)]
struct Spot {
    path: String,
    offset: u64,
    /// Whether the table's code may name it.
    is_public: bool,
}

impl Spot {
    fn member(&self, member: &Member) -> Self {
        let dot = if self.path.is_empty() || member.name.is_empty() { "" } else { "." };
        Self {
            path: format!("{}{dot}{}", self.path, member.name),
            offset: self.offset.saturating_add(member.bit_offset / 8),
            is_public: self.is_public && member.is_public,
        }
    }
}

impl Tables {
    /// The name of the table of `of`, which is written if it is new. `None` if it can have none.
    pub(super) fn table(&mut self, of: &Type) -> Option<String> {
        let key = match &of.kind {
            Kind::Enum(constants) => constants.first()?,
            Kind::Struct(_) | Kind::Union(_) => of.spelling.as_ref()?,
            _ => return None,
        };
        if let Some(name) = self.names.get(key) {
            return Some(name.clone());
        }
        let title = of.aliases.first().or(of.spelling.as_ref()).unwrap_or(key);
        let name = self.new_name(title);
        self.names.insert(key.clone(), name.clone());
        let mut table = Table { owner: title.clone(), ..Table::default() };
        let opening = if let Kind::Enum(constants) = &of.kind {
            table.lines.extend(constants.iter().map(|it| format!("RETICK_NAME({it})")));
            format!("RETICK_ENUM({name})")
        } else {
            self.members(&mut table, &Spot { path: String::new(), offset: 0, is_public: true }, of);
            table.lines.extend(table.has_offsets.then(|| format!("RETICK_SIZE({})", of.size)));
            format!("RETICK_{}({name}, {key})", if table.is_part { "PART" } else { "STRUCT" })
        };
        _ = write!(self.text, "\n{opening}\n");
        table.lines.iter().for_each(|line| _ = writeln!(self.text, "    {line}"));
        self.text += "RETICK_END\n";
        Some(name)
    }

    /// `unit_table` for `struct unit` or `unit_t`, and `game_Ship_table` for `game::Ship`.
    fn new_name(&mut self, title: &str) -> String {
        let words = title.split(|it: char| !it.is_alphanumeric() && it != '_');
        let words = words.filter(|word| !["", "struct", "union", "enum"].contains(word));
        let stem = Vec::from_iter(words).join("_");
        let stem = stem.strip_suffix("_t").unwrap_or(&stem);
        let numbered = (2..).map(|number| format!("{stem}_{number}_table"));
        let mut names = [format!("{stem}_table")].into_iter().chain(numbered);
        names.find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }

    fn members(&mut self, table: &mut Table, at: &Spot, of: &Type) {
        match &of.kind {
            Kind::Struct(members) => members.iter().for_each(|it| self.member(table, at, it)),
            Kind::Union(members) => {
                // Where every member sets every bit in the same way, any one stands for all.
                let is_address = |it: &Member| matches!(it.of.kind, Kind::Pointer | Kind::Function);
                let is_uniform = of.is_dense() || members.iter().all(is_address);
                for (position, member) in members.iter().enumerate() {
                    match is_uniform {
                        true if position == 0 => self.member(table, at, member),
                        true => table.skip_member(at, member),
                        false => self.variant(table, at, member),
                    }
                }
            }
            _ => {}
        }
    }

    /// Skips a member of a union, and shows in a comment how to record it.
    fn variant(&mut self, table: &mut Table, at: &Spot, member: &Member) {
        let (spot, first) = (at.member(member), table.lines.len());
        let told = (self.left_out.len(), self.pointers.len(), self.texts.len());
        self.member(table, at, member);
        self.left_out.truncate(told.0);
        self.pointers.truncate(told.1);
        self.texts.truncate(told.2);
        let entries = table.lines.split_off(first).join(" ").replace("/*", "(").replace("*/", ")");
        table.skip_member(at, member);
        if !member.name.is_empty() {
            table.lines.push(format!("/* or: RETICK_WHEN({}, tag, VALUE) {entries} */", spot.path));
        }
        self.leave_out(table, &spot, UNION);
    }

    fn member(&mut self, table: &mut Table, outer: &Spot, member: &Member) {
        let at = outer.member(member);
        let is_own_base = member.role == Role::Base && at.is_public && at.path.is_empty();
        match &member.of.kind {
            _ if member.role == Role::VirtualBase => {
                table.is_part = true;
                let path = member.of.spelling.clone().unwrap_or_default();
                self.leave_out(table, &Spot { path, ..at }, "a virtual base class");
            }
            Kind::Struct(members) if member.role == Role::Base && members.is_empty() => {}
            _ if member.bits.is_some() && !at.is_public => {
                table.skip_member(outer, member);
                self.leave_out(
                    table,
                    &at,
                    "a private bit field; make the table a friend, and use RETICK_BITS",
                );
            }
            _ if member.bits.is_some() => table.lines.push(match self.table(&member.of) {
                Some(names) => format!("RETICK_ENUM_BITS({}, {names})", at.path),
                None => format!("RETICK_BITS({})", at.path),
            }),
            _ if is_own_base && let Some(base) = self.table(&member.of) => {
                let spelling = member.of.spelling.as_deref().unwrap_or_default();
                table.lines.push(format!("RETICK_BASE({base}, {spelling})"));
            }
            Kind::Struct(_) | Kind::Union(_) if member.name.is_empty() => {
                self.members(table, &at, &member.of)
            }
            _ => self.value(table, &at, &member.of),
        }
    }

    fn value(&mut self, table: &mut Table, at: &Spot, of: &Type) {
        let Spot { path, offset, is_public } = at;
        self.aliases.extend(of.aliases.iter().cloned());
        let fraction = of.aliases.iter().find_map(|alias| self.fixed.get(alias)).map(u8::to_string);
        let (entry, plain, more) = match &of.kind {
            Kind::Signed if fraction.is_some() => ("FIXED", "retick_int", fraction),
            Kind::Unsigned if fraction.is_some() => ("UFIXED", "retick_uint", fraction),
            Kind::Signed | Kind::Char => ("INT", "retick_int", None),
            Kind::Unsigned => ("UINT", "retick_uint", None),
            Kind::Bool => ("BOOL", "retick_bool", None),
            Kind::Float => ("FLOAT", "retick_float", None),
            Kind::Pointer | Kind::Function => {
                self.pointers.push(table.name_of(at));
                let is_data = matches!(of.kind, Kind::Pointer);
                (if is_data { "POINTER" } else { "NULL_OR_NOT" }, "retick_pointer", None)
            }
            Kind::Array(_, 0) => {
                table.is_part = true;
                return self.leave_out(
                    table,
                    at,
                    "an array without a size; hand it over with RETICK_ITEMS",
                );
            }
            Kind::Array(item, _) if matches!(item.kind, Kind::Char) && item.aliases.is_empty() => {
                self.texts.push(table.name_of(at));
                ("TEXT", "retick_text", None)
            }
            Kind::Array(item, count) if !matches!(item.kind, Kind::Opaque(_)) => {
                table.has_offsets |= !is_public;
                table.lines.push(match is_public {
                    true => format!("RETICK_ARRAY({path})"),
                    false => format!("RETICK_ARRAY_AT(\"{path}\", {offset}, {}, {count})", of.size),
                });
                return self.value(table, &Spot { path: format!("{path}[0]"), ..at.clone() }, item);
            }
            Kind::Enum(_) | Kind::Struct(_) | Kind::Union(_) => match self.table(of) {
                Some(name) => ("FIELD", "", Some(name)),
                None if matches!(of.kind, Kind::Enum(_)) => ("INT", "retick_int", None),
                None => return self.members(table, at, of),
            },
            Kind::Reference => {
                table.skip(&Spot { is_public: false, ..at.clone() }, of.size);
                return self.leave_out(table, at, "a reference");
            }
            Kind::Array(item, _) => {
                return self.value(table, at, &Type { size: of.size, ..Type::clone(item) });
            }
            Kind::Opaque(why) => {
                table.skip(at, of.size);
                return self.leave_out(table, at, why);
            }
        };
        table.has_offsets |= !is_public;
        table.lines.push(match (is_public, more) {
            (true, Some(more)) => format!("RETICK_{entry}({path}, {more})"),
            (true, None) => format!("RETICK_{entry}({path})"),
            (false, more) => {
                let kind = more.filter(|_| plain.is_empty()).unwrap_or(plain.to_owned());
                format!("RETICK_AT(\"{path}\", {offset}, {}, {kind})", of.size)
            }
        });
    }

    fn leave_out(&mut self, table: &mut Table, at: &Spot, why: &'static str) {
        if why != UNION {
            table.lines.push(format!("/* {} is left out: {why}. */", at.path));
        }
        self.left_out.push((table.name_of(at), why));
    }
}

impl Table {
    fn name_of(&self, at: &Spot) -> String {
        let owner = self.owner.split_once(' ').filter(|_| !self.owner.contains('<'));
        let dot = if at.path.is_empty() { "" } else { "." };
        format!("{}{dot}{}", owner.map_or(&*self.owner, |(_, tag)| tag), at.path)
    }

    fn skip(&mut self, at: &Spot, size: u64) {
        self.has_offsets |= !at.is_public || at.path.is_empty();
        self.lines.push(match at.is_public && !at.path.is_empty() {
            true => format!("RETICK_SKIP({})", at.path),
            false => format!("RETICK_SKIP_AT({}, {size})", at.offset),
        });
    }

    fn skip_member(&mut self, outer: &Spot, member: &Member) {
        let at = outer.member(member);
        match (&member.of.kind, member.bits) {
            (_, Some(_)) if at.is_public => {
                self.lines.push(format!("RETICK_SKIP_BITS({})", at.path))
            }
            (_, Some(bits)) => {
                self.skip(&at, (member.bit_offset % 8).saturating_add(bits).div_ceil(8))
            }
            (Kind::Struct(inner) | Kind::Union(inner), _) if member.name.is_empty() => {
                inner.iter().for_each(|it| self.skip_member(&at, it));
            }
            _ => self.skip(&at, member.of.size),
        }
    }
}
