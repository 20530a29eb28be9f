//! Two peers play a Bevy game with a bug in it, and the replays name the system and the line.
//!
//! ```sh
//! cargo run -p bevy_retick --example two_peers            # with the bug
//! cargo run -p bevy_retick --example two_peers -- --fixed # without
//! ```
//!
//! Built for a browser, it leaves a link to its replay on the page.

mod wire;

use std::path::Path;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ggrs::prelude::*;
use bevy_ggrs::{LocalInputs, LocalPlayers, RollbackFrameCount};
use bevy_retick::RetickPlugin;
use wire::Wire;

/// An input is how hard a player steers.
type Config = GgrsConfig<i8, usize>;

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
struct Ship {
    player: usize,
}

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
struct Velocity(Vec3);

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
struct Fuse(u32);

fn spawn_ships(mut commands: Commands) {
    for (player, name, x) in [(0, "red", -6.0), (1, "blue", 6.0)] {
        let at = Transform::from_xyz(x, 0.0, 0.0);
        commands.spawn((Rollback, Name::new(name), Ship { player }, at, Velocity(Vec3::ZERO)));
    }
}

fn steer(
    inputs: Res<PlayerInputs<Config>>,
    mut ships: Query<(&Ship, &mut Transform, &mut Velocity)>,
) {
    for (ship, mut transform, mut velocity) in &mut ships {
        transform.rotate_y(f32::from(inputs[ship.player].0) * 0.02);
        velocity.0 = velocity.0.lerp(transform.forward() * 4.0, 0.1);
    }
}

fn fire(frame: Res<RollbackFrameCount>, ships: Query<(&Ship, &Transform)>, mut commands: Commands) {
    // One ship fires at a time, so the order of the query does not matter.
    for (_, at) in ships.iter().filter(|(ship, _)| frame.0 as usize % 20 == ship.player * 10) {
        let velocity = Velocity(at.forward() * 8.0 + Vec3::Y * 5.0);
        commands.spawn((Rollback, Name::new("shell"), *at, velocity, Fuse(60)));
    }
}

fn burn_fuses(mut shells: Query<(Entity, &mut Fuse, &mut Velocity)>, mut commands: Commands) {
    for (shell, mut fuse, mut velocity) in &mut shells {
        (fuse.0, velocity.0.y) = (fuse.0 - 1, velocity.0.y - 1.0 / 6.0);
        if fuse.0 == 0 {
            commands.entity(shell).despawn();
        }
    }
}

/// The bug: from the third second on, the wind follows a clock that each machine has for itself.
fn blow(
    frame: Res<RollbackFrameCount>,
    clock: Res<Time<Real>>,
    mut ships: Query<&mut Velocity, With<Ship>>,
) {
    for mut velocity in ships.iter_mut().filter(|_| frame.0 >= 180) {
        velocity.0.x += clock.elapsed_secs().sin() * 0.3;
    }
}

fn fly(time: Res<Time>, mut bodies: Query<(&mut Transform, &Velocity)>) {
    for (mut transform, velocity) in &mut bodies {
        transform.translation += velocity.0 * time.delta_secs();
    }
}

fn read_inputs(players: Res<LocalPlayers>, frame: Res<RollbackFrameCount>, mut commands: Commands) {
    let steering = |player: usize| (frame.0 / (25 + 14 * player as i32) % 3) as i8;
    let inputs = players.0.iter().map(|&player| (player, steering(player)));
    commands.insert_resource(LocalInputs::<Config>(inputs.collect()));
}

fn peer(player: usize, wire: &Wire, folder: &Path, has_bug: bool) -> Result<App> {
    let session = SessionBuilder::<Config>::new()
        .add_player(PlayerType::Local, player)?
        .add_player(PlayerType::Remote(1 - player), 1 - player)?
        .start_p2p_session(wire.end(player))?;
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, GgrsPlugin::<Config>::default()))
        // This line is all that recording takes.
        .add_plugins(RetickPlugin::<Config>::new("ships").folder(folder))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(16_667)))
        .insert_resource(Session::P2P(session))
        .rollback_component_with_copy::<Transform>()
        .rollback_component_with_copy::<Velocity>()
        .rollback_component_with_copy::<Fuse>()
        // For a release, which turns `reflect_auto_register` off.
        .register_type::<(Ship, Velocity, Fuse, Transform)>()
        .add_systems(Startup, spawn_ships)
        .add_systems(ReadInputs, read_inputs)
        .add_systems(
            GgrsSchedule,
            (steer, blow.run_if(move || has_bug), burn_fuses, fly, fire).chain(),
        );
    Ok(app)
}

/// Plays for six seconds.
fn play(folder: &Path, has_bug: bool) -> Result<[App; 2]> {
    let wire = Wire::default();
    let mut peers = [peer(0, &wire, folder, has_bug)?, peer(1, &wire, folder, has_bug)?];
    // One player has had the game open for longer.
    (0..45).for_each(|_| peers[0].update());
    (0..400).for_each(|_| peers.iter_mut().for_each(App::update));
    Ok(peers)
}

/// The match's folder, and its report.
#[cfg(not(target_family = "wasm"))]
fn explain(peers: [App; 2]) -> Result<(std::path::PathBuf, retick::analysis::Report)> {
    let recordings = peers.each_ref().map(|app| app.world().resource::<bevy_retick::Retick>());
    recordings.iter().for_each(|recording| recording.flush());
    let folder = recordings[0].folder().ok_or("nothing was recorded")?;
    drop(peers);
    let report = retick::analysis::explain(&retick::replay::Replay::open(&folder)?)?;
    Ok((folder, report))
}

#[cfg(not(target_family = "wasm"))]
fn main() -> Result {
    let has_bug = std::env::args().all(|argument| argument != "--fixed");
    let (folder, report) = explain(play(Path::new("replays"), has_bug)?)?;
    println!("{report}\nTo see it: cargo run --release --bin retick -- view {}", folder.display());
    Ok(())
}

#[cfg(target_family = "wasm")]
fn main() -> Result {
    play(Path::new(""), true).map(drop)
}

#[test]
fn the_bug_is_named_and_the_fixed_game_is_clean() {
    let folder = tempfile::tempdir().unwrap();
    let (_, report) = play(folder.path(), true).and_then(explain).unwrap();
    let line = include_str!("main.rs").lines().position(|line| line.contains("clock.elapsed"));
    let place = report.desync.expect("a desync").trace.place().expect("a place");
    assert_eq!(place.label.as_deref(), Some("blow"));
    assert_eq!(place.line, line.map(|line| line as u32 + 1));
    let (_, report) = play(folder.path(), false).and_then(explain).unwrap();
    assert_eq!(report.verdict, retick::analysis::Verdict::Clean, "{report}");
}
