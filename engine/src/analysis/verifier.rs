//! Walks through a timeline's steps with the game's code, and gives each what it ran with.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::determinism::{Results, first_difference};
use super::extent::Extent;
use super::{Mismatch, VerifyError};
use crate::replay::{Mode, Peer, Timeline, Version};
use crate::schema::{Flat, Hints, Path, Schema, SchemaError};
use crate::sim::{Commands, Model, Origin, Past, Simulation, Tick};

/// No step refers to a state that is older: neither a rewind nor a pending input.
pub(super) const KEPT_SECONDS: u32 = 8;
/// A server never rolls back, and holds just over three seconds for its rewinds at most.
const SERVER_KEPT_SECONDS: u32 = 4;

/// The game with a timeline's rules, whatever the timeline's simulation version.
pub(super) fn rebuild<G: Simulation>(timeline: &Timeline) -> Result<Model<G>, VerifyError> {
    let header = timeline.header();
    let refuse = |why: &str| VerifyError::Replay(timeline.unusable(why));
    if header.shared && matches!(header.peer, Peer::Client(_)) {
        return Err(refuse(
            "it holds only the snapshots that a client received, so it plays but has no steps to verify",
        ));
    }
    let changed = || {
        refuse(match header.simulation_version == G::VERSION {
            true => {
                "the game's types have changed since, so its simulation version should have been raised"
            }
            false => "the game's types have changed since, so it cannot be carried over",
        })
    };
    let (stored, rules) =
        header.rules.as_ref().ok_or_else(|| refuse("it was recorded without its rules"))?;
    let schema = Schema::of::<G>(&Hints::new()).ok().filter(|schema| schema.is_compatible(stored));
    let game: G = schema.and_then(|schema| schema.restore(rules).ok()).ok_or_else(changed)?;
    let model = Model::new(Arc::new(game)).map_err(|error| refuse(&error.to_string()))?;
    let pairs = [
        (&model.state, &header.state),
        (&model.input, &header.input),
        (&model.event, &header.event),
    ];
    if pairs.iter().all(|(own, stored)| own.is_compatible(stored)) {
        Ok(model)
    } else {
        Err(changed())
    }
}

/// A recorded step, ready to be run again.
pub(super) struct Task<'a, G: Simulation> {
    pub(super) model: &'a Model<G>,
    pub(super) version: &'a Version,
    pub(super) start: Flat,
    commands: Commands<G::Input>,
    past: &'a Past<G::State>,
}

/// What a step gave, or the message with which it panicked.
pub(super) type Ran = Result<Results, String>;

impl<G: Simulation> Task<'_, G> {
    /// Its start, as a load gives it.
    pub(super) fn restored(&self) -> Result<G::State, SchemaError> {
        self.model.state.restore(&self.start)
    }

    /// Runs it on `state`, which is its start.
    pub(super) fn run(&self, state: &mut G::State) -> Result<Ran, SchemaError> {
        let Self { model, version, start, commands, past } = self;
        let step = || model.advance(state, start, version.tick, commands, &version.scope, past);
        match panic::catch_unwind(AssertUnwindSafe(step)) {
            Ok(result) => {
                let (state, output) = result?;
                Ok(Ok(Results { state, events: model.flatten_events(&output.events)? }))
            }
            Err(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
                Ok(Err(text.to_owned()))
            }
        }
    }

    /// How a run departs from the record, if it does.
    pub(super) fn mismatch(&self, ran: &Ran) -> Option<Mismatch> {
        let (path, [recorded, computed]) = match (ran, &self.version.outcome) {
            (Ok(now), Some(then)) => {
                let then = Results { state: then.state.clone(), events: then.events.clone() };
                first_difference(self.model, &then, now)?
            }
            _ => (Path::default(), [None, None]),
        };
        let panic = ran.as_ref().err().cloned();
        Some(Mismatch { tick: self.version.tick, path, recorded, computed, panic })
    }
}

