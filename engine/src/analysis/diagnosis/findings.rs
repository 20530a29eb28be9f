//! What a diagnosis has found, in the form in which it is saved beside the replays.
//!
//! A scan takes these findings in. So `explain` and the viewer say just what `diagnose` said,
//! without the game's code.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use crate::analysis::cause::StepPair;
use crate::analysis::results::Results;
use crate::analysis::ruling::{Referee, Ruling};
use crate::analysis::verifier::StepId;
use crate::analysis::{Clue, Desync, DesyncKind, Field, Rerun, Summary, Trace, Track, prose};
use crate::replay::{Header, Peer, Replay, ReplayError, shown};
use crate::schema::{Path, printable};
use crate::sim::{Entity, Tick};

const FORMAT: u32 = 1;
const MAX_FILE_BYTES: u64 = 128 << 20;
/// How many desyncs are settled.
pub(super) const MAX_SETTLED: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::analysis) struct Findings {
    format: u32,
    /// The fingerprint of each machine's records, to which alone the findings apply.
    timelines: BTreeMap<Peer, u64>,
    pub(in crate::analysis) rerun: Rerun,
    pub(in crate::analysis) settled: Vec<Settled>,
    /// By step.
    pub(super) rulings: Vec<(StepId, Ruling)>,
}

/// What the experiments say of one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::analysis) struct Settled {
    pub(in crate::analysis) step: StepId,
    /// The machines whose steps of that tick it is about.
    pub(super) peers: Vec<Peer>,
    pub(super) kind: DesyncKind,
    pub(super) evidence: String,
    pub(super) trace: Trace,
    /// If the step does not reproduce, which makes it a desync whether or not the files show one.
    pub(in crate::analysis) failure: Option<Failed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::analysis) struct Failed {
    fields: Vec<(Path, Entity)>,
    field_count: usize,
    summary: Summary,
    clues: Vec<(Clue, String)>,
    pub(in crate::analysis) times: u32,
    pub(in crate::analysis) until: Tick,
}

impl Settled {
    pub(super) fn about(step: StepId, peers: Vec<Peer>, kind: DesyncKind) -> Self {
        Self { step, peers, kind, evidence: String::new(), trace: Trace::default(), failure: None }
    }

    pub(super) fn of(failure: Failure, peers: Vec<Peer>, kind: DesyncKind) -> Self {
        let Failure { step, desync, parting, times, until, .. } = failure;
        let fields = desync.differing().iter().map(|f| (f.path.clone(), f.entity)).collect();
        let Desync { field_count, summary, clues, clue_texts, .. } = desync;
        let clues = clues.into_iter().zip(clue_texts).collect();
        let failed = Failed { fields, field_count, summary, clues, times: times.max(1), until };
        let trace = Trace { checkpoints: parting, ..Trace::default() };
        Self { trace, failure: Some(failed), ..Self::about(step, peers, kind) }
    }

