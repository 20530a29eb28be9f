//! A short match in which the datagrams between a server and its client are tampered with.
//!
//! The input is a script with one order for each datagram. Neither end may fail, and
//! what both record must read back.
#![no_main]

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use retick::math::Angle;
use retick::net::{Client, Prediction, QueuePolicy, Server, Settings};
use retick::replay::{MatchId, Replay, Writer};
use retick::sim::Favor;
use retick_fuzz::Script;
use shrine::{Input, Shrine};

const TICKS: u16 = 24;

static GAME: LazyLock<Arc<Shrine>> = LazyLock::new(|| Shrine::new(2, 60, Favor::Shooter).into());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut script, mut settings) = (Script(bytes), Settings::default());
    settings.predict = [Prediction::Own, Prediction::All, Prediction::Aim][script.byte() % 3];
    let policies =
        [QueuePolicy::Upstream, QueuePolicy::Downstream, QueuePolicy::Drain, QueuePolicy::Fifo];
    settings.queue = policies[script.byte() % 4];

    let mut server =
        Server::<Shrine>::new(GAME.clone(), settings, MatchId(1), Duration::ZERO).unwrap();
    let ticket = server.admit(None).unwrap();
    let player = ticket.player;
    let mut client = Client::<Shrine>::new(GAME.clone(), ticket, Duration::ZERO).unwrap();
    // Files take longer than the match, so most runs go without.
    let is_recorded = script.byte() < 32;
    let [mut ours, mut theirs] = [server.header(), client.header()]
        .map(|header| is_recorded.then(|| Writer::new(Vec::new(), header).unwrap()));

    for tick in 0..TICKS {
        let now = server.next_tick();
        server.tick(now, &mut ours).unwrap();
        while let Some((_, datagram)) = server.poll_datagram() {
            for datagram in script.tamper(datagram) {
                client.handle_datagram(now, &datagram, &mut theirs).unwrap();
            }
        }
        let aim = Angle::from_bits(tick * 1000);
        let input = Input { up: tick % 5 < 3, fire: true, aim, ..Input::default() };
        client.tick(now, &input, &mut theirs).unwrap();
        while let Some(datagram) = client.poll_datagram() {
            script.tamper(datagram).iter().for_each(|d| server.handle_datagram(now, player, d));
        }
    }
    server.finish(&mut ours);
    client.finish(&mut theirs);
    let (Some(ours), Some(theirs)) = (ours, theirs) else { return };
    let files = [("server", ours), ("client", theirs)].map(|(n, w)| (n, w.finish().unwrap()));
    for timeline in Replay::from_bytes(files).unwrap().timelines() {
        timeline.chunks().for_each(|chunk| drop(chunk.unwrap()));
    }
});
