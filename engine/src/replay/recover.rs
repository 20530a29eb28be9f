//! Saves what is intact in a damaged file.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use super::file::Source;
use super::frame::{CHUNK, Frames, HEADER, MAX_TIMELINES};
use super::pack::{LEVEL, unwritable};
use super::reader::{read_chunk, read_header};
use super::{Peer, Problem, ReplayError};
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
    /// Copies every intact chunk of a damaged file to `out`.
    ///
    /// # Errors
    /// If no header is intact, since nothing can be read without one, or if `out` fails.
    pub fn run(damaged: impl AsRef<Path>, out: impl Write) -> Result<Vec<Self>, ReplayError> {
        let source = Source::open(damaged.as_ref())?;
        let signature = source.check_signature();
        if signature.as_ref().is_err_and(|e| matches!(e.problem(), Problem::TooNew { .. })) {
            return signature.map(|()| Vec::new());
        }
        let places = source.salvage()?;
        let headers = places.iter().filter(|place| place.kind == HEADER).take(MAX_TIMELINES);
        let headers: Vec<_> =
            headers.filter_map(|&place| Some((place, read_header(&source, place).ok()?))).collect();
        if headers.is_empty() {
            signature?;
            let why = "its header is damaged, and no tick can be read without that";
            return Err(source.error(Problem::Unusable(why.to_owned())));
        }

        let mut frames = Frames::new(out, LEVEL).map_err(unwritable)?;
        let mut all = Vec::new();
        for (number, (origin, header)) in (0..).zip(&headers) {
            frames.header(number, header).map_err(unwritable)?;
            let mut saved = Self { peer: header.peer, chunks: 0, last: None, lost: Vec::new() };
            let mut next = None;
            for &place in places.iter().filter(|p| p.kind == CHUNK && p.timeline == origin.timeline)
            {
                // A chunk whose very head is damaged shows only as a hole between two others.
                let follows_header = source.follows(*origin, place);
                match next {
                    Some(next) if next < place.first => saved.lose(next..=place.first - 1),
                    None if !follows_header && place.first > Tick(0) => {
                        saved.lose(Tick(0)..=place.first - 1)
                    }
                    _ => {}
                }
                next = next.max(Some(place.last + 1));
                match read_chunk(&source, header, place) {
                    Ok(chunk) => {
                        frames.copy(number, header, &chunk).map_err(unwritable)?;
                        (saved.chunks, saved.last) =
                            (saved.chunks + 1, saved.last.max(Some(place.last)));
                    }
                    Err(_) => saved.lose(place.first..=place.last),
                }
            }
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
