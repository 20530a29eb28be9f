//! What belongs to one machine is no desync, and what cannot be seen is in the verdict.

use std::collections::BTreeSet;
use std::num::Wrapping;
use std::time::Instant;

use bevy::ecs::schedule::ScheduleCleanupPolicy;

use super::*;

#[derive(Resource, Reflect, Default)]
struct Stopwatch(Duration);

#[derive(Resource)]
struct Began(Instant);

fn measure(began: Res<Began>, mut stopwatch: ResMut<Stopwatch>) {
    stopwatch.0 = began.0.elapsed();
}

fn pay_overtime(
    stopwatch: Res<Stopwatch>,
    frame: Res<RollbackFrameCount>,
    mut purses: Query<&mut Gold>,
) {
    if frame.0 == 40 {
        purses.iter_mut().for_each(|mut gold| gold.0 = stopwatch.0.subsec_nanos()); // pay_overtime
    }
}

#[test]
fn a_stopwatch_is_local_and_is_named_only_if_the_state_follows_it() {
    let timed = |app: &mut App| {
        app.insert_resource(Began(Instant::now()))
            .init_resource::<Stopwatch>()
            .add_systems(Inner, measure);
    };
    let played = Game::nested(timed).play();
    played.assert_clean();
    assert_eq!(played.unseen(Blindness::Local), ["resources.Stopwatch"]);

    let played =
        Game::nested(move |app| timed(app.add_systems(Inner, pay_overtime.after(measure)))).play();
    assert_names(played.desync(), "pay_overtime", Clue::OutsideValue);
    assert!(played.desync().to_string().contains("resources.Stopwatch"), "{}", played.report);
}

#[derive(Resource, Reflect, Default)]
struct Reruns(u32);

#[derive(Component, Reflect, Default)]
struct Reach(f32);

#[test]
fn scratch_space_and_a_count_of_rollbacks_are_no_desync() {
    let game = Game::nested(|app| {
        let count = |session: Res<Session<Config>>,
                     frame: Res<RollbackFrameCount>,
                     mut reruns: ResMut<Reruns>| {
            reruns.0 +=
                u32::from(matches!(&*session, Session::P2P(it) if it.current_frame() > frame.0));
        };
        let reach = |mut all: Query<(&Transform, &mut Reach)>| {
            all.iter_mut().for_each(|(at, mut reach)| reach.0 = 2.0 * at.translation.x);
        };
        app.init_resource::<Reruns>()
            .register_required_components::<Hero, Reach>()
            .add_systems(Inner, (count, reach));
    });
    let played = game.play();
    played.assert_clean();
    assert_eq!(played.unseen(Blindness::Local), ["Reruns"]);
    let (played, logged) = game.sync_test();
    assert_eq!((played.report.verdict, logged), (Verdict::Clean, None));
}

#[derive(Component)]
struct Lens;

fn follow(players: Res<LocalPlayers>, mut lenses: Query<&mut Transform, With<Lens>>) {
    lenses.iter_mut().for_each(|mut lens| lens.translation.x += 1.0 + players.0[0] as f32);
}

#[test]
fn a_camera_that_the_step_moves_and_bodies_that_update_smooths_are_clean() {
    let with_camera = |app: &mut App| {
        app.add_systems(Inner, follow).world_mut().spawn((Lens, Transform::default()));
    };
    Game::nested(with_camera).play().assert_clean();

    let smooth = |machine: Res<Machine>, mut bodies: Query<&mut Transform, With<Hero>>| {
        bodies.iter_mut().for_each(|mut body| body.translation.x += 0.5 + machine.0 as f32);
    };
    let game = Game::nested(move |app| {
        with_camera(app.add_systems(Update, smooth));
        app.remove_systems_in_set(GgrsSchedule, Walk, ScheduleCleanupPolicy::RemoveSystemsOnly)
            .unwrap();
    });
    game.play().assert_clean();
}

fn add_one(mut purses: Query<&mut Gold>) {
    purses.iter_mut().for_each(|mut gold| gold.0 = gold.0 % 100 + 1);
}

fn double(mut purses: Query<&mut Gold>) {
    purses.iter_mut().for_each(|mut gold| gold.0 = gold.0 % 100 * 2 + 1);
}

fn rise(mut all: Query<&mut Transform>) {
    all.iter_mut().for_each(|mut it| it.translation.y += 1.0);
}

fn approach(mut all: Query<&mut Transform>) {
    all.iter_mut().for_each(|mut it| it.translation.z += 1.0);
}

#[test]
fn two_unordered_systems_that_change_one_value_are_a_suspect() {
    let played = Game::nested(|app| _ = app.add_systems(Inner, (add_one, double))).play();
    assert_eq!(
        (played.report.verdict, played.desync().kind),
        (Verdict::Suspect, DesyncKind::Unordered)
    );
    let evidence = &played.desync().evidence;
    assert!(evidence.contains("`add_one` (") && evidence.contains("`double` ("), "{evidence}");
    Game::nested(|app| _ = app.add_systems(Inner, (add_one, double).chain())).play().assert_clean();
}

#[test]
fn two_that_only_conflict_are_listed() {
    let played = Game::nested(|app| _ = app.add_systems(Inner, (rise, approach))).play();
    played.assert_clean();
    assert_eq!(played.unseen(Blindness::Unordered), ["approach and rise"]);
}

#[derive(Resource, Reflect, Clone, Default)]
struct Dice {
    state: Wrapping<u32>,
    thrown: BTreeSet<u16>,
}

#[derive(Resource, Clone, Default)]
struct Plain(#[expect(dead_code, reason = "it is only saved")] u32);

#[derive(Resource, Reflect, Clone, Default)]
struct Routes(BTreeSet<Vec<u8>>);

#[test]
fn what_reflection_cannot_read_is_read_where_that_can_be_and_else_makes_the_verdict_incomplete() {
    let game = Game::nested(|app| {
        let throw = |mut dice: ResMut<Dice>| {
            dice.state -= 1;
            dice.thrown.insert(7);
        };
        app.init_resource::<Dice>()
            .rollback_resource_with_clone::<Dice>()
            .add_systems(Inner, throw);
    });
    let played = game.play();
    played.assert_clean();
    let fields = ["resources.Dice.state", "resources.Dice.thrown[0]"]
        .map(|path| played.field(1, path).unwrap());
    assert_eq!(fields, ["4294967295", "7"]);

    let game = Game::nested(|app| {
        app.init_resource::<Plain>().rollback_resource_with_clone::<Plain>();
        app.init_resource::<Routes>().rollback_resource_with_clone::<Routes>();
    });
    let played = game.play();
    assert_eq!(played.report.verdict, Verdict::Incomplete, "{}", played.report);
    assert_eq!(played.unseen(Blindness::Unreadable), ["Plain", "the BTreeSet<Vec<u8>> in Routes"]);
}

#[test]
fn a_type_that_only_an_exclusive_system_writes_is_not_passed_over() {
    let count = |world: &mut World| world.resource_mut::<Reruns>().0 += 1;
    let played =
        Game::nested(move |app| _ = app.init_resource::<Reruns>().add_systems(Inner, count)).play();
    assert_eq!(played.report.verdict, Verdict::Incomplete, "{}", played.report);
    assert_eq!(played.unseen(Blindness::Unreadable), ["Reruns"]);
}
