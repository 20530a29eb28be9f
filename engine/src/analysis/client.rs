//! Sets one client's predictions against the server's steps.

use std::collections::BTreeMap;

use super::cause::{Excuse, StepPair, own_anomaly};
use super::compare::first_rule_between;
use super::finding::MAX_FIELDS;
use super::inputs::Counts;
use super::report::mean;
use super::{Cause, Correction, Desync, Field, Finding, PeerReport, Track};
use crate::replay::{Check, Chunk, Header, Peer, ReplayError, Verdict, Version, VersionId};
use crate::schema::Flat;
use crate::sim::{Entity, InputSeq, PlayerId, Scope, Tick};

/// No client predicts further past its snapshot, so no search goes further back.
const MAX_PREDICTED_SECONDS: u32 = 6;

pub(super) struct ClientScan<'a> {
    header: &'a Header,
    me: PlayerId,
    /// The predictions that a later check may still be about.
    versions: BTreeMap<VersionId, Version>,
    snapshots: BTreeMap<Tick, Flat>,
    last_check: Option<Check>,
    corrections: u64,
    rollbacks: u64,
    deepest: u32,
    steps: u64,
    sent: u64,
    lag_subticks: u64,
    pub(super) traffic: Counts,
}

/// The ticks from one check to the next, on both machines.
struct Window<'a> {
    /// Oldest first, and each the parent of the next. The first may lie before the window.
    chain: Vec<&'a Version>,
    server: BTreeMap<Tick, Version>,
    server_header: &'a Header,
    /// The first tick after the last check, and the last input that the server had used by then.
    first: Tick,
    applied: Option<InputSeq>,
}

impl<'a> ClientScan<'a> {
    pub(super) fn new(header: &'a Header, me: PlayerId) -> Self {
        let (versions, snapshots, last_check, traffic) = Default::default();
        let (corrections, rollbacks, deepest, steps, sent, lag_subticks) = Default::default();
        Self {
            header,
            me,
            versions,
            snapshots,
            last_check,
            corrections,
            rollbacks,
            deepest,
            steps,
            sent,
            lag_subticks,
            traffic,
        }
    }

    pub(super) fn absorb(
        &mut self,
        chunk: Chunk,
        mut server: Option<&mut Track>,
        found: &mut dyn FnMut(Finding),
    ) -> Result<(), ReplayError> {
        self.steps += chunk.versions.len() as u64;
        self.sent += chunk.screens.len() as u64;
        self.snapshots.extend(chunk.snapshots.into_iter().map(|s| (s.tick, s.state)));
        self.versions.extend(chunk.versions.into_iter().map(|version| (version.id, version)));
        chunk.traffic.into_iter().for_each(|traffic| self.traffic.add(traffic));
        for screen in &chunk.screens {
            let drawn = screen.version.map(|id| self.versions.get(&id).map(|v| &v.scope));
            let lag = match drawn {
                None | Some(Some(Scope::Aim(_))) => {
                    i64::from(screen.tick.0) * 256 - screen.view.subticks()
                }
                Some(_) => 256,
            };
            self.lag_subticks += lag.clamp(0, 1 << 24) as u64;
        }

        for check in chunk.checks {
            if check.verdict != Verdict::Unpredicted {
                self.examine(&check, server.as_deref_mut(), found)?;
            }
            self.last_check = Some(check);
        }
        let checked = self.last_check.map_or(Tick(0), |check| check.tick);
        self.versions.retain(|_, version| version.tick >= checked);
        let oldest =
            self.versions.values().filter_map(|version| version.snapshot).fold(checked, Tick::min);
        self.snapshots = self.snapshots.split_off(&oldest);
        Ok(())
    }

