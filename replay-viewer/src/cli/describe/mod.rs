//! `retick describe`: the tables of a program's types, from its debug information.

mod dwarf;
mod tables;
mod types;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};
use gimli::{DwarfSections, EndianSlice, RunTimeEndian};
use object::{Object, ObjectKind, ObjectSection};
use retick::cli::{Status, print, warn};
use retick::internal::replay::shown;
use retick::internal::schema::printable;

use super::Outcome;
use dwarf::Types;
use tables::Tables;

const MAX_BYTES: u64 = 4 << 30;

#[derive(clap::Args)]
pub(super) struct Describe {
    /// A program or a shared library that was compiled with -g
    program: PathBuf,
    /// A struct, class, union or enum, such as `mobj_t`, `struct unit` or `game::Ship`
    #[arg(required = true, value_name = "TYPE")]
    types: Vec<String>,
    /// A typedef that is a fixed-point number, and its fraction bits, as in `fixed_t=16`
    #[arg(long, value_name = "TYPE=BITS", value_parser = fixed)]
    fixed: Vec<(String, u8)>,
}

fn fixed(text: &str) -> Result<(String, u8), &'static str> {
    let parts =
        text.split_once('=').and_then(|(name, bits)| Some((name.into(), bits.parse().ok()?)));
    parts.filter(|(_, bits)| *bits <= 64).ok_or("give a typedef and 0 to 64 bits, as in fixed_t=16")
}

impl Describe {
    pub(super) fn run(self) -> Outcome {
        let tables =
            self.tables().with_context(|| format!("cannot describe {}", shown(&self.program)))?;
        let lines = Vec::from_iter(tables.text.lines().map(printable));
        print(format_args!(
            "/* Written by `retick describe`. Include it after retick.h and the types. */\n{}",
            lines.join("\n")
        ))?;
        let mut reasons: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for (member, why) in tables.left_out {
            reasons.entry(format!("left out ({why})")).or_default().push(member);
        }
        let pointers =
            "a pointer is not followed, so hand over what these point to, if it is state";
        let texts = "compared as text, up to the first 0";
        let others = [(pointers.to_owned(), tables.pointers), (texts.to_owned(), tables.texts)];
        for (what, members) in reasons.into_iter().chain(others).filter(|(_, all)| !all.is_empty())
        {
            warn(format_args!("{what}: {}", printable(&members.join(", "))));
        }
        Ok(Status::Success)
    }

    fn tables(&self) -> anyhow::Result<Tables> {
        let about = std::fs::metadata(&self.program)?;
        ensure!(about.is_file() && about.len() <= MAX_BYTES, "it is not a file of at most 4 GiB");
        let bytes = std::fs::read(&self.program)?;
        let file =
            object::File::parse(&*bytes).context("it is not a program or a shared library")?;
        ensure!(
            file.kind() != ObjectKind::Relocatable,
            "it is an object file; give the linked program"
        );
        let sections = DwarfSections::load(|id| {
            file.section_by_name(id.name()).map_or(Ok(Cow::default()), |it| it.uncompressed_data())
        })?;
        let endian =
            if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let types = Types::new(sections.borrow(|section| EndianSlice::new(section, endian)));
        let mut types = types.context("its debug information is damaged")?;
        if types.is_empty() {
            bail!(
                "it has no types in DWARF. Compile it with -g and without -gsplit-dwarf, and do not strip \
                 it. On macOS, give the file inside its .dSYM. For MSVC, write the tables by hand"
            );
        }
        let mut tables = Tables::default();
        tables.fixed.extend(self.fixed.iter().cloned());
        for name in &self.types {
            let none = || {
                anyhow!(
                    "only a struct, class, union or enum that code outside it can name has a table"
                )
            };
            let written = types.find(name).and_then(|found| tables.table(&found).ok_or_else(none));
            written.with_context(|| format!("the type `{}`", printable(name)))?;
        }
        if let Some((name, _)) = self.fixed.iter().find(|(name, _)| !tables.aliases.contains(name))
        {
            bail!("no member of those types is a `{}`, which --fixed names", printable(name));
        }
        Ok(tables)
    }
}
