//! Peers that wait for each other's inputs, on a plain `Recorder`.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use retick::Tick;
use retick::record::Input;
use retick::replay::Replay;

use super::{Build, Game, Machine, Recording, TICKS, recorded, start};

#[derive(Clone, Copy)]
pub(crate) struct Lockstep {
    pub(crate) peers: u8,
    /// Whether the loop shows the recorder the state before each step.
    pub(crate) observes: bool,
    /// The tick whose state the last peer is sent, if it joins late.
    pub(crate) join: Option<u32>,
}

impl Lockstep {
    pub(crate) const TWO: Self = Self { peers: 2, observes: true, join: None };
    pub(crate) const THREE: Self = Self { peers: 3, ..Self::TWO };

    pub(crate) fn play<G: Game>(self, build: Build) -> Replay {
        recorded(|folder| {
            let mut download = None;
            // The inputs are scripted, so the machines can play one after the other.
            for slot in 0..self.peers {
                let run = || self.run::<G>(Machine::new(slot, build), &mut download, folder);
                _ = panic::catch_unwind(AssertUnwindSafe(run));
            }
        })
    }

    fn run<G: Game>(self, mut on: Machine, download: &mut Option<G>, folder: &Path) {
        let (mut game, recording) = start::<G>(Recording::new("gallery", 1, on.slot), &on);
        let mut recorder = recording.create(folder, &game).unwrap();
        let last = self.peers - 1;
        if let Some(tick) = self.join.filter(|_| on.slot == last) {
            game.load(download.take().unwrap(), &on);
            recorder.snapshot(Tick(tick), &game);
        }
        for tick in recorder.tick().0 + 1..=TICKS {
            on.tick = tick;
            let players = if Some(tick) <= self.join { last } else { self.peers };
            let mut inputs: Vec<_> = (0..players).map(|player| G::input(player, tick)).collect();
            G::receive(&mut inputs, &on);
            if self.observes {
                recorder.observe(&game);
            }
            let slots = 0..usize::from(self.peers);
            recorder.begin_with(slots.map(|i| inputs.get(i).map_or(Input::Absent, Input::Known)));
            game.step(&inputs, &mut on);
            recorder.end(&game);
            game.draw(&mut on);
            if Some(tick) == self.join {
                *download = Some(game.clone());
            }
        }
        recorder.finish().unwrap();
    }
}
