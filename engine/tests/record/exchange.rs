//! Recorders give each other their last seconds over a channel of the game's own.

use retick::analysis::Verdict;
use retick::replay::Peer;
use retick::{Hints, Tick};

use super::*;

/// Plays up to `last` and on for two seconds, with a desync marked in between. Gives what it sends.
fn report(recorder: &mut Recorder, mine: &mut Mine, last: u32) -> Vec<Vec<u8>> {
    // The sender's schema grows only after its recording has begun.
    let meddle = |mine: &mut Mine| mine.tunnels.extend((mine.turn == 550).then_some(3));
    play(recorder, mine, last, meddle);
    recorder.desync(Tick(last));
    let mut pieces = Vec::new();
    for tick in last + 1..=last + 120 {
        play(recorder, mine, tick, meddle);
        pieces.extend(recorder.take_evidence());
    }
    pieces
}

fn sent_by(recording: Recording) -> Vec<Vec<u8>> {
    let mut mine = Mine::default();
    report(&mut recording.evidence(4).in_memory(&mine).unwrap(), &mut mine, 600)
}

/// How many deliveries the pieces complete.
fn deliver(pieces: &[Vec<u8>], sender: u8, to: &mut Recorder) -> usize {
    pieces.iter().filter(|piece| to.receive_evidence(Peer::P2p(sender), piece)).count()
}

#[test]
fn two_deliveries_arrive_beside_a_flight_recorders_replay_and_show_the_desync() {
    let (folder, mut own, mut other) =
        (tempfile::tempdir().unwrap(), Mine::default(), Mine::default());
    let mut receiver = recording(0).keep_last(30).create(&folder, &own).unwrap();
    let mut sender = recording(1).evidence(4).in_memory(&other).unwrap();
    let mut pieces = report(&mut sender, &mut other, 600);
    assert!(pieces.len() > 1 && pieces.iter().all(|piece| piece.len() <= 1 + 32_000 / 60));
    // Deliveries are five seconds apart.
    (0..300).for_each(|_| pieces.extend(sender.take_evidence()));
    pieces.extend(report(&mut sender, &mut other, 900));
    play(&mut receiver, &mut own, 1020, |_| {});
    assert_eq!(deliver(&pieces, 1, &mut receiver), 2);
    receiver.finish().unwrap();

    let replay = Replay::open(&folder).unwrap();
    assert!(replay.timeline(Peer::P2p(1)).and_then(|it| it.ticks()).unwrap().contains(&Tick(900)));
    assert_eq!(place(&analysis::explain(&replay).unwrap()), Some((550, "tunnels[0]".to_owned())));
}

#[test]
fn a_sender_cannot_have_a_field_set_aside() {
    let pieces = sent_by(recording(1).hints(Hints::new().cosmetic("tunnels")));
    let mut receiver = recording(0).in_memory(&Mine::default()).unwrap();
    assert_eq!(deliver(&pieces, 1, &mut receiver), 1);
    let (_, received) = receiver.received_evidence().next().unwrap();
    assert_eq!(explain([played(recording(0), |_| {}), received.to_vec()]).verdict, Verdict::Desync);
}

#[test]
fn what_is_not_that_machines_record_of_this_match_is_refused() {
    let mut receiver = recording(0).in_memory(&Mine::default()).unwrap();
    let sound = sent_by(recording(1));
    let endless = vec![vec![0; 1 << 20]; 9].into_iter().chain([vec![1]]).collect();
    let refused = [
        (sent_by(Recording::new("mine", 2, 1)), 1),
        (sound.clone(), 2),
        (sent_by(recording(0)), 0),
        (sound[1..].to_vec(), 1),
        (vec![Vec::new(), vec![7, 7], vec![1, 2, 3]], 1),
        (endless, 1),
    ];
    for (pieces, sender) in refused {
        assert_eq!(deliver(&pieces, sender, &mut receiver), 0);
    }
    assert_eq!(receiver.received_evidence().count(), 0);
    assert_eq!(deliver(&sound, 1, &mut receiver), 1);
    // One machine gets 32 tries, whatever became of them.
    (0..32).for_each(|_| _ = receiver.receive_evidence(Peer::P2p(3), &[1]));
    assert_eq!(deliver(&sent_by(recording(3)), 3, &mut receiver), 0);
    receiver.finish().unwrap();
}
