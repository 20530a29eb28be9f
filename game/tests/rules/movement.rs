//! Walking, walls and boulders.

use retick::math::Rng;

use super::*;

#[test]
fn an_input_is_one_step_in_any_direction() {
    let mut range = Range::new();
    let step = range.rules().player_step;
    range.step(&[(BLUE, RIGHT), (BLUE, RIGHT), (BLUE, RIGHT)]);
    range.hold(5, &[]);
    assert_eq!(range.player(BLUE).pos, Vec2::new(step * 3, Fx::ZERO));

    range.hold(60, &[(ORANGE, Input { up: true, left: true, ..IDLE })]);
    assert_near(range.player(ORANGE).pos, at(10, 0) + at(-1, -1).with_length(step * 60));
}

#[test]
fn a_second_covers_the_same_ground_at_every_tick_rate() {
    for rate in [10, 20, 60, 144, 240] {
        let mut range = Range::with(|game| game.rules = Rules::new(rate, Favor::Shooter));
        range.hold(rate as u16, &[(BLUE, RIGHT)]);
        assert_near(range.player(BLUE).pos, at(6, 0));
    }
}

#[test]
fn a_player_slides_along_a_wall_at_any_angle() {
    for degrees in 5..=85 {
        let along = Angle::from_degrees(degrees).direction();
        let through = along.perp() * Fx::ratio(-3, 4);
        let slope = Segment::new(through - along * 20, through + along * 20);
        let mut range = Range::with(|game| game.map.walls.push(slope));
        range.hold(60, &[(BLUE, RIGHT)]);
        assert_near(range.player(BLUE).pos, along * (along.x * 6));
    }
}

#[test]
fn a_player_comes_to_rest_in_a_corner() {
    for depth in [1, 4, 12] {
        let walls = vec![wall((3 - depth, -4), (3, 1)), wall((3 - depth, 6), (3, 1))];
        let mut range = Range::with(|game| game.map.walls = walls);
        range.hold(300, &[(BLUE, RIGHT)]);
        let rest = range.player(BLUE).pos;
        assert!(rest.within(at(3, 1), Fx::from_int(2)), "depth {depth}: {rest:?}");
        for _ in 0..10 {
            range.step(&[(BLUE, RIGHT)]);
            assert!(range.player(BLUE).pos.within(rest, Fx::ratio(1, 1000)), "depth {depth}");
        }
    }
}

#[test]
fn players_pass_through_each_other() {
    let mut range = Range::new();
    range.hold(120, &[(BLUE, RIGHT)]);
    assert_near(range.player(BLUE).pos, at(12, 0));
    assert_eq!(range.touches, []);
}

#[test]
fn a_boulder_moves_only_while_it_is_pushed() {
    let mut range = Range::with(|game| game.map.boulders.push(at(2, 0)));
    range.hold(65, &[(BLUE, RIGHT)]);
    let boulder = range.state().boulders[0];
    assert_near(boulder.pos, at(5, 0));
    assert_eq!(range.step(&[(BLUE, RIGHT)]).touches, [touch(BLUE, boulder.entity())]);

    let left_at = range.state().boulders[0].pos;
    for input in [IDLE, Input { left: true, ..IDLE }] {
        assert_eq!(range.step(&[(BLUE, input)]).touches, []);
    }
    assert_eq!(range.state().boulders[0].pos, left_at);
}

#[test]
fn boulders_push_each_other_until_a_wall_stops_them() {
    let mut range = Range::with(|game| {
        game.map.boulders = vec![at(5, 0), at(2, 0)];
        game.map.walls.push(wall((8, -5), (8, 5)));
    });
    range.hold(300, &[(BLUE, RIGHT)]);
    let [far, near] = range.state().boulders[..] else { panic!("there are two boulders") };
    assert_near(far.pos, Vec2::new(Fx::ratio(27, 4), Fx::ZERO));
    assert_near(near.pos, far.pos - at(2, 0));
    assert!(range.touches.contains(&touch(near.entity(), far.entity())));
}

#[test]
fn a_living_player_stops_a_boulder_and_a_dead_one_does_not() {
    let mut range = Range::with(|game| game.map.boulders.push(at(7, 0)));
    range.hold(150, &[(BLUE, RIGHT)]);
    let boulder = range.state().boulders[0];
    assert_near(boulder.pos, Vec2::new(Fx::ratio(17, 2), Fx::ZERO));
    assert!(range.touches.contains(&touch(ORANGE, boulder.entity())));

    range.edit(ORANGE).health = 0;
    range.hold(30, &[(BLUE, RIGHT)]);
    assert_near(range.state().boulders[0].pos, at(10, 0));
}

#[test]
fn nothing_is_ever_squeezed_into_anything_else() {
    for (seed, rate) in [(1, 10), (2, 60), (3, 240)] {
        let mut range = Range::with(|game| {
            game.rules = Rules::new(rate, Favor::Shooter);
            let corners = [(-4, -4), (9, -5), (13, 1), (5, 5), (-3, 3), (-4, -4)];
            game.map.walls = corners.windows(2).map(|pair| wall(pair[0], pair[1])).collect();
            game.map.boulders = vec![at(2, 0), at(5, 0), at(4, 3), at(4, -2), at(7, -2)];
        });
        let (rules, map) = (range.rules(), range.runner.game().map.clone());
        let slack = Fx::ratio(1, 100);
        let mut rng = Rng::new(seed);
        for _ in 0..200 {
            let inputs = [BLUE, ORANGE].map(|player| {
                let [up, down, left, right] = [(); 4].map(|()| rng.chance(Fx::HALF));
                (player, Input { up, down, left, right, ..IDLE })
            });
            range.hold(rate as u16 / 2, &inputs);
            let players = range.state().players.iter().map(|player| player.body(&rules));
            let boulders = range.state().boulders.iter().map(|boulder| boulder.body(&rules));
            for mut body in players.chain(boulders.clone()) {
                body.radius -= slack;
                let mut others = boulders.clone().filter(|other| other.center != body.center);
                assert!(map.is_clear(body, body.center), "seed {seed}: {body:?} is in a wall");
                assert!(!others.any(|other| other.overlaps(body)), "seed {seed}: {body:?}");
                assert!(body.center.within(at(4, 0), Fx::from_int(10)), "seed {seed}: it got out");
            }
        }
        assert!(range.touches.len() > rate as usize * 10, "seed {seed}: too little pushing");
    }
}
