//! Bots play whole matches, on screens as old as a client's.

mod runner;

use std::collections::VecDeque;

use retick::internal::sim::{Command, Commands, Favor, Output, Scope, ShotResult, ViewTime};
use retick::math::{Angle, Fx, Segment, Vec2};
use retick::{Entity, InputSeq, Networked, PlayerId, Simulation};
use runner::Runner;
use shrine::{Bot, Event, Input, Map, Rules, Shrine, State, Team};

const RATE: u32 = 60;

/// Bots who see themselves in the present and all else a quarter of a second ago.
struct Match {
    runner: Runner<Shrine>,
    bots: Vec<Bot>,
    screens: VecDeque<State>,
}

impl Match {
    fn new(game: Shrine, bots: Vec<Bot>) -> Self {
        let mut runner = Runner::new(game);
        let mut commands = Commands::default();
        commands.joins.extend((0..bots.len() as u8).map(PlayerId::new));
        runner.step(&commands);
        Self { screens: [runner.state().clone()].into(), runner, bots }
    }

    fn standard(players: u8, tick_rate: u32, seed: u64) -> Self {
        let game = Shrine::new(players, tick_rate, Favor::Shooter);
        let bots = (0..players).map(|slot| Bot::new(&game, seed << 8 | u64::from(slot))).collect();
        Self::new(game, bots)
    }

    fn commands(&mut self) -> Commands<Input> {
        let (game, tick) = (self.runner.game(), self.runner.current_tick());
        let view = ViewTime::at(tick - (self.screens.len() as u32 - 1));
        let incoming = game.projectiles(&self.screens[0]);
        let mut commands = Commands::default();
        for (bot, me) in self.bots.iter_mut().zip(&self.runner.state().players) {
            let mut screen = self.screens[0].clone();
            *screen.player_mut(me.id).unwrap() = *me;
            screen.boulders.clone_from(&self.runner.state().boulders);
            let input = bot.act(game, &screen, me.id, &incoming);
            let mut command = Command::new(me.id, InputSeq(tick.0), input);
            command.view = Some(view);
            commands.inputs.push(command);
        }
        commands
    }

    fn apply(&mut self, commands: &Commands<Input>) -> Output<Event> {
        let output = self.runner.step(commands);
        self.screens.push_back(self.runner.state().clone());
        if self.screens.len() as u32 > self.runner.game().rules.tick_rate / 4 + 1 {
            self.screens.pop_front();
        }
        output
    }

    fn step(&mut self) -> Output<Event> {
        let commands = self.commands();
        self.apply(&commands)
    }

    fn play(&mut self, seconds: u32) -> Tally {
        let mut tally = Tally::default();
        for _ in 0..seconds * self.runner.game().rules.tick_rate {
            let before = self.runner.state().clone();
            tally.add(&before, &self.step());
        }
        tally
    }
}

#[derive(Debug, Default)]
struct Tally {
    shots: u32,
    hits: u32,
    near_hits: u32,
    far_hits: u32,
    blocks: u32,
    moot: u32,
    kills: u32,
    captures: u32,
    rounds: u32,
    pushes: u32,
    knocks: u32,
}

impl Tally {
    fn add(&mut self, before: &State, output: &Output<Event>) {
        for event in &output.events {
            match event.what {
                Event::Fired { .. } => self.shots += 1,
                Event::Hit { shot, at, .. } => {
                    let bullet = before.bullets.iter().find(|bullet| bullet.id == shot);
                    let range = bullet.map_or(Fx::ZERO, |bullet| bullet.muzzle().distance(at));
                    self.hits += 1;
                    self.near_hits += u32::from(range < Fx::from_int(5));
                    self.far_hits += u32::from(range > Fx::from_int(15));
                }
                Event::Blocked { .. } => self.blocks += 1,
                Event::Killed { .. } => self.kills += 1,
                Event::Captured { .. } => self.captures += 1,
                Event::RoundWon { .. } => self.rounds += 1,
                _ => {}
            }
        }
        let moot = [ShotResult::TargetDead, ShotResult::ShooterDead];
        self.moot += output.shots.iter().filter(|test| moot.contains(&test.result)).count() as u32;
        let is_boulder = |entity| before.boulders.iter().any(|boulder| boulder.entity() == entity);
        for touch in output.touches.iter().filter(|touch| is_boulder(touch.1)) {
            self.pushes += u32::from(matches!(touch.0, Entity::Player(_)));
            self.knocks += u32::from(is_boulder(touch.0));
        }
    }
}

