//! What recording, verifying and serving cost, each beside a baseline from the same run.
//!
//! `cargo bench -p shrine --bench figures [-- SECTION… FOLDER]`, with the sections `sizes`,
//! `record`, `read`, `verify`, `diagnose`, `sync-test`, `server`, `strategy`, `blob`, `large`, `explain`,
//! `growth`, `idle`, `checkpoints`, `tracked` and `scaling`. A folder, by its absolute path, holds real matches to measure.

mod checkpoints;
mod child;
mod games;
mod growth;
mod idle;
mod large;
mod reading;
mod recorder;
mod recording;
#[path = "../../tests/runner/mod.rs"]
mod runner;
mod scaling;
mod server;
mod sync_test;
mod tracked;

use std::cell::LazyCell;
use std::path::Path;
use std::time::{Duration, Instant};

use retick::lab::Scenario;

const PLAYERS: [u8; 2] = [8, 64];
/// Of at least so many runs, for at least so long, the quickest counts: noise only ever adds time.
const RUNS: usize = 5;
const RACE: Duration = Duration::from_secs(3);

fn scenario(players: u8, seconds: u32) -> Scenario {
    format!("players = {players}\nseconds = {seconds}\nrtt = 100\njitter = 10\nloss = 2")
        .parse()
        .unwrap()
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    (start.elapsed(), result)
}

/// The best time of each of two, which take turns so that both meet the same noise.
fn race(mut one: impl FnMut() -> Duration, mut other: impl FnMut() -> Duration) -> [Duration; 2] {
    let start = Instant::now();
    let runs = (0..).take_while(|&run| run < RUNS || start.elapsed() < RACE);
    runs.fold([Duration::MAX; 2], |[a, b], _| [a.min(one()), b.min(other())])
}

fn heading(title: &str) {
    println!("\n{title:<44}{:>14}{:>14}{:>9}", "Retick", "baseline", "ratio");
}

fn row(title: &str, [ours, baseline]: [f64; 2], unit: &str) {
    println!(
        "  {title:<42}{ours:>11.1} {unit:<2}{baseline:>11.1} {unit:<2}{:>9.3}",
        ours / baseline
    );
}

fn micros_a_tick(times: [Duration; 2], ticks: usize) -> [f64; 2] {
    times.map(|time| time.as_secs_f64() * 1e6 / ticks as f64)
}

fn main() {
    if child::work(&[("scaling", scaling::work), ("large", large::work)]) {
        return;
    }
    let chosen: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let wants = |section: &str| chosen.is_empty() || chosen.iter().any(|name| name == section);
    for players in PLAYERS {
        let sections: Vec<_> = recording::SECTIONS.iter().filter(|(name, _)| wants(name)).collect();
        if !sections.is_empty() || wants("server") {
            heading(&format!("{players} players"));
        }
        let recorded = LazyCell::new(|| recording::Match::play(players));
        sections.into_iter().for_each(|(_, measure)| measure(&recorded));
        if wants("server") {
            server::measure(players);
        }
    }
    let others: [(_, fn()); _] = [
        ("strategy", recorder::measure_strategy),
        ("blob", recorder::measure_blob),
        ("large", large::measure),
        ("explain", large::measure_reading),
        ("growth", growth::measure),
        ("idle", idle::measure),
        ("checkpoints", checkpoints::measure),
        ("tracked", tracked::measure),
        ("scaling", scaling::measure),
    ];
    others.into_iter().filter(|(section, _)| wants(section)).for_each(|(_, measure)| measure());
    let folders = chosen.iter().map(Path::new).filter(|path| path.is_absolute());
    folders.for_each(recorder::measure_real_matches);
}
