//! What the pointers of a state can point to.

use super::memory::{Form, Memory};
use crate::layout::{Kind, Layout, Region};

/// The objects of one state, and its arrays of structs, by their addresses.
#[derive(Default)]
pub(super) struct Targets {
    all: Vec<Target>,
    /// The names that regions have had, which keep their positions.
    pub(super) names: Vec<&'static str>,
}

struct Target {
    region: Region,
    /// An object's id. The items of an array go by their index.
    first: u64,
    /// The position of the region's name.
    number: u32,
}

impl Targets {
    pub(super) fn gather(&mut self, memory: Memory<'_>) {
        self.all.clear();
        for piece in memory.pieces {
            let (part, address) = (memory.part_of(piece), piece.address);
            let region = |stride, count| Region { name: part.name, address, stride, count };
            match (part.form, &part.layout.kind) {
                (Form::Objects, _) => self.add(region(1, (address != 0).into()), piece.id),
                (Form::Items, Kind::Struct(_)) => {
                    self.add(region(part.layout.size, piece.item_count()), 0);
                }
                (Form::Items, _) => {}
                (Form::Value, _) => self.add_arrays(&part.layout, address),
            }
        }
        self.all.sort_by_key(|target| target.region.address);
    }

    fn add_arrays(&mut self, layout: &Layout, start: usize) {
        for (name, member) in layout.members().iter().filter(|it| it.1.conditions.is_empty()) {
            match &member.kind {
                Kind::Array(item, _) if matches!(item.kind, Kind::Struct(_)) => {
                    let (address, stride) = (start + member.offset, item.size);
                    self.add(Region { name, address, stride, count: member.size / stride }, 0);
                }
                _ => self.add_arrays(member, start),
            }
        }
    }

    fn add(&mut self, region: Region, first: u64) {
        let last = self.all.last().filter(|last| std::ptr::eq(last.region.name, region.name));
        let number = last.map(|last| last.number).unwrap_or_else(|| {
            self.names.iter().position(|name| *name == region.name).unwrap_or_else(|| {
                self.names.push(region.name);
                self.names.len() - 1
            }) as u32
        });
        self.all.extend((region.count > 0).then_some(Target { region, first, number }));
    }

    /// The list or array in which `address` is an item: its number and name, and the id or index.
    pub(super) fn find(&self, address: usize) -> Option<(u32, &'static str, u64)> {
        let after = self.all.partition_point(|target| target.region.address <= address);
        let Target { region, first, number } = self.all[..after].last()?;
        Some((*number, region.name, first + region.index_of(address)? as u64))
    }
}
