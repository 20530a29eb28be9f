//! Sets the predictions of the engine's client, from one check to the next, against the server's steps.

use std::collections::BTreeMap;

use super::accesses::AccessedRuns;
use super::checkpoints::passed;
use super::client::{Judged, Recent};
use super::pair::{Premises, judge};
use super::predicted_accesses::predicted_parting;
use super::prediction::{StepPair, own_anomaly};
use super::ruling::{Referee, explained_by};
use super::run::{Run, Side};
use super::untouched::Surroundings;
use crate::index::track::Track;
use crate::prose;
use crate::replay::{Check, CheckResult, Header, Peer, ReplayError, Version};
use crate::report::{Clue, Desync, Misprediction, Parting, Reason, Ruling, Withheld, fields_among};
use crate::schema::Flat;
use crate::sim::{Entity, InputSeq, PlayerId, Scope, Tick};

/// No client predicts further past its snapshot, so no search goes further back.
pub(crate) const MAX_PREDICTED_SECONDS: u32 = 6;

/// The ticks from one check to the next, on both machines.
pub(crate) struct Window<'a> {
    /// The server's, and the client's.
    headers: [&'a Header; 2],
    me: PlayerId,
    snapshots: &'a BTreeMap<Tick, Flat>,
    /// Oldest first, and each the parent of the next. The first may lie before the window.
    chain: Vec<&'a Version>,
    /// `None` where the two are known to agree throughout.
    server: Option<BTreeMap<Tick, Version>>,
    /// The first tick after the last check, and the last input that the server had used by then.
    first: Tick,
    applied: Option<InputSeq>,
}

