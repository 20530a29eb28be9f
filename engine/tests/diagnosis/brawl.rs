//! A game whose players act on each other, and which calls neither `touch` nor `emit`.

use std::hash::{BuildHasher, RandomState};

use retick::{Entity, Hints, Networked, PlayerId, Simulation, Step};
use serde::{Deserialize, Serialize};

/// Where the step draws a number from outside its state.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Chance {
    Never,
    InDamage,
    NearAnother,
    OnJoin,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Brawl(pub(crate) Chance);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ring {
    fighters: Vec<Fighter>,
    barrels: Vec<Barrel>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Fighter {
    id: PlayerId,
    x: i32,
    bruises: u32,
    nerves: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Barrel {
    id: u32,
    x: i32,
}

impl Brawl {
    fn luck(&self, place: Chance) -> u32 {
        if self.0 == place { RandomState::new().hash_one(()) as u32 >> 8 } else { 0 }
    }
}

impl Networked for Brawl {}

impl Simulation for Brawl {
    const ID: &'static str = "brawl";
    const VERSION: u32 = 1;
    type State = Ring;
    type Input = i8;
    type Event = ();

    fn start(&self) -> Ring {
        Ring { fighters: Vec::new(), barrels: vec![Barrel { id: 7, x: -20 }] }
    }

    fn step(&self, ring: &mut Ring, step: &mut Step<'_, Self>) {
        let commands = step.commands();
        for &id in &commands.joins {
            ring.fighters.push(Fighter { id, x: 6 * i32::from(id.slot()), bruises: 0, nerves: 0 });
            ring.fighters.last_mut().unwrap().nerves = self.luck(Chance::OnJoin);
        }
        for fighter in ring.fighters.iter_mut().filter(|fighter| step.simulates(fighter.id)) {
            let way: i32 = commands.of(fighter.id).map(|command| i32::from(command.input)).sum();
            fighter.x = (fighter.x + way).clamp(-8, 14);
        }
        let places: Vec<_> = ring.fighters.iter().map(|fighter| (fighter.id, fighter.x)).collect();
        for fighter in ring.fighters.iter_mut().filter(|fighter| step.simulates(fighter.id)) {
            let others = places.iter().filter(|(id, _)| *id != fighter.id);
            let nearest = others.map(|(_, x)| x.abs_diff(fighter.x)).min();
            if nearest == Some(0) {
                fighter.bruises = fighter.bruises.wrapping_add(1 + self.luck(Chance::InDamage));
            }
            if nearest == Some(2) {
                fighter.nerves = fighter.nerves.wrapping_add(1 + self.luck(Chance::NearAnother));
            }
        }
        for barrel in &mut ring.barrels {
            if step.simulates(Entity::of("barrels", barrel.id.into())) {
                barrel.x = (barrel.x + 21) % 41 - 20;
            }
            for fighter in ring.fighters.iter_mut().filter(|fighter| fighter.x == barrel.x) {
                fighter.bruises = fighter.bruises.wrapping_add(10);
            }
        }
    }

    fn hints() -> Hints {
        Hints::new().entities("fighters").entities("barrels")
    }
}