    /// Adds itself to a desync that the files show, if that is the one which it is about.
    pub(in crate::analysis) fn settle(&self, desync: &mut Desync) -> bool {
        use DesyncKind::{Machine, Panic, Rules, Step, Unrepeatable, Unsaved};
        if desync.tick != self.step.tick
            || !matches!(desync.kind, Step | Rules | Unrepeatable | Panic)
            || !self.peers.iter().any(|&peer| desync.involves(peer))
            || !self.narrow(desync)
        {
            return false;
        }
        // What the files have proved stands, unless an experiment says more.
        match (desync.kind, self.kind) {
            (Panic, _) | (Unrepeatable, Step | Machine | Rules | Unrepeatable) => {}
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
        if self.kind != Step || self.failure.is_none() {
            desync.drop_clue(Clue::MissingTouch);
        }
        // A proven cause takes the place of the guesses at one.
        if matches!(self.kind, Machine | Unsaved | Rules | Unrepeatable) {
            [Clue::AfterRollback, Clue::InputStatus].into_iter().for_each(|c| desync.drop_clue(c));
            desync.evidence = desync.evidence.replace(&format!(" {}", prose::LEFT_TO_SERVER), "");
        }
        desync.say(printable(&self.evidence));
        let checkpoints = self.trace.checkpoints.clone().or(desync.trace.checkpoints.take());
        *desync.trace =
            Trace { checkpoints, author: desync.trace.author.take(), ..self.trace.clone() };
        true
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
    pub(in crate::analysis) fn desync(
        &self,
        replay: &Replay,
    ) -> Result<Option<Desync>, ReplayError> {
        let StepId { tick, peer, version } = self.step;
        let (Some(failed), Some(timeline)) = (&self.failure, replay.timeline(peer)) else {
            return Ok(None);
        };
        let version = Track::new(timeline).versions(tick)?.into_iter().find(|v| v.id == version);
        let (outcome, header) = (version.and_then(|version| version.outcome), timeline.header());
        let field = |(path, entity): &(Path, Entity)| {
            let results = outcome.as_ref().map(Results::from);
            let value = results.and_then(|all| all.value(path, [&header.state, &header.event]));
            Field { path: path.clone(), entity: *entity, values: vec![(peer, value)] }
        };
        let compared = failed.fields.iter().filter(|(path, _)| !header.state.is_cosmetic(path));
        let fields: Vec<_> =
            compared.take(crate::analysis::finding::MAX_FIELDS).map(field).collect();
        let mut desync = Desync::without_fields(tick, DesyncKind::Step, peer, String::new());
        match (fields.is_empty(), failed.fields.is_empty()) {
            (true, true) => {}
            // All of them have been set aside since.
            (true, false) => return Ok(None),
            (false, _) => {
                desync.field_count = failed.field_count.max(fields.len());
                (desync.fields, desync.summary) = (fields, failed.summary.clone());
            }
        }
        for (clue, text) in failed.clues.iter().take(8) {
            desync.add_clue(*clue, printable(text).into_owned());
        }
        self.settle(&mut desync);
        Ok(Some(desync))
    }
}

impl Findings {
    /// Writes them beside the files of `replay`, in place of earlier ones.
    pub(in crate::analysis) fn save(&self, replay: &Replay) -> Result<PathBuf, ReplayError> {
        let in_memory =
            || replay.timelines()[0].unusable("it is not a file, so nothing lies beside it");
        let path = replay.findings_path().ok_or_else(in_memory)?;
        let timelines = replay.timelines().iter().map(|t| Ok((t.peer(), t.fingerprint()?)));
        let timelines = timelines.collect::<Result<_, ReplayError>>()?;
        let whole = Self { format: FORMAT, timelines, ..self.clone() };
        // A viewer may be reading the earlier ones.
        let draft = path.with_extension("draft");
        let write = || {
            File::create(&draft)?.write_all(&serde_json::to_vec(&whole)?)?;
            fs::rename(&draft, &path)
        };
        write().map_err(|error: io::Error| ReplayError::new(&path, error))?;
        Ok(path)
    }

    /// Those that lie beside the files of `replay`, if they are of all of them.
    ///
    /// # Errors
    /// A sentence, if there are some that cannot be used.
    pub(in crate::analysis) fn load(replay: &Replay) -> Result<Option<Self>, String> {
        let Some(path) = replay.findings_path().filter(|path| path.is_file()) else {
            return Ok(None);
        };
        let refuse = |why: &str| {
            format!("{} is not shown, since {why}. Run the game's `diagnose` again.", shown(&path))
        };
        let mut bytes = Vec::new();
        let read =
            File::open(&path).and_then(|f| f.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        match read {
            Err(error) => return Err(refuse(&format!("it cannot be read ({error})"))),
            Ok(length) if length as u64 > MAX_FILE_BYTES => {
                return Err(refuse("it is over 128 MiB"));
            }
            Ok(_) => {}
        }
        let parsed = serde_json::from_slice::<Self>(&bytes).ok().filter(|f| f.format == FORMAT);
        let mut this = parsed.ok_or_else(|| refuse("it is damaged, or of another release"))?;
        let mut is_whole = true;
        for (&peer, &fingerprint) in &this.timelines {
            match replay.timeline(peer).map(|timeline| timeline.fingerprint().ok()) {
                Some(own) if own != Some(fingerprint) => {
                    return Err(refuse("it is of other replays"));
                }
                own => is_whole &= own.is_some(),
            }
        }
        this.settled.truncate(MAX_SETTLED);
        this.rerun.refused.iter_mut().for_each(|why| *why = printable(why).into_owned());
        Ok(Some(this).filter(|this| is_whole && !this.timelines.is_empty()))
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
        own.clone().all(|settled| settled.step.tick != tick)
            && own.any(|settled| {
                settled
                    .failure
                    .as_ref()
                    .is_some_and(|f| (settled.step.tick..=f.until).contains(&tick))
            })
    }
}
