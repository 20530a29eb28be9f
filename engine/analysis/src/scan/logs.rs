//! Holds a desync among imported logs to what logs can show.

use crate::prose::logs;
use crate::report::{Desync, DesyncKind, Mechanism};
use crate::sim::Tick;

impl Desync {
    /// Takes the place of what a judge has said of recordings, which lack no tick and no input.
    pub(super) fn allow_for_logs(&mut self) {
        match self.kind {
            // A log that begins on tick 1 may well differ from the start.
            DesyncKind::Start if self.tick > Tick(1) && self.mechanism.is_none() => {
                (self.kind, self.mechanism) = (DesyncKind::Step, Some(Mechanism::BetweenSamples));
                self.evidence = logs::between_samples(self.last_equal, self.tick);
            }
            DesyncKind::Unrecorded => self.mechanism = Some(Mechanism::Unlogged),
            DesyncKind::Unrepeatable if !self.evidence.contains(logs::UNLESS_MORE_INPUTS) => {
                self.say(logs::UNLESS_MORE_INPUTS);
            }
            _ => {}
        }
    }

    /// Takes back that anything was seen to be equal before it. Doing so twice changes nothing.
    pub(super) fn allow_for_rounding(&mut self) {
        match self.kind {
            _ if self.evidence.contains(logs::ROUNDED) => {}
            DesyncKind::Step => self.evidence = logs::ROUNDED.to_owned(),
            DesyncKind::Inputs | DesyncKind::Unrecorded => self.say(logs::ROUNDED),
            _ => return,
        }
        (self.starts_equal, self.last_equal) = (false, None);
    }
}
