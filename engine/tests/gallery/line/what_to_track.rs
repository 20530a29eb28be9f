//! A report with no line names a field to wrap in `Tracked`. It must be one that the game declares.

use retick::Tracked;
use retick::math::{Fx, Vec2};

use crate::harness::*;

const IN_THE_STATE: u8 = 0;
const IN_A_VECTOR: u8 = 1;
const IN_A_VARIANT: u8 = 2;
const BESIDE_OTHER_FIELDS: u8 = 3;
const IN_A_TRACKED_VECTOR: u8 = 4;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Race<const BUG: u8> {
    lap: u32,
    karts: Vec<Kart>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Kart {
    pos: Vec2,
    speed: Tracked<Vec2>,
    boost: Boost,
    driver: Driver,
}

#[derive(Clone, Serialize, Deserialize)]
enum Boost {
    Charging(u32),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Driver {
    x: u32,
    fatigue: u32,
}

impl<const BUG: u8> Game for Race<BUG> {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let (pos, speed, boost) = (Vec2::ZERO, Vec2::ZERO.into(), Boost::Charging(0));
        self.karts.resize(3, Kart { pos, speed, boost, driver: Driver::default() });
        let kart = &mut self.karts[1];
        match (on.has_bug && on.slot == 1 && on.tick == 120).then_some(BUG) {
            Some(IN_THE_STATE) => self.lap += 1,
            Some(IN_A_VECTOR) => kart.pos.y += Fx::ONE,
            Some(IN_A_VARIANT) => kart.boost = Boost::Charging(1),
            Some(BESIDE_OTHER_FIELDS) => kart.driver.x += 1,
            Some(IN_A_TRACKED_VECTOR) => kart.speed.y += Fx::ONE,
            _ => {}
        }
    }
}

fn case<const BUG: u8>() -> Case {
    hunt(|build| Lockstep::TWO.play::<Race<BUG>>(build))
}

#[test]
fn a_field_of_the_games_own_struct_is_named_itself() {
    case::<IN_THE_STATE>().says("change `lap: T` in the state to `lap: Tracked<T>`");
    case::<BESIDE_OTHER_FIELDS>().says("change `x: T` in karts[].driver to `x: Tracked<T>`");
}

#[test]
fn a_coordinate_or_a_variant_is_tracked_by_the_field_that_holds_it() {
    case::<IN_A_VECTOR>().says("change `pos: T` in karts[] to `pos: Tracked<T>`");
    case::<IN_A_VARIANT>().says("change `boost: T` in karts[] to `boost: Tracked<T>`");
}

#[test]
fn a_tracked_vector_gives_the_line_of_its_coordinate() {
    case::<IN_A_TRACKED_VECTOR>().at("kart.speed.y +=").never_says("Tracked<T>");
}
