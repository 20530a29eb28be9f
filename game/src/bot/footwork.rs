//! Chooses which movement keys a bot holds.

use retick::math::{Fx, Rng, Vec2};

use super::errand::Wish;
use super::route::can_walk;
use super::threat::Threats;
use super::{BotView, GLANCE_MILLIS, Timer};
use crate::Input;

/// What holding the same keys is worth, where a perfect heading is worth 1. It stops dithering.
const HABIT: Fx = Fx::ratio(1, 10);
/// The glances without headway after which a bot tries another way.
const STUCK_GLANCES: u32 = 6;

/// Weighs errand, fight and danger into one of nine key combinations.
#[derive(Clone, Debug, Default)]
pub(super) struct Footwork {
    keys: Input,
    strafe: Strafe,
    last_pos: Vec2,
    stuck_for: u32,
    detour: (Vec2, Timer),
}

/// One leg of circling an enemy.
#[derive(Clone, Debug, Default)]
struct Strafe {
    clockwise: bool,
    /// The distance to keep.
    range: Fx,
    leg: Timer,
}

impl Footwork {
    /// The held keys, with no aim and no buttons.
    pub(super) fn keys(&self) -> Input {
        self.keys
    }

    /// Call it once a glance.
    pub(super) fn choose(
        &mut self,
        view: &BotView<'_>,
        errand: Wish,
        enemy: Option<Vec2>,
        threats: &Threats,
        rng: &mut Rng,
    ) {
        let wanted = match enemy.filter(|enemy| enemy.within(view.me.pos, errand.nerve)) {
            Some(enemy) => self.strafe.heading(view, enemy, rng),
            None => errand.heading,
        };
        let wanted = self.detour(view, rng).unwrap_or(wanted);
        let merit = |keys: &Input| {
            let heading = keys.heading();
            let fit = if wanted == Vec2::ZERO { -heading.length() } else { heading.dot(wanted) };
            (!threats.bar(heading), if *keys == self.keys { fit + HABIT } else { fit })
        };
        self.keys = key_combinations().max_by_key(merit).unwrap_or_default();
    }

    /// Routes know nothing of boulders, so a bot that is wedged walks off at random for a moment.
    fn detour(&mut self, view: &BotView<'_>, rng: &mut Rng) -> Option<Vec2> {
        let free_walk = view.game.rules.player_step * view.inputs(GLANCE_MILLIS) as i32;
        let wedged =
            self.keys != Input::default() && self.last_pos.within(view.me.pos, free_walk / 10);
        self.last_pos = view.me.pos;
        self.stuck_for = if wedged { self.stuck_for + 1 } else { 0 };
        if self.stuck_for >= STUCK_GLANCES {
            self.stuck_for = 0;
            self.detour = (rng.angle().direction(), Timer::glances(rng, 400, 900));
        }
        (!self.detour.1.run_down()).then_some(self.detour.0)
    }
}

impl Strafe {
    fn heading(&mut self, view: &BotView<'_>, enemy: Vec2, rng: &mut Rng) -> Vec2 {
        let (game, pos) = (view.game, view.me.pos);
        if self.leg.run_down() {
            self.clockwise ^= rng.chance(Fx::ratio(3, 4));
            self.range = rng.between(Fx::from_int(2), Fx::from_int(16));
            self.leg = Timer::glances(rng, 600, 1600);
        }
        let toward = (enemy - pos).normalized().unwrap_or_else(|| rng.angle().direction());
        let closing = ((pos.distance(enemy) - self.range) / 4).clamp(-Fx::HALF, Fx::ONE);
        let circling = |clockwise: bool| {
            let sideways = if clockwise { -toward.perp() } else { toward.perp() };
            (sideways + toward * closing).with_length(Fx::ONE)
        };
        // A wall stops the strafe, and a shrine the gun.
        let open = |heading: Vec2| {
            can_walk(game, pos, pos + heading)
                && (game.on_shrine(pos) || !game.on_shrine(pos + heading))
        };
        if !open(circling(self.clockwise)) && open(circling(!self.clockwise)) {
            self.clockwise = !self.clockwise;
        }
        circling(self.clockwise)
    }
}

fn key_combinations() -> impl Iterator<Item = Input> {
    let axis = [(false, false), (true, false), (false, true)];
    axis.into_iter().flat_map(move |(up, down)| {
        axis.map(|(left, right)| Input { up, down, left, right, ..Input::default() })
    })
}
