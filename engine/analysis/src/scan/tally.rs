//! Gathers the findings of a scan into its report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::census::Census;
use super::groups::Groups;
use super::notes::NoteTaker;
use super::observer::Observer;
use super::onsets::{Onsets, recurs};
use super::remarks::Remarks;
use crate::index::extent::Extent;
use crate::judge::pair::{judge_alarm, judge_failed_load, judge_unfinished};
use crate::judge::repeats::heavy_desync;
use crate::replay::{Chunk, Header, Mark, MarkKind, Mode, Peer, Replay, ReplayError, Timeline};
use crate::report::{
    Cause, Contents, Correction, Course, Desync, DesyncKind, Finding, Findings, MAX_FIELDS, Onset,
    Report, differing_rules,
};
use crate::sim::Tick;
use crate::ticks::TickSet;

pub(crate) struct Tally<'a> {
    pub(crate) replay: &'a Replay,
    pub(crate) report: Report,
    pub(crate) census: Census,
    pub(crate) onsets: Onsets,
    /// The ticks on which peers' states differ in anything, cosmetic fields included.
    pub(crate) unequal: TickSet,
    /// The first state of which two peers have recorded other checksums of the game's own.
    pub(crate) checksums_differ: Option<(Tick, [Peer; 2])>,
    /// Whether those had been equal while cosmetic fields were not.
    pub(crate) checksums_spare_cosmetic: bool,
    pub(crate) remarks: Remarks,
    groups: Groups,
    note_takers: BTreeMap<Peer, NoteTaker>,
    /// What the observer has been told, if that is to be kept.
    pub(crate) summary: Option<Contents>,
    pub(crate) findings: Option<Arc<Findings>>,
    /// The positions of those that have settled a desync which the files show.
    used: BTreeSet<usize>,
    observer: &'a mut dyn Observer,
    is_stopped: bool,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(
        replay: &'a Replay,
        findings: Option<Arc<Findings>>,
        observer: &'a mut dyn Observer,
    ) -> Self {
        Self {
            replay,
            report: Report::new(replay),
            census: Census::new(replay),
            onsets: Onsets::default(),
            unequal: TickSet::default(),
            checksums_differ: None,
            checksums_spare_cosmetic: false,
            remarks: Remarks::default(),
            groups: Groups::default(),
            note_takers: BTreeMap::new(),
            summary: None,
            findings,
            used: BTreeSet::new(),
            observer,
            is_stopped: false,
        }
    }

    /// Takes the next chunk of `timeline`, and gives the desyncs that heavy mode recorded in it.
    pub(crate) fn read(&mut self, timeline: &Timeline, chunk: &Chunk) -> Vec<Desync> {
        self.census.add(timeline.peer(), chunk);
        self.remarks.read(timeline.header(), chunk);
        self.summary.take_if(|summary| summary.is_too_large());
        if self.summary.is_some() || self.observer.wants_notes() {
            let is_narrator = timeline.peer() == self.replay.header().peer;
            let taker = self.note_takers.entry(timeline.peer()).or_default();
            let notes = taker.read(timeline.header(), is_narrator, chunk);
            self.summary.iter_mut().for_each(|summary| summary.add_notes(&notes));
            self.observer.noted(notes);
        }
        chunk.versions.iter().filter_map(|it| heavy_desync(timeline.header(), it)).collect()
    }

    fn tell(&mut self, finding: Finding) {
        self.summary.iter_mut().for_each(|summary| summary.add_finding(finding.clone()));
        self.observer.found(finding);
    }

    fn settle(&mut self, desync: &mut Desync) {
        desync.has_floats = self.replay.header().state.has_floats();
        if self.replay.header().imported {
            desync.allow_for_logs();
        }
        if self.remarks.is_rounded {
            desync.allow_for_rounding();
        }
        let mut all = self.findings.iter().flat_map(|findings| &findings.settled);
        self.used.extend(all.position(|settled| settled.settle(desync)));
    }

    /// Adds the steps that do not reproduce, where the files show nothing.
    fn add_failures(&mut self) -> Result<(), ReplayError> {
        let Some(findings) = self.findings.clone() else { return Ok(()) };
        for (position, settled) in findings.settled.iter().enumerate() {
            let Some(failed) = &settled.failure else { continue };
            if !self.used.contains(&position)
                && let Some(desync) = settled.desync(self.replay)?
            {
                self.report.differing.add(desync.tick);
                self.tell(Finding::Desync(desync.clone()));
                let (mut course, until, times) = (Course::Unknown, failed.until, failed.times);
                // A step that varies may first do so alike on all machines, and show only later.
                let is_case = |it: &mut Onset| {
                    desync.kind == DesyncKind::Unrepeatable && recurs(&desync, &it.desync)
                };
                self.onsets
                    .all
                    .extract_if(.., is_case)
                    .for_each(|it| course = course.max(it.course));
                self.onsets.all.push(Onset { desync, course, until, follows: None, times });
            }
            let own = self.onsets.all.iter_mut().filter(|o| o.desync.tick == settled.step.tick);
            for onset in own.filter(|onset| onset.course == Course::Unknown) {
                (onset.times, onset.until) =
                    (onset.times.max(failed.times), onset.until.max(failed.until));
            }
        }
        Ok(())
    }

    /// Whether to go on.
    pub(crate) async fn progress(&mut self, done: usize, total: usize) -> bool {
        self.is_stopped = !self.observer.progress(done, total);
        futures_lite::future::yield_now().await;
        !self.is_stopped
    }

    /// So many steps of `tick` were compared. State 0 is no step.
    pub(crate) fn compared(&mut self, tick: Tick, steps: u64) {
        self.report.compared.add(tick);
        self.report.coverage.compared += if tick == Tick(0) { 0 } else { steps };
    }

    /// Counts a finding, and passes it on.
    pub(crate) fn add(&mut self, mut finding: Finding) {
        match &mut finding {
            Finding::Desync(desync) => {
                self.settle(desync);
                if desync.is_proven() {
                    self.report.differing.add(desync.tick);
                }
                self.onsets.add(desync, None);
            }
            Finding::Correction(correction) => {
                self.report.causes.count(correction.cause);
                self.groups.add(correction);
                let is_told = !matches!(correction.cause, Cause::Unknown | Cause::Resync);
                let largest = self.report.largest_correction.as_ref().map(Correction::size);
                if is_told && largest.is_none_or(|largest| correction.size() > largest) {
                    self.report.largest_correction = Some(correction.clone());
                }
            }
            Finding::Dispute(_) => {}
        }
        self.tell(finding);
    }

    /// Lists a desync, and gives its position. It is a finding unless it is a repeat or `follows` another.
    pub(crate) fn add_onset(&mut self, mut desync: Desync, follows: Option<Tick>) -> Option<usize> {
        self.settle(&mut desync);
        let (position, is_new) = self.onsets.add(&desync, follows)?;
        if is_new && follows.is_none() {
            self.tell(Finding::Desync(desync));
        }
        Some(position)
    }

    /// The game's first alarm, unless a recorded field differs on that tick.
    fn alarm(&mut self) -> Option<Desync> {
        let marked = self.census.extents().iter().flat_map(|extent| {
            let alarms = extent.marks.iter().filter(|mark| mark.kind == MarkKind::Desync);
            alarms.map(|mark| (mark.tick, extent.peer(), None))
        });
        let Report { compared, differing, coverage, mode, .. } = &self.report;
        // A change between two steps shows in the checksum a tick before it does in a result.
        // A log's checksum is of the result itself, and its gaps may be told as one.
        let is_log = self.replay.header().imported;
        let recorded =
            self.checksums_differ.filter(|(tick, _)| is_log || !differing.contains(*tick + 1));
        let recorded = recorded.map(|(tick, [one, other])| (tick, other, Some(one)));
        let (tick, peer, other) = marked.chain(recorded).min()?;
        if self.unequal.contains(tick)
            && (differing.contains(tick) || !self.checksums_spare_cosmetic)
        {
            self.report.has_cosmetic_alarm = !differing.contains(tick);
            return None;
        }
        let is_missing =
            coverage.gaps.iter().any(|gap| (gap.from..=gap.to).contains(&tick.max(Tick(1))));
        // A client's records are compared only in part, so they cannot show that all was equal.
        let is_whole = compared.contains(tick) && (is_log || !is_missing) && *mode == Mode::P2p;
        Some(judge_alarm(tick, peer, other, is_whole && !differing.contains(tick)))
    }

    /// Adds what shows only once all is read.
    fn add_endings(&mut self) -> Result<(), ReplayError> {
        let panic = |it: &Extent| Some(judge_unfinished(&it.timeline, it.unfinished.as_ref()?));
        let mut lasting: Vec<_> = self.census.extents().iter().filter_map(panic).collect();
        for extent in self.census.extents() {
            let is_failure =
                |mark: &&Mark| mark.kind == MarkKind::Warning && mark.text == Mark::FAILED_LOAD;
            let failure = extent.marks.iter().find(is_failure);
            lasting.extend(failure.map(|mark| judge_failed_load(mark.tick, extent.peer())));
        }
        let mut alarm = self.alarm();
        lasting.extend(alarm.take_if(|alarm| alarm.is_proven()));
        for desync in lasting {
            if let Some(position) = self.add_onset(desync, None) {
                self.onsets.all[position].course = Course::Stayed;
            }
        }
        self.add_failures()?;
        for suspect in std::mem::take(&mut self.remarks.suspects).into_values() {
            self.add_onset(suspect, None);
        }
        // Any other finding may be what the game's checksums saw.
        if let Some(suspect) = alarm.filter(|_| self.onsets.all.is_empty()) {
            self.add_onset(suspect, None);
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Report, ReplayError> {
        // A scan that was stopped has not seen how the files end.
        if !self.is_stopped {
            self.add_endings()?;
        }
        if self.remarks.is_rounded {
            self.onsets.all.iter_mut().for_each(|onset| onset.desync.allow_for_rounding());
        }
        let Self { replay, mut report, census, onsets, groups, findings, is_stopped, .. } = self;
        (report.desyncs, report.unlisted_desyncs) = (onsets.all, onsets.unlisted);
        (report.is_partial, report.summary) =
            (is_stopped, self.summary.filter(|_| !is_stopped).map(Arc::new));
        (report.incidents, report.groups) = (census.incidents(), groups.finish());
        for timeline in &replay.timelines()[1..] {
            for rule in differing_rules(replay.header(), timeline.header()) {
                let is_full = report.rules.len() == MAX_FIELDS;
                match report.rules.iter_mut().find(|known| known.path == rule.path) {
                    Some(known) => known.values.extend(rule.values.into_iter().skip(1)),
                    None if is_full => {}
                    None => report.rules.push(rule),
                }
            }
        }
        for rule in &mut report.rules {
            let has_it = |h: &Header| (h.build.is_some(), h.rules.is_some());
            let peers =
                replay.timelines().iter().filter(|t| has_it(t.header()) == has_it(replay.header()));
            rule.add_agreeing(peers.map(Timeline::peer));
        }
        report.coverage.unseen = Vec::from_iter(self.remarks.unseen);
        report.conclude(replay, findings);
        Ok(report)
    }
}
