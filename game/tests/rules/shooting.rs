//! Guns, shields and death, all in the present.

use retick::Networked;
use retick::internal::sim::Origin;

use super::*;

#[test]
fn a_bullet_takes_time_to_arrive_and_names_everyone_when_it_hits() {
    let mut range = Range::new();
    let test = range.shoot(IDLE);
    assert_eq!((test.result, range.tests.len()), (ShotResult::Hit, 26));
    assert_eq!(range.player(ORANGE).health, 100 - range.rules().bullet_damage);
    let hit = range.events.last().unwrap();
    assert_eq!(hit.what, Event::Hit { shot: test.shot, victim: ORANGE, at: test.path.to });
    assert_eq!(
        (hit.id.subject, &hit.others[..]),
        (test.shot.into(), &[ORANGE.into(), BLUE.into()][..])
    );
}

#[test]
fn a_point_blank_shot_hits_on_the_tick_that_it_is_fired() {
    let mut range = Range::with(|game| game.map.spawns[1] = vec![Vec2::new(Fx::HALF, Fx::ZERO)]);
    range.step(&[(BLUE, FIRE_RIGHT)]);
    assert_eq!(range.results(), [ShotResult::Hit]);
}

#[test]
fn a_wall_at_any_distance_bursts_a_bullet_once() {
    for twentieths in 15..180 {
        let x = Fx::ratio(twentieths, 20);
        let barrier = Segment::new(Vec2::new(x, -Fx::ONE), Vec2::new(x, Fx::ONE));
        let mut range = Range::with(|game| game.map.walls.push(barrier));
        let test = range.shoot(IDLE);
        assert_near(test.path.to, Vec2::new(x - Fx::ratio(3, 8), Fx::ZERO));
        assert_eq!(range.count(|event| matches!(event, Event::WallImpact { .. })), 1);
        assert!(range.is_unhurt(ORANGE));
    }
}

#[test]
fn a_bullet_of_many_body_widths_a_tick_grazes_exactly() {
    let reach = Fx::ratio(5, 8);
    for (aside, result) in [(reach, ShotResult::Hit), (reach + Fx::EPSILON, ShotResult::Missed)] {
        let mut range = Range::with(|game| game.rules.bullet_speed = Fx::from_int(7));
        range.edit(ORANGE).pos.y = aside;
        assert_eq!(range.shoot(IDLE).result, result);
    }
}

#[test]
fn a_miss_is_tested_on_every_tick_against_the_nearest_enemy() {
    let mut range = Range::new();
    let (teammate, far_enemy) = (PlayerId::new(2), PlayerId::new(3));
    range.change_players(&[], &[teammate, far_enemy]);
    range.edit(teammate).pos = at(5, 0);
    range.edit(ORANGE).pos = at(10, 1);
    range.edit(far_enemy).pos = at(10, 9);
    assert_eq!(range.shoot(IDLE).result, ShotResult::Missed);
    assert_eq!(range.tests.len(), usize::from(range.rules().bullet_ticks));
    let nearest = range.tests.iter().min_by_key(|test| test.miss_distance()).unwrap();
    assert_eq!(nearest.target.unwrap().entity, ORANGE.into());
    assert_eq!(nearest.miss_distance(), Some(Fx::ratio(3, 8)));
    assert!(range.is_unhurt(teammate));
}

#[test]
fn the_gun_keeps_its_rhythm_then_locks_until_it_is_cold() {
    let mut range = Range::new();
    range.hold(100, &[(BLUE, FIRE_LEFT)]);
    assert_eq!(range.shots_fired(), 10);
    range.hold(31, &[(BLUE, FIRE_LEFT)]);
    let hot = range.player(BLUE);
    assert!(hot.overheated);
    range.hold(hot.heat - 1, &[(BLUE, FIRE_LEFT)]);
    assert_eq!(range.shots_fired(), 14);
    range.step(&[(BLUE, FIRE_LEFT)]);
    assert_eq!(range.shots_fired(), 15);
}

#[test]
fn nobody_fires_on_a_shrine_or_behind_a_shield() {
    let mut range = Range::with(|game| game.map.shrines.push(at(2, 0)));
    range.hold(30, &[(BLUE, FIRE_RIGHT), (ORANGE, Input { fire: true, ..SHIELD_LEFT })]);
    assert_eq!(range.shots_fired(), 0);
    range.hold(6, &[(BLUE, Input { left: true, ..FIRE_RIGHT })]);
    assert_eq!(range.shots_fired(), 1);
}

#[test]
fn a_stand_in_for_an_input_never_fires() {
    let mut range = Range::new();
    for origin in [Origin::Late, Origin::Lost, Origin::Guessed] {
        let mut commands = range.commands(&[(BLUE, FIRE_RIGHT)]);
        commands.inputs[0].origin = origin;
        range.apply(&commands);
    }
    assert_eq!((range.shots_fired(), range.player(BLUE).heat), (0, 0));
}

