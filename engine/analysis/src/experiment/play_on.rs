//! Carries a state from one step to the next without a load, as the machine did.

use super::step::Experiment;
use crate::record::Live;
use crate::replay::VersionId;
use crate::sim::Tick;

/// The state that the latest step has left.
#[derive(Default)]
pub(crate) struct PlayedOn(Option<(VersionId, Live)>);

impl PlayedOn {
    /// The start of `experiment` as the game has it: what its parent left, or else the game's own state 0.
    pub(crate) fn take_start(&mut self, experiment: &Experiment<'_>) -> Option<Live> {
        match self.0.take() {
            Some((id, state)) if Some(id) == experiment.version.parent => Some(state),
            _ if experiment.version.tick == Tick(1) => experiment.game.start(),
            _ => None,
        }
    }

    pub(crate) fn keep(&mut self, experiment: &Experiment<'_>, result: Live) {
        self.0 = Some((experiment.version.id, result));
    }
}
