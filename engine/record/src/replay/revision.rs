//! Learnt schemas as they grow during a recording, and the way from each to the match's own.

use serde::{Deserialize, Serialize};

use super::bytes::{Budget, Malformed};
use super::codec::MAX_CHUNK_WORDS;
use super::{Chunk, Header};
use crate::schema::{Flat, Schema, Widening};

/// The schemas that hold from here on, in place of the header's. Each holds all earlier values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    /// The header's schemas are number 0. A chunk names its number, so that it is never read
    /// by other schemas when its own were lost.
    #[doc(hidden)]
    pub number: u32,
    #[doc(hidden)]
    pub state: Schema,
    #[doc(hidden)]
    pub input: Schema,
}

impl PartialEq for Revision {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number && self.state.is(&other.state) && self.input.is(&other.input)
    }
}

impl Revision {
    #[doc(hidden)]
    pub fn first(header: &Header) -> Self {
        Self { number: 0, state: header.state.clone(), input: header.input.clone() }
    }

    /// For states and for inputs, the way to the schemas of `wider`.
    pub(crate) fn widenings(&self, wider: &Self) -> [Widening; 2] {
        [Widening::new(&self.state, &wider.state), Widening::new(&self.input, &wider.input)]
    }

    /// Lays the values of a chunk of this revision out by the schemas of `header`.
    /// An outline has only inputs.
    pub(super) fn widen(
        &self,
        chunk: &mut Chunk,
        header: &Header,
        is_outline: bool,
    ) -> Result<(), Malformed> {
        let [states, inputs] = self.widenings(&Self::first(header));
        if states.keeps_words() && inputs.keeps_words() {
            return Ok(());
        }
        let mut budget = Budget(2 * MAX_CHUNK_WORDS);
        let mut widen = |widening: &Widening, value: &mut Flat| {
            widening.apply(value)?;
            budget.spend(value.len())
        };
        let mut commands =
            chunk.versions.iter_mut().flat_map(|version| &mut version.commands.inputs);
        commands.try_for_each(|command| widen(&inputs, &mut command.input))?;
        chunk.screens.iter_mut().try_for_each(|screen| widen(&inputs, &mut screen.input))?;
        if !is_outline {
            chunk.snapshots.iter_mut().try_for_each(|given| widen(&states, &mut given.state))?;
            let mut stepped = chunk.versions.iter_mut().flat_map(|version| version.states_mut());
            stepped.try_for_each(|state| widen(&states, state))?;
        }
        Ok(())
    }
}