/// Is given each task, with its start restored.
type Visit<'v, G> =
    dyn FnMut(&Task<'_, G>, <G as Simulation>::State) -> Result<ControlFlow<()>, SchemaError> + 'v;

/// What a walk has seen of a file.
pub(super) struct Walked {
    pub(super) extent: Extent,
    /// The steps that were visited, and those whose start lies outside the file.
    pub(super) steps: u64,
    pub(super) skipped: u64,
}

pub(super) struct Verifier<'a, G: Simulation> {
    model: Model<G>,
    timeline: &'a Timeline,
    kept_versions: usize,
    kept_states: usize,
    /// The latest version of each tick: the only one that can be a parent.
    latest: BTreeMap<Tick, Version>,
    /// What the machine could rewind to: a server's every state, a client's snapshots.
    past: Past<G::State>,
    past_ticks: VecDeque<Tick>,
}

impl<'a, G: Simulation> Verifier<'a, G> {
    pub(super) fn new(timeline: &'a Timeline) -> Result<Self, VerifyError> {
        let (header, path) = (timeline.header(), timeline.path().to_owned());
        if header.game != G::ID {
            let found = header.game.clone();
            return Err(VerifyError::OtherGame { path, found, expected: G::ID });
        }
        if header.simulation_version != G::VERSION {
            let found = header.simulation_version;
            return Err(VerifyError::OtherVersion { path, found, expected: G::VERSION });
        }
        let kept = (KEPT_SECONDS * header.tick_rate) as usize;
        // A chunk's snapshots are remembered before its steps run, so there is room for two.
        let (kept_versions, kept_states) = match header.peer {
            Peer::Server => (1, (SERVER_KEPT_SECONDS * header.tick_rate) as usize),
            _ => (kept, 2 * kept),
        };
        let (model, (latest, past, past_ticks)) = (rebuild(timeline)?, Default::default());
        Ok(Self { model, timeline, kept_versions, kept_states, latest, past, past_ticks })
    }

    /// Shows `visit` the steps in the order that they ran, until it breaks. All of the file is read.
    pub(super) fn walk(mut self, visit: &mut Visit<'_, G>) -> Result<Walked, VerifyError> {
        let timeline = self.timeline;
        let unusable =
            |error: SchemaError| timeline.unusable(format!("it does not fit this game: {error}"));
        let mut walked = Walked { extent: Extent::new(timeline), steps: 0, skipped: 0 };
        let mut is_over = false;
        for (position, chunk) in timeline.chunks().enumerate() {
            let mut chunk = chunk?;
            walked.extent.add(&chunk);
            if is_over {
                continue;
            }
            for snapshot in &chunk.snapshots {
                let state = self.model.state.restore(&snapshot.state).map_err(unusable)?;
                self.remember(snapshot.tick, state);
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
                match self.offer(&version, snapshot, visit).map_err(unusable)? {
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

    fn remember(&mut self, tick: Tick, state: G::State) {
        self.past.insert(tick, state);
        self.past_ticks.push_back(tick);
        if self.past_ticks.len() > self.kept_states {
            self.past_ticks
                .pop_front()
                .into_iter()
                .for_each(|oldest| self.past.forget_before(oldest));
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
        visit: &mut Visit<'_, G>,
    ) -> Result<Option<ControlFlow<()>>, SchemaError> {
        let (header, tick, commands) = (self.timeline.header(), version.tick, &version.commands);
        let parent =
            self.latest.get(&(tick - 1)).filter(|parent| Some(parent.id) == version.parent);
        let Some(start) = version.start(&self.model.state, parent, snapshot) else {
            return Ok(None);
        };
        let restored: G::State = self.model.state.restore(&start)?;
        if header.peer == Peer::Server {
            self.remember(tick - 1, restored.clone());
        }
        let views = commands.inputs.iter().filter_map(|command| command.view);
        let mut views = views.chain(commands.idle.iter().map(|&(_, view)| view));
        if views.any(|view| self.past.seen(view).is_none()) {
            return Ok(None);
        }

        let mut commands = commands.try_map(|input| self.model.input.restore(input))?;
        // A peer records which inputs it guessed, but does not tell its step.
        if header.mode() == Mode::P2p {
            commands.inputs.iter_mut().for_each(|command| command.origin = Origin::Player);
        }
        let task = Task { model: &self.model, version, start, commands, past: &self.past };
        visit(&task, restored).map(Some)
    }
}
