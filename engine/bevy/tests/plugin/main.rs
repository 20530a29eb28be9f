//! The plugin, in small games that know nothing of it.

mod bugs;
mod evidence;
mod libraries;
mod nested;
mod sessions;
mod tracked;
mod types;
mod unseen;
#[path = "../../examples/two_peers/wire.rs"]
mod wire;
mod worlds;

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use bevy::ecs::schedule::ScheduleLabel;
use bevy::log::tracing::Dispatch;
use bevy::log::tracing::subscriber::with_default;
use bevy::log::tracing_subscriber::fmt;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ggrs::ggrs::DesyncDetection;
use bevy_ggrs::prelude::*;
use bevy_ggrs::{LocalInputs, LocalPlayers, RollbackFrameCount};
use bevy_retick::{Retick, RetickPlugin};
use retick::internal::analysis::{self, Blindness, Clue, Desync, DesyncKind, Report, Verdict};
use retick::replay::Replay;
use retick::schema::Value;
use tempfile::TempDir;
use wire::Wire;

type Config = GgrsConfig<u8, usize>;
type Plugin = RetickPlugin<Config>;

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
struct Hero(usize);

#[derive(Component, Reflect, Clone, Copy, Hash)]
#[reflect(Component)]
struct Gold(u32);

/// Which machine this is, for a bug that only one has.
#[derive(Resource, Clone, Copy)]
struct Machine(usize);

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Walk;

/// A schedule of the game's own, which one exclusive system of `GgrsSchedule` runs.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Inner;

fn spawn_heroes(mut commands: Commands) {
    for (player, name) in ["ann", "bob"].into_iter().enumerate() {
        commands.spawn((Rollback, Name::new(name), Hero(player), Gold(0), Transform::default()));
    }
}

fn walk(inputs: Res<PlayerInputs<Config>>, mut heroes: Query<(&Hero, &mut Transform)>) {
    for (hero, mut transform) in &mut heroes {
        transform.translation.x += f32::from(inputs[hero.0].0);
    }
}

/// They change often, so there are many rollbacks.
fn read_inputs(players: Res<LocalPlayers>, frame: Res<RollbackFrameCount>, mut commands: Commands) {
    let inputs = players.0.iter().map(|&p| (p, (frame.0 / (7 + 4 * p as i32) % 3) as u8));
    commands.insert_resource(LocalInputs::<Config>(inputs.collect()));
}

/// Two heroes who walk, and what a test adds to that.
struct Game {
    folder: TempDir,
    plugin: fn(Plugin) -> Plugin,
    setup: Box<dyn Fn(&mut App)>,
}

impl Game {
    fn new(setup: impl Fn(&mut App) + 'static) -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            plugin: |plugin| plugin,
            setup: Box::new(setup),
        }
    }

    /// The same for a game that has its systems in [`Inner`].
    fn nested(setup: impl Fn(&mut App) + 'static) -> Self {
        Self::new(move |app| {
            let run_inner = |world: &mut World| world.run_schedule(Inner);
            setup(app.init_schedule(Inner).add_systems(GgrsSchedule, run_inner.after(Walk)));
        })
    }

    fn plugin(self, plugin: fn(Plugin) -> Plugin) -> Self {
        Self { plugin, ..self }
    }

    fn app(&self, machine: usize, session: Session<Config>) -> App {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, GgrsPlugin::<Config>::default()))
            .add_plugins((self.plugin)(Plugin::new("heroes").folder(self.folder.path())))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(16_667)))
            .insert_resource(Machine(machine))
            .insert_resource(session)
            .rollback_component_with_copy::<Transform>()
            .rollback_component_with_copy::<Gold>()
            .add_systems(Startup, spawn_heroes)
            .add_systems(ReadInputs, read_inputs)
            .add_systems(GgrsSchedule, walk.in_set(Walk));
        (self.setup)(&mut app);
        app
    }

    fn peers(&self) -> [App; 2] {
        let wire = Wire::default();
        [0, 1].map(|player| self.app(player, peer_session(player, &wire, |session| session)))
    }

    /// Plays between two peers.
    fn play(&self) -> Played {
        let mut peers = self.peers();
        update(&mut peers, FRAMES);
        let played = Played::finish(peers);
        assert!(
            played.report.peers.iter().all(|peer| peer.rollbacks > Some(5)),
            "{}",
            played.report
        );
        played
    }

    /// Plays a sync test, and gives what it has logged too.
    fn sync_test(&self) -> (Played, Option<String>) {
        let mut app = [self.app(0, sync_test_session())];
        update(&mut app, FRAMES);
        let retick = app[0].world().resource::<Retick>();
        retick.flush();
        let finding = retick.finding();
        (Played::finish(app), finding)
    }
}

