//! From the field to the line, where the game has told which code wrote what.

use std::collections::BTreeSet;

use super::run::Run;
use super::sequence::odd_ones;
use crate::prose;
use crate::replay::{Change, ChangeKind, Hazard, Remark, Source, Written};
use crate::report::{Author, Clue, Desync, Located, Part, Place};
use crate::schema::{Path, Schema, printable};

/// An [`Author`], and the clues that come with it.
pub(crate) struct Lead {
    source: Source,
    other: Option<Source>,
    /// The same code as the runs tell of it elsewhere. One may know of a hazard that came later.
    namesakes: Vec<Source>,
    part: Part,
    is_reordered: bool,
}

pub(crate) fn writes(run: &Run) -> &[Written] {
    run.version.outcome.as_ref().map_or(&[], |outcome| &outcome.writes)
}

fn changes(run: &Run) -> impl DoubleEndedIterator<Item = &Written> {
    writes(run).iter().filter(|written| written.values != 0 && !written.source.0.is_access())
}

/// Two builds may have one write on other lines, so those do not count.
fn identity(written: &Written) -> (Option<&str>, &Path) {
    (written.source.0.label.as_deref(), &written.source.0.fields)
}

fn is_same_source(one: &Written, other: &Written) -> bool {
    identity(one) == identity(other)
}

fn covers(source: &Source, field: &Located) -> bool {
    field.field.path.overlaps(&source.0.fields)
}

/// Whether the game has said of this field that no load is meant to restore it.
pub(super) fn is_unregistered(change: &Change, field: &Path) -> bool {
    change.writes.iter().map(|written| &written.source.0).any(|source| {
        let mut hazards = source.hazards().map(|(hazard, _)| hazard);
        field.overlaps(&source.fields) && hazards.any(|it| it == Hazard::NotRestored)
    })
}

impl Lead {
    fn new(written: &Written, part: Part) -> Self {
        let (source, namesakes) = (written.source.clone(), Vec::new());
        Self { source, other: None, namesakes, part, is_reordered: false }
    }

    /// The first write in which two runs from equal premises differ.
    pub(crate) fn between(schema: &Schema, runs: [&Run; 2], fields: &[Located]) -> Option<Self> {
        let is_concerned = |written: &Written| fields.iter().any(|f| covers(&written.source, f));
        // A hash of fields of which some are cosmetic may differ for no reason.
        let [one, other] = runs.map(|run| {
            let counts = |w: &&Written| !schema.has_cosmetic(&w.source.0.fields) || is_concerned(w);
            changes(run).filter(counts).collect::<Vec<_>>()
        });
        let is_equal =
            |(a, b): &(&&Written, &&Written)| is_same_source(a, b) && a.values == b.values;
        let equal = one.iter().zip(&other).take_while(is_equal).count();
        let (first, counterpart) = match (one.get(equal), other.get(equal)) {
            _ if equal == Written::MAX => return None,
            (Some(a), Some(b)) if is_same_source(a, b) => (a, Some(b)),
            (Some(a), Some(b)) => {
                let sequences = [&one, &other]
                    .map(|run| Vec::from_iter(run.iter().map(|it| (identity(it), 1))));
                match odd_ones([&sequences[0], &sequences[1]], [equal; 2]) {
                    [true, false] => (a, None),
                    [false, true] => (b, None),
                    _ if is_concerned(b) && !is_concerned(a) => (b, Some(a)),
                    _ => (a, Some(b)),
                }
            }
            (a, b) => (a.or(b)?, None),
        };
        // A write that only one run made may have a sibling that tells of the other run.
        let label = &first.source.0.label;
        let is_sibling =
            |w: &&Written| label.is_some() && w.source.0.label == *label && !w.source.0.is_access();
        let [one, other] = runs.map(|run| writes(run).iter().find(is_sibling));
        Some(Self {
            other: counterpart.map(|written| written.source.clone()),
            namesakes: one.into_iter().chain(other).map(|w| w.source.clone()).collect(),
            is_reordered: one.zip(other).is_some_and(|(a, b)| a.order != b.order),
            ..Self::new(first, Part::FirstToDiffer)
        })
    }

    /// The last write to the first of `fields`, in runs that had differed before.
    pub(crate) fn last(runs: &[&Run], fields: &[Located]) -> Option<Self> {
        let field = fields.first()?;
        let last = runs.iter().find_map(|run| changes(run).rfind(|w| covers(&w.source, field)));
        Some(Self::new(last?, Part::Last))
    }

