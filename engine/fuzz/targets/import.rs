//! The text of a log, through the reader of `retick import` and into recorders that learn their
//! schemas. What those write must read back, and be explained.
#![no_main]

#[path = "../../../replay-viewer/src/cli/import/entries.rs"]
mod entries;
#[path = "../../../replay-viewer/src/cli/import/keys.rs"]
mod keys;
#[path = "../../../replay-viewer/src/cli/import/line.rs"]
mod line;
#[path = "../../../replay-viewer/src/cli/import/log.rs"]
mod log;
#[path = "../../../replay-viewer/src/cli/import/machine.rs"]
mod machine;
#[path = "../../../replay-viewer/src/cli/import/notes.rs"]
mod notes;
#[path = "../../../replay-viewer/src/cli/import/roster.rs"]
mod roster;
#[path = "../../../replay-viewer/src/cli/import/round.rs"]
mod round;
#[path = "../../../replay-viewer/src/cli/import/values.rs"]
mod values;

use std::collections::BTreeMap;
use std::sync::Mutex;

use log::LogReader;
use machine::{Match, Output};
use retick::Hints;
use retick::internal::schema::Json;
use retick::record::Recorder;
use retick::replay::Replay;
use round::Imported;

const PEERS: &str = r#"Some Engine, starting
{"tick":0,"state":{"units":[{"id":1,"x":0.5}],"at":null}}
{"tick":1,"inputs":[1,{"a":true}],"guessed":[1],"state":{"units":[{"Id":1,"x":NaN},{"Id":2}],"at":"(1, 2)"}}
{"tick":0,"load":true,"mark":"here"}
[1] {"Frame":1,"inputs":{"ann":1,"7":2},"confirmed":1,"checksum":7,"time":3,"state":{"at":"0x1.8p3"}}
{"peer":"bob","tick":1,"new_round":true,"x":0.123456}
{
"peer":"peer2","fate":"confirmed","tick":2,"inputs":[{"player":1,"input":3}],"state":{"units":[],"at":"b"}
}"#;

const SERVER: &str = r#"{"peer":"server","tick":-1,"x":0}
{"tick":0,"input":1,"x":1}
{"peer":"client0","tick":-1,"snapshot":true,"x":0}
{"tick":0,"input":1,"x":2}"#;

/// The replays of each round.
#[derive(Default)]
struct InMemory(Mutex<BTreeMap<u32, Vec<Vec<u8>>>>);

impl Output for InMemory {
    fn start(&self, of: &Imported, _: &[String], state: &Json<'_>) -> anyhow::Result<Recorder> {
        let recording = of.recording("log", 1).hints(Hints::new().find_entities());
        Ok(recording.from_log().in_memory(state)?)
    }

    fn finish(&self, of: &Imported, recorder: Recorder) -> anyhow::Result<()> {
        self.0.lock().unwrap().entry(of.round).or_default().push(recorder.into_bytes()?);
        Ok(())
    }
}

fn import(log: &[u8]) -> Option<String> {
    let output = InMemory::default();
    let (_, notes) = LogReader::new(&Match::new(&output, 8), "log", 0, &drop).read(log).ok()?;
    for files in output.0.into_inner().unwrap().into_values() {
        for file in &files {
            let replay = Replay::from_bytes([("log", file.clone())]).unwrap();
            replay.timelines()[0].chunks().for_each(|chunk| drop(chunk.unwrap()));
        }
        // Machines whose states have nothing in common are no match.
        let replay = Replay::from_bytes(files.into_iter().map(|file| ("log", file))).ok()?;
        retick::analysis::explain(&replay).ok()?;
    }
    Some(notes.to_string())
}

libfuzzer_sys::fuzz_target!(
    init: {
        [PEERS, SERVER].iter().for_each(|log| drop(import(log.as_bytes()).unwrap()));
        retick_fuzz::sow("import", [PEERS.into(), SERVER.into()]);
    },
    |bytes: &[u8]| {
        import(bytes);
    }
);
