//! What another machine sends as evidence, with right checksums. What is stored of it must open
//! whole, as that machine's record and no other's.
#![no_main]

use std::sync::LazyLock;

use retick::internal::replay::fuzz::{take_evidence, tighten_limits};
use retick::replay::{Header, Peer, Replay};
use retick_fuzz::{mutate_file, sow, tiny, tiny_timeline};

const SENDER: Peer = Peer::P2p(1);

static OWN: LazyLock<Header> = LazyLock::new(|| tiny_timeline().header().clone());

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_file(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(
    init: {
        let (own, sample) = (&*OWN, tiny());
        tighten_limits();
        assert!(take_evidence(own, SENDER, &sample).is_some());
        sow("evidence", [sample]);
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
