//! What one machine recorded, as it lies in a file.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use super::contents::{Contents, Piece};
use super::error::shown;
use super::file::ReplayFile;
use super::frame::{FINDINGS, GAP, HEADER, MAX_TIMELINES, Place, REVISION, SUMMARY, fingerprint};
use super::stored::{MAX_GAPS, TimelineFrames};
use super::{Chunk, Gap, Header, Loss, Peer, Problem, ReplayError};
use crate::schema::Schema;
use crate::sim::Tick;

/// What one machine recorded. Clones are cheap, and any thread may read one.
#[derive(Clone)]
pub struct Timeline {
    pub(super) source: Arc<ReplayFile>,
    /// With the schemas by which chunks are handed out.
    header: Arc<Header>,
    stored: Arc<TimelineFrames>,
    /// For each chunk, the least tick from it on and the greatest up to it. Both ascend.
    reach: Arc<[(Tick, Tick)]>,
    gaps: Arc<[Gap]>,
    file: Arc<FileFacts>,
}

/// What holds for all the timelines of one file.
struct FileFacts {
    format_version: u16,
    is_complete: bool,
    /// Damage that is no gap in a timeline, as clauses.
    flaws: Vec<&'static str>,
    findings: Option<Place>,
    summary: Option<Place>,
}

impl Timeline {
    pub(super) fn all_in(source: ReplayFile) -> Result<Vec<Self>, ReplayError> {
        let Contents { pieces, amiss, is_complete, format_version, mut flaws } =
            Contents::of(&source)?;
        let (mut found, mut findings) = (BTreeMap::<u16, TimelineFrames>::new(), None);
        let (mut is_damaged, mut summary) = (false, None);
        for piece in pieces {
            is_damaged |= !matches!(piece, Piece::Intact(_));
            match piece {
                // Whoever reads lost ones is told so.
                Piece::Intact(place) | Piece::Lost(place) if place.kind == FINDINGS => {
                    findings = Some(place);
                }
                Piece::Intact(place) if place.kind == SUMMARY => summary = Some(place),
                Piece::Intact(place) if place.kind == HEADER => {
                    if found.contains_key(&place.timeline) || found.len() == MAX_TIMELINES {
                        return Err(source.corrupt(place.offset, "it has a header too many"));
                    }
                    found.insert(place.timeline, TimelineFrames::open(&source, place)?);
                }
                Piece::Intact(place) => match found.get_mut(&place.timeline) {
                    // Frames of other kinds are passed over.
                    _ if !place.is_chunk() && !matches!(place.kind, REVISION | GAP) => {}
                    Some(stored) => stored.add(place),
                    None if is_damaged => flaws.push("a machine's header is damaged"),
                    None => return Err(source.corrupt(place.offset, "a frame is of no timeline")),
                },
                Piece::Lost(place) => {
                    found.get_mut(&place.timeline).into_iter().for_each(|it| it.add_lost(place));
                }
                Piece::Unreadable => {
                    found.values_mut().rev().take(1).for_each(TimelineFrames::add_hole)
                }
            }
        }
        if found.is_empty() {
            return Err(source.error(if is_damaged { Problem::NoHeader } else { Problem::CutOff }));
        }
        if amiss.iter().any(|(place, _)| !found.contains_key(&place.timeline)) {
            flaws.push("damage has taken all of a machine's records");
        }
        flaws.dedup();
        let file = Arc::new(FileFacts { format_version, is_complete, flaws, findings, summary });
        let source = Arc::new(source);
        let timeline = |(number, mut stored): (u16, TimelineFrames)| {
            stored.close();
            let header = stored.grown_header(&source)?;
            let mut gaps = stored.gaps(&source).collect::<Result<Vec<_>, _>>()?;
            let amiss = amiss.iter().filter(|(place, _)| place.timeline == number);
            let amiss = amiss.map(|&(place, how)| (place.first..=place.last, how));
            let lost = amiss.chain(std::mem::take(&mut stored.losses)).collect();
            gaps.extend(losses(header.peer, lost).take(MAX_GAPS));
            let reach = reach(&stored.chunks);
            if !is_complete && !gaps.iter().any(Gap::is_final) {
                let next =
                    (reach.last().map_or(Tick(0), |&(_, last)| last) + 1).max(stored.next_tick());
                gaps.push(Gap::new(header.peer, next..=next, Loss::CutOff));
            }
            // A recorder that has failed says so again when it knows how long the match went on.
            let gaps: BTreeMap<_, _> =
                gaps.into_iter().map(|gap| ((gap.from, gap.why), gap)).collect();
            Ok(Self {
                source: source.clone(),
                header: Arc::new(header),
                stored: Arc::new(stored),
                reach: reach.into(),
                gaps: gaps.into_values().collect(),
                file: file.clone(),
            })
        };
        found.into_iter().map(timeline).collect()
    }

