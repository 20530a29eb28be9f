//! No damage gives wrong data, and what is intact can be saved.

use retick::Tick;
use retick::internal::analysis;
use retick::internal::replay::{Loss, Problem, Recovery};
use retick::math::Rng;
use retick::record::Recording;
use xxhash_rust::xxh3::xxh3_64;

use crate::game::Yard;
use crate::{bytes_of, chunks, lasting, open};

const HEAD: usize = 35;

/// Where each frame starts and ends.
fn frames(bytes: &[u8]) -> Vec<std::ops::Range<usize>> {
    let frame = |start: usize| {
        let stored = u32::from_le_bytes(bytes.get(start + 15..start + 19)?.try_into().unwrap());
        Some(start..start + HEAD + stored as usize)
    };
    std::iter::successors(frame(12), |last| frame(last.end)).collect()
}

#[test]
fn a_file_cut_at_any_offset_gives_every_whole_chunk() {
    let bytes = bytes_of("client0");
    let (whole, frames) = (chunks(&open(&bytes).unwrap()).unwrap(), frames(&bytes));
    assert_eq!((whole.len(), frames.len()), (9, 11));
    for cut in 1..bytes.len() {
        match open(&bytes[..cut]) {
            Err(error) => assert!(
                cut < frames[0].end && matches!(error.problem(), Problem::CutOff),
                "{cut}: {error}"
            ),
            Ok(replay) => {
                let intact = frames[1..10].iter().filter(|frame| frame.end <= cut).count();
                assert_eq!(chunks(&replay).unwrap(), whole[..intact], "cut at {cut}");
                assert!(replay.warnings()[0].contains("cut off"), "cut at {cut}");
            }
        }
    }
}

#[test]
fn one_flipped_bit_costs_no_tick_that_is_not_in_a_gap_and_never_goes_unsaid() {
    let mut bytes = bytes_of("server");
    let (whole, frames) = (chunks(&open(&bytes).unwrap()).unwrap(), frames(&bytes));
    let trailer = frames.last().unwrap().end;
    for offset in 0..trailer {
        bytes[offset] ^= 1 << (offset % 8);
        match open(&bytes) {
            Err(error) => assert!(
                frames[0].contains(&offset) && matches!(error.problem(), Problem::NoHeader),
                "{offset}: {error}"
            ),
            Ok(replay) => {
                // The file has one key chunk, so all is lost from the damaged chunk on.
                let hit = frames[1..frames.len() - 1].iter().position(|it| it.contains(&offset));
                assert_eq!(
                    chunks(&replay).unwrap(),
                    whole[..hit.unwrap_or(whole.len())],
                    "{offset}"
                );
                assert!(replay.warnings()[0].contains("damaged"), "{offset}");
                let gaps = analysis::Census::new(&replay).gaps();
                let lost =
                    gaps.iter().filter(|gap| gap.why == Loss::Damaged).map(|it| it.from..=it.to);
                let from = hit.map(|hit| *whole[hit].ticks().unwrap().start());
                assert_eq!(
                    Vec::from_iter(lost),
                    Vec::from_iter(from.map(|it| it..=Tick(120))),
                    "{offset}"
                );
            }
        }
        bytes[offset] ^= 1 << (offset % 8);
    }
}

#[test]
fn a_damaged_head_in_a_file_that_has_no_index_is_a_gap_up_to_the_next_key_chunk() {
    let bytes = std::fs::read(lasting(30, 1).path().join("server.retick")).unwrap();
    let frames = frames(&bytes);
    let mut bytes = bytes[..frames.last().unwrap().start].to_vec();
    bytes[frames[3].start + 1] ^= 0xff;
    let gaps = analysis::Census::new(&open(&bytes).unwrap()).gaps();
    let gaps: Vec<_> = gaps.iter().map(|gap| (gap.why, gap.from.0, gap.to.0)).collect();
    assert_eq!(gaps, [(Loss::Damaged, 31, 210), (Loss::CutOff, 301, 301)]);
}

#[test]
fn damage_to_an_idle_world_costs_two_minutes_at_most() {
    let mut rng = Rng::new(1);
    let world: Vec<u64> = (0..40_000).map(|_| rng.next_u64()).collect();
    let mut recorder = Recording::new("idle", 1, 0).tick_rate(1).in_memory(&world).unwrap();
    for _ in 0..400 {
        recorder.begin([()]);
        recorder.end(&world);
    }
    let mut bytes = recorder.into_bytes().unwrap();
    let second_chunk = frames(&bytes)[2].start;
    bytes[second_chunk + HEAD] ^= 1;
    let gaps = analysis::Census::new(&open(&bytes).unwrap()).gaps();
    assert!(matches!(&gaps[..], [gap] if (100..=120).contains(&gap.to.0)), "{gaps:?}");
}

#[test]
fn a_machine_whose_header_is_damaged_is_a_gap_among_the_others() {
    let folder = crate::recorded(1);
    let mut bytes = bytes_of("client1");
    bytes[60] ^= 1;
    std::fs::write(folder.path().join("client1.retick"), bytes).unwrap();
    let replay = retick::replay::Replay::open(&folder).unwrap();
    let report = analysis::explain(&replay).unwrap();
    assert_eq!(report.verdict, analysis::Verdict::Incomplete);
    let gaps: Vec<_> =
        report.coverage.gaps.iter().map(|it| (it.peer.to_string(), it.why)).collect();
    assert_eq!(gaps, [("client1".to_owned(), Loss::Damaged)]);
    assert!(report.coverage.compared > 0 && replay.warnings()[0].contains("header is damaged"));
}

