//! The classic bugs of Bevy games are each named for what they are.

use std::time::{Instant, SystemTime};

use super::*;

#[derive(Component, Reflect, Clone, Copy, Default)]
struct Heat(u32);

fn warm_up(mut heroes: Query<(&mut Heat, &mut Gold)>) {
    for (mut heat, mut gold) in &mut heroes {
        heat.0 += 1; // warm_up
        gold.0 += heat.0;
    }
}

fn with_heat(app: &mut App) -> &mut App {
    app.register_required_components::<Hero, Heat>().add_systems(GgrsSchedule, warm_up)
}

#[test]
fn a_component_that_is_not_registered_for_rollback() {
    let game = Game::new(|app| _ = with_heat(app));
    for desync in assert_both_name(&game, "warm_up", Clue::NotRestored) {
        assert_eq!((desync.kind, &*path(&desync)), (DesyncKind::BadRestore, "entities.0.Heat"));
        assert!(desync.to_string().contains("`Heat` is not registered for rollback"), "{desync}");
    }
    Game::new(|app| _ = with_heat(app).rollback_component_with_copy::<Heat>())
        .play()
        .assert_clean();
}

#[derive(Resource, Reflect, Clone, Copy, Default)]
struct Round(u32);

fn count_rounds(mut round: ResMut<Round>) {
    round.0 += 1; // count_rounds
}

#[test]
fn a_resource_that_is_not_registered_for_rollback() {
    let game =
        Game::new(|app| _ = app.init_resource::<Round>().add_systems(GgrsSchedule, count_rounds));
    for desync in assert_both_name(&game, "count_rounds", Clue::NotRestored) {
        assert_eq!((desync.kind, &*path(&desync)), (DesyncKind::BadRestore, "resources.Round"));
    }
}

/// It has no `Reflect`, so only what it leads to is recorded.
#[derive(Resource, Default)]
struct Dice(u32);

fn gamble(mut dice: ResMut<Dice>, mut purses: Query<&mut Gold>) {
    dice.0 = dice.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    purses.iter_mut().for_each(|mut gold| gold.0 = dice.0 >> 8); // gamble
}

#[test]
fn a_random_generator_that_is_neither_restored_nor_readable() {
    let game = Game::new(|app| _ = app.init_resource::<Dice>().add_systems(GgrsSchedule, gamble));
    let [peers, _] = assert_both_name(&game, "gamble", Clue::NotRestored);
    assert!(peers.to_string().contains("`Dice`"), "{peers}");
}

#[derive(Component)]
struct Stunned;

fn stun(frame: Res<RollbackFrameCount>, heroes: Query<Entity, With<Hero>>, mut commands: Commands) {
    for hero in &heroes {
        match frame.0 % 8 {
            0 => _ = commands.entity(hero).insert(Stunned), // stun
            4 => _ = commands.entity(hero).remove::<Stunned>(),
            _ => {}
        }
    }
}

fn earn(mut purses: Query<&mut Gold, Without<Stunned>>) {
    purses.iter_mut().for_each(|mut gold| gold.0 += 1);
}

#[test]
fn a_marker_that_commands_insert_and_nobody_registered() {
    let game = Game::new(|app| _ = app.add_systems(GgrsSchedule, (earn, stun).chain()));
    let [peers, _] = assert_both_name(&game, "stun", Clue::NotRestored);
    assert!(peers.to_string().contains("`Stunned`"), "{peers}");
}

fn cheat(machine: Res<Machine>, frame: Res<RollbackFrameCount>, mut purses: Query<&mut Gold>) {
    if machine.0 == 0 && frame.0 >= 40 {
        purses.iter_mut().for_each(|mut gold| gold.0 += 5); // cheat
    }
}

#[test]
fn a_system_in_update_that_changes_rollback_state() {
    let desync = Game::new(|app| _ = app.add_systems(Update, cheat)).play().desync().clone();
    assert_names(&desync, "cheat", Clue::OutsideWrite);
    assert_eq!((desync.kind, &*path(&desync)), (DesyncKind::OutsideStep, "entities.0.Gold"));
    assert_eq!(desync.machines, [retick::replay::Peer::P2p(0)]);
    assert!(desync.to_string().contains("`cheat` runs in `Update`"), "{desync}");
}

