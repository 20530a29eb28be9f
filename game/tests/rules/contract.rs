//! What the engine relies on, besides the step.

use retick::math::{Circle, Rng};
use retick::schema::Schema;
use retick::sim::Blend;
use retick::{Networked, Simulation};
use serde_json::Value;
use shrine::Bot;

use super::*;

fn schema() -> Schema {
    Schema::of::<State>(&Shrine::hints()).unwrap()
}

#[test]
fn the_step_blends_exactly_as_a_screen_does() {
    let mut range = Range::with(|game| game.map.boulders.push(at(2, 0)));
    let from = range.state().clone();
    range.hold(
        19,
        &[(BLUE, Input { aim: Angle::from_degrees(250), ..RIGHT }), (ORANGE, SHIELD_LEFT)],
    );
    let (to, schema, fraction) = (range.state(), schema(), Fx::ratio(77, 256));
    let [flat_from, flat_to] = [&from, to].map(|state| schema.flatten(state).unwrap());
    let drawn: State = schema.restore(&schema.blend(&flat_from, &flat_to, fraction)).unwrap();
    assert_ne!(drawn.boulders, from.boulders);
    assert_eq!(drawn.boulders[0], from.boulders[0].blend(&to.boulders[0], fraction));
    for (index, player) in drawn.players.iter().enumerate() {
        assert_eq!(*player, from.players[index].blend(&to.players[index], fraction));
    }
}

#[test]
fn the_scene_words_every_kind_of_event() {
    let events = Schema::of::<<Shrine as Simulation>::Event>(&retick::Hints::new()).unwrap();
    let scene = Range::with(|_| {}).runner.game().scene().unwrap();
    scene.check_events(&events).unwrap();
    let worded = events.variants().filter(|kind| scene.event_style(kind).is_some());
    assert_eq!((worded.count(), events.variants().count()), (10, 10));
}

#[test]
fn the_scene_draws_every_entity_under_the_name_that_the_step_uses() {
    let mut range = Range::with(|game| {
        game.map.boulders.push(at(0, 5));
        game.map.shrines.push(at(10, 0));
    });
    range.hold(120, &[]);
    range.step(&[(BLUE, FIRE_RIGHT), (ORANGE, SHIELD_LEFT)]);
    let (state, schema) = (range.state(), schema());
    let (scene, flat) = (range.runner.game().scene().unwrap(), schema.flatten(state).unwrap());
    let sprites = scene.sprites(&schema, &flat);
    let [shrine, boulder, blue, orange, bullet] = &sprites[..] else { panic!("{sprites:?}") };
    assert_eq!(shrine.entity, Some(state.shrines[0].entity()));
    assert_eq!(boulder.entity, Some(state.boulders[0].entity()));
    assert_eq!((shrine.color, bullet.color), (orange.color, blue.color));
    assert_ne!(blue.color, orange.color);
    assert_eq!((shrine.bars.len(), blue.bars.len(), blue.arcs.len()), (1, 1, 0));
    assert_eq!(orange.arcs[0].width, 120f64.to_radians());
    assert_eq!((orange.label.as_deref(), orange.center), (Some("1"), [10.0, 0.0]));
    assert_eq!(scene.readout_fields().filter(|(_, field)| schema.has_field(field)).count(), 3);
}

#[test]
fn a_repeat_drops_the_shot_and_a_merge_keeps_it_with_its_aim() {
    let game = Shrine::new(2, 60, Favor::Shooter);
    let all = Input { fire: true, down: true, ..SHIELD_LEFT };
    assert_eq!(game.repeat(&all), Input { fire: false, ..all });
    assert_eq!(
        game.merge(&FIRE_LEFT, &Input { shield: true, ..DOWN }),
        Input { down: true, ..FIRE_LEFT }
    );
    assert_eq!(game.merge(&DOWN, &FIRE_LEFT), FIRE_LEFT);
}

