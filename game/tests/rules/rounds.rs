//! Shrines, the score and the next round.

use std::collections::BTreeSet;

use shrine::{Score, Team};

use super::*;

fn blue_on_a_shrine() -> Range {
    Range::with(|game| game.map.shrines.push(Vec2::ZERO))
}

#[test]
fn standing_on_a_shrine_takes_it_and_then_it_scores() {
    let mut range = blue_on_a_shrine();
    let (rules, shrine) = (range.rules(), range.state().shrines[0].entity());
    range.hold(rules.capture_ticks - 2, &[]);
    assert_eq!(range.state().shrines[0].owner, None);
    assert!(range.step(&[]).touches.contains(&touch(BLUE, shrine)));
    assert_eq!(range.state().shrines[0].owner, Some(Team::Blue));
    assert_eq!(range.count(|event| matches!(event, Event::Captured { .. })), 1);

    let before = range.state().score.blue;
    range.touches.clear();
    range.hold(rules.tribute_ticks * 3, &[]);
    assert_eq!(range.state().score, Score { blue: before + 3, orange: 0 });
    assert_eq!(range.touches, [touch(Entity::World, shrine); 3]);
}

#[test]
fn a_claim_stands_still_while_contested_and_must_be_undone_by_a_rival() {
    let mut range = blue_on_a_shrine();
    let claim =
        |range: &Range| (range.state().shrines[0].claimant, range.state().shrines[0].progress);
    range.hold(49, &[]);
    range.edit(ORANGE).pos = at(1, 0);
    range.hold(200, &[]);
    assert_eq!(claim(&range), (Some(Team::Blue), 50));

    range.edit(BLUE).health = 0;
    range.hold(60, &[]);
    assert_eq!(claim(&range), (Some(Team::Orange), 10));

    range.edit(ORANGE).pos = at(9, 0);
    range.hold(10, &[]);
    assert_eq!(claim(&range), (None, 0));
}

#[test]
fn a_tie_at_the_winning_score_is_played_out() {
    let mut range = Range::new();
    range.runner.state_mut().score = Score { blue: 100, orange: 100 };
    range.step(&[]);
    assert_eq!(range.state().winner, None);
    range.runner.state_mut().score.orange += 1;
    range.step(&[]);
    assert_eq!(range.state().winner, Some(Team::Orange));
}

#[test]
fn the_next_round_touches_what_it_resets_on_that_tick_alone() {
    let mut range = Range::with(|game| game.map.boulders = vec![at(0, 9), at(5, 9)]);
    range.runner.state_mut().score.blue = 100;
    range.runner.state_mut().boulders[0].pos = at(0, 12);
    range.step(&[]);
    assert_eq!(range.events[0].what, Event::RoundWon { round: 1, team: Team::Blue });
    range.hold(range.rules().intermission_ticks - 2, &[(ORANGE, DOWN)]);
    range.step(&[(BLUE, FIRE_LEFT)]);
    assert_eq!(range.touches, []);

    let (shot, boulder) = (range.state().bullets[0].id, range.state().boulders[0].entity());
    let reset = [BLUE.into(), ORANGE.into(), shot.into(), boulder];
    assert_eq!(range.step(&[]).touches, reset.map(|entity| touch(Entity::World, entity)));
    let state = range.state();
    assert_eq!((state.round, state.score, state.winner), (2, Score::default(), None));
    assert_eq!((state.boulders[0].pos, state.boulders[0].life), (at(0, 9), 1));
    assert_eq!((range.player(ORANGE).pos, range.player(ORANGE).life), (at(10, 0), 1));
    assert_eq!(state.bullets, []);
}

#[test]
fn no_two_events_share_a_name() {
    let mut range = Range::with(|game| {
        game.rules = Rules { bullet_damage: 50, winning_score: 3, ..game.rules.clone() };
        game.map.shrines.push(at(10, 0));
    });
    range.hold(3000, &[(BLUE, FIRE_RIGHT), (ORANGE, IDLE)]);
    assert!(range.state().round > 3);
    let names: BTreeSet<_> = range.events.iter().map(|event| event.id).collect();
    assert_eq!(names.len(), range.events.len());
}
