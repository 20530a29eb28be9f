//! What the logs of peers hold otherwise than recordings do.

use super::stream::Final;
use crate::judge::lead::writes;
use crate::replay::Remark;

/// After so many ticks on which inputs differ to no effect, each log is taken to have its own alone.
const IDLE_DIFFERENCES: u32 = 8;

/// Finds out whether the logs have every player's input, or only their own machine's.
#[derive(Default)]
pub(super) struct LoggedInputs {
    idle_differences: u32,
}

impl LoggedInputs {
    /// Drops the inputs of one tick if they are not what its step went by. They would make a
    /// rollback look like a step with two results, and any desync like one of the inputs.
    pub(super) fn drop_if_local(&mut self, finals: &mut [Final]) {
        let Some((first, others)) = finals.split_first() else { return };
        let is_idle = |other: &Final| {
            let (header, runs) = (&first.header, first.run.as_ref().zip(other.run.as_ref()));
            runs.is_some_and(|(one, other)| one.other_input(other, &header.input).is_some())
                && header.state.agree(&first.state, &other.state)
        };
        let is_idle = others.iter().any(is_idle);
        self.idle_differences = self.idle_differences.saturating_add(is_idle.into());
        if is_idle || self.idle_differences >= IDLE_DIFFERENCES {
            let runs = finals.iter_mut().flat_map(|it| it.earlier.iter_mut().chain(&mut it.run));
            runs.for_each(|run| run.version.commands.inputs.clear());
        }
    }
}

/// The checksum that a log gives for the state of this tick.
pub(super) fn result_checksum(tick: &Final) -> Option<u32> {
    let mut all = writes(tick.run.as_ref().filter(|_| tick.header.imported)?).iter();
    let found = all.find(|it| it.source.0.remarks().any(|(remark, _)| remark == Remark::Checksum));
    found.map(|written| written.order)
}
