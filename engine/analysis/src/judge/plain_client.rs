//! Sets the steps of a client that only records against its server's.
//!
//! Such a game reports no touches and no scope. So a step is comparable only if its whole start
//! and all its inputs are the server's, and any other is a misprediction.

use std::collections::{BTreeMap, HashSet};

use super::client::{Judged, Recent};
use super::pair::{Premises, judge_states};
use super::run::{Run, Side};
use crate::index::track::Track;
use crate::replay::{Header, ReplayError, Version, VersionId};
use crate::report::{Desync, Misprediction, Reason};
use crate::schema::StateHash;
use crate::sim::{PlayerId, Tick};

/// A server may make up an input for one that is late. So many in a row are no such stand-ins.
const UNSENT_IN_A_ROW: u32 = 15;
/// How many different inputs of a client are told apart. With more, none is taken for unsent.
const MAX_SENT: usize = 1 << 20;

pub(crate) struct PlainJudge<'a> {
    header: &'a Header,
    me: PlayerId,
    /// Why each recent version is wrong, if it is.
    pub(crate) reasons: BTreeMap<VersionId, Misprediction>,
    furthest: Tick,
    sent: HashSet<StateHash>,
    /// The desync that began the server's latest row of inputs which were never sent.
    unsent: Option<Desync>,
}

impl<'a> PlainJudge<'a> {
    pub(crate) fn new(header: &'a Header, me: PlayerId) -> Self {
        let (reasons, sent) = (BTreeMap::new(), HashSet::new());
        Self { header, me, reasons, furthest: Tick(0), sent, unsent: None }
    }

    pub(crate) fn judge(
        &mut self,
        version: &Version,
        recent: &Recent,
        server: &Track,
    ) -> Result<Judged, ReplayError> {
        let (schema, tick) = (&self.header.state, version.tick);
        let is_new = tick > self.furthest;
        self.furthest = self.furthest.max(tick);

        let before = server.state(tick - 1)?;
        let truth = server.last_version(tick)?.and_then(|step| Run::new(schema, step, before));
        let server = server.timeline().header();
        let Some((own, truth)) = recent.run(schema, version).zip(truth) else {
            return Ok(Judged::Unknown);
        };
        if let Some(desync) = is_new.then(|| self.follow_inputs(server, &truth, &own)).flatten() {
            return Ok(Judged::Desync(Box::new(desync)));
        }
        if schema.agree(&own.state, &truth.state) {
            return Ok(Judged::Equal);
        }
        let wrong = |reason| Judged::Mispredicted(Misprediction::new(tick, reason));
        let Some((own_given, true_given)) = own.given.as_ref().zip(truth.given.as_ref()) else {
            return Ok(Judged::Unknown);
        };
        Ok(if !schema.agree(own_given, true_given) {
            match version.parent.and_then(|parent| self.reasons.get(&parent)) {
                Some(earlier) => Judged::Mispredicted(earlier.clone()),
                None if tick == Tick(1) => {
                    let sides =
                        [Side::given(server, true_given), Side::given(self.header, own_given)];
                    Judged::Desync(judge_states(Tick(0), &sides, Premises::Recorded).into())
                }
                None => wrong(Reason::OtherStart),
            }
        } else if let Some(player) = own.other_input(&truth, &self.header.input) {
            let is_own = player == self.me;
            wrong(if is_own { Reason::OtherOwnInput } else { Reason::UnknownInput(player) })
        } else {
            let own = Side { earlier: &recent.runs(schema, tick), ..Side::of(self.header, &own) };
            let sides = [Side::of(server, &truth), own];
            Judged::Desync(judge_states(tick, &sides, Premises::Recorded).into())
        })
    }

    /// Gives a desync when the server has long applied inputs that this player never made.
    fn follow_inputs(&mut self, server: &Header, truth: &Run, own: &Run) -> Option<Desync> {
        let (tick, me) = (own.version.tick, self.me);
        let (sent, applied) = (&own.input_of(me)?.input, &truth.input_of(me)?.input);
        if self.sent.len() < MAX_SENT {
            self.sent.insert(sent.hash());
        }
        let may_be_sound = self.sent.len() == MAX_SENT
            || self.sent.contains(&applied.hash())
            || truth.has_guessed(me)
            || applied.words().iter().all(|&word| word == 0);
        if may_be_sound {
            self.unsent = None;
            return None;
        }
        if self.unsent.is_none() && !self.header.state.agree(&truth.state, &own.state) {
            let sides = [Side::of(server, truth), Side::of(self.header, own)];
            self.unsent =
                Some(judge_states(tick, &sides, Premises::NeverSent(me, UNSENT_IN_A_ROW)));
        }
        self.unsent.as_ref().filter(|first| tick.since(first.tick) + 1 == UNSENT_IN_A_ROW).cloned()
    }
}
