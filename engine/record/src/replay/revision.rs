//! Learnt schemas as they grow during a recording, and the way from each to the match's own.

use serde::{Deserialize, Serialize};

use super::Header;
use crate::schema::{Schema, Widening};

/// The schemas that hold from here on, in place of the header's. Each holds all earlier values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    /// The header's schemas are number 0. A chunk names its number, so that it is never read
    /// by other schemas when its own were lost.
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
}
