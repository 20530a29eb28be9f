//! A warm recorder allocates nothing on the game's thread. It is a program of its own, since it
//! replaces the allocator.

use retick::Hints;
use retick::record::{Input, Recording};
use serde::Serialize;

#[derive(Serialize)]
struct Unit {
    id: u32,
    pos: [f32; 2],
    goal: Option<(i32, i32)>,
    name: String,
}

#[derive(Serialize)]
struct World {
    units: Vec<Unit>,
    map: Vec<u8>,
}

/// The allocations in ten steps, a rollback among them, after the recorder has been through as many twice.
fn allocations(units: u32, tiles: usize) -> u64 {
    let unit = |id| Unit {
        id,
        pos: [0.5; 2],
        goal: (id % 3 == 0).then_some((1, 2)),
        name: "ox".to_owned(),
    };
    let mut world = World { units: (0..units).map(unit).collect(), map: vec![0; tiles] };
    let recording = Recording::new("herd", 1, 0).hints(Hints::new().id("units[].id"));
    let (mut recorder, mut tick) = (recording.write_to(std::io::sink(), &world).unwrap(), 0);
    let mut round = || {
        let mut count = 0;
        for step in 0..10 {
            world.units[step].pos[0] += 1.0;
            count += allocation_counter::measure(|| {
                if step == 5 {
                    recorder.jump(retick::Tick(tick - 1));
                    tick -= 1;
                }
                recorder.begin_with([Input::Known(step as u8), Input::Guessed(1)]);
                recorder.end(&world);
            })
            .count_total;
            tick += 1;
            // As a frame's time would let the writer's thread do.
            recorder.flush().unwrap();
        }
        count
    };
    [(); 3].map(|()| round())[2]
}

#[test]
fn a_warm_recorder_allocates_nothing() {
    assert_eq!([allocations(12, 16), allocations(3000, 1 << 16)], [0, 0]);
}
