//! Reads a peer-to-peer match once, and sets the machines' final ticks side by side.

mod divergence;
mod local;
mod logged;
mod stream;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::peers::divergence::Divergence;
use super::peers::local::LocalFields;
use super::peers::logged::{LoggedInputs, result_checksum};
use super::peers::stream::{Final, LOOKAHEAD, PeerScan};
use super::tally::Tally;
use crate::index::Index;
use crate::index::track::Track;
use crate::judge::pair::{Premises, judge, judge_repeats};
use crate::judge::repeats::first_change;
use crate::judge::run::Run;
use crate::judge::uneven::clear_uneven_change;
use crate::prose::gaps;
use crate::replay::{ChangeKind, Chunk, Gap, Header, Loss, Peer, Replay, ReplayError, Version};
use crate::report::{Blindness, Course, Desync, DesyncKind, Onset, fields_among};
use crate::sim::{Commands, PlayerId, Scope, Tick};
use crate::ticks::TickSet;

pub(super) async fn read(replay: &Replay, tally: &mut Tally<'_>) -> Result<(), ReplayError> {
    let mut scans: Vec<_> = replay.timelines().iter().map(PeerScan::new).collect();
    let total = replay.timelines().iter().map(|timeline| timeline.chunk_ticks().len()).sum();
    let (mut watch, mut local, mut done) = (Watch::default(), LocalFields::default(), 0);
    'ticks: loop {
        for scan in &mut scans {
            while scan.needs_chunk() {
                if !tally.progress(done, total).await {
                    break 'ticks;
                }
                scan.read_chunk(tally)?;
                done += 1;
            }
        }
        let Some(tick) = scans.iter().filter_map(PeerScan::next_tick).min() else { break };
        let finals =
            scans.iter_mut().filter_map(|scan| scan.take(tick, &mut |found| tally.add(found)));
        let mut finals: Vec<_> = finals.collect();
        for fields in local
            .find(if watch.diverged.is_empty() { &finals } else { &[] }, &tally.remarks.unrestored)
        {
            tally.remarks.add_unseen(&fields.to_string(), Blindness::Local);
            let headers = scans.iter_mut().map(|it| &mut it.header);
            for header in headers.chain(finals.iter_mut().map(|it| &mut it.header)) {
                if let Ok(state) = header.state.ignoring(std::slice::from_ref(&fields)) {
                    Arc::make_mut(header).state = state;
                }
            }
        }
        watch.examine(finals, tally)?;
    }
    tally.report.peers = scans.iter().map(PeerScan::report).collect();
    watch.conclude(tally);
    Ok(())
}

/// How many different sets of machines are remembered, to tell when some were last compared.
const MAX_MEETINGS: usize = 64;

/// Each machine is followed against so many after it. Any difference among them all shows in one of
/// those pairs, and the work grows with the machines and not with their square.
const NEIGHBOURS: usize = 8;

/// Two machines, the lesser first.
type Pair = (Peer, Peer);

/// Follows which machines differ, from tick to tick.
#[derive(Default)]
struct Watch {
    /// The pairs that no longer play the same match.
    parted: BTreeSet<Pair>,
    /// The pairs whose states differed when they were last compared.
    diverged: BTreeMap<Pair, Divergence>,
    /// For each onset, the pairs in which it stood then.
    standing: BTreeMap<Pair, Vec<usize>>,
    /// The onsets that other fields followed.
    spread: BTreeSet<usize>,
    /// The machines whose files end on a wrong guess, and its tick.
    open_ends: BTreeMap<Peer, Tick>,
    /// The machines on which a step has given two results, and the tick of the first.
    unsteady: BTreeMap<Peer, Tick>,
    /// The machines whose loads have lost something while another machine could show the effect.
    lossy: BTreeSet<Peer>,
    /// The latest sets of machines that were compared, each with its last tick. The newest is last.
    meetings: Vec<(Vec<Peer>, Tick)>,
    /// For a look ahead.
    index: Option<Index>,
    logged: LoggedInputs,
}

