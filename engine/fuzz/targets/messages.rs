//! The reliable channel and the messages on it, with its datagrams tampered with.
#![no_main]

use retick::net::fuzz::exchange_messages;
use retick_fuzz::Script;

libfuzzer_sys::fuzz_target!(
    init: assert!(exchange_messages(|datagram| vec![datagram]) >= 4),
    |bytes: &[u8]| {
        let mut script = Script(bytes);
        exchange_messages(|datagram| script.tamper(datagram));
    }
);
