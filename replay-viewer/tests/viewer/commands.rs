//! What each command prints, writes and exits with.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::driver::Shell;
use crate::tag::{FAULTY, ROUGH};

#[test]
fn info_names_the_game_and_keeps_its_name_from_the_terminal() {
    let shell = Shell::with(ROUGH);
    let info = &shell.json("info m --json", 0)[0];
    assert_eq!(
        [&info["simulation_version"], &info["ticks"], &info["complete"]],
        [&json!(3), &json!(720), &json!(true)]
    );
    assert_eq!(info["peers"].as_array().unwrap().len(), 4);
    for line in ["info m", "explain m"] {
        let out = shell.run(line).out;
        assert!(out.contains(r"tag\u001b[2J") && !out.contains('\u{1b}'), "{out}");
    }
}

#[test]
fn explain_finds_a_desync_and_prints_a_command_that_opens_it() {
    let shell = Shell::with(FAULTY);
    let desync = &shell.json("explain m --json", 1)[0]["desync"];
    assert_eq!([&desync["tick"], &desync["path"]], [&json!(300), &json!("runners[1].pos.x")]);
    let out = shell.run("explain m").out;
    let (_, command) = out.trim().split_once("To see it: retick ").unwrap();
    assert_eq!(command, "view m --tick 300 --peer client1");
    assert_eq!(shell.run(&format!("{command} --size 800x500 --screenshot a.png")).status, 0);
    assert_eq!(
        shell.json("explain m --tick 300 --json", 1)[0]["inputs"].as_array().unwrap().len(),
        2
    );
    assert_eq!(shell.run("explain m --tick 100").status, 0);
}

#[test]
fn diff_exits_by_whether_the_peers_differ() {
    let shell = Shell::with(FAULTY);
    assert_eq!(
        shell.json("diff m --tick 300 --json", 1)[0]["fields"][0]["path"],
        "runners[1].pos.x"
    );
    assert_eq!(shell.json("diff m --tick 200 --json", 0)[0]["fields"], json!([]));
}

#[test]
fn export_gives_each_tick_once_unless_every_version_is_asked_for() {
    let shell = Shell::with(ROUGH);
    let ticks =
        |line| shell.json(line, 0).iter().map(|l| l["tick"].as_u64().unwrap()).collect::<Vec<_>>();
    assert_eq!(ticks("export m --peer server"), Vec::from_iter(0..=720));
    assert_eq!(ticks("export m --peer client0 --ticks 100..700"), Vec::from_iter(100..700));
    let all = shell.json("export m --peer client0 --all-versions", 0);
    assert!(all.len() > ticks("export m --peer client0").len());
    assert!(all.iter().any(|line| line["fate"] == "discarded"));
    assert_eq!(shell.json("export m --ticks 50..51", 0).len(), 4);
}