/// The positions of each of `count` machines and of those up to `reach` after it.
fn pairs(count: usize, reach: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |one| (one + 1..count).take(reach).map(move |other| (one, other)))
}

/// For each machine, the position of an earlier one with the very same state, or else its own.
fn twins(group: &[&Final]) -> Vec<usize> {
    let mut firsts = Vec::new();
    let twin = |(position, tick): (usize, &&Final)| {
        let mut latest = firsts.iter().rev().take(NEIGHBOURS).copied();
        latest
            .find(|&first: &usize| group[first].state == tick.state)
            .unwrap_or_else(|| *firsts.push_mut(position))
    };
    group.iter().enumerate().map(twin).collect()
}

/// Whether an earlier difference could be its cause: the records give it none of its own.
fn may_be_inherited(desync: &Desync) -> bool {
    !desync.starts_equal && matches!(desync.kind, DesyncKind::Step | DesyncKind::Rules)
}

/// Whether `later` may have come of `earlier`, and outlasted it.
fn may_carry_on(earlier: &Onset, later: &Onset) -> bool {
    may_be_inherited(&later.desync)
        && (earlier.desync.tick + 1..=earlier.until + 1).contains(&later.desync.tick)
        && later.until > earlier.until
}

fn has_players_of(one: &Run, other: &Run) -> bool {
    one.inputs().iter().map(|it| it.player).eq(other.inputs().iter().map(|it| it.player))
}

fn players<I>(commands: &Commands<I>) -> Vec<PlayerId> {
    commands.inputs.iter().map(|command| command.player).collect()
}

/// Whether two machines with different players have stopped playing one match.
///
/// After a time-out each side plays on without the other, and a machine that has
/// gone may have had inputs of a lost player that the rest never got. It is a
/// desync only if both play on together, and dropped someone on different ticks.
fn have_parted(replay: &Replay, peers: [Peer; 2], tick: Tick) -> Result<bool, ReplayError> {
    let soon = tick..=tick + LOOKAHEAD;
    let last_players = |chunk: &Chunk| {
        Some(players(
            &chunk.versions.iter().rfind(|version| soon.contains(&version.tick))?.commands,
        ))
    };
    let mut rosters = Vec::new();
    for timeline in peers.iter().filter_map(|&peer| replay.timeline(peer)) {
        let (track, ticks) = (Track::new(timeline), (tick, *soon.end()));
        let has_join = |it: &Version| soon.contains(&it.tick) && !it.commands.joins.is_empty();
        // Players who take turns come back.
        if !timeline.header().is_of_simulation()
            && !track.records(ticks, |chunk| &chunk.versions, has_join)?.is_empty()
        {
            return Ok(false);
        }
        rosters.extend(track.find(ticks, last_players)?);
    }
    let [one, other] = &rosters[..] else { return Ok(true) };
    Ok(one != other || peers.iter().filter_map(|peer| peer.player()).any(|p| !one.contains(&p)))
}

