//! A game that tells which of its code wrote what, and its own checksums.

use retick::internal::analysis::{Clue, DesyncKind, Part, Trace};
use retick::internal::record::Accesses;
use retick::internal::replay::Remark;
use retick::record::{Hazard, Source};

use super::*;

fn source(field: &str, label: &str, line: u32) -> Source {
    Source::new(field.parse().unwrap()).label(label).at("src/mine.rs", line)
}

/// `dig` writes the gold, and `glitter` then the sparks, from the gold. From tick 300 on, `dig`
/// finds `extra` more.
fn dug(slot: u8, extra: i64) -> Vec<u8> {
    let dig =
        source("gold", "dig", 10).hazard(Hazard::OutsideValue, "It reads \u{1b}[2Jthe clock.");
    let glitter = source("sparks", "glitter", 20).hazard(Hazard::KeptState, "It keeps a count.");
    let mut mine = Mine::default();
    let mut recorder = recording(slot).in_memory(&mine).unwrap();
    for tick in 1..=600 {
        recorder.begin(digs(tick));
        mine.step(digs(tick));
        mine.gold += if tick >= 300 { extra } else { 0 };
        recorder.wrote(&dig, mine.gold as u32 + 1, 0);
        mine.sparks = mine.gold as u32 * 2;
        recorder.wrote(&glitter, mine.sparks + 1, 0);
        recorder.end(&mine);
    }
    recorder.into_bytes().unwrap()
}

#[test]
fn the_first_write_that_differs_is_named_with_its_hazards_alone() {
    assert_eq!(explain([dug(0, 0), dug(1, 0)]).desync, None);
    let report = explain([dug(0, 0), dug(1, 1)]);
    let desync = report.desync.as_ref().unwrap();
    let author = desync.trace.author.as_ref().unwrap();
    assert_eq!((desync.tick.0, author.part), (300, Part::FirstToDiffer));
    assert_eq!((author.place.label.as_deref(), author.place.line), (Some("dig"), Some(10)));
    assert_eq!(desync.clues, [Clue::OutsideValue]);
    assert!(!report.to_string().contains('\u{1b}'));
    assert_eq!(serde_json::to_value(&report).unwrap()["desync"]["place"]["file"], "src/mine.rs");
}

#[test]
fn writes_survive_packing_and_clipping() {
    let mut clip = Vec::new();
    let pack = retick::analysis::Pack::new().ticks(retick::Tick(290)..retick::Tick(310));
    pack.write(&open([dug(0, 0), dug(1, 1)]), &mut clip).unwrap();
    let place = explain([clip]).desync.unwrap().trace.place().unwrap();
    assert_eq!(place.label.as_deref(), Some("dig"));
}

#[test]
fn of_too_many_writes_none_is_blamed_for_what_a_later_one_did() {
    let file = |slot: u8| {
        let mut recorder = recording(slot).in_memory(&0).unwrap();
        recorder.begin([0, 0]);
        (0..17_000).for_each(|line| recorder.wrote(&source("", "many", line % 100), 1, 0));
        recorder.wrote(&source("", "last", 1), 1 + u32::from(slot), 0);
        recorder.end(&slot);
        recorder.into_bytes().unwrap()
    };
    assert_eq!(explain([file(0), file(1)]).desync.unwrap().trace.author, None);
}

#[test]
fn recorded_checksums_that_differ_show_a_desync_in_what_is_not_recorded() {
    let file = |slot: u8, secret: u32| {
        let mut recorder = recording(slot).in_memory(&0).unwrap();
        for tick in 1..=100 {
            recorder.begin([0, 0]);
            recorder.end(&tick);
            recorder.checksum(tick + if tick >= 57 { secret } else { 0 });
        }
        recorder.into_bytes().unwrap()
    };
    assert_eq!(explain([file(0, 0), file(1, 0)]).desync, None);
    let desync = explain([file(0, 0), file(1, 1)]).desync.unwrap();
    assert_eq!((desync.kind, desync.tick.0), (DesyncKind::Unrecorded, 57));
}

#[test]
fn a_write_in_a_dependency_is_named_from_its_crate_on() {
    let file = |slot: u8| {
        let solver = "/home/ann/.cargo/registry/src/index-1949/physics-0.4.1/src/solver.rs";
        let mut recorder = recording(slot).in_memory(&0).unwrap();
        recorder.begin([0, 0]);
        recorder.wrote(&Source::new("".parse().unwrap()).at(solver, 7), 1 + u32::from(slot), 0);
        recorder.end(&slot);
        recorder.into_bytes().unwrap()
    };
    let place = explain([file(0), file(1)]).desync.unwrap().trace.place().unwrap();
    assert_eq!(place.file.as_deref(), Some("physics-0.4.1/src/solver.rs"));
}

#[test]
fn a_draw_that_is_recorded_inside_rand_gets_advice_and_no_line() {
    let trace = drawn_in_rand(false);
    assert_eq!(trace.place(), None);
    assert!(trace.note.unwrap().contains("(*world.dice).random()"));
}

#[test]
fn a_system_whose_draws_are_recorded_inside_rand_is_named_without_its_last_line() {
    let trace = drawn_in_rand(true);
    let place = trace.place().unwrap();
    assert_eq!((place.label.as_deref(), place.file, place.line), (Some("spawn"), None, None));
    assert!(trace.note.unwrap().contains("rand_core"));
}

/// The second machine draws once more.
fn drawn_in_rand(has_systems: bool) -> Trace {
    let draw = Source::new("dice".parse().unwrap()).at("rand_core-0.9.3/src/lib.rs", 170);
    let draw = match has_systems {
        true => draw.label("spawn").remark(Remark::Access, Accesses::OF_SYSTEM),
        false => draw.remark(Remark::Access, ""),
    };
    let file = |slot: u8| {
        let state = |dice: u8| std::collections::BTreeMap::from([("dice", dice)]);
        let mut recorder = recording(slot).in_memory(&state(0)).unwrap();
        recorder.begin([0, 0]);
        if has_systems {
            recorder.wrote(&source("dice", "spawn", 190), 1 + u32::from(slot), 0);
        }
        recorder.wrote(&draw, 2, 40 + u32::from(slot));
        recorder.end(&state(slot));
        recorder.into_bytes().unwrap()
    };
    *explain([file(0), file(1)]).desync.unwrap().trace
}
