//! The bytes of one chunk of format 1.
#![no_main]

use std::sync::LazyLock;

use retick::internal::replay::fuzz::{first_chunk, read_tables};
use retick::replay::Timeline;
use retick_fuzz::{frozen, numbered, pick, sow};

static TIMELINES: LazyLock<Vec<Timeline>> =
    LazyLock::new(|| frozen(1).iter().map(|replay| replay.timelines()[0].clone()).collect());

libfuzzer_sys::fuzz_target!(
    init: {
        assert!(TIMELINES.iter().all(|it| read_tables(it.header(), &first_chunk(it))));
        sow("tables", numbered(TIMELINES.iter().map(first_chunk)));
    },
    |bytes: &[u8]| {
        let (timeline, bytes) = pick(&TIMELINES, bytes);
        read_tables(timeline.header(), bytes);
    }
);