impl Watch {
    /// Takes the machines that have one tick as final.
    fn examine(
        &mut self,
        mut finals: Vec<Final>,
        tally: &mut Tally<'_>,
    ) -> Result<(), ReplayError> {
        if tally.replay.header().imported {
            self.logged.drop_if_local(&mut finals);
        }
        self.set_open_ends_aside(tally.replay.header(), &mut finals);
        let mut runs = finals.iter().filter_map(|tick| tick.run.as_ref());
        let is_one_roster =
            runs.next().is_none_or(|first| runs.all(|run| has_players_of(run, first)));
        let count = if is_one_roster || tally.replay.header().imported { 0 } else { finals.len() };
        for (one, other) in pairs(count, count).map(|(one, other)| (&finals[one], &finals[other])) {
            let (Some(a), Some(b), pair) = (&one.run, &other.run, (one.peer, other.peer)) else {
                continue;
            };
            let is_known = self.parted.contains(&pair) || self.diverged.contains_key(&pair);
            if !is_known
                && !has_players_of(a, b)
                && have_parted(tally.replay, pair.into(), one.tick)?
            {
                self.parted.insert(pair);
            }
        }
        let mut groups: Vec<Vec<&Final>> = Vec::new();
        for tick in &finals {
            let is_with = |group: &&mut Vec<&Final>| {
                self.parted.is_empty()
                    || group.iter().all(|g| !self.parted.contains(&(g.peer, tick.peer)))
            };
            match groups.iter_mut().find(is_with) {
                Some(group) => group.push(tick),
                None => groups.push(vec![tick]),
            }
        }
        for group in groups {
            let has_news = self.compare(&group, tally)?;
            self.note_meeting(&group);
            for tick in group.iter().filter(|_| !has_news) {
                self.compare_runs(tick, group.len() == 1, tally);
            }
        }
        Ok(())
    }

    fn note_meeting(&mut self, group: &[&Final]) {
        let peers = || group.iter().map(|tick| tick.peer);
        let known = self.meetings.iter().rposition(|(met, _)| peers().eq(met.iter().copied()));
        let met = known.map_or_else(|| peers().collect(), |known| self.meetings.remove(known).0);
        self.meetings.drain(..self.meetings.len().saturating_sub(MAX_MEETINGS - 1));
        self.meetings.push((met, group[0].tick));
    }

    /// The last tick on which all of `group` were compared.
    fn last_meeting(&self, group: &[&Final]) -> Option<Tick> {
        let has_all = |met: &[Peer]| group.iter().all(|tick| met.contains(&tick.peer));
        self.meetings.iter().rfind(|(met, _)| has_all(met)).map(|(_, tick)| *tick)
    }

    /// A game may confirm a tick too early. If its file then ends, a wrong guess stands as final,
    /// though the game would have mended it. That is not compared.
    fn set_open_ends_aside(&mut self, header: &Header, finals: &mut Vec<Final>) {
        let Header { input: inputs, imported, .. } = header;
        for tick in finals.iter().filter(|tick| tick.may_be_open) {
            let Some(run) = &tick.run else { continue };
            let is_refuted = |other: &Final| {
                let player = other.run.as_ref().and_then(|other| run.other_input(other, inputs));
                // Without its inputs, a log shows a wrong guess only by its result.
                let is_blind = *imported && run.inputs().is_empty();
                player.is_some_and(|player| *imported || run.has_guessed(player))
                    || is_blind && !header.state.agree(&tick.state, &other.state)
            };
            if finals.iter().any(is_refuted) {
                self.open_ends.entry(tick.peer).or_insert(tick.tick);
            }
        }
        finals.retain(|tick| !self.open_ends.contains_key(&tick.peer));
    }

