//! Follows the differences between two peers field by field, so that one hides no other.
//!
//! Fields count by their group, such as `players[].pos.x`. A group that begins to differ is news.
//! Another item's field in a known group is only the old difference spreading, unless that had
//! come to rest: then it may be a second bug, and is news too, a few times over.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use crate::schema::{Flat, Path, Schema, Spot};
use crate::sim::{Entity, Scope, Tick};

/// How many fields of a pair are told apart. Beyond that, only groups are.
const MAX_FIELDS: usize = 1 << 18;
/// How often a group is news again, for another item.
const MAX_RETURNS: u8 = 3;

/// What differs between two machines, since they last agreed.
#[derive(Default)]
pub(super) struct Divergence {
    groups: HashMap<Path, Group>,
    /// By hash, each with the position of its onset in the match's list.
    fields: HashMap<u64, Option<usize>>,
    hasher: RandomState,
    /// The onset that began the latest spreading, and when a field last joined that.
    pub(super) root: Option<usize>,
    grew: Option<Tick>,
    /// The fields and groups that are news on this tick, until [`Divergence::assign`].
    news: HashSet<u64>,
    new_groups: HashSet<Path>,
}

#[derive(Default)]
struct Group {
    onset: Option<usize>,
    returns: u8,
}

/// What one tick has shown of a divergence.
#[derive(Default)]
pub(super) struct Progress {
    /// The onsets whose fields still differ.
    pub(super) standing: HashSet<usize>,
    /// Whether a field has joined a difference that was still spreading.
    pub(super) has_spread: bool,
}

impl Divergence {
    /// Looks at the two states of `tick`. After `rest` ticks without a new field, a difference is at rest.
    pub(super) fn follow(
        &mut self,
        schema: &Schema,
        states: [&Flat; 2],
        tick: Tick,
        rest: u32,
    ) -> Progress {
        let is_spreading = self.grew.is_some_and(|grew| tick.since(grew) <= rest);
        let mut progress = Progress::default();
        schema.spots(states, &Scope::All, &mut |spot| {
            let hash = self.hash(&spot);
            if let Some(&onset) = self.fields.get(&hash) {
                return progress.standing.extend(onset);
            }
            let has_room = self.fields.len() < MAX_FIELDS;
            match self.groups.get(spot.group) {
                Some(group) if is_spreading || !has_room || group.returns == MAX_RETURNS => {
                    progress.standing.extend(group.onset);
                    if !has_room {
                        return;
                    }
                    self.fields.insert(hash, group.onset);
                }
                _ => {
                    if !self.new_groups.contains(spot.group) {
                        self.new_groups.insert(spot.group.clone());
                    }
                    self.news.insert(hash);
                }
            }
            (self.grew, progress.has_spread) = (Some(tick), is_spreading);
        });
        if !is_spreading && self.has_news() {
            self.root = None;
        }
        progress
    }

    fn hash(&self, spot: &Spot<'_>) -> u64 {
        // An entity keeps its name when its position in a list shifts.
        match spot.entity {
            Entity::World => self.hasher.hash_one(spot.path),
            entity => self.hasher.hash_one((entity, spot.group)),
        }
    }

    pub(super) fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    pub(super) fn is_news(&self, spot: &Spot<'_>) -> bool {
        self.news.contains(&self.hash(spot))
    }

    /// This tick's news are those of `onset`.
    pub(super) fn assign(&mut self, onset: Option<usize>) {
        let room = MAX_FIELDS.saturating_sub(self.fields.len());
        self.fields.extend(self.news.drain().take(room).map(|hash| (hash, onset)));
        for path in self.new_groups.drain() {
            let group = self.groups.entry(path).and_modify(|group| group.returns += 1).or_default();
            group.onset = onset;
        }
    }
}
