//! The least of games: each player walks along a line.

use retick::{Hints, Networked, PlayerId, Simulation, Step};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Walk<const VERSION: u32 = 1> {
    /// Stands for a map.
    pub(crate) scenery: Vec<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Road {
    pub(crate) players: Vec<Walker>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Walker {
    pub(crate) id: PlayerId,
    pub(crate) steps: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Move {
    #[default]
    Stand,
    Stride,
    /// Panics the step.
    Trip,
}

impl Road {
    pub(crate) fn steps(&self, player: PlayerId) -> u32 {
        self.players.iter().find(|walker| walker.id == player).map_or(0, |walker| walker.steps)
    }
}

impl<const VERSION: u32> Simulation for Walk<VERSION> {
    const ID: &'static str = "walk";
    const VERSION: u32 = VERSION;

    type State = Road;
    type Input = Move;
    type Event = ();

    fn start(&self) -> Road {
        Road::default()
    }

    fn step(&self, road: &mut Road, step: &mut Step<'_, Self>) {
        let commands = step.commands();
        road.players.retain(|walker| !commands.leaves.contains(&walker.id));
        road.players.extend(commands.joins.iter().map(|&id| Walker { id, steps: 0 }));
        for walker in &mut road.players {
            for command in commands.of(walker.id) {
                match command.input {
                    Move::Stand => {}
                    Move::Stride => walker.steps += 1,
                    Move::Trip => panic!("a walker tripped"),
                }
            }
        }
    }

    fn hints() -> Hints {
        Hints::new().entities("players")
    }
}

impl<const VERSION: u32> Networked for Walk<VERSION> {
    /// So that a walker's steps count the inputs that really arrived.
    fn repeat(&self, _: &Move) -> Move {
        Move::Stand
    }
}
