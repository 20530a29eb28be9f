//! Compares what the server decided about each shot with what the screens showed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::inputs::Ledgers;
use crate::index::pass::Pass;
use crate::math::{Circle, Fx, Segment, Vec2};
use crate::prose;
use crate::replay::{Chunk, Peer, Replay, Rewind};
use crate::report::{Dispute, DisputeKind, Finding, RangeBand, Shots};
use crate::sim::{Entity, PlayerId, ShotId, ShotResult, Tick};
use crate::ticks::{TickSet, length};

/// Where each band of the report starts, in body radii from the muzzle.
const BANDS: [u32; 4] = [0, 10, 20, 30];
/// After so long without a record, every machine has had its say about a shot.
const SETTLE_SECONDS: u32 = 20;

#[derive(Debug, Default)]
struct Case {
    server: Option<Rewind>,
    shooter: Option<Rewind>,
    passes: BTreeMap<PlayerId, Pass>,
    last_heard: Tick,
}

#[derive(Default)]
pub(crate) struct ShotScan {
    cases: BTreeMap<ShotId, Case>,
    tick_rate: u32,
    /// The ticks of the server's rewinds, if it recorded any.
    judged: Option<(Tick, Tick)>,
    /// The ticks of which the server's file has the steps.
    served: TickSet,
    /// For each player, the ticks of which their file has the screens, and the latest of them.
    screens: BTreeMap<PlayerId, (TickSet, Tick)>,
    has_clients: bool,
    /// The furthest that a shot which flew on has gone in one tick, with room to spare.
    longest_stride: Fx,
    bands: [RangeBand; BANDS.len()],
    fired: u64,
    rewound: u64,
    clamped: u64,
    moot: u64,
    caught_up_dodges: [u64; 2],
}

impl ShotScan {
    pub(crate) fn new(replay: &Replay) -> Self {
        let full: BTreeSet<_> =
            replay.timelines().iter().filter(|t| !t.header().shared).map(|t| t.peer()).collect();
        let judged = replay.ticks().filter(|_| full.contains(&Peer::Server));
        Self {
            tick_rate: replay.header().tick_rate,
            judged: judged.map(|ticks| ticks.into_inner()),
            has_clients: full.iter().any(|peer| *peer != Peer::Server),
            longest_stride: -Fx::EPSILON,
            bands: BANDS.map(|from_radii| RangeBand { from_radii, ..RangeBand::default() }),
            ..Self::default()
        }
    }

    fn case(&mut self, shot: ShotId, tick: Tick) -> &mut Case {
        let case = self.cases.entry(shot).or_default();
        case.last_heard = case.last_heard.max(tick);
        case
    }

    pub(crate) fn absorb_server(&mut self, chunk: &Chunk) {
        chunk.versions.iter().for_each(|version| self.served.add(version.tick));
        for rewind in &chunk.rewinds {
            self.case(rewind.test.shot, rewind.ended).server = Some(*rewind);
            if rewind.fired < rewind.ended {
                let Segment { from, to, .. } = rewind.test.path;
                self.longest_stride = self.longest_stride.max(from.distance(to) * 2);
            }
        }
    }

    pub(crate) fn absorb_client(&mut self, player: PlayerId, chunk: &Chunk) {
        for rewind in &chunk.rewinds {
            self.case(rewind.test.shot, rewind.ended).shooter = Some(*rewind);
        }
        for screen in &chunk.screens {
            let (shown, latest) = self.screens.entry(player).or_default();
            // A client's clock may jump a few ticks, but not by a chunk.
            let goes_on = *latest < screen.tick && screen.tick.since(*latest) < self.tick_rate;
            let goes_on = goes_on && shown.last().is_some();
            shown.insert(if goes_on { *latest } else { screen.tick }..=screen.tick);
            *latest = screen.tick;
            let Some(body) = screen.body else { continue };
            for drawn in screen.projectiles.iter().filter(|drawn| drawn.hostile) {
                let passes = &mut self.case(drawn.shot, screen.tick).passes;
                let pass = passes.entry(player).and_modify(|pass| pass.follow(screen, body, drawn));
                pass.or_insert_with(|| Pass::new(screen, body, drawn));
            }
        }
    }

    /// Judges the shots that are long over by `now`, or with `None` all that are left.
    pub(crate) fn settle(
        &mut self,
        now: Option<Tick>,
        ledgers: &Ledgers,
        found: &mut dyn FnMut(Finding),
    ) {
        let limit = now.map(|now| now - SETTLE_SECONDS * self.tick_rate);
        let is_over =
            |_: &ShotId, case: &mut Case| limit.is_none_or(|limit| case.last_heard < limit);
        for (shot, case) in self.cases.extract_if(.., is_over).collect::<Vec<_>>() {
            let seated_until = ledgers.players.get(&shot.owner()).map(|ledger| ledger.last_tick);
            let mut dispute = |kind, player, tick, evidence| {
                let peer = Peer::Client(player);
                found(Finding::Dispute(Dispute { peer, tick, shot, kind, evidence }));
            };
            if self.count(&case) {
                self.judge_shooter(&case, seated_until, &mut dispute);
                self.judge_victims(&case, &mut dispute);
            }
        }
    }

    /// Counts a shot, and says whether it is one to judge: fired, and not moot.
    fn count(&mut self, case: &Case) -> bool {
        let result = case.server.map(|rewind| rewind.test.result);
        if case.shooter.is_none() && result.is_none_or(|result| result == ShotResult::ShooterDead) {
            return false;
        }
        let is_moot = matches!(result, Some(ShotResult::ShooterDead | ShotResult::TargetDead));
        self.fired += 1;
        self.moot += u64::from(is_moot);
        self.rewound += u64::from(case.server.is_some_and(|rewind| rewind.test.view.is_some()));
        self.clamped += u64::from(case.server.is_some_and(|rewind| rewind.clamped));
        !is_moot
    }

