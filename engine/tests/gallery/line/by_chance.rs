//! Among three peers of whom two roll back, one bug strikes on a tick that is run again. Only what
//! sets the runs apart may be given as a clue.

use std::hash::{BuildHasher, RandomState};

use retick::Tick;
use retick::analysis::explain;
use retick::record::Input;
use retick::replay::Replay;

use crate::harness::*;

/// Peer 0 knows the input of player 0 for tick 2. Peer 1 guesses it, and runs the tick again when it
/// knows. Peer 2 guesses it, and runs the tick again while it still guesses.
const RUNS: [&[bool]; 3] = [&[false], &[true, false], &[true, true]];

/// `step` gets the machine, whether it guesses, and how often it has run the tick before.
fn clues(step: impl Fn(u8, bool, usize) -> u64) -> Option<Vec<Clue>> {
    let record = |(slot, runs): (u8, &[bool])| {
        let mut recorder = Recording::new("chance", 1, slot).in_memory(&0_u64).unwrap();
        recorder.begin([0, 0, 0]);
        recorder.end(&0_u64);
        for (earlier, &is_guess) in runs.iter().enumerate() {
            recorder.restore(Tick(1), &0_u64);
            let first = if is_guess { Input::Guessed(0) } else { Input::Known(0) };
            recorder.begin_with([first, Input::Known(0), Input::Known(0)]);
            recorder.end(&step(slot, is_guess, earlier));
        }
        recorder.confirm(Tick(3));
        recorder.begin([0, 0, 0]);
        recorder.end(&0_u64);
        (format!("peer{slot}"), recorder.into_bytes().unwrap())
    };
    let report = explain(&Replay::from_bytes((0..).zip(RUNS).map(record)).unwrap()).unwrap();
    println!("\n{report}");
    report.desync.map(|desync| desync.clues)
}

#[test]
fn a_clue_on_rollbacks_or_guesses_is_given_only_where_the_runs_bear_it_out() {
    assert_eq!(clues(|_, is_guess, _| is_guess.into()), Some(vec![Clue::InputStatus]));
    assert_eq!(clues(|_, _, earlier| earlier as u64), Some(vec![Clue::AfterRollback]));
    assert_eq!(clues(|slot, _, _| (slot == 0).into()), Some(vec![]));
    assert_eq!(clues(|_, _, _| RandomState::new().hash_one(0)), Some(vec![]));
    assert_eq!(clues(|_, _, _| 1), None);
}
