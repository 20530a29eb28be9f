//! A server and a predicting client with netcode of their own.

use retick::Tick;
use retick::internal::analysis::{Cause, DesyncKind, Report, Verdict};
use retick::record::{Input, Recording};

use crate::{Mine, digs, explain, place, play};

/// The server's state is 6 ticks old when it arrives, which it does every other tick.
/// Player 1 is a bot on the server. `meddle` is a part of each of the client's steps.
fn played(meddle: fn(&mut Mine)) -> Report {
    let (mut truth, mut states) = (Mine::default(), vec![Mine::default()]);
    let mut server = Recording::server("mine", 1).local_player(1).in_memory(&truth).unwrap();
    play(&mut server, &mut truth, 600, |mine| states.push(mine.clone()));

    let mut mine = Mine::default();
    let mut client = Recording::client("mine", 1, 0).in_memory(&mine).unwrap();
    let mut predictions = states.clone();
    for now in 1..=600_u32 {
        let heard = now.saturating_sub(6) / 2 * 2;
        if now == heard + 6 {
            let state = &states[heard as usize];
            client.snapshot(Tick(heard), state);
            if predictions[heard as usize] != *state {
                mine = state.clone();
                client.restore(Tick(heard), &mine);
            }
        }
        for tick in mine.turn + 1..=now {
            let inputs = [digs(tick)[0], digs(heard)[1]];
            client.begin_with([Input::Known(inputs[0]), Input::Guessed(inputs[1])]);
            mine.step(inputs);
            meddle(&mut mine);
            client.end(&mine);
            predictions[tick as usize] = mine.clone();
        }
    }
    explain([server.into_bytes().unwrap(), client.into_bytes().unwrap()])
}

#[test]
fn wrong_guesses_are_corrections_with_a_cause_and_no_desync() {
    let report = played(|_| {});
    assert_eq!(report.verdict, Verdict::Clean, "{report}");
    assert!(report.peers[0].rollbacks > Some(50) && report.coverage.compared > 400, "{report}");
    assert_eq!(report.causes.of(Cause::RemoteInput), report.causes.total(), "{report}");
}

#[test]
fn a_step_from_the_servers_own_premises_that_differs_is_one() {
    let report = played(|mine| mine.sparks += u32::from(mine.turn == 306));
    assert_eq!(place(&report), Some((306, "sparks".into())));
    assert_eq!((report.desyncs.len(), report.desyncs[0].desync.kind), (1, DesyncKind::Step));
}
