//! Diagnoses a match with the game's code, down to the line.
//!
//! Without gdb the line cannot be had, and the report must say what to install. With
//! `RETICK_NEEDS_GDB` set, as in CI, that is a failure.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use retick::internal::analysis::{Diagnosis, Place, Trace};
use retick::record::{Code, Input, RecordedStep};
use retick::replay::{Peer, Replay};
use serde::de::DeserializeOwned;

use super::{Build, Case, Game, Machine, Verdict};

thread_local! {
    static GLOBAL: Cell<u32> = const { Cell::new(0) };
}

/// The step of a game that only records, as its developer would hand it over.
pub(crate) fn code<G: Game + DeserializeOwned>(build: Build) -> Code {
    Code::from_fn(move |game: &mut G, step: &RecordedStep<u8>| {
        let slot = step.peer().player().map_or(1, |player| player.slot());
        let mut on =
            Machine { tick: step.tick().0, global: GLOBAL.get(), ..Machine::new(slot, build) };
        on.is_guessing = (0..3).any(|slot| matches!(step.input(slot), Input::Guessed(_)));
        game.step(step.inputs(), &mut on);
        GLOBAL.set(on.global);
    })
}

/// Diagnoses the match with the bug, and demands that the one with the fix is clean.
pub(crate) fn diagnose(code: impl Fn(Build) -> Code, play: impl Fn(Build) -> Replay) -> Diagnosed {
    let diagnosis = Diagnosis::new(code(Build::Buggy)).relaunch_test();
    let replay = play(Build::Buggy);
    let report = diagnosis.run(&replay).unwrap();
    println!("\n{report}");
    let mended = Diagnosis::new(code(Build::Fixed));
    let fixed = mended.run(&play(Build::Fixed)).unwrap();
    assert_eq!(fixed.verdict, Verdict::Clean, "with the fix:\n{fixed}");
    assert!(fixed.rerun.as_ref().is_some_and(|r| r.steps >= 600 && r.acquitted == 0), "{fixed}");
    Diagnosed { case: Case { replay, report }, diagnosis, mended }
}

pub(crate) struct Diagnosed {
    pub(crate) case: Case,
    diagnosis: Diagnosis,
    mended: Diagnosis,
}

impl std::ops::Deref for Diagnosed {
    type Target = Case;

    fn deref(&self) -> &Case {
        &self.case
    }
}

impl Diagnosed {
    /// The test that `--save-test` proposes fails with the bug, and passes with the fix.
    /// Gives how many ticks its clip has.
    #[track_caller]
    pub(crate) fn is_guarded(&self) -> u32 {
        let folder = tempfile::tempdir().unwrap();
        let (clip, file) =
            (self.diagnosis.clip(&self.replay, self.desync()), folder.path().join("bug.retick"));
        let clip = clip.unwrap();
        std::fs::write(&file, &clip.bytes).unwrap();
        assert!(clip.test(&file).is_some_and(|test| test.contains("assert_mended")));
        let with_bug =
            panic::catch_unwind(AssertUnwindSafe(|| self.diagnosis.assert_mended(&file)));
        let complaint = with_bug.unwrap_err().downcast::<String>().unwrap();
        assert!(complaint.contains("bug.retick: Tick "), "{complaint}");
        self.mended.assert_mended(&file);
        clip.ticks.end().since(*clip.ticks.start()) + 1
    }
}

impl Case {
    /// The report's place is the line that holds `code`.
    #[track_caller]
    pub(crate) fn at(&self, code: &str) -> &Self {
        is_at(&self.desync().trace, code);
        self
    }

    /// The report has no place, though it lists a write on the line that holds `code`.
    #[track_caller]
    pub(crate) fn only_lists(&self, code: &str) -> &Self {
        let trace = &self.desync().trace;
        let mut writes = trace.runs.iter().flat_map(|run| &run.writes);
        assert!(is_excused(trace) || writes.any(|write| text_at(&write.stack[0]).contains(code)));
        assert_eq!(trace.place(), None);
        self
    }

    /// There is no desync, but the files alone show one on that tick, and its cause is on that line.
    #[track_caller]
    pub(crate) fn is_acquitted(&self, tick: u32, code: &str) -> &Self {
        assert_eq!(self.report.verdict, Verdict::Clean);
        let first = self.report.rerun.as_ref().and_then(|r| r.first_acquitted.as_ref()).unwrap();
        assert!(first.tick.0 == tick && matches!(first.peer, Peer::Client(_)), "{first:?}");
        is_at(&first.trace, code);
        self
    }
}

/// Without gdb there is no line, which only CI takes for a failure.
fn is_excused(trace: &Trace) -> bool {
    let lacks_gdb = trace.note.as_ref().is_some_and(|note| note.contains("gdb"));
    lacks_gdb && trace.runs.is_empty() && std::env::var_os("RETICK_NEEDS_GDB").is_none()
}

/// The text of the line at `place`.
fn text_at(place: &Place) -> String {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(place.file.as_ref().unwrap());
    let source = std::fs::read_to_string(file).unwrap();
    source.lines().nth(place.line.unwrap() as usize - 1).unwrap().to_owned()
}

#[track_caller]
pub(crate) fn is_at(trace: &Trace, code: &str) {
    if is_excused(trace) {
        return;
    }
    let place = trace.place().expect("a place");
    assert!(text_at(&place).contains(code), "{place} is: {}", text_at(&place));
}

/// The step of a game whose rules say whether it has its bug.
pub(crate) fn simulation<G: retick::Simulation>(_: Build) -> Code {
    Code::of::<G>()
}
