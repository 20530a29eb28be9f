//! Finds the line at which two runs' accesses to tracked values part.

use std::collections::BTreeSet;

use super::lead::{Lead, writes};
use super::run::Run;
use super::sequence::odd_ones;
use crate::prose;
use crate::record::Accesses;
use crate::replay::{Header, Remark, Written};
use crate::report::{Author, Located, NoLine, Part, Place};
use crate::schema::{Path, Schema};

/// Two runs of one step from equal premises, whose results differ in `fields`.
pub(crate) struct AccessedRuns<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) names: [String; 2],
    pub(crate) writes: [&'a [Written]; 2],
    pub(crate) fields: &'a [Located],
    /// Whether they are known to be of different builds, in which one access may be on two lines.
    pub(crate) are_other_builds: bool,
}

/// A file, and a line in it.
type Line<'a> = (&'a str, u32);

fn line(access: &Written) -> Line<'_> {
    access.source.0.line.as_ref().map_or(("", 0), |(file, line)| (file, *line))
}

/// `rand_core` makes a generator of whatever dereferences to one, and so has the line of every draw.
fn is_in_rand(file: &str) -> bool {
    file.starts_with("rand_core")
}

/// Whether it is recorded with its system, and with the type that holds the value in place of a field.
fn is_of_system(access: &Written) -> bool {
    access.source.0.remarks().any(|remark| remark == (Remark::Access, Accesses::OF_SYSTEM))
}

pub(super) fn author(access: &Written, part: Part) -> Author {
    Author::new(Place::of_source(&access.source), access.source.0.fields.clone(), part)
}

impl<'a> AccessedRuns<'a> {
    /// `None` if either is of a shared copy, which has lost its accesses.
    pub(super) fn recorded(
        runs: [(&'a Header, &'a Run); 2],
        fields: &'a [Located],
    ) -> Option<Self> {
        let [one, other] = runs.map(|(header, _)| header);
        (!one.shared && !other.shared).then(|| Self {
            schema: &one.state,
            names: prose::run_names([one.peer, other.peer]),
            writes: runs.map(|(_, run)| writes(run)),
            fields,
            are_other_builds: one.build != other.build
                || one.simulation_version != other.simulation_version,
        })
    }

    /// Each run's accesses to the fields that differ.
    pub(super) fn to_differing(&self) -> [Vec<&Written>; 2] {
        let groups: BTreeSet<_> = self.fields.iter().map(|located| &located.group).collect();
        self.accesses(&|tracked: &Path| groups.iter().any(|group| group.overlaps(tracked)))
    }

    /// Whether a field that differs has had an access.
    pub(super) fn is_tracked(&self) -> bool {
        self.to_differing().iter().any(|run| !run.is_empty())
    }

    /// The first access that differs, or why there is none. `None` if no such field is tracked.
    pub(crate) fn parting(&self) -> Option<Result<Author, NoLine>> {
        let runs = self.to_differing();
        let is_tracked = runs.iter().any(|run| !run.is_empty());
        // Draws in another order leave a generator equal, and change what they are for.
        let runs = if is_tracked { runs } else { self.accesses(&|_| true) };
        let hidden = runs.iter().flatten().copied().find(|access| is_in_rand(line(access).0));
        let parting = self.compare(runs);
        if !is_tracked && !parting.as_ref().is_ok_and(|author| author.part == Part::Extra) {
            return None;
        }
        let is_own = |author: &Author| !author.place.file.as_deref().is_some_and(is_in_rand);
        match hidden.filter(|_| !parting.as_ref().is_ok_and(is_own)) {
            Some(access) => Some(Err(NoLine::InRand(access.source.0.fields.clone()))),
            None => Some(parting),
        }
    }

    /// The same where the game has told which code first wrote something else. If it has systems, the
    /// order of their accesses may differ harmlessly, and only those of that one count.
    pub(super) fn parting_in(&self, lead: Option<&Lead>) -> Option<Result<Author, NoLine>> {
        let Self { schema, writes, fields, are_other_builds, .. } = *self;
        if !writes.into_iter().flatten().any(is_of_system) {
            return self.parting();
        }
        let (own, names) = (lead?.accesses(schema, writes)?, self.names.clone());
        let writes = own.each_ref().map(Vec::as_slice);
        let runs = AccessedRuns { schema, names, writes, fields, are_other_builds };
        runs.parting()
    }

