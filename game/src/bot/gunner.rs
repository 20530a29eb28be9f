//! Aims and fires for a bot: at whom, how well, and when.

use retick::PlayerId;
use retick::math::{Angle, Fx, Rng, Vec2};

use super::{BotView, Timer};
use crate::Player;

/// From first seeing an enemy to the first shot.
const REACTION_MILLIS: u32 = 200;
/// How long a bot takes to see that its target has turned.
const TRACKING_MILLIS: u32 = 70;
/// How long the aim takes to settle.
const SETTLING_MILLIS: u32 = 50;
/// The fastest half turn.
const HALF_TURN_MILLIS: u32 = 200;
/// How long after a bullet's arrival a bot expects to see what it did.
const NEWS_MILLIS: u32 = 300;
/// The greatest error of the hand.
const TREMOR: Angle = Angle::from_degrees(2);
/// How far from where it should be the aim may be for a click.
const TOLERANCE: Angle = Angle::from_degrees(7);
/// How many of the nearest enemies a bot looks for a line of fire to.
const CANDIDATES: usize = 4;

/// Aims and fires.
#[derive(Clone, Debug, Default)]
pub(super) struct Gunner {
    aim: Angle,
    target: Option<Track>,
    next_click: Timer,
}

/// An enemy in sight.
#[derive(Clone, Debug, Default)]
struct Track {
    id: PlayerId,
    life: u16,
    pos: Vec2,
    /// Per input, as judged from the screen.
    velocity: Vec2,
    /// The share of the right lead that the next shot gets.
    lead: Fx,
    tremor: Angle,
    /// The shots at this enemy whose outcome cannot show yet.
    pending: Vec<Timer>,
}

impl Gunner {
    pub(super) fn aim(&self) -> Angle {
        self.aim
    }

    /// Where the enemy that it aims at is.
    pub(super) fn target(&self) -> Option<Vec2> {
        self.target.as_ref().map(|track| track.pos)
    }

    /// The way to the target, if that is aiming back while the bot's own gun is no use.
    pub(super) fn outgunned(&self, view: &BotView<'_>) -> Option<Angle> {
        let enemy = view.state.player(self.target.as_ref()?.id)?;
        let bearing = (enemy.pos - view.me.pos).angle();
        let aims_back = enemy.aim.distance(bearing + Angle::HALF) <= Angle::from_degrees(20);
        (aims_back && (!can_fire(view) || is_hot(view))).then_some(bearing)
    }

    pub(super) fn stand_down(&mut self) {
        self.target = None;
    }

    /// Watches the target move. Call it once an input.
    pub(super) fn follow(&mut self, view: &BotView<'_>) {
        self.next_click.run_down();
        self.target = self.target.take().and_then(|mut track| {
            let enemy = view.state.player(track.id);
            let enemy = enemy.filter(|enemy| enemy.is_alive() && enemy.life == track.life)?;
            let moved = enemy.pos - track.pos;
            track.velocity = track.velocity.lerp(moved, view.easing(TRACKING_MILLIS));
            track.pos = enemy.pos;
            track.pending.retain_mut(|shot| !shot.run_down());
            Some(track)
        });
    }

    /// Picks the nearest enemy in the line of fire, with a liking for the current one.
    pub(super) fn pick_target(&mut self, view: &BotView<'_>, rng: &mut Rng) {
        let (game, pos) = (view.game, view.me.pos);
        let range = game.rules.bullet_speed * i32::from(game.rules.bullet_ticks);
        let current = self.target.as_ref().map(|track| track.id);
        let mut enemies: Vec<&Player> =
            view.enemies().filter(|enemy| enemy.pos.within(pos, range * Fx::ratio(3, 4))).collect();
        enemies.sort_by_cached_key(|enemy| {
            enemy.pos.distance(pos) * if Some(enemy.id) == current { 2 } else { 3 }
        });
        let in_sight = |enemy: &&Player| game.line_of_fire(&view.state.boulders, pos, enemy.pos);
        let chosen = enemies.into_iter().take(CANDIDATES).find(in_sight);
        if chosen.map(|enemy| enemy.id) != current {
            self.target = chosen.map(|enemy| Track::new(enemy, rng));
            self.next_click = view.timer(REACTION_MILLIS);
        }
    }

