//! A planted desync.

use super::Tick;
use crate::schema::{Data, Flat, Path, Schema};

/// Changes one field each time that its machine has stepped one tick.
#[derive(Clone, Debug)]
pub(crate) struct Tamper {
    pub(crate) tick: Tick,
    pub(crate) path: Path,
    pub(crate) has_fired: bool,
}

impl Tamper {
    /// The changed state, unless this is another tick, or the field is missing or would overflow.
    pub(crate) fn apply<S: Data>(
        &mut self,
        schema: &Schema,
        tick: Tick,
        state: &Flat,
    ) -> Option<(Flat, S)> {
        if tick != self.tick {
            return None;
        }
        let changed = schema.nudge(state, &self.path).ok()?;
        let typed = schema.restore(&changed).ok()?;
        self.has_fired = true;
        Some((changed, typed))
    }
}
