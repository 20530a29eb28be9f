//! One shot as the shooter, the server and the target each had it.

use std::fmt;

use super::{Sight, Track};
use crate::replay::{Chunk, Peer, Replay, ReplayError, Rewind, Screen, VersionId};
use crate::sim::{Entity, PlayerId, Scope, ShotId, ShotResult, Tick};

/// How far from the tick that was asked about a shot's records are looked for.
const REACH_SECONDS: u32 = 4;

/// What the files say of one shot. It prints as a paragraph for each machine.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShotStory {
    /// The shot.
    pub shot: ShotId,
    /// The shooter's screen when it decided the shot.
    pub shooter: Option<Witness>,
    /// The server's world, rewound for its deciding test.
    pub server: Option<Witness>,
    /// The target's screen when the shot was drawn nearest, or else at the rewound moment.
    pub target: Option<Witness>,
}

/// One machine's view of a shot.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Witness {
    /// The machine.
    pub peer: Peer,
    /// Its world then.
    pub sight: Sight,
    /// Its deciding test. The target makes none.
    pub rewind: Option<Rewind>,
    /// The gap between the shot and the target there: 0 if they touched.
    pub gap: Option<f64>,
}

impl ShotStory {
    /// The story of a shot that was decided near `tick`. This reads a few chunks only.
    ///
    /// # Errors
    /// If one of them is corrupt or cannot be read.
    pub fn of(replay: &Replay, shot: ShotId, tick: Tick) -> Result<Self, ReplayError> {
        let reach = REACH_SECONDS * replay.header().tick_rate;
        let ticks = (tick - reach, tick + reach);
        let track = |peer| replay.timeline(peer).map(Track::new);
        let tester = |peer| track(peer).map_or(Ok(None), |track| tester(track, shot, ticks));
        let (shooter, server) = (tester(Peer::Client(shot.owner()))?, tester(Peer::Server)?);

        let decided = server.as_ref().or(shooter.as_ref()).and_then(|witness| witness.rewind);
        let mut target = None;
        if let Some(rewind) = decided
            && let Some(Entity::Player(player)) = rewind.test.target.map(|target| target.entity)
            && let Some(track) = track(Peer::Client(player))
        {
            target = onlooker(track, &rewind, ticks)?;
        }
        Ok(Self { shot, shooter, server, target })
    }
}

fn tester(
    mut track: Track,
    shot: ShotId,
    ticks: (Tick, Tick),
) -> Result<Option<Witness>, ReplayError> {
    let decided = |chunk: &Chunk| chunk.rewinds.iter().rfind(|r| r.test.shot == shot).copied();
    let Some(rewind) = track.find(ticks, decided)? else { return Ok(None) };
    let Some(mut sight) = track.sight(rewind.tick, VersionId(0))? else { return Ok(None) };
    if let Some(view) = rewind.test.view
        && let Some(world) = track.seen(view)?
    {
        let (schema, own) = (&track.timeline().header().state, own(shot.owner()));
        (sight.drawn, sight.view) = (schema.splice(&world, &sight.state, &own), Some(view));
    }
    let gap = rewind.test.miss_distance().map(|gap| gap.to_f64());
    Ok(Some(Witness { peer: track.timeline().peer(), sight, rewind: Some(rewind), gap }))
}

fn own(player: PlayerId) -> Scope {
    Scope::own(player, Vec::new())
}

fn onlooker(
    mut track: Track,
    rewind: &Rewind,
    ticks: (Tick, Tick),
) -> Result<Option<Witness>, ReplayError> {
    let gap = |screen: &Screen| {
        let drawn = screen.projectiles.iter().find(|drawn| drawn.shot == rewind.test.shot)?.body;
        let body = screen.body?;
        Some(drawn.center.distance(body.center) - drawn.radius - body.radius)
    };
    let tested = rewind.test.view.map_or(rewind.tick, |view| Tick(view.to_f64() as u32));
    let mut screens = Vec::new();
    track.find(ticks, |chunk| {
        screens
            .extend(chunk.screens.iter().filter(|s| s.tick == tested || gap(s).is_some()).cloned());
        None::<()>
    })?;
    let Some(screen) = screens.iter().min_by_key(|screen| (gap(screen).is_none(), gap(screen)))
    else {
        return Ok(None);
    };
    let drawn = |chunk: &Chunk| chunk.version(screen.version?).cloned();
    let sight = match track.find(ticks, drawn)? {
        Some(version) => track.compose(&version, Some(screen))?,
        None => track.seen(screen.view)?.map(|world| Sight::whole(screen.tick, world)),
    };
    let (peer, gap) = (track.timeline().peer(), gap(screen).map(|gap| gap.to_f64().max(0.0)));
    Ok(sight.map(|sight| Witness { peer, sight, rewind: None, gap }))
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (peer, tick) = (self.peer, self.sight.tick);
        let Some(Rewind { test, asked, clamped, .. }) = self.rewind else {
            return match self.gap {
                Some(0.0) => write!(f, "{peer} saw it touch on tick {tick}."),
                Some(gap) => write!(f, "{peer} saw it no nearer than {gap:.2}, on tick {tick}."),
                None => write!(f, "{peer} never had it on screen."),
            };
        };
        write!(f, "On tick {tick}, {peer} tested it against ")?;
        match test.view {
            Some(view) => {
                let back = f64::from(tick.0) - view.to_f64();
                write!(f, "the world of tick {view}, {back:.1} ticks earlier")
            }
            None => f.write_str("the present"),
        }?;
        match (test.result, self.gap) {
            (ShotResult::Hit, _) => f.write_str(": a hit."),
            (ShotResult::Blocked, _) => f.write_str(": it struck a shield."),
            (ShotResult::Saved, _) => f.write_str(": it struck, but the present saved the target."),
            (ShotResult::TargetDead, _) => f.write_str(": it struck a target who had died since."),
            (ShotResult::ShooterDead, _) => f.write_str(": the shooter had died before firing."),
            (_, Some(gap)) => write!(f, ": it missed by {gap:.2}."),
            (_, None) => f.write_str(": no target was near."),
        }?;
        if let Some(target) = test.target.filter(|_| peer == Peer::Server && test.view.is_some())
            && let Some(now) = target.now
        {
            let in_space = test
                .space
                .and_then(|space| Some(space.now?.center().distance(space.then?.center())));
            let moved = in_space.unwrap_or(now.center.distance(target.then.center)).to_f64();
            write!(f, " The target had moved {moved:.2} since.")?;
        }
        match asked.filter(|&asked| Some(asked) != test.view) {
            Some(asked) if clamped => write!(f, " The shooter asked for tick {asked}: clamped."),
            _ if clamped => f.write_str(" The rewind was clamped during the flight."),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for ShotStory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shot {}", self.shot)?;
        let mut witnesses = [&self.shooter, &self.server, &self.target].into_iter().flatten();
        witnesses.try_for_each(|witness| write!(f, "\n{witness}"))
    }
}
