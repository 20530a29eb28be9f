//! Adds what a diagnosis has found to the desyncs that the files show.
//!
//! A scan takes these findings in. So `explain` and the viewer say just what `diagnose` said,
//! without the game's code.

use std::ops::RangeInclusive;

use crate::experiment::results::Results;
use crate::judge::prediction::StepPair;
use crate::judge::ruling::Referee;
use crate::prose;
use crate::replay::{Header, Peer, Replay, ReplayError};
use crate::report::{
    Clue, Desync, DesyncKind, Field, Findings, MAX_FIELDS, Mechanism, Ruling, Settled, StepId,
    Trace,
};
use crate::schema::{Path, printable};
use crate::sim::{Entity, Tick};

pub(crate) const FORMAT: u32 = 1;
/// How many desyncs are settled.
pub(crate) const MAX_SETTLED: usize = 64;

impl Settled {
    /// Adds itself to a desync that the files show, if that is the one which it is about.
    pub(crate) fn settle(&self, desync: &mut Desync) -> bool {
        use DesyncKind::{Panic, Rules, Step, Unexplained, Unrepeatable};
        if desync.tick != self.step.tick
            || self.kind == Unexplained
            || desync.kind != self.kind
                && !matches!(desync.kind, Step | Rules | Unrepeatable | Panic | Unexplained)
            || !self.peers.iter().any(|&peer| desync.involves(peer))
            || !self.narrow(desync)
        {
            return false;
        }
        self.add_to(desync);
        true
    }

    fn add_to(&self, desync: &mut Desync) {
        use DesyncKind::{Machine, Panic, Rules, Step, Unrepeatable, Unsaved};
        if !desync.is_proven() {
            desync.evidence.clear();
        }
        // What the files have proved stands, unless an experiment says more.
        match (desync.kind, self.kind) {
            (Panic, _) | (Unrepeatable, Step | Machine | Rules | Unrepeatable) => {}
            (own, kind) if own == kind && self.failure.is_none() => {}
            (Rules, Machine) if desync.has_other_build() => desync.machines.clone_from(&self.peers),
            (Rules, Step) if self.failure.is_some() => {}
            (_, kind) => {
                desync.kind = kind;
                desync.machines = if kind == Machine { self.peers.clone() } else { Vec::new() };
            }
        }
        if self.failure.is_some() {
            desync.lead = Some(self.step.peer);
        }
        desync.drop_clue(Clue::MissingTouch);
        (desync.mechanism, desync.is_settled) =
            (self.mechanism, self.failure.is_some() || self.mechanism.is_some());
        desync.recurs_until = self.failure.as_ref().map(|failed| failed.until);
        if desync.is_settled {
            desync.evidence = desync.evidence.replace(prose::MAY_FOLLOW, prose::DOES_NOT_FOLLOW);
        }
        // A proven cause takes the place of the guesses at one.
        if matches!(self.kind, Machine | Unsaved | Rules | Unrepeatable) || self.mechanism.is_some()
        {
            [Clue::AfterRollback, Clue::InputStatus].into_iter().for_each(|c| desync.drop_clue(c));
            desync.evidence = desync.evidence.replace(&format!(" {}", prose::LEFT_TO_SERVER), "");
        }
        if self.mechanism == Some(Mechanism::ReadsInputStatus) {
            desync.add_clue(Clue::InputStatus, prose::READS_INPUT_STATUS.to_owned());
        }
        if !self.evidence.is_empty() {
            desync.say(printable(&self.evidence));
        }
        let checkpoints = self.trace.checkpoints.clone().or(desync.trace.checkpoints.take());
        let author = desync.trace.author.take().or_else(|| self.trace.author.clone());
        // With a line from the accesses, it does not matter why a debugger has none.
        let note = self.trace.note.clone().filter(|_| author.is_none());
        *desync.trace = Trace { checkpoints, author, note, ..self.trace.clone() };
    }

    /// A client may differ from the server in more than the fault, for good reasons. This leaves the
    /// fields that did not reproduce, and says whether there are any.
    fn narrow(&self, desync: &mut Desync) -> bool {
        let is_of_client = desync.fields[0].values.iter().any(|v| matches!(v.0, Peer::Client(_)));
        let Some(failed) = self.failure.as_ref().filter(|f| is_of_client && !f.fields.is_empty())
        else {
            return true;
        };
        // The two machines may have an entity at other positions in its list.
        let last = |path: &Path| path.below(&path.parent()?);
        let has_failed = |field: &Field| {
            let is_it = |(path, entity): &(Path, Entity)| {
                *entity == field.entity && (*path == field.path || last(path) == last(&field.path))
            };
            failed.fields.iter().any(is_it)
        };
        if !desync.fields.iter().any(has_failed) {
            return self.kind != DesyncKind::Machine;
        }
        if self.kind == DesyncKind::Machine && !desync.fields.iter().all(has_failed) {
            desync.fields.retain(has_failed);
            (desync.field_count, desync.summary) = (failed.field_count, failed.summary.clone());
        }
        desync.fields.sort_by_key(|field| !has_failed(field));
        true
    }

