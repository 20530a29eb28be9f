//! The lines of a log, through the parser of `retick import` and into a recorder that learns their
//! schema. What that writes must read back.
#![no_main]

#[expect(dead_code, reason = "the command reads more of a line")]
#[path = "../../../replay-viewer/src/cli/import/line.rs"]
mod line;

use line::LogLine;
use retick::Hints;
use retick::internal::schema::Json;
use retick::record::Recording;
use retick::replay::Replay;

const SAMPLE: &str = r#"{"tick":0,"state":{"units":[{"id":1,"x":0.5}],"at":null}}
{"tick":1,"inputs":[1,{"a":true}],"state":{"units":[{"id":1,"x":2,"n":"a"},{"id":2}],"at":[1]}}
{"Tick":2,"inputs":[{"player":1,"seq":1,"origin":0,"input":3}],"state":{"units":[],"at":"b"}}"#;

fn import(log: &[u8]) -> Option<()> {
    let mut lines = log.split(|&byte| byte == b'\n').map_while(|text| {
        let value =
            Json::parse_recordable(text, "inputs").map_err(|error| line::describe(&error, text));
        LogLine::new(value.ok()?).ok().inspect(|line| _ = line.warning())
    });
    let recording = Recording::new("log", 1, 0).hints(Hints::new().find_entities()).from_log();
    let mut recorder = recording.in_memory(&lines.next()?.state).ok()?;
    for line in lines {
        recorder.begin_with(line.inputs());
        recorder.end(&line.state);
    }
    let replay = Replay::from_bytes([("log", recorder.into_bytes().ok()?)]).unwrap();
    replay.timelines()[0].chunks().for_each(|chunk| drop(chunk.unwrap()));
    Some(())
}

libfuzzer_sys::fuzz_target!(
    init: {
        import(SAMPLE.as_bytes()).unwrap();
        retick_fuzz::sow("import", [SAMPLE.into()]);
    },
    |bytes: &[u8]| {
        import(bytes);
    }
);
