//! A tracked value gives the line inside a system, of which Bevy knows only the last write.

use bevy_retick::Tracked;
use retick::internal::analysis::{Author, Part};
use retick::math::Rng;
use serde::Serialize;

use super::bugs::highlight_own;
use super::*;

/// What the second machine does on tick 40.
#[derive(Resource, Clone, Copy, PartialEq)]
enum Bug {
    Fixed,
    ExtraRoll,
    MissingDraw,
    OtherOrder,
    OnAnotherThread,
    OtherValue,
}

#[derive(Resource, Serialize, Clone)]
struct Dice {
    own: Tracked<u32>,
    engines: Rng,
    weather: [u32; 2],
}

fn roll(dice: &mut u32) {
    *dice = dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
}

fn fight(
    bug: Res<Bug>,
    machine: Res<Machine>,
    frame: Res<RollbackFrameCount>,
    mut dice: ResMut<Dice>,
) {
    let strikes = |it: Bug| *bug == it && machine.0 == 1 && frame.0 == 40;
    for unit in 0..20 {
        roll(&mut dice.own);
        if strikes(Bug::ExtraRoll) && unit == 7 {
            roll(&mut dice.own); // the marker
        }
        if !(strikes(Bug::MissingDraw) && unit == 7) {
            dice.engines.next_u32(); // the damage
        }
    }
    if strikes(Bug::OnAnotherThread) {
        let own = &mut dice.own;
        std::thread::scope(|threads| _ = threads.spawn(move || roll(own)));
    }
    for turn in 0..2 {
        match turn == u32::from(strikes(Bug::OtherOrder)) {
            true => dice.weather[0] = dice.engines.next_u32(),
            false => dice.weather[1] = dice.engines.next_u32(),
        }
    }
    roll(&mut dice.own); // the last write
}

fn fought(bug: Bug) -> Played {
    let game = Game::new(move |app| {
        app.insert_resource(bug)
            .insert_resource(Dice { own: 1.into(), engines: Rng::new(1), weather: [0; 2] })
            .rollback_resource_with_clone::<Dice>()
            .add_systems(GgrsSchedule, fight);
    });
    game.plugin(Plugin::with_serde::<Dice>).play()
}

/// Asserts that the desync is on tick 40, in `system`, and on the line that holds `code`.
#[track_caller]
fn author_at(played: &Played, system: &str, code: &str) -> Author {
    let desync = played.desync();
    let author = desync.trace.author.clone().unwrap_or_else(|| panic!("{}", played.report));
    let line = include_str!("tracked.rs").lines().position(|line| line.contains(code));
    let place = (desync.tick.0, author.place.label.as_deref(), author.place.line);
    assert_eq!(place, (40, Some(system), line.map(|line| line as u32 + 1)), "{}", played.report);
    author
}

#[test]
fn an_extra_roll_is_placed_at_its_call() {
    let played = fought(Bug::ExtraRoll);
    assert_eq!(author_at(&played, "fight", "// the marker").only_in.as_deref(), Some("peer1"));
    assert_eq!(path(played.desync()), "resources.Dice.own");
    fought(Bug::Fixed).assert_clean();
}

#[test]
fn the_engines_generator_names_a_missing_draw_and_draws_in_another_order() {
    let missing = author_at(&fought(Bug::MissingDraw), "fight", "// the damage");
    assert_eq!(missing.only_in.as_deref(), Some("peer0"));
    let swapped = author_at(&fought(Bug::OtherOrder), "fight", "dice.weather[0] =");
    assert_eq!(swapped.other_place.and_then(|it| it.line), swapped.place.line.map(|it| it + 1));
}

#[test]
fn accesses_on_another_thread_leave_the_line_that_bevy_knows() {
    let author = author_at(&fought(Bug::OnAnotherThread), "fight", "// the last write");
    assert_eq!(author.part, Part::FirstToDiffer);
}

#[derive(Component, Reflect, Serialize, Clone, Default)]
#[reflect(opaque, Serialize)]
struct Skill {
    points: Tracked<u32>,
}

fn train(
    bug: Res<Bug>,
    machine: Res<Machine>,
    frame: Res<RollbackFrameCount>,
    mut heroes: Query<(&Hero, &mut Skill)>,
) {
    let strikes = *bug == Bug::OtherValue && machine.0 == 1 && frame.0 == 40;
    for (hero, mut skill) in &mut heroes {
        match hero.0 {
            0 => *skill.points += 1,
            _ => *skill.points += 2,
        }
        *skill.points += 10 + u32::from(strikes); // the lesson
        *skill.points += 100; // the exam
    }
}

fn with_skills(app: &mut App, bug: Bug) -> &mut App {
    app.insert_resource(bug)
        .register_required_components::<Hero, Skill>()
        .rollback_component_with_clone::<Skill>()
        .add_systems(GgrsSchedule, train)
}

#[test]
fn a_reflected_component_names_the_access_that_left_another_value() {
    let trained = |bug: Bug| Game::new(move |app| _ = with_skills(app, bug)).play();
    author_at(&trained(Bug::OtherValue), "train", "// the lesson");
    trained(Bug::Fixed).assert_clean();
}

#[test]
fn a_query_in_another_order_does_not_make_an_innocent_access_the_line() {
    let game = Game::new(|app| {
        with_skills(app, Bug::OtherValue).add_systems(PostStartup, highlight_own);
    });
    let played = game.play();
    author_at(&played, "train", "// the exam");
    assert!(played.desync().clues.contains(&Clue::ItemOrder), "{}", played.report);
}
