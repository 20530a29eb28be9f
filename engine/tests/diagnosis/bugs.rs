//! Real bugs, found and located.

use retick::Tick;
use retick::internal::analysis::{VerifyError, check_determinism};
use retick::replay::Peer;

use crate::game::{Bug, HARVEST, Orchard, lab};
use crate::{desync, mismatches, place};

const PEERS: &str = "mode = 'p2p'\nplayers = 3\nseconds = 3\nrtt = 100";
const CLIENTS: &str = "players = 2\nseconds = 3\nrtt = 100";

fn checked(bug: Option<Bug>) -> Result<(), VerifyError> {
    let game: Orchard = Orchard::with(bug);
    check_determinism(game, 2, 200, |_, player| player.slot() as i8)
}

/// How the step differed.
fn failure(bug: Bug) -> String {
    let error = checked(Some(bug)).unwrap_err();
    let VerifyError::Unrepeatable { tick, path, how, .. } = error else { panic!("{error}") };
    assert_eq!((tick.0, path.to_string()), (HARVEST, "apples".into()));
    how
}

#[test]
fn without_a_bug_nothing_is_found() {
    checked(None).unwrap();
    for toml in [PEERS, CLIENTS] {
        let replay = lab(None, toml).record().unwrap();
        assert_eq!((desync(&replay), mismatches(&replay)), (None, vec![]));
    }
}

#[test]
fn hash_map_order_a_wall_clock_and_a_global_counter_are_found_three_ways() {
    for bug in [Bug::HashOrder, Bug::WallClock, Bug::GlobalCounter] {
        assert!(failure(bug).starts_with("Run twice"), "{bug:?}");

        let replay = lab(Some(bug), PEERS).record().unwrap();
        let desync = desync(&replay).unwrap();
        assert_eq!(place(&desync), (HARVEST, "apples".into()), "{bug:?}");
        assert!(desync.inputs_equal && desync.starts_equal, "{bug:?}");
        assert_eq!((desync.fields[0].values.len(), desync.odd_one_out), (3, None), "{bug:?}");

        let mismatches = mismatches(&replay);
        assert_eq!(mismatches.len(), 3, "{bug:?}");
        for (_, mismatch) in mismatches {
            assert_eq!((mismatch.tick.0, mismatch.path.to_string()), (HARVEST, "apples".into()));
        }
    }
}

#[test]
fn a_field_that_serde_skips_is_found_where_it_is_read() {
    assert!(failure(Bug::SkippedField).contains("from a saved and loaded state"));
    // Peers roll back to clones, which keep the field. A replay does not.
    let replay = lab(Some(Bug::SkippedField), PEERS).record().unwrap();
    assert_eq!(desync(&replay), None);
    let (_, mismatch) = &mismatches(&replay)[0];
    assert_eq!((mismatch.tick.0, mismatch.path.to_string()), (HARVEST, "apples".into()));

    // Nor does a snapshot.
    let replay = lab(Some(Bug::SkippedField), &format!("{CLIENTS}\npredict = 'all'")).record();
    assert_eq!(mismatches(&replay.unwrap())[0].1.tick, Tick(HARVEST));
}

#[test]
fn a_rule_that_the_predicting_client_leaves_out_is_a_suspect_though_every_step_reproduces() {
    let replay = crate::files_alone(lab(Some(Bug::ServerOnlyRule), CLIENTS));
    let desync = desync(&replay).unwrap();
    assert!(!desync.is_proven());
    let (tick, path) = place(&desync);
    assert!(tick == HARVEST && path.starts_with("pickers[") && path.ends_with("].x"), "{desync}");
    assert_eq!(mismatches(&replay), []);
}

#[test]
fn a_peer_with_other_rules_is_named_with_the_rule() {
    let other = Orchard { stride: 3, ..Orchard::with(None) };
    let replay = lab(None, PEERS).rules_on(Peer::P2p(1), other).record().unwrap();
    let desync = desync(&replay).unwrap();
    // The first input that moves anyone comes after the join and two ticks of delay.
    assert_eq!(place(&desync), (4, "pickers[0].x".into()));
    assert_eq!(desync.odd_one_out, Some(Peer::P2p(1)));
    assert!(desync.to_string().ends_with("stride is 2 on peer0, but 3 on peer1."), "{desync}");
    assert_eq!(mismatches(&replay), []);
}

#[test]
fn peers_that_start_from_different_states_differ_on_tick_0() {
    let other = Orchard { trees: 41, ..Orchard::with(None) };
    let replay = lab(None, PEERS).rules_on(Peer::P2p(0), other).record().unwrap();
    let desync = desync(&replay).unwrap();
    assert_eq!((place(&desync), desync.odd_one_out), ((0, "apples".into()), Some(Peer::P2p(0))));
    assert!(desync.to_string().contains("before their first step"), "{desync}");
}

#[test]
fn heavy_mode_finds_a_skipped_field_on_the_engines_peers_and_on_a_server() {
    for (toml, machine) in [(PEERS, Peer::P2p(0)), (CLIENTS, Peer::Server)] {
        let heavy = format!("{toml}\nheavy = 1");
        let desync = desync(&lab(Some(Bug::SkippedField), &heavy).record().unwrap()).unwrap();
        assert_eq!(place(&desync), (HARVEST, "apples".into()), "{toml}");
        assert!(desync.machines.contains(&machine), "{desync}");
        assert_eq!(crate::desync(&lab(None, &heavy).record().unwrap()), None, "{toml}");
    }
}

#[test]
fn a_simulations_checkpoints_are_recorded_when_the_scenario_says_so() {
    let replay = lab(Some(Bug::HashOrder), &format!("{PEERS}\ncheckpoints = 'on'")).record();
    let parting = desync(&replay.unwrap()).unwrap().trace.checkpoints.unwrap();
    let labels = [&parting.after, &parting.next[0]].map(|at| at.clone().unwrap().label.unwrap());
    assert_eq!(labels, ["walked", "harvested"]);
}
