//! Files that are not what they should be.

use std::fs;

use retick::replay::Replay;
use retick_viewer::Viewer;
use serde_json::json;

use crate::driver::{Shell, User};
use crate::tag::{self, FAULTY, ROUGH};

const PEERS: &str = "mode = 'p2p'\nseconds = 12\nrtt = 60";
const COMMANDS: [&str; 5] =
    ["info", "explain", "export", "pack -o out.retick", "view --screenshot out.png"];

#[test]
fn each_kind_of_bad_file_has_its_own_message_in_every_command() {
    let shell = Shell::with(FAULTY);
    let good = fs::read(shell.path("m/server.retick")).unwrap();
    let changed =
        |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
    for (bytes, message) in [
        (Vec::new(), "the file is empty"),
        (b"GIF89a\x01\x00\x01\x00, and so forth".to_vec(), "not a Retick replay"),
        (b"PK\x03\x04\x14\x00\x00\x00".to_vec(), "a zip archive, not a replay; unpack it"),
        (b"\xef\xbb\xbf{\"tick\":0}\r\n".to_vec(), "if it is a log, run `retick import"),
        (good[..40].to_vec(), "cut off before the end of its header"),
        (changed(60, &[!good[60]]), "its header is damaged"),
        (changed(8, [9_u16, !9].map(u16::to_le_bytes).as_flattened()), "upgrade Retick"),
    ] {
        fs::write(shell.path("bad.retick"), bytes).unwrap();
        COMMANDS
            .iter()
            .for_each(|command| shell.refuses(&format!("{command} bad.retick"), message));
    }
    COMMANDS.iter().for_each(|command| shell.refuses(&format!("{command} gone"), "no such file"));
}

#[test]
fn damage_after_a_desync_is_a_gap_beside_it_in_every_command_and_after_recovery() {
    let shell = Shell::with(&format!("{PEERS}\nfault = 'peer1:300:runners[1].pos.x'"));
    let mut bytes = fs::read(shell.path("m/peer1.retick")).unwrap();
    let late = bytes.len() * 4 / 5;
    [3, late].into_iter().for_each(|at| bytes[at] ^= 0x10);
    fs::write(shell.path("m/peer1.retick"), bytes).unwrap();

    let report = shell.json("explain m --json", 1).remove(0);
    let gap = &report["coverage"]["gaps"][0];
    assert_eq!([&report["desync"]["tick"], &gap["why"]], [&json!(300), &json!("damaged")]);
    assert_eq!(shell.json("info m --json", 0)[0]["gaps"], report["coverage"]["gaps"]);
    assert_eq!(shell.run("diff m --tick 300").status, 1);
    let in_gap = gap["from"].as_u64().unwrap() + 30;
    assert_eq!(shell.json(&format!("diff m --tick {in_gap} --json"), 0)[0]["gaps"][0], *gap);
    let mut user = User::opens(Viewer::new(Replay::open(shell.path("m")).unwrap()));
    user.waits();
    user.sees("Desync on tick 300");
    user.sees("its file is damaged");

    assert_eq!(shell.run("recover m/peer1.retick -o m/saved.retick").status, 0);
    assert_eq!(shell.json("explain m --json", 1)[0]["coverage"], report["coverage"]);
}

#[test]
fn a_damaged_signature_costs_no_tick() {
    let shell = Shell::with(PEERS);
    let mut bytes = fs::read(shell.path("m/peer0.retick")).unwrap();
    bytes[1] = b'r';
    fs::write(shell.path("m/peer0.retick"), bytes).unwrap();
    let ran = shell.run("explain m");
    assert!(
        ran.out.starts_with("Clean") && ran.err.contains("signature is damaged"),
        "{}",
        ran.err
    );
}

#[test]
fn two_matches_are_not_opened_as_one() {
    let shell = Shell::with(FAULTY);
    tag::record(ROUGH, &shell.path("other"));
    shell.refuses("explain m other", "give one match at a time");
}

#[test]
fn a_cut_off_file_is_read_up_to_the_cut_with_a_warning() {
    let shell = Shell::with(FAULTY);
    let good = fs::read(shell.path("m/client1.retick")).unwrap();
    fs::write(shell.path("m/client1.retick"), &good[..good.len() - 200]).unwrap();
    for (command, status) in COMMANDS.iter().zip([0, 1, 0, 0, 0]) {
        let ran = shell.run(&format!("{command} m"));
        assert_eq!(ran.status, status, "{command}: {}", ran.err);
        assert!(ran.err.starts_with("warning: ") && ran.err.contains("cut off"), "{}", ran.err);
    }
    assert_eq!(shell.json("info m --json", 0)[0]["complete"], false);
}

#[test]
fn recover_saves_every_tick_that_it_does_not_call_lost() {
    let shell = Shell::with(FAULTY);
    let mut bytes = fs::read(shell.path("m/server.retick")).unwrap();
    let at = bytes.len() * 2 / 3;
    bytes[at] ^= 1;
    fs::write(shell.path("bad.retick"), bytes).unwrap();
    let lost =
        shell.json("recover bad.retick -o saved.retick --json", 0)[0]["peers"][0]["lost"].clone();
    let lost = lost[0]["first"].as_u64().unwrap()..=lost[0]["last"].as_u64().unwrap();

    let mut expected = shell.json("export m --peer server", 0);
    expected.retain(|line| !lost.contains(&line["tick"].as_u64().unwrap()));
    assert!((90..720).contains(&expected.len()));
    assert_eq!(shell.json("export saved.retick", 0), expected);
}