    /// Hands its chunks out by these schemas, which must hold all of its values.
    pub(super) fn lay_out(&mut self, state: Schema, input: Schema) {
        if !state.is(&self.header.state) || !input.is(&self.header.input) {
            self.header = Arc::new(Header { state, input, ..(*self.header).clone() });
        }
    }

    /// What the machine said before its ticks. Learnt schemas are those of the whole match.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The machine.
    pub fn peer(&self) -> Peer {
        self.header.peer
    }

    /// The file that holds it, perhaps with others.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The size of that file in bytes.
    pub fn file_bytes(&self) -> u64 {
        self.source.len
    }

    /// The format of that file.
    pub fn format_version(&self) -> u16 {
        self.file.format_version
    }

    /// Whether the file was finished. If not, it is cut off or still being written.
    pub fn is_complete(&self) -> bool {
        self.file.is_complete
    }

    /// What the file shows to be missing without a chunk being read, in the order of the ticks.
    #[doc(hidden)]
    pub fn stated_gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// Whether a part of it was lost or changed after it was written.
    #[doc(hidden)]
    pub fn is_damaged(&self) -> bool {
        self.gaps.iter().any(|gap| gap.why == Loss::Damaged)
    }

    /// A sentence that says so, if the file is damaged or cut off, or an error ended its recording.
    pub fn warning(&self) -> Option<String> {
        let (path, peer) = (shown(self.path()), self.peer());
        let is_told = |gap: &&Gap| matches!(gap.why, Loss::RecorderFailed | Loss::Damaged);
        let what = match (self.gaps.iter().find(is_told), self.is_complete(), self.ticks()) {
            (Some(gap), ..) => gap.to_string(),
            (None, true, _) => self.file.flaws.first()?.to_string(),
            (None, false, Some(ticks)) => {
                format!("the file is cut off; {peer} is read up to tick {}", ticks.end())
            }
            (None, false, None) => format!("the file is cut off before {peer}'s first tick"),
        };
        Some(format!("{path}: {what}"))
    }

    /// The findings of a diagnosis that were packed into its file, as JSON.
    #[doc(hidden)]
    pub fn packed_findings(&self) -> Option<Result<Vec<u8>, ReplayError>> {
        self.file.findings.map(|place| self.source.frame(place))
    }

    /// The summary that was packed into its file.
    #[doc(hidden)]
    pub fn packed_summary(&self) -> Option<Result<Vec<u8>, ReplayError>> {
        self.file.summary.map(|place| self.source.frame(place))
    }

    /// From the earliest to the latest tick that a record is about.
    pub fn ticks(&self) -> Option<RangeInclusive<Tick>> {
        Some(self.reach.first()?.0..=self.reach.last()?.1)
    }

    /// The ticks of each chunk, in the order of recording. Neighbours may overlap.
    pub fn chunk_ticks(&self) -> impl ExactSizeIterator<Item = RangeInclusive<Tick>> {
        self.stored.chunks.iter().map(|place| place.first..=place.last)
    }

