//! A schema as JSON, then a zero, and then the words of a value.
#![no_main]

use retick::internal::replay::fuzz::{use_value, value_bytes};
use retick::replay::Timeline;
use retick_fuzz::{clips, sow};

fn sample(timeline: Timeline) -> Option<Vec<u8>> {
    let (schema, chunk) = (&timeline.header().state, timeline.chunk(0).unwrap());
    let value = value_bytes(chunk.versions.first()?.state()?);
    assert!(use_value(schema, &value));
    Some([serde_json::to_vec(schema).unwrap(), vec![0], value].concat())
}

libfuzzer_sys::fuzz_target!(
    init: sow("schemas", clips().into_iter().filter_map(sample)),
    |bytes: &[u8]| {
        let mut parts = bytes.splitn(2, |&byte| byte == 0);
        if let (Some(Ok(schema)), Some(value)) =
            (parts.next().map(serde_json::from_slice), parts.next())
        {
            use_value(&schema, value);
        }
    }
);
