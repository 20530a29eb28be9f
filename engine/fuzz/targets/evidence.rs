//! What another machine sends as evidence, with right checksums. What is stored of it must open
//! whole, as that machine's record and no other's.
#![no_main]

use std::sync::LazyLock;

use retick::record::Recording;
use retick::replay::fuzz::take_evidence;
use retick::replay::{Header, Peer, Replay};
use retick_fuzz::{mutate_file, sow};

const SENDER: Peer = Peer::P2p(1);

/// A few steps of a tiny game, since most of the work goes into the schemas of a header.
fn sample() -> Vec<u8> {
    let mut recorder = Recording::new("tiny", 1, 1).in_memory(&(0, vec![0_u8])).unwrap();
    for tick in 1..4_u8 {
        recorder.begin([tick, 0]);
        recorder.mark("here");
        recorder.end(&(tick, vec![tick; tick.into()]));
    }
    let whole = Replay::from_bytes([("sample", recorder.into_bytes().unwrap())]).unwrap();
    retick_fuzz::clip(&whole, 3)
}

static OWN: LazyLock<Header> = LazyLock::new(|| {
    Replay::from_bytes([("sample", sample())]).unwrap().timelines()[0].header().clone()
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_file(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(
    init: {
        assert!(take_evidence(&OWN, SENDER, &sample()).is_some());
        sow("evidence", [sample()]);
    },
    |bytes: &[u8]| {
        if let Some(file) = take_evidence(&OWN, SENDER, bytes) {
            let stored = Replay::from_bytes([("stored", file)]).unwrap();
            let [timeline] = stored.timelines() else { panic!("it has other machines") };
            assert_eq!((timeline.peer(), timeline.header().match_id), (SENDER, OWN.match_id));
            timeline.chunks().for_each(|chunk| drop(chunk.unwrap()));
        }
    }
);
