//! Reads types from a program's DWARF.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use gimli::{AttributeValue, DwAt, EndianSlice, RunTimeEndian, UnitOffset};

use super::types::{Kind, Member, Role, Type};

pub(super) type Bytes<'a> = EndianSlice<'a, RunTimeEndian>;
type Entry<'u, 'a> = gimli::DebuggingInformationEntry<'u, 'u, Bytes<'a>>;

/// How deep types and typedefs may nest.
const MAX_DEPTH: usize = 128;
/// How many members one type may have, with those of the types inside it.
const MAX_MEMBERS: u64 = 1_000_000;

/// An entry: the position of its unit, and its own in that.
type Id = (usize, UnitOffset);

/// A namespace or a type that lies outside all functions.
struct Scoped {
    /// With its namespaces and classes. An anonymous type has the name of its scope, and `::`.
    name: String,
    is_public: bool,
}

pub(super) struct Types<'a> {
    dwarf: gimli::Dwarf<Bytes<'a>>,
    units: Vec<gimli::Unit<Bytes<'a>>>,
    is_cpp: Vec<bool>,
    scoped: HashMap<Id, Scoped>,
    /// The first definition of each name. A typedef's is apart, since C lets it share one with a struct.
    definitions: HashMap<(String, bool), Id>,
    /// With the count of their members.
    known: HashMap<Id, (Type, u64)>,
    members: u64,
}

fn number(entry: &Entry<'_, '_>, name: DwAt) -> Result<Option<u64>> {
    Ok(entry.attr(name)?.and_then(|it| it.udata_value()))
}

fn has(entry: &Entry<'_, '_>, name: DwAt) -> Result<bool> {
    Ok(entry.attr(name)?.is_some())
}

fn is_public(entry: &Entry<'_, '_>, is_in_class: bool) -> Result<bool> {
    Ok(match entry.attr_value(gimli::DW_AT_accessibility)? {
        Some(AttributeValue::Accessibility(access)) => access == gimli::DW_ACCESS_public,
        _ => !is_in_class,
    })
}

impl<'a> Types<'a> {
    pub(super) fn new(dwarf: gimli::Dwarf<Bytes<'a>>) -> Result<Self> {
        let (mut headers, mut units) = (dwarf.units(), Vec::new());
        while let Some(header) = headers.next()? {
            units.push(dwarf.unit(header)?);
        }
        let mut this = Self {
            dwarf,
            is_cpp: vec![false; units.len()],
            units,
            scoped: HashMap::new(),
            definitions: HashMap::new(),
            known: HashMap::new(),
            members: 0,
        };
        (0..this.units.len()).try_for_each(|unit| this.index(unit))?;
        Ok(this)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.definitions.is_empty()
    }

    fn name(&self, unit: usize, entry: &Entry<'_, 'a>) -> Result<String> {
        let Some(name) = entry.attr_value(gimli::DW_AT_name)? else { return Ok(String::new()) };
        Ok(self.dwarf.attr_string(&self.units[unit], name)?.to_string_lossy().into_owned())
    }

