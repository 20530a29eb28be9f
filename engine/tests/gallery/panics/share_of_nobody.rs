//! The server shares a prize among the winners, of whom there are none.
//! The fix: a checked division.

use retick::{Entity, Networked, Simulation, Step, Tick};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Lottery(Build);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Draw {
    winners: u32,
    share: u32,
}

impl Networked for Lottery {}

impl Simulation for Lottery {
    const ID: &'static str = "lottery";
    const VERSION: u32 = 1;
    type State = Draw;
    type Input = u8;
    type Event = ();

    fn start(&self) -> Draw {
        Draw::default()
    }

    fn step(&self, draw: &mut Draw, step: &mut Step<'_, Self>) {
        if step.tick() == Tick(300) && step.simulates(Entity::World) {
            draw.share = match self.0 {
                Build::Buggy => 1000 / draw.winners,
                Build::Fixed => 1000_u32.checked_div(draw.winners).unwrap_or(0),
            };
        }
    }
}

#[test]
fn a_panic_on_the_server_has_its_tick_and_its_commands() {
    let case = hunt(|build| play(lab(Lottery(build))));
    case.is(Kind::Panic, 300, "").blames(&["server"]).clues(&[]).says("player 0");
}

#[test]
fn the_games_code_adds_the_message_and_the_line() {
    let case = diagnose(simulation::<Lottery>, |build| play(lab(Lottery(build))));
    case.is(Kind::Panic, 300, "").blames(&["server"]).says("divide by zero").at("1000 / draw");
}
