//! What the public recorder costs a game: its thread's time, all threads' time, and bytes.
//!
//! On each tick the game steps, and then the recorder and the baseline get its state. They take
//! turns to be first, so both meet the same noise and the same caches.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use retick::record::{Recorder, Recording};

use crate::games::{Blob, Game, Strategy, real_match};
use crate::{RACE, RUNS, heading, micros_a_tick, row, timed};

/// 30 seconds.
const TICKS: usize = 1800;
/// The first two seconds make the buffers, and are left out of the percentiles.
const COLD_TICKS: usize = 120;

/// An output that only counts.
#[derive(Clone, Default)]
struct Counter(Arc<AtomicUsize>);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.fetch_add(bytes.len(), Relaxed);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What a developer would write alone: postcard of each tick's inputs and state, through one zstd
/// stream at level 3.
pub(crate) struct Baseline<W: Write> {
    stream: zstd::Encoder<'static, W>,
    bytes: Vec<u8>,
}

impl<W: Write> Baseline<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { stream: zstd::Encoder::new(out, 3).unwrap(), bytes: Vec::new() }
    }

    pub(crate) fn tick(&mut self, inputs: &[impl serde::Serialize], state: &impl serde::Serialize) {
        self.bytes.clear();
        self.bytes =
            postcard::to_extend(&(inputs, state), std::mem::take(&mut self.bytes)).unwrap();
        self.stream.write_all(&self.bytes).unwrap();
    }

    pub(crate) fn finish(self) -> W {
        self.stream.finish().unwrap()
    }
}

pub(crate) fn record_tick(recorder: &mut Recorder, game: &impl Game) {
    recorder.begin(game.inputs());
    recorder.end(game.state());
}

/// Each figure is the recorder's, and then the baseline's.
#[derive(Clone, Copy)]
struct Run {
    game_thread: [Duration; 2],
    all_threads: [Duration; 2],
    /// The 99.9th percentile of the ticks' times, in medians.
    spread: [f64; 2],
    bytes: [usize; 2],
}

fn spread(mut times: Vec<Duration>) -> f64 {
    let warm = &mut times[COLD_TICKS..];
    warm.sort();
    warm[warm.len() * 999 / 1000].div_duration_f64(warm[warm.len() / 2])
}

fn run(mut game: impl Game, ticks: usize) -> Run {
    let (outs, mut times) = (<[Counter; 2]>::default(), vec![[Duration::ZERO; 2]; ticks]);
    let (process, own) = (ProcessTime::now(), ThreadTime::now());
    let recording = Recording::new("bench", 1, 0).hints(game.hints());
    let mut recorder = recording.write_to(outs[0].clone(), game.state()).unwrap();
    let mut baseline = Baseline::new(outs[1].clone());
    for (tick, times) in times.iter_mut().enumerate() {
        game.step();
        for turn in [tick % 2, 1 - tick % 2] {
            (times[turn], ()) = match turn {
                0 => timed(|| record_tick(&mut recorder, &game)),
                _ => timed(|| baseline.tick(game.inputs(), game.state())),
            };
        }
    }
    recorder.finish().unwrap();
    baseline.finish();
    let writer = process.elapsed().saturating_sub(own.elapsed());
    let times = [0, 1].map(|side| times.iter().map(|both| both[side]).collect::<Vec<_>>());
    let [ours, theirs]: [Duration; 2] = times.each_ref().map(|times| times.iter().sum());
    Run {
        game_thread: [ours, theirs],
        all_threads: [ours + writer, theirs],
        spread: times.map(spread),
        bytes: outs.map(|out| out.0.load(Relaxed)),
    }
}

pub(crate) fn measure(game: &impl Game, ticks: usize) {
    let start = Instant::now();
    let runs = (0..)
        .take_while(|&run| run < RUNS && start.elapsed() < 10 * RACE || start.elapsed() < RACE);
    let runs: Vec<_> = runs.map(|_| run(game.clone(), ticks)).collect();
    let best = |figure: fn(&Run) -> [Duration; 2]| {
        micros_a_tick(
            [0, 1].map(|side| runs.iter().map(|run| figure(run)[side]).min().unwrap()),
            ticks,
        )
    };
    row("a tick on the game's thread", best(|run| run.game_thread), "µs");
    row("a tick on all threads", best(|run| run.all_threads), "µs");
    let spread = |side| runs.iter().map(|run: &Run| run.spread[side]).fold(f64::MAX, f64::min);
    row("the 99.9th percentile, in medians", [0, 1].map(spread), "");
    row("size", runs[0].bytes.map(|bytes| bytes as f64 / 1e3), "kB");
}

pub(crate) fn measure_strategy() {
    for (units, side) in [(10_000, 256), (30_000, 512), (100_000, 1024)] {
        heading(&format!("{units} units on {side} by {side} tiles"));
        measure(&Strategy::new(units, side), TICKS);
    }
}

pub(crate) fn measure_blob() {
    heading("a blob of 16 MiB");
    measure(&Blob::new(16 << 20), TICKS / 6);
}

pub(crate) fn measure_real_matches(folder: &Path) {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|end| end == "retick")) {
        let game = real_match(path);
        heading(&path.file_name().unwrap().to_string_lossy());
        measure(&game, game.steps());
    }
}
