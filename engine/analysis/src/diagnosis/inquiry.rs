//! Puts each failure, and each desync that the files leave open, to the experiments that settle it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::child::Launcher;
use super::failure::{Failure, Survey, fields, parting};
use super::watch::Plan;
use crate::experiment::approach::{Approach, Lineage};
use crate::experiment::error::VerifyError;
use crate::experiment::results::Ran;
use crate::index::track::Track;
use crate::prose;
use crate::record::Code;
use crate::replay::{Header, Mode, Peer, Replay, Timeline};
use crate::report::{
    Contrast, Desync, DesyncKind, Failed, Mechanism, Mismatch, Parting, Retry, Settled, StepId,
    Target, Trace, Way, Why, differing_rules,
};

/// For how many steps those are started, and how often a machine's match is played on.
const MAX_RELAUNCHED: usize = 4;
const MAX_PLAYED_ON: usize = 4;
/// A race may be lost only now and then. So before a step gets any other finding, it is run so often,
/// or for so long. That is done for so many steps.
const LAST_TRIES: (usize, Duration) = (500, Duration::from_millis(500));
const MAX_TRIED: usize = 8;

impl Why {
    fn kind(&self) -> DesyncKind {
        match self {
            Self::Unrepeatable(..) | Self::UnrepeatableOn(..) => DesyncKind::Unrepeatable,
            Self::Unsaved => DesyncKind::Unsaved,
            Self::Machine => DesyncKind::Machine,
            Self::Untried | Self::Open => DesyncKind::Step,
        }
    }

    fn retry(&self) -> Option<Retry> {
        match self {
            Self::Unrepeatable(_, retry) | Self::UnrepeatableOn(_, retry) => Some(*retry),
            _ => None,
        }
    }
}

/// What a step gave in new processes, against what it gave in this one.
enum Relaunched {
    Agreed,
    Differed(Contrast),
    /// None could be started, or enough have been.
    Not,
}

pub(super) struct Inquiry<'a> {
    code: &'a Code,
    replay: &'a Replay,
    /// Is asked only when a step is to run in a new process.
    launcher: &'a dyn Fn() -> Option<&'a Launcher>,
    /// Of the machines whose steps could be run.
    surveys: BTreeMap<Peer, Survey>,
    relaunched: usize,
    tried_at_length: usize,
    verdicts: Vec<(Failure, Why)>,
    /// The desyncs whose every step reproduces.
    steady: Vec<(Settled, Plan)>,
}

impl<'a> Inquiry<'a> {
    pub(super) fn new(
        code: &'a Code,
        replay: &'a Replay,
        launcher: &'a dyn Fn() -> Option<&'a Launcher>,
        mut surveys: BTreeMap<Peer, Survey>,
    ) -> Result<Self, VerifyError> {
        let failures = surveys.values_mut().flat_map(|survey| std::mem::take(&mut survey.failures));
        let mut failures: Vec<_> = failures.collect();
        failures.sort_by_key(|failure| failure.step);
        let (verdicts, steady) = (Vec::new(), Vec::new());
        let mut this = Self {
            code,
            replay,
            launcher,
            surveys,
            relaunched: 0,
            tried_at_length: 0,
            verdicts,
            steady,
        };
        failures.into_iter().try_for_each(|failure| this.settle(failure))?;
        Ok(this)
    }

