//! The score, the winner and the next round.
//!
//! Play goes on after a win, and only the score stands still. So no player's
//! step reads the round, and the reset is the one tick on which it touches them.

use std::cmp::Ordering;

use retick::Entity;

use super::{CapturePoint, Event, Rules, Score, Shrine, State, Step, Team, roster};

/// Runs the round's clock for one tick.
pub(super) fn advance(game: &Shrine, state: &mut State, step: &mut Step<'_>) {
    if !step.simulates(Entity::World) {
        return;
    }
    state.countdown = state.countdown.saturating_sub(1);
    if state.winner.is_some() {
        if state.countdown == 0 {
            start_next(game, state, step);
        }
        return;
    }
    if state.countdown == 0 {
        collect_tribute(&game.rules, state, step);
    }
    if let Some(team) = winner(&game.rules, state.score) {
        state.winner = Some(team);
        state.countdown = game.rules.intermission_ticks;
        Event::RoundWon { round: state.round, team }.emit(step);
    }
}

fn collect_tribute(rules: &Rules, state: &mut State, step: &mut Step<'_>) {
    state.countdown = rules.tribute_ticks;
    for shrine in &state.shrines {
        if let Some(owner) = shrine.owner {
            state.score.award(owner, 1);
            step.touch(Entity::World, shrine.entity());
        }
    }
}

/// A tie at the winning score is played out.
fn winner(rules: &Rules, score: Score) -> Option<Team> {
    let (leader, points) = match score.blue.cmp(&score.orange) {
        Ordering::Greater => (Team::Blue, score.blue),
        Ordering::Less => (Team::Orange, score.orange),
        Ordering::Equal => return None,
    };
    (points >= rules.winning_score).then_some(leader)
}

fn start_next(game: &Shrine, state: &mut State, step: &mut Step<'_>) {
    state.round = state.round.wrapping_add(1);
    state.score = Score::default();
    state.winner = None;
    state.countdown = game.rules.tribute_ticks;
    Event::RoundStarted { round: state.round }.emit(step);

    for player in &mut state.players {
        roster::respawn(game, player);
        step.touch(Entity::World, player.id);
    }
    for bullet in state.bullets.drain(..) {
        step.touch(Entity::World, bullet.id);
    }
    for (boulder, &home) in state.boulders.iter_mut().zip(&game.map.boulders) {
        if boulder.pos != home {
            boulder.pos = home;
            boulder.life = boulder.life.wrapping_add(1);
            step.touch(Entity::World, boulder.entity());
        }
    }
    for shrine in &mut state.shrines {
        let neutral = CapturePoint { owner: None, claimant: None, progress: 0, ..*shrine };
        if *shrine != neutral {
            *shrine = neutral;
            step.touch(Entity::World, shrine.entity());
        }
    }
}
