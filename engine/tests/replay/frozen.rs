//! The sample files of each format, which are never recorded again, still give all that they gave.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::Formatter;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use retick::analysis;
use retick::analysis::Pack;
use retick::internal::replay::{
    Chunk, FORMAT_VERSION, Header, Reloaded, Replay, Timeline, Version, Written,
};
use retick::schema::Flat;

fn folders() -> impl Iterator<Item = PathBuf> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
    (1..=FORMAT_VERSION).map(move |format| fixtures.join(format!("format-{format}")))
}

fn files(folder: PathBuf) -> impl Iterator<Item = (String, Replay)> {
    let open = |file: PathBuf| {
        (file.file_stem().unwrap().to_str().unwrap().to_owned(), Replay::open(&file).unwrap())
    };
    Replay::find([folder]).unwrap().into_iter().map(open)
}

/// JSON with its keys in their order, which a `Value` would sort, and with every float as an `f64`.
fn text(value: &impl Serialize) -> String {
    struct Widened;
    impl Formatter for Widened {
        fn write_f32<W: ?Sized + io::Write>(&mut self, out: &mut W, value: f32) -> io::Result<()> {
            self.write_f64(out, value.into())
        }
    }
    let mut bytes = Vec::new();
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, Widened)).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// The JSON list of these JSON texts.
fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(","))
}

fn writes(writes: &[Written]) -> String {
    list(writes.iter().map(|write| text(&(&write.source.0, write.values, write.order))))
}

/// Every record of a chunk by its kind, with the game's values unfolded as well.
fn records(header: &Header, chunk: &Chunk) -> [(&'static str, Vec<String>); 21] {
    fn each<T: Serialize>(records: &[T]) -> Vec<String> {
        records.iter().map(text).collect()
    }
    let state = |state: &Flat| {
        text(&(state.hash(), serde_json::to_string(&header.state.value(state)).unwrap()))
    };
    let outcomes = chunk.versions.iter().filter_map(|version| {
        let outcome = version.outcome.as_ref()?;
        let events: Vec<_> = outcome.events.iter().map(|e| header.event.value(&e.what)).collect();
        let (id, touches) = (text(&version.id), text(&outcome.touches));
        Some(list([id, state(&outcome.state), text(&outcome.events), text(&events), touches]))
    });
    let of_steps = |part: &dyn Fn(&Version) -> Option<String>| {
        chunk.versions.iter().filter_map(|step| Some(list([text(&step.id), part(step)?]))).collect()
    };
    let changes = |step: &Version| {
        let each = step.changes.iter();
        let each =
            each.map(|it| list([text(&(it.kind as u8)), state(&it.state), writes(&it.writes)]));
        (!step.changes.is_empty()).then(|| list(each))
    };
    let checkpoints = |step: &Version| {
        let passed = step.outcome.as_ref()?.checkpoints.as_ref()?;
        Some(list(passed.iter().map(|it| text(&(&it.site, it.hash)))))
    };
    let reload = |step: &Version| match step.outcome.as_ref()?.reloaded.as_ref()? {
        Reloaded::Gave(other) => Some(state(other)),
        Reloaded::Failed => Some(text(&())),
    };
    let written = |step: &Version| {
        Some(&step.outcome.as_ref()?.writes).filter(|all| !all.is_empty()).map(|all| writes(all))
    };
    let orders =
        |step: &Version| Some(&step.commands.messages).filter(|all| !all.is_empty()).map(text);
    let snapshots = chunk.snapshots.iter().map(|it| list([text(&it.tick), state(&it.state)]));
    let in_space = chunk.rewinds.iter().filter_map(|it| it.test.space.as_ref().map(text));
    [
        ("snapshots", snapshots.collect()),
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
        ("timeouts", each(&chunk.timeouts)),
        ("messages", each(&chunk.messages)),
        ("message commands", of_steps(&orders)),
        ("rewinds in space", in_space.collect()),
        ("starts seen", of_steps(&|step| step.is_start_seen.then(|| text(&())))),
        ("changes", of_steps(&changes)),
        ("checksums", of_steps(&|step| step.checksum.as_ref().map(text))),
        ("checkpoints", of_steps(&checkpoints)),
        ("reloads", of_steps(&reload)),
        ("writes", of_steps(&written)),
    ]
}

/// The header, and for each kind of record how many there are and a hash of them all.
fn contents(timeline: &Timeline) -> Value {
    let (header, mut kinds) = (timeline.header(), serde_json::Map::new());
    let chunks: Vec<_> = timeline.chunks().map(|chunk| records(header, &chunk.unwrap())).collect();
    let hash = |json: String| format!("{:016x}", xxh3_64(json.as_bytes()));
    for (position, (kind, _)) in chunks[0].iter().enumerate() {
        let all: Vec<_> = chunks.iter().flat_map(|chunk| chunk[position].1.clone()).collect();
        if !all.is_empty() {
            kinds.insert((*kind).into(), format!("{} {}", all.len(), hash(list(all))).into());
        }
    }
    if timeline.format_version() > 1 && !timeline.stated_gaps().is_empty() {
        kinds.insert("gaps".into(), hash(text(&timeline.stated_gaps())).into());
    }
    let Header { game, match_id, peer, tick_rate, started, shared, settings, scene, .. } = header;
    let identity = json!([game, match_id, header.simulation_version, tick_rate, started, shared]);
    let rest = hash(text(&(settings, scene)));
    json!({"peer": peer, "header": format!("{identity} {rest}"), "complete": timeline.is_complete(), "records": kinds})
}

fn all_contents(replay: &Replay) -> Value {
    replay.timelines().iter().map(contents).collect()
}

#[test]
fn every_frozen_file_opens_whole() {
    for folder in folders() {
        let expected = std::fs::read(folder.join("contents.json")).unwrap();
        let expected: serde_json::Map<_, _> = serde_json::from_slice(&expected).unwrap();
        let found: serde_json::Map<_, _> =
            files(folder).map(|(name, replay)| (name, all_contents(&replay))).collect();
        assert!(found == expected, "the files now give {:#}", Value::from(found));
    }
}

#[test]
fn packing_a_frozen_file_loses_no_record() {
    let records = |replay: &Replay| -> Vec<_> {
        let mut all: Vec<_> = replay.timelines().iter().map(contents).collect();
        let kinds = all.iter_mut().flat_map(|it| it["records"].as_object_mut().unwrap().clone());
        // Format 1 has no frame for a gap, and a pack states one where a file is cut off.
        kinds.filter(|(kind, _)| kind != "gaps").collect()
    };
    for (name, replay) in folders().flat_map(files) {
        let mut packed = Vec::new();
        Pack::new().write(&replay, &mut packed).unwrap();
        let packed = Replay::from_bytes([("packed", packed)]).unwrap();
        assert_eq!(records(&packed), records(&replay), "{name}");
    }
}

#[test]
fn the_frozen_desync_is_named_and_no_other_file_of_format_1_has_one() {
    for (name, replay) in folders().take(1).flat_map(files) {
        let desync = analysis::explain(&replay).unwrap().desync;
        let found = desync.map(|desync| (desync.tick.0, desync.fields[0].path.to_string()));
        assert_eq!(found, (name == "peers").then(|| (90, "players[2].pos.x".to_owned())), "{name}");
    }
}
