//! Reads one peer's timeline as a stream of confirmed ticks, and explains its rollbacks.

use std::collections::{BTreeMap, VecDeque};

use super::finding::MAX_FIELDS;
use super::prose::brief;
use super::{Cause, Correction, Desync, Field, Finding, PeerReport};
use crate::replay::{Check, Peer, ReplayError, Timeline, Traffic, Version, VersionId};
use crate::schema::{Flat, printable};
use crate::sim::{Commands, Origin, PlayerId, Tick};

/// ggrs holds no more inputs than this, so no tick stays unconfirmed for longer.
pub(super) const MAX_OPEN_TICKS: u32 = 128;
const MAX_OPEN_VERSIONS: usize = MAX_OPEN_TICKS.pow(2) as usize;

/// What a machine finally made of one tick.
pub(super) struct Confirmed {
    pub(super) peer: Peer,
    pub(super) tick: Tick,
    /// The state before, if the file has it.
    pub(super) start: Option<Flat>,
    pub(super) state: Flat,
    commands: Commands<Flat>,
    /// If the machine got something else from the same start and inputs earlier.
    pub(super) unsteady: Option<Desync>,
}

impl Confirmed {
    pub(super) fn has_inputs_of(&self, other: &Self) -> bool {
        have_equal_inputs(&self.commands, &other.commands)
    }

    pub(super) fn has_players_of(&self, other: &Self) -> bool {
        players(&self.commands).eq(players(&other.commands))
    }
}

pub(super) fn players(commands: &Commands<Flat>) -> impl Iterator<Item = PlayerId> {
    commands.inputs.iter().map(|command| command.player)
}

/// Whether they were guessed makes no difference.
fn have_equal_inputs(one: &Commands<Flat>, other: &Commands<Flat>) -> bool {
    one.inputs
        .iter()
        .map(|c| (c.player, &c.input))
        .eq(other.inputs.iter().map(|c| (c.player, &c.input)))
}

pub(super) struct PeerScan<'a> {
    timeline: &'a Timeline,
    next_chunk: usize,
    /// The versions of the last confirmed tick and of those after it.
    versions: BTreeMap<(Tick, VersionId), Version>,
    first_state: Option<Flat>,
    ready: VecDeque<Confirmed>,
    corrections: u64,
    deepest: u32,
    steps: u64,
    sent: u64,
    /// The first and the latest.
    traffic: Option<(Traffic, Traffic)>,
}