#[test]
fn eight_bots_use_the_whole_game_in_two_minutes() {
    for seed in 1..=3 {
        let tally = Match::standard(8, RATE, seed).play(120);
        assert!(tally.hits >= 450 && tally.hits < tally.shots * 2 / 3, "seed {seed}: {tally:?}");
        assert!(tally.near_hits >= 50 && tally.far_hits >= 20, "seed {seed}: {tally:?}");
        assert!(tally.moot * 10 < tally.hits, "seed {seed}: {tally:?}");
        assert!(tally.blocks >= 20 && tally.kills >= 35, "seed {seed}: {tally:?}");
        assert!(tally.captures >= 10 && tally.rounds >= 1, "seed {seed}: {tally:?}");
        assert!(tally.pushes >= 100, "seed {seed}: {tally:?}");
    }
}

#[test]
fn bots_fight_and_capture_at_every_size_and_tick_rate() {
    for (players, tick_rate, seconds) in [(2, 60, 90), (8, 10, 40), (8, 240, 30), (64, 30, 20)] {
        let tally = Match::standard(players, tick_rate, 1).play(seconds);
        assert!(tally.kills > 0 && tally.captures > 0, "{players} at {tick_rate} Hz: {tally:?}");
    }
}

#[test]
fn a_seed_gives_one_match() {
    let after = |seed| {
        let mut played = Match::standard(4, RATE, seed);
        played.play(10);
        played.runner.state().clone()
    };
    assert_eq!(after(1), after(1));
    assert_ne!(after(1), after(2));
}

#[test]
fn a_pusher_knocks_boulders_together_and_never_fires() {
    for seed in 1..=4 {
        let game = Shrine::new(1, RATE, Favor::Shooter);
        let bots = vec![Bot::pusher(&game, seed)];
        let tally = Match::new(game, bots).play(30);
        assert!(tally.pushes > 400 && tally.knocks > 50, "seed {seed}: {tally:?}");
        assert_eq!(tally.shots, 0);
    }
}

#[test]
fn a_bot_finds_its_way_out_of_a_dead_end() {
    let corners = [(-4, -3), (2, -3), (2, 3), (-4, 3)].map(|(x, y)| Vec2::from_ints(x, y));
    let map = Map {
        walls: corners.windows(2).map(|pair| Segment::new(pair[0], pair[1])).collect(),
        shrines: vec![Vec2::from_ints(10, 0)],
        ..Map::range(Vec2::ZERO, Vec2::ZERO)
    };
    let game = Shrine { rules: Rules::new(RATE, Favor::Shooter), map };
    let bots = vec![Bot::new(&game, 1)];
    let mut played = Match::new(game, bots);
    played.play(7);
    assert_eq!(played.runner.state().shrines[0].owner, Some(Team::Blue));
}

#[test]
fn a_bot_that_is_not_in_the_match_does_nothing() {
    let game = Shrine::new(2, RATE, Favor::Shooter);
    let input = Bot::new(&game, 1).act(&game, &game.start(), PlayerId::new(0), &[]);
    assert_eq!(input, Input::default());
}

#[test]
fn aim_never_jumps() {
    let mut played = Match::standard(4, RATE, 1);
    let mut last = played.commands();
    for _ in 0..30 * RATE {
        played.apply(&last);
        let next = played.commands();
        for (before, after) in last.inputs.iter().zip(&next.inputs) {
            assert!(before.input.aim.distance(after.input.aim) <= Angle::from_degrees(15));
        }
        last = next;
    }
}