    fn examine(
        &mut self,
        check: &Check,
        server: Option<&mut Track>,
        found: &mut dyn FnMut(Finding),
    ) -> Result<(), ReplayError> {
        let excuse = match server {
            _ if check.verdict == Verdict::Resync => Some(resync(check)),
            Some(server) => {
                let timeline = server.timeline().clone();
                self.judge(check, &self.window(check, server, timeline.header())?, found)
            }
            None => None,
        };
        if !check.verdict.is_correction() {
            return Ok(());
        }
        self.corrections += 1;
        self.rollbacks += u64::from(check.resimulated > 0);
        self.deepest = self.deepest.max(check.resimulated);

        let predicted = check.version.and_then(|id| self.versions.get(&id));
        let compare = |version: &Version| {
            let truth = self.snapshots.get(&check.tick)?;
            Some(self.header.state.diff_within(truth, version.state()?, &version.scope))
        };
        let mut fields = predicted.and_then(compare).unwrap_or_default();
        fields.truncate(MAX_FIELDS);
        let Excuse { cause, tick: since, evidence } = excuse.unwrap_or_else(|| Excuse {
            cause: Cause::Unknown,
            tick: check.tick,
            evidence: "the records that would tell why are missing".to_owned(),
        });
        let (peer, Check { tick, version, resimulated, .. }) = (self.header.peer, *check);
        found(Finding::Correction(Correction {
            peer,
            tick,
            since,
            version,
            resimulated,
            cause,
            evidence,
            fields,
        }));
        Ok(())
    }

