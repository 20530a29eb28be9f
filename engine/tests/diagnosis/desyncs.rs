//! What the files say of a planted desync.

use retick::Tick;
use retick::internal::analysis::{self, Finding};
use retick::replay::Peer;

use crate::game::lab;
use crate::{desync, mismatches, place};

#[test]
fn a_desync_names_its_tick_field_values_and_the_odd_one_out() {
    let toml = "mode = 'p2p'\nplayers = 3\nseconds = 2\nrtt = 120\nfault = 'peer1:40:apples'";
    let replay = lab(None, toml).record().unwrap();
    let desync = desync(&replay).unwrap();
    assert_eq!(
        desync.to_string(),
        "Desync on tick 40: apples is 40 on peer0 and peer2, but 41 on peer1. The step began \
         from equal states and had equal inputs. Only peer1 differs, which proves nothing: a bug in \
         shared code can show on one machine."
    );
    assert_eq!((desync.odd_one_out, &desync.machines[..]), (Some(Peer::P2p(1)), &[][..]));
    let values = serde_json::json!({"peer0": 40, "peer1": 41, "peer2": 40});
    assert_eq!(serde_json::to_value(&desync).unwrap()["values"], values);
    assert!(
        analysis::story(&replay, Tick(40)).unwrap().findings.contains(&Finding::Desync(desync))
    );
}

#[test]
fn of_two_peers_only_verify_can_tell_which_was_wrong() {
    let replay =
        lab(None, "mode = 'p2p'\nseconds = 2\nfault = 'peer0:40:apples'").record().unwrap();
    assert_eq!(desync(&replay).unwrap().odd_one_out, None);
    let wrong: Vec<_> = mismatches(&replay).into_iter().map(|(peer, m)| (peer, m.tick)).collect();
    assert_eq!(wrong, [(Peer::P2p(0), Tick(40))]);
}

#[test]
fn a_spectator_is_a_third_witness() {
    let toml = "mode = 'p2p'\nspectators = 1\nseconds = 2\nrtt = 60\nfault = 'peer0:40:apples'";
    let desync = desync(&lab(None, toml).record().unwrap()).unwrap();
    assert_eq!(desync.odd_one_out, Some(Peer::P2p(0)));
}

#[test]
fn a_desync_that_is_noticed_seconds_later_still_has_its_first_tick() {
    // The checksums that would show it are lost in an outage, and the match runs on for long.
    let toml =
        "mode = 'p2p'\nseconds = 30\nrtt = 100\noutage = '2:6'\nfault = 'peer1:118:pickers[0].x'";
    let replay = lab(None, toml).record().unwrap();
    let chunks = replay.timelines()[0].chunks().map(Result::unwrap);
    let marks: Vec<_> = chunks.flat_map(|chunk| chunk.marks).collect();
    assert_eq!(marks.len(), 1);
    assert!(marks[0].tick > Tick(118) && marks[0].text.ends_with("that of peer1"), "{marks:?}");
    assert_eq!(place(&desync(&replay).unwrap()), (118, "pickers[0].x".into()));
}

#[test]
fn each_desync_is_found_once_however_long_it_lasts() {
    let toml = "mode = 'p2p'\nplayers = 4\nseconds = 8\n\
                fault = ['peer1:20:pickers[1].x', 'peer3:400:pickers[0].x']";
    let mut findings = Vec::new();
    analysis::scan(&lab(None, toml).record().unwrap(), &mut findings).unwrap();
    findings.retain(|finding| matches!(finding, Finding::Desync(_)));
    let places: Vec<_> = findings.iter().map(Finding::place).collect();
    assert_eq!(places, [(Peer::P2p(1), Tick(20)), (Peer::P2p(3), Tick(400))]);
}

#[test]
fn one_peers_file_in_which_checksums_differ_is_a_suspect() {
    let replay =
        lab(None, "mode = 'p2p'\nseconds = 2\nfault = 'peer1:20:apples'").record().unwrap();
    let report = analysis::explain(&replay.only(Peer::P2p(0)).unwrap()).unwrap();
    assert_eq!(report.verdict, analysis::Verdict::Suspect);
    assert!(report.to_string().contains("reported that checksums differ"), "{report}");
}
