//! Saves what is intact in a damaged file.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use super::file::Source;
use super::frame::{Frames, HEADER, INDEX, MAX_TIMELINES};
use super::pack::{LEVEL, chain_for, unwritable};
use super::stored::Stored;
use super::{Gap, Loss, Peer, Problem, ReplayError};
use crate::sim::Tick;

/// What [`Recovery::run`] saved of one timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovery {
    /// The machine.
    pub peer: Peer,
    /// How many chunks were intact.
    pub chunks: usize,
    /// The last tick that was saved. Whether any followed it, a cut-off file cannot say.
    pub last: Option<Tick>,
    /// The ticks that are missing, or of which some records are.
    pub lost: Vec<RangeInclusive<Tick>>,
}

impl Recovery {
    /// Copies every chunk of a damaged file that can still be read to `out`.
    ///
    /// # Errors
    /// If no header is intact, since nothing can be read without one, or if `out` fails.
    pub fn run(damaged: impl AsRef<Path>, out: impl Write) -> Result<Vec<Self>, ReplayError> {
        let source = Source::open(damaged.as_ref())?;
        let signature = source.check_signature();
        if signature.as_ref().is_err_and(|e| matches!(e.problem(), Problem::TooNew { .. })) {
            return signature.map(|_| Vec::new());
        }
        let places = source.salvage()?;
        let headers = places.iter().filter(|place| place.kind == HEADER).take(MAX_TIMELINES);
        let headers: Vec<_> = headers
            .filter_map(|&place| Some((place, Stored::open(&source, place).ok()?)))
            .collect();
        if headers.is_empty() {
            signature?;
            let why = "its header is damaged, and no tick can be read without that";
            return Err(source.error(Problem::Unusable(why.to_owned())));
        }

        let mut frames = Frames::new(out, LEVEL);
        let mut all = Vec::new();
        for (number, (origin, mut stored)) in (0..).zip(headers) {
            let own = places.iter().filter(|place| place.timeline == origin.timeline);
            own.for_each(|&place| stored.add(place));
            let (header, _) = stored.grown_header(&source);
            frames.header(number, &header).map_err(unwritable)?;
            let mut saved = Self { peer: header.peer, chunks: 0, last: None, lost: Vec::new() };
            let mut gaps: Vec<_> = stored.gaps(&source).flatten().collect();
            let (mut next, mut chain) = (None, chain_for(&header));
            let readable = stored.chunks.iter().copied().zip((0..).map(Some));
            let mut all_chunks: Vec<_> =
                readable.chain(stored.orphans.iter().map(|&place| (place, None))).collect();
            all_chunks.sort_by_key(|(place, _)| place.offset);
            for (place, position) in all_chunks {
                // A chunk whose very head is damaged shows only as a hole between two others.
                let follows_header = source.follows(origin, place);
                let is_stated = |gap: &Gap| gap.from < place.first && place.first <= gap.to + 1;
                match next {
                    _ if gaps.iter().any(is_stated) => {}
                    Some(next) if next < place.first => saved.lose(next..=place.first - 1),
                    None if !follows_header && place.first > Tick(0) => {
                        saved.lose(Tick(0)..=place.first - 1)
                    }
                    _ => {}
                }
                next = next.max(Some(place.last + 1));
                match position
                    .and_then(|position| stored.chunk(&source, position, &header, false).ok())
                {
                    Some(chunk) => {
                        chain.copy(&mut frames, number, &chunk).map_err(unwritable)?;
                        (saved.chunks, saved.last) =
                            (saved.chunks + 1, saved.last.max(Some(place.last)));
                    }
                    None => saved.lose(place.first..=place.last),
                }
            }
            // The copy is whole in itself, so it must say what the original lacked.
            gaps.extend(
                saved.lost.iter().map(|lost| Gap::new(saved.peer, lost.clone(), Loss::Damaged)),
            );
            if places.iter().all(|place| place.kind != INDEX) && !gaps.iter().any(Gap::is_final) {
                let next = next.unwrap_or(Tick(1));
                gaps.push(Gap::new(saved.peer, next..=next, Loss::CutOff));
            }
            gaps.iter().try_for_each(|gap| frames.gap(number, gap)).map_err(unwritable)?;
            all.push(saved);
        }
        frames.finish().map_err(unwritable)?;
        Ok(all)
    }

    fn lose(&mut self, ticks: RangeInclusive<Tick>) {
        match self.lost.last_mut() {
            Some(last) if *ticks.start() <= *last.end() + 1 => {
                *last = *last.start()..=*ticks.end().max(last.end());
            }
            _ => self.lost.push(ticks),
        }
    }
}
