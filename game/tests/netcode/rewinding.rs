//! The server tests a shot against what its owner saw.

use retick::math::{Angle, Fx, Segment, Vec2};
use retick::sim::{Favor, Frame, ShotResult};
use shrine::{Input, Rules, Shrine};

use crate::{Duel, FIRE, IDLE, LINK, TARGET, fire_once, range};

/// Fires at the target as drawn, every so many inputs.
fn snipe(every: usize) -> impl Fn(usize, &Frame<Shrine>) -> Input {
    move |input, frame| match frame.state.player(TARGET) {
        Some(target) if input % every == every - 1 => Input { aim: target.pos.angle(), ..FIRE },
        _ => IDLE,
    }
}

fn strafe(turn_every: usize) -> impl Fn(usize, &Frame<Shrine>) -> Input {
    move |input, _| {
        let up = (input / turn_every).is_multiple_of(2);
        Input { up, down: !up, ..IDLE }
    }
}

/// So fast that a shot at where the target is drawn needs no lead, and harmless.
fn with_fast_bullets(mut game: Shrine) -> Shrine {
    (game.rules.bullet_speed, game.rules.bullet_damage) = (Fx::from_int(12), 0);
    game
}

#[test]
fn a_moving_target_is_hit_where_it_was_drawn_and_only_with_lag_compensation() {
    let play = |lag_comp| {
        let options =
            format!("players = 2; seconds = 10; rtt = 150; jitter = 10; lag-comp = '{lag_comp}'");
        Duel::play(with_fast_bullets(range(Fx::from_int(8))), &options, &snipe(50), &strafe(100))
    };
    let on = play("on");
    assert_eq!(on.results(), [ShotResult::Hit; 11]);
    for rewind in on.rewinds() {
        let target = rewind.test.target.unwrap();
        assert!(target.then.center.distance(target.now.unwrap().center) > Fx::ONE, "{rewind:?}");
        assert_eq!((rewind.asked, rewind.clamped), (rewind.test.view, false));
    }

    let off = play("off");
    assert_eq!(
        (off.report.shots.seen_hits, off.report.shots.seen_hits_confirmed),
        (Some(11), Some(0))
    );
    assert!(off.rewinds().iter().all(|rewind| rewind.test.miss_distance() > Some(Fx::ZERO)));
}

#[test]
fn a_target_at_top_speed_is_hit_at_20_ticks_a_second() {
    let game = Shrine { rules: Rules::new(20, Favor::Shooter), ..range(Fx::from_int(6)) };
    let options = "players = 2; seconds = 10; tick-rate = 20; snapshot-rate = 10; rtt = 100; max-rewind = 800";
    let duel = Duel::play(with_fast_bullets(game), options, &snipe(17), &strafe(25));
    assert_eq!(duel.results(), [ShotResult::Hit; 11]);
    assert!(duel.rewinds().iter().any(|rewind| rewind.test.view.unwrap().fraction > 0));
}

#[test]
fn client_and_server_agree_on_grazes_by_a_bullet_of_several_body_widths_a_tick() {
    let mut game = with_fast_bullets(range(Fx::from_int(10)));
    (game.rules.bullet_speed, game.rules.heat_per_shot) = (Fx::from_int(4), 0);
    // Each shot passes the drawn target's middle by a little more, from well inside its edge to well outside.
    let graze = |input: usize, frame: &Frame<Shrine>| {
        let Some(target) = frame.state.player(TARGET) else { return IDLE };
        let offset = target.pos.perp().with_length(Fx::ratio(300 + input as i32 / 2, 1000));
        Input { aim: (target.pos + offset).angle(), fire: input > 30, ..IDLE }
    };
    let duel = Duel::play(
        game,
        "players = 2; seconds = 22; rtt = 150; jitter = 10; loss = 5",
        &graze,
        &strafe(23),
    );
    let hits = duel.results().iter().filter(|&&result| result == ShotResult::Hit).count() as u64;
    assert!(hits > 30 && duel.results().len() as u64 > hits + 30, "{hits}");
    assert_eq!(
        (duel.report.shots.seen_hits, duel.report.shots.seen_hits_confirmed),
        (Some(hits), Some(hits))
    );
}

