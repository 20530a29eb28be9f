//! Findings in a form that an hour's worth of can be kept in, and their ranking.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use retick::internal::analysis::{Cause, Desync, DesyncKind, DisputeKind, Finding};
use retick::internal::replay::{Peer, VersionId};
use retick::{Entity, Tick};

use super::series::{Measured, Series};

/// How many problems of one group the list holds. Filters and the timeline reach the others.
const LISTED: usize = 200;
/// What a desync's details are charged, in bytes.
const DESYNC_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Desync,
    Suspect,
    Correction(Cause),
    Dispute(DisputeKind),
}

impl Kind {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let disputes = [DisputeKind::DeniedHit, DisputeKind::FalseDodge, DisputeKind::UnseenHit];
        let corrections = Cause::ALL.iter().copied().map(Self::Correction);
        let findings = [Self::Desync, Self::Suspect].into_iter();
        findings.chain(corrections).chain(disputes.map(Self::Dispute))
    }

    /// Whether its problem has a [`Desync`], proven or not.
    pub(crate) fn is_finding(self) -> bool {
        matches!(self, Self::Desync | Self::Suspect)
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Desync => "Desync",
            Self::Suspect => "Suspect",
            Self::Correction(cause) => cause.title(),
            Self::Dispute(kind) => kind.title(),
        }
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Desync => Cause::Desync.meaning(),
            Self::Suspect => DesyncKind::Unexplained.meaning(),
            Self::Correction(cause) => cause.meaning(),
            Self::Dispute(kind) => kind.meaning(),
        }
    }

    fn rank(self) -> f32 {
        match self {
            Self::Desync => 6.0,
            Self::Suspect => 5.0,
            Self::Correction(Cause::Desync | Cause::Unexplained) => 4.0,
            Self::Dispute(DisputeKind::DeniedHit) => 3.0,
            Self::Correction(_) => 2.0,
            Self::Dispute(DisputeKind::FalseDodge) => 1.0,
            Self::Dispute(_) => 0.0,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    pub(crate) kind: Kind,
    pub(crate) peer: Peer,
    /// For a desync, a machine that had it otherwise.
    pub(crate) against: Option<Peer>,
    /// When it went wrong.
    pub(crate) tick: Tick,
    /// When that showed.
    pub(crate) noticed: Tick,
    pub(crate) version: Option<VersionId>,
    pub(crate) entity: Option<Entity>,
    /// The largest error, in the units of the game.
    pub(crate) size: f32,
    /// Whether it is a correction that prediction is bound to have.
    pub(crate) is_normal: bool,
    /// Whether `peer` is only where to look: the records do not show whose fault it is.
    is_open: bool,
    sentence: Option<Box<str>>,
    pub(crate) desync: Option<Box<Desync>>,
}

impl Problem {
    /// The sentence and the details are kept while `budget`, in bytes, lasts.
    pub(crate) fn new(finding: &Finding, budget: &mut usize) -> Option<Self> {
        let (peer, tick) = finding.place();
        let plain = Self {
            kind: Kind::Desync,
            peer,
            against: None,
            tick,
            noticed: tick,
            version: None,
            entity: None,
            size: 0.0,
            is_normal: false,
            is_open: false,
            sentence: None,
            desync: None,
        };
        let mut problem = match finding {
            Finding::Desync(desync) => {
                let values = &desync.fields.first()?.values;
                let own = values.iter().find(|(other, _)| *other == peer).map(|(_, value)| value);
                let against = values.iter().find(|(_, value)| Some(value) != own).map(|(p, _)| *p);
                let (entity, is_open) = (Some(desync.fields[0].entity), desync.machines.is_empty());
                let kind = if desync.is_proven() { Kind::Desync } else { Kind::Suspect };
                let desync = (*budget > 0).then(|| desync.clone().into());
                *budget = budget.saturating_sub(DESYNC_BYTES);
                Self { kind, against, entity, is_open, desync, ..plain }
            }
            Finding::Correction(correction) => Self {
                kind: Kind::Correction(correction.cause),
                is_normal: correction.is_normal(),
                noticed: correction.tick,
                version: correction.version,
                entity: correction.furthest_field().map(|field| field.entity),
                size: correction.size().min(1e30) as f32,
                ..plain
            },
            Finding::Dispute(dispute) => Self {
                kind: Kind::Dispute(dispute.kind),
                entity: Some(dispute.shot.into()),
                ..plain
            },
            _ => return None,
        };
        if *budget > 0 {
            let sentence = finding.to_string();
            *budget = budget.saturating_sub(sentence.len());
            problem.sentence = Some(sentence.into());
        }
        Some(problem)
    }

    /// Whether `peer` is one of its two sides.
    pub(crate) fn concerns(&self, peer: Peer) -> bool {
        peer == self.peer || Some(peer) == self.against
    }

    pub(crate) fn title(&self) -> String {
        match self.is_open {
            true => self.kind.title().to_owned(),
            false => format!("{} · {}", self.kind.title(), self.peer),
        }
    }

    pub(crate) fn sentence(&self) -> String {
        let brief = || format!("{} on tick {}: {}.", self.peer, self.tick, self.kind.meaning());
        self.sentence.as_deref().map_or_else(brief, str::to_owned)
    }

    fn worst_first(a: &Self, b: &Self) -> Ordering {
        b.measure().total_cmp(&a.measure()).then((a.tick, a.peer).cmp(&(b.tick, b.peer)))
    }
}

impl Measured for Problem {
    /// By kind. Within a kind the normal ones come last, and otherwise size counts.
    fn measure(&self) -> f32 {
        let is_unusual = f32::from(u8::from(!self.is_normal));
        self.kind.rank() + 0.45 * (is_unusual + self.size / (1.0 + self.size))
    }
}

/// A shared problem. It repeats what the timeline asks of thousands in each frame, since
/// following each pointer would miss the cache.
#[derive(Clone)]
pub(crate) struct Handle {
    pub(crate) kind: Kind,
    measure: f32,
    problem: Arc<Problem>,
}

impl Handle {
    pub(crate) fn new(problem: Problem) -> Self {
        Self { kind: problem.kind, measure: problem.measure(), problem: Arc::new(problem) }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.problem, &other.problem)
    }
}

