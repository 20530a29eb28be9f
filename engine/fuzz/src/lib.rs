//! What the fuzz targets have in common. Nothing that they call may panic, hang or fill the memory.

mod frames;
mod replays;
mod script;

use std::path::Path;

pub use frames::mutate_file;
pub use replays::{clip, clips, files, frozen, tiny, tiny_timeline, use_replay};
pub use script::Script;

/// Puts sound inputs into a target's corpus.
pub fn sow(target: &str, samples: impl IntoIterator<Item = Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    for (number, sample) in samples.into_iter().enumerate() {
        std::fs::write(corpus.join(format!("sample-{number}")), sample).unwrap();
    }
}

/// Puts each sample behind its number, by which [`pick`] finds what it belongs to.
pub fn numbered(samples: impl IntoIterator<Item = Vec<u8>>) -> impl Iterator<Item = Vec<u8>> {
    samples.into_iter().zip(0..=u8::MAX).map(|(sample, number)| [vec![number], sample].concat())
}

/// The choice that the first byte names, and the other bytes.
pub fn pick<'a, T>(choices: &'a [T], bytes: &'a [u8]) -> (&'a T, &'a [u8]) {
    let (&number, rest) = bytes.split_first().unwrap_or((&0, &[]));
    (&choices[usize::from(number) % choices.len()], rest)
}
