//! A player's own bullets, as they are predicted.

use retick::math::{Angle, Fx, Segment, Vec2};
use retick::sim::{Frame, ShotResult};
use retick::{InputSeq, ShotId};
use shrine::{Event, Input, Shrine};

use crate::{Duel, FIRE, IDLE, LINK, SHOOTER, Screen, TARGET, fire_once, range, stand};

fn is_fired(event: &Event) -> bool {
    matches!(event, Event::Fired { shot, .. } if shot.owner() == SHOOTER)
}

fn is_wall_impact(event: &Event) -> bool {
    matches!(event, Event::WallImpact { .. })
}

/// The own bullets on each frame from the click on.
fn flight(screen: &Screen) -> Vec<Vec<Vec2>> {
    let bullets = |state: &shrine::State| state.bullets.iter().map(|bullet| bullet.pos).collect();
    screen.frames[60..].iter().map(|(state, _)| bullets(state)).collect()
}

fn walled(distance: Fx) -> Shrine {
    let mut game = range(Fx::from_int(-20));
    let end = |y| Vec2::new(distance, Fx::from_int(y));
    game.map.walls.push(Segment::new(end(-5), end(5)));
    game
}

/// A planted fault on each of the ticks after the shot forces a correction from each snapshot.
fn with_constant_corrections() -> String {
    let faults: Vec<_> =
        (70..130).map(|tick| format!("'client0:{tick}:players[0].energy'")).collect();
    format!("{LINK}; fault = [{}]", faults.join(","))
}

#[test]
fn an_own_bullet_appears_with_the_click_and_never_jumps_or_doubles() {
    let game = range(Fx::from_int(-20));
    let speed = game.rules.bullet_speed;
    let duel = Duel::play(game, LINK, &fire_once, &stand);
    let flight = flight(&duel.shooter);
    assert!(flight[0].is_empty());
    for (ticks, bullets) in flight.iter().enumerate().take(100).skip(1) {
        assert_eq!(bullets[..], [Vec2::new(speed * ticks as i32, Fx::ZERO)]);
    }
    assert_eq!(
        duel.shooter.played(is_fired).iter().map(|(input, _)| *input).collect::<Vec<_>>(),
        [60]
    );
    assert_eq!(duel.report.causes.total(), 0);
}

#[test]
fn corrections_on_every_tick_do_not_move_or_double_a_bullet() {
    let calm = Duel::play(range(Fx::from_int(-20)), LINK, &fire_once, &stand);
    let shaken =
        Duel::play(range(Fx::from_int(-20)), &with_constant_corrections(), &fire_once, &stand);
    assert!(shaken.report.peers[0].rollbacks.unwrap() >= 25);
    assert_eq!(flight(&shaken.shooter), flight(&calm.shooter));
}

#[test]
fn an_effect_that_starts_and_ends_inside_a_rollback_plays_once() {
    let duel = Duel::play(walled(Fx::ONE), &with_constant_corrections(), &fire_once, &stand);
    let versions = duel.replay.timelines()[1].chunks().flat_map(|chunk| chunk.unwrap().versions);
    let emitted: usize = versions.map(|version| version.outcome.unwrap().events.len()).sum();
    assert!(emitted >= 6, "the shot and its impact were simulated again and again: {emitted}");
    assert_eq!(
        (duel.shooter.played(is_fired).len(), duel.shooter.played(is_wall_impact).len()),
        (1, 1)
    );
    assert_eq!(duel.shooter.withdrawn(), 0);
}

#[test]
fn a_bullet_bursts_once_on_a_wall_at_any_distance() {
    // From touching the wall to two round trips of flight.
    for distance in (0..30).map(|step| Fx::ratio(3, 4) + Fx::ratio(step, 5)) {
        let duel =
            Duel::play(walled(distance), "players = 2; seconds = 2; rtt = 150", &fire_once, &stand);
        let [rewind] = duel.rewinds()[..] else { panic!("{distance}") };
        let impact = Event::WallImpact { shot: rewind.test.shot, at: duel.shooter_impact() };
        assert_eq!(duel.shooter.played(is_wall_impact).len(), 1, "{distance}");
        assert_eq!(
            duel.target.played(is_wall_impact).iter().map(|(_, e)| *e).collect::<Vec<_>>(),
            [impact]
        );
        assert_eq!((duel.report.causes.total(), duel.shooter.withdrawn()), (0, 0), "{distance}");

        let flight = flight(&duel.shooter);
        assert!(flight.iter().flatten().all(|pos| pos.x < distance), "{distance}");
        assert!(flight.last().unwrap().is_empty() && duel.end().bullets.is_empty(), "{distance}");
        let mut drawn = duel.target.frames.iter().flat_map(|(_, projectiles)| projectiles);
        assert!(drawn.all(|bullet| bullet.body.center.x < distance), "{distance}");
    }
}