    fn index(&mut self, unit: usize) -> Result<()> {
        let mut entries = self.units[unit].entries();
        let Some((_, root)) = entries.next_dfs()? else { return Ok(()) };
        let language = match root.attr_value(gimli::DW_AT_language)? {
            Some(AttributeValue::Language(language)) => {
                language.static_string().unwrap_or_default()
            }
            _ => "",
        };
        // The library's own types would only get in the way.
        if language == "DW_LANG_Rust" {
            return Ok(());
        }
        let is_cpp = language.contains("plus_plus");
        self.is_cpp[unit] = is_cpp;
        // For each open entry that is a scope: its prefix, whether it is public, and whether it is a class.
        let mut scopes = vec![Some((String::new(), true, false))];
        while let Some((step, entry)) = entries.next_dfs()? {
            scopes.truncate(scopes.len().saturating_add_signed(step - 1));
            ensure!(scopes.len() <= 8 * MAX_DEPTH, "its entries nest too deeply");
            let (tag, outer) = (entry.tag(), scopes.last().cloned().flatten());
            let is_type = matches!(
                tag,
                gimli::DW_TAG_structure_type
                    | gimli::DW_TAG_class_type
                    | gimli::DW_TAG_union_type
                    | gimli::DW_TAG_enumeration_type
                    | gimli::DW_TAG_typedef
            );
            let outer = outer.filter(|_| is_type || tag == gimli::DW_TAG_namespace);
            let Some((prefix, is_outer_public, is_in_class)) = outer else {
                scopes.push(None);
                continue;
            };
            let own = self.name(unit, entry)?;
            let (name, id) = (format!("{prefix}{own}"), (unit, entry.offset()));
            // Compilers differ in whether they say that a nested type is private, so it is taken to be.
            let is_public = is_outer_public && is_public(entry, is_in_class)?;
            if is_type && !own.is_empty() && !has(entry, gimli::DW_AT_declaration)? {
                self.definitions.entry((name.clone(), tag == gimli::DW_TAG_typedef)).or_insert(id);
            }
            let inner = if is_cpp && !own.is_empty() { format!("{name}::") } else { prefix };
            let is_reachable = is_public && (!is_cpp || !is_type || !own.is_empty());
            scopes.push(Some((inner, is_reachable, tag == gimli::DW_TAG_class_type)));
            self.scoped.insert(id, Scoped { name, is_public });
        }
        Ok(())
    }

    /// The type that C or C++ code calls `name`. The `struct` or the namespaces may be left out.
    pub(super) fn find(&mut self, name: &str) -> Result<Type> {
        let keywords = ["struct ", "class ", "union ", "enum "];
        let tag = keywords.iter().find_map(|keyword| name.strip_prefix(keyword));
        let bare = tag.unwrap_or(name).trim();
        let exact = |is_typedef| self.definitions.get(&(bare.to_owned(), is_typedef)).copied();
        let id = match exact(tag.is_none()).or(exact(false)) {
            Some(id) => id,
            None => {
                let suffix = format!("::{bare}");
                let mut all = Vec::from_iter(
                    self.definitions.iter().filter(|((it, _), _)| it.ends_with(&suffix)),
                );
                all.sort();
                match all[..] {
                    [(_, &id)] => id,
                    [] => bail!(
                        "the program has no such type. A compiler leaves out a type that no code uses"
                    ),
                    [((one, _), _), ((other, _), _), ..] => bail!("it may be {one} or {other}"),
                }
            }
        };
        self.members = 0;
        self.read(id, 0)
    }

    /// The entry that an attribute refers to.
    fn target(&self, unit: usize, entry: &Entry<'_, 'a>) -> Result<Option<Id>> {
        Ok(match entry.attr_value(gimli::DW_AT_type)? {
            Some(AttributeValue::UnitRef(offset)) => Some((unit, offset)),
            Some(AttributeValue::DebugInfoRef(offset)) => {
                let starts = |it: &gimli::Unit<_>| it.header.offset() <= offset.into();
                let unit = self.units.partition_point(starts).saturating_sub(1);
                offset.to_unit_offset(&self.units[unit].header).map(|offset| (unit, offset))
            }
            _ => None,
        })
    }

    fn read(&mut self, id: Id, depth: usize) -> Result<Type> {
        ensure!(depth < MAX_DEPTH, "it nests more than {MAX_DEPTH} deep");
        let before = self.members;
        let (found, members) = match self.known.get(&id) {
            Some(known) => known.clone(),
            None => (self.read_anew(id, depth + 1)?, self.members - before),
        };
        self.members = before + members;
        ensure!(self.members <= MAX_MEMBERS, "it has more than {MAX_MEMBERS} members");
        self.known.insert(id, (found.clone(), members));
        Ok(found)
    }

    fn read_or_opaque(&mut self, id: Option<Id>, depth: usize) -> Result<Type> {
        id.map_or(Ok(Type::new(0, Kind::Opaque(UNDEFINED))), |id| self.read(id, depth))
    }

