//! Bullets fly, and are tested against the world as their owners saw it.
//!
//! Where a bullet stops never depends on the present, so the server repeats the
//! shooter's prediction exactly. The present has its say afterwards, in [`judge`].

use std::collections::BTreeMap;

use retick::Entity;
use retick::math::{Fx, Segment, Vec2};
use retick::sim::{Favor, ShotResult, ShotTest};

use super::damage::{Blow, Harm};
use super::movement::opposes;
use super::rewound::RewoundWorld;
use super::{Bullet, Event, Player, Shrine, State, Step};

#[derive(Clone, Copy)]
enum Obstacle<'a> {
    Wall,
    Boulder(Entity),
    Enemy(&'a Player),
}

/// Moves every bullet one tick on. The blows are not yet applied, so that all
/// of a tick's bullets meet the same world.
pub(super) fn advance(game: &Shrine, state: &mut State, step: &mut Step<'_>) -> Vec<Blow> {
    let mut blows = Vec::new();
    let mut worlds = BTreeMap::new();
    let mut bullets = std::mem::take(&mut state.bullets);
    bullets.retain_mut(|bullet| {
        if !step.simulates(bullet.id) {
            return true;
        }
        let owner = bullet.id.owner();
        let world = worlds.entry(owner).or_insert_with(|| RewoundWorld::of(owner, state, step));
        fly(game, state, world, bullet, &mut blows, step) == ShotResult::Flying
    });
    state.bullets = bullets;
    blows
}

fn fly(
    game: &Shrine,
    present: &State,
    world: &RewoundWorld,
    bullet: &mut Bullet,
    blows: &mut Vec<Blow>,
    step: &mut Step<'_>,
) -> ShotResult {
    let rules = &game.rules;
    let (time, obstacle) = first_obstacle(game, world, bullet).unzip();
    let path = Segment::new(bullet.pos, bullet.pos + bullet.velocity * time.unwrap_or(Fx::ONE));
    let (shot, at) = (bullet.id, path.to);

    let result = match obstacle {
        None if bullet.age.saturating_add(1) < rules.bullet_ticks => ShotResult::Flying,
        None => ShotResult::Missed,
        Some(Obstacle::Wall) => {
            Event::WallImpact { shot, at }.emit(step);
            ShotResult::Missed
        }
        Some(Obstacle::Boulder(boulder)) => {
            Event::BoulderImpact { shot, at }.emit(step).touching(boulder);
            ShotResult::Missed
        }
        Some(Obstacle::Enemy(seen)) => {
            let (result, harm) = judge(game, present, bullet, seen, step);
            let victim = seen.id;
            blows.extend(harm.map(|harm| Blow { shot, victim, harm }));
            let event = match result {
                ShotResult::Hit => Some(Event::Hit { shot, victim, at }),
                ShotResult::TargetDead => None,
                _ => Some(Event::Blocked { shot, defender: victim, at }),
            };
            match event {
                Some(event) => _ = event.emit(step).touching(victim).touching(shot.owner()),
                None => step.touch(shot, victim),
            }
            result
        }
    };

    let target = match obstacle {
        Some(Obstacle::Enemy(seen)) => Some(seen),
        _ => world.enemy_nearest(path.at(Fx::HALF)),
    };
    let test = ShotTest::new(shot, world.view, path, rules.bullet_radius, result);
    step.tested(target.map_or(test, |seen| {
        test.against(seen.id, seen.body(rules), survivor(present, seen).map(|now| now.body(rules)))
    }));

    bullet.pos = at;
    bullet.age = bullet.age.saturating_add(1);
    result
}

/// What the bullet meets on this tick, and how far through it. Cover wins a tie.
fn first_obstacle<'a>(
    game: &Shrine,
    world: &'a RewoundWorld,
    bullet: &Bullet,
) -> Option<(Fx, Obstacle<'a>)> {
    let rules = &game.rules;
    let (body, motion) = (bullet.body(rules), bullet.velocity);
    let walls = game.map.contacts(body, motion).map(|contact| (contact.time, Obstacle::Wall));
    let boulders = world.boulders.iter().filter_map(|boulder| {
        // Whoever pushes a boulder stands where it was seen, and must be able to shoot out of it.
        let contact = body.sweep_circle(motion, boulder.body(rules))?;
        opposes(&contact, motion).then(|| (contact.time, Obstacle::Boulder(boulder.entity())))
    });
    let enemies = world.enemies.iter().filter_map(|enemy| {
        Some((body.sweep_circle(motion, enemy.body(rules))?.time, Obstacle::Enemy(enemy)))
    });
    walls.chain(boulders).chain(enemies).min_by_key(|&(time, _)| time)
}

/// What comes of striking a player as they were `seen`.
fn judge(
    game: &Shrine,
    present: &State,
    bullet: &Bullet,
    seen: &Player,
    step: &Step<'_>,
) -> (ShotResult, Option<Harm>) {
    let rules = &game.rules;
    let seen_blocked = seen.shields_against(rules, bullet.velocity);
    if !step.simulates(seen.id) {
        // A client does not know the target's present. It reports what it saw.
        return (if seen_blocked { ShotResult::Blocked } else { ShotResult::Hit }, None);
    }
    let now = survivor(present, seen);
    if seen_blocked {
        return (ShotResult::Blocked, now.map(|_| Harm::Drain));
    }
    let Some(now) = now else { return (ShotResult::TargetDead, None) };
    if rules.favor == Favor::Defender {
        if now.shields_against(rules, bullet.velocity) {
            return (ShotResult::Saved, Some(Harm::Drain));
        }
        // Only cover that the target has reached since counts: the bullet got past the rest.
        let covered = |target| is_covered(game, present, bullet.muzzle(), target);
        if covered(now) && !covered(seen) {
            return (ShotResult::Saved, None);
        }
    }
    (ShotResult::Hit, Some(Harm::Wound))
}

/// Whether neither the middle nor an edge of `target` can be shot from `muzzle`.
fn is_covered(game: &Shrine, present: &State, muzzle: Vec2, target: &Player) -> bool {
    let edge = (target.pos - muzzle).perp().with_length(game.rules.player_radius);
    let points = [target.pos, target.pos + edge, target.pos - edge];
    !points.into_iter().any(|point| game.line_of_fire(&present.boulders, muzzle, point))
}

/// The player as they are now, unless the life that was `seen` is over.
fn survivor<'a>(present: &'a State, seen: &Player) -> Option<&'a Player> {
    present.player(seen.id).filter(|now| now.life == seen.life && now.is_alive())
}
