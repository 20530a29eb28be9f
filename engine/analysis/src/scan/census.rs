//! What the files of a match lack, and what happened to its machines. It compares no states.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::index::extent::Extent;
use crate::prose::gaps;
use crate::replay::{Chunk, Gap, Loss, MarkKind, Mode, Peer, Replay};
use crate::report::{Incident, IncidentKind};
use crate::sim::{PlayerId, Tick, hull};

/// How many gaps of one machine are listed. The last stands for all that follow.
const MAX_GAPS: usize = 16;
/// A log with more is sampled, and they are told as one.
const MAX_LOG_GAPS: usize = 2;
const MAX_INCIDENTS: usize = 256;
/// By so many ticks a peer's inputs may outlast its steps: its input delay, with room to spare.
const INPUT_LEAD: u32 = 30;
/// A client's file may end so long before the server lets it go, without anything being wrong.
const QUIET_SECONDS: u32 = 2;

/// Finds the gaps in a match's records. Give it every chunk, each timeline's in order. Outlines
/// will do, but for the server's.
///
/// [`explain`](crate::explain) does so by itself. This is for a program that reads the chunks anyway.
#[derive(Clone, Debug)]
pub struct Census {
    /// Sorted by peer, and never empty.
    extents: Vec<Extent>,
    /// The machines whose files are there, and too damaged to be read.
    unreadable: Vec<Peer>,
}

impl Census {
    /// Nothing is known yet.
    pub fn new(replay: &Replay) -> Self {
        let extents = replay.timelines().iter().map(Extent::new).collect();
        Self { unreadable: replay.unreadable_peers().collect(), ..Self::of(extents) }
    }

    pub(crate) fn of(mut extents: Vec<Extent>) -> Self {
        extents.sort_by_key(Extent::peer);
        Self { extents, unreadable: Vec::new() }
    }

    /// Takes the next chunk of `peer`'s timeline.
    pub fn add(&mut self, peer: Peer, chunk: &Chunk) {
        if let Ok(position) = self.extents.binary_search_by_key(&peer, Extent::peer) {
            self.extents[position].add(chunk);
        }
    }

    pub(crate) fn extents(&self) -> &[Extent] {
        &self.extents
    }

    fn extent(&self, peer: Peer) -> Option<&Extent> {
        self.extents.iter().find(|extent| extent.peer() == peer)
    }

    fn mode(&self) -> Mode {
        self.extents[0].timeline.header().mode()
    }

    /// Whether `player` plays on another's machine, as a server's bot does.
    pub(crate) fn is_hosted(&self, player: PlayerId) -> bool {
        let plays = |extent: &Extent| {
            extent.hosted.contains(&player)
                || extent.timeline.header().local_players.contains(&player.slot())
        };
        self.extent(self.mode().machine_of(player)).is_none() && self.extents.iter().any(plays)
    }

    /// Whose word counts on what happened: a server's that lacks nothing, or else everyone's.
    fn witnesses(&self) -> &[Extent] {
        let server = self.extent(Peer::Server).filter(|it| it.timeline.stated_gaps().is_empty());
        server.map_or(&self.extents[..], std::slice::from_ref)
    }

    /// The ticks whose steps the match is known to have had.
    pub(crate) fn steps(&self) -> RangeInclusive<Tick> {
        let known = self.witnesses().iter().flat_map(|extent| {
            let gaps = extent.timeline.stated_gaps().iter();
            let gaps = gaps.filter(|gap| gap.why != Loss::CutOff).map(|gap| gap.from - 1..=gap.to);
            extent.timeline.ticks().into_iter().chain(gaps)
        });
        let all = known.reduce(hull);
        all.map_or(Tick(1)..=Tick(0), |all| *all.start() + 1..=*all.end())
    }

    /// The ticks on which each player was in the match, by the others' accounts too.
    pub(crate) fn stays(&self) -> BTreeMap<PlayerId, RangeInclusive<Tick>> {
        let mut stays = BTreeMap::<_, RangeInclusive<Tick>>::new();
        for extent in self.witnesses() {
            for (player, stay) in extent.stays.keys().filter_map(|&p| Some((p, extent.stay(p)?))) {
                let known = stays.entry(player).or_insert(stay.clone());
                *known = hull(known.clone(), stay);
            }
        }
        stays
    }

