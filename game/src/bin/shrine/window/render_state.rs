//! Gathers from a session what the window needs for one picture.

use std::collections::BTreeMap;
use std::time::Duration;

use retick::math::{Fx, Vec2};
use retick::replay::{Mark, Record, Recorder};
use retick::schema::printable;
use retick::sim::{Effect, Projectile};
use retick::{Networked, PlayerId, Tick};
use shrine::{Event, Player, Shrine, State, Team};

use crate::live::{ClientSession, PeerSession, Session};

/// A server that has been silent for so long is worth telling the player about.
const WORRYING_SILENCE: Duration = Duration::from_millis(500);
/// The kill feed has room for no more.
const SHOWN_NAME_CHARS: usize = 16;
const BOOKMARK: &str = "That felt wrong";

/// One picture's worth of a match.
pub(crate) struct RenderState {
    pub(super) state: State,
    pub(super) me: PlayerId,
    pub(super) tick: Tick,
    /// Other players' bullets, in place of those in `state`.
    pub(super) projectiles: Vec<Projectile>,
    /// Those since the last picture.
    pub(super) effects: Vec<Effect<Event>>,
    names: BTreeMap<PlayerId, String>,
    pub(super) link: Link,
    pub(super) is_recording: bool,
}

/// How the network is doing.
pub(super) struct Link {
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

fn names<'a>(
    state: &State,
    name: impl Fn(PlayerId) -> Option<&'a str>,
) -> BTreeMap<PlayerId, String> {
    state.players.iter().filter_map(|p| Some((p.id, name(p.id)?.to_owned()))).collect()
}

/// A session that can be shown.
pub(crate) trait Visible: Session {
    fn game(&self) -> &Shrine;

    /// What to show now. `None` until the match has begun.
    fn render_state(&mut self) -> anyhow::Result<Option<RenderState>>;

    fn recorder(&mut self) -> &mut dyn Recorder;

    fn bookmark(&mut self, tick: Tick) {
        self.recorder().record(Record::Mark(Mark::bookmark(tick, BOOKMARK)));
        self.recorder().record(Record::Flush);
    }
}

impl Visible for ClientSession {
    fn game(&self) -> &Shrine {
        self.connection.client().game()
    }

    fn render_state(&mut self) -> anyhow::Result<Option<RenderState>> {
        let Some(frame) = self.connection.frame()? else { return Ok(None) };
        let effects = std::iter::from_fn(|| self.connection.poll_effect()).collect();
        let client = self.connection.client();
        let snapshot = client.snapshot();
        let link = Link {
            round_trip: client.round_trip(),
            queue_depth: Some(client.queue_depth()),
            corrections: client.corrections(),
            lead: snapshot.map_or(0, |(tick, _)| frame.tick.since(tick)),
            ghost: snapshot.and_then(|(_, state)| Some(state.player(self.me)?.pos)),
            is_interrupted: self.connection.silence() > WORRYING_SILENCE,
        };
        Ok(Some(RenderState {
            names: names(&frame.state, |player| self.connection.name(player)),
            state: frame.state,
            me: frame.me,
            tick: frame.tick,
            projectiles: frame.projectiles,
            effects,
            link,
            is_recording: self.recording.is_running(),
        }))
    }

    fn recorder(&mut self) -> &mut dyn Recorder {
        &mut self.recording
    }
}

impl Visible for PeerSession {
    fn game(&self) -> &Shrine {
        self.session.game()
    }

    /// Peers simulate everything, so the picture is a blend of the last two ticks.
    fn render_state(&mut self) -> anyhow::Result<Option<RenderState>> {
        let Some(recording) = &self.ledger.recording else { return Ok(None) };
        let (frame, idle) = (self.session.frame(), self.previous.1.elapsed());
        let ticks = idle.as_secs_f64() * f64::from(self.session.game().rules.tick_rate);
        let state = blend(&self.previous.0, frame.state, Fx::from_f64(ticks.min(1.0)));
        let mut projectiles = self.session.game().projectiles(&state);
        projectiles.retain(|projectile| projectile.shot.owner() != frame.me);
        let link = Link {
            round_trip: self.session.round_trip(),
            queue_depth: None,
            corrections: self.ledger.corrections,
            lead: frame.tick.since(self.session.confirmed()),
            ghost: None,
            is_interrupted: idle > WORRYING_SILENCE,
        };
        Ok(Some(RenderState {
            names: names(&state, |player| self.session.name(player)),
            state,
            me: frame.me,
            tick: frame.tick,
            projectiles,
            effects: std::iter::from_fn(|| self.session.poll_effect()).collect(),
            link,
            is_recording: recording.is_running(),
        }))
    }

    fn recorder(&mut self) -> &mut dyn Recorder {
        &mut self.ledger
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
