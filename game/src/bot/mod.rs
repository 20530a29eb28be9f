//! Implements the bots, which play from what their screens show.
//!
//! A bot knows only what its client's screen shows, and answers with the keys
//! and the aim that a person has. So latency misleads it as it would them,
//! which is what makes a bots' match a fair test of the netcode.
//!
//! It uses no floats: one seed and the same screens give the same inputs anywhere.
#![deny(clippy::float_arithmetic, clippy::disallowed_types, clippy::disallowed_methods)]

mod errand;
mod footwork;
mod gunner;
mod route;
mod threat;

use retick::PlayerId;
use retick::math::{Angle, Fx, Rng};
use retick::sim::{Frame, Pilot, Projectile};

use crate::{Input, Player, Shrine, State};
use errand::Errands;
use footwork::Footwork;
use gunner::Gunner;
use threat::Threats;

/// How often a bot makes up its mind. In between it holds its keys and follows its target.
const GLANCE_MILLIS: u32 = 100;
/// How long a bot keeps its shield up once it has raised it.
const SHIELD_MILLIS: u32 = 450;
/// The chance, at each glance, that a bot who cannot shoot back shields before it sees a bullet.
const CAUTION: Fx = Fx::ratio(1, 6);

/// One computer player.
#[derive(Clone, Debug)]
pub struct Bot {
    rng: Rng,
    /// Keys what the bot makes of each incoming shot.
    seed: u64,
    fights: bool,
    errands: Errands,
    footwork: Footwork,
    gunner: Gunner,
    glance: Timer,
    /// The way that the shield faces, and for how much longer.
    guard: (Angle, Timer),
}

impl Bot {
    /// A bot that plays to win.
    pub fn new(game: &Shrine, seed: u64) -> Self {
        Self::with(game, seed, true)
    }

    /// A bot that never fights, and only pushes boulders into each other.
    pub fn pusher(game: &Shrine, seed: u64) -> Self {
        Self::with(game, seed, false)
    }

    fn with(game: &Shrine, seed: u64, fights: bool) -> Self {
        let mut rng = Rng::new(seed);
        let boulder_chance = if fights { Fx::ratio(1, 10) } else { Fx::ONE };
        Self {
            seed,
            fights,
            errands: Errands::new(game, boulder_chance),
            footwork: Footwork::default(),
            gunner: Gunner::default(),
            glance: Timer(rng.below(inputs_in(game, GLANCE_MILLIS))),
            guard: (Angle::ZERO, Timer::default()),
            rng,
        }
    }

    /// The next input. Call it once for each.
    ///
    /// `state` is what the screen shows, and need not have `me` in it yet.
    /// `incoming` are other players' shots as they are drawn there: the bot
    /// dodges those, and never reads the state's bullets.
    pub fn act(
        &mut self,
        game: &Shrine,
        state: &State,
        me: PlayerId,
        incoming: &[Projectile],
    ) -> Input {
        let Some(me) = state.player(me) else { return Input::default() };
        if !me.is_alive() {
            self.errands.abandon();
            self.gunner.stand_down();
            return Input { aim: self.gunner.aim(), ..Input::default() };
        }
        let view = BotView { game, state, me };
        self.gunner.follow(&view);
        if self.glance.run_down() {
            self.glance = view.timer(GLANCE_MILLIS);
            self.decide(&view, incoming);
        }

        let keys = self.footwork.keys();
        let shield = !self.guard.1.run_down();
        let fire = if shield {
            self.gunner.turn(&view, self.guard.0);
            false
        } else {
            self.gunner.attack(&view, keys.heading(), &mut self.rng)
        };
        Input { aim: self.gunner.aim(), fire, shield, ..keys }
    }

    fn decide(&mut self, view: &BotView<'_>, incoming: &[Projectile]) {
        if self.fights {
            self.gunner.pick_target(view, &mut self.rng);
        }
        let errand = self.errands.pursue(view, &mut self.rng);
        let threats = Threats::notice(view, incoming, self.seed);
        self.footwork.choose(view, errand, self.gunner.target(), &threats, &mut self.rng);

        let can_shield = view.me.shielding || view.me.energy >= view.game.rules.energy_to_raise;
        let precaution = self.gunner.outgunned(view).filter(|_| self.rng.chance(CAUTION));
        let danger = threats.to_shield(self.footwork.keys().heading()).or(precaution);
        if can_shield && let Some(facing) = danger {
            self.guard = (facing, view.timer(SHIELD_MILLIS));
        }
    }
}

/// What a living bot sees.
struct BotView<'a> {
    game: &'a Shrine,
    state: &'a State,
    me: &'a Player,
}

impl BotView<'_> {
    /// The living players of the other team, in sight or not.
    fn enemies(&self) -> impl Iterator<Item = &Player> {
        self.state.players.iter().filter(|p| p.is_alive() && p.team() != self.me.team())
    }

    fn inputs(&self, millis: u32) -> u32 {
        inputs_in(self.game, millis)
    }

    fn timer(&self, millis: u32) -> Timer {
        Timer(self.inputs(millis))
    }

    /// The share of a gap to close with each input, to close most of it in `millis`.
    fn easing(&self, millis: u32) -> Fx {
        Fx::ratio(1, self.inputs(millis) as i32)
    }
}

fn inputs_in(game: &Shrine, millis: u32) -> u32 {
    (millis * game.rules.tick_rate.min(1000) / 1000).max(1)
}

/// Counts down calls: inputs, or glances.
#[derive(Clone, Copy, Debug, Default)]
struct Timer(u32);

impl Timer {
    /// A timer to run down once a glance, for a time between two limits.
    fn glances(rng: &mut Rng, least_millis: u32, most_millis: u32) -> Self {
        Self((least_millis + rng.below(most_millis - least_millis)) / GLANCE_MILLIS)
    }

    /// Counts one, and tells whether the time is up.
    fn run_down(&mut self) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 == 0
    }
}

impl Pilot<Shrine> for Bot {
    fn act(&mut self, game: &Shrine, frame: &Frame<Shrine>) -> Input {
        self.act(game, &frame.state, frame.me, &frame.projectiles)
    }
}
