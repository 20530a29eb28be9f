//! Reads one client's timeline, and gives each of its corrections a cause.

use std::collections::BTreeMap;

use super::advice::Remedy;
use super::cause::Excuse;
use super::figures::mean;
use super::finding::MAX_FIELDS;
use super::inputs::Counts;
use super::plain_client::PlainJudge;
use super::predicted::Predicted;
use super::ruling::Referee;
use super::run::Run;
use super::stretches::Stretches;
use super::window::{self, Window};
use super::{Cause, Correction, Desync, Finding, PeerReport, Track, lone, prose, repeats};
use crate::replay::{Check, Chunk, Header, ReplayError, Verdict, Version, VersionId};
use crate::schema::Flat;
use crate::sim::{PlayerId, Scope, Tick};

/// What came of setting one step of a client against the server's.
pub(super) enum Judged {
    Equal,
    Excused(Excuse),
    Desync(Box<Desync>),
    /// The records that would tell are missing.
    Unknown,
}

/// The records of a client that a later check may still be about.
#[derive(Default)]
pub(super) struct Recent {
    pub(super) versions: BTreeMap<VersionId, Version>,
    pub(super) snapshots: BTreeMap<Tick, Flat>,
    pub(super) last_check: Option<Check>,
}

impl Recent {
    /// What the parent of `version` gave, or else its snapshot.
    pub(super) fn given(&self, version: &Version) -> Option<&Flat> {
        match version.parent {
            Some(parent) => self.versions.get(&parent)?.state(),
            None => self.snapshots.get(&version.snapshot?),
        }
    }
}

pub(super) struct ClientScan<'a> {
    header: &'a Header,
    me: PlayerId,
    recent: Recent,
    /// For a client that only records.
    plain: PlainJudge<'a>,
    pub(super) compared: Stretches,
    pub(super) mispredicted: Stretches,
    pub(super) predicted: Predicted,
    corrections: u64,
    rollbacks: u64,
    deepest: u32,
    steps: u64,
    sent: u64,
    lag_subticks: u64,
    pub(super) traffic: Counts,
}

impl<'a> ClientScan<'a> {
    pub(super) fn new(header: &'a Header, me: PlayerId) -> Self {
        let (recent, compared, mispredicted, traffic) = Default::default();
        let (corrections, rollbacks, deepest, steps, sent, lag_subticks) = Default::default();
        Self {
            header,
            me,
            recent,
            plain: PlainJudge::new(header, me),
            compared,
            mispredicted,
            predicted: Predicted::default(),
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
        referee: &mut Option<&mut dyn Referee>,
        found: &mut dyn FnMut(Finding),
    ) -> Result<(), ReplayError> {
        self.steps += chunk.versions.len() as u64;
        self.sent += chunk.screens.len() as u64;
        self.recent.snapshots.extend(chunk.snapshots.into_iter().map(|s| (s.tick, s.state)));
        for version in chunk.versions {
            match server.as_deref_mut() {
                _ if self.header.is_of_simulation() => self.predicted.add(&version.scope),
                Some(server) => self.judge_plain(&version, server, found)?,
                None => self
                    .judge_alone(&version)
                    .into_iter()
                    .map(Finding::Desync)
                    .for_each(&mut *found),
            }
            self.recent.versions.insert(version.id, version);
        }
        chunk.traffic.into_iter().for_each(|traffic| self.traffic.add(traffic));
        for screen in &chunk.screens {
            let drawn = screen.version.map(|id| self.recent.versions.get(&id).map(|v| &v.scope));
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
                self.examine(&check, server.as_deref_mut(), referee, found)?;
            }
            self.recent.last_check = Some(check);
        }
        self.forget();
        Ok(())
    }

    fn forget(&mut self) {
        let Recent { versions, snapshots, last_check } = &mut self.recent;
        // A client that is never sent a state has no checks to go by.
        let newest = versions.values().next_back().map_or(Tick(0), |version| version.tick);
        let stale = newest - window::MAX_PREDICTED_SECONDS * self.header.tick_rate;
        let checked = last_check.map_or(stale, |check| check.tick.max(stale));
        versions.retain(|_, version| version.tick >= checked);
        self.plain.excuses.retain(|id, _| versions.contains_key(id));
        let oldest =
            versions.values().filter_map(|version| version.snapshot).fold(checked, Tick::min);
        *snapshots = snapshots.split_off(&oldest);
    }

