//! Evidence and chat between processes, each of which has a folder of its own.

use retick::internal::analysis::{IncidentKind, diagnose};
use retick::replay::Replay;
use retick::sim::Chat;
use shrine::Shrine;
use tempfile::tempdir;

use crate::peers::two_peers;
use crate::process::Process;

/// The machines in a folder, once it has been shown to hold one match with `reporter`'s bookmark.
#[track_caller]
fn machines(replay: &Replay, reporter: &str) -> Vec<String> {
    let report = diagnose::<Shrine>(replay).unwrap();
    assert!(report.desync.is_none() && report.coverage.compared > 60, "{report}");
    let mut bookmarks = report.incidents.iter().filter(|it| it.kind == IncidentKind::Bookmark);
    assert!(bookmarks.any(|it| it.peer.to_string() == reporter), "{report}");
    replay.timelines().iter().map(|timeline| timeline.peer().to_string()).collect()
}

#[test]
fn a_players_report_leaves_every_machines_last_seconds_in_the_servers_folder() {
    let library = tempdir().unwrap();
    let (mut server, address) = Process::serve(library.path(), "--evidence 10 --out home");
    let join =
        |flags| Process::start(library.path(), &format!("join {address} --bot --loss 10 {flags}"));
    let mut clients = [join("--out first --say hello"), {
        server.await_line("client0");
        join("--out second --report-at 2")
    }];
    (0..2).for_each(|_| server.await_line("saved"));
    server.kill();
    clients.iter_mut().for_each(Process::kill);

    let replay = Replay::open(library.path().join("home")).unwrap();
    assert_eq!(machines(&replay, "client1"), ["server", "client0", "client1"]);
    let said = replay.timelines()[0].chunks().flat_map(|chunk| chunk.unwrap().messages);
    assert!(said.map(|said| said.message.open()).eq([Some(Chat::new("hello"))]));
}

#[test]
fn peers_stay_until_each_has_the_others_evidence() {
    let library = tempdir().unwrap();
    let flags =
        ["--evidence 10 --out left", "--evidence 10 --out right --report-at 2.5 --seconds 3"];
    two_peers(library.path(), flags).iter_mut().for_each(Process::succeeds);
    for folder in ["left", "right"] {
        assert_eq!(
            machines(&Replay::open(library.path().join(folder)).unwrap(), "peer1"),
            ["peer0", "peer1"]
        );
    }
}
