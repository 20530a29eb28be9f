//! Plays a game with and without its bug, on one of several netcodes, and checks the report.

mod client_server;
mod ggrs_loop;
mod lab;
mod lockstep;
mod with_code;

use std::fs;
use std::path::Path;

use retick::analysis::{self, Desync, Report};
pub(crate) use retick::analysis::{Clue, DesyncKind as Kind, Verdict};
pub(crate) use retick::record::Recording;
use retick::replay::Replay;
pub(crate) use serde::{Deserialize, Serialize};

pub(crate) use client_server::client_and_server;
pub(crate) use ggrs_loop::{Peers, sync_test};
pub(crate) use lab::{lab, play};
pub(crate) use lockstep::Lockstep;
pub(crate) use with_code::{code, diagnose, is_at, simulation};

/// How long a match is.
const TICKS: u32 = 600;

/// Whether a game is played with its bug or with the fix.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Build {
    Buggy,
    Fixed,
}

/// All that a game's code can reach besides its state. None of it is saved or recorded.
pub(crate) struct Machine {
    /// The local player. A server has slot 1, which is its bot's.
    pub(crate) slot: u8,
    pub(crate) has_bug: bool,
    /// The tick that the step gives, or between steps the one that the last gave.
    pub(crate) tick: u32,
    /// Whether any input of this step is a prediction.
    pub(crate) is_guessing: bool,
    /// Stands for a `static`.
    pub(crate) global: u32,
}

impl Machine {
    fn new(slot: u8, build: Build) -> Self {
        Self { slot, has_bug: build == Build::Buggy, tick: 0, is_guessing: false, global: 0 }
    }
}

/// A game that knows nothing of the engine. Its first state is its default.
pub(crate) trait Game: Clone + Default + Serialize + Send + Sync + 'static {
    fn step(&mut self, inputs: &[u8], on: &mut Machine);

    fn set_up(&mut self, _on: &Machine) {}

    /// What runs between two frames: menus, the renderer, the console.
    fn draw(&mut self, _on: &mut Machine) {}

    fn load(&mut self, saved: Self, _on: &Machine) {
        *self = saved;
    }

    fn checksum(&self) -> Option<u128> {
        None
    }

    fn describe(recording: Recording, _on: &Machine) -> Recording {
        recording
    }

    /// What a machine's own netcode makes of the inputs.
    fn receive(_inputs: &mut [u8], _on: &Machine) {}

    fn skips_rollback(_on: &Machine) -> bool {
        false
    }

    /// Each player holds a button for 25 ticks in 50: player 0 from tick 25, player 1 from tick 15.
    fn input(player: u8, tick: u32) -> u8 {
        ((tick + 10 * u32::from(player)) / 25 % 2) as u8
    }
}

/// The first state, and the recording of it.
fn start<G: Game>(recording: Recording, on: &Machine) -> (G, Recording) {
    let mut game = G::default();
    game.set_up(on);
    (game, G::describe(recording, on))
}

/// The files that `record` writes into a folder.
fn recorded(record: impl FnOnce(&Path)) -> Replay {
    let folder = tempfile::tempdir().unwrap();
    record(folder.path());
    let files = Replay::find([&folder]).unwrap();
    Replay::from_bytes(files.iter().map(|file| (file, fs::read(file).unwrap()))).unwrap()
}

/// A generator of the kind that games keep in their state.
pub(crate) fn roll(dice: &mut u32, sides: u32) -> u32 {
    *dice = dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    (*dice >> 16) % sides
}

/// The match with the bug.
pub(crate) struct Case {
    pub(crate) replay: Replay,
    pub(crate) report: Report,
}

/// Plays both builds, and demands that the fixed one is clean.
#[track_caller]
pub(crate) fn hunt(play: impl Fn(Build) -> Replay) -> Case {
    let replay = play(Build::Buggy);
    let report = analysis::explain(&replay).unwrap();
    println!("\n{report}");
    let fixed = analysis::explain(&play(Build::Fixed)).unwrap();
    assert_eq!(fixed.verdict, Verdict::Clean, "with the fix:\n{fixed}");
    assert!(fixed.coverage.compared >= 200, "with the fix:\n{fixed}");
    Case { replay, report }
}

impl Case {
    #[track_caller]
    pub(crate) fn desync(&self) -> &Desync {
        self.report.desync.as_ref().expect("a desync")
    }

    /// The first desync. `field` is empty if no recorded field differs.
    #[track_caller]
    pub(crate) fn is(&self, kind: Kind, tick: u32, field: &str) -> &Self {
        let desync = self.desync();
        let path = desync.differing().first().map(|f| f.path.to_string()).unwrap_or_default();
        assert_eq!((desync.kind, desync.tick.0, &*path), (kind, tick, field));
        let verdict = if kind == Kind::Unexplained { Verdict::Suspect } else { Verdict::Desync };
        assert_eq!(self.report.verdict, verdict);
        self
    }

    /// What the file of one machine shows by itself.
    pub(crate) fn alone(&self, peer: &str) -> Self {
        let replay = self.replay.only(peer.parse().unwrap()).expect("that machine's replay");
        let report = analysis::explain(&replay).unwrap();
        println!("\n{report}");
        Self { replay, report }
    }

    /// These machines and no others.
    #[track_caller]
    pub(crate) fn blames(&self, machines: &[&str]) -> &Self {
        let blamed: Vec<_> = self.desync().machines.iter().map(ToString::to_string).collect();
        assert_eq!(blamed, machines);
        self
    }

    /// These clues and no others.
    #[track_caller]
    pub(crate) fn clues(&self, clues: &[Clue]) -> &Self {
        let mut given = self.desync().clues.clone();
        given.sort();
        assert_eq!(given, clues);
        self
    }

    #[track_caller]
    pub(crate) fn says(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "the report does not say {words:?}");
        self
    }

    #[track_caller]
    pub(crate) fn never_says(&self, words: &str) -> &Self {
        assert!(!self.text().contains(words), "the report says {words:?}");
        self
    }

    /// The report on one line.
    fn text(&self) -> String {
        self.report.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