    /// Each stretch of ticks that a machine's records lack, by machine and then by tick.
    pub fn gaps(&self) -> Vec<Gap> {
        let (stays, end) = (self.stays(), *self.steps().end());
        let is_left_out = |gap: &Gap| gap.why == Loss::Dropped;
        let mut gaps = self.missing_files();
        for extent in &self.extents {
            let (peer, mut own) = (extent.peer(), extent.gaps());
            let stay = peer.player().and_then(|player| stays.get(&player));
            let end = stay.map_or(end, |stay| *stay.end());
            for gap in own.iter_mut().filter(|gap| gap.is_final()) {
                gap.to = gap.to.max(end);
            }
            let is_log = extent.timeline.header().imported;
            let is_sampled = is_log && own.len() > MAX_LOG_GAPS && own.iter().all(is_left_out);
            let room = if is_sampled { 1 } else { MAX_GAPS };
            if own.len() > room {
                let (rest, last) = (own.split_off(room), room - 1);
                let to = rest.iter().map(|gap| gap.to).fold(own[last].to, Tick::max);
                own[last] =
                    Gap { to, ..own[last].clone() }.because(&gaps::stretches(rest.len() + 1));
            }
            let has_own_end =
                own.iter().any(|gap| gap.is_final() || Some(gap.to) > extent.last_tick());
            gaps.extend(own);
            if is_log {
                let [start, end] = self.ends_of_log(extent, stay);
                gaps.extend(start.into_iter().chain(end.filter(|_| !has_own_end)));
                continue;
            }
            gaps.extend(
                self.timeout(peer, end)
                    .or_else(|| self.early_end(extent, stay?).filter(|_| !has_own_end)),
            );
        }
        gaps.sort_by_key(|gap| (gap.peer, gap.from));
        gaps
    }

    /// The ticks that a log lacks at its start and at its end, where another has them.
    fn ends_of_log(
        &self,
        extent: &Extent,
        stay: Option<&RangeInclusive<Tick>>,
    ) -> [Option<Gap>; 2] {
        let (peer, header) = (extent.peer(), extent.timeline.header());
        let all = self.witnesses().iter().filter_map(|it| it.timeline.ticks());
        let all = all.reduce(hull);
        // Only a client's number says which player it has.
        let all = stay.filter(|_| matches!(peer, Peer::Client(_))).cloned().or(all);
        let Some((all, own)) = all.zip(extent.timeline.ticks()).filter(|_| !header.clip) else {
            return [None, None];
        };
        let (first, length) = (Tick(1).max(*all.start()), own.end().since(*own.start()));
        let late = Gap::new(peer, first..=*own.start() - 1, Loss::Dropped);
        // Machines never stop on the very same tick.
        let is_early = all.end().since(*own.end()) > INPUT_LEAD.min(length / 10);
        [
            (*own.start() > first).then(|| late.because(gaps::STARTS_LATE)),
            is_early.then(|| Gap::new(peer, *own.end() + 1..=*all.end(), Loss::CutOff)),
        ]
    }

    /// A gap for each machine that took part, and whose file is not here.
    pub(crate) fn missing_files(&self) -> Vec<Gap> {
        let header = self.extents[0].timeline.header();
        let mode = self.mode();
        let is_here =
            |player| self.extent(mode.machine_of(player)).is_some() || self.is_hosted(player);
        let players = self.stays().into_iter().filter(|(player, _)| !is_here(*player));
        let players = players.map(|(player, stay)| (mode.machine_of(player), stay));
        let lacks_server = mode == Mode::Server && header.peer != Peer::Server;
        let server = lacks_server.then(|| (Peer::Server, self.steps()));
        let mut gaps: BTreeMap<_, _> = server
            .into_iter()
            .chain(players)
            .map(|(p, t)| (p, Gap::new(p, t, Loss::NoFile)))
            .collect();
        // A copy to share has one machine on purpose, and the order of logs says nothing of players.
        if header.shared
            || header.imported
            || matches!(&self.extents[..], [only] if only.is_sync_test())
        {
            gaps.clear();
        }
        for &peer in self.unreadable.iter().filter(|&&peer| self.extent(peer).is_none()) {
            let ticks = gaps.get(&peer).map_or_else(|| self.steps(), |gap| gap.from..=gap.to);
            gaps.insert(peer, Gap::new(peer, ticks, Loss::Damaged).because(gaps::UNREADABLE));
        }
        gaps.into_values().collect()
    }

