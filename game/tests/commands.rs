//! The `shrine` command on virtual time: its output, its files and its exit status.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

/// Runs in `folder`, with no display.
fn shrine(folder: &Path, args: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shrine"));
    command.current_dir(folder).args(args.split(' '));
    command.env("RETICK_NO_DISPLAY", "1").output().unwrap()
}

fn json(output: &Output, status: i32) -> Value {
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn refusal(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn a_simulated_match_is_reported_verifies_and_is_replaced_only_by_force() {
    let folder = tempfile::tempdir().unwrap();
    let simulate = "simulate --out m --players 2 --seconds 3 --rtt 80 --drift -1 --json";
    let report = json(&shrine(folder.path(), simulate), 0);
    assert_eq!(
        [&report["mode"], &report["ticks"], &report["desync"]],
        [&json!("server"), &json!(180), &json!(null)]
    );
    assert_eq!(
        [&report["peers"][1]["name"], &report["peers"][1]["inputs"]["lost"]],
        [&json!("client1"), &json!(0)]
    );

    let verified = json(&shrine(folder.path(), "verify m --json"), 0);
    let server = &verified["files"][2];
    assert_eq!(
        [&server["peer"], &server["steps"], &server["mismatch"]],
        [&json!("server"), &json!(180), &json!(null)]
    );

    assert!(refusal(&shrine(folder.path(), simulate)).contains("--force"));
    assert_eq!(json(&shrine(folder.path(), &format!("{simulate} --force")), 0), report);
}

#[cfg(unix)]
#[test]
fn force_on_a_full_disk_leaves_the_earlier_files_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let fault = "--fault client0:50:players[0].pos.x";
    let simulate = format!("simulate --out m --players 2 --seconds 2 --rtt 80 {fault}");
    let save_test = "diagnose m --save-test m/bug.clip";
    for args in [&simulate, save_test] {
        assert_eq!(shrine(folder.path(), args).status.code(), Some(1));
    }
    let contents = || {
        let paths = folder.path().join("m").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let paths = paths.filter(|path| !path.to_string_lossy().contains("diagnosis"));
        paths
            .map(|path| (path.clone(), std::fs::read(path).ok()))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let before = contents();

    for args in [&simulate, "demo --out m --seconds 2", save_test] {
        // With its signal ignored, a limit on the size of files fails a write as a full disk does.
        let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" "$@" --force"#;
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_shrine")]).args(args.split(' '));
        let output = command.current_dir(&folder).env("RETICK_NO_DISPLAY", "1").output().unwrap();
        assert!(refusal(&output).contains("cannot write m/"), "{output:?}");
        assert!(contents() == before, "{args}");
    }
}

#[test]
fn a_planted_desync_exits_with_1_and_an_unusable_file_outranks_it() {
    let folder = tempfile::tempdir().unwrap();
    let fault = "--fault client0:50:players[0].pos.x";
    let simulate = format!("simulate --out m --players 2 --seconds 2 --rtt 80 --json {fault}");
    let desync = &json(&shrine(folder.path(), &simulate), 1)["desync"];
    assert_eq!([&desync["tick"], &desync["path"]], [&json!(50), &json!("players[0].pos.x")]);
    assert_ne!(desync["values"]["server"], desync["values"]["client0"]);

    let verified = json(&shrine(folder.path(), "verify m --json"), 1);
    assert_eq!(verified["files"][0]["mismatch"]["tick"], 50);
    std::fs::write(folder.path().join("m/empty.retick"), "").unwrap();
    assert!(refusal(&shrine(folder.path(), "verify m")).contains("the file is empty"));
}

#[test]
fn a_bad_flag_is_refused_before_anything_is_written() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, words) in [
        ("--loss 101", "`loss` must be from 0 to 100"),
        ("--players 65", "from 1 to 64"),
        ("--queue lifo", "upstream, downstream, drain, fifo"),
        ("--fault server:5:nothing", "can never fire"),
        ("--scenario missing.toml", "missing.toml"),
    ] {
        let message = refusal(&shrine(folder.path(), &format!("simulate --out m {flags}")));
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_comparison_plays_one_match_for_each_value() {
    let compare = "compare --players 1 --seconds 5 --loss 20 --vary redundancy=unacked,0 --json";
    let runs = &json(&shrine(Path::new("."), compare), 0)["runs"];
    let lost = |run: usize| runs[run]["report"]["peers"][0]["inputs"]["lost"].as_u64().unwrap();
    assert!(lost(0) == 0 && lost(1) > 30, "{runs}");
}

#[test]
fn a_few_seeds_of_the_soak_end_in_agreement() {
    let folder = tempfile::tempdir().unwrap();
    let output = shrine(folder.path(), "soak --seeds 0..8 --faults");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.starts_with("8 of 8"), "{text}");
    // It warns if the files alone would have raised a false alarm.
    assert!(output.stderr.is_empty(), "{output:?}");
}

#[cfg(all(feature = "gui", target_os = "linux"))]
#[test]
fn without_a_display_the_demo_draws_the_viewer_into_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let output = shrine(folder.path(), "demo --out m --seconds 4");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("No desync"), "{output:?}");
    assert!(std::fs::read(folder.path().join("m/viewer.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_diagnosis_is_saved_beside_the_replays_and_its_clip_is_never_replaced_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let run = |args: &str| shrine(folder.path(), args);
    let fault = "--fault peer1:50:players[0].pos.x";
    let report = json(&run(&format!("simulate --out m --mode p2p --seconds 2 --json {fault}")), 1);
    assert_eq!(report["desync"]["kind"], "step");

    let diagnose = "diagnose m --json --save-test tests/bug.retick";
    let report = json(&run(diagnose), 1);
    let (desync, test) = (&report["desync"], &report["test"]);
    assert_eq!([&desync["kind"], &desync["machines"]], [&json!("machine"), &json!(["peer1"])]);
    assert_eq!([&test["from"], &test["to"]], [50, 50]);
    assert!(test["source"].as_str().unwrap().contains("\"tests/bug.retick\""), "{test}");
    let saved =
        retick::analysis::explain(&retick::replay::Replay::open(folder.path().join("m")).unwrap());
    assert_eq!(&serde_json::to_value(saved.unwrap()).unwrap()["desync"], desync);

    assert!(refusal(&run(diagnose)).contains("--force"));
    assert_eq!(json(&run("verify tests/bug.retick --json"), 1)["files"][1]["mismatch"]["tick"], 50);
}

#[test]
fn without_gdb_a_diagnosis_says_what_to_install_and_gives_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let simulate = "simulate --out m --players 2 --seconds 1 --fault server:30:players[0].pos.x";
    shrine(folder.path(), simulate);
    let mut command = Command::new(env!("CARGO_BIN_EXE_shrine"));
    let output =
        command.current_dir(&folder).args(["diagnose", "m", "--json"]).env("PATH", "").output();
    let desync = &json(&output.unwrap(), 1)["desync"];
    assert_eq!([&desync["tick"], &desync["machines"]], [&json!(30), &json!(["server"])]);
    assert!(desync["trace"]["note"].as_str().unwrap().contains("gdb"), "{desync}");
}
