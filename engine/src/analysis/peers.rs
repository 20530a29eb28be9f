//! Reads a peer-to-peer match once, and sets the machines' confirmed ticks side by side.

use std::collections::BTreeSet;

use super::compare::{fields_among, first_rule_between};
use super::finding::MAX_FIELDS;
use super::peer::{Confirmed, MAX_OPEN_TICKS, PeerScan, players};
use super::{Desync, Finding, Observer, Report, Track};
use crate::replay::{Chunk, Peer, Replay, ReplayError};
use crate::sim::{Scope, Tick};

pub(super) fn scan(
    replay: &Replay,
    report: &mut Report,
    observer: &mut dyn Observer,
) -> Result<(), ReplayError> {
    let mut scans: Vec<_> = replay.timelines().iter().map(PeerScan::new).collect();
    let total = replay.timelines().iter().map(|timeline| timeline.chunk_ticks().len()).sum();
    let (mut judge, mut done) = (Judge::new(replay), 0);
    'ticks: loop {
        for scan in &mut scans {
            while scan.needs_chunk() {
                if !observer.progress(done, total) {
                    break 'ticks;
                }
                scan.read_chunk(&mut |finding| report.add(finding, observer))?;
                done += 1;
            }
        }
        let Some(tick) = scans.iter().filter_map(PeerScan::next_tick).min() else { break };
        let ticks = scans.iter_mut().filter_map(|scan| scan.take(tick)).collect();
        for desync in judge.examine(ticks)? {
            report.add(Finding::Desync(desync), observer);
        }
    }
    report.peers = scans.iter().map(PeerScan::report).collect();
    Ok(())
}

struct Judge<'a> {
    replay: &'a Replay,
    /// Pairs of machines that no longer play the same match, lesser first.
    parted: BTreeSet<(Peer, Peer)>,
    /// Pairs whose states differed when last compared. That is no news on the next tick.
    differing: BTreeSet<(Peer, Peer)>,
    /// The machines on which a step has given two results. Once each is enough.
    unsteady: BTreeSet<Peer>,
}

fn pairs(ticks: &[Confirmed]) -> impl Iterator<Item = (&Confirmed, &Confirmed)> {
    let after = |(position, one)| ticks[position..].iter().map(move |other| (one, other));
    (1..).zip(ticks).flat_map(after)
}

impl<'a> Judge<'a> {
    fn new(replay: &'a Replay) -> Self {
        let (parted, differing, unsteady) = Default::default();
        Self { replay, parted, differing, unsteady }
    }

    /// Whether two machines with different players have stopped playing one match.
    ///
    /// After a time-out each side plays on without the other, and a machine that has
    /// gone may have had inputs of a lost player that the rest never got. It is a
    /// desync only if both play on together, and dropped someone on different ticks.
    fn have_parted(&self, peers: [Peer; 2], tick: Tick) -> Result<bool, ReplayError> {
        let soon = tick..=tick + MAX_OPEN_TICKS;
        let last_players = |chunk: &Chunk| {
            let last = chunk.versions.iter().rfind(|version| soon.contains(&version.tick))?;
            Some(players(&last.commands).collect::<Vec<_>>())
        };
        let mut rosters = Vec::new();
        for timeline in peers.iter().filter_map(|&peer| self.replay.timeline(peer)) {
            rosters.extend(Track::new(timeline).find((tick, *soon.end()), last_players)?);
        }
        let [one, other] = &rosters[..] else { return Ok(true) };
        Ok(one != other || peers.iter().filter_map(|peer| peer.player()).any(|p| !one.contains(&p)))
    }

    /// The desyncs that begin on one tick, given the machines that have confirmed it.
    fn examine(&mut self, mut ticks: Vec<Confirmed>) -> Result<Vec<Desync>, ReplayError> {
        for (one, other) in pairs(&ticks).filter(|(one, other)| !one.has_players_of(other)) {
            let pair = (one.peer, other.peer);
            let is_known = self.parted.contains(&pair) || self.differing.contains(&pair);
            if !is_known && self.have_parted(pair.into(), one.tick)? {
                self.parted.insert(pair);
            }
        }
        let repeats = ticks.iter_mut().filter_map(|tick| tick.unsteady.take());
        let repeats: Vec<_> = repeats.filter(|d| self.unsteady.insert(d.suspect())).collect();

        let mut desyncs = Vec::new();
        while !ticks.is_empty() {
            let mut group: Vec<Confirmed> = Vec::new();
            for tick in std::mem::take(&mut ticks) {
                let is_apart = group.iter().any(|g| self.parted.contains(&(g.peer, tick.peer)));
                if is_apart { ticks.push(tick) } else { group.push(tick) }
            }
            desyncs.extend(self.compare(&group));
        }
        desyncs.extend(repeats);
        Ok(desyncs)
    }

    fn compare(&mut self, group: &[Confirmed]) -> Option<Desync> {
        let mut fresh = BTreeSet::new();
        for (one, other) in pairs(group) {
            if one.state == other.state {
                self.differing.remove(&(one.peer, other.peer));
            } else if self.differing.insert((one.peer, other.peer)) {
                fresh.extend([one.peer, other.peer]);
            }
        }
        // A machine that went astray earlier has no say in this.
        let group: Vec<_> = group.iter().filter(|tick| fresh.contains(&tick.peer)).collect();
        let first = *group.first()?;
        let states: Vec<_> = group.iter().map(|t| (t.peer, t.state.clone(), Scope::All)).collect();
        let mut fields = fields_among(&self.replay.header().state, &states);
        fields.truncate(MAX_FIELDS);

        let alike = |tick: &Confirmed| group.iter().filter(|t| t.state == tick.state).count();
        let has_majority = group.len() >= 3 && group.iter().any(|t| alike(t) == group.len() - 1);
        let odd_one_out = group.iter().find(|tick| has_majority && alike(tick) == 1);
        let header = |tick: &Confirmed| Some(self.replay.timeline(tick.peer)?.header());
        let mut dissenters = group.iter().filter(|tick| tick.state != first.state);
        Some(Desync {
            tick: first.tick,
            fields,
            inputs_equal: group.iter().all(|tick| tick.has_inputs_of(first)),
            starts_equal: group.iter().all(|t| t.start.is_some() && t.start == first.start),
            odd_one_out: odd_one_out.map(|tick| tick.peer),
            rule: dissenters.find_map(|tick| first_rule_between(header(first)?, header(tick)?)),
        })
    }
}