    /// Says whether fields have begun to differ.
    fn compare(&mut self, group: &[&Final], tally: &mut Tally<'_>) -> Result<bool, ReplayError> {
        let (header, tick) = (&group[0].header, group[0].tick);
        if group.len() > 1 {
            tally.compared(tick, group.len() as u64 - 1);
        }
        let (mut fresh, twins) = (Vec::new(), twins(group));
        for (one, other) in pairs(group.len(), NEIGHBOURS) {
            let (is_twin, one, other) = (twins[one] == twins[other], group[one], group[other]);
            let pair = (one.peer, other.peer);
            let checksum = |tick: &Final| tick.run.as_ref()?.version.checksum;
            match checksum(one).zip(checksum(other)) {
                Some((a, b)) if a != b => {
                    _ = tally.checksums_differ.get_or_insert((tick - 1, [one.peer, other.peer]))
                }
                Some(_) if tally.checksums_differ.is_none() && group.len() == 2 => {
                    tally.checksums_spare_cosmetic |=
                        tick > Tick(0) && tally.unequal.contains(tick - 1);
                }
                _ => {}
            }
            match result_checksum(one).zip(result_checksum(other)) {
                Some((a, b)) if a != b => {
                    _ = tally.checksums_differ.get_or_insert((tick, pair.into()))
                }
                Some(_) => tally.checksums_spare_cosmetic |= !is_twin,
                None => {}
            }
            if !is_twin {
                tally.unequal.add(tick);
            }
            if is_twin || header.state.agree(&one.state, &other.state) {
                self.diverged.remove(&pair);
                self.standing.remove(&pair);
                continue;
            }
            tally.report.differing.add(tick);
            let divergence = self.diverged.entry(pair).or_default();
            let states = [&one.state, &other.state];
            let progress = divergence.follow(&header.state, states, tick, header.tick_rate);
            self.spread.extend(divergence.root.filter(|_| progress.has_spread));
            // A difference lasts for as long as anything that it spread to does.
            let onsets = &mut tally.onsets.all;
            let roots = progress.standing.iter().filter_map(|&onset| onsets[onset].follows);
            let roots: BTreeSet<_> = roots.collect();
            let is_standing = |&position: &usize| {
                progress.standing.contains(&position)
                    || roots.contains(&onsets[position].desync.tick)
            };
            let standing: Vec<_> = (0..onsets.len()).filter(is_standing).collect();
            standing.iter().for_each(|&position| onsets[position].until = tick);
            self.standing.insert(pair, standing);
            fresh.extend(divergence.has_news().then_some(pair));
        }
        if !fresh.is_empty() {
            self.report_news(group, &twins, &fresh, tally)?;
        }
        Ok(!fresh.is_empty())
    }

    fn report_news(
        &mut self,
        group: &[&Final],
        twins: &[usize],
        fresh: &[Pair],
        tally: &mut Tally<'_>,
    ) -> Result<(), ReplayError> {
        // A machine that went astray earlier has no say in this, if others can speak.
        let is_new = |pair: &&Pair| self.standing[pair].is_empty();
        let newly_apart: Vec<_> = fresh.iter().filter(is_new).copied().collect();
        let speakers = if newly_apart.is_empty() { fresh } else { &newly_apart };
        let is_speaker =
            |tick: &Final| speakers.iter().any(|&(a, b)| a == tick.peer || b == tick.peer);
        let all = || group.iter().copied().zip(twins);
        let heard: BTreeSet<_> =
            all().filter(|(tick, _)| is_speaker(tick)).map(|it| it.1).collect();
        let group: Vec<_> = all().filter(|(_, twin)| heard.contains(twin)).map(|it| it.0).collect();
        let states: Vec<_> =
            group.iter().map(|tick| (tick.peer, tick.state.clone(), Scope::All)).collect();
        let schema = &group[0].header.state;
        let mut fields = fields_among(schema, &states, &|spot| {
            speakers.iter().any(|pair| self.diverged[pair].is_news(spot))
        });
        if fields.is_empty() {
            // The first machine has the items elsewhere than the two that differ in them.
            fields = fields_among(schema, &states, &|_| true);
        }
        let sides: Vec<_> = group.iter().map(|tick| tick.side()).collect();
        let mut desync = judge(group[0].tick, &sides, fields, Premises::Recorded);
        if desync.kind == DesyncKind::Start {
            desync.last_equal = self.last_meeting(&group);
        }
        let index = self.index.get_or_insert_with(|| Index::new(tally.replay));
        clear_uneven_change(&mut desync, group.iter().map(|tick| tick.peer), index)?;

        let root = speakers.iter().find_map(|pair| self.diverged[pair].root);
        let root = root.filter(|_| may_be_inherited(&desync));
        let standing = speakers.iter().find_map(|pair| self.standing[pair].first().copied());
        let root = root.or(standing.filter(|_| desync.is_consequence));
        let follows = root.map(|root| tally.onsets.all[root].desync.tick);
        let onset = tally.add_onset(desync, follows).or(root);
        // These fields are followed from here on, and have healed unless they stand at the end.
        onset.into_iter().for_each(|onset| tally.onsets.all[onset].course = Course::Healed);
        for pair in fresh {
            self.standing.entry(*pair).or_default().extend(onset.into_iter().chain(root));
            if let Some(divergence) = self.diverged.get_mut(pair) {
                divergence.assign(onset);
                divergence.root = root.or(onset);
            }
        }
        Ok(())
    }

