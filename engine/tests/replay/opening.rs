//! Which files open together, and what the others are told.

use std::fs;

use retick::analysis::Pack;
use retick::internal::analysis::{self, Track, VerifyError};
use retick::internal::replay::{Peer, Problem, Replay};
use retick::{Simulation, Step, Tick};
use serde::{Deserialize, Serialize};

use crate::game::{Hit, Keys, World, Yard};
use crate::{bytes_of, chunks, open, recorded};

#[test]
fn each_kind_of_bad_file_gets_its_own_message() {
    let (folder, good) = (tempfile::tempdir().unwrap(), bytes_of("server"));
    let newer = [&good[..8], &[7, 0, !7, !0], &good[12..]].concat();
    let corrupt = [&good[..60], &[0; 20], &good[80..]].concat();
    let message = |name: &str| Replay::open(folder.path().join(name)).unwrap_err().to_string();
    assert!(message("missing").ends_with("missing: there is no such file or folder"));
    assert!(message("").contains("holds no .retick file"));
    for (bytes, words) in [
        (&b""[..], "the file is empty"),
        (b"PK\x03\x04 a zip file", "this is a zip archive"),
        (b"\x00\x01\x02 no file of ours", "not a Retick replay"),
        (&good[..40], "cut off before the end of its header"),
        (&corrupt, "its header is damaged"),
        (&newer, "has format 7, but this release reads up to format 2; upgrade"),
    ] {
        fs::write(folder.path().join("file"), bytes).unwrap();
        assert!(message("file").contains(words), "{}", message("file"));
    }
}

#[test]
fn replays_of_two_matches_do_not_open_together() {
    let error = Replay::open_all([recorded(1).path(), recorded(2).path()]).unwrap_err();
    assert!(matches!(error.problem(), Problem::OtherMatch { .. }), "{error}");
}

#[test]
fn one_replay_given_twice_is_one_timeline_and_the_fuller_copy_wins() {
    let bytes = bytes_of("server");
    let cut = bytes[..bytes.len() * 2 / 3].to_vec();
    let replay =
        Replay::from_bytes([("cut", cut), ("whole", bytes.clone()), ("again", bytes)]).unwrap();
    assert_eq!((replay.timelines().len(), replay.ticks()), (1, Some(Tick(0)..=Tick(120))));
}

#[test]
fn a_folder_is_searched_whatever_the_letter_case_and_past_stray_files() {
    let folder = recorded(1);
    fs::create_dir(folder.path().join("more")).unwrap();
    fs::rename(folder.path().join("client1.retick"), folder.path().join("more/CLIENT1.RETICK"))
        .unwrap();
    fs::write(folder.path().join("._server.retick"), "a resource fork").unwrap();
    fs::write(folder.path().join("notes.txt"), "notes").unwrap();
    let replay = Replay::open(&folder).unwrap();
    let peers: Vec<_> =
        replay.timelines().iter().map(|timeline| timeline.peer().to_string()).collect();
    assert_eq!(peers, ["server", "client0", "client1"]);
}

#[test]
fn a_packed_match_holds_the_same_records_and_gives_the_same_report() {
    let (folder, mut packed) = (recorded(1), Vec::new());
    let replay = Replay::open(&folder).unwrap();
    Pack::new().write(&replay, &mut packed).unwrap();
    let packed = open(&packed).unwrap();
    assert_eq!(chunks(&packed).unwrap(), chunks(&replay).unwrap());
    assert_eq!(analysis::explain(&packed).unwrap(), analysis::explain(&replay).unwrap());
}

#[test]
fn a_shared_copy_keeps_the_servers_steps_and_no_diagnostics() {
    let (folder, mut shared) = (recorded(1), Vec::new());
    let replay = Replay::open(&folder).unwrap();
    Pack::new().share().write(&replay, &mut shared).unwrap();
    let shared = open(&shared).unwrap();
    let [timeline] = shared.timelines() else { panic!("{shared:?}") };
    assert!(timeline.peer() == Peer::Server && timeline.header().settings.is_empty());
    assert!(chunks(&shared).unwrap().iter().all(|c| c.queues.is_empty() && c.traffic.is_empty()));
    assert_eq!(analysis::verify::<Yard>(timeline).unwrap().steps, 120);
}

#[test]
fn a_clients_shared_copy_plays_but_does_not_verify() {
    let mut shared = Vec::new();
    Pack::new().share().write(&open(&bytes_of("client1")).unwrap(), &mut shared).unwrap();
    let shared = open(&shared).unwrap();
    let server = open(&bytes_of("server")).unwrap();
    let state =
        |replay: &Replay| Track::new(&replay.timelines()[0]).state(Tick(77)).unwrap().unwrap();
    assert_eq!(state(&shared), state(&server));
    let refusal = analysis::verify::<Yard>(&shared.timelines()[0]).unwrap_err().to_string();
    assert!(refusal.contains("plays but has no steps"), "{refusal}");
}

#[test]
fn a_seek_reads_only_the_chunks_that_have_its_tick() {
    let replay = open(&bytes_of("server")).unwrap();
    let within =
        |from, to| replay.timelines()[0].chunks_within(Tick(from)..=Tick(to)).collect::<Vec<_>>();
    assert_eq!(
        [within(110, 110), within(60, 60), within(45, 46), within(121, 500)],
        [&[7][..], &[3], &[2, 3], &[]]
    );
}

#[derive(Serialize, Deserialize)]
struct Sequel(Yard);

impl Simulation for Sequel {
    const ID: &'static str = Yard::ID;
    const VERSION: u32 = 2;

    type State = World;
    type Input = Keys;
    type Event = Hit;

    fn start(&self) -> World {
        World::default()
    }

    fn step(&self, _: &mut World, _: &mut Step<'_, Self>) {}
}

#[test]
fn another_simulation_version_opens_but_is_not_run_again() {
    let replay = open(&bytes_of("server")).unwrap();
    let error = analysis::verify::<Sequel>(&replay.timelines()[0]).unwrap_err();
    assert!(matches!(error, VerifyError::OtherVersion { .. }));
    assert!(error.to_string().contains("simulation version 1, and this is version 2"), "{error}");
}
