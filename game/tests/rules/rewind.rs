//! Bullets against the world as their owner saw it.

use super::*;

#[test]
fn a_bullet_hits_where_the_target_was_seen_and_only_there() {
    for (rewound, result) in [(true, ShotResult::Hit), (false, ShotResult::Missed)] {
        let mut range = Range::new();
        if rewound {
            range.freeze_view();
        }
        let test = range.shoot(DOWN);
        assert_eq!((test.result, test.view), (result, range.view));
        assert_eq!(range.is_unhurt(ORANGE), !rewound);
        let target = test.target.unwrap();
        assert_eq!(target.then.center == at(10, 0), rewound);
        assert_eq!(target.now.unwrap().center, range.player(ORANGE).pos);
    }
}

/// Orange jumps across the line of fire between two states, and blue sees the midpoint.
fn shot_at_a_blend(respawned: bool) -> ShotResult {
    let mut range = Range::new();
    range.edit(ORANGE).pos = at(10, -3);
    let from = range.runner.current_tick();
    range.step(&[]);
    range.edit(ORANGE).pos = at(10, 3);
    range.edit(ORANGE).life += u16::from(respawned);
    range.view = Some(ViewTime::between(from, from + 1, 128));
    range.shoot(IDLE).result
}

#[test]
fn targets_are_blended_but_never_across_a_respawn() {
    assert_eq!(shot_at_a_blend(false), ShotResult::Hit);
    assert_eq!(shot_at_a_blend(true), ShotResult::Missed);
}

#[test]
fn a_hit_on_a_life_that_has_ended_does_nothing() {
    let endings: [fn(&mut Range); 3] = [
        |range| range.edit(ORANGE).life += 1,
        |range| (range.edit(ORANGE).health, range.edit(ORANGE).respawn_in) = (0, 500),
        |range| range.change_players(&[ORANGE], &[ORANGE.successor()]),
    ];
    for end in endings {
        let mut range = Range::new();
        range.freeze_view();
        end(&mut range);
        let health = range.state().players[1].health;
        let test = range.shoot(IDLE);
        assert_eq!((test.result, test.target.unwrap().now), (ShotResult::TargetDead, None));
        assert_eq!((range.state().players[1].health, range.events.len()), (health, 1));
    }
}

#[test]
fn a_shield_that_the_shooter_saw_blocks_though_it_is_down_by_now() {
    let mut range = Range::new();
    range.step(&[(ORANGE, SHIELD_LEFT)]);
    range.freeze_view();
    assert_eq!(range.shoot(IDLE).result, ShotResult::Blocked);
    assert!(range.is_unhurt(ORANGE));
}

#[test]
fn the_present_saves_a_target_only_when_the_defender_is_favored() {
    let run_behind_the_wall = DOWN;
    let run_in_the_open = Input { up: true, ..IDLE };
    for (favor, input, result) in [
        (Favor::Shooter, SHIELD_LEFT, ShotResult::Hit),
        (Favor::Shooter, run_behind_the_wall, ShotResult::Hit),
        (Favor::Defender, SHIELD_LEFT, ShotResult::Saved),
        (Favor::Defender, run_behind_the_wall, ShotResult::Saved),
        (Favor::Defender, SHIELD_RIGHT, ShotResult::Hit),
        (Favor::Defender, run_in_the_open, ShotResult::Hit),
    ] {
        let mut range = Range::with(|game| {
            game.rules.favor = favor;
            game.map.walls.push(wall((8, 1), (8, 6)));
        });
        range.freeze_view();
        let test = range.shoot(input);
        assert_eq!(test.result, result, "{favor:?}, {input:?}");
        assert_eq!(range.is_unhurt(ORANGE), result == ShotResult::Saved);
        assert_near(test.path.to, Vec2::new(Fx::ratio(75, 8), Fx::ZERO));
    }
}

#[test]
fn a_boulder_is_cover_where_it_was_seen() {
    for (seen, now, result) in [(0, 5, ShotResult::Missed), (5, 0, ShotResult::Hit)] {
        let mut range = Range::with(|game| game.map.boulders.push(at(5, seen)));
        range.freeze_view();
        range.runner.state_mut().boulders[0].pos = at(5, now);
        assert_eq!(range.shoot(IDLE).result, result);
        let bursts = range.count(|event| matches!(event, Event::BoulderImpact { .. }));
        assert_eq!(bursts, usize::from(result == ShotResult::Missed));
    }
}

#[test]
fn a_pusher_shoots_back_out_of_where_the_boulder_was_seen() {
    let mut range = Range::with(|game| game.map.boulders.push(at(-2, 0)));
    range.freeze_view();
    range.hold(25, &[(BLUE, Input { left: true, ..IDLE })]);
    assert!(range.player(BLUE).pos.within(at(-2, 0), range.rules().boulder_radius));
    assert_eq!(range.shoot(IDLE).result, ShotResult::Hit);
}
