//! Where findings are kept: beside the replays, inside a packed match, or in memory with one.
//!
//! Findings hold machine by machine. So they outlast a file that is added, taken away, damaged or
//! recovered, and never speak of a recording that was not diagnosed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::settled::{FORMAT, MAX_SETTLED};
use crate::draft::replace_file;
use crate::prose::stored::{Unusable, not_diagnosed, of_other_replays, of_unusable};
use crate::replay::{Loss, Peer, Replay, ReplayError, Timeline, shown};
use crate::report::{Desync, Findings, Holdings};
use crate::schema::printable;

const MAX_FILE_BYTES: u64 = 128 << 20;

/// What is kept with a match.
#[derive(Default)]
pub(crate) struct StoredFindings {
    pub(crate) findings: Option<Findings>,
    /// Whether there were some that cannot be read. They may have named a desync.
    pub(crate) is_damaged: bool,
    /// A sentence for each thing that is wrong with them.
    pub(crate) notes: Vec<String>,
}

impl StoredFindings {
    /// The findings on `replay`. Those beside its files are newer than any that were packed in.
    pub(crate) fn of(replay: &Replay) -> Self {
        let mut this = Self::default();
        if let Some(json) = &replay.findings {
            this.offer(replay, "memory", Findings::parse(json), |_| true);
        }
        if let Some(path) = replay.findings_paths().find(|path| path.is_file()) {
            this.offer(replay, &shown(&path), Findings::read(&path), |_| false);
        }
        let packed = replay.timelines().iter().find_map(|it| Some((it, it.packed_findings()?)));
        if let Some((holder, json)) = packed {
            let parsed = json.map_err(|_| Unusable::Damaged).and_then(|it| Findings::parse(&it));
            this.offer(replay, &shown(holder.path()), parsed, |it| it.shares_file(holder));
        }
        this
    }

    /// Takes the findings in `place`. `is_with_them` tells the timelines that are stored there too.
    fn offer(
        &mut self,
        replay: &Replay,
        place: &str,
        found: Result<Findings, Unusable>,
        is_with_them: impl Fn(&Timeline) -> bool,
    ) {
        let mut found = match found {
            Ok(found) => found,
            Err(why) => {
                self.is_damaged = true;
                return self.notes.push(of_unusable(place, &why));
            }
        };
        let (diagnosed, others): (Vec<_>, Vec<_>) =
            replay.timelines().iter().partition(|it| is_with_them(it) || found.is_of(it));
        let others: BTreeSet<_> = others.into_iter().map(Timeline::peer).collect();
        // A copy may have left the machine at fault out. A user who does so wants the others alone.
        let is_copy = diagnosed.iter().any(|timeline| is_with_them(timeline));
        found.settled.retain(|settled| {
            let is_here = |peer| {
                replay.timeline(peer).is_some() || replay.unreadable_peers().any(|it| it == peer)
            };
            (is_copy || is_here(settled.step.peer))
                && !settled.peers.iter().any(|peer| others.contains(peer))
        });
        if let Some(newer) = &mut self.findings {
            found.settled.retain(|settled| !newer.timelines.contains_key(&settled.step.peer));
            return newer.settled.extend(found.settled);
        }
        if others.iter().any(|peer| found.timelines.contains_key(peer)) || diagnosed.is_empty() {
            self.notes.push(of_other_replays(place, &others));
        }
        for peer in &others {
            found.timelines.remove(peer);
            found.rerun.refused.push(not_diagnosed(*peer));
        }
        found
            .rulings
            .retain(|(step, _)| ![Peer::Server, step.peer].iter().any(|p| others.contains(p)));
        self.findings = Some(found).filter(|_| !diagnosed.is_empty());
    }
}

impl Findings {
    pub(crate) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("findings are plain data")
    }

    /// Notes which recordings they are about.
    pub(crate) fn sign(&mut self, replay: &Replay) -> Result<(), ReplayError> {
        for timeline in replay.timelines() {
            if let Some(fingerprint) = self.timelines.get_mut(&timeline.peer()) {
                *fingerprint = timeline.fingerprint()?;
            }
        }
        Ok(())
    }

    /// Writes them beside the files of `replay`, unless those that lie there know of more machines.
    pub(crate) fn save(&self, replay: &Replay) -> Result<PathBuf, ReplayError> {
        let first = &replay.timelines()[0];
        let in_memory = || first.unusable("it is not a file, so nothing lies beside it");
        let path = replay.findings_paths().next().ok_or_else(in_memory)?;
        let earlier = Self::read(&path).ok().filter(|earlier| {
            earlier.match_id == self.match_id
                || replay.timelines().iter().any(|it| earlier.is_of(it))
        });
        let earlier = earlier.map_or_else(BTreeMap::new, |earlier| earlier.timelines);
        let is_left_out = |&&peer: &&Peer| {
            replay.timeline(peer).is_none() && path.with_file_name(peer.file_name()).exists()
        };
        if let Some(peer) = earlier.keys().find(is_left_out) {
            let why = format!("{} is about {peer} too; give the whole match", shown(&path));
            return Err(first.unusable(why));
        }
        let mut this = self.clone();
        this.sign(replay)?;
        replace_file(&path, &this.to_json()).map_err(|error| ReplayError::new(&path, error))?;
        Ok(path)
    }

    /// Whether `timeline` is a recording that was diagnosed, or what is left of one.
    fn is_of(&self, timeline: &Timeline) -> bool {
        let Some(&fingerprint) = self.timelines.get(&timeline.peer()) else { return false };
        let mut gaps = timeline.stated_gaps().iter();
        timeline.fingerprint().is_ok_and(|own| own == fingerprint)
            || self.match_id == Some(timeline.header().match_id)
                && gaps.any(|gap| matches!(gap.why, Loss::Damaged | Loss::CutOff))
    }

    fn read(path: &Path) -> Result<Self, Unusable> {
        let mut json = Vec::new();
        let read =
            File::open(path).and_then(|it| it.take(MAX_FILE_BYTES + 1).read_to_end(&mut json));
        if read.map_err(Unusable::Unreadable)? as u64 > MAX_FILE_BYTES {
            return Err(Unusable::TooLarge);
        }
        Self::parse(&json)
    }

    fn parse(json: &[u8]) -> Result<Self, Unusable> {
        let parsed = serde_json::from_slice::<Self>(json).ok().filter(|it| it.format == FORMAT);
        let mut this = parsed.ok_or(Unusable::Damaged)?;
        this.settled.truncate(MAX_SETTLED);
        this.rerun.refused.iter_mut().for_each(|why| *why = printable(why).into_owned());
        Ok(this)
    }
}

/// The steps that did not reproduce when the match was diagnosed, or `None` if there are none
/// and it has not been diagnosed as a whole. This reads those steps only.
///
/// # Errors
/// If one of their chunks is corrupt.
pub fn diagnosed(replay: &Replay) -> Result<Option<Vec<Desync>>, ReplayError> {
    let Some(findings) = StoredFindings::of(replay).findings else { return Ok(None) };
    let desyncs = findings.settled.iter().filter_map(|settled| settled.desync(replay).transpose());
    let desyncs: Vec<_> = desyncs.collect::<Result<_, _>>()?;
    Ok(Some(desyncs).filter(|desyncs| !desyncs.is_empty() || findings.rerun.is_whole()))
}

impl Holdings {
    /// What the findings that are kept with a match hold. [Add](Self::add) its chunks to that.
    pub fn of_findings(replay: &Replay) -> Self {
        let files = StoredFindings::of(replay).findings.map(Findings::into_source_files);
        Self { source_files: files.unwrap_or_default(), ..Self::default() }
    }
}
