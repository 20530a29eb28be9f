//! Chooses where a bot goes when nobody is in its way.

use retick::math::{Angle, Fx, Rng, Vec2};

use super::route::{Route, Waypoints, can_walk};
use super::{BotView, Timer};
use crate::{Boulder, CapturePoint, Shrine};

/// Chooses one errand after another, and steers towards the current one.
#[derive(Clone, Debug)]
pub(super) struct Errands {
    waypoints: Waypoints,
    boulder_chance: Fx,
    current: Option<Errand>,
}

#[derive(Clone, Debug)]
struct Errand {
    task: Task,
    route: Route,
    /// Ends a push, or an errand that cannot be done.
    patience: Timer,
    nerve: Fx,
}

#[derive(Clone, Copy, Debug)]
enum Task {
    Capture { shrine: u8 },
    Push { boulder: u8, into: u8 },
    Visit(Vec2),
}

/// What the errand asks of the feet.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    /// A unit vector, or zero to stay.
    pub(super) heading: Vec2,
    /// How near an enemy may come before the errand gives way to a fight.
    pub(super) nerve: Fx,
}

impl Errands {
    pub(super) fn new(game: &Shrine, boulder_chance: Fx) -> Self {
        Self { waypoints: Waypoints::new(game), boulder_chance, current: None }
    }

    pub(super) fn abandon(&mut self) {
        self.current = None;
    }

    /// Call it once a glance.
    pub(super) fn pursue(&mut self, view: &BotView<'_>, rng: &mut Rng) -> Wish {
        let mut errand = self.current.take().unwrap_or_else(|| self.choose(view, rng));
        let (toward, nerve) = (errand.steer(view), errand.nerve);
        if toward.is_some() && !errand.patience.run_down() {
            self.current = Some(errand);
        }
        let heading = toward.and_then(|point| (point - view.me.pos).normalized());
        Wish { heading: heading.unwrap_or_default(), nerve }
    }

    fn choose(&self, view: &BotView<'_>, rng: &mut Rng) -> Errand {
        let push = if rng.chance(self.boulder_chance) { push(view, rng) } else { None };
        let (task, goal) = push.or_else(|| capture(view, rng)).unwrap_or_else(|| hunt(view, rng));
        let millis = if matches!(task, Task::Push { .. }) { 3000 } else { 6000 };
        Errand {
            task,
            route: self.waypoints.route_to(view.game, goal),
            patience: Timer::glances(rng, millis, 2 * millis),
            nerve: rng.between(Fx::from_int(6), Fx::from_int(26)),
        }
    }
}

/// The nearest of `items`, by a judgement that is up to `doubt` units out.
fn roughly_nearest<T: Copy>(
    items: impl Iterator<Item = T>,
    distance: impl Fn(T) -> Fx,
    doubt: i32,
    rng: &mut Rng,
) -> Option<T> {
    items.min_by_key(|&item| distance(item) + rng.between(Fx::ZERO, Fx::from_int(doubt)))
}

fn capture(view: &BotView<'_>, rng: &mut Rng) -> Option<(Task, Vec2)> {
    let wanted = view.state.shrines.iter().filter(|shrine| is_wanted(view, shrine));
    let shrine = roughly_nearest(wanted, |shrine| shrine.pos.distance(view.me.pos), 24, rng)?;
    let spot = shrine.pos + rng.angle().direction() * (view.game.rules.shrine_radius / 2);
    Some((Task::Capture { shrine: shrine.id }, spot))
}

fn is_wanted(view: &BotView<'_>, shrine: &CapturePoint) -> bool {
    shrine.owner != Some(view.me.team())
}

fn push(view: &BotView<'_>, rng: &mut Rng) -> Option<(Task, Vec2)> {
    let boulders = view.state.boulders.iter();
    let boulder = roughly_nearest(boulders.clone(), |b| b.pos.distance(view.me.pos), 12, rng)?;
    let others = boulders.filter(|other| other.id != boulder.id);
    let into = roughly_nearest(others, |other| other.pos.distance(boulder.pos), 4, rng)?;
    Some((Task::Push { boulder: boulder.id, into: into.id }, boulder.pos))
}

/// With no shrine left to take, go to where an enemy is, or else anywhere near.
fn hunt(view: &BotView<'_>, rng: &mut Rng) -> (Task, Vec2) {
    let enemy = roughly_nearest(view.enemies(), |e| e.pos.distance(view.me.pos), 24, rng);
    let goal = enemy.map_or_else(|| view.me.pos + rng.angle().direction() * 6, |enemy| enemy.pos);
    (Task::Visit(goal), goal)
}

impl Errand {
    /// The point to walk towards, or `None` once the errand is done.
    fn steer(&self, view: &BotView<'_>) -> Option<Vec2> {
        let (game, pos) = (view.game, view.me.pos);
        let onward = || self.route.next(game, pos);
        match self.task {
            Task::Capture { shrine } => {
                let shrine = view.state.shrines.iter().find(|s| s.id == shrine)?;
                let arrived = shrine.pos.within(pos, game.rules.shrine_radius * Fx::ratio(2, 3));
                is_wanted(view, shrine).then(|| if arrived { pos } else { onward() })
            }
            Task::Push { boulder, into } => {
                let (boulder, into) = (view.state.boulder(boulder)?, view.state.boulder(into)?);
                let in_sight = can_walk(game, pos, boulder.pos);
                Some(if in_sight { shove(view, boulder, into.pos) } else { onward() })
            }
            Task::Visit(goal) => (!goal.within(pos, Fx::ONE)).then(onward),
        }
    }
}

/// The point to walk towards to get behind `boulder`, and then to push it at `target`.
fn shove(view: &BotView<'_>, boulder: &Boulder, target: Vec2) -> Vec2 {
    let rules = &view.game.rules;
    let back = (boulder.pos - target).with_length(rules.boulder_radius + rules.player_radius);
    let offset = view.me.pos - boulder.pos;
    if offset.angle().distance(back.angle()) < Angle::from_degrees(60) {
        // Heading for a point just inside the boulder's back keeps the push on line.
        return boulder.pos + back * Fx::ratio(2, 3);
    }
    let side = if back.cross(offset) < Fx::ZERO { -back.perp() } else { back.perp() };
    if offset.dot(back) < Fx::ZERO {
        boulder.pos + side * Fx::ratio(3, 2) + back / Fx::from_int(3)
    } else {
        boulder.pos + back * Fx::ratio(3, 2) + side / Fx::from_int(2)
    }
}