    /// What `peer` missed, if another machine gave up on it.
    fn timeout(&self, peer: Peer, end: Tick) -> Option<Gap> {
        let timeouts = self.extents.iter().flat_map(|extent| &extent.timeouts);
        let tick =
            timeouts.filter(|timeout| timeout.peer == peer).map(|timeout| timeout.tick).min()?;
        let heard = self.extent(peer)?.last_check;
        let (from, why) =
            heard.map_or((Tick(1), gaps::NEVER_JOINED), |it| (it.min(tick) + 1, gaps::TIMED_OUT));
        Some(Gap::new(peer, from..=end, Loss::TimedOut).because(why))
    }

    /// What a finished file lacks at its end, where the others show that its player played on.
    fn early_end(&self, extent: &Extent, stay: &RangeInclusive<Tick>) -> Option<Gap> {
        let (peer, header) = (extent.peer(), extent.timeline.header());
        if header.evidence {
            let next = extent.last_tick().map_or(*stay.start(), |last| last + 1);
            let gap = Gap::new(peer, next..=*stay.end(), Loss::Dropped);
            return (next <= *stay.end()).then(|| gap.because(gaps::NO_EVIDENCE));
        }
        if let Peer::Client(_) = peer {
            self.extent(Peer::Server).filter(|_| header.is_of_simulation() && !header.clip)?;
            let next = extent.last_snapshot.map_or(*stay.start(), |heard| heard + 1);
            let (why, seconds) = match extent.last_snapshot {
                Some(_) => (gaps::NO_SNAPSHOTS, QUIET_SECONDS),
                None => (gaps::NEVER_JOINED, 0),
            };
            let gap = Gap::new(peer, next..=*stay.end(), Loss::TimedOut).because(why);
            return (stay.end().since(next) > seconds * header.tick_rate).then_some(gap);
        }
        let confirmed = self.extents.iter().filter_map(|other| other.last_check).max()?;
        let (next, last) =
            (extent.last_tick().map_or(Tick(1), |last| last + 1), confirmed.min(*stay.end()));
        (last.since(next) > INPUT_LEAD).then(|| Gap::new(peer, next..=last, Loss::CutOff))
    }

    /// The first 256 time-outs, leaves and marks, in the order of their ticks.
    pub fn incidents(&self) -> Vec<Incident> {
        let mut all = Vec::new();
        // Each machine has its own account of who went when. The first will do.
        let mut departures = BTreeMap::new();
        for extent in &self.extents {
            for timeout in &extent.timeouts {
                departures.entry((timeout.peer, IncidentKind::TimedOut)).or_insert(timeout.tick);
            }
            let has_left = |player: PlayerId| {
                !matches!(extent.peer(), Peer::Client(_))
                    && !extent.timeline.header().imported
                    && !extent.hosted.contains(&player)
                    && !extent.turn_takers.contains(player)
            };
            for (&player, &tick) in extent.leaves.iter().filter(|(player, _)| has_left(**player)) {
                let machine = self.mode().machine_of(player);
                departures.entry((machine, IncidentKind::Left)).or_insert(tick);
            }
            all.extend(extent.marks.iter().map(|mark| Incident {
                tick: mark.tick,
                peer: extent.peer(),
                kind: match mark.kind {
                    MarkKind::Desync => IncidentKind::Checksums,
                    MarkKind::Warning => IncidentKind::Warning,
                    MarkKind::Bookmark | MarkKind::Gap => IncidentKind::Bookmark,
                },
                text: Some(mark.text.clone()),
            }));
        }
        for (&(peer, kind), &tick) in &departures {
            if kind == IncidentKind::TimedOut
                || !departures.contains_key(&(peer, IncidentKind::TimedOut))
            {
                all.push(Incident { tick, peer, kind, text: None });
            }
        }
        all.sort();
        all.truncate(MAX_INCIDENTS);
        all
    }
}