impl<'a> Window<'a> {
    pub(crate) fn read(
        headers: [&'a Header; 2],
        me: PlayerId,
        recent: &'a Recent,
        check: &Check,
        server: &Track,
    ) -> Result<Self, ReplayError> {
        let earliest = check.tick - MAX_PREDICTED_SECONDS * headers[1].tick_rate;
        let last = recent.last_check.filter(|last| (earliest..check.tick).contains(&last.tick));
        let first = last.map_or(earliest, |last| last.tick + 1);
        let parent = |version: &&Version| {
            let parent = recent.versions.get(&version.parent.filter(|_| version.tick >= first)?);
            parent.filter(|parent| parent.tick + 1 == version.tick && parent.tick < version.tick)
        };
        let predicted = check.version.and_then(|id| recent.versions.get(&id));
        let mut chain: Vec<_> = std::iter::successors(predicted, parent).collect();
        chain.reverse();

        // A confirmed window is nearly always equal throughout, and needs no more than its own ticks.
        let base = chain.iter().filter_map(|version| version.snapshot).fold(first - 1, Tick::min);
        let mut is_equal = check.verdict == CheckResult::Confirmed;
        for version in chain.iter().filter(|version| version.tick >= first) {
            let states = server.state(version.tick)?.filter(|_| is_equal).zip(version.state());
            is_equal = states
                .is_some_and(|(s, c)| headers[1].state.differing(&s, c, &version.scope).is_empty());
        }
        // One tick more shows what changes on every tick.
        let (from, to) = (base.max(earliest) - 1, check.tick);
        let read =
            || server.records((from, to), |it| &it.versions, |it| (from..=to).contains(&it.tick));
        let steps = (!is_equal).then(read).transpose()?;
        let server = steps.map(|all| all.into_iter().map(|step| (step.tick, step)).collect());
        let applied = last.map(|last| last.applied);
        Ok(Self { headers, me, snapshots: &recent.snapshots, chain, server, first, applied })
    }

    fn server_step(&self, tick: Tick) -> Option<&Version> {
        self.server.as_ref()?.get(&tick)
    }

    /// What the snapshot of `tick` lacked of the server's state.
    fn withheld(&self, tick: Tick) -> BTreeMap<Entity, Withheld> {
        let states = self.server_step(tick).and_then(Version::state).zip(self.snapshots.get(&tick));
        states.map_or_else(BTreeMap::new, |(truth, snapshot)| {
            Withheld::between(&self.headers[1].state, truth, snapshot)
        })
    }

    /// The reason, if the prediction that was checked differs from its snapshot in something that
    /// the server had withheld, from that snapshot or from the one that it started from.
    fn as_withheld(&self, check: &Check) -> Option<Misprediction> {
        let (schema, predicted) = (&self.headers[1].state, *self.chain.last()?);
        let wrong = schema.differing(
            self.snapshots.get(&check.tick)?,
            predicted.state()?,
            &predicted.scope,
        );
        let mut withheld = self.withheld(predicted.snapshot?);
        withheld.extend(self.withheld(check.tick));
        let (entity, why) =
            wrong.into_iter().find_map(|entity| Some((entity, *withheld.get(&entity)?)))?;
        let reason = Reason::Withheld(schema.entity_name(entity), why);
        Some(Misprediction::new(check.tick, reason).involving(schema, entity))
    }

    /// Each predicted tick, in order. One wrong entity does not keep the others from being compared.
    pub(crate) fn judge_steps(
        &self,
        referee: &mut Option<&mut dyn Referee>,
    ) -> Vec<(Tick, Judged)> {
        let mut judge_step = |position: usize, client: &Version, is_first: bool| {
            if self.server.is_none() {
                return Some(Judged::Equal);
            }
            let (truth, own) = (self.server_step(client.tick)?.state()?, client.state()?);
            let parent = position.checked_sub(1).map(|parent| self.chain[parent]);
            let mut differing = self.headers[1].state.differing(truth, own, &client.scope);
            if !differing.is_empty() {
                // What a client was never told cannot be compared.
                let withheld = self.withheld(client.snapshot?);
                differing.retain(|entity| !withheld.contains_key(entity));
            }
            match &differing[..] {
                [] => Some(Judged::Equal),
                differing => self.judge(parent, client, differing, is_first, referee),
            }
        };
        let mut all = Vec::<(Tick, Judged)>::new();
        for (position, client) in
            self.chain.iter().enumerate().filter(|(_, v)| v.tick >= self.first)
        {
            let is_first = all.last().is_none_or(|(_, last)| matches!(last, Judged::Equal));
            all.push((
                client.tick,
                judge_step(position, client, is_first).unwrap_or(Judged::Unknown),
            ));
        }
        all
    }

    /// Why a check failed though the states agree, or nothing was predicted for its tick: the
    /// inputs fell on other ticks, or the server had withheld something.
    pub(crate) fn shift(&self, check: &Check) -> Option<Misprediction> {
        let is_whole =
            || (self.first.0..=check.tick.0).all(|tick| self.server_step(Tick(tick)).is_some());
        self.anomaly(check.tick, true).or_else(|| self.as_withheld(check)).or_else(|| {
            (check.version.is_none() && is_whole())
                .then(|| Misprediction::new(check.tick, Reason::Resync))
        })
    }

    /// The first time in the window, up to `last`, that the server did not apply one input a tick.
    fn anomaly(&self, last: Tick, must_shift: bool) -> Option<Misprediction> {
        let mut applied = self.applied;
        for step in
            self.server.as_ref()?.values().filter(|step| (self.first..=last).contains(&step.tick))
        {
            let before = applied;
            applied = step.commands.of(self.me).next_back().map(|command| command.seq).or(before);
            let shifts = before.is_none_or(|before| applied != Some(before.next()));
            let wrong = own_anomaly(self.me, step, before);
            if wrong.is_some() && (shifts || !must_shift && step.tick == last) {
                return wrong;
            }
        }
        None
    }

    /// Judges a step whose results differ. It `is_first` if those of the
    /// step before did not. `None` if records are missing.
    fn judge(
        &self,
        parent: Option<&Version>,
        client: &Version,
        differing: &[Entity],
        is_first: bool,
        referee: &mut Option<&mut dyn Referee>,
    ) -> Option<Judged> {
        let (header, tick, base) = (self.headers[1], client.tick, client.snapshot?);
        let (schema, server) = (&header.state, self.server_step(tick)?);
        let start = client.start(schema, parent, self.snapshots.get(&base))?;
        let unseen = self.server.as_ref()?.range(..tick).map(|(_, v)| v).filter(|v| v.tick > base);
        let unseen: Vec<_> = unseen.collect();
        let inputs_equal = StepPair::have_equal_commands(self.me, client, server);
        if let Some(anomaly) = self.anomaly(tick, false).filter(|_| !inputs_equal) {
            return Some(Judged::Mispredicted(anomaly));
        }
        let server_start = self.server_step(tick - 1)?.state()?;
        // Under `aim`, the rest of the player is a premise too.
        let premises = if let Scope::Aim(me) = client.scope {
            &Scope::own(me, Vec::new())
        } else {
            &client.scope
        };
        let pair = StepPair {
            schema,
            events: &header.event,
            me: self.me,
            client,
            server,
            unseen: &unseen,
            starts: [server_start, &start],
            stale: schema.differing(server_start, &start, premises),
            have_equal_rules: self.headers[0].rules.as_ref().map(|r| &r.1)
                == header.rules.as_ref().map(|r| &r.1),
        };
        let by_files = pair.explain(differing);
        // A shared copy lacks the touches that would explain the step.
        let is_whole = !self.headers[0].shared
            && unseen.len() + 1 == tick.since(base) as usize
            && (self.applied.is_some() || inputs_equal);
        let is_alarm = by_files.is_err() && is_whole;
        let referee = referee.as_mut().filter(|_| inputs_equal && (is_first || is_alarm));
        let ruling = referee.and_then(|referee| {
            Some((referee.rule(header, &pair, is_alarm)?, referee.has_told_of(header.peer, tick)))
        });
        let unexplained = match (&ruling, by_files) {
            (Some((Ruling::Explained(premises), _)), _) => {
                return Some(Judged::Mispredicted(explained_by(&pair, premises)));
            }
            (Some((Ruling::Unexplained, true)), _) => {
                return Some(Judged::Mispredicted(Misprediction::new(tick, Reason::KnownFailure)));
            }
            (Some(_), _) => differing.to_vec(),
            (None, Ok(wrong)) => return Some(Judged::Mispredicted(wrong)),
            (None, Err(unexplained)) => is_whole.then_some(unexplained)?,
        };
        let premises = match ruling {
            _ if !inputs_equal => Some(Premises::OtherInput(self.me)),
            Some(_) => Some(Premises::Cleared { starts_equal: pair.stale.is_empty() }),
            None => pair.has_equal_premises().then_some(Premises::Recorded),
        };
        let mut desync = self.desync(&pair, &unexplained, premises)?;
        if inputs_equal {
            self.add_runs(&mut desync, &pair, parent);
        }
        Some(Judged::Desync(Box::new(desync)))
    }

    /// Without `premises`, the client knew a part and nothing more is known.
    fn desync(
        &self,
        pair: &StepPair<'_>,
        unexplained: &[Entity],
        premises: Option<Premises<'_>>,
    ) -> Option<Desync> {
        let ([server, client], schema, tick) = (self.headers, pair.schema, pair.client.tick);
        let run = |version: &Version, start: &Flat| {
            Run::new(schema, version.clone(), Some(start.clone()))
        };
        let (truth, own) = (run(pair.server, pair.starts[0])?, run(pair.client, pair.starts[1])?);
        let states = [(server, &truth), (client, &own)]
            .map(|(header, run)| (header.peer, run.state.clone(), run.version.scope.clone()));
        let fields = fields_among(schema, &states, &|spot| unexplained.contains(&spot.entity));
        let (victim, sides) =
            (fields.first()?.field.entity, [Side::of(server, &truth), Side::of(client, &own)]);
        // With all its premises on record, the judge compares the accesses itself.
        let is_partial = matches!(premises, None | Some(Premises::Cleared { .. }));
        let accessed = AccessedRuns::recorded([(server, &truth), (client, &own)], &fields);
        let accessed = accessed.filter(|it| is_partial && it.is_tracked());
        let parting = accessed.map(|it| predicted_parting(pair, &it, unexplained));
        let mut desync = judge(tick, &sides, fields, premises.unwrap_or(Premises::Partial(victim)));
        if let Some(author) = parting {
            (desync.is_tracked, desync.trace.author) = (true, author);
        }
        if premises.is_none() && pair.have_equal_rules {
            let surroundings = Surroundings {
                schema,
                scene: client.scene.as_ref(),
                client_start: pair.starts[1],
                server_before: self.server_step(tick - 2).and_then(Version::state),
                server_start: pair.starts[0],
                server_end: &truth.state,
            };
            let is_foreign = |entity| !unexplained.contains(&entity) && pair.is_unforeseen(entity);
            if let Some(other) = surroundings.likeliest(victim, is_foreign) {
                desync
                    .add_clue(Clue::MissingTouch, prose::missing_touch(&schema.entity_name(other)));
            }
        }
        Some(desync)
    }

    /// Names the two steps, and says where they parted if both machines recorded checkpoints.
    fn add_runs(&self, desync: &mut Desync, pair: &StepPair<'_>, parent: Option<&Version>) {
        let runs = [(Peer::Server, pair.server), (self.headers[1].peer, pair.client)];
        desync.set_runs(runs);
        let both = |server, client| Some([passed(server?)?, passed(client?)?]);
        let earlier = both(self.server_step(pair.server.tick - 1), parent);
        let sides = prose::run_names(runs.map(|(peer, _)| peer));
        // Even a client that predicts everything guesses the others' inputs, and sees no join.
        desync.trace.checkpoints = both(Some(pair.server), Some(pair.client))
            .and_then(|now| Parting::within(sides, now, earlier));
    }
}
