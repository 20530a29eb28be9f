//! Any bytes as a replay. Most changes stop at a checksum, so this tests the container.
#![no_main]

use retick_fuzz::{files, sow, use_replay};

libfuzzer_sys::fuzz_target!(init: sow("files", files()), |bytes: &[u8]| use_replay(bytes));
