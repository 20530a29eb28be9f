//! Plants a desync, by changing one field of the state on one tick.

use super::Tick;
use crate::schema::{Data, Flat, Path, Schema};

/// Changes one field each time that its machine has stepped one tick.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Tamper {
    pub tick: Tick,
    pub path: Path,
    pub has_fired: bool,
}

impl Tamper {
    pub fn new(tick: Tick, path: Path) -> Self {
        Self { tick, path, has_fired: false }
    }

    /// Changes `state`, and gives it as a value if it did. A field that is
    /// missing, or would overflow, is left alone.
    pub fn apply_all<S: Data>(
        tampers: &mut [Self],
        schema: &Schema,
        tick: Tick,
        state: &mut Flat,
    ) -> Option<S> {
        let apply = |tamper: &mut Self| {
            let changed = schema.nudge(state, &tamper.path).ok()?;
            let typed = schema.restore(&changed).ok()?;
            (*state, tamper.has_fired) = (changed, true);
            Some(typed)
        };
        tampers.iter_mut().filter(|tamper| tamper.tick == tick).filter_map(apply).last()
    }
}
