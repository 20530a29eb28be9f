//! Many units, of which some walk to a goal, on a map that changes by one tile a tick.

use retick::math::Rng;
use retick::schema::Hints;
use serde::Serialize;

use super::{Faulty, Game};

/// Positions are in 256ths of a tile.
const TILE: u32 = 256;
/// How many tiles away a goal may be.
const REACH: u32 = 40;

#[derive(Clone, Serialize)]
struct Unit {
    id: u32,
    kind: u8,
    owner: u8,
    x: i32,
    y: i32,
    health: u16,
    armour: u8,
    cargo: u8,
    rank: u8,
    goal: Option<(i32, i32)>,
}

#[derive(Clone, Serialize)]
pub(crate) struct World {
    tick: u32,
    units: Vec<Unit>,
    map: Vec<u8>,
}

#[derive(Clone)]
pub(crate) struct Strategy {
    world: World,
    side: u32,
    rng: Rng,
    /// The tile that each of two players points at.
    cursors: [(u16, u16); 2],
}

impl Strategy {
    /// With a map of `side` by `side` tiles. A tenth of the units walk.
    pub(crate) fn new(units: u32, side: u32) -> Self {
        Self::with_walkers(units, units / 10, side)
    }

    pub(crate) fn with_walkers(units: u32, walkers: u32, side: u32) -> Self {
        let mut rng = Rng::new(7);
        let map = (0..side * side).map(|_| rng.below(8).saturating_sub(4) as u8).collect();
        let unit = |id| {
            let [x, y] = [(); 2].map(|()| rng.below(side * TILE) as i32);
            let [kind, owner, cargo, rank] = [6, 8, 10, 3].map(|most| rng.below(most) as u8);
            let (health, armour) = (50 + 25 * u16::from(kind), kind / 2);
            Unit { id, kind, owner, x, y, health, armour, cargo, rank, goal: None }
        };
        let world = World { tick: 0, units: (0..units).map(unit).collect(), map };
        let mut game = Self { world, side, rng, cursors: [(0, 0); 2] };
        (0..walkers).for_each(|_| game.send_one());
        game
    }

    /// What the state takes in the game's memory.
    pub(crate) fn state_bytes(&self) -> usize {
        size_of_val(&self.world.units[..]) + self.world.map.len()
    }

    fn send_one(&mut self) {
        let (units, rng) = (&mut self.world.units, &mut self.rng);
        let mut any = std::iter::repeat_with(|| rng.below(units.len() as u32) as usize);
        let idle = any.find(|&unit| units[unit].goal.is_none()).unwrap();
        let unit = &mut units[idle];
        let [x, y] = [unit.x, unit.y].map(|from| {
            let to = from + rng.below(2 * REACH * TILE) as i32 - (REACH * TILE) as i32;
            to.clamp(0, (self.side * TILE) as i32)
        });
        unit.goal = Some((x, y));
    }
}

impl Game for Strategy {
    type Input = (u16, u16);
    type State = World;

    fn hints(&self) -> Hints {
        Hints::new().id("units[].id")
    }

    fn inputs(&self) -> &[(u16, u16)] {
        &self.cursors
    }

    fn state(&self) -> &World {
        &self.world
    }

    fn step(&mut self) {
        let mut arrived = 0;
        for unit in &mut self.world.units {
            let Some((x, y)) = unit.goal else { continue };
            let speed = 10 + 2 * i32::from(unit.kind);
            unit.x += (x - unit.x).clamp(-speed, speed);
            unit.y += (y - unit.y).clamp(-speed, speed);
            arrived += unit.goal.take_if(|goal| *goal == (unit.x, unit.y)).iter().len();
        }
        (0..arrived).for_each(|_| self.send_one());
        let [x, y] = [(); 2].map(|()| self.rng.below(self.side));
        self.world.map[(y * self.side + x) as usize] ^= 1;
        self.cursors[self.world.tick as usize % 2] = (x as u16, y as u16);
        self.world.tick += 1;
    }
}

impl Faulty for Strategy {
    fn go_wrong(&mut self) {
        let middle = self.world.units.len() / 2;
        self.world.units[middle].health -= 1;
    }
}