    /// Aims at the target, or else along `heading`, and tells whether to fire.
    pub(super) fn attack(&mut self, view: &BotView<'_>, heading: Vec2, rng: &mut Rng) -> bool {
        let Some(mut track) = self.target.take() else {
            if heading != Vec2::ZERO {
                self.turn(view, heading.angle());
            }
            return false;
        };
        let (wanted, flight) = track.solve(view);
        self.turn(view, wanted);
        let fire = self.next_click.0 == 0
            && self.aim.distance(wanted) <= TOLERANCE
            && track.is_worth_a_shot(view, rng);
        if fire {
            // A far target gets a slower, more careful rhythm.
            let pause = rng.below(flight / 4 + view.inputs(50));
            self.next_click = Timer(u32::from(view.game.rules.cooldown_inputs) + pause);
            track.pending.push(Timer(flight + view.inputs(NEWS_MILLIS)));
            track.misjudge(rng);
        }
        self.target = Some(track);
        fire
    }

    /// Moves the aim one input's worth towards `wanted`.
    pub(super) fn turn(&mut self, view: &BotView<'_>, wanted: Angle) {
        let limit = (i16::MAX as u32 / view.inputs(HALF_TURN_MILLIS)) as i16;
        let eased = self.aim.lerp(wanted, view.easing(SETTLING_MILLIS)) - self.aim;
        self.aim += Angle::from_bits(eased.signed().clamp(-limit, limit).cast_unsigned());
    }
}

impl Track {
    fn new(enemy: &Player, rng: &mut Rng) -> Self {
        let mut track = Self { id: enemy.id, life: enemy.life, pos: enemy.pos, ..Self::default() };
        track.misjudge(rng);
        track
    }

    /// Draws the errors of the next shot.
    fn misjudge(&mut self, rng: &mut Rng) {
        self.lead = rng.between(Fx::ratio(7, 10), Fx::ratio(23, 20));
        self.tremor = Angle::ZERO.lerp(TREMOR, rng.between(-Fx::ONE, Fx::ONE));
    }

    /// The aim, and the ticks of flight. There is no allowance for latency:
    /// the server tests the bullet against what this screen will show.
    fn solve(&self, view: &BotView<'_>) -> (Angle, u32) {
        let flight_to = |point: Vec2| view.me.pos.distance(point) / view.game.rules.bullet_speed;
        let flight = flight_to(self.pos + self.velocity * flight_to(self.pos));
        let point = self.pos + self.velocity * (flight * self.lead);
        ((point - view.me.pos).angle() + self.tremor, flight.round_to_int().unsigned_abs())
    }

    fn is_worth_a_shot(&self, view: &BotView<'_>, rng: &mut Rng) -> bool {
        let (rules, me) = (&view.game.rules, view.me);
        let Some(enemy) = view.state.player(self.id) else { return false };
        if me.shielding || !can_fire(view) {
            return false;
        }
        // One shot more than the kill needs may be on its way, since some miss.
        let hits_to_kill = enemy.health.div_ceil(rules.bullet_damage.max(1));
        let unwise = self.pending.len() > usize::from(hits_to_kill)
            || is_hot(view)
            || enemy.shields_against(rules, enemy.pos - me.pos);
        // About once in two seconds, a bot fires against its better judgement.
        !unwise || rng.chance(view.easing(2000))
    }
}

fn can_fire(view: &BotView<'_>) -> bool {
    !view.me.overheated && !view.game.on_shrine(view.me.pos)
}

/// Whether one more shot would overheat the gun.
fn is_hot(view: &BotView<'_>) -> bool {
    let rules = &view.game.rules;
    view.me.heat.saturating_add(rules.heat_per_shot) >= rules.max_heat
}
