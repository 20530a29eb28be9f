//! Whatever a game tells the recorder, a sound match shows no desync.

use std::collections::BTreeMap;

use retick::Tick;
use retick::internal::analysis::{IncidentKind, Verdict};
use retick::internal::replay::Loss;
use retick::record::{Input, MAX_ROLLBACK, RecordError, Recorder};

use crate::{Mine, digs, explain, place, play, played, recording};

/// Plays as peer 0 of a rollback game of its own, which hears of player 1 `lag` ticks late.
/// `confirmed` says what it claims after a tick. Gives the replay, and how often it rolled back.
fn with_rollbacks(last: u32, lag: u32, confirmed: fn(u32) -> Option<u32>) -> (Vec<u8>, u32) {
    let (mut mine, mut rollbacks) = (Mine::default(), 0);
    let mut recorder = recording(0).in_memory(&mine).unwrap();
    let mut saves = BTreeMap::new();
    for now in 1..=last {
        let heard = now.saturating_sub(lag);
        if heard > 0 && digs(heard)[1] != digs(heard - 1)[1] {
            (mine, rollbacks) = (Mine::clone(&saves[&(heard - 1)]), rollbacks + 1);
            recorder.restore(Tick(heard - 1), &mine);
        }
        for tick in mine.turn + 1..=now {
            saves.insert(mine.turn, mine.clone());
            recorder.observe(&mine);
            let (own, other) = (digs(tick)[0], digs(tick.min(heard))[1]);
            let told = if tick <= heard { Input::Known(other) } else { Input::Guessed(other) };
            recorder.begin_with([Input::Known(own), told]);
            mine.step([own, other]);
            recorder.end(&mine);
        }
        confirmed(now).into_iter().for_each(|tick| recorder.confirm(Tick(tick)));
    }
    assert!(recorder.error().is_none());
    (recorder.into_bytes().unwrap(), rollbacks)
}

#[test]
fn a_confirmation_that_comes_before_its_rollback_waits_for_it() {
    // The input of tick `now - 4` has arrived, and its rollback is served on the next turn.
    let (bytes, rollbacks) = with_rollbacks(600, 5, |now| now.checked_sub(4));
    let report = explain([bytes, played(recording(1), |_| {})]);
    assert_eq!((report.verdict, report.coverage.compared), (Verdict::Clean, 595), "{report}");
    assert_eq!((report.causes.total(), rollbacks), (54, 54));
    assert_eq!(report.incidents, []);
}

#[test]
fn a_game_that_confirms_its_guesses_is_warned_and_still_has_no_desync() {
    // The last ends between a wrong guess and its rollback.
    for (last, verdict) in [(600, Verdict::Clean), (596, Verdict::Incomplete)] {
        let report = explain([with_rollbacks(last, 5, Some).0, played(recording(1), |_| {})]);
        assert_eq!(
            (report.verdict, report.incidents[0].kind),
            (verdict, IncidentKind::Warning),
            "{report}"
        );
    }
    let faulty = played(recording(1), |mine| mine.sparks += u32::from(mine.turn == 400));
    assert_eq!(
        place(&explain([with_rollbacks(600, 5, Some).0, faulty])),
        Some((400, "sparks".into()))
    );
}

#[test]
fn guesses_that_are_never_confirmed_are_never_compared() {
    let report = explain([with_rollbacks(600, 5, |_| None).0, played(recording(1), |_| {})]);
    assert_eq!((report.verdict, report.coverage.compared), (Verdict::Incomplete, 0), "{report}");
}

#[test]
fn a_call_out_of_order_is_a_named_error_in_the_file() {
    type Call = fn(&mut Recorder, &Mine);
    let calls: [(Call, &str); 4] = [
        (|recorder, mine| recorder.end(mine), "`end` came without a `begin`"),
        (
            |recorder, _| (0..2).for_each(|_| recorder.begin([0, 0])),
            "`begin` came before the last step's `end`",
        ),
        (
            |recorder, mine| {
                recorder.begin([0, 0]);
                recorder.restore(Tick(549), mine);
            },
            "`restore` came before",
        ),
        (
            |recorder, mine| recorder.restore(Tick(549 - MAX_ROLLBACK), mine),
            "a rollback may go 512 ticks",
        ),
    ];
    for (call, problem) in calls {
        let mut mine = Mine::default();
        let mut recorder = recording(0).in_memory(&mine).unwrap();
        play(&mut recorder, &mut mine, 550, |_| {});
        call(&mut recorder, &mine);
        play(&mut recorder, &mut mine, 600, |_| {});
        assert!(matches!(recorder.error(), Some(RecordError::OutOfOrder { .. })));

        let report = explain([recorder.into_bytes().unwrap(), played(recording(1), |_| {})]);
        let [gap] = &report.coverage.gaps[..] else { panic!("{report}") };
        assert_eq!(
            (report.verdict, gap.from, gap.why),
            (Verdict::Incomplete, Tick(551), Loss::RecorderFailed)
        );
        assert!(gap.to_string().contains(problem), "{gap}");
    }
}

#[test]
fn a_late_joiner_is_compared_from_the_state_that_it_was_sent() {
    let joiner = |error| {
        let mut mine = Mine::default();
        let mut recorder =
            retick::record::Recording::spectator("mine", 1, 0).in_memory(&mine).unwrap();
        (1..=250).for_each(|tick| mine.step(digs(tick)));
        mine.gold += error;
        recorder.snapshot(Tick(250), &mine);
        play(&mut recorder, &mut mine, 600, |_| {});
        explain([
            played(recording(0), |_| {}),
            played(recording(1), |_| {}),
            recorder.into_bytes().unwrap(),
        ])
    };
    assert_eq!(
        (joiner(0).verdict, place(&joiner(1))),
        (Verdict::Clean, Some((250, "gold".into())))
    );
}
