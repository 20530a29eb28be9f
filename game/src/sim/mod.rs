//! The simulation: one step, for the server and for a predicting client alike.
//!
//! Three rules keep an undisturbed client free of corrections, and give every
//! other correction its evidence:
//!
//! - A player depends only on their own inputs, the map and the boulders of
//!   [`Networked::also_predict`]. Their timers count inputs, not ticks.
//! - A bullet's fate depends only on the map and on the world as its owner saw
//!   it. The present decides nothing but the effect.
//! - Whenever one entity changes another, an event or a touch names both.
//!
//! Rules and maps come from replay files, so no value in them panics a step.
#![deny(clippy::float_arithmetic, clippy::disallowed_types, clippy::disallowed_methods)]

mod capture;
mod control;
mod damage;
mod event;
mod flight;
mod input;
mod map;
mod movement;
mod rewound;
mod roster;
mod round;
mod rules;
mod scene;
mod state;
mod team;

use retick::math::{Circle, Fx, Vec2};
use retick::scene::Scene;
use retick::sim::{Chat, Envelope, Favor, Outbox, Projectile};
use retick::{Entity, Hints, Networked, PlayerId, Simulation};
use serde::{Deserialize, Serialize};

pub use event::Event;
pub use input::Input;
pub use map::Map;
pub use rules::Rules;
pub use state::{Boulder, Bullet, CapturePoint, Player, Score, Standing, State};
pub use team::Team;

type Step<'a> = retick::Step<'a, Shrine>;

/// The game: all that stays the same throughout a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shrine {
    /// Sizes, speeds and durations.
    pub rules: Rules,
    /// The walls, and where things start.
    pub map: Map,
}

impl Shrine {
    /// The standard game, with room for `players`, at `tick_rate` ticks a second (10 to 240).
    pub fn new(players: u8, tick_rate: u32, favor: Favor) -> Self {
        let mut rules = Rules::new(tick_rate, favor);
        // Kills score, so a crowd would otherwise end a round in seconds.
        rules.winning_score += 4 * u16::from(players.saturating_sub(8));
        Self { rules, map: Map::arena(players) }
    }

    /// Whether a player at `pos` stands on a shrine, and so cannot shoot.
    pub fn on_shrine(&self, pos: Vec2) -> bool {
        self.map.shrines.iter().any(|shrine| shrine.within(pos, self.rules.shrine_radius))
    }

    /// Whether a bullet could fly between two points, past the walls and `boulders`.
    pub fn line_of_fire(&self, boulders: &[Boulder], from: Vec2, to: Vec2) -> bool {
        let bullet = Circle::new(from, self.rules.bullet_radius);
        self.map.is_clear(bullet, to)
            && boulders
                .iter()
                .all(|b| bullet.sweep_circle(to - from, b.body(&self.rules)).is_none())
    }
}

impl Simulation for Shrine {
    const ID: &'static str = "shrine";
    const VERSION: u32 = 1;

    type State = State;
    type Input = Input;
    type Event = Event;

    fn start(&self) -> State {
        State::new(&self.rules, &self.map)
    }

    fn step(&self, state: &mut State, step: &mut Step<'_>) {
        roster::update(self, state, step);
        for command in &step.commands().inputs {
            control::apply(self, state, command, step);
        }
        retick::checkpoint("inputs applied", &(&state.players, &state.boulders));
        let blows = flight::advance(self, state, step);
        retick::checkpoint("bullets flown", &state.bullets);
        damage::apply(&self.rules, state, &blows, step);
        retick::checkpoint("damage dealt", &state.players);
        capture::advance(&self.rules, state, step);
        round::advance(self, state, step);
    }

    fn hints() -> Hints {
        Hints::new()
            .entities("players")
            .life("players[].life")
            .aim("players[].aim")
            .entities("bullets")
            .entities("boulders")
            .life("boulders[].life")
            .entities("shrines")
            .id("standings[].player")
    }

    fn scene(&self) -> Option<Scene> {
        Some(scene::describe(self))
    }
}

impl Networked for Shrine {
    fn also_predict(&self, state: &State, player: PlayerId) -> Vec<Entity> {
        movement::boulders_in_reach(self, state, player)
    }

    fn repeat(&self, last: &Input) -> Input {
        Input { fire: false, ..*last }
    }

    fn merge(&self, earlier: &Input, later: &Input) -> Input {
        if earlier.fire {
            // The later shield would swallow the shot.
            Input { fire: true, aim: earlier.aim, shield: earlier.shield, ..*later }
        } else {
            *later
        }
    }

    fn fires(&self, input: &Input) -> bool {
        input.fire
    }

    fn on_message(&self, _state: &State, message: Envelope, outbox: &mut Outbox) {
        if message.open::<Chat>().is_some() {
            outbox.send_to_all(message);
        }
    }

    fn body(&self, state: &State, player: PlayerId) -> Option<Circle> {
        state.player(player).filter(|player| player.is_alive()).map(|p| p.body(&self.rules))
    }

    fn projectiles(&self, state: &State) -> Vec<Projectile> {
        let describe =
            |b: &Bullet| Projectile::new(b.id, b.body(&self.rules), b.velocity, b.age.into());
        state.bullets.iter().map(describe).collect()
    }

    fn threatens(&self, _state: &State, projectile: &Projectile, player: PlayerId) -> bool {
        Team::of(projectile.shot.owner()) != Team::of(player)
    }

    fn fly(&self, _state: &State, projectile: &Projectile, ticks: Fx) -> Option<Vec2> {
        let age = Fx::from_int(projectile.age.try_into().unwrap_or(i32::MAX));
        let to = projectile.body.center + projectile.velocity * ticks.max(-age);
        let in_range = age + ticks < Fx::from_int(self.rules.bullet_ticks.into());
        (ticks <= Fx::ZERO || in_range && self.map.is_clear(projectile.body, to)).then_some(to)
    }
}