impl Deref for Handle {
    type Target = Problem;

    fn deref(&self) -> &Problem {
        &self.problem
    }
}

impl Measured for Handle {
    fn measure(&self) -> f32 {
        self.measure
    }
}

/// Names a problem in any reading of the same files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ProblemId {
    pub(crate) peer: Peer,
    pub(crate) tick: Tick,
    /// Among those of that machine and tick, the gravest first.
    pub(crate) position: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Filter {
    pub(crate) peer: Option<Peer>,
    pub(crate) kind: Option<Kind>,
}

impl Filter {
    fn admits(self, problem: &Problem) -> bool {
        self.peer.is_none_or(|peer| problem.concerns(peer))
            && self.kind.is_none_or(|kind| kind == problem.kind)
    }
}

/// The admitted problems of one kind. Normal corrections are a group apart from the others.
pub(crate) struct Group {
    pub(crate) kind: Kind,
    pub(crate) is_normal: bool,
    pub(crate) count: usize,
    pub(crate) worst: Vec<Handle>,
}

/// Every problem by tick, and in groups those that the filter admits.
#[derive(Default)]
pub(crate) struct Problems {
    pub(crate) all: Series<Handle>,
    pub(crate) counts: BTreeMap<Kind, usize>,
    filter: Filter,
    /// The worst first.
    groups: Vec<Group>,
}

impl Problems {
    pub(crate) fn insert(&mut self, problem: Handle) {
        *self.counts.entry(problem.kind).or_default() += 1;
        self.offer(&problem);
        self.all.insert(problem.tick, problem);
    }

