//! Defines the events and touches that a step reports besides its state.

use serde::{Deserialize, Serialize};

use super::Entity;

/// Names an event across re-simulations and machines, so that its effect plays once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId {
    /// What it happened to.
    pub subject: Entity,
    /// Tells the subject's events apart.
    pub key: u64,
}

/// Something that happened in a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event<E> {
    /// Its name, which includes the entity that it happened to.
    pub id: EventId,
    /// The other entities that took part.
    pub others: Vec<Entity>,
    /// The game's own description.
    pub what: E,
}

impl<E> Event<E> {
    /// Adds an entity that took part.
    pub fn touching(&mut self, other: impl Into<Entity>) -> &mut Self {
        self.others.push(other.into());
        self
    }

    #[doc(hidden)]
    pub fn with<F>(&self, what: F) -> Event<F> {
        Event { id: self.id, others: self.others.clone(), what }
    }
}

/// Two entities of which one affected the other in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Touch(pub Entity, pub Entity);
