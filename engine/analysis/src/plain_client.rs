//! Sets the steps of a client that only records against its server's.
//!
//! Such a game reports no touches and no scope. So a step is comparable only if its whole start
//! and all its inputs are the server's, and any other is a misprediction.

use std::collections::{BTreeMap, HashSet};

use super::cause::Excuse;
use super::client::{Judged, Recent};
use super::compare::{Located, differing_rules, fields_among};
use super::prose::{self, Starts, brief};
use super::run::{Run, culprit};
use super::{Cause, Desync, DesyncKind, Track, clues, repeats};
use crate::replay::{Header, Peer, ReplayError, Version, VersionId};
use crate::schema::{Flat, StateHash};
use crate::sim::{PlayerId, Scope, Tick};

/// A server may make up an input for one that is late. So many in a row are no such stand-ins.
const UNSENT_IN_A_ROW: u32 = 15;
/// How many different inputs of a client are told apart. With more, none is taken for unsent.
const MAX_SENT: usize = 1 << 20;

pub(super) struct PlainJudge<'a> {
    header: &'a Header,
    me: PlayerId,
    /// Why each recent version is wrong, if it is.
    pub(super) excuses: BTreeMap<VersionId, Excuse>,
    furthest: Tick,
    last_rerun: Option<Tick>,
    sent: HashSet<StateHash>,
    /// The desync that began the server's latest row of inputs which were never sent.
    unsent: Option<Desync>,
}

impl<'a> PlainJudge<'a> {
    pub(super) fn new(header: &'a Header, me: PlayerId) -> Self {
        let (excuses, furthest, last_rerun, sent, unsent) = Default::default();
        Self { header, me, excuses, furthest, last_rerun, sent, unsent }
    }

    pub(super) fn judge(
        &mut self,
        version: &Version,
        recent: &Recent,
        server: &mut Track,
    ) -> Result<Judged, ReplayError> {
        let (schema, tick) = (&self.header.state, version.tick);
        let is_new = tick > self.furthest;
        self.furthest = self.furthest.max(tick);
        self.last_rerun = if is_new { self.last_rerun } else { Some(tick) };

        let run = |v: &Version| Run::new(schema, v.clone(), recent.given(v).cloned());
        let before = server.state(tick - 1)?;
        let truth = server.last_version(tick)?.and_then(|step| Run::new(schema, step, before));
        let (Some(own), Some(truth)) = (run(version), truth) else { return Ok(Judged::Unknown) };
        if let Some(desync) = is_new.then(|| self.follow_inputs(&truth, &own)).flatten() {
            return Ok(Judged::Desync(Box::new(desync)));
        }
        if schema.agree(&own.state, &truth.state) {
            return Ok(Judged::Equal);
        }
        let excuse =
            |cause, evidence: &str| Judged::Excused(Excuse::new(cause, tick, evidence.to_owned()));
        let Some((own_given, true_given)) = own.given.as_ref().zip(truth.given.as_ref()) else {
            return Ok(Judged::Unknown);
        };
        Ok(if !schema.agree(own_given, true_given) {
            match version.parent.and_then(|parent| self.excuses.get(&parent)) {
                Some(earlier) => Judged::Excused(earlier.clone()),
                None if tick == Tick(1) => {
                    Judged::Desync(Box::new(self.of_start([true_given, own_given])))
                }
                None => {
                    excuse(Cause::StaleState, "it went on from another state than the server's")
                }
            }
        } else if let Some(player) = own.other_input(&truth, &self.header.input) {
            match player == self.me {
                true => excuse(Cause::InputLate, "the server applied another input on this tick"),
                false => excuse(
                    Cause::RemoteInput,
                    &format!("it could not know player {player}'s input"),
                ),
            }
        } else {
            let earlier = recent.versions.values().filter(|earlier| earlier.tick == tick);
            let earlier: Vec<_> = earlier.filter_map(run).collect();
            Judged::Desync(Box::new(self.of_step(
                server.timeline().header(),
                &truth,
                &own,
                &earlier,
            )))
        })
    }

    /// The fields in which the server's state and the client's differ.
    fn fields(&self, [truth, own]: [&Flat; 2]) -> Vec<Located> {
        let states = [(Peer::Server, truth), (self.header.peer, own)];
        let states = states.map(|(peer, state)| (peer, state.clone(), Scope::All));
        fields_among(&self.header.state, &states, &|_| true)
    }

    /// Gives a desync when the server has long applied inputs that this player never made.
    fn follow_inputs(&mut self, truth: &Run, own: &Run) -> Option<Desync> {
        let (schema, tick, me) = (&self.header.input, own.version.tick, self.me);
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
            let fields = self.fields([&truth.state, &own.state]);
            let mut desync = Desync::new(tick, DesyncKind::Inputs, fields);
            let [sent, applied] = [sent, applied].map(|input| brief(&Some(schema.value(input))));
            desync.say(format!(
                "Player {me}'s input was {sent} on their client, but the server applied {applied}, \
                 which that client never had. It went on so for {UNSENT_IN_A_ROW} ticks at least, \
                 and the files do not show which end changed it."
            ));
            self.unsent = Some(Desync {
                inputs_equal: false,
                starts_equal: false,
                last_equal: None,
                ..desync
            });
        }
        self.unsent.as_ref().filter(|first| tick.since(first.tick) + 1 == UNSENT_IN_A_ROW).cloned()
    }

    fn of_start(&self, states: [&Flat; 2]) -> Desync {
        let mut desync = Desync::new(Tick(0), DesyncKind::Start, self.fields(states));
        desync.say(
            "The machines differed before their first step. If the client's state is only a \
             stand-in until the server's arrives, record no step before that `snapshot`.",
        );
        Desync { starts_equal: false, ..desync }
    }

    /// `earlier` are the client's other runs of the tick.
    fn of_step(&self, server: &Header, truth: &Run, own: &Run, earlier: &[Run]) -> Desync {
        let (client, tick) = (self.header, own.version.tick);
        let fields = self.fields([&truth.state, &own.state]);
        let rule = differing_rules(server, client).into_iter().next();
        if let Some(culprit) = culprit(&client.state, &[(Peer::Server, truth), (client.peer, own)])
        {
            return Desync {
                starts_equal: false,
                rule,
                ..prose::of_culprit(tick, culprit, &fields)
            };
        }
        let starts_equal = own.is_start_known(client) && truth.is_start_known(server);
        let starts = if starts_equal { Starts::Equal } else { Starts::Unseen };
        let mut desync =
            Desync { starts_equal, rule, ..Desync::new(tick, DesyncKind::Step, fields) };
        desync.set_runs([(Peer::Server, &truth.version), (client.peer, &own.version)]);
        desync.say(prose::premises(client, starts, !own.inputs().is_empty()));
        match repeats::prove(&mut desync, repeats::desync(client, own, earlier)) {
            true => {}
            false if desync.rule.is_some() => desync.kind = DesyncKind::Rules,
            false => {
                desync.say(prose::LEFT_TO_SERVER);
                let recent = clues::RECENT_SECONDS * client.tick_rate;
                if let Some(rerun) = self.last_rerun.filter(|&rerun| tick.since(rerun) <= recent) {
                    let sides = [vec![client.peer], vec![Peer::Server]];
                    clues::add_after_rollback(&mut desync, rerun, sides);
                }
                if let Some(player) = own.lone_guess(truth) {
                    clues::add_input_status(&mut desync, player, [client.peer]);
                }
            }
        }
        clues::add_platform(&mut desync, server, client);
        desync
    }
}
