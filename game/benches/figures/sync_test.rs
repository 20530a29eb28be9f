//! A ggrs sync test through the adapter, recorded, against one through bare ggrs.

use std::time::Duration;

use ggrs::{Config, GgrsRequest, PredictRepeatLast, SessionBuilder};
use retick::p2p::SyncTest;
use retick::replay::Writer;
use retick::sim::{Command, Commands, Favor};
use retick::{InputSeq, PlayerId, Simulation, Step, Tick};
use shrine::{Input, Shrine, State};
use xxhash_rust::xxh3::xxh3_64;

use crate::{micros_a_tick, race, row, timed};

const DISTANCE: usize = 7;
const TICKS: usize = 1800;

struct Bare;

impl Config for Bare {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    type State = State;
    type Address = ();
}

fn game(players: u8) -> Shrine {
    Shrine::new(players, 60, Favor::Shooter)
}

/// Saves by cloning, with the XXH3 of the state's postcard as its checksum.
fn bare(players: u8, ticks: &[Vec<Input>]) -> (Duration, State) {
    let builder = SessionBuilder::<Bare>::new().with_num_players(players.into()).unwrap();
    let mut session = builder.with_check_distance(DISTANCE).start_synctest_session().unwrap();
    let (game, mut bytes, mut frame) = (game(players), Vec::new(), 0);
    let mut state = game.start();
    let (time, ()) = timed(|| {
        for inputs in ticks {
            for (handle, &input) in inputs.iter().enumerate() {
                session.add_local_input(handle, input).unwrap();
            }
            for request in session.advance_frame().unwrap() {
                match request {
                    GgrsRequest::SaveGameState { cell, frame } => {
                        bytes.clear();
                        bytes = postcard::to_extend(&state, std::mem::take(&mut bytes)).unwrap();
                        cell.save(frame, Some(state.clone()), Some(xxh3_64(&bytes).into()));
                    }
                    GgrsRequest::LoadGameState { cell, frame: loaded } => {
                        (state, frame) = (cell.load().unwrap(), loaded as u32);
                    }
                    GgrsRequest::AdvanceFrame { inputs } => {
                        frame += 1;
                        let (ids, mut commands) =
                            ((0..players).map(PlayerId::new), Commands::default());
                        commands.joins.extend(ids.clone().filter(|_| frame == 1));
                        let command = |(id, (input, _))| Command::new(id, InputSeq(frame), input);
                        commands.inputs.extend(ids.zip(inputs).map(command));
                        Step::alone(&game, &mut state, Tick(frame), &commands);
                    }
                }
            }
        }
    });
    (time, state)
}

fn adapted(players: u8, ticks: &[Vec<Input>]) -> (Duration, State) {
    let mut test = SyncTest::<Shrine>::new(game(players), players, DISTANCE as u32).unwrap();
    let mut writer = Writer::new(Vec::new(), test.header(60).unwrap()).unwrap();
    let (time, _) = timed(|| {
        ticks.iter().for_each(|inputs| test.tick(inputs, &mut writer).unwrap());
        writer.finish().unwrap()
    });
    (time, test.state().clone())
}

/// `inputs` are the bots', for each tick in which all have one.
pub(crate) fn measure(players: u8, inputs: &[Vec<Input>]) {
    let ticks = &inputs[..TICKS];
    assert_eq!(adapted(players, ticks).1, bare(players, ticks).1);
    let times = race(|| adapted(players, ticks).0, || bare(players, ticks).0);
    row("a sync test's tick, against bare ggrs", micros_a_tick(times, TICKS), "µs");
}
