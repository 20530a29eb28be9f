//! Files of format 1, which are never recorded again, still give all that they gave.

use std::path::{Path, PathBuf};

use retick::analysis;
use retick::replay::{Chunk, Header, Pack, Replay, Timeline};
use retick::schema::Flat;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/format-1")
}

fn files() -> impl Iterator<Item = (String, Replay)> {
    let open = |file: PathBuf| {
        (file.file_stem().unwrap().to_str().unwrap().to_owned(), Replay::open(&file).unwrap())
    };
    Replay::find([folder()]).unwrap().into_iter().map(open)
}

/// Every record of a chunk by its kind, with the game's values unfolded as well.
fn records(header: &Header, chunk: &Chunk) -> [(&'static str, Vec<Value>); 11] {
    fn each<T: serde::Serialize>(records: &[T]) -> Vec<Value> {
        records.iter().map(|record| json!(record)).collect()
    }
    // As text, since a JSON tree has no room for 128 bits.
    let state = |state: &Flat| {
        json!([state.hash(), serde_json::to_string(&header.state.value(state)).unwrap()])
    };
    let outcomes = chunk.versions.iter().filter_map(|version| {
        let outcome = version.outcome.as_ref()?;
        let events: Vec<_> = outcome.events.iter().map(|e| header.event.value(&e.what)).collect();
        Some(json!([version.id, state(&outcome.state), outcome.events, events, outcome.touches]))
    });
    [
        ("snapshots", chunk.snapshots.iter().map(|s| json!([s.tick, state(&s.state)])).collect()),
        ("versions", each(&chunk.versions)),
        ("outcomes", outcomes.collect()),
        ("heard", each(&chunk.heard)),
        ("checks", each(&chunk.checks)),
        ("screens", each(&chunk.screens)),
        ("queues", each(&chunk.queues)),
        ("rewinds", each(&chunk.rewinds)),
        ("traffic", each(&chunk.traffic)),
        ("marks", each(&chunk.marks)),
        ("names", each(&chunk.names)),
    ]
}

/// The header, and for each kind of record how many there are and a hash of them all.
fn contents(timeline: &Timeline) -> Value {
    let (header, mut kinds) = (timeline.header(), serde_json::Map::new());
    let chunks: Vec<_> = timeline.chunks().map(|chunk| records(header, &chunk.unwrap())).collect();
    let hash = |value: Value| format!("{:016x}", xxh3_64(value.to_string().as_bytes()));
    for (position, (kind, _)) in chunks[0].iter().enumerate() {
        let all: Vec<_> = chunks.iter().flat_map(|chunk| &chunk[position].1).collect();
        if !all.is_empty() {
            kinds.insert((*kind).into(), format!("{} {}", all.len(), hash(json!(all))).into());
        }
    }
    let Header { game, match_id, peer, tick_rate, started, shared, settings, scene, .. } = header;
    let identity = json!([game, match_id, header.simulation_version, tick_rate, started, shared]);
    let rest = hash(json!([settings, scene]));
    json!({"peer": peer, "header": format!("{identity} {rest}"), "complete": timeline.is_complete(), "records": kinds})
}

fn all_contents(replay: &Replay) -> Value {
    replay.timelines().iter().map(contents).collect()
}

#[test]
fn every_frozen_file_opens_whole() {
    let expected = std::fs::read(folder().join("contents.json")).unwrap();
    let expected: serde_json::Map<_, _> = serde_json::from_slice(&expected).unwrap();
    assert_eq!(files().count(), expected.len());
    for (name, replay) in files() {
        assert_eq!(all_contents(&replay), expected[&name], "{name}");
    }
}

#[test]
fn packing_a_frozen_file_loses_no_record() {
    let records = |replay: &Replay| -> Vec<_> {
        replay.timelines().iter().map(|timeline| contents(timeline)["records"].take()).collect()
    };
    for (name, replay) in files() {
        let mut packed = Vec::new();
        Pack::new().write(&replay, &mut packed).unwrap();
        assert_eq!(records(&crate::open(&packed).unwrap()), records(&replay), "{name}");
    }
}

#[test]
fn the_frozen_desync_is_named_and_no_other_file_has_one() {
    for (name, replay) in files() {
        let desync = analysis::explain(&replay).unwrap().desync;
        let found = desync.map(|desync| (desync.tick.0, desync.fields[0].path.to_string()));
        assert_eq!(found, (name == "peers").then(|| (90, "players[2].pos.x".to_owned())), "{name}");
    }
}
