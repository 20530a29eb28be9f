//! Rebuilds the world as one shooter saw it, for lag compensation.

use retick::PlayerId;
use retick::math::{Fx, Vec2};
use retick::sim::ViewTime;

use super::{Boulder, Player, State, Step, Team};

/// All that can stop one player's bullets, besides the walls.
pub(super) struct RewoundWorld {
    /// The moment shown. `None` means the present.
    pub(super) view: Option<ViewTime>,
    /// The living players of the other team.
    pub(super) enemies: Vec<Player>,
    pub(super) boulders: Vec<Boulder>,
}

impl RewoundWorld {
    pub(super) fn of(shooter: PlayerId, present: &State, step: &Step<'_>) -> Self {
        let is_target = |player: &&Player| player.is_alive() && player.team() != Team::of(shooter);
        let view = step.commands().view_of(shooter);
        let Some(seen) = step.seen(view) else {
            let enemies = present.players.iter().filter(is_target).copied().collect();
            return Self { view: None, enemies, boulders: present.boulders.clone() };
        };
        let enemy = |p: &Player| seen.entity(|state| state.player(p.id), |p| p.life);
        let boulder = |b: &Boulder| seen.entity(|state| state.boulder(b.id), |b| b.life);
        let mut enemies = Vec::with_capacity(seen.from.players.len() / 2);
        enemies.extend(seen.from.players.iter().filter(is_target).filter_map(enemy));
        let mut boulders = Vec::with_capacity(seen.from.boulders.len());
        boulders.extend(seen.from.boulders.iter().filter_map(boulder));
        Self { view, enemies, boulders }
    }

    pub(super) fn enemy_nearest(&self, point: Vec2) -> Option<&Player> {
        // Squared in 64 bits: a square root for every bullet and enemy would dominate the step.
        let square = |part: Fx| u64::from(part.to_bits().unsigned_abs()).pow(2);
        self.enemies.iter().min_by_key(|enemy| {
            let apart = enemy.pos - point;
            square(apart.x) + square(apart.y)
        })
    }
}
