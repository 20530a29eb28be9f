//! Reads one client's timeline, and gives each of its corrections a cause.

use super::inputs::Work;
use super::logged_client::LoggedClient;
use super::predicted::Predicted;
use crate::index::track::Track;
use crate::index::turns::Undos;
use crate::judge::client::{Judged, Recent};
use crate::judge::pair::judge_repeats;
use crate::judge::plain_client::PlainJudge;
use crate::judge::repeats::first_change;
use crate::judge::ruling::Referee;
use crate::judge::window::{MAX_PREDICTED_SECONDS, Window};
use crate::replay::{ChangeKind, Check, CheckResult, Chunk, Header, ReplayError, Version};
use crate::report::{Correction, Desync, Finding, Misprediction, PeerReport, Reason, mean};
use crate::sim::{PlayerId, Scope, Tick};
use crate::ticks::TickSet;

pub(crate) struct ClientScan<'a> {
    header: &'a Header,
    me: PlayerId,
    recent: Recent,
    /// For a client that only records.
    plain: PlainJudge<'a>,
    /// For one that was imported.
    logged: LoggedClient,
    undos: Undos,
    pub(crate) seen: ClientFigures,
}

/// What a client's records have shown so far.
#[derive(Default)]
pub(crate) struct ClientFigures {
    pub(crate) compared: TickSet,
    pub(crate) mispredicted: TickSet,
    pub(crate) predicted: Predicted,
    pub(crate) work: Work,
    lag_subticks: u64,
}

impl<'a> ClientScan<'a> {
    pub(crate) fn new(header: &'a Header, me: PlayerId) -> Self {
        let plain = PlainJudge::new(header, me);
        let (logged, undos) = (LoggedClient::default(), Undos::default());
        let (recent, seen) = (Recent::default(), ClientFigures::default());
        Self { header, me, recent, plain, logged, undos, seen }
    }

