//! The rules of Shrine, as short scripted stories on an open range.

mod contract;
mod movement;
mod prediction;
mod rewind;
mod rounds;
#[path = "../runner/mod.rs"]
mod runner;
mod shooting;

use retick::internal::sim::{
    Command, Commands, Favor, Output, Scope, ShotResult, ShotTest, Touch, ViewTime,
};
use retick::math::{Angle, Fx, Segment, Vec2};
use retick::{Entity, InputSeq, PlayerId};
use runner::Runner;
use shrine::{Event, Input, Map, Player, Rules, Shrine, State};

const BLUE: PlayerId = PlayerId::new(0);
const ORANGE: PlayerId = PlayerId::new(1);

const IDLE: Input = Input {
    up: false,
    down: false,
    left: false,
    right: false,
    aim: Angle::ZERO,
    fire: false,
    shield: false,
};
const RIGHT: Input = Input { right: true, ..IDLE };
const DOWN: Input = Input { down: true, ..IDLE };
const FIRE_RIGHT: Input = Input { fire: true, ..IDLE };
const FIRE_LEFT: Input = Input { aim: Angle::HALF, ..FIRE_RIGHT };
const SHIELD_RIGHT: Input = Input { shield: true, ..IDLE };
const SHIELD_LEFT: Input = Input { aim: Angle::HALF, ..SHIELD_RIGHT };

fn at(x: i32, y: i32) -> Vec2 {
    Vec2::from_ints(x, y)
}

fn wall(from: (i32, i32), to: (i32, i32)) -> Segment {
    Segment::new(at(from.0, from.1), at(to.0, to.1))
}

fn touch(one: impl Into<Entity>, other: impl Into<Entity>) -> Touch {
    let (one, other) = (one.into(), other.into());
    Touch(one.min(other), one.max(other))
}

#[track_caller]
fn assert_near(actual: Vec2, expected: Vec2) {
    assert!(actual.within(expected, Fx::ratio(1, 50)), "{actual:?} is not near {expected:?}");
}

/// Blue at the origin and orange at (10, 0), on open ground, after their join.
struct Range {
    runner: Runner<Shrine>,
    /// The moment that every input claims to have seen.
    view: Option<ViewTime>,
    scope: Scope,
    inputs_made: u32,
    /// All that the steps have reported.
    events: Vec<retick::sim::Event<Event>>,
    touches: Vec<Touch>,
    tests: Vec<ShotTest>,
}

impl Range {
    fn new() -> Self {
        Self::with(|_| {})
    }

    fn with(arrange: impl FnOnce(&mut Shrine)) -> Self {
        let map = Map::range(Vec2::ZERO, at(10, 0));
        let mut game = Shrine { rules: Rules::new(60, Favor::Shooter), map };
        arrange(&mut game);
        let mut range = Self {
            runner: Runner::new(game),
            view: None,
            scope: Scope::All,
            inputs_made: 0,
            events: Vec::new(),
            touches: Vec::new(),
            tests: Vec::new(),
        };
        range.change_players(&[], &[BLUE, ORANGE]);
        range
    }

    fn change_players(&mut self, leaves: &[PlayerId], joins: &[PlayerId]) {
        let mut commands = Commands::default();
        (commands.leaves, commands.joins) = (leaves.to_vec(), joins.to_vec());
        self.apply(&commands);
    }

    fn commands(&mut self, inputs: &[(PlayerId, Input)]) -> Commands<Input> {
        let mut commands = Commands::default();
        for &(player, input) in inputs {
            self.inputs_made += 1;
            let mut command = Command::new(player, InputSeq(self.inputs_made), input);
            command.view = self.view;
            commands.inputs.push(command);
        }
        commands
    }

    fn apply(&mut self, commands: &Commands<Input>) -> Output<Event> {
        let output = self.runner.step_within(commands, &self.scope);
        self.events.extend(output.events.iter().cloned());
        self.touches.extend(&output.touches);
        self.tests.extend(&output.shots);
        output
    }

    fn step(&mut self, inputs: &[(PlayerId, Input)]) -> Output<Event> {
        let commands = self.commands(inputs);
        self.apply(&commands)
    }

    fn hold(&mut self, ticks: u16, inputs: &[(PlayerId, Input)]) {
        for _ in 0..ticks {
            self.step(inputs);
        }
    }

    /// Blue fires to the right while orange holds `input`. Gives the test that ended the flight.
    fn shoot(&mut self, input: Input) -> ShotTest {
        self.step(&[(BLUE, FIRE_RIGHT), (ORANGE, input)]);
        while !self.state().bullets.is_empty() {
            self.step(&[(BLUE, IDLE), (ORANGE, input)]);
        }
        *self.tests.last().expect("a shot was fired")
    }

    /// From now on, inputs claim to see the world as it is now.
    fn freeze_view(&mut self) {
        self.view = Some(ViewTime::at(self.runner.current_tick()));
        // The runner keeps a state as the next step finds it, so later edits must come after one.
        self.step(&[]);
    }

    fn rules(&self) -> Rules {
        self.runner.game().rules.clone()
    }

    fn state(&self) -> &State {
        self.runner.state()
    }

    fn player(&self, id: PlayerId) -> Player {
        *self.state().player(id).expect("the player is in the match")
    }

    fn edit(&mut self, id: PlayerId) -> &mut Player {
        self.runner.state_mut().player_mut(id).expect("the player is in the match")
    }

    fn is_unhurt(&self, id: PlayerId) -> bool {
        self.player(id).health == self.rules().max_health
    }

    fn count(&self, is_wanted: impl Fn(&Event) -> bool) -> usize {
        self.events.iter().filter(|event| is_wanted(&event.what)).count()
    }

    fn shots_fired(&self) -> usize {
        self.count(|event| matches!(event, Event::Fired { .. }))
    }

    fn results(&self) -> Vec<ShotResult> {
        self.tests.iter().map(|test| test.result).filter(|&r| r != ShotResult::Flying).collect()
    }
}
