//! The step as a predicting client runs it.

use std::collections::VecDeque;

use retick::Networked;
use shrine::Bot;

use super::*;

#[test]
fn a_client_shows_the_impact_and_leaves_the_damage_to_the_server() {
    let lethal = |game: &mut Shrine| game.rules.bullet_damage = 100;
    let (mut server, mut client) = (Range::with(lethal), Range::with(lethal));
    client.scope = Scope::own(BLUE, Vec::new());
    server.shoot(IDLE);
    client.shoot(IDLE);
    assert_eq!(client.tests, server.tests);
    assert_eq!(client.events, server.events[..2]);
    assert!(client.is_unhurt(ORANGE) && !server.player(ORANGE).is_alive());
    assert_eq!(client.player(BLUE), server.player(BLUE));
}

#[test]
fn a_client_leaves_alone_all_that_it_does_not_predict() {
    let mut range = Range::with(|game| {
        game.map.shrines.push(Vec2::ZERO);
        game.map.boulders.push(at(2, 0));
    });
    range.step(&[(ORANGE, FIRE_RIGHT)]);
    let mut expected = range.state().clone();
    range.scope = Scope::own(BLUE, Vec::new());
    range.hold(200, &[(BLUE, RIGHT), (ORANGE, DOWN)]);
    expected.players[0] = range.player(BLUE);
    assert_eq!(range.state(), &expected);
}

#[test]
fn a_player_is_the_same_however_their_inputs_fall_on_ticks() {
    let script = [FIRE_LEFT, FIRE_LEFT, SHIELD_LEFT, DOWN, FIRE_LEFT].map(|input| (BLUE, input));
    let (mut steady, mut bursty) = (Range::new(), Range::new());
    for _ in 0..50 {
        script.iter().for_each(|&input| drop(steady.step(&[input])));
        bursty.step(&script);
        bursty.hold(7, &[]);
        assert_eq!(bursty.player(BLUE), steady.player(BLUE));
    }
    assert!(steady.shots_fired() > 10);
    assert!(bursty.events.iter().map(|e| e.id).eq(steady.events.iter().map(|e| e.id)));
}

#[test]
fn only_boulders_within_reach_or_chained_to_one_are_predicted() {
    let range =
        Range::with(|game| game.map.boulders = vec![at(8, 0), at(5, 0), at(2, 0), at(0, 9)]);
    let mut predicted = range.runner.game().also_predict(range.state(), BLUE);
    predicted.sort();
    assert!(predicted.into_iter().eq(range.state().boulders[..3].iter().map(|b| b.entity())));
}

/// How often a lone pusher's prediction is wrong, when each snapshot takes 400 ms to come back.
fn corrections_of_a_lone_pusher(game: &Shrine, seed: u64) -> usize {
    const LAG_TICKS: usize = 24;
    let (mut server, mut client) = (Runner::new(game.clone()), Runner::new(game.clone()));
    let mut commands = Commands::default();
    commands.joins.push(BLUE);
    server.step(&commands);
    client.step(&commands);

    let mut bot = Bot::pusher(game, seed);
    let mut snapshots = VecDeque::from(vec![server.state().clone(); LAG_TICKS]);
    let mut corrections = 0;
    for seq in 1..=3600 {
        let input = bot.act(game, client.state(), BLUE, &[]);
        let mut commands = Commands::default();
        commands.inputs.push(Command::new(BLUE, InputSeq(seq), input));
        let scope = Scope::own(BLUE, game.also_predict(client.state(), BLUE));
        client.step_within(&commands, &scope);
        server.step(&commands);

        snapshots.push_back(server.state().clone());
        let snapshot = snapshots.pop_front().unwrap();
        let mut wrong = client.state().players != server.state().players;
        for (index, boulder) in client.state_mut().boulders.iter_mut().enumerate() {
            if scope.contains(boulder.entity()) {
                wrong |= *boulder != server.state().boulders[index];
            } else {
                *boulder = snapshot.boulders[index];
            }
        }
        if wrong {
            corrections += 1;
            *client.state_mut() = server.state().clone();
        }
    }
    corrections
}

#[test]
fn a_lone_pusher_is_never_corrected_thanks_to_the_margin() {
    let mut game = Shrine::new(1, 60, Favor::Shooter);
    for seed in 1..=20 {
        assert_eq!(corrections_of_a_lone_pusher(&game, seed), 0, "seed {seed}");
    }
    game.rules.boulder_margin = Fx::ZERO;
    assert!(corrections_of_a_lone_pusher(&game, 1) > 0);
}
