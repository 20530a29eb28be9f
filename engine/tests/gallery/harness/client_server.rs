//! A server and a predicting client with netcode of their own, on plain `Recorder`s.

use retick::Tick;
use retick::record::Input;
use retick::replay::Replay;

use super::{Build, Game, Machine, Recording, TICKS, recorded, start};

/// How many ticks old a snapshot is when it arrives.
const LAG: u32 = 6;

/// Player 1 is the server's bot. The client is sent every tenth state, and always goes back to it.
pub(crate) fn client_and_server<G: Game>(build: Build) -> Replay {
    recorded(|folder| {
        let mut on = Machine::new(1, build);
        let (mut game, recording) = start::<G>(Recording::server("gallery", 1), &on);
        let mut recorder = recording.local_player(1).create(folder, &game).unwrap();
        let mut states = vec![game.clone()];
        for tick in 1..=TICKS {
            let mut inputs = [G::input(0, tick), G::input(1, tick)];
            on.tick = tick;
            G::receive(&mut inputs, &on);
            recorder.observe(&game);
            recorder.begin(inputs);
            game.step(&inputs, &mut on);
            recorder.end(&game);
            states.push(game.clone());
            game.draw(&mut on);
        }
        recorder.finish().unwrap();

        let mut on = Machine { is_guessing: true, ..Machine::new(0, build) };
        let (mut game, recording) = start::<G>(Recording::client("gallery", 1, 0), &on);
        let mut recorder = recording.create(folder, &game).unwrap();
        for now in 1..=TICKS {
            let heard = now.saturating_sub(LAG) / 10 * 10;
            if heard > 0 && now == heard + LAG {
                on.tick = heard;
                recorder.snapshot(Tick(heard), &states[heard as usize]);
                game.load(states[heard as usize].clone(), &on);
                recorder.restore(Tick(heard), &game);
            }
            for tick in on.tick + 1..=now {
                let mut inputs = [G::input(0, tick), G::input(1, heard)];
                on.tick = tick;
                G::receive(&mut inputs, &on);
                recorder.observe(&game);
                recorder.begin_with([Input::Known(inputs[0]), Input::Guessed(inputs[1])]);
                game.step(&inputs, &mut on);
                recorder.end(&game);
            }
            game.draw(&mut on);
        }
        recorder.finish().unwrap();
    })
}