#[test]
fn fly_foretells_the_step_until_a_wall_or_age_stops_the_bullet() {
    for walls in [vec![], vec![wall((-9, -3), (-6, 3))]] {
        let mut range = Range::with(|game| game.map.walls = walls);
        range.step(&[(BLUE, FIRE_LEFT)]);
        let (game, state) = (range.runner.game().clone(), range.state().clone());
        let projectile = game.projectiles(&state)[0];
        assert_eq!(game.fly(&state, &projectile, -Fx::ONE), Some(Vec2::ZERO));
        for ticks in 0..200 {
            let actual = range.state().bullets.first().map(|bullet| bullet.pos);
            assert_eq!(game.fly(&state, &projectile, Fx::from_int(ticks)), actual, "{ticks} on");
            range.step(&[]);
        }
    }
}

#[test]
fn every_arena_is_fair_and_has_nothing_in_a_wall() {
    for players in 2..=64 {
        let Shrine { rules, map } = Shrine::new(players, 60, Favor::Shooter);
        assert_eq!(map.shrines.len(), 5);
        assert!(map.spawns[0].iter().all(|&spawn| map.spawns[1].contains(&-spawn)));
        let sized = |points: &[Vec2], radius| -> Vec<Circle> {
            points.iter().map(|&point| Circle::new(point, radius)).collect()
        };
        let things = [
            sized(&map.spawns.concat(), rules.player_radius),
            sized(&map.boulders, rules.boulder_radius),
            sized(&map.shrines, rules.shrine_radius),
        ]
        .concat();
        for (index, thing) in things.iter().enumerate() {
            assert!(map.is_clear(*thing, thing.center), "{players} players: {thing:?}");
            assert!(!things[..index].iter().any(|other| other.overlaps(*thing)), "{thing:?}");
        }
    }
}

/// Sets some numbers to extremes and empties some lists, as far as their types allow.
fn garble(game: &Shrine, rng: &mut Rng) -> Shrine {
    fn pointers(value: &Value, here: String, found: &mut Vec<String>) {
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, v)| pointers(v, format!("{here}/{name}"), found));
            }
            Value::Array(items) => {
                items
                    .iter()
                    .take(2)
                    .zip(0..)
                    .for_each(|(v, i)| pointers(v, format!("{here}/{i}"), found));
            }
            _ => {}
        }
        found.push(here);
    }
    let extremes = [0, 1, -1, 65_535, i32::MAX.into(), i32::MIN.into(), i64::from(u32::MAX)];
    let mut json = serde_json::to_value(game).unwrap();
    let mut places = Vec::new();
    pointers(&json, String::new(), &mut places);
    for _ in 0..rng.below(60) {
        let mut changed = json.clone();
        let Some(value) = changed.pointer_mut(&places[rng.below(places.len() as u32) as usize])
        else {
            continue;
        };
        *value = match value {
            Value::Array(_) => Value::Array(Vec::new()),
            _ => extremes[rng.below(extremes.len() as u32) as usize].into(),
        };
        if serde_json::from_value::<Shrine>(changed.clone()).is_ok() {
            json = changed;
        }
    }
    serde_json::from_value(json).unwrap()
}

#[test]
fn no_stored_rules_or_map_panic_a_step() {
    let standard = Shrine::new(4, 10, Favor::Defender);
    let players = [0, 1, 2, 3].map(PlayerId::new);
    let mut shots = 0;
    for seed in 0..200 {
        // Shown only if the test fails.
        println!("seed {seed}");
        let mut rng = Rng::new(seed);
        let game = garble(&standard, &mut rng);
        let mut range = Range::with(|slot| *slot = game.clone());
        range.change_players(&[], &players);
        let mut bot = Bot::new(&game, seed);
        assert!(game.scene().is_some());
        for _ in 0..60 {
            let incoming = game.projectiles(range.state());
            let mut inputs = players.map(|player| {
                let [up, down, left, right, fire, shield] = [(); 6].map(|()| rng.chance(Fx::HALF));
                (player, Input { up, down, left, right, aim: rng.angle(), fire, shield })
            });
            inputs[0].1 = bot.act(&game, range.state(), BLUE, &incoming);
            range.view = Some(ViewTime::between(
                range.runner.current_tick() - 2,
                range.runner.current_tick(),
                99,
            ));
            range.step(&inputs);
            game.also_predict(range.state(), BLUE);
            incoming.first().and_then(|shot| game.fly(range.state(), shot, Fx::MAX));
        }
        shots += range.shots_fired();
    }
    assert!(shots > 1000, "only {shots} shots");
}
