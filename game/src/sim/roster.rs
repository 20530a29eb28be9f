//! Adds, removes and respawns players.

use retick::math::Angle;
use retick::{Entity, PlayerId};

use super::{Player, Shrine, Standing, State, Step, Team};

/// Applies the tick's leaves, and then its joins. A leaver's bullets go with them.
pub(super) fn update(game: &Shrine, state: &mut State, step: &Step<'_>) {
    for &id in &step.commands().leaves {
        state.players.retain(|player| player.id != id);
        state.bullets.retain(|bullet| bullet.id.owner() != id);
        state.standings.retain(|standing| standing.player != id);
    }
    for &id in &step.commands().joins {
        let Err(index) = state.players.binary_search_by_key(&id, |player| player.id) else {
            continue;
        };
        let facing_the_enemy = match Team::of(id) {
            Team::Blue => Angle::ZERO,
            Team::Orange => Angle::HALF,
        };
        state.players.insert(index, spawn(game, id, 0, facing_the_enemy));
        if step.simulates(Entity::World) {
            let index = state.standings.partition_point(|standing| standing.player < id);
            state.standings.insert(index, Standing { player: id, kills: 0, deaths: 0 });
        }
    }
}

/// Begins the player's next life.
pub(super) fn respawn(game: &Shrine, player: &mut Player) {
    *player = spawn(game, player.id, player.life.wrapping_add(1), player.aim);
}

fn spawn(game: &Shrine, id: PlayerId, life: u16, aim: Angle) -> Player {
    Player {
        id,
        life,
        pos: game.map.spawn_point(id, life),
        aim,
        health: game.rules.max_health,
        energy: game.rules.max_energy,
        ..Player::default()
    }
}
