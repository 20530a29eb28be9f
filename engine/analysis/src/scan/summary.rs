//! Keeps the result of scanning a long match, so that the next reader need not decode it.
//!
//! A summary lies beside the replays, or inside a packed match. It is a cache: it is believed only if
//! all that the scan read is as it was, and without one the match is scanned.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use futures_lite::future::yield_now;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::notes::{Fact, Note};
use super::observer::Observer;
use crate::draft::{SUMMARY_EXTENSION, replace_file};
use crate::replay::Replay;
use crate::report::{
    Cause, Contents, Correction, Desync, Dispute, Finding, Findings, Report, size_of_files,
};
use crate::schema::printable;
use crate::sim::Tick;

/// Raise it with any change to what a scan finds or notes, or to the types that hold that.
const VERSION: u32 = 5;
/// A shorter match is scanned in about the time that its window takes to open.
const MIN_SECONDS: u32 = 120;
/// The replays must be so many times the size of their summary.
const MIN_RATIO: u64 = 20;
/// Before compression.
const MAX_BYTES: usize = 64 << 20;
/// An observer is given so many notes or findings at a time.
const BATCH: usize = 4096;

fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("findings are plain data");
}

impl Contents {
    pub(super) fn add_finding(&mut self, mut finding: Finding) {
        if let Finding::Correction(correction) = &mut finding {
            correction.keep_telling_fields();
        }
        append(&mut self.findings, &finding);
    }

    pub(super) fn add_notes(&mut self, notes: &[Note]) {
        let mut bytes = Vec::new();
        for Note { peer, tick, fact } in notes {
            bytes.clear();
            append(&mut bytes, fact);
            // The first byte is the variant.
            let column = self.notes.entry((*peer, bytes[0])).or_default();
            let step = tick.0.wrapping_sub(std::mem::replace(&mut column.last, *tick).0);
            append(&mut column.steps, &(step as i32));
            column.facts.extend(&bytes);
        }
    }

    pub(super) fn is_too_large(&self) -> bool {
        let notes = self.notes.values().map(|column| column.steps.len() + column.facts.len());
        self.findings.len() + notes.sum::<usize>() > MAX_BYTES
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    /// A hash of all that the scan went by.
    key: u64,
    report: Report,
    contents: Contents,
}

/// Each of `fingerprints` is that of a timeline, in their order.
fn key(replay: &Replay, fingerprints: &[u64], findings: Option<&Findings>) -> Option<u64> {
    let (mut hasher, unreadable) = (Xxh3Default::new(), Vec::from_iter(replay.unreadable_peers()));
    let timelines =
        replay.timelines().iter().map(|it| (it.header(), it.stated_gaps(), it.is_complete()));
    let findings = findings.map(|all| (&all.rerun, &all.settled, &all.rulings));
    let reader = (VERSION, env!("CARGO_PKG_VERSION"));
    let all = (reader, Vec::from_iter(timelines), fingerprints, unreadable, findings);
    hasher.update(&serde_json::to_vec(&all).ok()?);
    Some(hasher.digest())
}

fn fingerprints(replay: &Replay) -> Option<Vec<u64>> {
    replay.timelines().iter().map(|timeline| timeline.fingerprint().ok()).collect()
}

fn path(replay: &Replay) -> Option<PathBuf> {
    Some(replay.findings_paths().next()?.with_extension(SUMMARY_EXTENSION))
}

impl Summary {
    pub(crate) fn is_worthwhile(replay: &Replay) -> bool {
        replay.tick_count() >= MIN_SECONDS * replay.header().tick_rate
    }

    /// The one that is kept with `replay`, if it is of just these records and `findings`.
    pub(crate) fn of(replay: &Replay, findings: Option<&Findings>) -> Option<Self> {
        let beside = std::iter::once_with(|| {
            let mut bytes = Vec::new();
            File::open(path(replay)?).ok()?.take(MAX_BYTES as u64).read_to_end(&mut bytes).ok()?;
            Some(bytes)
        });
        let packed = std::iter::once_with(|| replay.timelines()[0].packed_summary()?.ok());
        let key = LazyCell::new(|| key(replay, &fingerprints(replay)?, findings));
        beside.chain(packed).flatten().find_map(|stored| {
            let bytes = zstd::bulk::decompress(&stored, MAX_BYTES).ok()?;
            (postcard::from_bytes(&bytes).ok() == *key)
                .then(|| postcard::from_bytes(&bytes).ok())?
        })
    }

    /// Its report, from which it can be written again.
    pub(crate) fn into_report(self, findings: Option<Arc<Findings>>) -> Report {
        Report { findings, summary: Some(self.contents.into()), ..self.report }
    }

