//! Spawns, despawns, references, hierarchies and states under rollback.

use bevy::ecs::entity::{EntityMapper, MapEntities};
use bevy::state::app::StatesPlugin;
use bevy_ggrs::{ResourceSnapshotPlugin, Strategy};

use super::*;

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
struct Arrow {
    archer: Entity,
    age: u32,
}

impl MapEntities for Arrow {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.archer = mapper.get_mapped(self.archer);
    }
}

/// What is spawned depends on the inputs, so a wrong guess spawns what a load takes back.
fn shoot(
    inputs: Res<PlayerInputs<Config>>,
    heroes: Query<(Entity, &Hero)>,
    mut commands: Commands,
) {
    for (archer, _) in heroes
        .iter()
        .sort_by_key::<&Hero, _>(|hero| hero.0)
        .filter(|(_, hero)| inputs[hero.0].0 == 1)
    {
        commands.spawn((Rollback, Name::new("arrow"), Arrow { archer, age: 0 }, ChildOf(archer)));
    }
}

fn archery(despawn: fn(&mut EntityCommands)) -> Game {
    let age = move |mut arrows: Query<(Entity, &mut Arrow)>, mut commands: Commands| {
        for (entity, mut arrow) in &mut arrows {
            arrow.age += 1;
            if arrow.age == 9 {
                despawn(&mut commands.entity(entity));
            }
        }
    };
    Game::new(move |app| {
        // The machines' entities have other numbers, and one has played before.
        for _ in 0..app.world().resource::<Machine>().0 * 7 {
            app.world_mut().spawn_empty();
            app.world_mut().spawn(Rollback).despawn();
        }
        app.rollback_component_with_copy::<Arrow>()
            .update_component_with_map_entities::<Arrow>()
            .add_systems(GgrsSchedule, (age, shoot).chain());
    })
}

#[test]
fn entities_have_the_same_keys_on_every_machine_and_inside_components() {
    for despawn in
        [|e: &mut EntityCommands| e.despawn(), |e: &mut EntityCommands| e.despawn_rollback()]
    {
        let game = archery(despawn);
        let wire = Wire::default();
        // bevy_ggrs's own checksum counts the entities of earlier matches.
        let unchecked =
            |session: SessionBuilder<_>| session.with_desync_detection_mode(DesyncDetection::Off);
        let mut peers =
            [0, 1].map(|player| game.app(player, peer_session(player, &wire, unchecked)));
        update(&mut peers, FRAMES);
        let played = Played::finish(peers);
        played.assert_clean();
        assert!(played.report.peers.iter().all(|peer| peer.rollbacks > Some(5)));
        assert_eq!(played.field(8, "entities.2.Arrow.archer").as_deref(), Some("\"0\""));
        assert_eq!(played.field(16, "entities.2.ChildOf").as_deref(), Some("\"0\""));
        assert_eq!(played.field(17, "entities.2"), None);

        let (played, logged) = game.sync_test();
        assert_eq!((played.report.desync, logged), (None, None));
    }
}

#[test]
fn names_that_differ_by_machine_are_shown_and_not_compared() {
    let game = Game::nested(|app| {
        let name = Name::new(format!("seen from {}", app.world().resource::<Machine>().0));
        app.world_mut().spawn((Rollback, name, Gold(7)));
    });
    let played = game.play();
    played.assert_clean();
    assert_eq!(played.field(5, "entities.0.Name").as_deref(), Some("\"seen from 0\""));
}

#[test]
fn an_entity_that_starts_disabled_is_recorded() {
    let game = Game::new(|app| {
        let gold = Gold(app.world().resource::<Machine>().0 as u32);
        app.world_mut().spawn((Rollback, gold)).insert(bevy::ecs::entity_disabling::Disabled);
    });
    let played = game.play();
    assert_eq!((played.desync().tick.0, &*path(played.desync())), (0, "entities.0.Gold"));
}

#[derive(States, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Phase {
    #[default]
    Truce,
    War,
}

/// Bevy's `State` has no `Clone`.
struct PhaseStrategy;

