//! A cart shoves a player, and the step does not report it. The game is sound, but the client's
//! correction has no excuse. The fix: call `touch`.

use retick::analysis::{Checked, Pack};
use retick::replay::Replay;
use retick::{Entity, Hints, Networked, PlayerId, Simulation, Step};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Mine(Build);

#[derive(Clone, Serialize, Deserialize)]
struct Tunnel {
    miners: Vec<Miner>,
    carts: Vec<Cart>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Miner {
    id: PlayerId,
    x: i32,
    y: i32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Cart {
    id: u32,
    x: i32,
}

impl Networked for Mine {}

impl Simulation for Mine {
    const ID: &'static str = "mine";
    const VERSION: u32 = 1;
    type State = Tunnel;
    type Input = u8;
    type Event = ();

    fn start(&self) -> Tunnel {
        Tunnel { miners: Vec::new(), carts: vec![Cart { id: 0, x: 500 }, Cart { id: 1, x: 0 }] }
    }

    fn step(&self, tunnel: &mut Tunnel, step: &mut Step<'_, Self>) {
        tunnel.miners.extend(step.commands().joins.iter().map(|&id| Miner { id, x: 120, y: 0 }));
        for cart in &mut tunnel.carts {
            let entity = Entity::of("carts", cart.id.into());
            cart.x += i32::from(step.simulates(entity));
            for miner in tunnel.miners.iter_mut().filter(|m| (m.x, m.y) == (cart.x, 0)) {
                miner.y = 3;
                if self.0 == Build::Fixed {
                    step.touch(miner.id, entity);
                }
            }
        }
    }

    fn hints() -> Hints {
        Hints::new().entities("miners").entities("carts")
    }
}

#[test]
fn the_files_alone_show_a_suspect_and_no_desync() {
    let case = hunt(|build| play(lab(Mine(build))));
    case.is(Kind::Unexplained, 120, "miners[0].y").blames(&[]).clues(&[Clue::MissingTouch]);
    case.says("Suspect on tick 120").says("carts #1").says("Next: Run the game's `diagnose`");
    case.says("from the files alone").never_says("Desync").never_says("Read the code");
    let story = retick::internal::analysis::story(&case.replay, retick::Tick(120)).unwrap();
    assert_eq!(story.verdict, Verdict::Suspect);
}

#[test]
fn the_lab_settles_it_in_memory_and_on_disk_and_a_pack_stays_settled() {
    let folder = tempfile::tempdir().unwrap();
    lab(Mine(Build::Buggy)).record_to(&folder).unwrap();
    let in_memory = lab(Mine(Build::Buggy)).record().unwrap();
    let mut packed = Vec::new();
    Pack::new().write(&in_memory, &mut packed).unwrap();
    let packed = Replay::from_bytes([("packed", packed)]).unwrap();
    for replay in [in_memory, Replay::open(&folder).unwrap(), packed] {
        let report = retick::analysis::explain(&replay).unwrap();
        assert_eq!((report.verdict, report.coverage.checked), (Verdict::Clean, Checked::Code));
    }
}

#[test]
fn verify_is_not_promised_to_show_a_machine_when_every_step_reproduces() {
    let case = hunt(|build| play(lab(Mine(build))));
    for timeline in case.replay.timelines() {
        assert_eq!(retick::analysis::verify::<Mine>(timeline).unwrap().mismatch, None);
    }
    case.never_says("which shows the machine");
}

#[test]
fn the_code_shows_that_it_is_no_desync_and_where_the_touch_belongs() {
    let case = diagnose(simulation::<Mine>, |build| play(lab(Mine(build))));
    case.is_acquitted(120, "miner.y = 3").says("carts #1");
}
