//! Applies bullets' damage to the present state, however far their tests were rewound.

use retick::{Entity, PlayerId, ShotId};

use super::{Event, Rules, State, Step, Team};

/// A strike on a player who was alive when the tick's bullets were tested.
pub(super) struct Blow {
    pub(super) shot: ShotId,
    pub(super) victim: PlayerId,
    pub(super) harm: Harm,
}

pub(super) enum Harm {
    /// The body loses health.
    Wound,
    /// The shield loses energy.
    Drain,
}

/// Applies a tick's blows. Of several on one victim, the one that empties the health has the kill.
pub(super) fn apply(rules: &Rules, state: &mut State, blows: &[Blow], step: &mut Step<'_>) {
    for blow in blows {
        let Some(victim) = state.player_mut(blow.victim).filter(|victim| victim.is_alive()) else {
            continue;
        };
        match blow.harm {
            Harm::Drain => victim.energy = victim.energy.saturating_sub(rules.energy_per_block),
            Harm::Wound => victim.health = victim.health.saturating_sub(rules.bullet_damage),
        }
        if victim.is_alive() {
            continue;
        }
        victim.shielding = false;
        victim.respawn_in = rules.respawn_inputs;
        let killer = blow.shot.owner();
        Event::Killed { victim: victim.id, life: victim.life, killer, at: victim.pos }
            .emit(step)
            .touching(blow.shot)
            .touching(Entity::World);
        credit(rules, state, killer, blow.victim);
    }
}

fn credit(rules: &Rules, state: &mut State, killer: PlayerId, victim: PlayerId) {
    for standing in &mut state.standings {
        standing.kills = standing.kills.saturating_add((standing.player == killer).into());
        standing.deaths = standing.deaths.saturating_add((standing.player == victim).into());
    }
    if state.winner.is_none() {
        state.score.award(Team::of(killer), rules.kill_score);
    }
}