    /// The write that made `change` to one of `fields`.
    pub(crate) fn of_change(change: &Change, fields: &[Located]) -> Option<Self> {
        let part = match change.kind {
            ChangeKind::Outside => Part::Outside,
            ChangeKind::Restore => Part::NotUndone,
        };
        let mut all = change.writes.iter().filter(|w| fields.iter().any(|f| covers(&w.source, f)));
        let first = all.next()?;
        // Of several lines that accessed a field, any may be the one that changed it.
        let is_rival = |other: &Written| {
            other.source.0.fields == first.source.0.fields && other.source != first.source
        };
        (!first.source.0.is_access() || !all.any(is_rival)).then(|| Self::new(first, part))
    }

    /// Whether the game has said that this code reads `field`, which no load restores.
    pub(crate) fn reads(&self, field: &Path) -> bool {
        let all = [&self.source].into_iter().chain(&self.namesakes).flat_map(|it| it.0.remarks());
        let lines =
            all.filter(|(remark, _)| *remark == Remark::Reads).flat_map(|(_, it)| it.lines());
        lines.flat_map(str::parse::<Path>).any(|read| !read.is_empty() && field.overlaps(&read))
    }

    /// Those of two runs' accesses that this system made, if the first of them to differ is no accident.
    /// It may be one if the system met its items in another order, or used other threads.
    pub(super) fn accesses(
        &self,
        schema: &Schema,
        runs: [&[Written]; 2],
    ) -> Option<[Vec<Written>; 2]> {
        let own = &self.source.0;
        // Systems without names are told apart only by what they write.
        let is_own = |it: &&Written| {
            it.source.0.label == own.label
                && (own.label.is_some() || it.source.0.fields == own.fields)
        };
        let [one, other] = runs.map(|all| {
            all.iter().filter(is_own).filter(|it| !it.source.0.is_access()).map(|it| it.order)
        });
        let is_reordered = one.zip(other).any(|(one, other)| one != other);
        // An access names only its type, in which it may be to the cosmetic part.
        let counts =
            |it: &&Written| it.source.0.is_access() && !schema.has_cosmetic(&it.source.0.fields);
        let accesses: [Vec<Written>; 2] =
            runs.map(|all| all.iter().filter(is_own).filter(counts).cloned().collect());
        let is_whole = runs.iter().all(|all| all.len() < Written::MAX)
            && accesses.iter().flatten().all(|it| it.order > 0);
        (is_whole && !is_reordered).then_some(accesses)
    }

    /// Puts the fields that it wrote before those that they spread to.
    pub(super) fn rank(&self, fields: &mut [Located]) {
        fields.sort_by_key(|field| !covers(&self.source, field));
    }

    pub(super) fn add_to(self, desync: &mut Desync) {
        let Self { source, other, namesakes, part, is_reordered } = self;
        let (place, other_place) =
            (Place::of_source(&source), other.as_ref().map(Place::of_source));
        // After an earlier difference, nothing says that this code is at fault.
        let sources = [&source].into_iter().chain(&namesakes).filter(|_| part != Part::Last);
        let hazards: BTreeSet<_> = sources.flat_map(|source| source.0.hazards()).collect();
        let (unseen, seen): (Vec<_>, Vec<_>) =
            hazards.into_iter().partition(|(hazard, _)| *hazard == Hazard::UnseenValue);
        let order = is_reordered.then(|| (Clue::ItemOrder, prose::of_item_order(&place)));
        if !seen.is_empty() {
            // A known fault accounts for the values better than a guess from their pattern does.
            [Clue::LastBits, Clue::SignedZero, Clue::Reordered]
                .into_iter()
                .for_each(|clue| desync.drop_clue(clue));
        }
        let is_last_resort = part == Part::FirstToDiffer && seen.is_empty() && !is_reordered;
        let unseen = unseen.into_iter().filter(|_| is_last_resort);
        let clue = |(hazard, text): (Hazard, &str)| (hazard.into(), printable(text).into_owned());
        for (clue, text) in seen.into_iter().map(clue).chain(order).chain(unseen.map(clue)) {
            desync.add_clue(clue, text);
        }
        let other_place = other_place.filter(|other| *other != place);
        let author = Author { other_place, ..Author::new(place, source.0.fields.clone(), part) };
        // Nothing wrote a component that an entity has only lost in a load.
        desync.trace.author =
            Some(author).filter(|it| part != Part::NotUndone || it.place != Place::default());
    }
}

impl From<Hazard> for Clue {
    fn from(hazard: Hazard) -> Self {
        match hazard {
            Hazard::NotRestored => Self::NotRestored,
            Hazard::UntrackedEntity => Self::UntrackedEntity,
            Hazard::KeptState => Self::KeptState,
            Hazard::OutsideValue => Self::OutsideValue,
            Hazard::OutsideWrite => Self::OutsideWrite,
            _ => Self::UnseenValue,
        }
    }
}