#[test]
fn a_shield_stops_what_comes_from_within_its_arc() {
    let (hit, blocked) = (ShotResult::Hit, ShotResult::Blocked);
    for (degrees, result) in [(180, blocked), (121, blocked), (239, blocked), (119, hit), (0, hit)]
    {
        let mut range = Range::new();
        let input = Input { aim: Angle::from_degrees(degrees), ..SHIELD_LEFT };
        assert_eq!(range.shoot(input).result, result, "{degrees}°");
        assert_eq!(range.is_unhurt(ORANGE), result == blocked);
        let rules = range.rules();
        let drain = if result == blocked { rules.energy_per_block } else { 0 };
        assert_eq!(range.player(ORANGE).energy, rules.max_energy - 26 * 2 - drain);
    }
}

#[test]
fn a_spent_shield_drops_and_must_recharge() {
    let mut range = Range::new();
    range.hold(120, &[(BLUE, SHIELD_RIGHT)]);
    assert!(range.player(BLUE).shielding);
    for _ in 0..range.rules().energy_to_raise {
        range.step(&[(BLUE, SHIELD_RIGHT)]);
        assert!(!range.player(BLUE).shielding);
    }
    range.step(&[(BLUE, SHIELD_RIGHT)]);
    assert!(range.player(BLUE).shielding);
}

#[test]
fn ten_hits_kill_and_the_dead_come_back_after_so_many_inputs() {
    let mut range = Range::new();
    range.edit(ORANGE).pos = at(8, 0);
    for _ in 0..10 {
        assert_eq!(range.shoot(IDLE).result, ShotResult::Hit);
    }
    let killed = Event::Killed { victim: ORANGE, life: 0, killer: BLUE, at: at(8, 0) };
    assert_eq!(range.events.last().unwrap().what, killed);
    let standings = &range.state().standings;
    assert_eq!((range.state().score.blue, standings[0].kills, standings[1].deaths), (1, 1, 1));
    assert_eq!(range.runner.game().body(range.state(), ORANGE), None);

    range.hold(500, &[]);
    range
        .hold(range.rules().respawn_inputs - 1, &[(ORANGE, Input { aim: Angle::QUARTER, ..DOWN })]);
    let dead = range.player(ORANGE);
    assert_eq!((dead.health, dead.pos, dead.aim), (0, at(8, 0), Angle::QUARTER));
    range.step(&[(ORANGE, IDLE)]);
    let back = range.player(ORANGE);
    assert_eq!((back.health, back.pos, back.life), (100, at(10, 0), 1));
}

#[test]
fn two_players_kill_each_other_on_one_tick() {
    let mut range = Range::with(|game| game.rules.bullet_damage = 100);
    range.step(&[(BLUE, FIRE_RIGHT), (ORANGE, FIRE_LEFT)]);
    range.hold(25, &[]);
    assert_eq!(range.results(), [ShotResult::Hit; 2]);
    assert_eq!((range.state().score.blue, range.state().score.orange), (1, 1));
}

#[test]
fn two_lethal_hits_on_one_tick_are_one_kill() {
    let mut range = Range::with(|game| game.rules.bullet_damage = 100);
    let teammate = PlayerId::new(2);
    range.change_players(&[], &[teammate]);
    range.step(&[(BLUE, FIRE_RIGHT), (teammate, FIRE_RIGHT)]);
    range.hold(25, &[]);
    assert_eq!(range.results(), [ShotResult::Hit; 2]);
    assert_eq!(range.count(|event| matches!(event, Event::Killed { .. })), 1);
}

#[test]
fn the_shots_that_the_dead_would_have_fired_are_reported() {
    let (mut living, mut dead) = (Range::new(), Range::new());
    (dead.edit(BLUE).health, dead.edit(BLUE).respawn_in) = (0, 100);
    living.hold(25, &[(BLUE, FIRE_LEFT)]);
    dead.hold(25, &[(BLUE, FIRE_LEFT)]);
    let fired: Vec<_> = living.state().bullets.iter().map(|bullet| bullet.id).collect();
    assert_eq!(dead.tests.iter().map(|test| test.shot).collect::<Vec<_>>(), fired);
    assert_eq!(dead.results(), [ShotResult::ShooterDead; 3]);
    assert_eq!((dead.shots_fired(), dead.state().bullets.len()), (0, 0));
}

#[test]
fn a_newcomer_does_not_inherit_a_leavers_bullets() {
    let mut range = Range::new();
    range.step(&[(BLUE, FIRE_RIGHT), (ORANGE, FIRE_RIGHT)]);
    range.change_players(&[BLUE], &[BLUE.successor()]);
    let state = range.state();
    let ids = [ORANGE, BLUE.successor()];
    assert!(state.players.iter().map(|player| player.id).eq(ids));
    assert!(state.standings.iter().map(|standing| standing.player).eq(ids));
    assert!(state.bullets.iter().map(|bullet| bullet.id.owner()).eq([ORANGE]));
}
