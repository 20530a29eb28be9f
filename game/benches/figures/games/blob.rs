//! A state that is one block of memory, as an emulator's is. A few stretches change on each tick.

use retick::math::Rng;
use retick::schema::Hints;

use super::{Faulty, Game};

const STRETCHES: usize = 16;
const STRETCH_BYTES: usize = 64;

#[derive(Clone)]
pub(crate) struct Blob {
    memory: Vec<u8>,
    rng: Rng,
    pads: [u8; 2],
}

impl Blob {
    pub(crate) fn new(bytes: usize) -> Self {
        let mut rng = Rng::new(5);
        let memory = (0..bytes).map(|_| rng.below(64).saturating_sub(48) as u8).collect();
        Self { memory, rng, pads: [0; 2] }
    }
}

impl Game for Blob {
    type Input = u8;
    type State = Vec<u8>;

    fn hints(&self) -> Hints {
        Hints::new()
    }

    fn inputs(&self) -> &[u8] {
        &self.pads
    }

    fn state(&self) -> &Vec<u8> {
        &self.memory
    }

    fn step(&mut self) {
        self.pads = [(); 2].map(|()| self.rng.below(4) as u8);
        for _ in 0..STRETCHES {
            let start = self.rng.below((self.memory.len() - STRETCH_BYTES) as u32) as usize;
            self.memory[start..][..STRETCH_BYTES].fill_with(|| self.rng.next_u32() as u8);
        }
    }
}

impl Faulty for Blob {
    fn go_wrong(&mut self) {
        let middle = self.memory.len() / 2;
        self.memory[middle] ^= 1;
    }
}
