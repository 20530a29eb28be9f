//! Replays whose checksums are right and whose contents are not.
#![no_main]

use retick_fuzz::{files, mutate_file, sow, use_replay};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_file(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(init: sow("frames", files()), |bytes: &[u8]| use_replay(bytes));
