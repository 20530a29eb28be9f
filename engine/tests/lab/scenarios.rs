//! Options and scenario files.

use retick::lab::{Lab, Scenario};
use retick::net::QueuePolicy;

use crate::{Played, scenario, walking, yard};

const FILE: &str = "# Café\nplayers = 2\nqueue = \"fifo\"\n\n[[client]]\nplayer = 1\nrtt = 80\nup = { loss = 5.5 }\n";

fn loaded(bytes: &[u8]) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.toml"), bytes).unwrap();
    Scenario::load(folder.path().join("s.toml")).map_err(|error| error.to_string())
}

#[test]
fn a_file_saved_in_any_ordinary_way_reads_like_a_clean_one() {
    let clean = loaded(FILE.as_bytes()).unwrap();
    assert_eq!((clean.players(), clean.settings().queue), (2, QueuePolicy::Fifo));
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{FILE}").encode_utf16().flat_map(unit).collect()
    };
    for variant in [
        format!("\u{feff}{FILE}").into_bytes(),
        FILE.replace('\n', "\r\n").into_bytes(),
        FILE.replace('\n', "\r").into_bytes(),
        FILE.replace(' ', "\u{a0}").into_bytes(),
        FILE.to_uppercase().into_bytes(),
        FILE.trim_end().into(),
        FILE.chars().map(|c| c as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(loaded(&variant).as_ref(), Ok(&clean), "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, line, words) in [
        ("seed = 1\nrrt = 5", 2, "`rrt` is not an option"),
        ("\n\nloss = 101", 3, "`loss` must be from 0 to 100 percent, not `101`"),
        ("rtt = nan", 1, "`rtt` must be from 0 to 5000"),
        ("players = 2.5", 1, "whole number from 1 to 64"),
        ("queue = 'lifo'", 1, "one of upstream, downstream, drain, fifo"),
        ("redundancy = 64", 1, "from 0 to 63"),
        ("rtt = 1\nRTT = 2", 2, "given twice"),
        ("outage = '3'", 1, "AT:FOR"),
        ("seed = 1\n[[clients]]\nplayer = 0", 2, "[[clients]] is not a table of a scenario"),
        ("seed = {}", 1, "cannot be this table"),
        ("seed = 1\nqueue = fifo", 2, "not TOML"),
        ("[client]\nplayer = 1", 1, "[[client]]"),
        ("\n[[client]]\nrtt = 1", 2, "needs a `player`"),
        ("[[client]]\nplayer = 1\nlag = 3", 3, "`lag` is not a key of a client"),
        ("[[client]]\nplayer = 1\n[client.up]\nrtt = 3", 4, "not a key of a direction"),
        ("[[client]]\nplayer = 1\njoin = 5\nleave = 2", 1, "goes before it joins"),
        ("\"\\u001b[2J\" = 1", 1, "is not an option"),
    ] {
        let error = text.parse::<Scenario>().unwrap_err();
        assert!(error.to_string().starts_with(&format!("line {line}: ")), "{error}");
        assert!(
            error.to_string().contains(words) && !error.to_string().contains('\u{1b}'),
            "{error}"
        );
    }
}

#[test]
fn an_empty_oversized_or_deeply_nested_file_is_refused() {
    assert!(loaded(b"\n").unwrap_err().ends_with("the file is empty"));
    assert!(loaded(&vec![b'#'; 300_000]).unwrap_err().contains("256 KiB"));
    assert!(
        loaded(format!("seed = {}", "[".repeat(100_000)).as_bytes())
            .unwrap_err()
            .contains("line 1")
    );
    assert!(Scenario::load("no/such.toml").unwrap_err().to_string().starts_with("no/such.toml: "));
}

#[test]
fn an_option_overrides_what_the_file_says_for_single_clients() {
    let file = "players = 2; [[client]]; player = 1; rtt = 300; down.loss = 20";
    let flagged = scenario(file).with("rtt", 50).unwrap().with("LOSS", 0).unwrap();
    assert_eq!(flagged, scenario("players = 2; rtt = 50; loss = 0; [[client]]; player = 1"));
}

#[test]
fn a_refused_value_leaves_the_scenario_as_it_was() {
    let mut scenario = Scenario::default();
    assert!(scenario.set("redundancy", 200).is_err());
    assert_eq!(scenario, Scenario::default());
}

#[test]
fn each_client_and_direction_has_its_own_link() {
    let played = Played::by_bots(
        "players = 3; seconds = 10; redundancy = 0
         [[client]]; player = 1; up.loss = 20
         [[client]]; player = 2; down.loss = 20",
    );
    let lost: Vec<_> = played.report.peers.iter().map(|peer| peer.inputs.lost.unwrap()).collect();
    assert!(matches!(lost[..], [0, 90..150, 0]), "{lost:?}");
}

#[test]
fn clients_that_do_not_fit_the_match_are_refused() {
    let refusal =
        |options| Lab::new(yard(), &scenario(options), walking).record().unwrap_err().to_string();
    assert!(refusal("players = 2; [[client]]; player = 2").contains("no player 2"));
    assert!(
        refusal("[[client]]; player = 1; [[client]]; player = 1; join = 9").contains("at once")
    );
}

#[test]
fn what_would_happen_after_the_end_is_refused() {
    for (options, words) in [
        ("outage = '100:1'", "`outage` is at second 100, but the match ends at second 2"),
        ("server-stall = '3:1'", "`server-stall` is at second 3"),
        ("[[client]]; player = 1; join = 99", "`join` is at second 99"),
        ("[[client]]; player = 1; vanish = 9", "`vanish` is at second 9"),
    ] {
        let error = Lab::new(yard(), &scenario(&format!("seconds = 2; {options}")), walking)
            .record()
            .unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
