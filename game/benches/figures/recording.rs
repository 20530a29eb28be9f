//! Sizes, and the time to record and to verify.
//!
//! The baseline is what a developer would write alone: postcard of each tick's
//! inputs and state, through one zstd stream at level 3.

use std::io::Write;
use std::time::Duration;

use retick::analysis;
use retick::replay::{Chunk, Header, Pack, Record, Recorder, Replay, Writer};
use retick::sim::{Command, Commands, Favor, Runner};
use shrine::{Event, Input, Shrine, State};

use crate::{micros_a_tick, race, row, scenario, timed};

/// One tick of the server, as the game has it before anything is recorded.
struct Played {
    commands: Commands<Input>,
    inputs: Vec<Input>,
    events: Vec<Event>,
    state: State,
}

fn typed(header: &Header, chunks: &[Chunk]) -> Vec<Played> {
    let played = |version: &retick::replay::Version| {
        let outcome = version.outcome.as_ref().unwrap();
        let mut commands = Commands::default();
        commands.joins.clone_from(&version.commands.joins);
        for recorded in &version.commands.inputs {
            let mut command = Command::new(
                recorded.player,
                recorded.seq,
                header.input.restore(&recorded.input).unwrap(),
            );
            (command.origin, command.view) = (recorded.origin, recorded.view);
            commands.inputs.push(command);
        }
        Played {
            inputs: commands.inputs.iter().map(|command| command.input).collect(),
            commands,
            events: outcome
                .events
                .iter()
                .map(|event| header.event.restore(&event.what).unwrap())
                .collect(),
            state: header.state.restore(&outcome.state).unwrap(),
        }
    };
    chunks.iter().flat_map(|chunk| &chunk.versions).map(played).collect()
}

fn baseline(ticks: &[Played]) -> Vec<u8> {
    let (mut stream, mut bytes) = (zstd::Encoder::new(Vec::new(), 3).unwrap(), Vec::new());
    for tick in ticks {
        bytes.clear();
        bytes = postcard::to_extend(&(&tick.inputs, &tick.state), bytes).unwrap();
        stream.write_all(&bytes).unwrap();
    }
    stream.finish().unwrap()
}

/// Flattens each tick's inputs, events and state, and writes them with all the server's diagnostics.
fn record(header: &Header, ticks: &[Played], chunks: Vec<Chunk>) -> Vec<u8> {
    let (mut writer, mut ticks) = (Writer::new(Vec::new(), header.clone()).unwrap(), ticks.iter());
    for chunk in chunks {
        chunk.snapshots.into_iter().for_each(|snapshot| writer.record(Record::Snapshot(snapshot)));
        for (mut version, tick) in chunk.versions.into_iter().zip(ticks.by_ref()) {
            for (command, input) in version.commands.inputs.iter_mut().zip(&tick.inputs) {
                command.input = header.input.flatten(input).unwrap();
            }
            let mut outcome = version.outcome.take().unwrap();
            outcome.state = header.state.flatten(&tick.state).unwrap();
            for (event, what) in outcome.events.iter_mut().zip(&tick.events) {
                event.what = header.event.flatten(what).unwrap();
            }
            writer.record(Record::Begin(version));
            writer.record(Record::Outcome(outcome));
        }
        chunk.queues.into_iter().for_each(|queues| writer.record(Record::Queues(queues)));
        chunk.rewinds.into_iter().for_each(|rewind| writer.record(Record::Rewind(rewind)));
        chunk.traffic.into_iter().for_each(|traffic| writer.record(Record::Traffic(traffic)));
    }
    writer.finish().unwrap()
}

fn step_alone(players: u8, ticks: &[Played]) -> Duration {
    let mut runner = Runner::new(Shrine::new(players, 60, Favor::Shooter));
    let (time, ()) = timed(|| ticks.iter().for_each(|tick| drop(runner.step(&tick.commands))));
    assert_eq!(runner.state(), &ticks[ticks.len() - 1].state);
    time
}

fn sizes(replay: &Replay, baseline_bytes: usize) {
    let kilobytes = |bytes: f64| [bytes / 1e3, baseline_bytes as f64 / 1e3];
    let mut shared = Vec::new();
    Pack::new().share().write(replay, &mut shared).unwrap();
    row("size of a shared replay", kilobytes(shared.len() as f64), "kB");
    let (server, clients) = replay.timelines().split_first().unwrap();
    row("size of the server's replay", kilobytes(server.file_bytes() as f64), "kB");
    let total: u64 = clients.iter().map(|client| client.file_bytes()).sum();
    row("mean size of a client's replay", kilobytes(total as f64 / clients.len() as f64), "kB");
}

pub(crate) fn measure(players: u8) {
    let seconds = if players > 8 { 20 } else { 60 };
    let replay = shrine::bot_match(&scenario(players, seconds)).record().unwrap();
    let (server, header) = (&replay.timelines()[0], replay.header());
    let chunks: Vec<_> = server.chunks().map(Result::unwrap).collect();
    let ticks = typed(header, &chunks);
    println!("  ({seconds} seconds)");
    sizes(&replay, baseline(&ticks).len());

    let ours = || {
        let chunks = chunks.clone();
        timed(|| record(header, &ticks, chunks)).0
    };
    let times = race(ours, || timed(|| baseline(&ticks)).0);
    row("recording a tick", micros_a_tick(times, ticks.len()), "µs");

    let verify = || {
        let (time, verified) = timed(|| analysis::verify::<Shrine>(server).unwrap());
        assert_eq!((verified.steps, verified.mismatch), (ticks.len() as u64, None));
        time
    };
    let times = race(verify, || step_alone(players, &ticks));
    row("verifying a tick, against stepping alone", micros_a_tick(times, ticks.len()), "µs");
}