    fn children(&self, (unit, offset): Id) -> Result<Vec<(gimli::DwTag, Id)>> {
        let mut tree = self.units[unit].entries_tree(Some(offset))?;
        let (mut children, mut all) = (tree.root()?.children(), Vec::new());
        while let Some(child) = children.next()? {
            all.push((child.entry().tag(), (unit, child.entry().offset())));
        }
        Ok(all)
    }

    fn entry(&self, (unit, offset): Id) -> Result<Entry<'_, 'a>> {
        self.units[unit].entry(offset).context("an entry is missing")
    }

    fn read_anew(&mut self, id: Id, depth: usize) -> Result<Type> {
        let entry = self.entry(id)?;
        let (tag, own, target) =
            (entry.tag(), self.name(id.0, &entry)?, self.target(id.0, &entry)?);
        let word = u64::from(self.units[id.0].header.address_size());
        let size = number(&entry, gimli::DW_AT_byte_size)?.unwrap_or(word);
        let scoped = self.scoped.get(&id).filter(|_| !own.is_empty());
        let (name, is_public) =
            scoped.map_or((own.clone(), false), |it| (it.name.clone(), it.is_public));
        let kind = match tag {
            gimli::DW_TAG_base_type => base_kind(&entry, &own, size)?,
            gimli::DW_TAG_pointer_type => {
                match target.map(|it| self.is_function(it)).transpose()? {
                    Some(true) => Kind::Function,
                    _ => Kind::Pointer,
                }
            }
            gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => Kind::Reference,
            gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type => {
                return self.read_or_opaque(target, depth);
            }
            gimli::DW_TAG_typedef => {
                let mut named = self.read_or_opaque(target, depth)?;
                if named.spelling.is_none() && is_public {
                    named.spelling = Some(name);
                }
                named.aliases.push(own);
                return Ok(named);
            }
            gimli::DW_TAG_array_type => return self.array(id, target, depth),
            _ if has(&entry, gimli::DW_AT_declaration)? => {
                return self.read_or_opaque(self.definitions.get(&(name, false)).copied(), depth);
            }
            gimli::DW_TAG_enumeration_type => self.enumeration(id)?,
            _ if name.starts_with("std::") && own.starts_with("array<") => {
                let children = self.children(id)?;
                let item =
                    children.iter().find(|(tag, _)| *tag == gimli::DW_TAG_template_type_parameter);
                let item = item.map(|(_, it)| self.target(id.0, &self.entry(*it)?)).transpose()?;
                let item = self.read_or_opaque(item.flatten(), depth)?;
                let count = size.checked_div(item.size).unwrap_or(0);
                return Ok(Type::new(size, Kind::Array(item.into(), count)));
            }
            _ if name.starts_with("std::")
                && !own.starts_with("pair<")
                && !own.starts_with("__pair_base<") =>
            {
                Kind::Opaque(
                    "a type of the standard library; hand over what it holds, as with RETICK_ITEMS",
                )
            }
            gimli::DW_TAG_union_type => Kind::Union(self.members(id, depth)?),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type => {
                Kind::Struct(self.members(id, depth)?)
            }
            _ => Kind::Opaque("no table can describe its type"),
        };
        let keyword = match kind {
            _ if self.is_cpp[id.0] => "",
            Kind::Enum(_) => "enum ",
            Kind::Union(_) => "union ",
            _ => "struct ",
        };
        let is_spelt = is_public && !name.contains("(anonymous") && !name.contains("<unnamed");
        Ok(Type { spelling: is_spelt.then(|| format!("{keyword}{name}")), ..Type::new(size, kind) })
    }

    fn is_function(&self, mut id: Id) -> Result<bool> {
        for _ in 0..MAX_DEPTH {
            let entry = self.entry(id)?;
            match (entry.tag(), self.target(id.0, &entry)?) {
                (gimli::DW_TAG_typedef, Some(target)) => id = target,
                (tag, _) => return Ok(tag == gimli::DW_TAG_subroutine_type),
            }
        }
        Ok(false)
    }

