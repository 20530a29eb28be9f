//! Files that are not what they should be.

use std::fs;

use crate::driver::Shell;
use crate::tag::{self, FAULTY, ROUGH};

const COMMANDS: [&str; 5] =
    ["info", "explain", "export", "pack -o out.retick", "view --screenshot out.png"];

#[test]
fn each_kind_of_bad_file_has_its_own_message_in_every_command() {
    let shell = Shell::with(FAULTY);
    let good = fs::read(shell.path("m/server.retick")).unwrap();
    let changed =
        |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
    let middle = good.len() * 3 / 4;
    for (bytes, message) in [
        (Vec::new(), "the file is empty"),
        (b"GIF89a, and so on and so forth".to_vec(), "not a Retick replay"),
        (good[..40].to_vec(), "cut off before the end of its header"),
        (changed(middle, &[!good[middle]]), "corrupt at byte"),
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
