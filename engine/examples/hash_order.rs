//! A real bug, named down to its line: a step that walks a `HashMap`.
//!
//! ```text
//! cargo run --example hash_order
//! ```
//!
//! Two peers play and record a match. A diagnosis then runs their steps again, under `gdb` if that
//! is installed. Nothing in the game is there to help it.

use std::collections::HashMap;
use std::error::Error;

use retick::analysis::Diagnosis;
use retick::record::{Code, RecordedStep, Recording};
use retick::replay::Replay;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Mine {
    ore: u32,
    /// Where each miner is. The ore is at 0.
    miners: HashMap<u32, u32>,
    richest: u32,
}

impl Mine {
    fn step(&mut self, orders: &[u32]) {
        for (&id, distance) in &mut self.miners {
            *distance = distance.saturating_sub(orders[id as usize % 2]);
            if *distance == 0 && self.ore > 0 {
                self.richest = id;
                self.ore -= 1;
            }
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let code = Code::from_fn(|mine: &mut Mine, step: &RecordedStep<u32>| mine.step(step.inputs()));
    let diagnosis = Diagnosis::new(code).relaunch(std::env::args_os().skip(1));

    let folder = tempfile::tempdir()?;
    for peer in 0..2 {
        let miners = (1..=500).map(|id| (id, 120)).collect();
        let mut mine = Mine { ore: 1, miners, richest: 0 };
        let mut recorder = Recording::new("mine", 1, peer).create(&folder, &mine)?;
        for _ in 0..300 {
            recorder.observe(&mine);
            recorder.begin([1, 1]);
            mine.step(&[1, 1]);
            recorder.end(&mine);
        }
        recorder.finish()?;
    }
    println!("{}", diagnosis.run(&Replay::open(&folder)?)?);
    Ok(())
}
