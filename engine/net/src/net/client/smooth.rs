//! Smooths the prediction for drawing: it blends between ticks, and eases corrections in.
//!
//! After a correction the wrong prediction is simulated on for a moment, and the
//! picture fades from it to the right one. That works for any game and every
//! predicted entity, and does not slow motion down as fading from a still would.

use super::predict::PredictedTick;
use crate::math::Fx;
use crate::replay::VersionId;
use crate::schema::{Flat, Schema, SchemaError};
use crate::sim::{Commands, Model, Past, Scope, Simulation, Tick};

/// A correction is eased in over this fraction of a second.
const FADES_PER_SECOND: u32 = 10;

pub(super) struct Smoothed {
    pub(super) version: VersionId,
    pub(super) tick: Tick,
    pub(super) scope: Scope,
    /// What is drawn for this tick, and what was for the one before.
    latest: Flat,
    earlier: Flat,
    /// The wrong prediction, and for how many more ticks it shows.
    ghost: Option<(Flat, u32)>,
    fade_ticks: u32,
}

impl Smoothed {
    pub(super) fn new(tip: &PredictedTick, tick_rate: u32) -> Self {
        Self {
            version: tip.id,
            tick: tip.tick,
            scope: tip.scope.clone(),
            latest: tip.state.clone(),
            earlier: tip.state.clone(),
            ghost: None,
            fade_ticks: tick_rate / FADES_PER_SECOND,
        }
    }

    /// A rollback has replaced the latest prediction. Nothing jumps until the next tick.
    pub(super) fn correct(&mut self, schema: &Schema, tip: &PredictedTick) {
        let old = schema.splice(&tip.state, &self.latest, &tip.scope.shared_with(&self.scope));
        self.ghost = (old != tip.state).then(|| (old.clone(), self.fade_ticks));
        self.latest = schema.blend(&tip.state, &old, Fx::ONE);
        (self.version, self.tick, self.scope) = (tip.id, tip.tick, tip.scope.clone());
    }

    /// One more tick has been predicted, by `commands`.
    pub(super) fn advance<G: Simulation>(
        &mut self,
        model: &Model<G>,
        tip: &PredictedTick,
        commands: impl FnOnce() -> Commands<G::Input>,
        base: &Flat,
        past: &Past<G::State>,
    ) -> Result<(), SchemaError> {
        self.earlier = std::mem::replace(&mut self.latest, tip.state.clone());
        if let Some((ghost, left @ 2..)) = self.ghost.take() {
            let start = model.state.splice(base, &ghost, &tip.scope.shared_with(&self.scope));
            let typed = &mut model.state.restore(&start)?;
            let (ghost, _) =
                model.advance(typed, &start, tip.tick, &commands(), &tip.scope, past)?;
            let weight = Fx::ratio(left as i32 - 1, self.fade_ticks as i32);
            self.latest = model.state.blend(&tip.state, &ghost, weight);
            self.ghost = Some((ghost, left - 1));
        }
        (self.version, self.tick, self.scope) = (tip.id, tip.tick, tip.scope.clone());
        Ok(())
    }

    /// `world` with the predicted entities in it, `lag` of a tick before their latest place.
    pub(super) fn over(&self, schema: &Schema, world: &Flat, lag: Fx) -> Flat {
        schema.splice(world, &schema.blend(&self.latest, &self.earlier, lag), &self.scope)
    }
}
