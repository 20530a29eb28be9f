//! Follows a client whose log does not show the states that the server sent it.
//!
//! Such a log may leave out a correction, or whatever else the client went by. So a wrong step
//! proves nothing. It is a misprediction once the client agrees with the server again, and a
//! suspect if it never does.

use crate::judge::client::Judged;
use crate::prose::logs;
use crate::replay::{Check, CheckResult, Header, Millis, Version};
use crate::report::{Correction, Desync, DesyncKind, Mechanism, Misprediction, Reason};
use crate::schema::{Difference, Flat};
use crate::sim::{InputSeq, Tick};

#[derive(Default)]
pub(super) struct LoggedClient {
    /// Whether a step has gone on from a state that the server sent.
    shows_snapshots: bool,
    /// The first of the latest row of wrong steps, with its fields and its reason.
    wrong: Option<(Check, Vec<Difference>, Misprediction)>,
    /// The first of those that had the server's start and inputs.
    unexplained: Option<Box<Desync>>,
}

impl LoggedClient {
    /// What `version` proves, of which a recording would prove `judged`.
    pub(super) fn weigh(&mut self, version: &Version, judged: Judged) -> Judged {
        self.shows_snapshots |= version.snapshot > Some(Tick(0));
        match judged {
            Judged::Desync(desync)
                if !self.shows_snapshots || version.commands.inputs.is_empty() =>
            {
                self.unexplained.get_or_insert(desync);
                Judged::Mispredicted(Misprediction::new(version.tick, Reason::NotLogged))
            }
            other => other,
        }
    }

    /// Takes a step, the server's state of its tick, and what the step proves. Gives the
    /// correction that must have come before it, unless the log shows its corrections itself.
    pub(super) fn follow(
        &mut self,
        header: &Header,
        version: &Version,
        truth: Option<&Flat>,
        judged: &Judged,
    ) -> Option<Correction> {
        match judged {
            Judged::Mispredicted(why) if self.wrong.is_none() => {
                let check = Check {
                    tick: version.tick,
                    at: Millis(0),
                    version: Some(version.id),
                    verdict: CheckResult::Corrected,
                    resimulated: 0,
                    applied: InputSeq(version.tick.0),
                    round_trip: None,
                };
                self.wrong =
                    Some((check, header.state.diff(truth?, version.state()?), why.clone()));
                None
            }
            Judged::Equal => {
                self.unexplained = None;
                let (check, fields, why) = self.wrong.take().filter(|_| !self.shows_snapshots)?;
                Some(Correction::new(header, &check, fields, Some(why)))
            }
            _ => None,
        }
    }

    /// The suspect, if the client went wrong for no reason before its `last` tick, and stayed so.
    pub(super) fn suspect(&mut self, last: Tick) -> Option<Desync> {
        let mut desync =
            self.unexplained.take().filter(|it| it.tick < last && !self.shows_snapshots)?;
        (desync.kind, desync.mechanism) = (DesyncKind::Unexplained, Some(Mechanism::Uncorrected));
        (desync.evidence, desync.machines) = (logs::NEVER_CORRECTED.to_owned(), Vec::new());
        Some(*desync)
    }
}
