//! A boss drops the first item of a hash set, so the server's match cannot be played again.
//! The fix: take the least.

use std::collections::HashSet;

use retick::{Entity, Networked, Simulation, Step, Tick};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Raid(Build);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Lair {
    loot: Option<u32>,
}

impl Networked for Raid {}

impl Simulation for Raid {
    const ID: &'static str = "raid";
    const VERSION: u32 = 1;
    type State = Lair;
    type Input = u8;
    type Event = ();

    fn start(&self) -> Lair {
        Lair::default()
    }

    fn step(&self, lair: &mut Lair, step: &mut Step<'_, Self>) {
        if step.tick() == Tick(150) && step.simulates(Entity::World) {
            // So many that no run draws the recorded one again by chance.
            let mut hoard = (0..10_000).collect::<HashSet<u32>>().into_iter();
            lair.loot = if self.0 == Build::Buggy { hoard.next() } else { hoard.min() };
        }
    }
}

#[test]
fn the_files_cannot_show_it() {
    assert_eq!(hunt(|build| play(lab(Raid(build)))).report.desync, None);
}

#[test]
fn a_step_that_gives_another_result_each_time_is_unrepeatable() {
    let case = diagnose(simulation::<Raid>, |build| play(lab(Raid(build))));
    case.is(Kind::Unrepeatable, 150, "loot").blames(&[]).at("lair.loot =");
}
