//! Which bullets are drawn, and how.
//!
//! Other players' bullets are drawn ahead of the rest of the picture, where they threaten this
//! player. So one reaches its target before the news of the hit does, and would seem to fly
//! through. It is hidden from the moment that it touches something. If the interpolated world
//! then has it pass that place, it has missed after all, and shows again.

use std::collections::BTreeMap;

use retick::math::{Circle, Vec2};
use retick::sim::Projectile;
use retick::{Networked, PlayerId, ShotId};
use shrine::{Shrine, State, Team};

use super::canvas::{Canvas, PALE, color_of, point};

/// The length of a trail, in seconds of flight.
const TRAIL_SECONDS: f32 = 0.11;

#[derive(Clone, Copy)]
enum Flight {
    /// It was last drawn here.
    Flying(Vec2),
    /// It seemed to strike here.
    Touched(Vec2),
}

#[derive(Default)]
pub(super) struct Bullets {
    flights: BTreeMap<ShotId, Flight>,
    drawn: Vec<Projectile>,
}

impl Bullets {
    /// `has_struck` says of which shots the end has been reported.
    pub(super) fn advance(
        &mut self,
        (game, state): (&Shrine, &State),
        (me, others): (PlayerId, &[Projectile]),
        has_struck: impl Fn(ShotId) -> bool,
    ) {
        self.drawn = game.projectiles(state);
        self.drawn.retain(|own| own.shot.owner() == me);
        let before = std::mem::take(&mut self.flights);
        for other in others.iter().filter(|other| !has_struck(other.shot)) {
            let here = other.body.center;
            let flight = match before.get(&other.shot).copied().unwrap_or(Flight::Flying(here)) {
                Flight::Flying(from) => {
                    contact(game, state, other, from).map_or(Flight::Flying(here), Flight::Touched)
                }
                Flight::Touched(at) if has_passed(game, state, other.shot, at) => {
                    Flight::Flying(here)
                }
                touched => touched,
            };
            if let Flight::Flying(_) = flight {
                self.drawn.push(*other);
            }
            self.flights.insert(other.shot, flight);
        }
    }

    pub(super) fn paint(&self, canvas: &Canvas<'_>, game: &Shrine) {
        for bullet in &self.drawn {
            let (head, radius) = (point(bullet.body.center), bullet.body.radius.to_f32());
            let color = color_of(Team::of(bullet.shot.owner()));
            let ticks = (TRAIL_SECONDS * game.rules.tick_rate as f32).min(bullet.age as f32);
            let tail = head - point(bullet.velocity).to_vec2() * ticks;
            canvas.glow(head, radius * 6.0, color, 0.55);
            canvas.streak([head, tail], radius * 1.7, color);
            canvas.disc(head, radius, color.lerp_to_gamma(PALE, 0.7));
        }
    }
}

/// The centre of what a bullet has touched on its way from `from`, if anything.
fn contact(game: &Shrine, state: &State, bullet: &Projectile, from: Vec2) -> Option<Vec2> {
    let team = Team::of(bullet.shot.owner());
    let enemies = state.players.iter().filter(|player| player.is_alive() && player.team() != team);
    let mut bodies = (enemies.map(|player| player.body(&game.rules)))
        .chain(state.boulders.iter().map(|boulder| boulder.body(&game.rules)));
    let (start, motion) = (Circle::new(from, bullet.body.radius), bullet.body.center - from);
    bodies.find(|&body| start.sweep_circle(motion, body).is_some()).map(|body| body.center)
}

fn has_passed(game: &Shrine, state: &State, shot: ShotId, place: Vec2) -> bool {
    let bullet = state.bullets.iter().find(|bullet| bullet.id == shot);
    bullet.is_some_and(|bullet| {
        let way = bullet.velocity.normalized().unwrap_or_default();
        (bullet.pos - place).dot(way) > game.rules.player_radius
    })
}

#[cfg(test)]
mod tests {
    use retick::sim::Favor;
    use retick::{InputSeq, Simulation};
    use shrine::{Bullet, Map};

    use super::*;

    #[test]
    fn a_bullet_hides_where_it_touches_and_returns_only_if_it_missed() {
        let at = |x| Vec2::from_ints(x, 0);
        let map = Map { boulders: vec![at(10)], ..Map::range(at(0), at(0)) };
        let game = Shrine { map, ..Shrine::new(2, 60, Favor::Shooter) };
        let (id, velocity) = (ShotId::new(PlayerId::new(1), InputSeq(1)), at(1));
        let mut bullets = Bullets::default();
        let mut is_drawn = |interpolated, ahead, has_struck| {
            let bullet = Bullet { id, pos: at(interpolated), velocity, age: 1 };
            let state = State { bullets: vec![bullet], ..game.start() };
            let other =
                Projectile::new(id, Circle::new(at(ahead), game.rules.bullet_radius), velocity, 1);
            bullets.advance((&game, &state), (PlayerId::new(0), &[other]), |_| has_struck);
            !bullets.drawn.is_empty()
        };
        assert!(is_drawn(2, 7, false));
        assert!(!is_drawn(7, 12, false));
        assert!(!is_drawn(9, 14, false));
        assert!(is_drawn(11, 16, false));
        assert!(!is_drawn(12, 17, true));
    }
}
