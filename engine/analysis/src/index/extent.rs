//! Which ticks one timeline holds, who played on them, and what its own records lack.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::turns::TurnTakers;
use crate::replay::{
    Chunk, Gap, Loss, Mark, MarkKind, Peer, Timeline, Timeout, Version, VersionId,
};
use crate::sim::{Origin, PlayerId, Tick};
use crate::ticks::TickSet;

/// How many marks and time-outs of one machine are kept.
const MAX_NOTES: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Extent {
    pub(crate) timeline: Timeline,
    /// The ticks whose states it holds.
    held: TickSet,
    /// On a client, whose ticks have holes anyway, where the versions' ids have.
    id_holes: TickSet,
    /// The latest version's id, and the latest tick that a version had.
    latest: Option<(VersionId, Tick)>,
    /// The tick of the first version, if that continues one which is not there.
    orphan: Option<Tick>,
    drops: BTreeSet<Tick>,
    /// The first and the last tick on which each player was in the match.
    pub(crate) stays: BTreeMap<PlayerId, (Tick, Tick)>,
    pub(crate) leaves: BTreeMap<PlayerId, Tick>,
    pub(crate) turn_takers: TurnTakers,
    /// A server's own bots.
    pub(crate) hosted: BTreeSet<PlayerId>,
    pub(crate) last_check: Option<Tick>,
    pub(crate) last_snapshot: Option<Tick>,
    has_guessed: bool,
    has_rolled_back: bool,
    /// The first step that began and never ended.
    pub(crate) unfinished: Option<Version>,
    pub(crate) marks: Vec<Mark>,
    pub(crate) timeouts: Vec<Timeout>,
}

impl Extent {
    pub(crate) fn new(timeline: &Timeline) -> Self {
        Self {
            timeline: timeline.clone(),
            held: TickSet::default(),
            id_holes: TickSet::default(),
            latest: None,
            orphan: None,
            drops: BTreeSet::new(),
            stays: BTreeMap::new(),
            leaves: BTreeMap::new(),
            turn_takers: TurnTakers::default(),
            hosted: BTreeSet::new(),
            last_check: None,
            last_snapshot: None,
            has_guessed: false,
            has_rolled_back: false,
            unfinished: None,
            marks: Vec::new(),
            timeouts: Vec::new(),
        }
    }

    pub(crate) fn peer(&self) -> Peer {
        self.timeline.peer()
    }

    /// Takes the chunks in order.
    pub(crate) fn add(&mut self, chunk: &Chunk) {
        chunk.snapshots.iter().for_each(|snapshot| self.held.add(snapshot.tick));
        chunk.versions.iter().for_each(|version| self.add_version(version));
        self.hosted.extend(chunk.hosted.iter().flat_map(|bots| &bots.players));
        self.last_check = self.last_check.max(chunk.checks.last().map(|check| check.tick));
        self.last_snapshot = self.last_snapshot.max(chunk.snapshots.last().map(|given| given.tick));
        for mark in &chunk.marks {
            let is_first_alarm = || self.marks.iter().all(|known| known.kind != MarkKind::Desync);
            match mark.kind {
                MarkKind::Gap => _ = self.drops.insert(mark.tick),
                // A game that has desynced says so again and again.
                MarkKind::Desync if is_first_alarm() => self.marks.push(mark.clone()),
                MarkKind::Desync => {}
                _ => self.marks.extend((self.marks.len() < MAX_NOTES).then(|| mark.clone())),
            }
        }
        self.timeouts.extend(chunk.timeouts.iter().take(MAX_NOTES - self.timeouts.len()));
    }