#[test]
fn a_write_in_update_is_named_when_most_frames_have_no_step() {
    let game = Game::new(|app| {
        let once = |frame: Res<RollbackFrameCount>, mut is_done: Local<bool>| {
            frame.0 >= 40 && !std::mem::replace(&mut *is_done, true)
        };
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(4)))
            .add_systems(Update, cheat.run_if(once));
    });
    let mut peers = game.peers();
    update(&mut peers, 3 * FRAMES);
    assert_names(Played::finish(peers).desync(), "cheat", Clue::OutsideWrite);
}

fn grant(machine: Res<Machine>, heroes: Query<Entity, With<Hero>>, mut commands: Commands) {
    for hero in heroes.iter().filter(|_| machine.0 == 0) {
        commands.entity(hero).insert(Gold(9));
    }
}

#[test]
fn a_command_in_update_is_not_put_down_to_the_system_that_runs_next() {
    let innocent = |_: Query<&mut Gold>| {};
    let game = Game::new(move |app| {
        let is_due = |frame: Res<RollbackFrameCount>| frame.0 >= 40;
        app.add_systems(Update, (grant.run_if(is_due), innocent).chain());
    });
    let played = game.play();
    let place = played.desync().trace.place().expect("a place");
    let line = include_str!("bugs.rs").lines().position(|line| line.contains("insert(Gold(9))"));
    assert_eq!((place.label, place.line), (None, line.map(|line| line as u32 + 1)));
}

fn pay_wages(mut runs: Local<u32>, mut purses: Query<&mut Gold>) {
    *runs += 1;
    purses.iter_mut().for_each(|mut gold| gold.0 = *runs); // pay_wages
}

fn tax(mut purses: Query<&mut Gold>) {
    purses.iter_mut().for_each(|mut gold| gold.0 += 100);
}

#[test]
fn a_local_that_keeps_state_though_a_later_system_writes_the_field_too() {
    let game = Game::new(|app| _ = app.add_systems(GgrsSchedule, (pay_wages, tax).chain()));
    let [peers, sync_test] = assert_both_name(&game, "pay_wages", Clue::KeptState);
    assert!(peers.to_string().contains("has a `Local`"), "{peers}");
    assert_eq!(sync_test.kind, DesyncKind::Unrepeatable);
}

#[derive(Message)]
struct Loot(u32);

fn drop_loot(frame: Res<RollbackFrameCount>, mut loot: MessageWriter<Loot>) {
    loot.write(Loot(frame.0 as u32));
}

fn collect(mut loot: MessageReader<Loot>, mut purses: Query<&mut Gold>) {
    let sum: u32 = loot.read().map(|loot| loot.0).sum();
    purses.iter_mut().for_each(|mut gold| gold.0 += sum); // collect
}

#[test]
fn a_message_that_is_read_a_tick_after_it_was_written() {
    let game = Game::new(|app| {
        app.add_message::<Loot>().add_systems(GgrsSchedule, (collect, drop_loot).chain());
    });
    let [peers, _] = assert_both_name(&game, "collect", Clue::KeptState);
    assert!(peers.to_string().contains("`Messages<Loot>`"), "{peers}");
}

#[derive(Component)]
struct Highlighted;

pub(super) fn highlight_own(
    machine: Res<Machine>,
    heroes: Query<(Entity, &Hero)>,
    mut commands: Commands,
) {
    for (entity, _) in heroes.iter().filter(|(_, hero)| hero.0 == machine.0) {
        commands.entity(entity).insert(Highlighted);
    }
}

fn reward_first(mut purses: Query<&mut Gold>) {
    purses.iter_mut().take(1).for_each(|mut gold| gold.0 += 1); // reward_first
}

#[test]
fn a_result_that_depends_on_the_order_of_a_query() {
    let highlighted = |app: &mut App| _ = app.add_systems(PostStartup, highlight_own);
    let game = Game::new(move |app| highlighted(app.add_systems(GgrsSchedule, reward_first)));
    assert_names(game.play().desync(), "reward_first", Clue::ItemOrder);
    Game::new(move |app| highlighted(app.add_systems(GgrsSchedule, tax))).play().assert_clean();
}

