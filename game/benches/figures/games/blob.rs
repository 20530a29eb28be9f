//! A state that is one block of memory, as an emulator's is. A few stretches change on each tick.

use retick::math::Rng;
use retick::schema::Hints;

use super::{Faulty, Game};

#[derive(Clone)]
pub(crate) struct Blob {
    memory: Vec<u8>,
    rng: Rng,
    pads: [u8; 2],
    /// How many stretches change on a tick, and how long each is.
    changes: (usize, usize),
}

impl Blob {
    pub(crate) fn new(bytes: usize) -> Self {
        let mut rng = Rng::new(5);
        let memory = (0..bytes).map(|_| rng.below(64).saturating_sub(48) as u8).collect();
        Self { memory, rng, pads: [0; 2], changes: (16, 64) }
    }

    /// So many single bytes change, in place of the stretches.
    pub(crate) fn scattered(self, bytes: usize) -> Self {
        Self { changes: (bytes, 1), ..self }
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
        let (stretches, length) = self.changes;
        for _ in 0..stretches {
            let start = self.rng.below((self.memory.len() - length) as u32) as usize;
            self.memory[start..][..length].fill_with(|| self.rng.next_u32() as u8);
        }
    }
}

impl Faulty for Blob {
    fn go_wrong(&mut self) {
        let middle = self.memory.len() / 2;
        self.memory[middle] ^= 1;
    }
}
