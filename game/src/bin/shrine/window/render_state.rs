//! What the window needs for one picture.

use std::collections::BTreeMap;
use std::time::Duration;

use retick::cli::Picture;
use retick::math::{Fx, Vec2};
use retick::schema::printable;
use retick::sim::{Effect, Envelope, Projectile};
use retick::{Networked, PlayerId, Tick};
use shrine::{Event, Player, Shrine, State, Team};

/// A server that has been silent for so long is worth telling the player about.
const WORRYING_SILENCE: Duration = Duration::from_millis(500);
/// The kill feed has room for no more.
const SHOWN_NAME_CHARS: usize = 16;

/// One picture's worth of a match.
pub(super) struct RenderState {
    pub(super) state: State,
    pub(super) me: PlayerId,
    pub(super) tick: Tick,
    /// Other players' bullets, in place of those in `state`.
    pub(super) projectiles: Vec<Projectile>,
    /// Those since the last picture.
    pub(super) effects: Vec<Effect<Event>>,
    pub(super) messages: Vec<Envelope>,
    names: BTreeMap<PlayerId, String>,
    pub(super) link: LinkStats,
    pub(super) is_recording: bool,
}

/// How the network is doing.
pub(super) struct LinkStats {
    pub(super) round_trip: Option<Duration>,
    /// The inputs that wait on the server, if there is one.
    pub(super) queue_depth: Option<u32>,
    pub(super) corrections: u64,
    /// How many ticks the player is ahead of the latest one that is certain.
    pub(super) lead: u32,
    /// Where that tick has the player.
    pub(super) ghost: Option<Vec2>,
    pub(super) is_interrupted: bool,
}

impl RenderState {
    pub(super) fn new(game: &Shrine, picture: Picture<Shrine>) -> Self {
        let Picture { frame, effects, messages, names, is_recording, .. } = picture;
        let (me, tick) = (frame.me, frame.tick);
        let (mut state, mut projectiles) = (frame.state, frame.projectiles);
        // Peers simulate everything, so the picture is a blend of the last two ticks.
        if let Some((before, fraction)) = &picture.previous {
            state = blend(before, state, *fraction);
            projectiles = game.projectiles(&state);
            projectiles.retain(|projectile| projectile.shot.owner() != me);
        }
        let link = LinkStats {
            round_trip: picture.round_trip,
            queue_depth: picture.queue_depth,
            corrections: picture.corrections,
            lead: picture.certain.map_or(0, |certain| tick.since(certain)),
            ghost: picture.snapshot.and_then(|state| Some(state.player(me)?.pos)),
            is_interrupted: picture.silence > WORRYING_SILENCE,
        };
        Self { state, me, tick, projectiles, effects, messages, names, link, is_recording }
    }

    /// The player whose screen it is, once their join is in view.
    pub(super) fn player(&self) -> Option<&Player> {
        self.state.player(self.me)
    }

    /// What the kill feed and the standings call a player.
    pub(super) fn name(&self, player: PlayerId) -> String {
        match self.names.get(&player) {
            _ if player == self.me => "You".to_owned(),
            Some(name) => format!("{:.SHOWN_NAME_CHARS$}", printable(name)),
            None => format!("{:?} {}", Team::of(player), player.slot()),
        }
    }
}

/// `state`, with what moves put back to `fraction` of its way from `before`.
fn blend(before: &State, mut state: State, fraction: Fx) -> State {
    for player in &mut state.players {
        if let Some(old) = before.player(player.id).filter(|old| old.life == player.life) {
            player.pos = old.pos.lerp(player.pos, fraction);
            player.aim = old.aim.lerp(player.aim, fraction);
        }
    }
    for boulder in &mut state.boulders {
        if let Some(old) = before.boulder(boulder.id).filter(|old| old.life == boulder.life) {
            boulder.pos = old.pos.lerp(boulder.pos, fraction);
        }
    }
    for bullet in &mut state.bullets {
        bullet.pos -= bullet.velocity * (Fx::ONE - fraction);
    }
    state
}
