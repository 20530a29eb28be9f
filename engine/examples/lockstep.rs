//! A lockstep game with netcode of its own, and a desync in it.
//!
//! ```text
//! cargo run -p retick --example lockstep            # the hunt
//! cargo run -p retick --example lockstep -- fixed   # the same match, mended
//! ```
//!
//! Two machines, here two threads, swap their orders and wait for each other on every turn.
//! The lines marked `// retick` are all that recording it takes.

use std::error::Error;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};

use retick_record::Recording; // retick
use serde::Serialize;

type Failure = Box<dyn Error + Send + Sync>;

const TURNS: u32 = 600;

#[derive(Clone, Copy, Serialize)]
enum Order {
    Wait,
    Train,
    March { to: i32 },
}

#[derive(Serialize)]
struct World {
    dice: u32,
    gold: [u32; 2],
    units: Vec<Unit>,
}

#[derive(Serialize)]
struct Unit {
    owner: usize,
    x: i32,
    goal: Option<i32>,
}

impl World {
    fn roll(&mut self, sides: u32) -> u32 {
        self.dice = self.dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.dice >> 16) % sides
    }

    fn step(&mut self, orders: [Order; 2]) {
        for (owner, order) in orders.into_iter().enumerate() {
            self.gold[owner] += self.roll(3);
            match order {
                Order::Train if self.gold[owner] >= 40 => {
                    self.gold[owner] -= 40;
                    self.units.push(Unit { owner, x: 0, goal: None });
                }
                Order::March { to } => {
                    let own = self.units.iter_mut().filter(|unit| unit.owner == owner);
                    own.for_each(|unit| unit.goal = Some(to));
                }
                Order::Train | Order::Wait => {}
            }
        }
        for unit in &mut self.units {
            unit.x += unit.goal.map_or(0, |goal| (goal - unit.x).signum());
        }
    }
}

/// One machine's end of the wire.
struct Link {
    out: Sender<Order>,
    incoming: Receiver<Order>,
}

fn play(me: u8, link: &Link, folder: &Path, is_fixed: bool) -> Result<(), Failure> {
    let mut world = World { dice: 7, gold: [0; 2], units: Vec::new() };
    let mut recorder = Recording::new("skirmish", 7, me).create(folder, &world)?; // retick
    for turn in 1..=TURNS {
        let mine = match (turn + u32::from(me) * 17) % 50 {
            0 => Order::Train,
            25 => Order::March { to: (turn % 90) as i32 - 45 },
            _ => Order::Wait,
        };
        link.out.send(mine)?;
        let theirs = link.incoming.recv()?;
        let orders = if me == 0 { [mine, theirs] } else { [theirs, mine] };

        recorder.observe(&world); // retick
        recorder.begin(orders); // retick
        world.step(orders);
        recorder.end(&world); // retick

        // The bug: one player opens the menu, which picks its tip of the day with the game's dice.
        if me == 1 && turn == 200 && !is_fixed {
            println!("Tip number {}\n", world.roll(20));
        }
    }
    Ok(recorder.finish()?) // retick
}

fn play_match(folder: &Path, is_fixed: bool) -> Result<retick::analysis::Report, Failure> {
    let ((to_0, at_0), (to_1, at_1)) = (channel(), channel());
    std::thread::scope(|threads| {
        let other =
            threads.spawn(move || play(1, &Link { out: to_0, incoming: at_1 }, folder, is_fixed));
        play(0, &Link { out: to_1, incoming: at_0 }, folder, is_fixed)?;
        other.join().map_err(|_| "the other machine panicked")?
    })?;
    Ok(retick::analysis::explain(&retick::replay::Replay::open(folder)?)?)
}

fn main() -> Result<(), Failure> {
    let is_fixed = std::env::args().nth(1).is_some_and(|word| word == "fixed");
    let folder = tempfile::Builder::new().prefix("skirmish-").tempdir()?.keep();
    let report = play_match(&folder, is_fixed)?;
    println!("retick explain {}\n\n{report}", folder.display());
    Ok(())
}

#[test]
fn the_menu_is_caught_rolling_the_dice_and_the_mended_game_is_clean() {
    use retick::analysis::{DesyncKind, Verdict};

    let report = |is_fixed| play_match(tempfile::tempdir().unwrap().path(), is_fixed).unwrap();
    let desync = report(false).desync.unwrap();
    assert_eq!((desync.tick.0, desync.kind), (201, DesyncKind::OutsideStep), "{desync}");
    assert_eq!(desync.fields[0].path.to_string(), "dice");
    assert_eq!(desync.machines, [retick::replay::Peer::P2p(1)]);
    let mended = report(true);
    assert_eq!((mended.verdict, mended.coverage.compared), (Verdict::Clean, TURNS.into()));
}
