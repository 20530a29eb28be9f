//! Which types are recorded, and how their values read.

use std::collections::{BTreeMap, HashMap, HashSet};

use retick::Hints;
use serde::Serialize;

use super::*;

#[derive(Reflect, Serialize, Clone)]
enum Order {
    Wait,
    Go(f32, f32),
    Guard { ward: Option<u8> },
    Then(#[reflect(ignore)] Vec<Order>),
}

#[derive(Component, Reflect, Clone)]
struct Kit {
    orders: Vec<Order>,
    stock: HashMap<String, i8>,
    keys: HashSet<u16>,
    friends: HashMap<Entity, u128>,
    cooldown: Timer,
    pair: (char, [Vec2; 2]),
    sparks: u32,
}

fn orders() -> Vec<Order> {
    let then = Order::Then(vec![Order::Then(vec![Order::Wait])]);
    vec![Order::Wait, Order::Go(1.0, -2.0), Order::Guard { ward: Some(3) }, then]
}

fn equip(heroes: Query<Entity, With<Hero>>, mut commands: Commands) {
    for hero in &heroes {
        commands.entity(hero).insert(Kit {
            orders: orders(),
            stock: (0..9).map(|n| (format!("item{n}"), -n)).collect(),
            keys: (0..20).collect(),
            friends: heroes.iter().map(|friend| (friend, u128::MAX)).collect(),
            cooldown: Timer::from_seconds(2.0, TimerMode::Repeating),
            pair: ('é', [Vec2::X, Vec2::Y]),
            sparks: 0,
        });
    }
}

fn use_kit(time: Res<Time>, mut kits: Query<&mut Kit>) {
    for mut kit in &mut kits {
        kit.cooldown.tick(time.delta());
        // A new map has a new order.
        kit.stock = kit.stock.drain().collect();
    }
}

fn with_kits(app: &mut App) -> &mut App {
    app.rollback_component_with_clone::<Kit>()
        .add_systems(PostStartup, equip)
        .add_systems(GgrsSchedule, use_kit)
}

#[test]
fn reflected_values_read_like_the_game_whatever_the_order_of_their_maps() {
    let played = Game::new(|app| _ = with_kits(app)).play();
    played.assert_clean();
    let field = |path: &str| played.field(60, &format!("entities.1.Kit.{path}")).unwrap();
    assert_eq!(field("orders[0]"), "Wait");
    assert_eq!(field("orders[1].Go[1]"), "-2.0");
    assert_eq!(field("orders[2].Guard.ward"), "3");
    assert_eq!(field("stock.item8"), "-8");
    assert_eq!(field("friends.0"), u128::MAX.to_string());
    assert_eq!(field("cooldown.stopwatch.elapsed.secs"), "1");
    assert_eq!(field("pair[1][1].y"), "1.0");
}

#[derive(Resource, Serialize, Clone)]
struct Ledger {
    orders: Vec<Order>,
    seen: HashSet<u16>,
    debts: BTreeMap<u8, i64>,
    #[serde(skip)]
    step: i64,
}

fn with_ledger(step: fn(usize) -> i64) -> Game {
    Game::new(move |app| {
        let step = step(app.world().resource::<Machine>().0);
        let lend = |mut ledger: ResMut<Ledger>| *ledger.debts.entry(4).or_default() -= ledger.step;
        app.insert_resource(Ledger {
            orders: orders(),
            seen: (0..20).collect(),
            debts: default(),
            step,
        })
        .rollback_resource_with_clone::<Ledger>()
        .add_systems(GgrsSchedule, lend);
    })
}

#[test]
fn a_type_without_reflection_is_recorded_through_serde() {
    assert_eq!(with_ledger(|_| 1).play().field(9, "resources.Ledger"), None);

    let played = with_ledger(|_| 1).plugin(Plugin::with_serde::<Ledger>).play();
    played.assert_clean();
    assert_eq!(played.field(9, "resources.Ledger.debts.4").as_deref(), Some("-9"));
    assert_eq!(
        played.field(9, "resources.Ledger.orders[3].Then[0].Then[0]").as_deref(),
        Some("Wait")
    );

    let differing = with_ledger(|machine| machine as i64).plugin(Plugin::with_serde::<Ledger>);
    assert_eq!(differing.play().desync().fields[0].path.to_string(), "resources.Ledger.debts.4");
}

fn sparkle(machine: Res<Machine>, mut kits: Query<&mut Kit>) {
    kits.iter_mut().for_each(|mut kit| kit.sparks += 1 + machine.0 as u32);
}

#[test]
fn a_type_can_be_left_out_and_a_type_or_a_field_can_be_cosmetic() {
    let game =
        || Game::new(|app| _ = with_kits(app).add_systems(GgrsSchedule, sparkle.after(use_kit)));
    let sparks = "entities.0.Kit.sparks";
    assert_eq!(game().play().desync().fields[0].path.to_string(), sparks);
    type Remedy = fn(Plugin) -> Plugin;
    let remedies: [(Remedy, _); 3] = [
        (Plugin::without::<Kit>, None),
        (Plugin::cosmetic::<Kit>, Some("9")),
        (|plugin| plugin.hints(Hints::new().cosmetic("entities[].Kit.sparks")), Some("9")),
    ];
    for (remedy, shown) in remedies {
        let played = game().plugin(remedy).play();
        played.assert_clean();
        assert_eq!(played.field(9, sparks).as_deref(), shown);
    }
}

#[derive(Component, Reflect, Default)]
struct Banner(u8);

#[test]
fn a_type_that_no_step_uses_is_recorded_when_asked_for() {
    let game = || Game::new(|app| _ = app.register_required_components::<Hero, Banner>());
    assert_eq!(game().play().field(9, "entities.1.Banner"), None);
    let played = game().plugin(Plugin::with::<Banner>).play();
    assert_eq!(played.field(9, "entities.1.Banner").as_deref(), Some("0"));
}
