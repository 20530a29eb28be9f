//! Signals and disks.

use std::process::Command;

use retick::replay::Replay;
use tempfile::tempdir;

use crate::process::{Process, SHRINE};
use crate::{await_chunk, verify_all};

#[test]
fn ctrl_c_and_sigterm_keep_every_tick() {
    let library = tempdir().unwrap();
    let (mut server, address) = Process::serve(library.path(), "--bots 2");
    let mut client = Process::start(library.path(), &format!("join {address} --bot"));
    await_chunk(library.path(), "server");
    client.await_line("joined");
    client.signal("INT");
    client.succeeds();
    // As `timeout` does it.
    server.signal("TERM");
    server.signal("TERM");
    server.succeeds();

    let replay = Replay::open(library.path()).unwrap();
    let verified = verify_all(&replay);
    assert!(verified.iter().all(|(_, verified)| verified.complete));
    let [server, client] = replay.timelines() else { panic!("{verified:?}") };
    assert_eq!(verified[0].1.steps, u64::from(server.ticks().unwrap().end().0));

    // Each has recorded all that the other heard of it.
    let chunks = [server, client].map(|t| t.chunks().map(Result::unwrap).collect::<Vec<_>>());
    let queues = chunks[0].iter().flat_map(|c| &c.queues).flat_map(|queues| &queues.players);
    let heard = queues.filter(|q| Some(q.player) == client.peer().player()).map(|q| q.newest).max();
    assert!(chunks[1].iter().flat_map(|c| &c.screens).map(|screen| screen.seq).max() >= heard);
    let seen = chunks[1].iter().flat_map(|c| &c.snapshots).map(|snapshot| snapshot.tick).max();
    assert!(*server.ticks().unwrap().end() >= seen.unwrap());
}

#[test]
fn a_disk_that_takes_no_more_stops_the_recording_and_not_the_game() {
    let [full, roomy] = [tempdir().unwrap(), tempdir().unwrap()];
    // With its signal ignored, a limit on the size of files fails a write as a full disk does.
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" serve --bind 127.0.0.1:0"#;
    let mut server = Process::of(Command::new("sh").args(["-c", script, SHRINE]), full.path());
    let address = server.address();
    Process::start(roomy.path(), &format!("join {address} --bot --seconds 3")).succeeds();
    verify_all(&Replay::open(roomy.path()).unwrap());

    server.signal("TERM");
    let (status, errors) = server.end();
    assert_eq!((status, errors.lines().count()), (Some(0), 1), "{errors}");
    assert!(errors.starts_with("warning: the recording has stopped"), "{errors}");
}

#[test]
fn a_data_folder_that_cannot_be_made_costs_only_the_recording() {
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("file"), "").unwrap();
    let script = r#"RETICK_REPLAYS=file/replays exec "$0" serve --bind 127.0.0.1:0 --seconds 0.2"#;
    let (status, errors) =
        Process::of(Command::new("sh").args(["-c", script, SHRINE]), folder.path()).end();
    assert!(status == Some(0) && errors.contains("this match is not recorded"), "{errors}");
}

#[cfg(target_os = "linux")]
#[test]
fn unasked_a_match_is_saved_in_the_data_folder_under_its_date_and_id() {
    let home = tempdir().unwrap();
    let script =
        r#"RETICK_REPLAYS= XDG_DATA_HOME="$PWD" exec "$0" serve --bind 127.0.0.1:0 --seconds 0.5"#;
    Process::of(Command::new("sh").args(["-c", script, SHRINE]), home.path()).succeeds();

    let replay = Replay::open(home.path().join("retick/replays")).unwrap();
    assert_eq!(replay.ticks().unwrap().end().0, 30);
    let folder = replay.timelines()[0].path().parent().unwrap().file_name().unwrap();
    assert_eq!(
        folder.to_str().unwrap()["2000-01-01-".len()..],
        replay.header().match_id.to_string()
    );
}
