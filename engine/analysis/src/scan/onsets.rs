//! The list of a match's desyncs, which stays short however often one repeats.

use crate::replay::Peer;
use crate::report::{Course, Desync, DesyncKind, Onset};
use crate::sim::Tick;

/// How many are listed.
const MAX_ONSETS: usize = 100;
/// The rest of the list is kept for those that are proven, and that nothing earlier accounts for.
const MAX_LESSER: usize = 64;
/// For how many items the same fields are listed apart.
const MAX_ITEMS: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Onsets {
    pub(crate) all: Vec<Onset>,
    /// How many did not fit.
    pub(crate) unlisted: u64,
}

impl Onsets {
    /// Gives the position of its entry, unless the list is full, and whether that is new.
    pub(crate) fn add(&mut self, desync: &Desync, follows: Option<Tick>) -> Option<(usize, bool)> {
        if let Some(position) = self.repeated_by(desync) {
            let known = &mut self.all[position];
            (known.times, known.until) =
                (known.times.saturating_add(1), known.until.max(desync.tick));
            // Clients are read in turn, so their ticks are not.
            if desync.tick < known.desync.tick {
                known.desync = desync.clone();
            }
            return Some((position, false));
        }
        let is_lesser = follows.is_some() || !desync.is_proven();
        if self.all.len() >= if is_lesser { MAX_LESSER } else { MAX_ONSETS }
            && desync.field_count > 0
        {
            self.unlisted += 1;
            return None;
        }
        let (desync, until) = (desync.clone(), desync.tick);
        self.all.push(Onset { desync, course: Course::Unknown, until, follows, times: 1 });
        Some((self.all.len() - 1, true))
    }

    /// The entry of which `desync` is one more case.
    fn repeated_by(&self, desync: &Desync) -> Option<usize> {
        let alike = (0..self.all.len()).filter(|&i| is_alike(&self.all[i].desync, desync));
        let alike: Vec<_> = alike.collect();
        let item = |desync: &Desync| desync.summary.by_entity.first().map(|c| c.path.clone());
        let same_item = alike.iter().find(|&&i| item(&self.all[i].desync) == item(desync));
        // While the cause is open, the same field of another item may be another bug.
        let room = if desync.kind == DesyncKind::Step { MAX_ITEMS } else { 1 };
        same_item.or(alike.get(room - 1)).copied()
    }
}

fn has_groups_of(one: &Desync, other: &Desync) -> bool {
    let [groups, others] =
        [one, other].map(|desync| desync.summary.by_field.iter().map(|count| &count.path));
    groups.eq(others)
}

/// Whether an experiment on `first` stands for `later` too, as one more of its failures.
pub(crate) fn recurs(first: &Desync, later: &Desync) -> bool {
    matches!(later.kind, DesyncKind::Step | DesyncKind::Unrepeatable)
        && !later.is_settled
        && first.recurs_until.is_some_and(|until| (first.tick..=until).contains(&later.tick))
        && has_groups_of(first, later)
}

fn is_alike(one: &Desync, other: &Desync) -> bool {
    let peers =
        |desync: &Desync| -> Vec<Peer> { desync.fields[0].values.iter().map(|v| v.0).collect() };
    let is_same = (one.kind, &one.machines) == (other.kind, &other.machines);
    (is_same && has_groups_of(one, other) || recurs(one, other)) && peers(one) == peers(other)
}
