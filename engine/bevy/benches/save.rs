//! What recording costs the game's thread, against `bevy_ggrs`'s own save of the same world.
//!
//! Two apps play one game in turns, one of them with the plugin. Recording's cost is the difference
//! in their thread's CPU time for a frame of one save and one step.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ggrs::ggrs::{Message, NonBlockingSocket};
use bevy_ggrs::prelude::*;
use bevy_ggrs::{LocalInputs, SaveWorld};
use bevy_retick::{Retick, RetickPlugin};
use cpu_time::{ProcessTime, ThreadTime};

const ENTITIES: u32 = 1000;
const ROUNDS: usize = 21;
const FRAMES: u32 = 40;
/// Between frames, in both apps. A game's frames begin with cold caches and an idle worker. With
/// no pause, a save is several times quicker, and the worker never catches up.
const PAUSES: [Duration; 2] = [Duration::from_millis(3), Duration::ZERO];

type Config = GgrsConfig<u8, usize>;

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
struct Velocity(Vec3);

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
struct Health {
    points: u32,
    is_alive: bool,
}

struct Offline;

impl NonBlockingSocket<usize> for Offline {
    fn send_to(&mut self, _: &Message, _: &usize) {}

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        Vec::new()
    }
}

fn fly(mut all: Query<(&mut Transform, &Velocity)>) {
    all.iter_mut().for_each(|(mut at, velocity)| at.translation += velocity.0 / 60.0);
}

fn fall(mut all: Query<&mut Velocity>) {
    all.iter_mut().for_each(|mut velocity| velocity.0.y -= 0.16);
}

fn heal(mut all: Query<&mut Health>) {
    all.iter_mut().for_each(|mut health| health.points += 1);
}

#[derive(Resource)]
struct Saving {
    began: Instant,
    total: Duration,
}

fn app(is_busy: bool) -> App {
    let session = SessionBuilder::<Config>::new()
        .with_num_players(1)
        .and_then(|session| session.add_player(PlayerType::Local, 0)?.start_p2p_session(Offline));
    let inputs =
        |mut commands: Commands| commands.insert_resource(LocalInputs::<Config>([(0, 0)].into()));
    let begin = |mut saving: ResMut<Saving>| saving.began = Instant::now();
    let end = |mut saving: ResMut<Saving>| saving.total = saving.total + saving.began.elapsed();
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, GgrsPlugin::<Config>::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_nanos(16_666_666)))
        .insert_resource(Session::P2P(session.expect("one local player")))
        .insert_resource(Saving { began: Instant::now(), total: Duration::ZERO })
        .rollback_component_with_copy::<Transform>()
        .rollback_component_with_copy::<Velocity>()
        .rollback_component_with_copy::<Health>()
        .add_systems(ReadInputs, inputs)
        .add_systems(
            SaveWorld,
            (begin.before(SaveWorldSystems::Checksum), end.after(SaveWorldSystems::Snapshot)),
        )
        .add_systems(GgrsSchedule, fly);
    if is_busy {
        app.add_systems(GgrsSchedule, (fall.before(fly), heal));
    }
    for n in 0..ENTITIES {
        let (at, health) =
            (Transform::from_xyz(n as f32, 0.0, 0.0), Health { points: n, is_alive: true });
        app.world_mut().spawn((Rollback, at, Velocity(Vec3::new(1.0, n as f32, 2.0)), health));
    }
    app
}

/// Microseconds a frame: of this thread, and of all.
fn time(app: &mut App, pause: Duration) -> [f64; 2] {
    let (mut own, process) = (Duration::ZERO, ProcessTime::now());
    for _ in 0..FRAMES {
        let thread = ThreadTime::now();
        app.update();
        own += thread.elapsed();
        std::thread::sleep(pause);
    }
    app.world().get_resource::<Retick>().map(Retick::flush);
    [own, process.elapsed()].map(micros_a_frame)
}

fn micros_a_frame(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6 / f64::from(FRAMES)
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    println!(
        "{ENTITIES} entities of three components; medians of {ROUNDS} rounds of {FRAMES} frames"
    );
    let plugin = || RetickPlugin::<Config>::new("bench").folder(folder.path());
    for pause in PAUSES {
        println!("\npause of {:<12}  save  recording  ratio  all threads", format!("{pause:?}"));
        let named = plugin().with::<Velocity>().with::<Health>();
        compare("Transform changes", false, plugin(), pause);
        compare("all three change", true, plugin(), pause);
        compare("the same, `with`", true, named, pause);
    }
}

fn compare(name: &str, is_busy: bool, plugin: RetickPlugin<Config>, pause: Duration) {
    let (mut plain, mut recorded) = (app(is_busy), app(is_busy));
    recorded.add_plugins(plugin);
    let rounds = [(); ROUNDS].map(|()| {
        let (without, with) = (time(&mut plain, pause), time(&mut recorded, pause));
        let save = std::mem::take(&mut plain.world_mut().resource_mut::<Saving>().total);
        [micros_a_frame(save), with[0] - without[0], with[1] - without[1]]
    });
    let [save, own, all] = [0, 1, 2].map(|figure| {
        let mut values = rounds.map(|round| round[figure]);
        *values.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1
    });
    println!("{name:<18} {save:>5.0} µs {own:>7.0} µs {:>6.2} {all:>9.0} µs", own / save);
}
