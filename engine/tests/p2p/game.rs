//! A game in which every input, and the order of all, shows in the state.

use retick::lab::{Lab, Scenario};
use retick::math::Rng;
use retick::sim::Frame;
use retick::{Hints, Networked, PlayerId, Simulation, Step};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Rowers;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct River {
    pub(crate) boats: Vec<Boat>,
    pub(crate) wake: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Boat {
    pub(crate) id: PlayerId,
    pub(crate) x: i32,
    pub(crate) splashes: u32,
}

/// Not `Copy`, and not of one size, as ggrs would want it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stroke {
    pub(crate) pull: i8,
    pub(crate) splash: bool,
    pub(crate) shout: String,
}

impl Stroke {
    pub(crate) fn pull(pull: i8) -> Self {
        Self { pull, ..Self::default() }
    }
}

impl Simulation for Rowers {
    const ID: &'static str = "rowers";
    const VERSION: u32 = 1;

    type State = River;
    type Input = Stroke;
    type Event = ();

    fn start(&self) -> River {
        River::default()
    }

    fn step(&self, river: &mut River, step: &mut Step<'_, Self>) {
        let commands = step.commands();
        river.boats.retain(|boat| !commands.leaves.contains(&boat.id));
        river.boats.extend(commands.joins.iter().map(|&id| Boat { id, x: 0, splashes: 0 }));
        for command in &commands.inputs {
            let boat = river.boats.iter_mut().find(|boat| boat.id == command.player).unwrap();
            boat.x += i32::from(command.input.pull);
            if let Some(shot) = command.shot().filter(|_| command.input.splash) {
                boat.splashes += 1;
                step.emit(shot, 0, ());
            }
            let mark = boat.x.unsigned_abs() + command.input.shout.len() as u32;
            river.wake = river.wake.wrapping_mul(31).wrapping_add(mark);
        }
    }

    fn hints() -> Hints {
        Hints::new().entities("boats")
    }
}

impl Networked for Rowers {}

/// Players who change their stroke about every sixth tick.
pub(crate) fn lab(scenario: &Scenario) -> Lab<'static, Rowers> {
    let seed = scenario.seed();
    Lab::new(Rowers, scenario, move |_, player| {
        let (mut rng, mut stroke) = (Rng::keyed(seed, &[player.slot().into()]), Stroke::default());
        move |_: &Rowers, _: &Frame<Rowers>| {
            if rng.below(6) == 0 {
                let (pull, shout) = (rng.below(7) as i8 - 3, "row".repeat(rng.below(3) as usize));
                stroke = Stroke { pull, splash: rng.below(3) == 0, shout };
            }
            stroke.clone()
        }
    })
}
