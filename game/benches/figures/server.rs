//! A server's whole tick: taking datagrams, stepping, recording and encoding snapshots.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use retick::PlayerId;
use retick::net::{Client, Server, Settings};
use retick::replay::{MatchId, Writer};
use retick::sim::{Favor, Pilot};
use shrine::{Bot, Shrine};

use crate::{RUNS, micros_a_tick, row, timed};

/// A minute, since a crowd takes ten seconds to meet.
const TICKS: usize = 3600;

type Datagrams = Vec<(PlayerId, Vec<u8>)>;

fn new_server(players: u8) -> (Server<Shrine>, Vec<Client<Shrine>>) {
    let game = Arc::new(Shrine::new(players, 60, Favor::Shooter));
    let mut server =
        Server::new(game.clone(), Settings::default(), MatchId(1), Duration::ZERO).unwrap();
    let client =
        |_| Client::new(game.clone(), server.admit(None).unwrap(), Duration::ZERO).unwrap();
    let clients = (0..players).map(client).collect();
    (server, clients)
}

/// What bots send before each tick. Their round trips range from 33 to 150 ms, so
/// that they acknowledge different snapshots, as real clients do.
fn uplink(players: u8) -> Vec<Datagrams> {
    let (mut server, clients) = new_server(players);
    let seat = |(client, seed): (Client<Shrine>, u64)| {
        let delay = VecDeque::from(vec![Vec::new(); 1 + seed as usize % 8]);
        (Bot::new(client.game(), seed), client, delay)
    };
    let (mut seats, mut all) =
        (clients.into_iter().zip(0..).map(seat).collect::<Vec<_>>(), vec![Datagrams::new()]);
    while all.len() < TICKS {
        let now = server.next_tick();
        all[all.len() - 1]
            .iter()
            .for_each(|(player, bytes)| server.handle_datagram(now, *player, bytes));
        server.tick(now, &mut ()).unwrap();
        let down: Datagrams = std::iter::from_fn(|| server.poll_datagram()).collect();
        let mut up = Datagrams::new();
        for ((bot, client, delay), player) in seats.iter_mut().zip(server.players()) {
            delay.push_back(
                down.iter()
                    .filter(|(to, _)| *to == player)
                    .map(|(_, bytes)| bytes.clone())
                    .collect(),
            );
            delay
                .pop_front()
                .unwrap()
                .iter()
                .for_each(|bytes| client.handle_datagram(now, bytes, &mut ()).unwrap());
            while client.next_tick().is_some_and(|due| due <= now + Duration::from_millis(1)) {
                let frame = client.frame(now).unwrap().unwrap();
                let input = Pilot::act(bot, client.game(), &frame);
                client.tick(now, &input, &mut ()).unwrap();
                up.push((player, client.poll_datagram().unwrap()));
            }
        }
        all.push(up);
    }
    all
}

pub(crate) fn measure(players: u8) {
    let uplink = uplink(players);
    let serve = |_| {
        let (mut server, _) = new_server(players);
        let mut writer = Writer::new(Vec::new(), server.header()).unwrap();
        let (time, sent) = timed(|| {
            let mut sent = 0;
            for datagrams in &uplink {
                let now = server.next_tick();
                datagrams
                    .iter()
                    .for_each(|(player, bytes)| server.handle_datagram(now, *player, bytes));
                server.tick(now, &mut writer).unwrap();
                sent += std::iter::from_fn(|| server.poll_datagram()).count();
            }
            writer.finish().unwrap();
            sent
        });
        assert!(
            sent >= usize::from(players) * TICKS / 2
                && server.state().standings.iter().any(|s| s.kills > 0)
        );
        time
    };
    let times = [(0..RUNS).map(serve).min().unwrap(), Duration::from_secs(TICKS as u64) / 60];
    row("a server's tick, against the tick's length", micros_a_tick(times, TICKS), "µs");
}
