//! Advances the capture of shrines.

use super::{CapturePoint, Event, Player, Rules, State, Step, Team};

/// Moves every shrine's claim one tick on.
pub(super) fn advance(rules: &Rules, state: &mut State, step: &mut Step<'_>) {
    for shrine in &mut state.shrines {
        if !step.simulates(shrine.entity()) {
            continue;
        }
        let CapturePoint { pos, owner, .. } = *shrine;
        let stands_here = |p: &&Player| p.is_alive() && p.pos.within(pos, rules.shrine_radius);
        let standing = state.players.iter().filter(stands_here);
        // Owners alone on their shrine do no more than nobody would, and leave no touch.
        let Some(attacker) = standing.clone().find(|player| Some(player.team()) != owner) else {
            fade(shrine);
            continue;
        };
        standing.clone().for_each(|player| step.touch(shrine.entity(), player.id));
        if standing.into_iter().all(|player| player.team() == attacker.team()) {
            claim(rules, shrine, attacker.team(), step);
        }
    }
}

fn fade(shrine: &mut CapturePoint) {
    shrine.progress = shrine.progress.saturating_sub(1);
    if shrine.progress == 0 {
        shrine.claimant = None;
    }
}

fn claim(rules: &Rules, shrine: &mut CapturePoint, team: Team, step: &mut Step<'_>) {
    if *shrine.claimant.get_or_insert(team) != team {
        return fade(shrine);
    }
    shrine.progress = shrine.progress.saturating_add(1);
    if shrine.progress >= rules.capture_ticks {
        let captures = shrine.captures.wrapping_add(1);
        *shrine =
            CapturePoint { owner: Some(team), claimant: None, progress: 0, captures, ..*shrine };
        Event::Captured { shrine: shrine.id, captures, team, at: shrine.pos }.emit(step);
    }
}