    pub(crate) fn absorb(
        &mut self,
        chunk: Chunk,
        server: Option<&Track>,
        referee: &mut Option<&mut dyn Referee>,
        found: &mut dyn FnMut(Finding),
    ) -> Result<(), ReplayError> {
        self.seen.work.steps += chunk.versions.len() as u64;
        self.seen.work.sent += chunk.screens.len() as u64;
        self.recent.snapshots.extend(chunk.snapshots.into_iter().map(|s| (s.tick, s.state)));
        for version in chunk.versions {
            self.undos
                .add(self.header, &version)
                .into_iter()
                .for_each(|it| self.seen.work.add_rollback(it));
            match server {
                _ if self.header.is_of_simulation() => self.seen.predicted.add(&version.scope),
                Some(server) => self.judge_plain(&version, server, found)?,
                None => {
                    self.judge_alone(&version).into_iter().for_each(|it| found(Finding::Desync(it)))
                }
            }
            self.recent.versions.insert(version.id, version);
        }
        chunk.traffic.into_iter().for_each(|traffic| self.seen.work.traffic.add(traffic));
        for screen in &chunk.screens {
            let drawn = screen.version.map(|id| self.recent.versions.get(&id).map(|v| &v.scope));
            let lag = match drawn {
                None | Some(Some(Scope::Aim(_))) => {
                    i64::from(screen.tick.0) * 256 - screen.view.subticks()
                }
                Some(_) => 256,
            };
            self.seen.lag_subticks += lag.clamp(0, 1 << 24) as u64;
        }

        for check in chunk.checks {
            if check.verdict != CheckResult::Unpredicted {
                self.examine(&check, server, referee, found)?;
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
        let stale = newest - MAX_PREDICTED_SECONDS * self.header.tick_rate;
        let checked = last_check.map_or(stale, |check| check.tick.max(stale));
        versions.retain(|_, version| version.tick >= checked);
        self.plain.reasons.retain(|id, _| versions.contains_key(id));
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
    ) -> Option<Misprediction> {
        match judged {
            Judged::Equal => self.seen.compared.add(tick),
            Judged::Unknown => {}
            Judged::Mispredicted(wrong) => {
                self.seen.mispredicted.add(tick);
                return Some(wrong);
            }
            Judged::Desync(desync) => {
                self.seen.compared.add(tick);
                let reason = Reason::Desync(desync.fields[0].path.clone(), desync.is_proven());
                found(Finding::Desync(*desync));
                return Some(Misprediction::new(tick, reason));
            }
        }
        None
    }

    fn judge_plain(
        &mut self,
        version: &Version,
        server: &Track,
        found: &mut dyn FnMut(Finding),
    ) -> Result<(), ReplayError> {
        let mut judged = self.plain.judge(version, &self.recent, server)?;
        if self.header.imported {
            judged = self.logged.weigh(version, judged);
            let truth = server.state(version.tick)?;
            if let Some(correction) =
                self.logged.follow(self.header, version, truth.as_ref(), &judged)
            {
                self.seen.work.corrections += 1;
                found(Finding::Correction(correction));
            }
        }
        let wrong = self.count(version.tick, judged, found);
        self.plain.reasons.extend(wrong.map(|wrong| (version.id, wrong)));
        Ok(())
    }

    /// What the file of a client that only records proves of a step, without the server's.
    fn judge_alone(&self, version: &Version) -> Option<Desync> {
        let (header, last) = (self.header, self.recent.run(&self.header.state, version)?);
        let earlier = self.recent.runs(&header.state, version.tick);
        judge_repeats(header, &last, &earlier)
            .or_else(|| first_change(header, earlier.iter().chain([&last]), ChangeKind::Restore))
    }

    /// Judges the ticks up to `check`, and gives the cause of what differs at their end.
    fn judge_window(
        &mut self,
        check: &Check,
        server: &Track,
        referee: &mut Option<&mut dyn Referee>,
        found: &mut dyn FnMut(Finding),
    ) -> Result<Option<Misprediction>, ReplayError> {
        let headers = [server.timeline().header(), self.header];
        let window = Window::read(headers, self.me, &self.recent, check, server)?;
        let (steps, shift) = (window.judge_steps(referee), window.shift(check));
        // The first step of the last run that differs is the one that counts.
        let mut running = None;
        for (tick, judged) in steps {
            let is_equal = matches!(judged, Judged::Equal);
            let wrong = self.count(tick, judged, found);
            running = if is_equal { None } else { running.or(Some(wrong)) };
        }
        Ok(running.unwrap_or(shift))
    }

    fn examine(
        &mut self,
        check: &Check,
        server: Option<&Track>,
        referee: &mut Option<&mut dyn Referee>,
        found: &mut dyn FnMut(Finding),
    ) -> Result<(), ReplayError> {
        let wrong = match server {
            _ if check.verdict == CheckResult::Resync => {
                Some(Misprediction::new(check.tick, Reason::Resync))
            }
            Some(server) if self.header.is_of_simulation() => {
                self.judge_window(check, server, referee, found)?
            }
            _ => check.version.and_then(|id| self.plain.reasons.get(&id)).cloned(),
        };
        if !check.verdict.is_correction() {
            return Ok(());
        }
        self.seen.work.add_correction(self.header, check);

        let predicted = check.version.and_then(|id| self.recent.versions.get(&id));
        let compare = |version: &Version| {
            let truth = self.recent.snapshots.get(&check.tick)?;
            Some(self.header.state.diff_within(truth, version.state()?, &version.scope))
        };
        let fields = predicted.and_then(compare).unwrap_or_default();
        found(Finding::Correction(Correction::new(self.header, check, fields, wrong)));
        Ok(())
    }

    /// What a log shows only by its end.
    pub(crate) fn suspect(&mut self) -> Option<Desync> {
        self.logged.suspect(self.seen.mispredicted.last()?)
    }

    pub(crate) fn report(&self) -> PeerReport {
        let work = Some(&self.seen.work).filter(|_| !self.header.shared);
        let mut report = Work::report(self.header.peer, work);
        report.inputs.sent = work.filter(|_| self.header.is_of_simulation()).map(|work| work.sent);
        report.input_lag_ticks = work.and_then(|it| mean(self.seen.lag_subticks, it.sent * 256));
        report
    }
}