    fn add_version(&mut self, version: &Version) {
        let Version { id, tick, commands, .. } = version;
        match self.latest {
            None => self.orphan = version.parent.map(|_| *tick),
            Some((last, reached)) if id.0 > last.0.saturating_add(1) => {
                let from = (reached + 1).min(*tick);
                self.id_holes.insert(from..=(*tick - 1).max(reached).max(from));
            }
            Some((_, reached)) => self.has_rolled_back |= *tick <= reached,
        }
        self.latest = Some((*id, self.latest.map_or(*tick, |(_, reached)| reached.max(*tick))));

        // A step that was stuck for a while is recorded again when it ends.
        self.unfinished.take_if(|stuck| stuck.id == *id || self.timeline.format_version() == 1);
        match version.outcome {
            Some(_) => self.held.add(*tick),
            None => _ = self.unfinished.get_or_insert_with(|| version.clone()),
        }
        self.has_guessed |= commands.inputs.iter().any(|command| command.origin == Origin::Guessed);
        self.leaves.extend(commands.leaves.iter().map(|&player| (player, *tick)));
        self.turn_takers.add(self.timeline.header(), version);
        let present = commands.inputs.iter().map(|command| command.player);
        for player in present.chain(commands.joins.iter().copied()) {
            // A player who comes back has not left.
            if self.leaves.get(&player).is_some_and(|left| left < tick) {
                self.leaves.remove(&player);
            }
            let (first, last) = self.stays.entry(player).or_insert((*tick, *tick));
            (*first, *last) = (*tick.min(first), *tick.max(last));
        }
    }

    /// Whether it is one machine that checks itself, with all players its own.
    pub(crate) fn is_sync_test(&self) -> bool {
        let is_log = self.timeline.header().imported;
        self.has_rolled_back && !self.has_guessed && !is_log && self.turn_takers.is_empty()
    }

    /// The last tick whose state it holds.
    pub(crate) fn last_tick(&self) -> Option<Tick> {
        self.held.last()
    }

    /// The ticks on which `player` was in the match, as far as this timeline tells.
    pub(crate) fn stay(&self, player: PlayerId) -> Option<RangeInclusive<Tick>> {
        let &(first, last) = self.stays.get(&player)?;
        // A server goes on without the inputs of a player who has not left.
        let is_seated = self.peer() == Peer::Server && self.timeline.header().is_of_simulation();
        let until = match self.leaves.get(&player) {
            Some(&left) if left > first => left - 1,
            _ if is_seated => self.last_tick()?,
            _ => last,
        };
        Some(first..=until.max(last))
    }

    /// What is missing from this timeline, judged by itself.
    pub(crate) fn gaps(&self) -> Vec<Gap> {
        let (header, stated) = (self.timeline.header(), self.timeline.stated_gaps());
        // Format 1 does not say that it is a clip, but no other of its files starts late.
        let is_clip =
            header.clip || self.timeline.format_version() == 1 && self.held.first() > Some(Tick(0));
        let mut holes: Vec<_> = match header.peer {
            Peer::Client(_) if header.shared => Vec::new(),
            // A clip leaves out versions at its edges, and brings single states from before them.
            Peer::Client(_) => {
                self.id_holes.runs().filter(|hole| !is_clip || self.is_inside(hole)).collect()
            }
            _ => self.held.holes().filter(|hole| !is_clip || self.is_inside(hole)).collect(),
        };
        holes.extend(self.orphan.filter(|_| !is_clip).map(|tick| Tick(1)..=tick - 1));

        let mut drops = self.drops.clone();
        let mut gap = |hole: RangeInclusive<Tick>| {
            let near = *hole.start() - header.tick_rate..=*hole.end() + header.tick_rate;
            let is_dropped = self.drops.range(near.clone()).next().is_some();
            drops.extract_if(near, |_| true).for_each(drop);
            Gap::new(header.peer, hole, if is_dropped { Loss::Dropped } else { Loss::Damaged })
        };
        let mut gaps: Vec<_> = holes.into_iter().map(&mut gap).collect();
        gaps.extend(
            drops.into_iter().map(|tick| Gap::new(header.peer, tick..=tick, Loss::Dropped)),
        );
        let explained: TickSet = stated.iter().map(|gap| gap.from..=gap.to).collect();
        gaps.retain(|gap| explained.count(gap.from..=gap.to) == 0);
        gaps.extend_from_slice(stated);
        gaps.sort_by_key(|gap| gap.from);
        gaps
    }

    /// Whether a hole is more than the ragged edge of a clip.
    fn is_inside(&self, hole: &RangeInclusive<Tick>) -> bool {
        hole.end().since(*hole.start()) >= 3 * self.timeline.header().tick_rate
    }
}
