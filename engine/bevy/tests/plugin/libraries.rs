//! A game with a physics library, whose solver runs in a schedule within a schedule.

use super::*;

mod physics {
    use std::time::Instant;

    use super::*;

    #[derive(Component, Reflect, Clone, Copy, Default)]
    pub(super) struct Position(pub(super) Vec2);

    #[derive(Component, Reflect, Clone, Copy, Default)]
    pub(super) struct LinearVelocity(pub(super) Vec2);

    /// The solver starts from its last answer.
    #[derive(Resource, Clone, Default)]
    pub(super) struct ContactGraph(f32);

    #[derive(Resource, Reflect, Default)]
    struct SolverDiagnostics(Duration);

    #[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Substep;

    fn integrate(
        mut contacts: ResMut<ContactGraph>,
        mut diagnostics: ResMut<SolverDiagnostics>,
        mut bodies: Query<(&mut Position, &LinearVelocity)>,
    ) {
        let began = Instant::now();
        contacts.0 += 1e-4 * bodies.iter().map(|(_, velocity)| velocity.0.x).sum::<f32>();
        for (mut position, velocity) in &mut bodies {
            position.0 += velocity.0 + contacts.0; // integrate
        }
        diagnostics.0 += began.elapsed();
    }

    pub(super) fn plugin(app: &mut App) {
        let solve = |world: &mut World| (0..3).for_each(|_| world.run_schedule(Substep));
        app.init_resource::<ContactGraph>()
            .init_resource::<SolverDiagnostics>()
            .add_systems(Inner, solve.after(steer))
            .add_systems(Substep, integrate);
    }
}

use physics::{ContactGraph, LinearVelocity, Position};

fn steer(inputs: Res<PlayerInputs<Config>>, mut heroes: Query<(&Hero, &mut LinearVelocity)>) {
    heroes.iter_mut().for_each(|(hero, mut velocity)| velocity.0.x = inputs[hero.0].0.into());
}

fn with_physics(more: fn(&mut App)) -> Game {
    let game = Game::nested(move |app| {
        app.add_plugins(physics::plugin)
            .register_required_components::<Hero, Position>()
            .register_required_components::<Hero, LinearVelocity>()
            .rollback_component_with_copy::<Position>()
            .rollback_component_with_copy::<LinearVelocity>()
            .add_systems(Inner, steer);
        more(app);
    });
    game.plugin(|plugin| plugin.library(concat!(module_path!(), "::physics")))
}

#[test]
fn a_sound_game_is_clean_with_one_line_in_each_machines_log() {
    let game = with_physics(|app| _ = app.rollback_resource_with_clone::<ContactGraph>());
    let log = log_of(|| {
        let played = game.play();
        played.assert_clean();
        assert!(played.unseen(Blindness::Ignored).iter().any(|it| it.starts_with("ContactGraph")));
        assert_ne!(played.field(40, "entities.0.Position.x").unwrap(), "0.0");
    });
    assert_eq!(log.lines().filter(|line| line.contains("retick")).count(), 2, "{log}");
    assert_eq!(game.sync_test().1, None);
}

#[test]
fn contacts_that_are_not_rolled_back_are_named_and_rounding_is_not() {
    for desync in assert_both_name(&with_physics(|_| {}), "integrate", Clue::NotRestored) {
        assert_eq!(desync.clues, [Clue::NotRestored]);
        assert!(desync.to_string().contains("no load restores them: ContactGraph"), "{desync}");
    }
}
