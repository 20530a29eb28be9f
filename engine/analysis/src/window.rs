//! Sets the predictions of the engine's client, from one check to the next, against the server's steps.

use std::collections::BTreeMap;

use super::advice::Party;
use super::cause::{Excuse, StepPair, own_anomaly};
use super::client::{Judged, Recent};
use super::compare::{differing_rules, fields_among};
use super::prose::{self, Starts};
use super::ruling::{self, Referee, Ruling};
use super::trace::passed;
use super::untouched::Surroundings;
use super::{Cause, Clue, Desync, DesyncKind, Parting, Track, Withheld, clues};
use crate::replay::{Check, Header, Peer, ReplayError, Verdict, Version};
use crate::schema::Flat;
use crate::sim::{Entity, InputSeq, PlayerId, Scope, Tick};

/// No client predicts further past its snapshot, so no search goes further back.
pub(super) const MAX_PREDICTED_SECONDS: u32 = 6;

/// The ticks from one check to the next, on both machines.
pub(super) struct Window<'a> {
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
    pub(super) fn read(
        headers: [&'a Header; 2],
        me: PlayerId,
        recent: &'a Recent,
        check: &Check,
        server: &mut Track,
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
        let mut is_equal = check.verdict == Verdict::Confirmed;
        for version in chain.iter().filter(|version| version.tick >= first) {
            let states = server.state(version.tick)?.filter(|_| is_equal).zip(version.state());
            is_equal = states
                .is_some_and(|(s, c)| headers[1].state.differing(&s, c, &version.scope).is_empty());
        }
        let mut steps = BTreeMap::new();
        if !is_equal {
            // One tick more shows what changes on every tick.
            let ticks = base.max(earliest) - 1..=check.tick;
            server.find((*ticks.start(), *ticks.end()), |chunk| {
                let within = chunk.versions.iter().filter(|version| ticks.contains(&version.tick));
                steps.extend(within.map(|version| (version.tick, version.clone())));
                None::<()>
            })?;
        }
        let (server, applied) = ((!is_equal).then_some(steps), last.map(|last| last.applied));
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

    /// The excuse, if the prediction that was checked differs from its snapshot in something that
    /// the server had withheld, from that snapshot or from the one that it started from.
    fn as_withheld(&self, check: &Check) -> Option<Excuse> {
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
        let evidence = format!("{} {}", schema.entity_name(entity), why.words());
        let with = Some(Party::of(schema, entity));
        Some(Excuse {
            with,
            involved: vec![entity],
            ..Excuse::new(Cause::StaleState, check.tick, evidence)
        })
    }

    /// Each predicted tick, in order. One wrong entity does not keep the others from being compared.
    pub(super) fn judge_steps(
        &self,
        referee: &mut Option<&mut dyn Referee>,
    ) -> Vec<(Tick, Judged)> {
        let mut judge = |position: usize, client: &Version, is_first: bool| {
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
            all.push((client.tick, judge(position, client, is_first).unwrap_or(Judged::Unknown)));
        }
        all
    }

    /// Why a check failed though the states agree, or nothing was predicted for its tick: the
    /// inputs fell on other ticks, or the server had withheld something.
    pub(super) fn shift(&self, check: &Check) -> Option<Excuse> {
        let is_whole =
            || (self.first.0..=check.tick.0).all(|tick| self.server_step(Tick(tick)).is_some());
        self.anomaly(check.tick, true)
            .or_else(|| self.as_withheld(check))
            .or_else(|| (check.version.is_none() && is_whole()).then(|| resync(check)))
    }

    /// The first time in the window, up to `last`, that the server did not apply one input a tick.
    fn anomaly(&self, last: Tick, must_shift: bool) -> Option<Excuse> {
        let mut applied = self.applied;
        for step in
            self.server.as_ref()?.values().filter(|step| (self.first..=last).contains(&step.tick))
        {
            let before = applied;
            applied = step.commands.of(self.me).next_back().map(|command| command.seq).or(before);
            let shifts = before.is_none_or(|before| applied != Some(before.next()));
            let excuse = own_anomaly(self.me, step, before);
            if excuse.is_some() && (shifts || !must_shift && step.tick == last) {
                return excuse;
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
            return Some(Judged::Excused(anomaly));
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
        let by_files = pair.excuse(differing);
        // A shared copy lacks the touches that would explain the step.
        let is_whole = !self.headers[0].shared
            && unseen.len() + 1 == tick.since(base) as usize
            && (self.applied.is_some() || inputs_equal);
        let is_alarm = by_files.is_err() && is_whole;
        let referee = referee.as_mut().filter(|_| inputs_equal && (is_first || is_alarm));
        let ruling = referee.and_then(|referee| {
            Some((referee.rule(header, &pair, is_alarm)?, referee.has_told_of(header.peer, tick)))
        });
        let unexcused = match (&ruling, by_files) {
            (Some((Ruling::Explained(premises), _)), _) => {
                return Some(Judged::Excused(ruling::excuse(&pair, premises)));
            }
            (Some((Ruling::Unexplained, true)), _) => {
                let evidence = "the step does not reproduce, as an earlier one did not".to_owned();
                return Some(Judged::Excused(Excuse::new(Cause::Desync, tick, evidence)));
            }
            (Some(_), _) => differing.to_vec(),
            (None, Ok(excuse)) => return Some(Judged::Excused(excuse)),
            (None, Err(unexcused)) => is_whole.then_some(unexcused)?,
        };
        let mut desync = self.desync(&pair, &unexcused, inputs_equal, ruling.is_some())?;
        if inputs_equal {
            self.add_runs(&mut desync, &pair, parent);
        }
        Some(Judged::Desync(Box::new(desync)))
    }

    /// Names the two steps, and says where they parted if both machines recorded checkpoints.
    fn add_runs(&self, desync: &mut Desync, pair: &StepPair<'_>, parent: Option<&Version>) {
        let runs = [(Peer::Server, pair.server), (self.headers[1].peer, pair.client)];
        desync.set_runs(runs);
        let both = |server, client| Some([passed(server?)?, passed(client?)?]);
        let earlier = both(self.server_step(pair.server.tick - 1), parent);
        let sides = runs.map(|(peer, _)| peer.to_string());
        // Even a client that predicts everything guesses the others' inputs, and sees no join.
        desync.trace.checkpoints = both(Some(pair.server), Some(pair.client))
            .and_then(|now| Parting::within(sides, now, earlier));
    }

    fn desync(
        &self,
        pair: &StepPair<'_>,
        unexcused: &[Entity],
        inputs_equal: bool,
        is_ruled: bool,
    ) -> Option<Desync> {
        let ([server, client], tick, scope) = (self.headers, pair.client.tick, &pair.client.scope);
        let (truth, own) = (pair.server.state()?, pair.client.state()?);
        let states =
            [(Peer::Server, truth.clone(), Scope::All), (client.peer, own.clone(), scope.clone())];
        let fields = fields_among(pair.schema, &states, &|spot| unexcused.contains(&spot.entity));
        let victim = fields.first()?.field.entity;
        let rule = differing_rules(server, client).into_iter().next();
        let kind = match (inputs_equal, &rule) {
            (false, _) => DesyncKind::Inputs,
            _ if !is_ruled && !pair.has_equal_premises() => DesyncKind::Unexplained,
            (true, Some(_)) => DesyncKind::Rules,
            (true, None) => DesyncKind::Step,
        };
        let mut desync = Desync { inputs_equal, rule, ..Desync::new(tick, kind, fields) };
        let name = pair.schema.entity_name(victim);
        if !inputs_equal {
            let [applied, sent] = [pair.server, pair.client].map(|version| {
                prose::brief(
                    &version.commands.of(self.me).next().map(|c| client.input.value(&c.input)),
                )
            });
            desync.say(format!(
                "Player {} really sent {sent}, but the server applied {applied}.",
                self.me
            ));
            return Some(desync);
        }
        if is_ruled {
            desync.starts_equal = pair.stale.is_empty();
            desync.say("Nothing that the client could not foresee accounts for that.");
            clues::add_platform(&mut desync, server, client);
            return Some(desync);
        }
        if desync.is_proven() {
            desync.say(prose::premises(client, Starts::Equal, true));
            clues::add_platform(&mut desync, server, client);
            return Some(desync);
        }
        desync.starts_equal = pair.schema.agree(pair.starts[0], pair.starts[1]);
        desync.say(format!(
            "The step began with {name} equal and had equal inputs, and nothing is reported to have \
             touched it. But the client simulated or knew only a part of the world, so this is \
             either a bug or an interaction that no `touch` reports."
        ));
        let surroundings = Surroundings {
            schema: pair.schema,
            scene: client.scene.as_ref(),
            client_start: pair.starts[1],
            server_before: self.server_step(tick - 2).and_then(Version::state),
            server_start: pair.starts[0],
            server_end: truth,
        };
        let is_foreign = |entity| !unexcused.contains(&entity) && pair.is_unforeseen(entity);
        if let Some(other) = surroundings.likeliest(victim, is_foreign)
            && pair.have_equal_rules
        {
            let other = pair.schema.entity_name(other);
            let text = format!("{other}, which the client had wrong, may have taken part.");
            desync.add_clue(Clue::MissingTouch, text);
        }
        clues::add_platform(&mut desync, server, client);
        Some(desync)
    }
}

pub(super) fn resync(check: &Check) -> Excuse {
    let evidence = "it had lost step with the server's queue, and started afresh".to_owned();
    Excuse::new(Cause::Resync, check.tick, evidence)
}