fn pay_by_the_hour(time: Res<Time<Virtual>>, mut purses: Query<&mut Gold>) {
    let millis = time.elapsed().as_millis() as u32;
    purses.iter_mut().for_each(|mut gold| gold.0 = millis); // pay_by_the_hour
}

#[test]
fn a_time_from_outside_the_rollback() {
    let game = Game::new(|app| _ = app.add_systems(GgrsSchedule, pay_by_the_hour));
    let [peers, _] = assert_both_name(&game, "pay_by_the_hour", Clue::OutsideValue);
    assert!(peers.to_string().contains("`Time<Virtual>`"), "{peers}");
}

fn roll(mut purses: Query<&mut Gold>) {
    let roll = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap().subsec_nanos();
    purses.iter_mut().for_each(|mut gold| gold.0 = roll); // roll
}

#[test]
fn a_clock_that_a_system_calls_itself() {
    let game = Game::new(|app| _ = app.add_systems(GgrsSchedule, roll));
    assert_both_name(&game, "roll", Clue::OutsideValue);
}

fn noise() -> u32 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(Instant::now()) as u32
}

fn spawn_chest(frame: Res<RollbackFrameCount>, mut commands: Commands) {
    if frame.0 == 30 {
        commands.spawn((Rollback, Name::new("chest"), Gold(noise() / 2))); // spawn_chest
    }
}

#[test]
fn a_spawn_is_named_though_a_later_system_changes_it_and_its_cause_is_hidden() {
    let game = Game::new(|app| _ = app.add_systems(GgrsSchedule, (spawn_chest, tax).chain()));
    for desync in assert_both_name(&game, "spawn_chest", Clue::UnseenValue) {
        assert_eq!((desync.tick.0, &*path(&desync)), (30, "entities.2.Gold"));
    }
}

#[derive(Component)]
struct Mine;

fn lay_mines(mut commands: Commands) {
    commands.spawn((Mine, Transform::default()));
}

fn count_mines(mines: Query<&Mine>, mut purses: Query<&mut Gold>) {
    purses.iter_mut().for_each(|mut gold| gold.0 = mines.count() as u32); // count_mines
}

fn drift(mut mines: Query<&mut Transform, With<Mine>>) {
    mines.iter_mut().for_each(|mut mine| mine.translation.y += 1.0); // drift
}

#[test]
fn an_entity_without_rollback_that_a_step_reads() {
    let game = Game::new(|app| _ = app.add_systems(GgrsSchedule, (lay_mines, count_mines).chain()));
    let [peers, _] = assert_both_name(&game, "count_mines", Clue::UntrackedEntity);
    let line =
        include_str!("bugs.rs").lines().position(|line| line.contains("spawn((Mine")).unwrap();
    assert!(peers.to_string().contains(&format!("bugs.rs:{})", line + 1)), "{peers}");
}

#[test]
fn an_entity_without_rollback_that_a_step_changes() {
    let with_mine = |app: &mut App| _ = app.add_systems(GgrsSchedule, drift.after(Walk));
    let game = Game::new(move |app| with_mine(app.add_systems(Startup, lay_mines)));
    for desync in assert_both_name(&game, "drift", Clue::UntrackedEntity) {
        assert_eq!(path(&desync), "without_rollback.entity-1.Transform.translation.y");
    }
    let exempt = Game::new(move |app| {
        app.world_mut().spawn((Mine, Transform::default(), bevy_retick::Unrecorded));
        with_mine(app);
    });
    exempt.play().assert_clean();
}

fn sneak(machine: Res<Machine>, mut purses: Query<&mut Gold>) {
    purses.iter_mut().for_each(|mut gold| gold.bypass_change_detection().0 += machine.0 as u32);
}

#[test]
fn a_write_that_bypasses_change_detection_is_recorded_on_its_own_tick() {
    let played = Game::new(|app| _ = app.add_systems(GgrsSchedule, sneak)).play();
    assert_eq!((played.desync().tick.0, played.desync().kind), (1, DesyncKind::Step));
}