    fn array(&mut self, id: Id, item: Option<Id>, depth: usize) -> Result<Type> {
        let mut array = self.read_or_opaque(item, depth)?;
        let is_vector = has(&self.entry(id)?, gimli::DW_AT_GNU_vector)?;
        let dimensions = self.children(id)?;
        ensure!(depth + dimensions.len() < MAX_DEPTH, "it nests more than {MAX_DEPTH} deep");
        for (_, dimension) in dimensions.into_iter().rev() {
            let entry = self.entry(dimension)?;
            let last = number(&entry, gimli::DW_AT_upper_bound)?.map(|last| last.wrapping_add(1));
            let count = number(&entry, gimli::DW_AT_count)?.or(last).unwrap_or(0);
            array = Type::new(array.size.saturating_mul(count), Kind::Array(array.into(), count));
        }
        let vector = Kind::Opaque("a SIMD vector; RETICK_BYTES records it");
        Ok(if is_vector { Type::new(array.size, vector) } else { array })
    }

    /// One whose constants no table can name is an integer.
    fn enumeration(&self, id: Id) -> Result<Kind> {
        let Some(scoped) = self.scoped.get(&id).filter(|it| it.is_public) else {
            return Ok(Kind::Signed);
        };
        let prefix = match scoped.name.trim_end_matches("::") {
            name if self.is_cpp[id.0] && !name.is_empty() => format!("{name}::"),
            _ => String::new(),
        };
        let constants =
            self.children(id)?.into_iter().filter(|(tag, _)| *tag == gimli::DW_TAG_enumerator);
        let names =
            constants.map(|(_, it)| Ok(format!("{prefix}{}", self.name(id.0, &self.entry(it)?)?)));
        Ok(Kind::Enum(names.collect::<Result<_>>()?))
    }

    fn members(&mut self, id: Id, depth: usize) -> Result<Rc<[Member]>> {
        let (is_in_class, mut members) =
            (self.entry(id)?.tag() == gimli::DW_TAG_class_type, Vec::new());
        for (tag, child) in self.children(id)? {
            let entry = self.entry(child)?;
            let role = match tag {
                gimli::DW_TAG_inheritance if has(&entry, gimli::DW_AT_virtuality)? => {
                    Role::VirtualBase
                }
                gimli::DW_TAG_inheritance => Role::Base,
                // A static member is a declaration, and a vtable's pointer is artificial.
                gimli::DW_TAG_member
                    if !has(&entry, gimli::DW_AT_declaration)?
                        && !has(&entry, gimli::DW_AT_artificial)? =>
                {
                    Role::Field
                }
                _ => continue,
            };
            let bytes = number(&entry, gimli::DW_AT_data_member_location)?.unwrap_or(0);
            let bit_offset =
                number(&entry, gimli::DW_AT_data_bit_offset)?.unwrap_or(bytes.saturating_mul(8));
            let (name, bits) = (self.name(id.0, &entry)?, number(&entry, gimli::DW_AT_bit_size)?);
            let (is_public, target) = (is_public(&entry, is_in_class)?, self.target(id.0, &entry)?);
            self.members += 1;
            let of = self.read_or_opaque(target, depth)?;
            members.push(Member { name, of, bit_offset, bits, is_public, role });
        }
        Ok(members.into())
    }
}

const UNDEFINED: &str = "the debug information lacks its type; add gcc's -femit-class-debug-always or clang's -fstandalone-debug";

fn base_kind(entry: &Entry<'_, '_>, name: &str, size: u64) -> Result<Kind> {
    let Some(AttributeValue::Encoding(encoding)) = entry.attr_value(gimli::DW_AT_encoding)? else {
        return Ok(Kind::Opaque("no table can describe its type"));
    };
    Ok(match (encoding, size) {
        _ if name == "char" => Kind::Char,
        (gimli::DW_ATE_boolean, ..=8) => Kind::Bool,
        (gimli::DW_ATE_float, 4 | 8) => Kind::Float,
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, ..=8) => Kind::Signed,
        (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF, ..=8) => {
            Kind::Unsigned
        }
        _ => Kind::Opaque("a number of an unusual kind or size; RETICK_BYTES records it"),
    })
}
