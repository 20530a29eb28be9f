//! In a turn-based game a player may try moves and undo them. The undo puts the piece back, but not
//! what it captured. The fix: restore the whole state.

use retick::Tick;
use retick::record::{Input, Recorder};
use retick::replay::Replay;

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Board {
    squares: [u32; 2],
    captures: u32,
}

/// A move that captures a piece.
const JUMP: u32 = 2;

/// Player 0 moves on the odd ticks, and so is absent when the match ends.
fn mover(tick: u32) -> u8 {
    u8::from(tick.is_multiple_of(2))
}

fn make_move(board: &mut Board, squares: u32, recorder: &mut Recorder) {
    let mover = mover(recorder.tick().0 + 1);
    let input = |slot: u8| if slot == mover { Input::Known(squares) } else { Input::Absent };
    recorder.observe(&*board);
    recorder.begin_with([0, 1].map(input));
    board.squares[usize::from(mover)] += squares;
    board.captures += u32::from(squares == JUMP);
    recorder.end(&*board);
}

/// On each tick of `trials`, the mover's machine first makes so many jumps and undoes them.
fn play_board(trials: &[(u32, u32)], build: Build) -> Replay {
    let machine = |slot: u8| {
        let mut board = Board::default();
        let mut recorder = Recording::new("gallery", 1, slot).in_memory(&board).unwrap();
        for tick in 1..=400 {
            for &(_, jumps) in trials.iter().filter(|it| it.0 == tick && mover(tick) == slot) {
                let saved = board.clone();
                (0..jumps).for_each(|_| make_move(&mut board, JUMP, &mut recorder));
                let captures = if build == Build::Buggy { board.captures } else { saved.captures };
                board = Board { captures, ..saved };
                recorder.restore(Tick(tick - 1), &board);
            }
            make_move(&mut board, 1, &mut recorder);
        }
        (format!("peer{slot}.retick"), recorder.into_bytes().unwrap())
    };
    Replay::from_bytes([0, 1].map(machine)).unwrap()
}

const TRIALS: [(u32, u32); 3] = [(101, 1), (201, 3), (250, 1)];

fn sound(trials: &[(u32, u32)]) -> Case {
    let replay = play_board(trials, Build::Fixed);
    Case { report: retick::analysis::explain(&replay).unwrap(), replay }
}

#[test]
fn what_an_undo_leaves_behind_is_a_bad_restore() {
    let case = hunt(|build| play_board(&TRIALS, build));
    case.is(Kind::BadRestore, 101, "captures").blames(&["peer0"]).never_says("peer0 left");
}

#[test]
fn a_player_who_waits_for_their_turn_has_not_left() {
    assert_eq!(sound(&TRIALS).report.incidents, []);
}

#[test]
fn an_undo_is_a_rollback_and_no_misprediction() {
    let report = sound(&TRIALS).report;
    let counts = report.peers.iter().map(|it| (it.rollbacks, it.deepest_rollback, it.corrections));
    assert_eq!(Vec::from_iter(counts), [(Some(2), Some(3), Some(0)), (Some(1), Some(1), Some(0))]);
    assert_eq!((report.verdict, report.coverage.compared), (Verdict::Clean, 400), "{report}");
}

#[test]
fn no_move_of_a_long_undo_is_compared() {
    let report = sound(&[(51, 300)]).report;
    assert_eq!((report.verdict, report.coverage.compared), (Verdict::Clean, 400), "{report}");
}

#[test]
fn one_file_with_undos_is_not_taken_for_a_sync_test() {
    sound(&TRIALS).alone("peer0").says("Incomplete").says("Missing:");
}