    fn accesses(&self, is_wanted: &dyn Fn(&Path) -> bool) -> [Vec<&Written>; 2] {
        let counts = |path: &Path| !self.schema.is_cosmetic(path) && is_wanted(path);
        self.writes.map(|all| {
            all.iter().filter(|it| it.source.0.is_access() && counts(&it.source.0.fields)).collect()
        })
    }

    /// Whether an edit seems to have moved the lines: each run has several that the other lacks.
    fn are_lines_shifted(&self, runs: &[Vec<&Written>; 2]) -> bool {
        let [one, other] =
            runs.each_ref().map(|run| BTreeSet::from_iter(run.iter().map(|it| line(it))));
        let [own, others] = [one.difference(&other).count(), other.difference(&one).count()];
        own.min(others) >= if self.are_other_builds { 1 } else { 2 }
    }

    fn compare(&self, runs: [Vec<&Written>; 2]) -> Result<Author, NoLine> {
        let is_shifted = self.are_lines_shifted(&runs);
        let place = |it| if is_shifted { (line(it).0, 0) } else { line(it) };
        let is_known = |it: &Written| {
            it.values != Written::UNKNOWN && !self.schema.has_cosmetic(&it.source.0.fields)
        };
        let mut has_unknown = false;
        let mut positions = [runs[0].len().min(runs[1].len()); 2];
        for (position, (&one, &other)) in runs[0].iter().zip(&runs[1]).enumerate() {
            if (place(one), one.order) != (place(other), other.order) {
                // The run that made fewer accesses on one line has gone on to its next.
                let has_gone_on = [one.order < other.order, other.order < one.order];
                let is_one_line = place(one) == place(other);
                positions = has_gone_on.map(|on| position + usize::from(on && is_one_line));
                break;
            }
            has_unknown |= !is_known(one) || !is_known(other);
            if one.values != other.values && is_known(one) && is_known(other) {
                // An earlier access may have left something else, unseen.
                let first = Some(author(one, Part::FirstToDiffer)).filter(|_| !has_unknown);
                return first.map_or_else(|| self.only_line(&runs), Ok);
            }
        }
        let next = [0, 1].map(|side| runs[side].get(positions[side]).copied());
        if next.contains(&None) && self.writes.iter().any(|all| all.len() == Written::MAX) {
            return Err(NoLine::ManyAccesses);
        }
        if next == [None; 2] {
            if runs[0].iter().any(|it| self.is_of_missing_item(it)) {
                return Err(NoLine::MissingItem);
            }
            return if has_unknown { self.only_line(&runs) } else { Err(NoLine::SameAccesses) };
        }
        let sequences =
            runs.each_ref().map(|run| Vec::from_iter(run.iter().map(|it| (line(it), it.order))));
        let odd = odd_ones([&sequences[0], &sequences[1]], positions);
        let side = usize::from(!odd[0]);
        let access = next[side].expect("an odd write is one");
        if is_shifted {
            return Err(NoLine::ShiftedLines);
        } else if self.is_of_missing_item(access) {
            return Err(NoLine::MissingItem);
        }
        let mut extra = author(access, Part::Extra);
        match odd {
            [true, true] => extra.other_place = next[1].map(|it| Place::of_source(&it.source)),
            _ => extra.only_in = Some(self.names[side].clone()),
        }
        Ok(extra)
    }

    /// Whether it may be to an item that one run has dropped, whose accesses are not all recorded there.
    fn is_of_missing_item(&self, access: &Written) -> bool {
        self.fields.iter().any(|it| {
            it.field.values.iter().any(|(_, value)| value.is_none())
                && access.source.0.fields.is_within(&it.group)
        })
    }

    /// What can be said if the values that accesses left are not known.
    fn only_line(&self, runs: &[Vec<&Written>; 2]) -> Result<Author, NoLine> {
        let mut seen = BTreeSet::new();
        let lines: Vec<_> = runs[0].iter().filter(|it| seen.insert(line(it))).collect();
        let is_whole = |it: &Located| it.field.values.iter().all(|(_, value)| value.is_some());
        match lines[..] {
            [only]
                if !is_of_system(only)
                    && self
                        .fields
                        .iter()
                        .all(|it| is_whole(it) || it.group.is_within(&only.source.0.fields)) =>
            {
                Ok(author(only, Part::FirstToDiffer))
            }
            _ => {
                let places = lines.iter().map(|it| Place::of_source(&it.source)).collect();
                Err(NoLine::Unhashed(lines[0].source.0.fields.clone(), places))
            }
        }
    }
}
