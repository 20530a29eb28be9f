//! Systems in a schedule that the step runs are named as those of `GgrsSchedule` are.

use std::time::SystemTime;

use bevy::state::app::StatesPlugin;

use super::*;

#[derive(Resource, Reflect, Clone, Copy, Default)]
struct Score(u32);

fn has_scored(inputs: &PlayerInputs<Config>, frame: &RollbackFrameCount) -> bool {
    frame.0 > 30 && frame.0 % 11 == 2 && inputs[1].0 == 1
}

fn count_points(
    inputs: Res<PlayerInputs<Config>>,
    frame: Res<RollbackFrameCount>,
    mut score: ResMut<Score>,
) {
    if has_scored(&inputs, &frame) {
        score.0 += 1; // count_points
    }
}

#[test]
fn a_score_that_is_not_registered_and_that_nothing_else_depends_on() {
    let scoring = |app: &mut App| _ = app.init_resource::<Score>().add_systems(Inner, count_points);
    for desync in assert_both_name(&Game::nested(scoring), "count_points", Clue::NotRestored) {
        assert_eq!((desync.kind, &*path(&desync)), (DesyncKind::BadRestore, "resources.Score"));
    }
    Game::nested(move |app| scoring(app.rollback_resource_with_copy::<Score>()))
        .play()
        .assert_clean();
}

#[derive(Resource, Default)]
struct Tally(u32);

fn keep_tally(
    inputs: Res<PlayerInputs<Config>>,
    frame: Res<RollbackFrameCount>,
    mut tally: ResMut<Tally>,
) {
    if has_scored(&inputs, &frame) {
        tally.0 += 1;
    }
}

#[test]
fn such_a_score_without_reflection_is_a_suspect() {
    let played =
        Game::nested(|app| _ = app.init_resource::<Tally>().add_systems(Inner, keep_tally)).play();
    assert_eq!(played.report.verdict, Verdict::Suspect, "{}", played.report);
    let place = played.desync().trace.place().expect("a place");
    assert_eq!((place.label.as_deref(), place.line.is_some()), (Some("keep_tally"), true));
    assert!(played.desync().evidence.contains("`Tally`, which is not registered"));
    assert_eq!(played.unseen(Blindness::Unreadable), ["Tally"]);
}

#[derive(Component, Reflect, Clone, Copy, Default)]
struct HasFired(bool);

fn fire(inputs: Res<PlayerInputs<Config>>, mut heroes: Query<(&Hero, &mut HasFired, &mut Gold)>) {
    for (hero, mut has_fired, mut gold) in &mut heroes {
        let is_firing = inputs[hero.0].0 == 1;
        gold.0 += u32::from(is_firing && !has_fired.0);
        has_fired.0 = is_firing; // fire
    }
}

#[test]
fn a_flag_that_is_not_registered() {
    let game = Game::nested(|app| {
        _ = app.register_required_components::<Hero, HasFired>().add_systems(Inner, fire)
    });
    for desync in assert_both_name(&game, "fire", Clue::NotRestored) {
        assert!(desync.to_string().contains("`HasFired` is not registered"), "{desync}");
    }
}

#[derive(Component, Clone, Copy)]
struct Spark;

fn sparkle(
    frame: Res<RollbackFrameCount>,
    sparks: Query<Entity, With<Spark>>,
    mut commands: Commands,
) {
    if frame.0 % 3 == 0 {
        sparks.iter().for_each(|spark| commands.entity(spark).despawn());
        commands.spawn((Rollback, Spark, Gold(1)));
    }
}

#[test]
fn a_marker_that_is_lost_when_a_load_undoes_a_despawn() {
    let played = Game::nested(|app| _ = app.add_systems(Inner, sparkle)).play();
    assert_eq!(played.desync().kind, DesyncKind::BadRestore, "{}", played.report);
    assert!(played.desync().to_string().contains("`Spark` is not registered"), "{}", played.report);
    let mended = Game::nested(|app| {
        _ = app.rollback_component_with_copy::<Spark>().add_systems(Inner, sparkle)
    });
    mended.play().assert_clean();
}

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Round {
    #[default]
    Begun,
}

fn deal(mut purses: Query<&mut Gold>) {
    let roll = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap().subsec_nanos();
    purses.iter_mut().for_each(|mut gold| gold.0 = roll); // deal
}

