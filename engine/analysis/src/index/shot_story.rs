//! One shot as the shooter, the server and the target each had it.

use super::Index;
use super::sight::Sight;
use super::track::Track;
use crate::replay::{Chunk, Peer, ReplayError, Rewind, Screen, VersionId};
use crate::sim::{Entity, Scope, ShotId, Tick};

/// How far from the tick that was asked about a shot's records are looked for.
const REACH_SECONDS: u32 = 4;

/// What the files say of one shot.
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

/// One machine's view of a shot. It prints as a sentence or two.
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

impl Index {
    /// The story of a shot that was decided near `tick`. This reads a few chunks only.
    ///
    /// # Errors
    /// If one of them is corrupt or cannot be read.
    pub fn shot_story(&self, shot: ShotId, tick: Tick) -> Result<ShotStory, ReplayError> {
        let reach = REACH_SECONDS * self.replay.header().tick_rate;
        let ticks = (tick - reach, tick + reach);
        let track = |peer| self.track(peer);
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
        Ok(ShotStory { shot, shooter, server, target })
    }
}

fn tester(track: Track, shot: ShotId, ticks: (Tick, Tick)) -> Result<Option<Witness>, ReplayError> {
    let decided = |chunk: &Chunk| chunk.rewinds.iter().rfind(|r| r.test.shot == shot).copied();
    let Some(rewind) = track.find(ticks, decided)? else { return Ok(None) };
    let Some(mut sight) = track.sight(rewind.tick, VersionId(0))? else { return Ok(None) };
    if let Some(view) = rewind.test.view
        && let Some(world) = track.seen(view)?
    {
        let (schema, own) =
            (&track.timeline().header().state, Scope::own(shot.owner(), Vec::new()));
        (sight.drawn, sight.view) = (schema.splice(&world, &sight.state, &own), Some(view));
    }
    let gap = rewind.test.miss_distance().map(|gap| gap.to_f64());
    Ok(Some(Witness { peer: track.timeline().peer(), sight, rewind: Some(rewind), gap }))
}

fn onlooker(
    track: Track,
    rewind: &Rewind,
    ticks: (Tick, Tick),
) -> Result<Option<Witness>, ReplayError> {
    let gap = |screen: &Screen| {
        let drawn = screen.projectiles.iter().find(|drawn| drawn.shot == rewind.test.shot)?.body;
        let body = screen.body?;
        Some(drawn.center.distance(body.center) - drawn.radius - body.radius)
    };
    let tested = rewind.test.view.map_or(rewind.tick, |view| Tick(view.to_f64() as u32));
    let is_telling = |screen: &Screen| screen.tick == tested || gap(screen).is_some();
    let screens = track.records(ticks, |chunk| &chunk.screens, is_telling)?;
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
