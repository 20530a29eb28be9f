//! A match that is shown while it is being recorded.

use std::ops::RangeInclusive;
use std::time::Duration;

use retick::record::{Recorder, Recording};
use retick_viewer::Viewer;
use serde_json::json;

use crate::driver::{Shell, User};

fn state(tick: u32, slip: f64) -> serde_json::Value {
    json!({"moths": [{"x": f64::from(tick % 100) + slip, "y": 1.0}]})
}

fn join(shell: &Shell, peer: u8) -> Recorder {
    Recording::new("moths", 1, peer).create(shell.path("live"), &state(0, 0.0)).unwrap()
}

fn play(recorder: &mut Recorder, ticks: RangeInclusive<u32>, slip: f64) {
    for tick in ticks {
        recorder.begin([0, 0]);
        recorder.end(&state(tick, slip));
    }
    recorder.flush().unwrap();
}

/// The files are looked at by the wall clock. The limit only keeps a failure from hanging.
#[track_caller]
fn until(user: &mut User, text: &str) {
    for _ in 0..3000 {
        user.0.step();
        if user.finds(text).is_some() {
            return user.waits();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    user.sees(text);
}

#[test]
fn it_waits_keeps_up_takes_in_a_machine_and_stops_at_a_desync() {
    let shell = Shell::empty();
    let mut user = User::opens(Viewer::follow([shell.path("live")]));
    user.sees("Waiting for a match");
    let mut first = join(&shell, 0);
    play(&mut first, 1..=600, 0.0);
    until(&mut user, "peer0 only · 0:10");
    assert!(user.tick() >= 480 && user.label("Live").is_some());
    assert_eq!(user.finds("cut off"), None);

    let mut second = join(&shell, 1);
    play(&mut second, 1..=600, 0.0);
    until(&mut user, "No desync so far");
    [&mut first, &mut second].into_iter().for_each(|recorder| play(recorder, 601..=1800, 0.0));
    until(&mut user, "2 machines · 0:30");
    assert!(user.tick() >= 1560, "{}", user.tick());

    // A user who has gone back is left there.
    user.presses(egui::Key::Space);
    // Where the files ended when they were last read whole, nothing is missing.
    user.0.state_mut().seek(retick::Tick(601));
    (0..10).for_each(|_| user.presses(egui::Key::Plus));
    assert!(user.ruler(602).is_some() && user.label("missing").is_none());
    user.0.state_mut().seek(retick::Tick(100));
    play(&mut first, 1801..=2400, 0.0);
    play(&mut second, 1801..=1999, 0.0);
    until(&mut user, "0:40");
    assert!(user.tick() < 400, "{}", user.tick());

    play(&mut second, 2000..=2400, 0.5);
    until(&mut user, "Stopped following");
    assert_eq!((user.tick(), user.label("Live")), (2000, None));
    user.sees("moths[0].x");
}

#[test]
fn a_match_that_ends_gets_its_verdict_and_a_foreign_file_a_message() {
    let shell = Shell::empty();
    let mut peers = [0, 1].map(|peer| join(&shell, peer));
    peers.iter_mut().for_each(|recorder| play(recorder, 1..=300, 0.0));
    let mut user = User::opens(Viewer::follow([shell.path("live")]));
    until(&mut user, "No desync so far");
    std::fs::write(shell.path("live/notes.retick"), "these are no replay at all").unwrap();
    until(&mut user, "notes.retick");
    std::fs::remove_file(shell.path("live/notes.retick")).unwrap();
    drop(peers);
    until(&mut user, "No desync in the files");
    assert_eq!([user.label("Live"), user.finds("notes.retick")], [None; 2]);
}