fn tax(mut purses: Query<&mut Gold>) {
    purses.iter_mut().for_each(|mut gold| gold.0 += 1);
}

#[test]
fn a_system_of_on_enter_has_its_own_line_the_first_time_that_it_runs() {
    let game = Game::nested(|app| {
        let enter = |world: &mut World| {
            if world.resource::<RollbackFrameCount>().0 == 20 {
                world.run_schedule(OnEnter(Round::Begun));
            }
        };
        app.add_plugins(StatesPlugin)
            .add_systems(OnEnter(Round::Begun), deal)
            .add_systems(Inner, (enter, tax).chain());
    });
    assert_eq!(assert_both_name(&game, "deal", Clue::OutsideValue)[0].tick.0, 20);
}

#[derive(Resource, Reflect, Clone)]
struct Wages(Timer);

fn pay_wages(time: Res<Time<Virtual>>, mut wages: ResMut<Wages>) {
    wages.0.tick(time.delta()); // pay_wages
}

#[test]
fn a_timer_on_virtual_time() {
    let game = Game::nested(|app| {
        let frame =
            Duration::from_micros(16_667 + 100 * app.world().resource::<Machine>().0 as u64);
        app.insert_resource(TimeUpdateStrategy::ManualDuration(frame))
            .insert_resource(Wages(Timer::from_seconds(1.0, TimerMode::Repeating)))
            .rollback_resource_with_clone::<Wages>()
            .add_systems(Inner, pay_wages.run_if(|frame: Res<RollbackFrameCount>| frame.0 > 9));
    });
    assert_names(game.play().desync(), "pay_wages", Clue::OutsideValue);
}

#[derive(Resource, Reflect)]
struct Seed(u32);

fn sow(seed: Res<Seed>, frame: Res<RollbackFrameCount>, mut purses: Query<&mut Gold>) {
    if frame.0 == 12 {
        purses.iter_mut().for_each(|mut gold| gold.0 = seed.0); // sow
    }
}

#[test]
fn a_seed_that_differs_is_named_once_the_state_follows_it() {
    let seeded =
        |app: &mut App| _ = app.insert_resource(Seed(app.world().resource::<Machine>().0 as u32));
    let played = Game::nested(move |app| seeded(app.add_systems(Inner, sow))).play();
    assert_names(played.desync(), "sow", Clue::OutsideValue);
    assert!(played.desync().to_string().contains("given.Seed is 0 on peer0, but 1 on peer1"));
    assert!(
        played.desync().to_string().contains("entities.0.Gold (of \"ann\")"),
        "{}",
        played.desync()
    );
    Game::nested(move |app| seeded(app.add_systems(Inner, |_: Res<Seed>| {})))
        .play()
        .assert_clean();
}

fn sneak(machine: Res<Machine>, frame: Res<RollbackFrameCount>, mut purses: Query<&mut Gold>) {
    if frame.0 == 15 {
        purses.iter_mut().for_each(|mut gold| gold.bypass_change_detection().0 += machine.0 as u32);
    }
}

#[test]
fn a_write_that_bypasses_change_detection_after_a_normal_one_is_on_its_own_tick() {
    let played = Game::nested(|app| _ = app.add_systems(Inner, (tax, sneak).chain())).play();
    let label = played.desync().trace.place().and_then(|place| place.label);
    assert_eq!((played.desync().tick.0, label.as_deref()), (15, Some("sneak")));
}

#[test]
fn a_panic_in_a_load_is_told_as_that() {
    let game = Game::nested(|app| {
        let fail = |machine: Res<Machine>, frame: Res<RollbackFrameCount>| {
            assert!(machine.0 == 0 || frame.0 < 20)
        };
        app.add_systems(bevy_ggrs::LoadWorld, fail.in_set(bevy_ggrs::LoadWorldSystems::Data));
    });
    let mut peers = game.peers();
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| update(&mut peers, FRAMES)))
        .unwrap_err();
    let played = Played::finish(peers);
    assert_eq!(played.desync().kind, DesyncKind::Panic, "{}", played.report);
    assert!(played.desync().evidence.contains("peer1 began to load"), "{}", played.report);
    assert!(!played.report.to_string().contains("another peer's replay"), "{}", played.report);
}