impl<'a> PeerScan<'a> {
    pub(super) fn new(timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            next_chunk: 0,
            versions: BTreeMap::new(),
            first_state: None,
            ready: VecDeque::new(),
            corrections: 0,
            deepest: 0,
            steps: 0,
            sent: 0,
            traffic: None,
        }
    }

    pub(super) fn needs_chunk(&self) -> bool {
        self.ready.is_empty() && self.next_chunk < self.timeline.chunk_ticks().len()
    }

    pub(super) fn next_tick(&self) -> Option<Tick> {
        self.ready.front().map(|confirmed| confirmed.tick)
    }

    pub(super) fn take(&mut self, tick: Tick) -> Option<Confirmed> {
        self.ready.pop_front_if(|confirmed| confirmed.tick == tick)
    }

    pub(super) fn read_chunk(&mut self, found: &mut dyn FnMut(Finding)) -> Result<(), ReplayError> {
        let (chunk, peer) = (self.timeline.chunk(self.next_chunk)?, self.timeline.peer());
        self.next_chunk += 1;
        if let Some(state) = chunk.snapshot(Tick(0)).filter(|_| self.first_state.is_none()).cloned()
        {
            self.first_state = Some(state.clone());
            let (tick, commands) = Default::default();
            self.ready.push_back(Confirmed {
                peer,
                tick,
                start: None,
                state,
                commands,
                unsteady: None,
            });
        }
        for &traffic in &chunk.traffic {
            self.traffic.get_or_insert((traffic, traffic)).1 = traffic;
        }
        self.steps += chunk.versions.len() as u64;
        // A copy for sharing has no checks, and only final versions.
        let shared = chunk.versions.iter().filter(|_| self.timeline.header().shared);
        let shared: Vec<_> = shared.map(|version| (version.tick, version.id)).collect();
        self.versions.extend(chunk.versions.into_iter().map(|v| ((v.tick, v.id), v)));

        shared.into_iter().for_each(|key| self.confirm(key));
        for check in &chunk.checks {
            if check.verdict.is_correction() {
                self.corrections += 1;
                self.deepest = self.deepest.max(check.resimulated);
                found(Finding::Correction(self.correction(check)));
            }
            check.version.into_iter().for_each(|id| self.confirm((check.tick, id)));
        }
        while self.versions.len() > MAX_OPEN_VERSIONS {
            self.versions.pop_first();
        }
        Ok(())
    }

    fn versions_of(&self, tick: Tick) -> impl DoubleEndedIterator<Item = &Version> {
        self.versions.range((tick, VersionId(0))..=(tick, VersionId(u64::MAX))).map(|(_, v)| v)
    }

    fn start_of(&self, version: &Version) -> Option<&Flat> {
        match version.parent {
            Some(parent) => self.versions.get(&(version.tick - 1, parent))?.state(),
            None => self.first_state.as_ref().filter(|_| version.snapshot == Some(Tick(0))),
        }
    }

    fn confirm(&mut self, (tick, id): (Tick, VersionId)) {
        let peer = self.timeline.peer();
        if let Some(version) = self.versions.get(&(tick, id))
            && let Some(state) = version.state().cloned()
        {
            let own = peer.player().and_then(|me| version.commands.of(me).next());
            self.sent += u64::from(own.is_some());
            let (start, commands) = (self.start_of(version).cloned(), version.commands.clone());
            let unsteady = self.unsteady(version);
            self.ready.push_back(Confirmed { peer, tick, start, state, commands, unsteady });
        }
        while self.versions.first_key_value().is_some_and(|((oldest, _), _)| *oldest < tick) {
            self.versions.pop_first();
        }
    }

    /// One file can show a desync after all, where a rollback repeated a step exactly.
    fn unsteady(&self, last: &Version) -> Option<Desync> {
        let (start, state) = (self.start_of(last)?, last.state()?);
        let comparable = self.versions_of(last.tick).filter(|earlier| {
            earlier.id < last.id
                && have_equal_inputs(&earlier.commands, &last.commands)
                && self.start_of(earlier) == Some(start)
        });
        let other = comparable.filter_map(Version::state).find(|other| *other != state)?;
        let header = self.timeline.header();
        let fields = header.state.diff(other, state).into_iter().take(MAX_FIELDS);
        Some(Desync {
            tick: last.tick,
            fields: fields.map(|field| Field::between([header.peer; 2], field)).collect(),
            inputs_equal: true,
            starts_equal: true,
            odd_one_out: None,
            rule: None,
        })
    }

    fn correction(&self, check: &Check) -> Correction {
        let Check { tick, resimulated, .. } = *check;
        let truth = check.version.and_then(|id| self.versions.get(&(tick, id)));
        let wrong = truth.and_then(|truth| {
            let mut earlier = self.versions_of(tick).rev().filter(|guess| guess.id < truth.id);
            earlier.find_map(|guess| Some((guess, self.wrong_guess(guess, truth)?)))
        });
        let (guess, evidence) = wrong.unzip();
        let states = truth.and_then(Version::state).zip(guess.and_then(Version::state));
        let schema = &self.timeline.header().state;
        let mut fields = states.map_or(Vec::new(), |(truth, guess)| schema.diff(truth, guess));
        fields.truncate(MAX_FIELDS);
        Correction {
            peer: self.timeline.peer(),
            tick,
            since: tick,
            version: guess.map(|guess| guess.id),
            resimulated,
            cause: if evidence.is_some() { Cause::RemoteInput } else { Cause::Unknown },
            evidence: evidence
                .unwrap_or_else(|| "the records that would tell why are missing".to_owned()),
            fields,
        }
    }

    /// The first guess of a version that the final one proved wrong, in words.
    fn wrong_guess(&self, guess: &Version, truth: &Version) -> Option<String> {
        let mut guesses = guess.commands.inputs.iter().filter(|c| c.origin == Origin::Guessed);
        guesses.find_map(|guess| {
            let player = guess.player;
            let Some(truth) = truth.commands.of(player).next() else {
                return Some(format!(
                    "it guessed that player {player} played on, but they had left"
                ));
            };
            let schema = &self.timeline.header().input;
            let field = schema.diff(&guess.input, &truth.input).into_iter().next()?;
            let path = field.path.to_string();
            let what =
                if path.is_empty() { "input".into() } else { format!("`{}`", printable(&path)) };
            let (guess, truth) = (brief(&field.left), brief(&field.right));
            Some(format!("it guessed {guess} for player {player}'s {what}, which was {truth}"))
        })
    }

    pub(super) fn report(&self) -> PeerReport {
        let header = self.timeline.header();
        let mut report = PeerReport::new(header.peer);
        if header.shared {
            return report;
        }
        report.corrections = Some(self.corrections);
        report.rollbacks = Some(self.corrections);
        report.deepest_rollback = Some(self.deepest);
        report.steps = Some(self.steps);
        report.inputs.sent = header.peer.player().map(|_| self.sent);
        if let Some((first, last)) = self.traffic {
            let rate = |bytes: u64| {
                let ticks = last.tick.since(first.tick).into();
                bytes.saturating_mul(header.tick_rate.into()).checked_div(ticks)
            };
            report.payload_bytes_per_s.up = rate(last.sent.saturating_sub(first.sent));
            report.payload_bytes_per_s.down = rate(last.received.saturating_sub(first.received));
        }
        report
    }
}
