//! Walks through a timeline's steps with the game's code, and gives each what it ran with.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::extent::Extent;
use super::results::Ran;
use super::{Mismatch, VerifyError};
use crate::record::{Code, Live, Stepper, unless_panicked};
use crate::replay::{Header, Peer, Timeline, Version, VersionId};
use crate::schema::{Flat, SchemaError};
use crate::sim::{Checkpoint, Keep, Tick, collect_checkpoints, take_checkpoints};

/// No step refers to a state that is older: neither a rewind nor a pending input.
pub(super) const KEPT_SECONDS: u32 = 8;
/// A server never rolls back, and holds just over three seconds for its rewinds at most.
pub(super) const SERVER_KEPT_SECONDS: u32 = 4;

/// Names one run of one tick on one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct StepId {
    pub(super) tick: Tick,
    pub(super) peer: Peer,
    pub(super) version: VersionId,
}

impl StepId {
    pub(super) fn of(peer: Peer, version: &Version) -> Self {
        Self { tick: version.tick, peer, version: version.id }
    }
}

/// A recorded step, ready to be run again.
pub(super) struct Task<'a> {
    pub(super) game: &'a dyn Stepper,
    pub(super) version: &'a Version,
    pub(super) start: Flat,
}

impl Task<'_> {
    /// Its start, as a load gives it.
    pub(super) fn loaded(&self) -> Result<Live, SchemaError> {
        self.game.load(&self.start)
    }

    /// Runs it on `state`, which is its start. As on a client, only what is in its scope is kept.
    pub(super) fn run(&self, state: &mut Live) -> Result<Ran, SchemaError> {
        let (game, Version { tick, commands, scope, .. }) = (self.game, self.version);
        let [schema, _] = game.schemas();
        let events = match unless_panicked(|| game.step(state, *tick, commands, scope)) {
            Ok(events) => events?,
            Err(message) => return Ok(Ran::Panicked(message)),
        };
        match game.save(state) {
            Ok(saved) => Ok(Ran::Gave(schema.splice(&self.start, &saved, scope), events)),
            Err(error) if schema.is_learnt() => {
                let value = game.value(state).and_then(|all| all.get(error.path()).cloned());
                Ok(Ran::Strayed(error.path().clone(), value))
            }
            Err(error) => Err(error),
        }
    }

    /// The same, with the checkpoints that it passes.
    pub(super) fn run_noting(
        &self,
        state: &mut Live,
    ) -> Result<(Ran, Vec<Checkpoint>), SchemaError> {
        collect_checkpoints(Keep::Values);
        let ran = self.run(state);
        let passed = take_checkpoints().unwrap_or_default();
        Ok((ran?, passed))
    }

    /// How a run departs from the record, if it does.
    pub(super) fn mismatch(&self, ran: &Ran) -> Option<Mismatch> {
        let (path, [recorded, computed]) = match &self.version.outcome {
            Some(outcome) => ran.against(outcome.into(), self.game.schemas())?,
            None => Default::default(),
        };
        let panic = if let Ran::Panicked(message) = ran { Some(message.clone()) } else { None };
        Some(Mismatch { tick: self.version.tick, path, recorded, computed, panic })
    }
}

/// Is given each task, with its start loaded.
pub(super) type Visit<'v> = dyn FnMut(&Task<'_>, Live) -> Result<ControlFlow<()>, SchemaError> + 'v;

/// What a walk has seen of a file.
pub(super) struct Walked {
    pub(super) extent: Extent,
    /// The steps that were visited, and those whose start lies outside the file.
    pub(super) steps: u64,
    pub(super) skipped: u64,
}

/// The game with the rules in `header`, whatever the simulation version of `timeline`.
pub(super) fn rebuild(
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

pub(super) fn misfit(timeline: &Timeline) -> impl Fn(SchemaError) -> VerifyError {
    |error| timeline.unusable(format!("it does not fit this game: {error}")).into()
}

pub(super) struct Verifier<'a> {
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
    pub(super) fn new(code: &Code, timeline: &'a Timeline) -> Result<Self, VerifyError> {
        let (header, path) = (timeline.header(), timeline.path().to_owned());
        let is_this_game = code.simulation.is_none_or(|(id, _)| id == header.game);
        let found = header.simulation_version;
        match code.version.filter(|&own| is_this_game && own != found) {
            Some(expected) => Err(VerifyError::OtherVersion { path, found, expected }),
            None => Self::with_header(code, timeline, header),
        }
    }

    /// One that runs the steps by the rules in `header`, whatever their simulation version.
    pub(super) fn with_header(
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
        let (game, (latest, past_ticks)) = (rebuild(code, timeline, header)?, Default::default());
        Ok(Self { game, timeline, kept_versions, kept_states, latest, past_ticks })
    }

    /// Shows `visit` the steps in the order that they ran, until it breaks. All of the file is read.
    pub(super) fn walk(self, visit: &mut Visit<'_>) -> Result<Walked, VerifyError> {
        self.walk_while(&|| true, visit)
    }

    /// The same, for as long as `goes_on` says so before each chunk.
    pub(super) fn walk_while(
        self,
        goes_on: &dyn Fn() -> bool,
        visit: &mut Visit<'_>,
    ) -> Result<Walked, VerifyError> {
        let mut all = (0..self.timeline.chunk_ticks().len()).take_while(|_| goes_on());
        self.walk_chunks(&mut all, visit)
    }

    /// The same, as far as the chunk with `step`, and from that with the tick `from` on.
    pub(super) fn walk_up_to(
        self,
        from: Tick,
        step: StepId,
        visit: &mut Visit<'_>,
    ) -> Result<Walked, VerifyError> {
        let timeline = self.timeline;
        let first = timeline.chunks_within(from..=step.tick).next().unwrap_or(0);
        let end = timeline.chunks_within(step.tick..=step.tick).last().map_or(0, |last| last + 1);
        self.walk_chunks(&mut (first..end), visit)
    }

    fn walk_chunks(
        mut self,
        positions: &mut dyn Iterator<Item = usize>,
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
        visit(&Task { game: &*self.game, version, start }, loaded).map(Some)
    }
}