#[test]
fn bots_dodge_what_is_drawn_and_ignore_the_bullets_of_the_state() {
    // Blue stands on a shrine that takes for ever, while orange shoots from out of blue's range.
    let hits = |drawn: bool| {
        let map =
            Map { shrines: vec![Vec2::ZERO], ..Map::range(Vec2::ZERO, Vec2::from_ints(40, 0)) };
        let standard = Rules::new(RATE, Favor::Shooter);
        let rules = Rules { bullet_damage: 0, capture_ticks: u16::MAX, ..standard };
        let mut runner = Runner::new(Shrine { rules, map });
        let (blue, orange) = (PlayerId::new(0), PlayerId::new(1));
        let mut bot = Bot::new(runner.game(), 1);
        let mut hits = 0;
        for tick in 0..60 * RATE {
            let (game, state) = (runner.game(), runner.state());
            let incoming = if drawn { game.projectiles(state) } else { Vec::new() };
            let place = |id| state.player(id).map_or(Vec2::ZERO, |player| player.pos);
            let aim = (place(blue) - place(orange)).angle();
            let shot = Input { aim, fire: tick % (2 * RATE) == 0, ..Input::default() };
            let inputs = vec![
                Command::new(blue, InputSeq(tick + 1), bot.act(game, state, blue, &incoming)),
                Command::new(orange, InputSeq(tick + 1), shot),
            ];
            let commands = Commands { joins: vec![blue, orange], inputs, ..Commands::default() };
            let tests = runner.step(&commands).shots;
            hits += tests.iter().filter(|test| test.result == ShotResult::Hit).count();
        }
        hits
    };
    let (blind, sighted) = (hits(false), hits(true));
    assert!(blind >= 28 && sighted <= 22, "{blind} hits blind, {sighted} sighted");
}

/// Predicts each tick of a match for one player, as a client with a perfect snapshot would.
#[test]
fn a_prediction_differs_from_the_server_only_with_evidence() {
    let me = PlayerId::new(3);
    let mut server = Match::standard(8, RATE, 4);
    let mut client = Match::standard(8, RATE, 4).runner;
    let (mut excused, mut strikes) = (0, 0);
    for _ in 0..120 * RATE {
        *client.state_mut() = server.runner.state().clone();
        let scope = Scope::own(me, client.game().also_predict(client.state(), me));
        let mut commands = server.commands();
        let truth = server.apply(&commands);
        commands.inputs.retain(|command| command.player == me);
        let guess = client.step_within(&commands, &scope);

        let ties = [&truth, &guess].into_iter().flat_map(|output| {
            let touches = output.touches.iter().map(|touch| (touch.0, touch.1));
            let events = output.events.iter();
            touches.chain(events.flat_map(|e| e.others.iter().map(|&other| (e.id.subject, other))))
        });
        let disturbed = ties.into_iter().any(|(a, b)| scope.contains(a) != scope.contains(b));
        let predicted = |state: &State| {
            let mut state = state.clone();
            state.bullets.retain(|bullet| scope.contains(bullet.id.into()));
            state.boulders.retain(|boulder| scope.contains(boulder.entity()));
            (state.player(me).copied(), state.bullets, state.boulders)
        };
        let (ours, theirs) = (predicted(client.state()), predicted(server.runner.state()));
        assert!(disturbed || ours == theirs, "tick {}: {ours:?} {theirs:?}", client.current_tick());
        excused += u32::from(ours != theirs);

        // A bullet in flight needs no excuse: whatever else happens, it goes the same way.
        for test in
            guess.shots.iter().filter(|test| test.shot.input().0 + 1 < client.current_tick().0)
        {
            let same = truth.shots.iter().find(|other| other.shot == test.shot).unwrap();
            assert_eq!((same.path, same.result.struck()), (test.path, test.result.struck()));
            strikes += u32::from(test.result.struck());
        }
    }
    assert!(excused > 20 && strikes > 20, "{excused} corrections, {strikes} strikes");
}