    /// The desync that it is by itself, with the values that the machine recorded.
    pub(crate) fn desync(&self, replay: &Replay) -> Result<Option<Desync>, ReplayError> {
        let StepId { tick, peer, .. } = self.step;
        let Some(failed) = &self.failure else { return Ok(None) };
        let header = replay.timeline(peer).map_or(replay.header(), |timeline| timeline.header());
        let outcome = self.step.version_in(replay)?.and_then(|version| version.outcome);
        let field = |(path, entity): &(Path, Entity)| {
            let is_known = |_: &_| !(header.blanked && header.state.is_private(path));
            let results = outcome.as_ref().filter(is_known).map(Results::from);
            let value = results.map(|all| (peer, all.value(path, [&header.state, &header.event])));
            Field {
                name: None,
                path: path.clone(),
                entity: *entity,
                id: None,
                values: Vec::from_iter(value),
            }
        };
        let compared = failed.fields.iter().filter(|(path, _)| !header.state.is_cosmetic(path));
        let mut fields: Vec<_> = compared.take(MAX_FIELDS).map(field).collect();
        Field::identify(fields.iter_mut(), &header.state, outcome.iter().map(|it| &it.state));
        let mut desync = Desync::without_fields(tick, DesyncKind::Step, peer);
        match (fields.is_empty(), failed.fields.is_empty()) {
            (true, true) => {}
            // All of them have been set aside since.
            (true, false) => return Ok(None),
            (false, _) => {
                desync.field_count = failed.field_count.max(fields.len());
                desync.last_equal = Some(tick - 1);
                (desync.fields, desync.summary) = (fields, failed.summary.clone());
            }
        }
        for (clue, text) in failed.clues.iter().take(8) {
            desync.add_clue(*clue, printable(text).into_owned());
        }
        desync.has_floats = header.state.has_floats();
        self.add_to(&mut desync);
        Ok(Some(desync))
    }

    /// Leaves the kind, the machines, the fields' names and the place in the code. Any of its
    /// sentences may quote a private value, a panic's message or a path.
    fn redact(&mut self, header: &Header) {
        self.evidence = prose::stored::redacted_evidence(&self.peers);
        self.trace.redact();
        let Some(failed) = self.failure.as_mut().filter(|_| header.blanked) else { return };
        // The keys of a private map are a part of its value.
        let is_secret = |path: &Path| path.parent().filter(|outer| header.state.is_private(outer));
        for (path, _) in &mut failed.fields {
            while let Some(outer) = is_secret(path) {
                *path = outer;
            }
        }
        failed.summary.by_field.retain(|count| is_secret(&count.path).is_none());
        failed.summary.by_entity.retain(|count| is_secret(&count.path).is_none());
    }
}

impl Findings {
    /// None yet.
    pub(crate) fn on(replay: &Replay) -> Self {
        let timelines = replay.timelines().iter().map(|timeline| (timeline.peer(), 0)).collect();
        let match_id = Some(replay.header().match_id);
        Self { format: FORMAT, match_id, timelines, ..Self::default() }
    }

    /// Whether one of them is about a step of `tick`.
    pub(crate) fn fails_on(&self, tick: Tick) -> bool {
        self.settled.iter().any(|settled| settled.step.tick == tick)
    }

    /// Keeps those that concern `ticks`.
    pub(crate) fn clip(&mut self, ticks: &RangeInclusive<Tick>) {
        self.settled.retain(|Settled { step, failure, .. }| {
            let until = failure.as_ref().map_or(step.tick, |failed| failed.until);
            // No server corrects a peer, so its difference goes on.
            let lasts = matches!(step.peer, Peer::P2p(_));
            step.tick <= *ticks.end() && (lasts || *ticks.start() <= until)
        });
        self.rulings.retain(|(step, _)| ticks.contains(&step.tick));
        self.rerun.first_acquitted.take_if(|first| !ticks.contains(&first.tick));
    }

    /// Keeps what is safe to post, with a copy that has this `header`.
    pub(crate) fn redact(&mut self, header: &Header) {
        self.settled.iter_mut().for_each(|settled| settled.redact(header));
        self.rerun.refused.fill(prose::stored::REDACTED_REFUSAL.to_owned());
        (self.rulings, self.rerun.first_acquitted) = (Vec::new(), None);
    }
}

impl Referee for &Findings {
    fn rule(&mut self, client: &Header, pair: &StepPair<'_>, _: bool) -> Option<Ruling> {
        let step = StepId::of(client.peer, pair.client);
        let position = self.rulings.binary_search_by_key(&step, |(step, _)| *step).ok()?;
        Some(self.rulings[position].1.clone())
    }

    fn has_told_of(&self, client: Peer, tick: Tick) -> bool {
        let mut own = self.settled.iter().filter(|settled| {
            let is_general = matches!(settled.kind, DesyncKind::Unrepeatable | DesyncKind::Unsaved);
            is_general || [Peer::Server, client].iter().any(|peer| settled.peers.contains(peer))
        });
        let stands_for_it = |settled: &Settled| {
            settled.failure.as_ref().is_some_and(|f| (settled.step.tick..=f.until).contains(&tick))
        };
        own.clone().all(|settled| settled.step.tick != tick) && own.any(stands_for_it)
    }
}
