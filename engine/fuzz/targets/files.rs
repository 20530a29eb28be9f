//! Any bytes as a replay. Most changes stop at a checksum, so this tests the container.
#![no_main]

libfuzzer_sys::fuzz_target!(init: retick_fuzz::sow("files"), |bytes: &[u8]| retick_fuzz::use_replay(bytes));