    /// Tells `observer` what the scan told. `None` if that cannot be read; some may have been told.
    pub(crate) async fn tell(self, observer: &mut dyn Observer) -> Option<Report> {
        let Self { mut report, contents: Contents { notes, findings }, .. } = self;
        report.make_safe()?;
        let columns: Vec<_> = notes.iter().filter(|_| observer.wants_notes()).collect();
        let total = findings.len() + columns.iter().map(|(_, it)| it.facts.len()).sum::<usize>();
        let (mut done, mut rest) = (0, &findings[..]);
        while !rest.is_empty() && !report.is_partial {
            let before = rest.len();
            for _ in 0..BATCH / 4 {
                let Some(mut finding) = next::<Finding>(&mut rest) else { break };
                finding.make_safe()?;
                observer.found(finding);
            }
            (rest.len() < before).then_some(())?;
            done += before - rest.len();
            report.is_partial = !observer.progress(done, total);
            yield_now().await;
        }
        for (&(peer, _), column) in columns {
            let (mut steps, mut facts, mut tick) = (&column.steps[..], &column.facts[..], Tick(0));
            while !steps.is_empty() && !report.is_partial {
                let (before, mut batch) = (facts.len(), Vec::with_capacity(BATCH));
                while !steps.is_empty() && batch.len() < BATCH {
                    tick = Tick(tick.0.wrapping_add_signed(next(&mut steps)?));
                    let mut fact = next(&mut facts)?;
                    if let Fact::Event { kind, text } = &mut fact {
                        [kind, text].into_iter().for_each(make_safe);
                    }
                    batch.push(Note { peer, tick, fact });
                }
                observer.noted(batch);
                done += before - facts.len();
                report.is_partial = !observer.progress(done, total);
                yield_now().await;
            }
        }
        Some(report)
    }

    /// The bytes to keep with records that have these `fingerprints`, and `size` bytes in all.
    pub(crate) fn bytes(
        report: &Report,
        replay: &Replay,
        fingerprints: &[u64],
        size: u64,
    ) -> Option<Vec<u8>> {
        let key = key(replay, fingerprints, report.findings.as_deref())?;
        let bytes = postcard::to_stdvec(&(key, report, report.summary.as_deref()?)).ok()?;
        let mut compressor =
            zstd::bulk::Compressor::new(12).ok().filter(|_| bytes.len() <= MAX_BYTES)?;
        compressor.include_checksum(true).ok()?;
        compressor.compress(&bytes).ok().filter(|stored| stored.len() as u64 * MIN_RATIO <= size)
    }

    /// Writes the summary of `report` beside the files of `replay`. If that fails, there is none.
    pub(crate) fn save(report: &Report, replay: &Replay) -> Option<()> {
        report.summary.as_ref()?;
        let bytes = Self::bytes(report, replay, &fingerprints(replay)?, size_of_files(replay))?;
        replace_file(&path(replay)?, &bytes).ok()
    }
}

fn next<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}

/// A summary may come from a stranger, so its sentences are not yet safe to print.
fn make_safe(text: &mut String) {
    if let Cow::Owned(safe) = printable(text) {
        *text = safe;
    }
}

impl Finding {
    /// `None` if no scan could have found it.
    fn make_safe(&mut self) -> Option<()> {
        match self {
            Self::Desync(desync) => desync.make_safe()?,
            Self::Correction(Correction { evidence, .. })
            | Self::Dispute(Dispute { evidence, .. }) => {
                make_safe(evidence);
            }
        }
        Some(())
    }
}

impl Desync {
    fn make_safe(&mut self) -> Option<()> {
        self.clue_texts.iter_mut().chain([&mut self.evidence]).for_each(make_safe);
        (!self.fields.is_empty() && self.clues.len() == self.clue_texts.len()).then_some(())
    }
}

impl Report {
    fn make_safe(&mut self) -> Option<()> {
        let groups = self.groups.iter_mut().flat_map(|it| it.with.iter_mut().chain(&mut it.advice));
        let unseen = self.coverage.unseen.iter_mut().map(|part| &mut part.what);
        let largest = self.largest_correction.iter_mut().map(|it| &mut it.evidence);
        groups.chain(unseen).chain(largest).chain(&mut self.next).for_each(make_safe);
        let grouped = self.groups.iter().try_fold(0_u64, |sum, group| sum.checked_add(group.count));
        let counted =
            Cause::ALL.iter().try_fold(0_u64, |sum, &it| sum.checked_add(self.causes.of(it)));
        (grouped? == counted?).then_some(())?;
        let desyncs = self.desyncs.iter_mut().map(|onset| &mut onset.desync);
        desyncs.chain(&mut self.desync).try_for_each(Desync::make_safe)
    }
}
