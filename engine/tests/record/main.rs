//! The recorder, on games that know nothing of the engine.

mod authors;
mod client_server;
mod evidence;
mod exchange;
mod flight;
#[cfg(feature = "ggrs")]
mod ggrs_loop;
mod mistrust;
mod stalls;
mod tracked;
mod values;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use retick::analysis::{self, Report};
use retick::record::{Recorder, Recording};
use retick::replay::Replay;
use serde::Serialize;

/// A state that can be serialised, and no more.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
struct Mine {
    turn: u32,
    gold: i64,
    sparks: u32,
    tunnels: Vec<u16>,
}

impl Mine {
    fn step(&mut self, digs: [i8; 2]) {
        self.turn += 1;
        self.gold += i64::from(digs[0]) + 3 * i64::from(digs[1]);
    }
}

fn digs(tick: u32) -> [i8; 2] {
    [(tick / 7 % 3) as i8, (tick / 11 % 2) as i8]
}

fn recording(slot: u8) -> Recording {
    Recording::new("mine", 1, slot)
}

/// Plays in lockstep up to `last`. `meddle` is a part of each step.
fn play(recorder: &mut Recorder, mine: &mut Mine, last: u32, mut meddle: impl FnMut(&mut Mine)) {
    for tick in mine.turn + 1..=last {
        recorder.begin(digs(tick));
        mine.step(digs(tick));
        meddle(mine);
        recorder.end(mine);
    }
}

/// The bytes of a whole match of 600 ticks.
fn played(recording: Recording, meddle: impl FnMut(&mut Mine)) -> Vec<u8> {
    let mut mine = Mine::default();
    let mut recorder = recording.in_memory(&mine).unwrap();
    play(&mut recorder, &mut mine, 600, meddle);
    recorder.into_bytes().unwrap()
}

fn open(files: impl IntoIterator<Item = Vec<u8>>) -> Replay {
    Replay::from_bytes(files.into_iter().map(|bytes| ("memory", bytes))).unwrap()
}

fn explain(files: impl IntoIterator<Item = Vec<u8>>) -> Report {
    analysis::explain(&open(files)).unwrap()
}

/// The first desync's tick and field.
fn place(report: &Report) -> Option<(u32, String)> {
    report.desync.as_ref().map(|desync| (desync.tick.0, desync.fields[0].path.to_string()))
}

/// An output that can be read while it is written, and that stalls while it is locked.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<Vec<u8>>>);

impl Disk {
    fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
