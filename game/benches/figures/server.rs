//! A server's whole tick: taking datagrams, stepping, recording and encoding snapshots.

use std::sync::Arc;
use std::time::Duration;

use retick::PlayerId;
use retick::math::Rng;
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

/// One direction of a link, with 2% loss and 10 ms of jitter.
pub(crate) struct Link {
    delay: Duration,
    rng: Rng,
    /// With the time at which each arrives.
    flying: Vec<(Duration, Vec<u8>)>,
}

impl Link {
    pub(crate) fn new(round_trip: Duration, seed: u64) -> Self {
        Self { delay: round_trip / 2, rng: Rng::new(seed), flying: Vec::new() }
    }

    pub(crate) fn send(&mut self, now: Duration, bytes: Vec<u8>) {
        let jitter = Duration::from_micros(self.rng.below(10_000).into());
        if self.rng.below(100) >= 2 {
            self.flying.push((now + self.delay + jitter, bytes));
        }
    }

    pub(crate) fn arrivals(&mut self, now: Duration) -> impl Iterator<Item = Vec<u8>> {
        self.flying.sort_by_key(|&(due, _)| due);
        self.flying.extract_if(.., move |(due, _)| *due <= now).map(|(_, bytes)| bytes)
    }
}

/// What arrives from bots before each tick. Their round trips range from 50 to 150 ms, so
/// that they acknowledge different snapshots, as real clients do.
fn uplink(players: u8) -> Vec<Datagrams> {
    let (mut server, clients) = new_server(players);
    let seat = |(client, seed): (Client<Shrine>, u64)| {
        let round_trip = Duration::from_millis(50 + seed % 8 * 100 / 7);
        (
            Bot::new(client.game(), seed),
            client,
            [0, 1].map(|way| Link::new(round_trip, 2 * seed + way)),
        )
    };
    let mut seats: Vec<_> = clients.into_iter().zip(0..).map(seat).collect();
    let players: Vec<_> = server.players().collect();
    let mut tick = || {
        let (now, mut arrived) = (server.next_tick(), Datagrams::new());
        for ((_, _, [up, _]), &player) in seats.iter_mut().zip(&players) {
            arrived.extend(up.arrivals(now).map(|bytes| (player, bytes)));
        }
        arrived.iter().for_each(|(player, bytes)| server.handle_datagram(now, *player, bytes));
        server.tick(now, &mut ()).unwrap();
        while let Some((player, bytes)) = server.poll_datagram() {
            seats[usize::from(player.slot())].2[1].send(now, bytes);
        }
        for (bot, client, [up, down]) in &mut seats {
            down.arrivals(now)
                .for_each(|bytes| client.handle_datagram(now, &bytes, &mut ()).unwrap());
            while client.next_tick().is_some_and(|due| due <= now + Duration::from_millis(1)) {
                let frame = client.frame(now).unwrap().unwrap();
                let input = Pilot::act(bot, client.game(), &frame);
                client.tick(now, &input, &mut ()).unwrap();
                up.send(now, client.poll_datagram().unwrap());
            }
        }
        arrived
    };
    (0..TICKS).map(|_| tick()).collect()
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
