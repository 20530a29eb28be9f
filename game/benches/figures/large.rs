//! Large states: the recorder's memory, finding one wrong unit, and seeking.

use std::path::Path;

use retick::record::Recording;
use retick::replay::Replay;
use retick::{Tick, analysis};

use crate::games::{Blob, Faulty, Strategy};
use crate::recorder::record_tick;
use crate::{child, heading, race, reading, row, timed};

const UNITS: u32 = 100_000;
const BLOB_BYTES: u32 = 16 << 20;
const TICKS: u32 = 600;

/// The second peer goes wrong after two thirds of the ticks.
fn play(mut game: impl Faulty, peer: Option<u8>, ticks: u32, folder: &Path) {
    let recording = |peer| Recording::new("bench", 1, peer).hints(game.hints());
    let mut recorder = peer.map(|peer| recording(peer).create(folder, game.state()).unwrap());
    for tick in 1..=ticks {
        game.step();
        if (peer, tick) == (Some(1), ticks / 3 * 2) {
            game.go_wrong();
        }
        recorder.iter_mut().for_each(|recorder| record_tick(recorder, &game));
    }
    recorder.into_iter().for_each(|recorder| recorder.finish().unwrap());
}

/// A job is a peer's number, or else the game is played without a recorder.
pub(crate) fn work(job: &str, size: u32, folder: &Path) {
    match size {
        UNITS => play(Strategy::new(UNITS, 1024), job.parse().ok(), TICKS, folder),
        _ => play(Blob::new(size as usize), job.parse().ok(), TICKS, folder),
    }
}

fn measure_state(title: &str, size: u32, state_bytes: usize) {
    heading(title);
    let folder = tempfile::tempdir().unwrap();
    let [alone, first, second] =
        ["alone", "0", "1"].map(|job| child::run("large", job, size, folder.path()));
    let added = first.peak_megabytes.max(second.peak_megabytes) - alone.peak_megabytes;
    row(
        "the recorder's memory, and the state's",
        [added, state_bytes as f64 / f64::from(1 << 20)],
        "MB",
    );
}

/// `explain` on two machines, against the time that postcard takes to serialise one's states.
fn measure_explain(title: &str, game: impl Faulty, ticks: u32) {
    let folder = tempfile::tempdir().unwrap();
    (0..2).for_each(|peer| play(game.clone(), Some(peer), ticks, folder.path()));
    let explain = || {
        let start = cpu_time::ProcessTime::now();
        let desync =
            analysis::explain(&Replay::open(folder.path()).unwrap()).unwrap().desync.unwrap();
        assert_eq!((desync.tick, desync.fields.len()), (Tick(ticks / 3 * 2), 1));
        start.elapsed()
    };
    let serialise = || {
        let (mut game, mut bytes) = (game.clone(), Vec::new());
        let tick = |_| {
            game.step();
            let room = std::mem::take(&mut bytes);
            let (time, written) = timed(|| postcard::to_extend(game.state(), room).unwrap());
            bytes = written;
            bytes.clear();
            time
        };
        (0..ticks).map(tick).sum()
    };
    row(title, race(explain, serialise).map(|time| time.as_secs_f64() * 1e3), "ms");
}

pub(crate) fn measure_reading() {
    heading("explain, against postcard");
    let units = Strategy::with_walkers(UNITS, UNITS / 100, 128);
    measure_explain("100,000 units, of which 1,000 move", units, TICKS);
    measure_explain("8 MiB, of which 256 bytes change", Blob::new(8 << 20).scattered(256), 300);
}

fn measure_seeks(minutes: u32) {
    let folder = tempfile::tempdir().unwrap();
    play(Strategy::new(10_000, 256), Some(0), minutes * 3600, folder.path());
    let replay = Replay::open(folder.path()).unwrap();
    reading::measure_seeks(&format!("in {minutes} min"), &replay.timelines()[0], 50.0);
}

pub(crate) fn measure() {
    measure_state("100,000 units", UNITS, Strategy::new(UNITS, 1024).state_bytes());
    measure_state("a blob of 16 MiB", BLOB_BYTES, BLOB_BYTES as usize);
    heading("seeks in 10,000 units, against 50 ms");
    [1, 10].into_iter().for_each(measure_seeks);
}
