//! A token, the probe, the voucher, `renetcode2`'s handshake and the first messages, tampered with.
#![no_main]

use retick::udp::fuzz::shake_hands;
use retick_fuzz::Script;
use shrine::Shrine;

libfuzzer_sys::fuzz_target!(
    init: assert!(shake_hands::<Shrine>(|datagram| vec![datagram]).is_some()),
    |bytes: &[u8]| {
        let mut script = Script(bytes);
        shake_hands::<Shrine>(|datagram| script.tamper(datagram));
    }
);
