//! Which parts of a state the engine's clients simulated. The rest has only the server's word.

use std::collections::BTreeSet;

use crate::schema::{Path, Schema};
use crate::sim::{Entity, InputSeq, PlayerId, Scope, ShotId};

#[derive(Default)]
pub(crate) struct Predicted {
    is_everything: bool,
    /// One entity of each sort.
    sorts: BTreeSet<Entity>,
}

impl Predicted {
    pub(crate) fn add(&mut self, scope: &Scope) {
        let player = PlayerId::new(0);
        let shot = ShotId::new(player, InputSeq(0));
        let sort = |entity: &Entity| match *entity {
            Entity::World => Entity::World,
            Entity::Player(_) => player.into(),
            Entity::Shot(_) => shot.into(),
            Entity::Other { list, .. } => Entity::Other { list, id: 0 },
        };
        match scope {
            Scope::All => self.is_everything = true,
            Scope::Own { also, .. } => {
                self.sorts.extend(also.iter().map(sort).chain([player.into(), shot.into()]));
            }
            Scope::Aim(_) => {}
        }
    }

    /// The parts of the state that none of `clients` ever simulated.
    pub(crate) fn by_none<'a>(
        clients: impl Iterator<Item = &'a Self> + Clone,
        schema: &Schema,
    ) -> Vec<Path> {
        let mut sorts: BTreeSet<_> = clients.clone().flat_map(|it| &it.sorts).copied().collect();
        // The world is compared as a whole, and so not at all if a client lacks a field of it.
        let is_world_known = !schema.has_private_world();
        sorts.retain(|&sort| sort != Entity::World || is_world_known);
        let mut parts = schema.parts_without(&sorts);
        if { clients }.any(|client| client.is_everything) {
            let entity_lists = schema.parts_without(&[Entity::World].into());
            parts.retain(|part| !is_world_known && !entity_lists.contains(part));
        }
        parts
    }
}
