//! Sizes, and the time to record and to verify.

use std::collections::VecDeque;
use std::time::Duration;

use rayon::prelude::*;
use retick::analysis;
use retick::analysis::Pack;
use retick::internal::replay::{Chunk, Header, Record, RecordSink, Replay, Writer};
use retick::internal::sim::{Command, Commands, Favor, Simulation};
use shrine::{Event, Input, Shrine, State};

use crate::recorder::{self, Baseline};
use crate::runner::Runner;
use crate::{games, micros_a_tick, race, reading, row, scenario, timed};

/// One tick of the server, as the game has it before anything is recorded.
struct Played {
    commands: Commands<Input>,
    inputs: Vec<Input>,
    events: Vec<Event>,
    state: State,
}

fn typed(header: &Header, chunks: &[Chunk]) -> Vec<Played> {
    let played = |version: &retick::internal::replay::Version| {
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
    let mut baseline = Baseline::new(Vec::new());
    ticks.iter().for_each(|tick| baseline.tick(&tick.inputs, &tick.state));
    baseline.finish()
}

/// Flattens each tick's inputs, events and state afresh, and writes them with the other records.
fn record(header: &Header, ticks: &[Played], chunks: &[Chunk]) -> Duration {
    let (mut writer, mut ticks) = (Writer::new(Vec::new(), header.clone()).unwrap(), ticks.iter());
    // Copied a chunk at a time, and outside the timing, so that the records are in the cache as a server's are.
    let write = |chunk: Chunk| {
        timed(|| {
            chunk.snapshots.into_iter().for_each(|first| writer.record(Record::Snapshot(first)));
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
        })
    };
    let time: Duration = chunks.iter().cloned().map(write).map(|(time, ())| time).sum();
    time + timed(|| writer.finish().unwrap()).0
}

/// The game's steps. A runner also keeps a clone of each state for lag compensation, which is left out.
fn step_alone(players: u8, ticks: &[Played]) -> Duration {
    let mut runner = Runner::new(Shrine::new(players, 60, Favor::Shooter));
    let (mut time, mut past) = (Duration::ZERO, VecDeque::new());
    for tick in ticks {
        let (cloning, ()) = timed(|| {
            past.truncate(Runner::<Shrine>::PAST_TICKS as usize);
            past.push_front(runner.state().clone());
        });
        time += timed(|| drop(runner.step(&tick.commands))).0.saturating_sub(cloning);
    }
    assert_eq!(runner.state(), &ticks[ticks.len() - 1].state);
    time
}

/// A match of bots, and its server's records.
pub(crate) struct Match {
    players: u8,
    replay: Replay,
    chunks: Vec<Chunk>,
    ticks: Vec<Played>,
}

type Section = (&'static str, fn(&Match));

pub(crate) const SECTIONS: [Section; 6] = [
    ("sizes", Match::sizes),
    ("record", Match::record),
    ("read", Match::read),
    ("verify", Match::verify),
    ("diagnose", Match::diagnose),
    ("sync-test", Match::sync_test),
];

impl Match {
    pub(crate) fn play(players: u8) -> Self {
        let replay = shrine::bot_match(&scenario(players, 60)).record().unwrap();
        let chunks: Vec<_> = replay.timelines()[0].chunks().map(Result::unwrap).collect();
        Self { players, ticks: typed(replay.header(), &chunks), chunks, replay }
    }

    fn sizes(&self) {
        let baseline_bytes = baseline(&self.ticks).len();
        let kilobytes = |bytes: f64| [bytes / 1e3, baseline_bytes as f64 / 1e3];
        let mut shared = Vec::new();
        Pack::new().share().write(&self.replay, &mut shared).unwrap();
        row("size of a shared replay", kilobytes(shared.len() as f64), "kB");
        let (server, clients) = self.replay.timelines().split_first().unwrap();
        row("size of the server's replay", kilobytes(server.file_bytes() as f64), "kB");
        let total: u64 = clients.iter().map(|client| client.file_bytes()).sum();
        row("mean size of a client's replay", kilobytes(total as f64 / clients.len() as f64), "kB");
    }

    fn record(&self) {
        let ticks = self.ticks.iter().map(|tick| (tick.inputs.clone(), tick.state.clone()));
        let game = games::Played::new(Shrine::hints(), ticks.collect());
        recorder::measure(&game, game.steps());
        let ours = || record(self.replay.header(), &self.ticks, &self.chunks);
        let times = race(ours, || timed(|| baseline(&self.ticks)).0);
        row("a tick with all of a server's records", micros_a_tick(times, self.ticks.len()), "µs");
    }

    fn read(&self) {
        reading::measure_info(&self.replay);
        let [server, client, ..] = self.replay.timelines() else { unreachable!("it has players") };
        reading::measure_seeks("in the server, against 16 ms", server, 16.0);
        reading::measure_seeks("in a client", client, 16.0);
    }

    fn verify(&self) {
        let verify = || {
            let server = &self.replay.timelines()[0];
            let (time, verified) = timed(|| analysis::verify::<Shrine>(server).unwrap());
            assert_eq!((verified.steps, verified.mismatch), (self.ticks.len() as u64, None));
            time
        };
        let times = race(verify, || step_alone(self.players, &self.ticks));
        row(
            "verifying a tick, against stepping alone",
            micros_a_tick(times, self.ticks.len()),
            "µs",
        );
    }

    /// Both use every core, as the commands do.
    fn diagnose(&self) {
        if self.players > 8 {
            return;
        }
        let faulty = scenario(self.players, 60).with("fault", "client1:1800:players[1].pos.x");
        let faulty = shrine::bot_match(&faulty.unwrap()).record().unwrap();
        for (title, replay) in
            [("diagnosing, against verifying", &self.replay), ("  with a fault", &faulty)]
        {
            let diagnose = || timed(|| analysis::diagnose::<Shrine>(replay).unwrap()).0;
            let verify = |timeline| analysis::verify::<Shrine>(timeline).unwrap().steps;
            let verify = || timed(|| replay.timelines().par_iter().map(verify).sum::<u64>()).0;
            row(title, race(diagnose, verify).map(|time| time.as_secs_f64() * 1e3), "ms");
        }
    }

    fn sync_test(&self) {
        let inputs = self.ticks.iter().map(|tick| tick.inputs.clone());
        let full = inputs.filter(|inputs| inputs.len() == usize::from(self.players));
        crate::sync_test::measure(self.players, &full.collect::<Vec<_>>());
    }
}
