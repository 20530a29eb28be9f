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
    assert!(output.status.success() && text.starts_with("Clean"), "{output:?}");
    assert!(std::fs::read(folder.path().join("m/viewer.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_diagnosis_is_saved_beside_the_replays_and_its_clip_is_never_replaced_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let run = |args: &str| shrine(folder.path(), args);
    let fault = "--fault peer1:50:players[0].pos.x";
    let report = json(&run(&format!("simulate --out m --mode p2p --seconds 2 --json {fault}")), 1);
    assert!(report["desync"]["trace"]["note"].as_str().unwrap().contains("`diagnose`"));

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

const UNPREDICTED_FAULT: &str = "--players 2 --seconds 2 --rtt 100 --fault server:70:score.blue";

#[test]
fn a_command_that_has_the_code_names_a_fault_that_no_client_predicts() {
    let folder = tempfile::tempdir().unwrap();
    let run = |command| shrine(folder.path(), &format!("{command} {UNPREDICTED_FAULT}"));
    let report = json(&run("simulate --out m --json"), 1);
    let desync = &report["desync"];
    assert_eq!(
        [
            &report["coverage"]["checked"],
            &desync["path"],
            &desync["machines"],
            &desync["last_equal"]
        ],
        [&json!("code"), &json!("score.blue"), &json!(["server"]), &json!(69)]
    );
    let text = String::from_utf8(run("simulate --out m --force").stdout).unwrap();
    assert!(text.starts_with("Desync on tick 70: score.blue is 1 on server."), "{text}");
    assert!(!text.contains("float"), "Shrine has none: {text}");
    assert!(text.find("Next: ") < text.find("corrections"), "{text}");

    let compared = json(&run("compare --vary loss=0,5 --json"), 1);
    assert_eq!(compared["runs"][1]["report"]["desync"]["tick"], 70);
    let demo = run("demo --out demo");
    assert!(demo.status.code() == Some(1) && demo.stdout.starts_with(b"Desync on tick 70"));
}

#[test]
fn findings_go_with_a_pack_a_clip_and_a_shared_copy_and_the_files_alone_say_what_they_miss() {
    use retick::Tick;
    use retick::analysis::Pack;
    use retick::internal::analysis::{self, Blindness, Checked, Verdict};
    use retick::replay::{Peer, Replay};

    let folder = tempfile::tempdir().unwrap();
    shrine(folder.path(), &format!("simulate --out m {UNPREDICTED_FAULT}"));
    let replay = Replay::open(folder.path().join("m")).unwrap();
    let explain = |pack: Pack| {
        let mut bytes = Vec::new();
        pack.write(&replay, &mut bytes).unwrap();
        analysis::explain(&Replay::from_bytes([("copy", bytes)]).unwrap()).unwrap()
    };
    let clip = |from, to| Pack::new().ticks(Tick(from)..Tick(to));
    for pack in [Pack::new(), clip(60, 80), clip(60, 80).share()] {
        let desync = explain(pack).desync.unwrap();
        assert_eq!((desync.tick, desync.machines), (Tick(70), vec![Peer::Server]));
    }
    assert_eq!(explain(clip(90, 110)).verdict, Verdict::Clean);
    assert!(analysis::compare(&replay, Tick(70)).unwrap().has_difference());

    std::fs::remove_file(folder.path().join("m/diagnosis.json")).unwrap();
    let coverage = analysis::explain(&replay).unwrap().coverage;
    let unseen: Vec<_> = coverage.unseen.iter().map(|it| (&*it.what, it.why)).collect();
    assert_eq!(coverage.checked, Checked::Files);
    assert!(unseen.contains(&("score", Blindness::NotPredicted)), "{unseen:?}");
    assert!(unseen.iter().all(|(what, _)| *what != "players"), "{unseen:?}");
}

#[test]
fn a_shared_copy_says_that_it_holds_the_source_file_of_a_finding() {
    use retick::analysis::Pack;
    use retick::internal::analysis::{Holdings, explain};
    use retick::replay::Replay;

    let folder = tempfile::tempdir().unwrap();
    let flags =
        "--mode p2p --players 3 --seconds 3 --checkpoints on --fault peer2:100:players[1].pos.x";
    shrine(folder.path(), &format!("simulate --out m {flags}"));
    let (replay, mut bytes) = (Replay::open(folder.path().join("m")).unwrap(), Vec::new());
    let packed = Pack::new().share().write(&replay, &mut bytes).unwrap();
    let copy = Replay::from_bytes([("copy", bytes)]).unwrap();

    let file = explain(&copy).unwrap().desync.unwrap().trace.place().unwrap().file.unwrap();
    assert!(packed.holds.source_files.contains(&file), "{packed}");
    assert!(!packed.left_out.source_files.contains(&file), "{packed}");
    assert_eq!(Holdings::of_findings(&copy).source_files, packed.holds.source_files);
}

#[test]
fn findings_that_an_earlier_release_saved_are_still_read() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/diagnosed");
    let report = retick::analysis::explain(&retick::replay::Replay::open(folder).unwrap()).unwrap();
    let desync = serde_json::to_value(report.desync).unwrap();
    assert_eq!([&desync["tick"], &desync["kind"]], [&json!(40), &json!("machine")]);
}

#[test]
fn a_finding_outlasts_what_happens_to_the_files_and_one_that_is_lost_leaves_no_clean_verdict() {
    use std::fs;

    use retick::analysis::Pack;
    use retick::internal::analysis::{self, Verdict};
    use retick::internal::replay::{Recovery, Replay};

    let folder = tempfile::tempdir().unwrap();
    shrine(folder.path(), &format!("simulate --out m {UNPREDICTED_FAULT}"));
    let path = |name: &str| folder.path().join(name);
    let open = |names: &[&str]| Replay::open_all(names.iter().map(|name| path(name))).unwrap();
    let verdict = |names: &[&str]| analysis::explain(&open(names)).unwrap().verdict;
    let pack = |to: &str| Pack::new().write(&open(&["m"]), fs::File::create(path(to)).unwrap());

    pack("whole").unwrap();
    assert_eq!(verdict(&["m/server.retick"]), Verdict::Desync);
    assert_eq!(verdict(&["m/client0.retick"]), Verdict::Incomplete);
    fs::copy(path("m/client0.retick"), path("other")).unwrap();
    assert_eq!(verdict(&["other", "whole"]), Verdict::Desync);
    let bytes = fs::read(path("whole")).unwrap();
    fs::write(path("half"), &bytes[..bytes.len() / 2]).unwrap();
    assert_eq!(verdict(&["half"]), Verdict::Desync);

    let partial = shrine(folder.path(), "diagnose m/client0.retick");
    assert!(String::from_utf8_lossy(&partial.stderr).contains("give the whole match"));
    let mut recovered = Vec::new();
    Recovery::run(path("m/server.retick"), &mut recovered).unwrap();
    fs::write(path("m/server.retick"), recovered).unwrap();
    assert_eq!(verdict(&["m"]), Verdict::Desync);

    fs::write(path("m/diagnosis.json"), "{").unwrap();
    pack("lost").unwrap();
    assert_eq!([verdict(&["m"]), verdict(&["lost"])], [Verdict::Incomplete; 2]);
}

#[cfg(unix)]
#[test]
fn verify_takes_more_files_than_may_be_open_and_prints_the_failures_last() {
    let folder = tempfile::tempdir().unwrap();
    json(&shrine(folder.path(), "simulate --out m --players 2 --seconds 2 --json"), 0);
    for copy in 0..30 {
        let to = folder.path().join(format!("all/{copy}"));
        std::fs::create_dir_all(&to).unwrap();
        for name in ["server.retick", "client0.retick", "client1.retick"] {
            std::fs::copy(folder.path().join("m").join(name), to.join(name)).unwrap();
        }
    }
    let fault = "--fault client0:50:players[0].pos.x";
    let simulate = format!("simulate --out all/0-bad --players 2 --seconds 2 --rtt 80 {fault}");
    assert_eq!(shrine(folder.path(), &simulate).status.code(), Some(1));

    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -n 48; exec "$0" verify all"#, env!("CARGO_BIN_EXE_shrine")]);
    let output = command.current_dir(&folder).env("RAYON_NUM_THREADS", "4").output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let last: Vec<_> = text.lines().rev().take(2).collect();
    assert!(last[0].starts_with("1 of ") && last[0].ends_with(" files failed."), "{text}");
    assert!(last[1].starts_with("all/0-bad/") && last[1].contains("tick 50"), "{text}");
}

/// The exit status of the manual's script for `git bisect run`, on a commit that `builds` or not.
#[cfg(unix)]
fn bisect(replay: &Path, builds: bool) -> Option<i32> {
    let mut blocks = include_str!("../../docs/golden.md").split("```");
    let script = blocks.find_map(|block| block.strip_prefix("sh\n# bisect.sh")).unwrap();
    let cargo = r#"cargo() {
        [ "$BUILDS" = true ] || return 101
        [ "$1" = run ] || return 0
        while [ "$1" != -- ]; do shift; done
        shift
        "$SHRINE" "$@"
    }"#;
    let mut command = Command::new("sh");
    command.arg("-c").arg([cargo, script].concat()).arg("bisect.sh").arg(replay);
    command.env("BUILDS", builds.to_string()).env("SHRINE", env!("CARGO_BIN_EXE_shrine"));
    command.output().unwrap().status.code()
}

#[cfg(unix)]
#[test]
fn bisecting_skips_a_commit_that_does_not_build_or_has_another_simulation_version() {
    use retick::replay::{Replay, Writer};

    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
    let sound = fixtures.join("golden/clean.retick");
    let broken = fixtures.join("desync/odd-one-out.retick");
    assert_eq!([bisect(&sound, true), bisect(&broken, true)], [Some(0), Some(1)]);
    assert_eq!(bisect(&broken, false), Some(125));

    let folder = tempfile::tempdir().unwrap();
    let mut header = Replay::open(&broken).unwrap().header().clone();
    header.simulation_version += 1;
    let newer = folder.path().join("newer.retick");
    std::fs::write(&newer, Writer::new(Vec::new(), header).unwrap().finish().unwrap()).unwrap();
    assert!(refusal(&shrine(folder.path(), "verify newer.retick")).contains("simulation version"));
    assert_eq!(bisect(&newer, true), Some(125));
}
