//! One shot as the shooter, the server and the target each had it.

use super::Index;
use super::pass::Pass;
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
    /// The tick of its test, or of the target's screen.
    pub tick: Tick,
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
    let (peer, tick) = (track.timeline().peer(), rewind.tick);
    Ok(Some(Witness { peer, tick, sight, rewind: Some(rewind), gap }))
}

fn onlooker(
    track: Track,
    rewind: &Rewind,
    ticks: (Tick, Tick),
) -> Result<Option<Witness>, ReplayError> {
    let shot_on = |screen: &Screen| {
        let drawn = screen.projectiles.iter().find(|drawn| drawn.shot == rewind.test.shot)?;
        Some((screen.body?, *drawn))
    };
    let tested = rewind.test.view.map_or(rewind.tick, |view| Tick(view.to_f64() as u32));
    let is_telling = |screen: &Screen| screen.tick == tested || shot_on(screen).is_some();
    let screens = track.records(ticks, |chunk| &chunk.screens, is_telling)?;
    // As in a dispute, only the frames count in which it could hurt, if there are any.
    let is_hostile = screens.iter().filter_map(shot_on).any(|(_, drawn)| drawn.hostile);
    let mut pass: Option<Pass> = None;
    for screen in &screens {
        let counted = shot_on(screen).filter(|(_, drawn)| drawn.hostile == is_hostile);
        let Some((body, drawn)) = counted else { continue };
        match &mut pass {
            Some(pass) => pass.follow(screen, body, &drawn),
            None => pass = Some(Pass::new(screen, body, &drawn)),
        }
    }
    let is_nearest = |screen: &&Screen| pass.is_none_or(|pass| pass.seq == screen.seq);
    let Some(screen) = screens.iter().find(is_nearest) else { return Ok(None) };
    let drawn = |chunk: &Chunk| chunk.version(screen.version?).cloned();
    let sight = match track.find(ticks, drawn)? {
        Some(version) => track.compose(&version, Some(screen))?,
        None => track.seen(screen.view)?.map(|world| Sight::whole(screen.tick, world)),
    };
    let gap = pass.map(|pass| pass.gap(rewind.test.radius).max(0.0));
    let (peer, tick) = (track.timeline().peer(), screen.tick);
    Ok(sight.map(|sight| Witness { peer, tick, sight, rewind: None, gap }))
}
