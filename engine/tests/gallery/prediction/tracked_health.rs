//! Only the server heals, and health is tracked. The server also accesses the health of heroes whom
//! a client does not predict. The fix: heal every hero that this machine simulates.

use retick::lab::Lab;
use retick::sim::Frame;
use retick::{Entity, Hints, Networked, PlayerId, Simulation, Step, Tick, Tracked};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Inn {
    build: Build,
    /// Whether other lines change every hero's health on every tick.
    is_busy: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Guests {
    heroes: Vec<Hero>,
    night: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Hero {
    id: PlayerId,
    health: Tracked<u32>,
}

impl Networked for Inn {}

impl Simulation for Inn {
    const ID: &'static str = "inn";
    const VERSION: u32 = 1;
    type State = Guests;
    type Input = u8;
    type Event = ();

    fn start(&self) -> Guests {
        Guests::default()
    }

    fn step(&self, guests: &mut Guests, step: &mut Step<'_, Self>) {
        let joiners = step.commands().joins.iter();
        guests.heroes.extend(joiners.map(|&id| Hero { id, health: Tracked::default() }));
        guests.night += 1;
        let heals = self.build == Build::Fixed || step.simulates(Entity::World);
        for hero in guests.heroes.iter_mut().filter(|it| step.simulates(Entity::Player(it.id))) {
            if self.is_busy {
                *hero.health += 2;
            }
            if heals && step.tick() == Tick(200) {
                *hero.health += 10;
            }
            if self.is_busy {
                *hero.health -= 1;
            }
        }
    }

    fn hints() -> Hints {
        Hints::new().entities("heroes")
    }
}

fn case(players: u8, is_busy: bool) -> Case {
    let scenario = format!("players = {players}\nseconds = 10\nrtt = 100").parse().unwrap();
    let lab =
        |build| Lab::new(Inn { build, is_busy }, &scenario, |_, _| |_: &Inn, _: &Frame<Inn>| 1);
    let case = hunt(|build| play(lab(build)));
    assert_eq!((case.desync().kind, case.desync().tick), (Kind::Unexplained, Tick(200)));
    case
}

#[test]
fn the_files_name_the_line_if_the_client_predicts_all_that_has_the_field() {
    case(1, true).at("*hero.health += 10").says("only server came");
}

#[test]
fn and_among_other_players_if_it_is_the_only_line() {
    case(2, false).at("*hero.health += 10").says("only server came");
}

#[test]
fn the_servers_accesses_to_other_players_are_never_named() {
    assert_eq!(case(2, true).desync().trace.place(), None);
}