    /// Sets the runs of one tick on one machine against each other.
    fn compare_runs(&mut self, tick: &Final, is_alone: bool, tally: &mut Tally<'_>) {
        let (header, Some(last)) = (&*tick.header, &tick.run) else { return };
        if is_alone && tick.earlier.iter().any(|earlier| last.repeats(earlier, header)) {
            tally.compared(tick.tick, 1);
        }
        let bad_load = first_change(header, tick.earlier.iter().chain([last]), ChangeKind::Restore);
        if bad_load.is_some() && !is_alone {
            self.lossy.insert(tick.peer);
        }
        let desync = match judge_repeats(header, last, &tick.earlier) {
            // A change before the step has done no harm, if the machines agree in the end.
            within if !is_alone => within.filter(|desync| desync.kind == DesyncKind::Unrepeatable),
            within => within.or(bad_load.filter(|_| !self.lossy.contains(&tick.peer))),
        };
        let Some(desync) = desync else {
            let is_remote = |player: PlayerId| {
                Some(player) != tick.peer.player() && !header.local_players.contains(&player.slot())
            };
            if tally.replay.timelines().len() == 1
                && let Some(suspect) = first_change(header, [last], ChangeKind::Outside)
                && last.inputs().iter().any(|command| is_remote(command.player))
            {
                tally.add_onset(suspect, None);
            }
            return;
        };
        let first = *self.unsteady.entry(tick.peer).or_insert(tick.tick);
        tally.report.differing.add(tick.tick);
        let is_recent = first < tick.tick && tick.tick.since(first) <= header.tick_rate;
        tally.add_onset(desync, is_recent.then_some(first));
    }

    fn conclude(self, tally: &mut Tally<'_>) {
        for &position in self.standing.values().flatten() {
            let has_spread = self.spread.contains(&position);
            tally.onsets.all[position].course =
                if has_spread { Course::Spread } else { Course::Stayed };
        }
        let onsets = &mut tally.onsets.all;
        for position in 0..onsets.len() {
            let onset = &onsets[position];
            if onset.course == Course::Healed && onsets.iter().any(|it| may_carry_on(onset, it)) {
                onsets[position].course = Course::Unknown;
            }
        }
        let census = &tally.census;
        let (steps, coverage) = (census.steps(), &mut tally.report.coverage);
        coverage.gaps = census.gaps();
        let why =
            if tally.replay.header().imported { gaps::MAYBE_GUESSES } else { gaps::WRONG_GUESS };
        let open_end =
            |(peer, tick)| Gap::new(peer, tick..=*steps.end(), Loss::CutOff).because(why);
        coverage.gaps.extend(self.open_ends.into_iter().map(open_end));
        let compared = &tally.report.compared;
        let gaps: TickSet = coverage.gaps.iter().map(|gap| gap.from..=gap.to).collect();
        coverage.count_the_rest(steps, compared, &gaps, 0);
        // Where two others were compared, a third machine's step still was not.
        if census.extents().len() + census.missing_files().len() > 2 {
            let missed: u64 =
                coverage.gaps.iter().map(|gap| compared.count(gap.from..=gap.to)).sum();
            coverage.not_compared += missed;
            coverage.reasons.missing += missed;
        }
    }
}
