//! Walks through a timeline's steps with the game's code, and gives each what it ran with.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;

use super::error::{VerifyError, misfit};
use super::step::Experiment;
use crate::index::extent::Extent;
use crate::record::{Code, Live, Stepper};
use crate::replay::{Header, Peer, Timeline, Version};
use crate::schema::{Flat, SchemaError};
use crate::sim::Tick;

/// No step refers to a state that is older: neither a rewind nor a pending input.
pub(crate) const KEPT_SECONDS: u32 = 8;
/// A server never rolls back, and holds just over three seconds for its rewinds at most.
pub(crate) const SERVER_KEPT_SECONDS: u32 = 4;

/// Is given each experiment, with its start loaded.
pub(crate) type Visit<'v> =
    dyn FnMut(&Experiment<'_>, Live) -> Result<ControlFlow<()>, SchemaError> + 'v;

/// What a walk has seen of a file.
pub(crate) struct Walked {
    pub(crate) extent: Extent,
    /// The steps that were visited, and those whose start lies outside the file.
    pub(crate) steps: u64,
    pub(crate) skipped: u64,
}

/// The game with the rules in `header`, whatever the simulation version of `timeline`.
pub(crate) fn rebuild(
    code: &Code,
    timeline: &Timeline,
    header: &Header,
) -> Result<Box<dyn Stepper>, VerifyError> {
    let (path, found) = (timeline.path().to_owned(), header.game.clone());
    if let Some((expected, _)) = code.simulation.filter(|(id, _)| *id != found) {
        return Err(VerifyError::OtherGame { path, found, expected });
    }
    let why = match header {
        Header { shared: true, peer: Peer::Client(_), .. } => {
            "it holds only the snapshots that a client received, so it plays but has no steps to verify"
        }
        Header { blanked: true, .. } => {
            "its private fields were blanked when it was shared, and its steps need them; \
             use the original, or a copy made with `--keep private`"
        }
        Header { lacks_messages: true, .. } => {
            "the messages that its steps were given were left out when it was shared; \
             use the original, or a copy made with `--keep private,chat`"
        }
        _ => return Ok(code.stepper(header).map_err(|why| timeline.unusable(why))?),
    };
    Err(timeline.unusable(why).into())
}

pub(crate) struct Verifier<'a> {
    /// It holds what the machine could rewind to: a server's every state, a client's snapshots.
    game: Box<dyn Stepper>,
    timeline: &'a Timeline,
    kept_versions: usize,
    kept_states: usize,
    /// The latest version of each tick: the only one that can be a parent.
    latest: BTreeMap<Tick, Version>,
    past_ticks: VecDeque<Tick>,
}

impl<'a> Verifier<'a> {
    pub(crate) fn new(code: &Code, timeline: &'a Timeline) -> Result<Self, VerifyError> {
        let (header, path) = (timeline.header(), timeline.path().to_owned());
        let is_this_game = code.simulation.is_none_or(|(id, _)| id == header.game);
        let found = header.simulation_version;
        match code.version.filter(|&own| is_this_game && own != found) {
            Some(expected) => Err(VerifyError::OtherVersion { path, found, expected }),
            None => Self::with_header(code, timeline, header),
        }
    }

    /// One that runs the steps by the rules in `header`, whatever their simulation version.
    pub(crate) fn with_header(
        code: &Code,
        timeline: &'a Timeline,
        header: &Header,
    ) -> Result<Self, VerifyError> {
        let kept = (KEPT_SECONDS * header.tick_rate) as usize;
        // A chunk's snapshots are remembered before its steps run, so there is room for two.
        let (kept_versions, kept_states) = match header.peer {
            Peer::Server => (1, (SERVER_KEPT_SECONDS * header.tick_rate) as usize),
            _ => (kept, 2 * kept),
        };
        let game = rebuild(code, timeline, header)?;
        let (latest, past_ticks) = (BTreeMap::new(), VecDeque::new());
        Ok(Self { game, timeline, kept_versions, kept_states, latest, past_ticks })
    }

    /// Shows `visit` the steps in the order that they ran, until it breaks. All of the file is read.
    pub(crate) fn walk(self, visit: &mut Visit<'_>) -> Result<Walked, VerifyError> {
        let all = 0..self.timeline.chunk_ticks().len();
        self.walk_chunks(all, visit)
    }

    /// The same, in the chunks at these `positions`.
    pub(crate) fn walk_chunks(
        mut self,
        positions: impl Iterator<Item = usize>,
        visit: &mut Visit<'_>,
    ) -> Result<Walked, VerifyError> {
        let (timeline, mut is_over) = (self.timeline, false);
        let mut walked = Walked { extent: Extent::new(timeline), steps: 0, skipped: 0 };
        for position in positions {
            let mut chunk = timeline.chunk(position)?;
            walked.extent.add(&chunk);
            if is_over {
                continue;
            }
            for snapshot in &chunk.snapshots {
                let state = self.game.load(&snapshot.state).map_err(misfit(timeline))?;
                self.remember(snapshot.tick, &state);
            }
            for version in std::mem::take(&mut chunk.versions) {
                let (tick, snapshot) = (version.tick, version.snapshot);
                // A step that was stuck for a while is recorded again when it ends.
                if version.outcome.is_none()
                    && timeline.chunks_within(tick..=tick).any(|later| later > position)
                {
                    continue;
                }
                let snapshot = snapshot.and_then(|tick| chunk.snapshot(tick));
                match self.offer(&version, snapshot, visit).map_err(misfit(timeline))? {
                    None => walked.skipped += 1,
                    Some(flow) => (walked.steps, is_over) = (walked.steps + 1, flow.is_break()),
                }
                if is_over {
                    break;
                }
                self.keep(version);
            }
        }
        Ok(walked)
    }

    fn remember(&mut self, tick: Tick, state: &Live) {
        self.game.remember(tick, state);
        self.past_ticks.push_back(tick);
        if self.past_ticks.len() > self.kept_states
            && let Some(oldest) = self.past_ticks.pop_front()
        {
            self.game.forget_before(oldest);
        }
    }

    fn keep(&mut self, version: Version) {
        self.latest.insert(version.tick, version);
        if self.latest.len() > self.kept_versions {
            self.latest.pop_first();
        }
    }

    /// `None` if the file lacks the step's start, or a state that it rewinds to.
    fn offer(
        &mut self,
        version: &Version,
        snapshot: Option<&Flat>,
        visit: &mut Visit<'_>,
    ) -> Result<Option<ControlFlow<()>>, SchemaError> {
        let ([schema, _], tick) = (self.game.schemas(), version.tick);
        let parent =
            self.latest.get(&(tick - 1)).filter(|parent| Some(parent.id) == version.parent);
        let Some(start) = version.start(schema, parent, snapshot) else { return Ok(None) };
        let loaded = self.game.load(&start)?;
        if self.timeline.peer() == Peer::Server {
            self.remember(tick - 1, &loaded);
        }
        if !version.commands.views().all(|view| self.game.holds(view)) {
            return Ok(None);
        }
        visit(&Experiment { game: &*self.game, version, start }, loaded).map(Some)
    }
}