    /// The positions of the chunks that have records about any of `ticks`.
    pub fn chunks_within(&self, ticks: RangeInclusive<Tick>) -> impl Iterator<Item = usize> {
        let ((from, to), chunks) = (ticks.into_inner(), &self.stored.chunks);
        let start = self.reach.partition_point(|&(_, greatest)| greatest < from);
        let end = self.reach.partition_point(|&(least, _)| least <= to);
        (start..end).filter(move |&i| chunks[i].first <= to && from <= chunks[i].last)
    }

    /// Reads the chunk at `position`. Past the last, that is an empty one. In their order is quickest.
    ///
    /// # Errors
    /// If it is malformed behind a right checksum, or the file cannot be read. Chunks that are
    /// damaged have no position: they are gaps.
    pub fn chunk(&self, position: usize) -> Result<Chunk, ReplayError> {
        let read = |_| self.stored.chunk(&self.source, position, &self.header, false);
        self.stored.chunks.get(position).map_or_else(|| Ok(Chunk::default()), read)
    }

    /// Reads every chunk in turn.
    pub fn chunks(&self) -> impl Iterator<Item = Result<Chunk, ReplayError>> {
        (0..self.stored.chunks.len()).map(|position| self.chunk(position))
    }

    /// Reads every chunk in turn without its states, which is many times quicker. Only its snapshots'
    /// ticks, versions, checks, marks, names and time-outs can be relied on, and none of the states,
    /// events and messages in those.
    pub fn outlines(&self) -> impl Iterator<Item = Result<Chunk, ReplayError>> {
        (0..self.stored.chunks.len()).map(|position| self.outline(position))
    }

    #[doc(hidden)]
    pub fn outline(&self, position: usize) -> Result<Chunk, ReplayError> {
        self.stored.chunk(&self.source, position, &self.header, true)
    }

    /// Tells its records from any others.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> Result<u64, ReplayError> {
        if let Some(original) = self.header.copy_of {
            return Ok(original);
        }
        let checksum =
            |it: &Place| Ok(self.source.head(it.offset)?.map_or(0, |head| head.checksum));
        let checksums: Result<Vec<_>, ReplayError> =
            self.stored.chunks.iter().map(checksum).collect();
        Ok(fingerprint(self.header.match_id, &checksums?))
    }

    #[doc(hidden)]
    pub fn shares_file(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }

    /// A path by which another process can open its file. One in memory is written to `spare`.
    #[doc(hidden)]
    pub fn on_disk(&self, spare: &Path) -> io::Result<PathBuf> {
        if self.source.is_on_disk {
            return std::path::absolute(self.path());
        }
        let bytes = self.source.read(0, usize::MAX).map_err(io::Error::other)?;
        std::fs::write(spare, bytes).map(|()| spare.to_owned())
    }

    #[doc(hidden)]
    pub fn unusable(&self, why: impl Into<String>) -> ReplayError {
        self.source.error(Problem::Unusable(why.into()))
    }
}

/// A gap for each stretch of lost ticks, with how its first were lost.
fn losses(peer: Peer, mut lost: Vec<(RangeInclusive<Tick>, &str)>) -> impl Iterator<Item = Gap> {
    lost.sort_by_key(|(ticks, _)| *ticks.start());
    lost.dedup_by(|(later, _), (stretch, _)| {
        let is_part = *later.start() <= *stretch.end() + 1;
        if is_part {
            *stretch = *stretch.start()..=*stretch.end().max(later.end());
        }
        is_part
    });
    lost.into_iter().map(move |(ticks, how)| Gap::new(peer, ticks, Loss::Damaged).because(how))
}

fn reach(chunks: &[Place]) -> Vec<(Tick, Tick)> {
    let mut reach: Vec<_> = chunks.iter().map(|place| (place.first, place.last)).collect();
    for later in 1..reach.len() {
        let earlier = reach.len() - 1 - later;
        reach[later].1 = reach[later].1.max(reach[later - 1].1);
        reach[earlier].0 = reach[earlier].0.min(reach[earlier + 1].0);
    }
    reach
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Timeline({} in {}, {:?})", self.peer(), shown(self.path()), self.ticks())
    }
}
