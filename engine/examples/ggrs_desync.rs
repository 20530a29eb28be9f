//! A desync in a plain ggrs game, from "the checksums differ" to the line at fault.
//!
//! ```text
//! cargo run -p retick --example ggrs_desync            # the hunt
//! cargo run -p retick --example ggrs_desync -- fixed   # the same match, mended
//! ```
//!
//! The game implements none of Retick's traits. The lines marked `// retick` are
//! all that recording it takes.

use std::collections::HashMap;
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

use ggrs::{DesyncDetection, GgrsEvent, GgrsRequest, Message, P2PSession, PlayerType};
use retick::analysis;
use retick::replay::Replay;
use retick_record::{GgrsRecorder, Recording}; // retick
use serde::Serialize;

struct Types;

impl ggrs::Config for Types {
    type Input = i8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = World;
    type Address = usize;
}

/// Two ships, and magnets that pull at them.
#[derive(Clone, Serialize)]
struct World {
    frame: i32,
    ships: [Ship; 2],
    magnets: HashMap<u32, f32>,
}

#[derive(Clone, Copy, Serialize)]
struct Ship {
    x: f32,
    speed: f32,
}

impl World {
    fn new() -> Self {
        let ships = [-1.0, 1.0].map(|x| Ship { x, speed: 0.0 });
        Self { frame: 0, ships, magnets: HashMap::new() }
    }

    fn advance(&mut self, thrusts: impl Iterator<Item = i8>, is_fixed: bool) {
        self.frame += 1;
        if self.frame % 40 == 0 {
            self.magnets.insert(self.frame as u32, (self.frame % 170) as f32 / 7.0 - 12.0);
        }
        // The bug: each machine's hash map has its own order, and a sum of floats depends on it.
        let mut magnets: Vec<_> = self.magnets.iter().collect();
        if is_fixed {
            magnets.sort_by_key(|&(id, _)| id);
        }
        for (ship, thrust) in self.ships.iter_mut().zip(thrusts) {
            let pull: f32 = magnets.iter().map(|&(_, x)| (x - ship.x) / 90.0).sum();
            ship.speed = ship.speed * 0.9 + f32::from(thrust) * 0.1 + pull;
            ship.x += ship.speed;
        }
    }

    fn checksum(&self) -> u128 {
        let mut hasher = DefaultHasher::new();
        self.ships.map(|ship| ship.x.to_bits()).hash(&mut hasher);
        hasher.finish().into()
    }
}

struct Machine {
    handle: usize,
    session: P2PSession<Types>,
    world: World,
    recorder: GgrsRecorder<Types>, // retick
}

impl Machine {
    fn new(handle: usize, wire: Wire, folder: &Path) -> Result<Self, Box<dyn Error>> {
        let session = ggrs::SessionBuilder::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 100 })
            .add_player(PlayerType::Local, handle)?
            .add_player(PlayerType::Remote(1 - handle), 1 - handle)?
            .start_p2p_session(wire)?;
        let world = World::new();
        let recorder = Recording::new("magnets", 1, handle as u8).start(folder, &world)?; // retick
        Ok(Self { handle, session, world, recorder })
    }

    fn frame(&mut self, thrust: i8, is_fixed: bool) -> Result<(), Box<dyn Error>> {
        self.session.add_local_input(self.handle, thrust)?;
        for request in self.session.advance_frame()? {
            self.recorder.before(&request); // retick
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(self.world.clone()), Some(self.world.checksum()));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    self.world = cell.load().ok_or("nothing was saved")?;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.world.advance(inputs.iter().map(|&(thrust, _)| thrust), is_fixed);
                }
            }
            self.recorder.after(&self.world); // retick
        }
        self.recorder.confirm(self.session.confirmed_frame()); // retick
        Ok(())
    }
}

/// Stands in for the network, so that both machines fit in one process.
struct Wire {
    other: usize,
    out: Sender<Message>,
    /// ggrs's `sync-send` feature would ask for `Sync`.
    incoming: Mutex<Receiver<Message>>,
}

impl ggrs::NonBlockingSocket<usize> for Wire {
    fn send_to(&mut self, message: &Message, _: &usize) {
        // As with UDP, nobody need be listening.
        self.out.send(message.clone()).ok();
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let incoming = self.incoming.get_mut().unwrap_or_else(PoisonError::into_inner);
        incoming.try_iter().map(|message| (self.other, message)).collect()
    }
}

/// Plays ten seconds, and gives the first frame at which ggrs noticed a desync.
fn play(folder: &Path, is_fixed: bool) -> Result<Option<i32>, Box<dyn Error>> {
    let ((to_0, at_0), (to_1, at_1)) = (channel(), channel());
    let mut machines = [
        Machine::new(0, Wire { other: 1, out: to_1, incoming: at_0.into() }, folder)?,
        Machine::new(1, Wire { other: 0, out: to_0, incoming: at_1.into() }, folder)?,
    ];
    while machines.iter().any(|m| m.session.current_state() != ggrs::SessionState::Running) {
        machines.iter_mut().for_each(|machine| machine.session.poll_remote_clients());
    }
    let mut noticed = None;
    // Each runs three frames at a time, so both have to guess and to roll back.
    for turn in 0..1200 {
        let machine = &mut machines[turn / 3 % 2];
        machine.frame((turn / 50 % 3) as i8 - 1, is_fixed)?;
        for event in machine.session.events() {
            if let GgrsEvent::DesyncDetected { frame, .. } = event {
                machine.recorder.desync(frame); // retick
                noticed.get_or_insert(frame);
            }
        }
    }
    Ok(noticed)
}

fn main() -> Result<(), Box<dyn Error>> {
    let is_fixed = std::env::args().nth(1).is_some_and(|word| word == "fixed");
    let folder = tempfile::Builder::new().prefix("magnets-").tempdir()?.keep();
    match play(&folder, is_fixed)? {
        Some(frame) => println!("1. ggrs says: the checksums of frame {frame} differ.\n"),
        None => println!("1. ggrs has no complaint.\n"),
    }

    let (replay, path) = (Replay::open(&folder)?, folder.display());
    let report = analysis::explain(&replay)?;
    println!("2. retick explain {path}\n\n{report}\n");
    let Some(desync) = report.desync else { return Ok(()) };

    println!("3. `retick diff {path} --tick {}` lists all that differs.", desync.tick);
    println!(
        "\n4. Equal states and equal inputs gave numbers that differ in their last digits. So look\n   \
         at what computes a ship's speed: a sum of floats, in the order of a hash map. Run this\n   \
         again with the argument `fixed`, which sorts the magnets first."
    );
    Ok(())
}

#[test]
fn the_bug_is_found_in_a_ship_and_sorting_mends_it() {
    let desync = |is_fixed| {
        let folder = tempfile::tempdir().unwrap();
        play(folder.path(), is_fixed).unwrap();
        analysis::explain(&Replay::open(&folder).unwrap()).unwrap().desync
    };
    let found = desync(false).unwrap();
    // It takes three terms for their order to matter.
    assert!(found.tick.0 >= 120 && found.inputs_equal, "{found}");
    assert!(found.fields[0].path.to_string().starts_with("ships["), "{found}");
    assert_eq!(desync(true), None);
}
