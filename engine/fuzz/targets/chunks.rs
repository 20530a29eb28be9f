//! The bytes of one key chunk of format 2, whole and as an outline.
#![no_main]

use std::sync::LazyLock;

use retick::replay::Timeline;
use retick::replay::fuzz::{first_chunk, read_chunk};
use retick_fuzz::{clips, numbered, pick, sow};

static TIMELINES: LazyLock<Vec<Timeline>> = LazyLock::new(clips);

libfuzzer_sys::fuzz_target!(
    init: {
        assert!(TIMELINES.iter().all(|it| read_chunk(it.header(), &first_chunk(it), false)));
        sow("chunks", numbered(TIMELINES.iter().map(first_chunk)));
    },
    |bytes: &[u8]| {
        let (timeline, bytes) = pick(&TIMELINES, bytes);
        let is_outline = bytes.len() % 8 == 0;
        read_chunk(timeline.header(), bytes, is_outline);
    }
);