    fn band(&mut self, muzzle: Vec2, target: Circle) -> &mut RangeBand {
        let distance = muzzle.distance(target.center);
        let reached = BANDS.iter().filter(|&&radii| distance >= target.radius * radii as i32);
        &mut self.bands[reached.count().saturating_sub(1)]
    }

    fn judge_shooter(
        &mut self,
        case: &Case,
        seated_until: Option<Tick>,
        dispute: &mut impl FnMut(DisputeKind, PlayerId, Tick, String),
    ) {
        let Some(seen) = case.shooter.filter(|seen| seen.test.result == ShotResult::Hit) else {
            return;
        };
        let Some(target) = seen.test.target else { return };
        // The server's word on it lies outside the recording.
        let is_outside = |(first, _)| seen.tick <= first || Some(seen.tick) > seated_until;
        if self.judged.is_some_and(is_outside) {
            return;
        }
        let soon = seen.fired..=seen.tick + self.tick_rate;
        let is_lost =
            |hole: RangeInclusive<Tick>| hole.start() <= soon.end() && soon.start() <= hole.end();
        if case.server.is_none() && self.served.holes().any(is_lost) {
            return;
        }
        let is_confirmed = case.server.is_some_and(|server| hit(&server) == Some(target.entity));
        let is_judged = self.judged.is_some();
        let band = self.band(seen.muzzle, target.then);
        band.seen_hits += 1;
        band.seen_hits_confirmed += u64::from(is_confirmed);
        if is_judged && !is_confirmed {
            let tick = case.server.map_or(seen.tick, |server| server.tick);
            let evidence = prose::of_denied_hit(&seen, case.server);
            dispute(DisputeKind::DeniedHit, seen.test.shot.owner(), tick, evidence);
        }
    }

    fn judge_victims(
        &mut self,
        case: &Case,
        dispute: &mut impl FnMut(DisputeKind, PlayerId, Tick, String),
    ) {
        // Until the server's shot has ended, nobody knows whether it was dodged.
        let Some(server) = case.server.filter(|server| server.test.result != ShotResult::Flying)
        else {
            return;
        };
        for (&player, pass) in case.passes.iter().filter(|(_, pass)| pass.is_dodge()) {
            let is_confirmed = hit(&server) != Some(player.into());
            let band = self.band(server.muzzle, pass.body);
            band.seen_dodges += 1;
            band.seen_dodges_confirmed += u64::from(is_confirmed);
            self.caught_up_dodges[0] += u64::from(pass.caught_up);
            self.caught_up_dodges[1] += u64::from(pass.caught_up && is_confirmed);
            if !is_confirmed {
                let gap = pass.gap(server.test.radius);
                let evidence = prose::of_dodge(pass.tick, gap, pass.caught_up);
                dispute(DisputeKind::FalseDodge, player, server.tick, evidence);
            }
        }

        let (Some(Entity::Player(victim)), Some(target)) = (hit(&server), server.test.target)
        else {
            return;
        };
        let flight = server.fired - 1..=server.tick + 1;
        let is_recorded = |shown: &TickSet| shown.count(flight.clone()) == length(&flight);
        // A hitscan has no flight to see. It is told from a bullet at point-blank range by its reach.
        let is_long = server.test.path.from.distance(server.test.path.to) > self.longest_stride;
        let is_hitscan = server.fired == server.ended && is_long;
        if !is_hitscan && self.screens.get(&victim).is_some_and(|(shown, _)| is_recorded(shown)) {
            let is_unseen = case.passes.get(&victim).is_none_or(|pass| !pass.has_approached);
            let band = self.band(server.muzzle, target.then);
            band.hits += 1;
            band.hits_drawn +=
                u64::from(case.passes.get(&victim).is_some_and(Pass::looks_like_a_hit));
            band.unseen_hits += u64::from(is_unseen);
            if is_unseen {
                let evidence = prose::of_unseen_hit(&server);
                dispute(DisputeKind::UnseenHit, victim, server.tick, evidence);
            }
        }
    }

    pub(crate) fn figures(&self) -> Shots {
        let (has_server, has_clients) = (self.judged.is_some(), self.has_clients);
        let has_both = has_server && has_clients;
        let sum = |figure: fn(&RangeBand) -> u64| self.bands.iter().map(figure).sum::<u64>();
        Shots {
            fired: (has_server || has_clients).then_some(self.fired),
            rewound: has_server.then_some(self.rewound),
            clamped: has_server.then_some(self.clamped),
            moot: has_server.then_some(self.moot),
            seen_hits: has_clients.then(|| sum(|band| band.seen_hits)),
            seen_hits_confirmed: has_both.then(|| sum(|band| band.seen_hits_confirmed)),
            seen_dodges: has_both.then(|| sum(|band| band.seen_dodges)),
            seen_dodges_confirmed: has_both.then(|| sum(|band| band.seen_dodges_confirmed)),
            unseen_hits: has_both.then(|| sum(|band| band.unseen_hits)),
            caught_up_dodges: has_both.then_some(self.caught_up_dodges[0]),
            caught_up_dodges_confirmed: has_both.then_some(self.caught_up_dodges[1]),
            by_range: if has_both { self.bands.to_vec() } else { Vec::new() },
        }
    }
}

/// Whom a shot hurt.
fn hit(rewind: &Rewind) -> Option<Entity> {
    rewind.test.target.filter(|_| rewind.test.result == ShotResult::Hit).map(|target| target.entity)
}
