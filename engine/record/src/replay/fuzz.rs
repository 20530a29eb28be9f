//! Ways past a file's checksums and compression, for the targets in `engine/fuzz`.

use std::sync::atomic::Ordering;

use super::bytes::{Bytes, IS_TIGHT};
use super::contents::{Contents, Piece};
use super::frame::{KEY_CHUNK, TABLES};
use super::rows::Rows;
use super::stream::StreamReader;
use super::{Evidence, Header, Peer, Revision, Timeline, codec};
use crate::math::Fx;
use crate::schema::{Flat, Schema};

/// Shrinks every budget from now on, to some hundred items. A few bytes can claim all of one, and
/// at its full size a fuzzer spends nearly all its time on those.
pub fn tighten_limits() {
    IS_TIGHT.store(true, Ordering::Relaxed);
}

/// The expanded bytes of a timeline's first chunk.
pub fn first_chunk(timeline: &Timeline) -> Vec<u8> {
    let pieces = Contents::of(&timeline.source).unwrap().pieces;
    let first = pieces.into_iter().find_map(|piece| match piece {
        Piece::Intact(place) if matches!(place.kind, TABLES | KEY_CHUNK) => Some(place),
        _ => None,
    });
    timeline.source.frame(first.unwrap()).unwrap()
}

/// Reads a chunk of format 1.
pub fn read_tables(header: &Header, bytes: &[u8]) -> bool {
    let decode = |rows| codec::decode(&Revision::first(header), &header.event, rows);
    Rows::of_format_1(bytes).and_then(decode).is_ok()
}

/// Reads a key chunk of format 2.
pub fn read_chunk(header: &Header, bytes: &[u8], is_outline: bool) -> bool {
    let (revision, mut rows) = (Revision::first(header), Rows::new(is_outline));
    StreamReader::new(&revision, is_outline).read(bytes, Some(&mut rows)).is_ok()
        && codec::decode(&revision, &header.event, rows).is_ok()
}

/// A value as [`use_value`] takes it.
pub fn value_bytes(value: &Flat) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.words().iter().for_each(|&word| super::bytes::put_signed(&mut bytes, word));
    bytes
}

/// Shows, compares and blends the words in `bytes`, if they are a value of `schema`.
pub fn use_value(schema: &Schema, bytes: &[u8]) -> bool {
    let mut bytes = Bytes(bytes);
    let words: Vec<_> = std::iter::from_fn(|| bytes.signed().ok()).collect();
    schema.check(&words).is_ok_and(|()| {
        let value = Flat::from(words);
        assert!(schema.diff(&value, &value).is_empty());
        let blend = schema.blend(&value, &value, Fx::ratio(1, 2));
        schema.value(&blend).to_string();
        true
    })
}

/// The file that the machine with the header `own` would store, if it were sent `bytes`.
pub fn take_evidence(own: &Header, sender: Peer, bytes: &[u8]) -> Option<Vec<u8>> {
    Evidence::new(sender, own.clone().into(), bytes.to_vec()).added_to(None).ok()
}
