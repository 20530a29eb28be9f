//! Runs every recorded step again, to see whether it gives what was recorded.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::determinism::first_difference;
use super::extent::Extent;
use super::{Census, Verdict};
use crate::replay::{Gap, Header, Mode, Peer, Replay, ReplayError, Timeline, Version, shown};
use crate::schema::{Flat, Hints, Path, Schema, SchemaError, Value, printable};
use crate::sim::{Model, Origin, Past, Simulation, Tick};

/// No step refers to a state that is older: neither a rewind nor a pending input.
pub(super) const KEPT_SECONDS: u32 = 8;
/// A server never rolls back, and holds just over three seconds for its rewinds at most.
const SERVER_KEPT_SECONDS: u32 = 4;

/// What [`verify`] found. It prints as a line for people.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// The machine.
    pub peer: Peer,
    /// The steps that were run again, up to and including any mismatch.
    pub steps: u64,
    /// The steps whose start lies outside the file, as at the edge of a clip or a gap.
    pub skipped: u64,
    /// Whether the file was finished. If not, it was read up to the cut.
    pub complete: bool,
    /// The first step that did not reproduce.
    pub mismatch: Option<Mismatch>,
    /// What the machine's records lack. With [`verify_files`], the first machine of a match also
    /// has the machines whose files are not among those given.
    pub gaps: Vec<Gap>,
    /// `Desync` with a mismatch, else `Incomplete` with a gap, else `Clean`.
    pub verdict: Verdict,
}

impl Verified {
    fn conclude(&mut self, gaps: Vec<Gap>) {
        self.verdict = match self.mismatch {
            Some(_) => Verdict::Desync,
            None if gaps.is_empty() => Verdict::Clean,
            None => Verdict::Incomplete,
        };
        self.gaps = gaps;
    }
}

/// A step that gives something else now than it gave then.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its tick.
    pub tick: Tick,
    /// The first field that differs: one of the state, or `events[N]`. Empty if the step panics,
    /// or did then and does not now.
    pub path: Path,
    /// What the machine recorded, if it had that field.
    pub recorded: Option<Value>,
    /// What the step gives now, if it has that field.
    pub computed: Option<Value>,
    /// The message with which the step panics, if it does.
    pub panic: Option<String>,
}

/// Why a timeline cannot be verified at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// It cannot be read.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// It is of another game.
    #[error("{}: this is a replay of `{}`, not of `{expected}`", shown(.path), printable(.found))]
    #[non_exhaustive]
    OtherGame {
        /// The file.
        path: PathBuf,
        /// The file's game.
        found: String,
        /// This game.
        expected: &'static str,
    },
    /// It is of another version of the simulation.
    #[error(
        "{}: it was recorded with simulation version {found}, and this is version {expected}; \
         it still opens, but only its own version can run it again",
        shown(.path)
    )]
    #[non_exhaustive]
    OtherVersion {
        /// The file.
        path: PathBuf,
        /// The file's version.
        found: u32,
        /// This build's.
        expected: u32,
    },
}

/// Runs each recorded step of a machine again, from its recorded start and by
/// its recorded rules, and stops at the first that gives something else.
///
/// # Errors
/// If the timeline is corrupt, holds no steps to run, or is of another game or version.
pub fn verify<G: Simulation>(timeline: &Timeline) -> Result<Verified, VerifyError> {
    let (mut verified, extent) = rerun_steps::<G>(timeline)?;
    verified.conclude(extent.gaps());
    Ok(verified)
}

fn rerun_steps<G: Simulation>(timeline: &Timeline) -> Result<(Verified, Extent), VerifyError> {
    let header = timeline.header();
    let kept = (KEPT_SECONDS * header.tick_rate) as usize;
    // A chunk's snapshots are remembered before its steps run, so there is room for two.
    let (kept_versions, kept_states) = match header.peer {
        Peer::Server => (1, (SERVER_KEPT_SECONDS * header.tick_rate) as usize),
        _ => (kept, 2 * kept),
    };
    let mut verifier = Verifier::<G> {
        model: model(timeline)?,
        header,
        kept_versions,
        kept_states,
        latest: BTreeMap::new(),
        past: Past::default(),
        past_ticks: VecDeque::new(),
    };
    let unusable =
        |error: SchemaError| timeline.unusable(format!("it does not fit this game: {error}"));
    let mut verified = Verified {
        peer: header.peer,
        steps: 0,
        skipped: 0,
        complete: timeline.is_complete(),
        mismatch: None,
        gaps: Vec::new(),
        verdict: Verdict::Clean,
    };
    let mut extent = Extent::new(timeline);
    for (position, chunk) in timeline.chunks().enumerate() {
        let mut chunk = chunk?;
        extent.add(&chunk);
        if verified.mismatch.is_some() {
            continue;
        }
        for snapshot in &chunk.snapshots {
            let state = verifier.model.state.restore(&snapshot.state).map_err(unusable)?;
            verifier.remember(snapshot.tick, state);
        }
        for version in std::mem::take(&mut chunk.versions) {
            let snapshot = version.snapshot.and_then(|tick| chunk.snapshot(tick));
            // A step that was stuck for a while is recorded again when it ends.
            if version.outcome.is_none()
                && timeline.chunks_within(version.tick..=version.tick).any(|later| later > position)
            {
                continue;
            }
            match verifier.run(&version, snapshot).map_err(unusable)? {
                Run::Skipped => verified.skipped += 1,
                Run::Reproduced => verified.steps += 1,
                Run::Differs(mismatch) => {
                    (verified.steps, verified.mismatch) = (verified.steps + 1, Some(*mismatch));
                    break;
                }
            }
            verifier.keep(version);
        }
    }
    Ok((verified, extent))
}