    fn approach(&self, step: StepId) -> Approach<'a> {
        Approach::new(self.code, self.replay, step).expect("steps are those of this replay")
    }

    fn header(&self, peer: Peer) -> &'a Header {
        self.replay.timeline(peer).map_or(self.replay.header(), |timeline| timeline.header())
    }

    fn settle(&mut self, mut failure: Failure) -> Result<(), VerifyError> {
        let why = self.why(&mut failure)?;
        self.add(failure, why)
    }

    /// A step that varies only now and then may have given any other finding by chance.
    fn add(&mut self, failure: Failure, why: Why) -> Result<(), VerifyError> {
        let is_certain = matches!(why, Why::Unrepeatable(_, Retry::AtOnce))
            || matches!(failure.ran, Ran::Panicked(_));
        let contrast = if is_certain { None } else { self.try_at_length(failure.step)? };
        let why = contrast.map_or(why, |contrast| Why::Unrepeatable(contrast, Retry::AtOnce));
        self.verdicts.push((failure, why));
        Ok(())
    }

    fn why(&mut self, failure: &mut Failure) -> Result<Why, VerifyError> {
        let (step, header) = (failure.step, self.header(failure.step.peer));
        if let Some(contrast) = failure.unsteady.take() {
            return Ok(Why::Unrepeatable(contrast, Retry::AtOnce));
        }
        let earlier = self.verdicts.iter().filter(|(known, _)| known.step.peer == step.peer);
        let earlier: Vec<_> = earlier.map(|(_, why)| why.kind()).collect();
        // The engine's client loads each start from a snapshot, as was just done.
        let always_loads = header.is_of_simulation() && matches!(step.peer, Peer::Client(_));
        let mut lineage = Lineage::Shorter;
        if always_loads || earlier.contains(&DesyncKind::Machine) {
            lineage = Lineage::Whole;
        } else if earlier.len() < MAX_PLAYED_ON {
            let played =
                self.approach(step).go(Way::PlayedOn, |experiment, mut state, reached| {
                    let (ran, passed) = experiment.run_noting(&mut state)?;
                    let loaded = experiment.run_loaded()?;
                    lineage = reached;
                    Ok(match failure.ran.contrast(&loaded, experiment.game.schemas()) {
                        Some(contrast) => Some(Why::Unrepeatable(contrast, Retry::AfterOtherSteps)),
                        None if experiment.mismatch(&ran).is_some() => None,
                        None => {
                            let sides = prose::UNSAVED_RUNS.map(str::to_owned);
                            let (schema, runs) = (&header.state, [&passed, &failure.passed]);
                            let fields = fields(experiment, step.peer, &failure.ran);
                            failure.trace = parting(schema, sides, runs, &fields);
                            Some(Why::Unsaved)
                        }
                    })
                })?;
            if let Some(why) = played.flatten() {
                return Ok(why);
            }
        }
        // What is new in each process cannot set machines apart that all ran in this one.
        let is_cleared = self.replay.is_played_here || earlier.contains(&DesyncKind::Machine);
        let machine = match self.in_new_processes(step, &failure.ran) {
            Relaunched::Differed(contrast) => {
                return Ok(Why::Unrepeatable(contrast, Retry::InNewProcess));
            }
            Relaunched::Not if !is_cleared => Why::Untried,
            Relaunched::Not | Relaunched::Agreed => Why::Machine,
        };
        // If no machine's step reproduces, this code may simply not be the game's.
        let is_alone = self.surveys.iter().any(|(&other, survey)| {
            let ticks = self.replay.timeline(other).and_then(|timeline| timeline.ticks());
            ticks.is_some_and(|ticks| ticks.contains(&step.tick))
                && !survey.failed_ticks.contains(&step.tick)
        });
        Ok(match lineage {
            Lineage::Whole => machine,
            Lineage::FromTheFirstState if is_alone => machine,
            // Peers have all played on, and so has a client's server. So what a load loses would
            // fail those too.
            Lineage::Shorter if is_alone && step.peer != Peer::Server => machine,
            _ => Why::Open,
        })
    }

    /// How two of many runs of `step` differ, if they do. Only a full diagnosis takes that time.
    fn try_at_length(&mut self, step: StepId) -> Result<Option<Contrast>, VerifyError> {
        if self.tried_at_length == MAX_TRIED || (self.launcher)().is_none() {
            return Ok(None);
        }
        self.tried_at_length += 1;
        let ((tries, patience), began) = (LAST_TRIES, Instant::now());
        let found = self.approach(step).go(Way::Loaded, |experiment, mut start, _| {
            let first = experiment.run(&mut start)?;
            let tries = (0..tries).take_while(|_| began.elapsed() < patience);
            let other = experiment.repeat(&first, tries, |mut start| experiment.run(&mut start))?;
            Ok(other.map(|(_, contrast)| contrast))
        });
        Ok(found?.flatten())
    }

    fn in_new_processes(&mut self, step: StepId, ran: &Ran) -> Relaunched {
        let Some(launcher) = (self.launcher)().filter(|_| self.relaunched < MAX_RELAUNCHED) else {
            return Relaunched::Not;
        };
        self.relaunched += 1;
        match launcher.contradict(&[(step, ran, self.header(step.peer))]) {
            Ok(Some((_, contrast))) => Relaunched::Differed(contrast),
            Ok(None) => Relaunched::Agreed,
            // A launch that fails is told of with the trace, which needs one too.
            Err(_) => Relaunched::Not,
        }
    }

    /// Looks into a desync that the files show, unless a failure accounts for it.
    pub(super) fn examine(&mut self, desync: &Desync) -> Result<(), VerifyError> {
        let is_it = |step: &StepId| step.tick == desync.tick && desync.involves(step.peer);
        if self.verdicts.iter().any(|(failure, _)| is_it(&failure.step)) {
            return Ok(());
        }
        if desync.runs.is_empty() {
            return self.examine_apart(desync);
        }
        let mut runs = Vec::new();
        for &step in desync.runs.iter().filter(|step| self.surveys.contains_key(&step.peer)) {
            let has_failed = self.surveys[&step.peer].failed.contains(&step.version);
            let probed = self.approach(step).go(Way::Loaded, |experiment, mut start, _| {
                let (ran, passed) = experiment.run_noting(&mut start)?;
                Ok((Failure::of(experiment, step.peer, ran.clone())?, ran, passed))
            })?;
            match probed {
                Some((Some(mut failure), ..)) => {
                    if let (false, None, Some(m)) =
                        (has_failed, &failure.unsteady, &failure.mismatch)
                    {
                        let contrast = (m.path.clone(), [m.recorded.clone(), m.computed.clone()]);
                        return self
                            .add(failure, Why::Unrepeatable(contrast, Retry::AfterOtherSteps));
                    }
                    failure.failed.times = 0;
                    return self.settle(failure);
                }
                Some((None, ran, passed)) => runs.push((step, ran, passed)),
                None => {}
            }
        }
        let [(one, first, passed), (other, second, also_passed)] = &runs[..] else { return Ok(()) };
        let mut settled = steady(*one, other.peer, desync.kind);
        let schema = &self.replay.header().state;
        let target = Target::of_runs(schema, [first, second]).filter(|_| desync.starts_equal);
        let target = target.filter(|_| self.replay.header().mode() == Mode::P2p);
        let target = target
            .or_else(|| Target::of_field(schema, first.state()?, desync.differing().first()?));
        let mut varies = self.try_at_length(*one)?.map(|contrast| (contrast, Retry::AtOnce));
        if varies.is_none()
            && let Relaunched::Differed(contrast) = self.in_new_processes(*one, first)
        {
            varies = Some((contrast, Retry::InNewProcess));
        }
        if let Some((contrast, retry)) = varies {
            settled.kind = DesyncKind::Unrepeatable;
            settled.evidence = prose::of_retry(&contrast, retry);
            settled.mechanism = Some(Mechanism::Varies(retry));
            self.steady.push((settled, Plan::Repeat(*one, target)));
            return Ok(());
        }
        let are_rules = self.is_down_to_rules(*one, other.peer)?;
        if are_rules {
            settled.kind = DesyncKind::Rules;
        } else if desync.kind == DesyncKind::Rules && !desync.has_other_build() {
            settled.kind = DesyncKind::Step;
        }
        // Of a step that only records, all else that it is given is equal.
        if !are_rules && desync.starts_equal && !self.header(one.peer).is_of_simulation() {
            settled.mechanism = Some(match self.in_place_of(*one, other.peer, desync)? {
                Some(_) => Mechanism::ReadsMachine,
                None => Mechanism::ReadsInputStatus,
            });
        }
        settled.evidence =
            prose::of_steady([one.peer, other.peer], are_rules, settled.mechanism, desync);
        let sides = [one, other].map(|step| step.peer.to_string());
        if desync.trace.checkpoints.as_ref().is_some_and(|known| !known.is_partial)
            || self.replay.header().mode() == Mode::P2p
        {
            settled.trace.checkpoints =
                Parting::between(sides, [passed, also_passed].map(|it| &it.checkpoints[..]));
        }
        self.steady.push((settled, Plan::Machines([*one, *other], target)));
        Ok(())
    }

    /// Looks for a second bug in a step whose starts differed already, by running one start as both machines.
    fn examine_apart(&mut self, desync: &Desync) -> Result<(), VerifyError> {
        let values = desync.differing().first().map_or(&[][..], |field| &field.values);
        let other = values.iter().find(|(_, value)| *value != values[0].1);
        let Some(((one, _), (other, _))) = values.first().zip(other) else { return Ok(()) };
        let is_open = desync.kind == DesyncKind::Step
            && !self.header(*one).is_of_simulation()
            && self.surveys.contains_key(one);
        let Some(timeline) = self.replay.timeline(*one).filter(|_| is_open) else { return Ok(()) };
        let Some(version) = Track::new(timeline).last_version(desync.tick)? else { return Ok(()) };
        let step = StepId::of(*one, &version);
        if !self.surveys[one].failed.contains(&version.id)
            && let Some(target) = self.in_place_of(step, *other, desync)?
        {
            let mechanism = Some(Mechanism::ReadsMachine);
            let evidence = prose::of_steady([*one, *other], false, mechanism, desync);
            let settled = Settled { evidence, mechanism, ..steady(step, *other, desync.kind) };
            self.steady.push((settled, Plan::InPlaceOf(step, *other, target)));
        }
        Ok(())
    }

    /// The first of the fields of `desync` in which `step` gives something else in the place of `other`.
    fn in_place_of(
        &self,
        step: StepId,
        other: Peer,
        desync: &Desync,
    ) -> Result<Option<Target>, VerifyError> {
        let header = Header { peer: other, ..self.header(step.peer).clone() };
        let found =
            self.approach(step).under(&header).go(Way::Loaded, |experiment, mut start, _| {
                let fields = fields(experiment, step.peer, &experiment.run(&mut start)?);
                let groups = &desync.summary.by_field;
                let own =
                    fields.iter().find(|it| groups.iter().any(|group| group.path == it.group));
                let both = own.zip(experiment.version.state());
                Ok(both.and_then(|(own, state)| Target::of_field(&header.state, state, &own.field)))
            });
        Ok(found?.flatten())
    }

    /// Whether `step` gives something else under the rules of `other`.
    fn is_down_to_rules(&self, step: StepId, other: Peer) -> Result<bool, VerifyError> {
        let (own, other) = (self.header(step.peer), self.header(other));
        if differing_rules(own, other).is_empty() {
            return Ok(false);
        }
        let mut header = own.clone();
        header.rules.clone_from(&other.rules);
        let differs =
            self.approach(step).under(&header).go(Way::Loaded, |experiment, mut start, _| {
                Ok(experiment.mismatch(&experiment.run(&mut start)?).is_some())
            });
        Ok(differs?.unwrap_or(false))
    }

    /// The findings by tick, each with the runs that would show its line.
    pub(super) fn conclude(&self) -> Vec<(Settled, Plan)> {
        let mut all: Vec<(Failure, Why, Vec<Peer>)> = Vec::new();
        let mut verdicts = self.verdicts.clone();
        verdicts.sort_by_key(|(failure, _)| failure.step);
        for (failure, mut why) in verdicts {
            // A step that gives two results may give one many times in a row.
            let unsteady = self.verdicts.iter().find_map(|(other, why)| {
                Some((other.step.tick, why.retry()?)).filter(|_| other.group() == failure.group())
            });
            if let (Why::Machine | Why::Untried | Why::Open, Some((tick, retry))) = (&why, unsteady)
            {
                why = Why::UnrepeatableOn(tick, retry);
            }
            // A bug in the step is one wherever it strikes. A machine's fault is one on each tick.
            // What stands for no step of its own is there to settle a desync of that very tick.
            let is_general =
                (why.retry().is_some() || matches!(why, Why::Unsaved)) && failure.failed.times > 0;
            let alike = all.iter_mut().find(|(known, known_why, _)| {
                (known_why.kind(), known.group()) == (why.kind(), failure.group())
                    && (is_general || known.step.tick == failure.step.tick)
            });
            match alike {
                Some((known, _, peers)) => {
                    let Failure { step, failed, .. } = failure;
                    let is_same_tick = known.step.tick == step.tick;
                    known.failed.times = match is_same_tick {
                        true => known.failed.times.max(failed.times),
                        false => known.failed.times.saturating_add(failed.times),
                    };
                    known.failed.until = known.failed.until.max(failed.until);
                    peers
                        .extend((is_same_tick && !peers.contains(&step.peer)).then_some(step.peer));
                }
                None => {
                    let peers = vec![failure.step.peer];
                    all.push((failure, why, peers));
                }
            }
        }
        let settle = |(failure, why, peers): (Failure, Why, Vec<Peer>)| {
            let Failure { step, target, failed, trace, .. } = failure;
            let (mut kind, mut mechanism) = (why.kind(), why.retry().map(Mechanism::Varies));
            let mut evidence =
                prose::of_failure(&why, failure.mismatch.as_ref(), &peers, failure.is_start_seen);
            if let Some(mismatch) =
                failure.mismatch.filter(|it| matches!(why, Why::Open) && self.all_agreed(it))
            {
                (kind, mechanism) = (DesyncKind::Unexplained, Some(Mechanism::LostInSaving));
                evidence = prose::of_lost_in_saving(&mismatch, &peers, failure.twin.as_ref());
            }
            let plan = match why {
                _ if matches!(failure.ran, Ran::Panicked(_)) => Plan::Panic(step),
                _ if kind == DesyncKind::Unexplained => Plan::None,
                Why::Unrepeatable(..) | Why::UnrepeatableOn(..) => Plan::Repeat(step, target),
                Why::Unsaved => Plan::PlayOn(step, target),
                Why::Machine | Why::Untried | Why::Open => Plan::Alone(step, target),
            };
            let failure = Some(Failed { times: failed.times.max(1), ..failed });
            (Settled { step, peers, kind, evidence, trace, failure, mechanism }, plan)
        };
        let mut all: Vec<_> =
            all.into_iter().map(settle).chain(self.steady.iter().cloned()).collect();
        all.sort_by_key(|(settled, _)| settled.step);
        all
    }

    /// Whether two machines or more have the tick of this `mismatch`, and all have just that one.
    fn all_agreed(&self, mismatch: &Mismatch) -> bool {
        let has_tick = |it: &&Timeline| it.ticks().is_some_and(|all| all.contains(&mismatch.tick));
        let has_it = |timeline: &Timeline| {
            let mut own = self.verdicts.iter().filter(|(it, _)| it.step.peer == timeline.peer());
            own.any(|(failure, _)| failure.mismatch.as_ref() == Some(mismatch))
        };
        let mut machines = self.replay.timelines().iter().filter(has_tick);
        mismatch.recorded.is_some() && machines.clone().count() > 1 && machines.all(has_it)
    }
}

/// A finding on a step that reproduces, as does that of `other`. It has no evidence yet.
fn steady(step: StepId, other: Peer, kind: DesyncKind) -> Settled {
    let (peers, evidence, trace) = (vec![step.peer, other], String::new(), Trace::default());
    Settled { step, peers, kind, evidence, trace, failure: None, mechanism: None }
}
