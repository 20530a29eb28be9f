//! Finds what a server kept from a client, by setting the client's snapshot against the true state.

use std::collections::BTreeMap;

use super::{Sight, Track};
use crate::replay::{Chunk, Peer, ReplayError};
use crate::schema::{Flat, Schema};
use crate::sim::{Entity, Visibility};

/// Why a client did not have an entity as the server had it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Withheld {
    /// It was missing: hidden from the player, or new and not yet sent.
    Missing,
    /// Its private fields were empty.
    Private,
    /// Its latest changes had not fitted the client's budget.
    Deferred,
}

impl Withheld {
    pub(super) fn between(
        schema: &Schema,
        truth: &Flat,
        snapshot: &Flat,
    ) -> BTreeMap<Entity, Self> {
        let why = |visibility| match visibility {
            Some(Visibility::Hidden) => Self::Missing,
            Some(_) => Self::Private,
            None => Self::Deferred,
        };
        schema
            .withheld(truth, snapshot)
            .into_iter()
            .map(|(entity, how)| (entity, why(how)))
            .collect()
    }

    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Missing => "was hidden from it",
            Self::Private => "has private fields that it does not know",
            Self::Deferred => "had changes that did not fit its bandwidth",
        }
    }
}

impl Track {
    /// Fills in what `server` had [withheld](Sight::withheld) from a sight of this client.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn find_withheld(
        &mut self,
        sight: &mut Sight,
        server: &mut Self,
    ) -> Result<(), ReplayError> {
        let (Peer::Client(_), true) =
            (self.timeline().peer(), self.timeline().header().is_of_simulation())
        else {
            return Ok(());
        };
        let base = match sight.version {
            Some(id) => {
                self.find((sight.tick, sight.tick), |chunk: &Chunk| chunk.version(id)?.snapshot)?
            }
            None => Some(sight.tick),
        };
        if let Some(base) = base
            && let Some((truth, snapshot)) = server.state(base)?.zip(self.snapshot(base)?)
        {
            sight.withheld = Withheld::between(&self.timeline().header().state, &truth, &snapshot);
        }
        Ok(())
    }
}
