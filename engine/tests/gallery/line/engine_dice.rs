//! On the engine's own netcode, a step draws once more on its first run in the process, by a global flag.
//! The fix: keep the flag in the state.

use std::sync::atomic::{AtomicBool, Ordering};

use retick::lab::Lab;
use retick::math::Rng;
use retick::sim::Frame;
use retick::{Networked, Simulation, Step, Tick};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Storm(Build);

#[derive(Clone, Serialize, Deserialize)]
struct Sky {
    dice: Rng,
}

impl Networked for Storm {}

impl Simulation for Storm {
    const ID: &'static str = "storm";
    const VERSION: u32 = 1;
    type State = Sky;
    type Input = u8;
    type Event = ();

    fn start(&self) -> Sky {
        Sky { dice: Rng::new(1) }
    }

    fn step(&self, sky: &mut Sky, step: &mut Step<'_, Self>) {
        static HAS_STRUCK: AtomicBool = AtomicBool::new(false);
        let _wind = sky.dice.angle();
        if step.tick() == Tick(150)
            && self.0 == Build::Buggy
            && !HAS_STRUCK.swap(true, Ordering::Relaxed)
        {
            let _lightning = sky.dice.below(9);
        }
        let _rain = sky.dice.below(100);
    }
}

#[test]
fn the_engines_peers_record_their_draws() {
    let scenario = "mode = 'p2p'\nplayers = 2\nseconds = 5".parse().unwrap();
    let lab = |build| Lab::new(Storm(build), &scenario, |_, _| |_: &Storm, _: &Frame<Storm>| 0);
    let case = hunt(|build| play(lab(build)));
    assert_eq!(case.desync().tick, Tick(150));
    case.at("_lightning");
}
