//! Says which entities a step simulates.

use serde::{Deserialize, Serialize};

use super::{Entity, PlayerId};
use crate::schema::Selection;

/// The entities that a step simulates. What it does to any other is discarded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    /// The whole state.
    #[default]
    All,
    /// A player, their shots and some bodies near them.
    Own {
        /// The predicting player.
        player: PlayerId,
        /// The bodies, sorted.
        also: Vec<Entity>,
    },
    /// A player, of whom only the view direction is kept.
    Aim(PlayerId),
}

impl Scope {
    /// `player`, their shots, and the entities in `also`.
    pub fn own(player: PlayerId, mut also: Vec<Entity>) -> Self {
        also.sort_unstable();
        also.dedup();
        Self::Own { player, also }
    }

    /// Whether `entity` is simulated.
    #[inline(always)]
    pub fn contains(&self, entity: Entity) -> bool {
        match self {
            Self::All => true,
            Self::Own { player, also } => {
                entity.owner() == Some(*player) || also.binary_search(&entity).is_ok()
            }
            Self::Aim(player) => entity == Entity::Player(*player),
        }
    }

    /// What is in both scopes, which must be of one player and one kind.
    pub fn shared_with(&self, other: &Self) -> Self {
        match self {
            Self::Own { player, also } => {
                let also = also.iter().copied().filter(|&entity| other.contains(entity)).collect();
                Self::Own { player: *player, also }
            }
            Self::All | Self::Aim(_) => self.clone(),
        }
    }
}

impl Selection for Scope {
    #[inline(always)]
    fn contains(&self, entity: Entity) -> bool {
        self.contains(entity)
    }

    fn reaches(&self, list: u32) -> bool {
        let is_of_list =
            |entity: &Entity| matches!(*entity, Entity::Other { list: own, .. } if own == list);
        match self {
            Self::All => true,
            Self::Own { also, .. } => also.iter().any(is_of_list),
            Self::Aim(_) => false,
        }
    }

    fn aim_only(&self) -> bool {
        matches!(self, Self::Aim(_))
    }
}