/// The file up to a frame, and that frame with other contents and the right checksums.
fn resealed(bytes: &[u8], position: usize, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let frame = frames(bytes)[position].clone();
    let mut contents = zstd::decode_all(&bytes[frame.start + HEAD..frame.end]).unwrap();
    change(&mut contents);
    let stored = zstd::bulk::compress(&contents, 1).unwrap();
    let mut head = bytes[frame.start..frame.start + 15].to_vec();
    head.extend([stored.len() as u32, contents.len() as u32].map(u32::to_le_bytes).as_flattened());
    head.extend(xxh3_64(&stored).to_le_bytes());
    head.extend((xxh3_64(&head) as u32).to_le_bytes());
    [&bytes[..frame.start], &head, &stored].concat()
}

#[test]
fn garbage_behind_right_checksums_is_refused_or_read_but_never_panics() {
    let files = [bytes_of("server"), bytes_of("client0")];
    let (mut rng, mut read, mut refused) = (Rng::new(1), 0, 0);
    for round in 0..1500 {
        let garbled = resealed(&files[round % 2], 1 + round % 3, |contents| {
            let offset = rng.below(contents.len() as u32) as usize;
            contents[offset] = rng.next_u32() as u8;
        });
        let both = [("a", garbled), ("b", files[1 - round % 2].clone())];
        let replay = retick::replay::Replay::from_bytes(both).unwrap();
        match analysis::explain(&replay) {
            Ok(report) => read += usize::from(report.to_string().contains("\nwalker: ")),
            Err(_) => refused += 1,
        }
        _ = analysis::verify::<Yard>(&replay.timelines()[round % 2]);
    }
    assert!(read > 100 && refused > 100, "{read} and {refused}");
}

fn format_1() -> Vec<u8> {
    std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/format-1/server.retick"))
        .unwrap()
}

/// Appends bytes to each of the eight streams of a chunk of format 1.
fn extend_streams(contents: &mut Vec<u8>, more: [&[u8]; 8]) {
    let (lengths, mut rest) = postcard::take_from_bytes::<[usize; 8]>(contents).unwrap();
    let mut more = more.into_iter();
    let streams =
        lengths.map(|len| [rest.split_off(..len).unwrap(), more.next().unwrap()].concat());
    *contents = postcard::to_stdvec(&streams.each_ref().map(Vec::len)).unwrap();
    contents.extend(streams.concat());
}

#[test]
fn a_table_of_an_unknown_kind_is_skipped() {
    let bytes = format_1();
    // One row, with one column that never changes.
    let with_table = |kind| {
        let table: [&[u8]; 8] = [&[1, 0], &[5], &[0], &[kind, 0, 1, 1], &[], &[7], &[], &[]];
        resealed(&bytes, 1, |contents| extend_streams(contents, table))
    };
    let (extended, twice) = (with_table(99), with_table(3));
    assert!(chunks(&open(&twice).unwrap()).unwrap_err().to_string().contains("a table twice"));
    assert_eq!(
        chunks(&open(&extended).unwrap()).unwrap(),
        chunks(&open(&bytes).unwrap()).unwrap()[..1]
    );
}

#[test]
fn a_small_chunk_that_would_unfold_to_gigabytes_is_refused() {
    // A table that says that it has 2²⁷ rows.
    let table: [&[u8]; 8] = [&[], &[], &[], &[99, 0, 0x80, 0x80, 0x80, 0x40], &[], &[], &[], &[]];
    let bomb = resealed(&format_1(), 1, |contents| extend_streams(contents, table));
    let error = chunks(&open(&bomb).unwrap()).unwrap_err().to_string();
    assert!(error.contains("more than a chunk may hold"), "{error}");
}

#[test]
fn a_header_that_breaks_a_limit_is_refused() {
    let bytes = bytes_of("server");
    for (from, to, words) in [
        ("\"tick_rate\":10", "\"tick_rate\":0".to_owned(), "tick rate"),
        ("\"walker\"", format!("\"{}\"", "w".repeat(300)), "256 bytes"),
        ("\"state\":", format!("\"state\":{}", "[".repeat(10_000)), "unreadable"),
    ] {
        let edit = |json: &mut Vec<u8>| {
            *json = String::from_utf8_lossy(json).replacen(from, &to, 1).into_bytes()
        };
        let error = open(&resealed(&bytes, 0, edit)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn recovery_goes_on_at_the_next_key_chunk_and_names_the_lost_ticks() {
    let folder = lasting(30, 1);
    let bytes = std::fs::read(folder.path().join("server.retick")).unwrap();
    let (whole, frames) = (chunks(&open(&bytes).unwrap()).unwrap(), frames(&bytes));
    // A damaged body, a damaged head, and the head of the first chunk. The 15th is a key chunk.
    for (offset, lost, before) in [
        (frames[3].start + HEAD + 9, Tick(31)..=Tick(210), 2),
        (frames[3].start + 1, Tick(31)..=Tick(210), 2),
        (frames[1].start + 20, Tick(0)..=Tick(210), 0),
    ] {
        let (mut damaged, mut saved) = (bytes.clone(), Vec::new());
        damaged[offset] ^= 0xff;
        std::fs::write(folder.path().join("damaged"), damaged).unwrap();
        let recovery = Recovery::run(folder.path().join("damaged"), &mut saved).unwrap();
        assert_eq!(recovery[0].lost, [lost]);
        let replay = open(&saved).unwrap();
        assert_eq!(chunks(&replay).unwrap(), [&whole[..before], &whole[14..]].concat());
        let verified = analysis::verify::<Yard>(&replay.timelines()[0]).unwrap();
        assert!(
            verified.mismatch.is_none() && verified.steps > 50 && verified.skipped > 0,
            "{verified}"
        );
    }
}
