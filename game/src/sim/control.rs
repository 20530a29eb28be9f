//! Applies one input to its player.
//!
//! Every timer here counts inputs. However the server spreads a player's inputs
//! over its ticks, the same inputs leave the player the same.

use retick::ShotId;
use retick::math::Segment;
use retick::sim::{Command, ShotResult, ShotTest};

use super::{Bullet, Event, Input, Player, Rules, Shrine, State, Step, movement, roster};

/// Turns, moves, shields and fires, in that order.
pub(super) fn apply(
    game: &Shrine,
    state: &mut State,
    command: &Command<Input>,
    step: &mut Step<'_>,
) {
    let Some(index) = state.position_of(command.player) else { return };
    if !step.simulates(command.player) {
        return;
    }
    let (rules, input) = (&game.rules, &command.input);
    let mut player = state.players[index];
    player.aim = input.aim;
    cool_gun(&mut player);

    if player.is_alive() {
        player.pos = movement::walk(game, state, &player, input.heading(), step);
        hold_shield(rules, &mut player, input.shield);
        if let Some(shot) = pull_trigger(game, &mut player, command) {
            launch(rules, state, &player, shot, step);
        }
    } else {
        lie_dead(game, &mut player, command, step);
    }
    state.players[index] = player;
}

fn cool_gun(player: &mut Player) {
    player.cooldown = player.cooldown.saturating_sub(1);
    player.heat = player.heat.saturating_sub(1);
    player.overheated &= player.heat > 0;
}

fn hold_shield(rules: &Rules, player: &mut Player, wanted: bool) {
    let needed = if player.shielding { rules.energy_per_input } else { rules.energy_to_raise };
    player.shielding = wanted && player.energy >= needed;
    player.energy = if player.shielding {
        player.energy.saturating_sub(rules.energy_per_input)
    } else {
        player.energy.saturating_add(1).min(rules.max_energy)
    };
}

/// Works the gun, and gives the id of the shot if there is one.
fn pull_trigger(game: &Shrine, player: &mut Player, command: &Command<Input>) -> Option<ShotId> {
    let ready = player.cooldown == 0 && !player.overheated && !player.shielding;
    if !command.input.fire || !ready || game.on_shrine(player.pos) {
        return None;
    }
    let shot = command.shot()?;
    player.cooldown = game.rules.cooldown_inputs;
    player.heat = player.heat.saturating_add(game.rules.heat_per_shot);
    player.overheated = player.heat >= game.rules.max_heat;
    Some(shot)
}

/// Puts a bullet at the shooter's centre, so that its first sweep finds whatever is point-blank.
fn launch(rules: &Rules, state: &mut State, shooter: &Player, shot: ShotId, step: &mut Step<'_>) {
    let Err(index) = state.bullets.binary_search_by_key(&shot, |bullet| bullet.id) else { return };
    let velocity = shooter.aim.direction() * rules.bullet_speed;
    state.bullets.insert(index, Bullet { id: shot, pos: shooter.pos, velocity, age: 0 });
    Event::Fired { shot, at: shooter.pos, aim: shooter.aim }.emit(step).touching(shooter.id);
}

fn lie_dead(game: &Shrine, player: &mut Player, command: &Command<Input>, step: &mut Step<'_>) {
    // Until the news reaches it, the client goes on firing. The gun keeps the
    // same rhythm here, so the shots reported are the ones that it predicted.
    if !command.input.shield
        && let Some(shot) = pull_trigger(game, player, command)
    {
        let (path, radius) = (Segment::new(player.pos, player.pos), game.rules.bullet_radius);
        step.tested(ShotTest::new(shot, command.view, path, radius, ShotResult::ShooterDead));
    }
    player.respawn_in = player.respawn_in.saturating_sub(1);
    if player.respawn_in == 0 {
        roster::respawn(game, player);
        Event::Respawned { player: player.id, life: player.life, at: player.pos }.emit(step);
    }
}