#[test]
fn nothing_stands_on_the_line_between_a_death_and_its_respawn() {
    let mut game = with_fast_bullets(range(Fx::from_int(8)));
    game.rules = Rules {
        bullet_damage: 100,
        respawn_inputs: 1,
        cooldown_inputs: 1,
        heat_per_shot: 0,
        ..game.rules
    };
    let walk_off = |input, _: &Frame<Shrine>| Input { down: input < 80, ..IDLE };
    let halfway = Vec2::from_ints(8, 4);
    let shooter = |input, frame: &Frame<Shrine>| match input {
        120 => snipe(1)(input, frame),
        121.. => Input { aim: halfway.angle(), ..FIRE },
        _ => IDLE,
    };
    // With a snapshot every sixth tick, the death and the respawn fall between two.
    let duel = Duel::play(
        game,
        &format!("{LINK}; snapshot-rate = 10; max-rewind = 900"),
        &shooter,
        &walk_off,
    );

    let drawn =
        duel.shooter.frames[119..].iter().map(|(state, _)| state.player(TARGET).unwrap().pos.y);
    assert!(
        drawn.clone().all(|y| y == Fx::ZERO || y > Fx::from_int(7))
            && drawn.clone().next_back() == Some(Fx::ZERO)
    );
    assert!(duel.results().len() > 80);
    assert_eq!(duel.results().iter().filter(|result| result.struck()).count(), 1);
}

#[test]
fn two_players_who_kill_each_other_on_one_tick_both_die_in_either_slot_order() {
    for distance in [3, -3] {
        let mut game = range(Fx::from_int(distance));
        game.rules.bullet_damage = 100;
        let aim = Vec2::from_ints(distance, 0).angle();
        let shoot = |aim| move |input, _: &Frame<Shrine>| Input { fire: input == 60, aim, ..IDLE };
        let duel = Duel::play(
            game,
            "players = 2; seconds = 2; rtt = 150",
            &shoot(aim),
            &shoot(aim + Angle::HALF),
        );
        let [one, other] = duel.rewinds()[..] else { panic!() };
        assert_eq!(
            (one.tick, one.test.result, other.test.result),
            (other.tick, ShotResult::Hit, ShotResult::Hit)
        );
        let end = duel.end();
        assert!(end.players.iter().all(|player| !player.is_alive()));
        assert_eq!((end.score.blue, end.score.orange), (1, 1));
    }
}

/// One shot from 6 units away, which strikes about 15 ticks after input 60.
fn against(favor: Favor, mut game: Shrine, target: &dyn Fn(usize) -> Input) -> (ShotResult, u16) {
    game.rules.favor = favor;
    let duel = Duel::play(game, LINK, &fire_once, &|input, _| target(input));
    (duel.results()[0], duel.end().player(TARGET).unwrap().health)
}

#[test]
fn a_shield_counts_as_the_shooter_saw_it_unless_defenders_are_favoured() {
    let shield = |inputs: std::ops::Range<usize>| {
        move |input| Input { shield: inputs.contains(&input), aim: Angle::HALF, ..IDLE }
    };
    let result = |favor, inputs| against(favor, range(Fx::from_int(6)), &shield(inputs));
    // Raised too late for the shooter to see.
    assert_eq!(result(Favor::Shooter, 70..120), (ShotResult::Hit, 90));
    assert_eq!(result(Favor::Defender, 70..120), (ShotResult::Saved, 100));
    // Lowered too late for the shooter to see.
    assert_eq!(result(Favor::Shooter, 30..70), (ShotResult::Blocked, 100));
    assert_eq!(result(Favor::Defender, 30..70), (ShotResult::Blocked, 100));
    assert_eq!(result(Favor::Defender, 0..0), (ShotResult::Hit, 90));
}

#[test]
fn cover_reached_in_the_present_saves_only_a_favoured_defender() {
    let mut game = range(Fx::from_int(6));
    game.map.walls.push(Segment::new(Vec2::new(Fx::from_int(5), Fx::HALF), Vec2::from_ints(5, 8)));
    let dive = |input| Input { down: input >= 58, ..IDLE };
    assert_eq!(against(Favor::Shooter, game.clone(), &dive), (ShotResult::Hit, 90));
    assert_eq!(against(Favor::Defender, game, &dive), (ShotResult::Saved, 100));
}
