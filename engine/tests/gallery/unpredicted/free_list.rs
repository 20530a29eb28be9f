//! An arena hands out the slot that was freed last, but rebuilds its free list in order when it is
//! loaded. The fix: always hand out the lowest free slot.

use retick::{Entity, Networked, Simulation, Step};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Swarm(Build);

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<bool>", into = "Vec<bool>")]
struct Arena {
    is_taken: Vec<bool>,
    free: Vec<usize>,
}

impl From<Vec<bool>> for Arena {
    fn from(is_taken: Vec<bool>) -> Self {
        Self { free: (0..is_taken.len()).rev().filter(|&slot| !is_taken[slot]).collect(), is_taken }
    }
}

impl From<Arena> for Vec<bool> {
    fn from(arena: Arena) -> Self {
        arena.is_taken
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Nest {
    newest: usize,
    drones: Arena,
}

impl Networked for Swarm {}

impl Simulation for Swarm {
    const ID: &'static str = "swarm";
    const VERSION: u32 = 1;
    type State = Nest;
    type Input = u8;
    type Event = ();

    fn start(&self) -> Nest {
        Nest { newest: 0, drones: vec![true; 4].into() }
    }

    fn step(&self, nest: &mut Nest, step: &mut Step<'_, Self>) {
        let Nest { newest, drones } = nest;
        match step.tick().0 {
            _ if !step.simulates(Entity::World) => {}
            tick @ (101 | 103) => {
                drones.is_taken[tick as usize - 100] = false;
                drones.free.push(tick as usize - 100);
            }
            160 => {
                if self.0 == Build::Fixed {
                    drones.free.sort_by(|a, b| b.cmp(a));
                }
                *newest = drones.free.pop().unwrap();
                drones.is_taken[*newest] = true;
            }
            _ => {}
        }
    }
}

#[test]
fn an_order_that_saving_loses_is_unsaved_state() {
    let case = diagnose(simulation::<Swarm>, |build| play(lab(Swarm(build))));
    case.is(Kind::Unsaved, 160, "newest").blames(&[]).at("free.pop()");
}
