//! Shrine through the lab, with real latency.

mod bots;
mod bullets;
mod dodging;
mod event_log;
mod rewinding;

use std::cell::RefCell;

use retick::internal::analysis::{self, Report, Track};
use retick::internal::replay::{Replay, Rewind};
use retick::lab::{Lab, Scenario};
use retick::math::{Angle, Fx, Vec2};
use retick::sim::{Effect, Favor, Frame, Pilot, Projectile, ShotResult};
use retick::{PlayerId, Tick};
use shrine::{Event, Input, Map, Rules, Shrine, State};

/// Blue, at the origin.
const SHOOTER: PlayerId = PlayerId::new(0);
/// Orange, to the right.
const TARGET: PlayerId = PlayerId::new(1);

const LINK: &str = "players = 2; seconds = 4; rtt = 150; jitter = 10";

const FIRE: Input = Input { fire: true, ..IDLE };
const IDLE: Input = Input {
    up: false,
    down: false,
    left: false,
    right: false,
    aim: Angle::from_bits(0),
    fire: false,
    shield: false,
};

/// Options as in a file, with `;` for a new line.
fn scenario(options: &str) -> Scenario {
    options.replace(';', "\n").parse().unwrap()
}

/// Open ground, with the target `distance` to the shooter's right.
fn range(distance: Fx) -> Shrine {
    let map = Map::range(Vec2::ZERO, Vec2::new(distance, Fx::ZERO));
    Shrine { rules: Rules::new(60, Favor::Shooter), map }
}

/// What one player saw. `frames[n]` is the screen on which their input `n` was sampled, from 0.
#[derive(Default)]
struct Screen {
    frames: Vec<(State, Vec<Projectile>)>,
    /// Each with the input after which it came.
    effects: Vec<(usize, Effect<Event>)>,
}

impl Screen {
    fn played(&self, is_wanted: fn(&Event) -> bool) -> Vec<(usize, Event)> {
        let played = self.effects.iter().filter_map(|(input, effect)| match effect {
            Effect::Play(event) => Some((*input, event.what)),
            _ => None,
        });
        played.filter(|(_, event)| is_wanted(event)).collect()
    }

    fn withdrawn(&self) -> usize {
        self.effects.iter().filter(|(_, effect)| matches!(effect, Effect::Withdraw(_))).count()
    }
}

type Script<'a> = &'a dyn Fn(usize, &Frame<Shrine>) -> Input;

struct Scripted<'a>(Script<'a>, &'a RefCell<Screen>);

impl Pilot<Shrine> for Scripted<'_> {
    fn act(&mut self, _: &Shrine, frame: &Frame<Shrine>) -> Input {
        let frames = &mut self.1.borrow_mut().frames;
        frames.push((frame.state.clone(), frame.projectiles.clone()));
        self.0(frames.len() - 1, frame)
    }

    fn notice(&mut self, effect: Effect<Event>) {
        let screen = &mut *self.1.borrow_mut();
        screen.effects.push((screen.frames.len() - 1, effect));
    }
}

struct Duel {
    replay: Replay,
    report: Report,
    shooter: Screen,
    target: Screen,
}

impl Duel {
    /// Unless a fault is planted, the match must have no desync and must verify.
    fn play(game: Shrine, options: &str, shooter: Script<'_>, target: Script<'_>) -> Self {
        let screens: [RefCell<Screen>; 2] = Default::default();
        let pilots = |_: &Shrine, player: PlayerId| {
            let side = usize::from(player.slot());
            Scripted([shooter, target][side], &screens[side])
        };
        let replay = Lab::new(game, &scenario(options), pilots).record().unwrap();
        let report = if options.contains("fault") {
            analysis::explain(&replay).unwrap()
        } else {
            healthy(&replay)
        };
        let [shooter, target] = screens.map(RefCell::into_inner);
        Self { replay, report, shooter, target }
    }

    /// What the server decided about each shot.
    fn rewinds(&self) -> Vec<Rewind> {
        self.replay.timelines()[0].chunks().flat_map(|chunk| chunk.unwrap().rewinds).collect()
    }

    fn results(&self) -> Vec<ShotResult> {
        self.rewinds().iter().map(|rewind| rewind.test.result).collect()
    }

    fn state(&self, tick: Tick) -> State {
        let state = Track::new(&self.replay.timelines()[0]).state(tick).unwrap().unwrap();
        self.replay.header().state.restore(&state).unwrap()
    }

    fn end(&self) -> State {
        self.state(Tick(self.report.ticks))
    }
}

fn healthy(replay: &Replay) -> Report {
    let report = analysis::explain(replay).unwrap();
    assert!(report.desync.is_none() && report.causes.of(analysis::Cause::Unknown) == 0, "{report}");
    for timeline in replay.timelines() {
        let verified = analysis::verify::<Shrine>(timeline).unwrap();
        assert!(verified.mismatch.is_none() && verified.skipped == 0, "{verified}");
    }
    report
}

fn stand(_: usize, _: &Frame<Shrine>) -> Input {
    IDLE
}

/// Fires one shot to the right, with input 60.
fn fire_once(input: usize, _: &Frame<Shrine>) -> Input {
    if input == 60 { FIRE } else { IDLE }
}
