//! The bytes of one key chunk of format 2, whole and as an outline.
#![no_main]

use std::sync::LazyLock;

use retick::internal::replay::fuzz::{first_chunk, read_chunk, tighten_limits};
use retick::replay::Timeline;
use retick_fuzz::{clips, numbered, pick, sow, tiny_timeline};

/// Those that fit the smaller limits. The target `files` has the others, and the whole limits.
static TIMELINES: LazyLock<Vec<Timeline>> = LazyLock::new(|| {
    let (tiny, clips) = (tiny_timeline(), clips());
    tighten_limits();
    let fits = |it: &Timeline| read_chunk(it.header(), &first_chunk(it), false);
    assert!(fits(&tiny));
    [tiny].into_iter().chain(clips.into_iter().filter(fits)).collect()
});

libfuzzer_sys::fuzz_target!(
    init: sow("chunks", numbered(TIMELINES.iter().map(first_chunk))),
    |bytes: &[u8]| {
        let (timeline, bytes) = pick(&TIMELINES, bytes);
        let is_outline = bytes.len() % 8 == 0;
        read_chunk(timeline.header(), bytes, is_outline);
    }
);