impl Strategy for PhaseStrategy {
    type Target = State<Phase>;
    type Stored = Phase;

    fn store(state: &State<Phase>) -> Phase {
        *state.get()
    }

    fn load(phase: &Phase) -> State<Phase> {
        State::new(*phase)
    }
}

fn declare_war(inputs: Res<PlayerInputs<Config>>, mut next: ResMut<NextState<Phase>>) {
    next.set(if inputs[0].0 + inputs[1].0 > 1 { Phase::War } else { Phase::Truce });
}

fn with_phases(app: &mut App) -> &mut App {
    let plunder = |mut purses: Query<&mut Gold>| purses.iter_mut().for_each(|mut gold| gold.0 += 1);
    app.add_plugins((StatesPlugin, ResourceSnapshotPlugin::<PhaseStrategy>::default()))
        .init_state::<Phase>()
        .register_type_mutable_state::<Phase>()
        .rollback_resource_with_clone::<NextState<Phase>>()
        .add_systems(
            GgrsSchedule,
            (plunder.run_if(in_state(Phase::War)), declare_war).chain().after(Walk),
        )
}

#[test]
fn a_state_that_changes_in_the_step_is_clean_and_one_that_changes_outside_is_named() {
    let transition = |world: &mut World| world.run_schedule(StateTransition);
    let inside = Game::new(move |app| {
        with_phases(app).add_systems(GgrsSchedule, transition.after(declare_war));
    });
    let played = inside.play();
    played.assert_clean();
    let phase = |tick| played.field(tick, r#"resources["State<Phase>"]"#).unwrap();
    assert_eq!([phase(5), phase(20)], ["Truce", "War"]);

    let played = Game::new(|app| _ = with_phases(app)).play();
    assert_eq!(played.desync().kind, DesyncKind::OutsideStep, "{}", played.desync());
    assert!(played.desync().to_string().contains("State<Phase>"), "{}", played.desync());
}

#[test]
fn a_transform_that_only_shows_the_state_is_recorded_and_not_compared() {
    let smooth = |machine: Res<Machine>, mut all: Query<&mut Transform>| {
        all.iter_mut().for_each(|mut transform| transform.translation.z = 1.0 + machine.0 as f32);
    };
    let game = Game::new(move |app| {
        let policy = bevy::ecs::schedule::ScheduleCleanupPolicy::RemoveSystemsOnly;
        app.add_systems(Update, smooth).remove_systems_in_set(GgrsSchedule, Walk, policy).unwrap();
    });
    let played = game.play();
    played.assert_clean();
    assert_eq!(played.field(9, "entities.0.Transform.translation.z").as_deref(), Some("1.0"));
}

#[test]
#[should_panic = "Error when initializing schedule GgrsSchedule"]
fn an_ambiguous_order_is_still_refused() {
    let also_moves = |_: Query<&mut Transform>| {};
    Game::new(move |app| _ = app.add_systems(GgrsSchedule, also_moves)).play();
}

#[test]
fn a_system_in_advance_world_itself_is_a_part_of_the_step() {
    let earn = |mut purses: Query<&mut Gold>| purses.iter_mut().for_each(|mut gold| gold.0 += 1);
    let last = bevy_ggrs::AdvanceWorldSystems::Last;
    let game = Game::new(move |app| {
        _ = app.add_systems(bevy_ggrs::AdvanceWorld, earn.in_set(last.clone()))
    });
    let (played, logged) = game.sync_test();
    assert_eq!((played.field(9, "entities.0.Gold").as_deref(), logged), (Some("9"), None));
}

#[test]
fn a_marker_that_no_step_uses_is_recorded_for_the_viewer() {
    #[derive(Component)]
    struct Ball;

    let played = Game::new(|app| {
        app.add_systems(PostStartup, |mut commands: Commands| _ = commands.spawn((Rollback, Ball)));
    })
    .play();
    played.assert_clean();
    assert!(played.unseen(Blindness::Ignored).contains(&"entities[].Ball"), "{}", played.report);
}