/// [Verifies](verify) every timeline of every file, on all cores. The files may be of many matches.
///
/// The results are in the order of the files. `finished` is called as each file is done.
pub fn verify_files<G: Simulation>(
    files: &[PathBuf],
    finished: impl Fn() + Sync,
) -> Vec<(&std::path::Path, Result<Verified, VerifyError>)> {
    let timelines = |file: &PathBuf| {
        let results: Vec<_> = match Replay::open(file) {
            Ok(replay) => replay.timelines().par_iter().map(rerun_steps::<G>).collect(),
            Err(error) => vec![Err(error.into())],
        };
        finished();
        results
    };
    let results: Vec<_> = files.par_iter().map(timelines).collect();

    // What a match lacks shows only when its machines are taken together.
    let mut matches = BTreeMap::<_, BTreeMap<_, _>>::new();
    let key = |extent: &Extent| {
        (
            extent.timeline.header().match_id,
            extent.timeline.header().clip || extent.timeline.header().shared,
        )
    };
    for (_, extent) in results.iter().flatten().flatten() {
        matches
            .entry(key(extent))
            .or_default()
            .entry(extent.peer())
            .or_insert_with(|| extent.clone());
    }
    let gaps = |(key, extents): (_, BTreeMap<Peer, Extent>)| {
        let peers: Vec<_> = extents.keys().copied().collect();
        (key, (peers, Census::of(extents.into_values().collect()).gaps()))
    };
    let matches: BTreeMap<_, _> = matches.into_iter().map(gaps).collect();
    let conclude = |(mut verified, extent): (Verified, Extent)| {
        let (peers, gaps) = &matches[&key(&extent)];
        let is_first = peers[0] == verified.peer;
        let is_told_here =
            |gap: &&Gap| gap.peer == verified.peer || is_first && !peers.contains(&gap.peer);
        verified.conclude(gaps.iter().filter(is_told_here).cloned().collect());
        verified
    };
    let named = files.iter().zip(results);
    named
        .flat_map(|(file, results)| results.into_iter().map(|r| (file.as_path(), r.map(conclude))))
        .collect()
}

fn model<G: Simulation>(timeline: &Timeline) -> Result<Model<G>, VerifyError> {
    let (header, path) = (timeline.header(), timeline.path().to_owned());
    if header.game != G::ID {
        return Err(VerifyError::OtherGame { path, found: header.game.clone(), expected: G::ID });
    }
    if header.simulation_version != G::VERSION {
        return Err(VerifyError::OtherVersion {
            path,
            found: header.simulation_version,
            expected: G::VERSION,
        });
    }
    rebuild(timeline)
}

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

enum Run {
    Skipped,
    Reproduced,
    Differs(Box<Mismatch>),
}

struct Verifier<'a, G: Simulation> {
    model: Model<G>,
    header: &'a Header,
    kept_versions: usize,
    kept_states: usize,
    /// The latest version of each tick: the only one that can be a parent.
    latest: BTreeMap<Tick, Version>,
    /// What the machine could rewind to: a server's every state, a client's snapshots.
    past: Past<G::State>,
    past_ticks: VecDeque<Tick>,
}

impl<G: Simulation> Verifier<'_, G> {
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

    fn run(&mut self, version: &Version, snapshot: Option<&Flat>) -> Result<Run, SchemaError> {
        let (tick, commands) = (version.tick, &version.commands);
        let parent =
            self.latest.get(&(tick - 1)).filter(|parent| Some(parent.id) == version.parent);
        let Some(start) = version.start(&self.model.state, parent, snapshot) else {
            return Ok(Run::Skipped);
        };
        let typed: G::State = self.model.state.restore(&start)?;
        if self.header.peer == Peer::Server {
            self.remember(tick - 1, typed.clone());
        }
        let views = commands.inputs.iter().filter_map(|command| command.view);
        let mut views = views.chain(commands.idle.iter().map(|&(_, view)| view));
        if views.any(|view| self.past.seen(view).is_none()) {
            return Ok(Run::Skipped);
        }

        let (model, mut commands) =
            (&self.model, commands.try_map(|input| self.model.input.restore(input))?);
        // A peer records which inputs it guessed, but does not tell its step.
        if self.header.mode() == Mode::P2p {
            commands.inputs.iter_mut().for_each(|command| command.origin = Origin::Player);
        }
        let step = || model.advance((&start, typed), tick, &commands, &version.scope, &self.past);
        let differs = |path, recorded, computed, panic| {
            Ok(Run::Differs(Box::new(Mismatch { tick, path, recorded, computed, panic })))
        };
        let (state, output) = match panic::catch_unwind(AssertUnwindSafe(step)) {
            Ok(result) => result?,
            Err(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
                return differs(Path::default(), None, None, Some(text.to_owned()));
            }
        };
        let Some(recorded) = &version.outcome else {
            return differs(Path::default(), None, None, None);
        };
        let events = model.flatten_events(&output.events)?;
        match first_difference(model, (&recorded.state, &recorded.events), (&state, &events)) {
            Some((path, [recorded, computed])) => differs(path, recorded, computed, None),
            None => Ok(Run::Reproduced),
        }
    }
}