    fn window<'w>(
        &'w self,
        check: &Check,
        server: &mut Track,
        server_header: &'w Header,
    ) -> Result<Window<'w>, ReplayError> {
        let earliest = check.tick - MAX_PREDICTED_SECONDS * self.header.tick_rate;
        let last = self.last_check.filter(|last| (earliest..check.tick).contains(&last.tick));
        let first = last.map_or(earliest, |last| last.tick + 1);
        let parent = |version: &&Version| {
            let parent = self.versions.get(&version.parent.filter(|_| version.tick >= first)?);
            parent.filter(|parent| parent.tick + 1 == version.tick && parent.tick < version.tick)
        };
        let predicted = check.version.and_then(|id| self.versions.get(&id));
        let mut chain: Vec<_> = std::iter::successors(predicted, parent).collect();
        chain.reverse();

        // A confirmed window is nearly always equal throughout, and needs no more than its own ticks.
        let base = chain.iter().filter_map(|version| version.snapshot).fold(first - 1, Tick::min);
        let mut is_equal = check.verdict == Verdict::Confirmed;
        for version in chain.iter().filter(|version| version.tick >= first) {
            let states = server.state(version.tick)?.filter(|_| is_equal).zip(version.state());
            is_equal = states.is_some_and(|(s, c)| {
                self.header.state.differing(&s, c, &version.scope).is_empty()
            });
        }
        let mut steps = BTreeMap::new();
        if !is_equal {
            let ticks = base.max(earliest)..=check.tick;
            server.find((*ticks.start(), *ticks.end()), |chunk| {
                let within = chunk.versions.iter().filter(|version| ticks.contains(&version.tick));
                steps.extend(within.map(|version| (version.tick, version.clone())));
                None::<()>
            })?;
        }
        Ok(Window {
            chain,
            server: steps,
            server_header,
            first,
            applied: last.map(|last| last.applied),
        })
    }

    /// Reports each desync in the window, and gives the cause of what differs at its end.
    fn judge(
        &self,
        check: &Check,
        window: &Window<'_>,
        found: &mut dyn FnMut(Finding),
    ) -> Option<Excuse> {
        let (schema, mut running) = (&self.header.state, None);
        let mut is_differing = false;
        for (position, client) in
            window.chain.iter().enumerate().filter(|(_, v)| v.tick >= window.first)
        {
            let states =
                window.server.get(&client.tick).and_then(Version::state).zip(client.state());
            let differing =
                states.map(|(server, own)| schema.differing(server, own, &client.scope));
            match differing {
                Some(differing) if differing.is_empty() => (running, is_differing) = (None, false),
                _ if is_differing => {}
                Some(differing) => {
                    let parent = position.checked_sub(1).map(|parent| window.chain[parent]);
                    (running, is_differing) =
                        (self.explain_step(window, (parent, client), &differing, found), true);
                }
                None => (running, is_differing) = (None, true),
            }
        }
        if is_differing {
            return running;
        }
        // The states agree, or nothing was predicted for this tick: the inputs fell on other ticks.
        let is_whole =
            (window.first.0..=check.tick.0).all(|tick| window.server.contains_key(&Tick(tick)));
        let shift = self.anomaly(window, check.tick, true);
        shift.or_else(|| (check.version.is_none() && is_whole).then(|| resync(check)))
    }

    /// The first time in the window, up to `last`, that the server did not apply one input a tick.
    fn anomaly(&self, window: &Window<'_>, last: Tick, must_shift: bool) -> Option<Excuse> {
        let mut applied = window.applied;
        let steps =
            window.server.values().filter(|step| (window.first..=last).contains(&step.tick));
        for step in steps {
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

    /// Explains the first step of a run that differs. `None` if records are missing.
    fn explain_step(
        &self,
        window: &Window<'_>,
        (parent, client): (Option<&Version>, &Version),
        differing: &[Entity],
        found: &mut dyn FnMut(Finding),
    ) -> Option<Excuse> {
        let (schema, tick, base) = (&self.header.state, client.tick, client.snapshot?);
        let server = window.server.get(&tick)?;
        let start = client.start(schema, parent, self.snapshots.get(&base))?;
        let unseen: Vec<_> =
            window.server.range(..tick).map(|(_, v)| v).filter(|v| v.tick > base).collect();
        let pair = StepPair {
            schema,
            events: &self.header.event,
            me: self.me,
            client,
            server,
            unseen: &unseen,
            start: &start,
        };

        let inputs_equal = pair.has_equal_own_commands();
        if let Some(anomaly) = self.anomaly(window, tick, false).filter(|_| !inputs_equal) {
            return Some(anomaly);
        }
        // Under `aim`, the rest of the player is a premise too.
        let premises = if let Scope::Aim(me) = client.scope {
            &Scope::own(me, Vec::new())
        } else {
            &client.scope
        };
        let stale = schema.differing(window.server.get(&(tick - 1))?.state()?, &start, premises);
        if let Some(&entity) = stale.first() {
            let name = schema.entity_name(entity);
            let evidence =
                format!("{name} came from the snapshot of tick {base}, and had changed since");
            return Some(Excuse { cause: Cause::StaleState, tick, evidence });
        }
        let unexcused = match pair.excuse(differing) {
            Ok(excuse) => return Some(excuse),
            Err(_)
                if unseen.len() + 1 != tick.since(base) as usize
                    || window.applied.is_none() && !inputs_equal =>
            {
                return None;
            }
            Err(unexcused) => unexcused,
        };

        let differences = schema.diff_within(server.state()?, client.state()?, &client.scope);
        let fields = differences.into_iter().filter(|field| unexcused.contains(&field.entity));
        let peers = [Peer::Server, self.header.peer];
        let fields: Vec<_> =
            fields.take(MAX_FIELDS).map(|field| Field::between(peers, field)).collect();
        let evidence = format!("equal premises gave different results in {}", fields.first()?.path);
        let rule = first_rule_between(window.server_header, self.header);
        found(Finding::Desync(Desync {
            tick,
            fields,
            inputs_equal,
            starts_equal: true,
            odd_one_out: None,
            rule,
        }));
        Some(Excuse { cause: Cause::Desync, tick, evidence })
    }

    pub(super) fn report(&self) -> PeerReport {
        let mut report = PeerReport::new(self.header.peer);
        if !self.header.shared {
            report.corrections = Some(self.corrections);
            report.rollbacks = Some(self.rollbacks);
            report.deepest_rollback = Some(self.deepest);
            report.steps = Some(self.steps);
            report.inputs.sent = Some(self.sent);
            report.input_lag_ticks = mean(self.lag_subticks, self.sent * 256);
        }
        report
    }
}

fn resync(check: &Check) -> Excuse {
    let evidence =
        "the client had lost step with the server's queue, and started afresh".to_owned();
    Excuse { cause: Cause::Resync, tick: check.tick, evidence }
}
