//! The state tree with 100,000 entities, beside one with 1,000: how long each answer takes by the
//! wall clock, and the UI thread's frames meanwhile.

mod timing;

use std::error::Error;
use std::time::{Duration, Instant};

use egui::Key;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use retick::Tick;
use retick::record::Recording;
use retick::replay::Replay;
use retick::schema::Hints;
use retick_viewer::Viewer;
use serde::Serialize;
use timing::{frames, spread, timed};

const TICKS: u32 = 600;
const ROUNDS: u32 = 20;

#[derive(Serialize)]
struct Unit {
    id: u32,
    x: u32,
    y: u32,
    health: u16,
    goal: Option<(u32, u32)>,
    team: u8,
    ammo: u8,
}

#[derive(Serialize)]
struct Army {
    units: Vec<Unit>,
}

/// A tenth of the units walk, and halfway one loses health on one of two peers.
fn army(count: u32) -> Result<Replay, Box<dyn Error>> {
    let record = |peer: u8| -> Result<_, Box<dyn Error>> {
        let unit = |id: u32| {
            let (x, y, goal) =
                (id * 7919 % 5003, id * 31 % 3001, id.is_multiple_of(10).then_some((9, 9)));
            Unit { id, x, y, health: 100, goal, team: id as u8 % 4, ammo: 7 }
        };
        let mut army = Army { units: (0..count).map(unit).collect() };
        let recording = Recording::new("army", 1, peer).hints(Hints::new().entities("units"));
        let mut recorder = recording.in_memory(&army)?;
        for tick in 1..=TICKS {
            recorder.begin([0_u8; 2]);
            army.units.iter_mut().filter(|unit| unit.goal.is_some()).for_each(|unit| unit.x += 1);
            army.units[731].health -= u16::from(peer == 1 && tick == TICKS / 2);
            recorder.end(&army);
        }
        Ok((format!("peer{peer}"), recorder.into_bytes()?))
    };
    Ok(Replay::from_bytes([record(0)?, record(1)?])?)
}

type Window = Harness<'static, Viewer>;

/// Draws frames until nothing is being worked out, and gives the milliseconds until then.
fn settle(window: &mut Window, frames: &mut Vec<f64>) -> f64 {
    let (start, mut calm, mut millis) = (Instant::now(), 0, 0.0);
    // A click is answered in the frame after the one that takes it.
    while calm < 2 {
        frames.push(timed(|| window.step()).0);
        calm = if window.state().is_busy() { 0 } else { calm + 1 };
        match calm {
            0 => std::thread::sleep(Duration::from_millis(2)),
            1 => millis = start.elapsed().as_secs_f64() * 1e3,
            _ => {}
        }
    }
    millis
}

/// The median of each action.
fn measure(count: u32) -> Result<Vec<(&'static str, f64)>, Box<dyn Error>> {
    println!("{count} units");
    let (viewer, builder) = (Viewer::new(army(count)?), Harness::builder());
    let mut window =
        builder.with_size([1920.0, 1080.0]).build_ui_state(|ui, viewer| viewer.ui(ui), viewer);
    let all_read = settle(&mut window, &mut Vec::new());
    println!("  {:<28} {:.1} s", "all read after", all_read / 1e3);
    window.get_by_label("Fields").click();
    settle(&mut window, &mut Vec::new());

    let mut medians = Vec::new();
    let mut action = |what, act: &dyn Fn(&mut Window, u32)| {
        let mut drawn = Vec::new();
        let round = |round| {
            act(&mut window, round);
            settle(&mut window, &mut drawn)
        };
        let mut answers: Vec<_> = (0..ROUNDS).map(round).collect();
        medians.push((what, spread(what, &mut answers)));
        println!();
        frames("  its frames", drawn);
    };
    action("a frame at rest", &|_, _| ());
    action("opening or closing the list", &|it, _| it.get_by_label_contains("units: ").click());
    action("a tick on", &|window, _| window.key_press(Key::Period));
    action("only what differs", &|window, _| window.get_by_label("Only differing").click());
    action("a far tick", &|window, round| window.state_mut().seek(Tick(round * 233 % TICKS)));
    action("a search", &|window, round| {
        window.get_by_label("Search fields").focus();
        window.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
        window.get_by_label("Search fields").type_text(&format!("[{}].health", 700 + round));
    });
    Ok(medians)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (small, large) = (measure(1000)?, measure(100_000)?);
    println!("With 100 times the units");
    for ((what, small), (_, large)) in small.into_iter().zip(large) {
        println!("  {what:<28} takes {:.1} times as long", large / small);
    }
    Ok(())
}