impl Duel {
    fn shooter_impact(&self) -> Vec2 {
        match self.shooter.played(is_wall_impact)[..] {
            [(_, Event::WallImpact { at, .. }), ..] => at,
            _ => panic!("the shooter saw no impact"),
        }
    }
}

#[test]
fn a_point_blank_hit_shows_at_once_and_its_damage_waits_for_the_server() {
    for distance in [Fx::ratio(1, 10), Fx::ratio(9, 10)] {
        let duel = Duel::play(range(distance), LINK, &fire_once, &stand);
        let hits = duel.shooter.played(|event| matches!(event, Event::Hit { .. }));
        assert_eq!(hits.iter().map(|(input, _)| *input).collect::<Vec<_>>(), [60]);
        assert!(flight(&duel.shooter).iter().all(Vec::is_empty));
        let health = |input: usize| duel.shooter.frames[input].0.player(TARGET).unwrap().health;
        assert_eq!((health(69), health(90)), (100, 90));
        assert_eq!(duel.results(), [ShotResult::Hit]);
    }
}

#[test]
fn no_bullet_is_predicted_on_a_shrine_or_behind_a_shield() {
    let mut on_shrine = range(Fx::from_int(10));
    on_shrine.map.shrines.push(Vec2::ZERO);
    for (game, shield, shots) in [
        (on_shrine, false, 0),
        (range(Fx::from_int(10)), true, 0),
        (range(Fx::from_int(10)), false, 3),
    ] {
        let hold = |input, _: &Frame<Shrine>| {
            if (60..90).contains(&input) { Input { shield, ..FIRE } } else { IDLE }
        };
        let duel = Duel::play(game, LINK, &hold, &stand);
        assert_eq!((duel.shooter.played(is_fired).len(), duel.rewinds().len()), (shots, shots));
        assert_eq!(flight(&duel.shooter).iter().all(Vec::is_empty), shots == 0);
    }
}

#[test]
fn no_bullet_is_predicted_while_the_gun_is_overheated() {
    let hold = |input, _: &Frame<Shrine>| if (20..220).contains(&input) { FIRE } else { IDLE };
    let duel = Duel::play(range(Fx::from_int(-20)), LINK, &hold, &stand);
    assert!(duel.shooter.frames[200].0.player(SHOOTER).unwrap().overheated);
    assert_eq!((duel.shooter.played(is_fired).len(), duel.rewinds().len()), (14, 14));
    assert_eq!((duel.report.causes.total(), duel.shooter.withdrawn()), (0, 0));
}

#[test]
fn a_shot_that_the_server_rejects_is_withdrawn_and_the_dead_predict_none() {
    let mut game = range(Fx::from_int(2));
    game.rules.bullet_damage = 100;
    let away = Input { aim: Angle::from_degrees(90), ..FIRE };
    let hold = |input, _: &Frame<Shrine>| if (58..150).contains(&input) { away } else { IDLE };
    let kill = |input, _: &Frame<Shrine>| Input { fire: input == 60, aim: Angle::HALF, ..IDLE };
    let duel = Duel::play(game, LINK, &hold, &kill);

    // The shot of input 68 left after the death on the server, and before the news of it.
    let fired: Vec<_> = duel.shooter.played(is_fired).iter().map(|(input, _)| *input).collect();
    assert_eq!(fired, [58, 68]);
    assert_eq!((duel.shooter.withdrawn(), duel.report.shots.moot), (1, Some(1)));
    let rejected = ShotId::new(SHOOTER, InputSeq(69));
    let has_it =
        |input: usize| duel.shooter.frames[input].0.bullets.iter().any(|b| b.id == rejected);
    assert!(has_it(69) && !has_it(85));
}

#[test]
fn a_newcomer_does_not_inherit_the_bullets_of_the_slots_last_user() {
    let options = "players = 2; seconds = 4; rtt = 100
                   [[client]]; player = 0; leave = 1.3
                   [[client]]; player = 0; join = 1.3";
    let duel = Duel::play(range(Fx::from_int(20)), options, &fire_once, &stand);
    assert_eq!(duel.state(retick::Tick(77)).bullets[0].id.owner(), SHOOTER);
    let after = duel.state(retick::Tick(81));
    assert!(after.player(SHOOTER.successor()).is_some() && after.bullets.is_empty());
    assert_eq!(duel.end().player(TARGET).unwrap().health, 100);
}
