//! Changes a replay so that its checksums stay right.

use libfuzzer_sys::fuzzer_mutate;
use xxhash_rust::xxh3::xxh3_64;

const SIGNATURE_BYTES: usize = 12;
/// The sync word, kind, timeline and ticks.
const LABEL_BYTES: usize = 15;
const HEAD_BYTES: usize = 35;
const HEADER: u8 = 1;
const INDEX: u8 = 3;

struct Frame {
    label: Vec<u8>,
    content: Vec<u8>,
}

fn next_frame(rest: &mut &[u8]) -> Option<Frame> {
    let head = rest.split_off(..HEAD_BYTES)?;
    let length = |at| Some(u32::from_le_bytes(*head.get(at..)?.first_chunk()?) as usize);
    let stored = rest.split_off(..length(LABEL_BYTES)?)?;
    let content = zstd::bulk::decompress(stored, length(LABEL_BYTES + 4)?.min(1 << 20)).ok()?;
    Some(Frame { label: head[..LABEL_BYTES].to_vec(), content })
}

fn seal(Frame { label: mut head, content }: Frame) -> Vec<u8> {
    let stored = zstd::bulk::compress(&content, 1).unwrap();
    head.extend([stored.len(), content.len()].map(|len| (len as u32).to_le_bytes()).as_flattened());
    head.extend(xxh3_64(&stored).to_le_bytes());
    head.extend((xxh3_64(&head) as u32).to_le_bytes());
    [head, stored].concat()
}

fn mutate(Frame { label, content }: &mut Frame, choice: usize) {
    let len = content.len();
    if choice.is_multiple_of(8) {
        fuzzer_mutate(&mut label[7..], 8, 8);
    } else if label[4] == HEADER {
        content.resize(len + 64, 0);
        let len = fuzzer_mutate(content, len, len + 64);
        content.truncate(len);
    } else if len > 0 {
        // A few bytes in place, since a stream that shifts ends the reading at once.
        let window = &mut content[choice / 8 % len..];
        let size = window.len().min(4);
        fuzzer_mutate(window, size, size);
    }
}

/// Expands the frames of a file, changes one, and seals them all again.
pub fn mutate_file(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let Some((signature, mut rest)) = data[..size].split_at_checked(SIGNATURE_BYTES) else {
        return size;
    };
    let mut frames: Vec<_> = std::iter::from_fn(|| next_frame(&mut rest)).collect();
    frames.retain(|frame| frame.label[4] != INDEX);
    let (choice, count) = (xxh3_64(&seed.to_le_bytes()) as usize, frames.len().max(1));
    frames.get_mut(choice % count).into_iter().for_each(|frame| mutate(frame, choice / count));
    let file: Vec<_> = signature.iter().copied().chain(frames.into_iter().flat_map(seal)).collect();
    if file.len() > max_size {
        return size;
    }
    data[..file.len()].copy_from_slice(&file);
    file.len()
}