    fn offer(&mut self, problem: &Handle) {
        if !self.filter.admits(problem) {
            return;
        }
        let order = |kind: Kind, is_normal| (is_normal, Reverse(kind.rank() as u8), kind);
        let (kind, is_normal) = (problem.kind, problem.is_normal);
        let found = self
            .groups
            .binary_search_by_key(&order(kind, is_normal), |g| order(g.kind, g.is_normal));
        let Group { count, worst, .. } = match found {
            Ok(position) => &mut self.groups[position],
            Err(position) => self
                .groups
                .insert_mut(position, Group { kind, is_normal, count: 0, worst: Vec::new() }),
        };
        *count += 1;
        let is_before = |other: &Handle| Problem::worst_first(other, problem).is_le();
        if !worst.get(LISTED - 1).is_some_and(is_before) {
            worst.insert(worst.partition_point(is_before), problem.clone());
            worst.truncate(LISTED);
        }
    }

    /// Drops those from `tick` on.
    pub(crate) fn truncate(&mut self, tick: Tick) {
        for (_, gone) in self.all.within(tick.0.into()..f64::MAX) {
            self.counts.entry(gone.kind).and_modify(|count| *count -= 1);
            let is_own =
                |group: &&mut Group| (group.kind, group.is_normal) == (gone.kind, gone.is_normal);
            if let Some(group) =
                self.groups.iter_mut().find(is_own).filter(|_| self.filter.admits(gone))
            {
                group.count -= 1;
                group.worst.retain(|listed| !listed.is(gone));
            }
        }
        self.counts.retain(|_, count| *count > 0);
        self.groups.retain(|group| group.count > 0);
        self.all.settle(Some(tick));
    }

    pub(crate) fn filter(&self) -> Filter {
        self.filter
    }

    pub(crate) fn set_filter(&mut self, filter: Filter) {
        if filter != self.filter {
            (self.filter, self.groups) = (filter, Vec::new());
            let all = std::mem::take(&mut self.all);
            all.items().iter().for_each(|(_, problem)| self.offer(problem));
            self.all = all;
        }
    }

    pub(crate) fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// Those that went wrong on `tick`.
    pub(crate) fn on(&self, tick: Tick) -> impl Iterator<Item = &Handle> {
        self.all.within(tick.0.into()..f64::from(tick.0) + 1.0).iter().map(|(_, problem)| problem)
    }

    fn ranked(&self, peer: Peer, tick: Tick) -> Vec<&Handle> {
        let mut own: Vec<_> = self.on(tick).filter(|problem| problem.peer == peer).collect();
        own.sort_by_key(|problem| (problem.kind, problem.noticed, problem.entity));
        own
    }

    pub(crate) fn get(&self, id: ProblemId) -> Option<&Handle> {
        self.ranked(id.peer, id.tick).get(id.position).copied()
    }

    pub(crate) fn id_of(&self, problem: &Handle) -> Option<ProblemId> {
        let (peer, tick) = (problem.peer, problem.tick);
        let position = self.ranked(peer, tick).iter().position(|other| other.is(problem))?;
        Some(ProblemId { peer, tick, position })
    }

    /// The problem that `finding` has become.
    pub(crate) fn find(&self, finding: &Finding) -> Option<&Handle> {
        let wanted = Problem::new(finding, &mut 0)?;
        let alike = self.on(wanted.tick).filter(|problem| problem.kind == wanted.kind);
        alike.min_by_key(|problem| (problem.peer != wanted.peer, problem.noticed != wanted.noticed))
    }

    /// The admitted problem after or before the selected one, or else after or before `tick`.
    pub(crate) fn neighbour(
        &self,
        selected: Option<&Handle>,
        tick: Tick,
        is_forward: bool,
    ) -> Option<&Handle> {
        let items = self.all.items();
        let from = |tick: Tick| items.partition_point(|(other, _)| *other < tick);
        let position = selected.and_then(|selected| {
            (from(selected.tick)..items.len()).find(|&i| Handle::is(&items[i].1, selected))
        });
        let [before, after] = position.map_or([from(tick); 2], |position| [position, position + 1]);
        let is_admitted = |(_, problem): &&(Tick, Handle)| self.filter.admits(problem);
        let found = match is_forward {
            true => items[after..].iter().find(is_admitted),
            false => items[..before].iter().rfind(is_admitted),
        };
        found.map(|(_, problem)| problem)
    }
}
