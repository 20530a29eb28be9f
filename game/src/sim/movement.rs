//! Walking, sliding and pushing.
//!
//! A body first pushes the boulders in its way, which move by the same routine,
//! and then slides along whatever is still there. Every move is swept, so
//! nothing ever has to be pulled out of anything else. Players pass through
//! each other, but a living one stops a boulder.

use retick::math::{Circle, Contact, Fx, Vec2};
use retick::{Entity, PlayerId};

use super::{Player, Shrine, State, Step};

/// The longest row of boulders that a player can move.
const MAX_CHAIN: u8 = 4;
/// The surfaces that one move may slide along.
const MAX_SLIDES: u8 = 3;
/// How far a slide leans away from its surface. It outweighs the rounding that
/// could otherwise turn the slide back into it, and stop it dead.
const LEAN: Fx = Fx::from_bits(8);

/// Where one step along `heading` takes `player`. Boulders are pushed on the way.
pub(super) fn walk(
    game: &Shrine,
    state: &mut State,
    player: &Player,
    heading: Vec2,
    step: &mut Step<'_>,
) -> Vec2 {
    let mover = Mover { entity: player.id.into(), body: player.body(&game.rules), depth: 0 };
    Stride { game, state, step, pushed: Vec::new() }
        .advance(mover, heading * game.rules.player_step)
}

/// Every boulder that `player`'s next step could touch, directly or through
/// others, and those within [`Rules::boulder_margin`](super::Rules::boulder_margin) of that.
pub(super) fn boulders_in_reach(game: &Shrine, state: &State, player: PlayerId) -> Vec<Entity> {
    let Some(player) = state.player(player) else { return Vec::new() };
    let rules = &game.rules;
    let margin = rules.boulder_margin.max(Fx::ZERO);
    // Two bodies can close in by a step each, since none moves twice in a stride.
    let reach = rules.player_step.abs() * 2;

    let mut found = Vec::new();
    let mut frontier = vec![Circle::new(player.pos, rules.player_radius + reach + margin)];
    while let Some(zone) = frontier.pop() {
        for boulder in &state.boulders {
            if zone.overlaps(boulder.body(rules)) && !found.contains(&boulder.entity()) {
                found.push(boulder.entity());
                // Boulders part more slowly than a player walks away.
                let radius = rules.boulder_radius + reach + margin * rules.boulder_yield.abs();
                frontier.push(Circle::new(boulder.pos, radius));
            }
        }
    }
    found
}

#[derive(Clone, Copy)]
struct Mover {
    entity: Entity,
    body: Circle,
    /// 0 for the player, 1 for a boulder that the player pushes, and so on.
    depth: u8,
}

/// All the movement that one input causes.
struct Stride<'a, 'step> {
    game: &'a Shrine,
    state: &'a mut State,
    step: &'a mut Step<'step>,
    /// Each boulder moves once at most, which bounds the work and the reach.
    pushed: Vec<usize>,
}

impl Stride<'_, '_> {
    fn advance(&mut self, mover: Mover, motion: Vec2) -> Vec2 {
        if motion == Vec2::ZERO {
            return mover.body.center;
        }
        if mover.depth < MAX_CHAIN {
            self.push_boulders(mover, motion);
        }
        self.slide(mover, motion)
    }

    fn push_boulders(&mut self, mover: Mover, motion: Vec2) {
        let rules = &self.game.rules;
        for index in 0..self.state.boulders.len() {
            let boulder = self.state.boulders[index];
            let (entity, body) = (boulder.entity(), boulder.body(rules));
            let Some(contact) = mover.body.sweep_circle(motion, body) else { continue };
            if !opposes(&contact, motion)
                || self.pushed.contains(&index)
                || !self.step.simulates(entity)
            {
                continue;
            }
            self.pushed.push(index);
            self.step.touch(mover.entity, entity);
            let force = motion.dot(contact.normal) * (Fx::ONE - contact.time);
            let shove = contact.normal * (force * rules.boulder_yield.clamp(Fx::ZERO, Fx::ONE));
            let next = Mover { entity, body, depth: mover.depth + 1 };
            self.state.boulders[index].pos = self.advance(next, shove);
        }
    }

    fn slide(&mut self, mut mover: Mover, wanted: Vec2) -> Vec2 {
        let mut motion = wanted;
        for _ in 0..MAX_SLIDES {
            let Some((contact, obstacle)) = self.first_obstacle(mover, motion) else {
                return mover.body.center + motion;
            };
            if let Some(obstacle) = obstacle {
                self.step.touch(mover.entity, obstacle);
            }
            let travelled = motion * contact.time;
            mover.body.center += travelled;
            motion -= travelled;
            motion += contact.normal * (LEAN - motion.dot(contact.normal));
            // In a corner the second slide leads backwards, and the body would shiver.
            if motion.dot(wanted) <= Fx::ZERO {
                break;
            }
        }
        mover.body.center
    }

    /// What `mover` runs into first. A wall is no entity.
    fn first_obstacle(&self, mover: Mover, motion: Vec2) -> Option<(Contact, Option<Entity>)> {
        let rules = &self.game.rules;
        let players = if mover.depth == 0 { &[][..] } else { &self.state.players };
        let players = players.iter().filter(|p| p.is_alive()).map(|p| (p.id.into(), p.body(rules)));
        let boulders = self.state.boulders.iter().map(|b| (b.entity(), b.body(rules)));
        let bodies = boulders.chain(players).filter_map(|(entity, body)| {
            let contact = mover.body.sweep_circle(motion, body)?;
            (entity != mover.entity).then_some((contact, Some(entity)))
        });
        let walls = self.game.map.contacts(mover.body, motion).map(|contact| (contact, None));
        let in_the_way = walls.chain(bodies).filter(|(contact, _)| opposes(contact, motion));
        in_the_way.min_by_key(|(contact, _)| contact.time)
    }
}

/// Whether `motion` leads into the obstacle. Bodies that touch are free to part.
pub(super) fn opposes(contact: &Contact, motion: Vec2) -> bool {
    motion.dot(contact.normal) < Fx::ZERO
}
