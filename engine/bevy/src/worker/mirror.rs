//! The worker's copy of the world, which is the state that is recorded.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::Entity;
use serde::ser::{Serialize, SerializeStruct, Serializer};
use xxhash_rust::xxh3::xxh3_64;

use crate::batch::{KindId, Section, Slot};
use crate::catalog::Catalog;
use crate::value::{KeyMap, Token, ValueView};

pub(super) struct Mirror {
    catalog: Arc<Catalog>,
    /// By slot.
    rows: Vec<Row>,
    entities: BTreeMap<Arc<str>, Slot>,
    without_rollback: BTreeMap<Arc<str>, Slot>,
    keys: KeyMap,
    /// It decides the numbers of later entities, so it is state.
    pub(super) spawned: usize,
}

#[derive(Clone)]
struct Row {
    section: Section,
    entity: Entity,
    key_hash: u64,
    /// By kind, and empty for a component that the entity lacks.
    cells: Vec<Vec<Token>>,
}

impl Mirror {
    pub(super) fn new(catalog: Arc<Catalog>) -> Self {
        let cells = vec![Vec::new(); catalog.len()];
        let resources =
            Row { section: Section::Resources, entity: Entity::PLACEHOLDER, key_hash: 0, cells };
        Self {
            catalog,
            rows: vec![resources],
            entities: BTreeMap::new(),
            without_rollback: BTreeMap::new(),
            keys: KeyMap::default(),
            spawned: 0,
        }
    }

    pub(super) fn section(&self, slot: Slot, kind: Option<KindId>) -> Section {
        let resource = kind.filter(|_| slot == Slot::RESOURCES);
        resource.map_or(self.rows[slot.0 as usize].section, |kind| self.catalog[kind].section())
    }

    pub(super) fn cell(&self, slot: Slot, kind: KindId) -> &[Token] {
        &self.rows[slot.0 as usize].cells[kind.index()]
    }

    fn listing(&mut self, section: Section) -> &mut BTreeMap<Arc<str>, Slot> {
        if section == Section::Entities { &mut self.entities } else { &mut self.without_rollback }
    }

    /// This and the next three give a hash of the change, if there is one.
    pub(super) fn spawn(
        &mut self,
        slot: Slot,
        entity: Entity,
        key: Arc<str>,
        section: Section,
    ) -> u64 {
        let (key_hash, cells) = (xxh3_64(key.as_bytes()), vec![Vec::new(); self.catalog.len()]);
        let row = Row { section, entity, key_hash, cells };
        self.rows.resize(self.rows.len().max(slot.0 as usize + 1), row.clone());
        self.rows[slot.0 as usize] = row;
        self.listing(section).insert(key.clone(), slot);
        self.keys.insert(entity, key);
        key_hash
    }

    pub(super) fn despawn(&mut self, slot: Slot) -> u64 {
        let Row { section, entity, key_hash, .. } = self.rows[slot.0 as usize];
        if let Some(key) = self.keys.remove(&entity) {
            self.listing(section).remove(&key);
        }
        !key_hash
    }

    pub(super) fn set(&mut self, slot: Slot, kind: KindId, tokens: &[Token]) -> Option<u64> {
        let Row { key_hash, cells, .. } = &mut self.rows[slot.0 as usize];
        let cell = &mut cells[kind.index()];
        if cell == tokens {
            return None;
        }
        let hash = |tokens| ValueView { tokens, keys: &self.keys }.hash(*key_hash);
        let (new, old) = (hash(tokens), cell.iter().any(Token::is_local).then(|| hash(cell)));
        cell.clear();
        cell.extend_from_slice(tokens);
        (Some(new) != old).then_some(new)
    }

    pub(super) fn remove(&mut self, slot: Slot, kind: KindId) -> u64 {
        let row = &mut self.rows[slot.0 as usize];
        row.cells[kind.index()].clear();
        !row.key_hash
    }

    /// A hash of the types that are compared.
    pub(super) fn hash(&self) -> u64 {
        let slots = self.entities.values().chain(self.without_rollback.values());
        let rows = slots.chain([&Slot::RESOURCES]).map(|slot| &self.rows[slot.0 as usize]);
        rows.fold(self.spawned as u64, |hash, row| {
            let cells = self.catalog.kinds().zip(&row.cells);
            cells
                .filter(|((_, kind), tokens)| kind.is_compared() && !tokens.is_empty())
                .fold(hash ^ row.key_hash, |hash, (_, tokens)| self.show(tokens).hash(hash))
        })
    }

    pub(super) fn show<'a>(&'a self, tokens: &'a [Token]) -> ValueView<'a> {
        ValueView { tokens, keys: &self.keys }
    }
}

impl Serialize for Mirror {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut world = out.serialize_struct("World", 5)?;
        world.serialize_field(Section::Entities.name(), &Listing(self, &self.entities))?;
        for section in [Section::Resources, Section::Given] {
            world.serialize_field(section.name(), &Cells(self, Slot::RESOURCES, section))?;
        }
        let strays = Listing(self, &self.without_rollback);
        world.serialize_field(Section::WithoutRollback.name(), &strays)?;
        world.serialize_field("spawned", &(self.spawned as u64))?;
        world.end()
    }
}

struct Listing<'a>(&'a Mirror, &'a BTreeMap<Arc<str>, Slot>);

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(
            self.1
                .iter()
                .map(|(key, &slot)| (&**key, Cells(self.0, slot, self.0.section(slot, None)))),
        )
    }
}

struct Cells<'a>(&'a Mirror, Slot, Section);

impl Serialize for Cells<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(mirror, slot, section) = *self;
        let cells = mirror.catalog.kinds().zip(&mirror.rows[slot.0 as usize].cells);
        let own = cells.filter(|((_, kind), _)| match section {
            Section::WithoutRollback => !kind.is_resource && kind.is_compared(),
            _ => kind.section() == section,
        });
        let mut fields = out.serialize_struct("Components", own.clone().count())?;
        for ((_, kind), tokens) in own {
            fields
                .serialize_field(kind.name, &(!tokens.is_empty()).then(|| mirror.show(tokens)))?;
        }
        fields.end()
    }
}