const FRAMES: u32 = 150;

fn update(apps: &mut [App], frames: u32) {
    (0..frames).for_each(|_| apps.iter_mut().for_each(App::update));
}

fn peer_session(
    player: usize,
    wire: &Wire,
    change: impl FnOnce(SessionBuilder<Config>) -> SessionBuilder<Config>,
) -> Session<Config> {
    let session = SessionBuilder::<Config>::new()
        .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
        .add_player(PlayerType::Local, player)
        .and_then(|session| session.add_player(PlayerType::Remote(1 - player), 1 - player));
    Session::P2P(change(session.unwrap()).start_p2p_session(wire.end(player)).unwrap())
}

fn sync_test_session() -> Session<Config> {
    let session = SessionBuilder::<Config>::new().with_check_distance(3);
    Session::SyncTest(session.start_synctest_session().unwrap())
}

fn folder_of(app: &App) -> PathBuf {
    let retick = app.world().resource::<Retick>();
    retick.flush();
    retick.folder().expect("a recording")
}

struct Played {
    replay: Replay,
    report: Report,
}

impl Played {
    fn finish<const N: usize>(apps: [App; N]) -> Self {
        let folders = apps.each_ref().map(folder_of);
        drop(apps);
        Self::open(&folders[0])
    }

    fn open(folder: &Path) -> Self {
        let replay = Replay::open(folder).unwrap();
        Self { report: analysis::explain(&replay).unwrap(), replay }
    }

    #[track_caller]
    fn assert_clean(&self) {
        assert_eq!(self.report.verdict, Verdict::Clean, "{}", self.report);
        assert!(self.report.coverage.compared > 50, "{}", self.report);
    }

    #[track_caller]
    fn desync(&self) -> &Desync {
        self.report.desync.as_ref().unwrap_or_else(|| panic!("no desync in: {}", self.report))
    }

    /// What was never compared for this reason.
    fn unseen(&self, why: Blindness) -> Vec<&str> {
        let parts = self.report.coverage.unseen.iter().filter(|part| part.why == why);
        parts.map(|part| part.what.as_str()).collect()
    }

    /// A field on the first machine after `tick`, as text.
    fn field(&self, tick: u32, path: &str) -> Option<String> {
        let timeline = &self.replay.timelines()[0];
        let state =
            analysis::Track::new(timeline).state(retick::Tick(tick)).unwrap().expect("a state");
        let state = timeline.header().state.value(&state);
        match state.get(&path.parse().unwrap())? {
            Value::Option(value) => value.as_ref().map(|value| value.to_string()),
            value => Some(value.to_string()),
        }
    }
}

/// Asserts that `desync` names `system`, `clue`, and the line that ends with the system's name as a comment.
#[track_caller]
fn assert_names(desync: &Desync, system: &str, clue: Clue) {
    let mark = format!("// {system}");
    let place = desync.trace.place().unwrap_or_else(|| panic!("no place in: {desync}"));
    let file = place.file.as_deref().and_then(|file| Path::new(file).file_name()).expect("a file");
    let source = std::fs::read_to_string(Path::new("tests/plugin").join(file)).unwrap();
    let line = source.lines().position(|line| line.ends_with(&mark));
    assert_eq!(place.label.as_deref(), Some(system), "{desync}");
    assert_eq!(place.line, line.map(|line| line as u32 + 1), "{desync}");
    assert!(desync.clues.contains(&clue), "{desync}");
}

/// The same between peers and in a sync test, which must have logged it.
#[track_caller]
fn assert_both_name(game: &Game, system: &str, clue: Clue) -> [Desync; 2] {
    let (peers, (sync_test, logged)) = (game.play(), game.sync_test());
    assert!(logged.as_ref().is_some_and(|text| text.contains(system)), "{logged:?}");
    let desyncs = [peers.desync().clone(), sync_test.desync().clone()];
    desyncs.iter().for_each(|desync| assert_names(desync, system, clue));
    desyncs
}

fn path(desync: &Desync) -> String {
    desync.fields[0].path.to_string()
}

/// What the game and its recorder log during `work`.
fn log_of(work: impl FnOnce()) -> String {
    // With just one subscriber, `tracing` lets another test's thread decide that an event is off.
    static OTHER: LazyLock<Dispatch> =
        LazyLock::new(|| fmt().with_writer(std::io::sink).finish().into());
    LazyLock::force(&OTHER);
    let log = tempfile::NamedTempFile::new().unwrap();
    with_default(fmt().with_writer(Mutex::new(log.reopen().unwrap())).finish(), work);
    std::fs::read_to_string(log).unwrap()
}