#[test]
fn export_prints_numbers_as_decimals_or_as_their_bits() {
    let shell = Shell::with(FAULTY);
    let x = |flags| {
        let line = &shell.json(&format!("export m --ticks 300..301 {flags}"), 0)[0];
        line["state"]["runners"][1]["pos"]["x"].as_f64().unwrap()
    };
    assert_eq!(x("--peer server") * 65_536.0, x("--peer server --raw"));
    assert_eq!(x("--peer client1 --raw") - x("--peer server --raw"), 1.0);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let shell = Shell::with(ROUGH);
    let mut child =
        shell.command("export m").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_packed_match_a_clip_and_a_shared_copy_hold_the_same_states() {
    let shell = Shell::with(ROUGH);
    assert_eq!(
        shell.json("pack m -o all.retick --json", 0)[0]["peers"].as_array().unwrap().len(),
        4
    );
    assert_eq!(shell.json("explain all.retick --json", 0), shell.json("explain m --json", 0));
    assert_eq!(shell.run("pack m -o clip.retick --ticks 280..340").status, 0);
    assert_eq!(
        shell.json("export clip.retick --peer server", 0)[1..],
        shell.json("export m --peer server --ticks 280..340", 0)[..]
    );
    assert_eq!(
        shell.json("pack m -o share.retick --share --json", 0)[0]["peers"],
        json!(["server"])
    );
    assert_eq!(shell.json("export share.retick", 0), shell.json("export m --peer server", 0));
}

#[test]
fn a_shared_copy_of_peers_names_those_that_it_leaves_out() {
    let out = Shell::with("mode = 'p2p'\nseconds = 1").run("pack m -o a.retick --share").out;
    assert!(out.contains("so it lacks the records of peer1."), "{out}");
}

#[test]
fn nothing_is_replaced_without_force_and_an_input_not_even_then() {
    let shell = Shell::with(FAULTY);
    std::fs::write(shell.path("old.retick"), "precious").unwrap();
    shell.refuses("pack m -o old.retick", "--force");
    shell.refuses("recover m/server.retick -o old.retick", "--force");
    shell.refuses("view m --screenshot old.retick", "exists already");
    assert_eq!(std::fs::read(shell.path("old.retick")).unwrap(), b"precious");
    shell.refuses("pack m -o m/../m/server.retick --force", "is being read");
    shell.refuses("recover m/server.retick -o m/server.retick --force", "is being read");
    assert_eq!(shell.run("pack m -o old.retick --force").status, 0);
    assert_eq!(shell.run("info old.retick").status, 0);
}

#[test]
fn a_bad_value_is_refused_before_anything_is_written() {
    let shell = Shell::with(FAULTY);
    for (line, message) in [
        ("pack m -o a.retick --ticks 9..3", "B must be the greater"),
        ("pack m -o a.retick --ticks soon", "600..900"),
        ("pack m -o a.retick --ticks 5000..6000", "it has ticks 0 to 720"),
        ("pack m -o nowhere/a.retick", "cannot write nowhere/a.retick"),
        ("export m --ticks 5000..6000", "it has ticks 0 to 720"),
        ("export m --peer client7", "it has server, client0, client1"),
        ("export m --peer bob", "is not a peer"),
        ("diff m --tick 5000", "no machine has tick 5000"),
        ("view m --tick 5000 --screenshot a.png", "no tick 5000"),
        ("view m --peer peer0 --screenshot a.png", "has no peer0"),
        ("view m --size 3x3 --screenshot a.png", "800x500"),
        ("view m --screenshot nowhere/a.png", "cannot write nowhere/a.png"),
        ("recover m -o a.retick", "is a folder"),
        ("m", "there is no display"),
    ] {
        shell.refuses(line, message);
    }
}

#[test]
fn a_command_that_takes_the_games_code_says_where_it_belongs() {
    Shell::empty().refuses("diagnose match", "a command of the game's own program");
}

#[test]
fn a_screenshot_needs_no_display_and_shows_the_moment_asked_for() {
    let shell = Shell::with(ROUGH);
    let picture = |flags: &str| {
        assert_eq!(shell.run(&format!("{flags} --size 800x500 --screenshot a.png")).err, "");
        let file = BufReader::new(std::fs::File::open(shell.path("a.png")).unwrap());
        let mut png = png::Decoder::new(file).read_info().unwrap();
        let mut pixels = vec![0; 800 * 500 * 3];
        assert_eq!(png.next_frame(&mut pixels).unwrap().width, 800);
        pixels
    };
    assert!(picture("m --tick 100") == picture("view m --tick 100"));
    assert!(picture("m --tick 100") != picture("m --tick 400"));
    let brightness = |pixels: Vec<u8>| pixels.iter().map(|&p| u64::from(p)).sum::<u64>();
    assert!(brightness(picture("--light")) > 4 * brightness(picture("")));
}

#[test]
fn a_screenshot_that_is_killed_leaves_no_partial_file() {
    let shell = Shell::with(ROUGH);
    let mut child = shell.command("m --size 7680x4320 --screenshot a.png").spawn().unwrap();
    // So large a picture takes seconds to draw.
    std::thread::sleep(Duration::from_millis(300));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(shell.names(), ["m"]);
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let shell = Shell::empty();
    for name in ["bash", "zsh", "fish", "powershell"] {
        let script = shell.run(&format!("completions {name}")).out;
        assert!(script.contains("recover") && script.contains("all-versions"), "{name}: {script}");
    }
    shell.refuses("completions cmd", "possible values");
}
