//! Healing sits in the branch that only the server runs, so the client never predicts it.
//! The fix: run it for every player that this machine simulates.

use retick::{Entity, Hints, Networked, PlayerId, Simulation, Step, Tick};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Camp(Build);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Party {
    heroes: Vec<Hero>,
    clock: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Hero {
    id: PlayerId,
    health: u32,
}

impl Networked for Camp {}

impl Simulation for Camp {
    const ID: &'static str = "camp";
    const VERSION: u32 = 1;
    type State = Party;
    type Input = u8;
    type Event = ();

    fn start(&self) -> Party {
        Party::default()
    }

    fn step(&self, party: &mut Party, step: &mut Step<'_, Self>) {
        party.heroes.extend(step.commands().joins.iter().map(|&id| Hero { id, health: 50 }));
        party.clock += 1;
        if step.tick() == Tick(200) && (self.0 == Build::Fixed || step.simulates(Entity::World)) {
            party.heroes.iter_mut().for_each(|hero| hero.health += 10);
        }
    }

    fn hints() -> Hints {
        Hints::new().entities("heroes")
    }
}

#[test]
fn a_rule_that_only_the_server_runs_is_a_suspect_in_the_files() {
    let case = hunt(|build| play(lab(Camp(build))));
    case.is(Kind::Unexplained, 200, "heroes[0].health").blames(&[]).clues(&[]);
}

#[test]
fn the_code_names_the_line_that_the_client_skips() {
    let case = diagnose(simulation::<Camp>, |build| play(lab(Camp(build))));
    case.is_acquitted(200, "hero.health += 10");
}
