//! The body of one snapshot, as a client of Shrine reads it.
#![no_main]

use std::sync::LazyLock;

use retick::net::fuzz::Snapshots;
use retick::replay::Replay;
use shrine::Shrine;

static CLIENT: LazyLock<Snapshots<Shrine>> = LazyLock::new(|| {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/golden/shield-block.retick");
    let server = Replay::open(file).unwrap().timelines()[0].clone();
    let steps = server.chunk(0).unwrap().versions;
    let states = [5, 3, 1].map(|back| steps[steps.len() - back].state().unwrap().clone());
    Snapshots::new(server.header().state.clone(), states)
});

libfuzzer_sys::fuzz_target!(
    init: {
        assert!(CLIENT.samples().iter().all(|sample| CLIENT.read(sample)));
        retick_fuzz::sow("snapshots", CLIENT.samples());
    },
    |bytes: &[u8]| {
        CLIENT.read(bytes);
    }
);