    /// Counts a step, and gives the reason why it differs, if the records have one.
    fn count(
        &mut self,
        tick: Tick,
        judged: Judged,
        found: &mut dyn FnMut(Finding),
    ) -> Option<Excuse> {
        match judged {
            Judged::Equal => self.compared.add(tick),
            Judged::Unknown => {}
            Judged::Excused(excuse) => {
                self.mispredicted.add(tick);
                return Some(excuse);
            }
            Judged::Desync(desync) => {
                self.compared.add(tick);
                let field = prose::field_name(&desync.fields[0].path);
                let (cause, evidence) = match desync.is_proven() {
                    true => (Cause::Desync, format!("a desync changed {field}")),
                    false => (Cause::Unexplained, format!("the files show no cause for {field}")),
                };
                found(Finding::Desync(*desync));
                return Some(Excuse::new(cause, tick, evidence));
            }
        }
        None
    }

    fn judge_plain(
        &mut self,
        version: &Version,
        server: &mut Track,
        found: &mut dyn FnMut(Finding),
    ) -> Result<(), ReplayError> {
        let judged = self.plain.judge(version, &self.recent, server)?;
        let excuse = self.count(version.tick, judged, found);
        self.plain.excuses.extend(excuse.map(|excuse| (version.id, excuse)));
        Ok(())
    }

    /// What the file of a client that only records proves of a step, without the server's.
    fn judge_alone(&self, version: &Version) -> Option<Desync> {
        let run = |version: &Version| {
            Run::new(&self.header.state, version.clone(), self.recent.given(version).cloned())
        };
        let earlier = self.recent.versions.values().filter(|earlier| earlier.tick == version.tick);
        let (last, earlier) = (run(version)?, earlier.filter_map(run).collect::<Vec<_>>());
        repeats::desync(self.header, &last, &earlier)
            .or_else(|| lone::bad_load(self.header, earlier.iter().chain([&last])))
    }

    /// Judges the ticks up to `check`, and gives the cause of what differs at their end.
    fn judge_window(
        &mut self,
        check: &Check,
        server: &mut Track,
        referee: &mut Option<&mut dyn Referee>,
        found: &mut dyn FnMut(Finding),
    ) -> Result<Option<Excuse>, ReplayError> {
        let timeline = server.timeline().clone();
        let window =
            Window::read([timeline.header(), self.header], self.me, &self.recent, check, server)?;
        let (steps, shift) = (window.judge_steps(referee), window.shift(check));
        // The first step of the last run that differs is the one that counts.
        let mut running = None;
        for (tick, judged) in steps {
            let is_equal = matches!(judged, Judged::Equal);
            let excuse = self.count(tick, judged, found);
            running = if is_equal { None } else { running.or(Some(excuse)) };
        }
        Ok(running.unwrap_or(shift))
    }

    fn examine(
        &mut self,
        check: &Check,
        server: Option<&mut Track>,
        referee: &mut Option<&mut dyn Referee>,
        found: &mut dyn FnMut(Finding),
    ) -> Result<(), ReplayError> {
        let excuse = match server {
            _ if check.verdict == Verdict::Resync => Some(window::resync(check)),
            Some(server) if self.header.is_of_simulation() => {
                self.judge_window(check, server, referee, found)?
            }
            _ => check.version.and_then(|id| self.plain.excuses.get(&id)).cloned(),
        };
        if !check.verdict.is_correction() {
            return Ok(());
        }
        self.corrections += 1;
        self.rollbacks += u64::from(check.resimulated > 0);
        self.deepest = self.deepest.max(check.resimulated);

        let predicted = check.version.and_then(|id| self.recent.versions.get(&id));
        let compare = |version: &Version| {
            let truth = self.recent.snapshots.get(&check.tick)?;
            Some(self.header.state.diff_within(truth, version.state()?, &version.scope))
        };
        let mut fields = predicted.and_then(compare).unwrap_or_default();
        fields.truncate(MAX_FIELDS);
        let missing = || "the records that would tell why are missing".to_owned();
        let Excuse { cause, tick: since, evidence, with, involved } =
            excuse.unwrap_or_else(|| Excuse::new(Cause::Unknown, check.tick, missing()));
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
            involved,
            remedy: Remedy::of(self.header, cause, with.as_ref()),
            with,
        }));
        Ok(())
    }

    pub(super) fn report(&self) -> PeerReport {
        let mut report = PeerReport::new(self.header.peer);
        if !self.header.shared {
            report.corrections = Some(self.corrections);
            report.rollbacks = Some(self.rollbacks);
            report.deepest_rollback = Some(self.deepest);
            report.steps = Some(self.steps);
            report.inputs.sent = self.header.is_of_simulation().then_some(self.sent);
            report.input_lag_ticks = mean(self.lag_subticks, self.sent * 256);
        }
        report
    }
}
