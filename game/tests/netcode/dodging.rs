//! Other players' bullets, as the victim's screen draws them.

use retick::internal::analysis::Shots;
use retick::math::{Fx, Rng, Vec2};
use retick::sim::Frame;
use shrine::{Input, Shrine};

use crate::{Duel, FIRE, IDLE, LINK, TARGET, fire_once, range, stand};

#[test]
fn each_way_of_drawing_puts_the_bullet_where_it_promises() {
    let play = |drawing| {
        let duel = Duel::play(
            range(Fx::from_int(30)),
            &format!("{LINK}; enemy-bullets = '{drawing}'"),
            &fire_once,
            &stand,
        );
        let drawn =
            |input: usize| duel.target.frames[input].1.first().map(|bullet| bullet.body.center.x);
        ((0..200).find_map(drawn).unwrap(), drawn(110).unwrap())
    };
    let [catch_up, delay, ahead] = ["catch-up", "delay", "ahead"].map(play);
    assert!(delay.0 < Fx::ratio(3, 2) && catch_up.0 < Fx::from_int(3), "{delay:?} {catch_up:?}");
    assert!(ahead.0 > Fx::from_int(9), "{ahead:?}");
    assert_eq!(catch_up.1, ahead.1);
    assert!(ahead.1 - delay.1 > Fx::from_int(9), "{ahead:?} {delay:?}");
}

/// The shooter fires at the target as drawn, with a little spread. The target
/// steps aside at the last moment from whatever its screen shows on course.
fn long_range_duel(drawing: &str) -> Shots {
    let mut game = range(Fx::from_int(25));
    (game.rules.bullet_damage, game.rules.heat_per_shot) = (0, 0);
    let shooter = |input: usize, frame: &Frame<Shrine>| {
        let Some(target) = frame.state.player(TARGET).filter(|_| input.is_multiple_of(24)) else {
            return IDLE;
        };
        let spread = Rng::new(input as u64).between(-Fx::HALF, Fx::HALF);
        Input { aim: (target.pos + Vec2::new(Fx::ZERO, spread)).angle(), ..FIRE }
    };
    let dodger = |_, frame: &Frame<Shrine>| {
        let Some(me) = frame.state.player(TARGET) else { return IDLE };
        let side = frame.projectiles.iter().find_map(|bullet| {
            let (way, to_me) = (bullet.velocity.normalized()?, me.pos - bullet.body.center);
            let is_near = (Fx::ZERO..Fx::from_int(5)).contains(&way.dot(to_me));
            (is_near && way.cross(to_me).abs() < Fx::ratio(4, 5)).then(|| way.cross(to_me))
        });
        Input {
            down: side.is_some_and(|side| side >= Fx::ZERO),
            up: side.is_some_and(|side| side < Fx::ZERO),
            ..IDLE
        }
    };
    let options = format!(
        "players = 2; seconds = 120; rtt = 150; jitter = 10; loss = 5; enemy-bullets = '{drawing}'"
    );
    let shots = Duel::play(game, &options, &shooter, &dodger).report.shots;
    println!(
        "{drawing}: {shots}{:?} of {:?} had caught up",
        shots.caught_up_dodges_confirmed, shots.caught_up_dodges
    );
    shots
}

#[test]
fn a_caught_up_bullet_that_the_victim_saw_pass_does_not_hit() {
    let shots = long_range_duel("catch-up");
    let (seen, confirmed) =
        (shots.caught_up_dodges.unwrap(), shots.caught_up_dodges_confirmed.unwrap());
    assert!(seen >= 200 && confirmed * 100 >= seen * 98, "{confirmed} of {seen}");

    let delayed = long_range_duel("delay");
    assert!(
        delayed.seen_dodges_confirmed.unwrap() * 100 < delayed.seen_dodges.unwrap() * 80,
        "{delayed}"
    );
}
