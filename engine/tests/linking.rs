//! Linking one of our libraries does not change how a crate that the game also uses behaves.
//!
//! Cargo turns a feature on for every user of a crate in the program.

use std::collections::BTreeSet;
use std::process::Command;

const LIBRARIES: [&str; 7] = [
    "retick-math",
    "retick-record",
    "retick-analysis",
    "retick-net",
    "retick",
    "retick-viewer",
    "bevy_retick",
];

/// What our manifests may ask for besides a crate's defaults. Read a feature's code before adding it.
const ADD_ONLY_API: &[(&str, &[&str])] = &[
    ("clap", &["derive", "string"]),
    ("eframe", &["accesskit", "clipboard", "default_fonts", "glow", "wayland", "x11"]),
    ("fontdb", &["memmap"]),
    ("futures-lite", &["std"]),
    ("gimli", &["read", "std"]),
    ("object", &["compression", "read", "std"]),
    ("nix", &["net"]),
    ("postcard", &["use-std"]),
    ("retick", &["cli"]),
    ("retick-net", &["ggrs", "udp"]),
    ("retick-record", &["ggrs"]),
    ("rustix", &["net"]),
    ("serde", &["derive", "rc"]),
    ("tokio", &["signal"]),
    ("tracing", &["std"]),
    ("web-sys", &["Blob", "Document", "Element", "HtmlElement", "Url", "Window"]),
    ("xxhash-rust", &["xxh3"]),
    // `bevy_ggrs` turns these on itself.
    ("bevy", &["bevy_log", "bevy_state", "std"]),
];

/// The plugin sees names, lines and types only with these.
const INSTRUMENT_BEVY: [&str; 3] = ["debug", "reflect_auto_register", "track_location"];

/// What no dependency of ours may turn on either.
const CHANGE_BEHAVIOUR: &[(&str, &[&str])] = &[
    ("ahash", &["compile-time-rng", "runtime-rng"]),
    ("anyhow", &["backtrace"]),
    ("clap", &["unicode", "wrap_help"]),
    ("ctrlc", &["termination"]),
    ("fixed", &["fail-on-warnings", "serde-str"]),
    ("glam", &["fast-math", "libm", "scalar-math"]),
    ("log", &["max_level_", "release_max_level_"]),
    ("mimalloc", &["override"]),
    ("parking_lot", &["deadlock_detection"]),
    ("serde_json", &["arbitrary_precision", "float_roundtrip", "preserve_order", "raw_value"]),
    ("time", &["large-dates", "serde-human-readable"]),
    ("toml", &["preserve_order", "unbounded"]),
    ("tracing", &["log", "max_level_", "release_max_level_"]),
];

/// `winit` turns these on in every program that has a window.
const OF_ANY_WINDOW: [(&str, &str); 2] = [("ahash", "runtime-rng"), ("tracing", "log")];

fn cargo(arguments: &str) -> String {
    let output = Command::new(env!("CARGO")).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each crate and feature in a program that links `package`.
fn features_under(package: &str, flags: &str) -> BTreeSet<(String, String)> {
    let tree = "tree --locked --edges normal,no-proc-macro --prefix none";
    let lines = cargo(&format!("{tree} --format {{p}}|{{f}}| --package {package}{flags}"));
    let of_line = |line: &str| {
        let (name, features) = (line.split(' ').next().unwrap(), line.split('|').nth(1).unwrap());
        features.split(',').map(|feature| (name.to_owned(), feature.to_owned())).collect::<Vec<_>>()
    };
    lines.lines().flat_map(of_line).collect()
}

#[test]
fn our_manifests_ask_only_for_features_that_add_api() {
    let metadata = cargo("metadata --no-deps --format-version 1");
    let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    for library in LIBRARIES {
        let package = packages.iter().find(|package| package["name"] == library).unwrap();
        let texts = |list: &serde_json::Value| -> Vec<String> {
            serde_json::from_value(list.clone()).unwrap()
        };
        let mut asked: Vec<_> =
            package["features"].as_object().unwrap().values().flat_map(texts).collect();
        for dependency in package["dependencies"].as_array().unwrap() {
            let name = dependency["name"].as_str().unwrap();
            if dependency["kind"].is_null() {
                asked.extend(texts(&dependency["features"]).iter().map(|f| format!("{name}/{f}")));
            }
        }
        for (name, feature) in asked.iter().filter_map(|asked| asked.split_once('/')) {
            let name = name.trim_end_matches('?');
            let is_known = ADD_ONLY_API.iter().any(|(n, all)| *n == name && all.contains(&feature))
                || name == "bevy" && INSTRUMENT_BEVY.contains(&feature);
            assert!(is_known, "`{library}` turns on `{name}/{feature}` in the game");
        }
    }
}

#[test]
fn no_dependency_turns_on_a_feature_that_changes_behaviour() {
    let of_bevy = features_under("bevy_ggrs", "");
    for library in LIBRARIES {
        let features = features_under(library, " --all-features");
        assert!(features.contains(&("serde".into(), "std".into())), "the tree is misread");
        for turned_on @ (name, feature) in &features {
            let is_there_anyway = match library {
                "retick-viewer" => OF_ANY_WINDOW.contains(&(name, feature)),
                "bevy_retick" => of_bevy.contains(turned_on),
                _ => false,
            };
            let changes_behaviour = CHANGE_BEHAVIOUR.iter().any(|(known, starts)| {
                known == name && starts.iter().any(|start| feature.starts_with(start))
            });
            assert!(
                is_there_anyway || !changes_behaviour,
                "`{library}` turns on `{name}/{feature}` in the game"
            );
        }
    }
}

#[test]
fn a_game_that_only_records_compiles_few_crates() {
    let tree = cargo("tree --locked --edges normal,build --prefix none --package retick-record");
    let crates: BTreeSet<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(crates.contains("zstd") && crates.len() <= 35, "{crates:?}");
}
