//! All of it at once, over sockets on loopback and the real clock.

use std::time::{Duration, Instant};

use retick::lab::Scenario;
use retick::replay::Peer;
use retick::sim::{Chat, Envelope, Message};
use retick::udp::{Connector, Host};

use crate::FIRST;
use crate::rig::settings;
use crate::station::{Keys, Station, stash};

#[derive(serde::Serialize, serde::Deserialize)]
struct Portrait(String);

impl Message for Portrait {
    const KIND: &'static str = "portrait";
}

#[test]
fn a_large_half_hidden_world_a_greeting_chat_and_evidence_get_through_loss() {
    let game = Station { things: 100_000, hides: true, ..Station::default() };
    let slow = settings(|it| {
        (it.tick_rate, it.snapshot_rate, it.evidence_seconds, it.timeout) =
            (10, 5, 2, Duration::from_secs(60))
    });
    let mut host = Host::<Station>::bind(([127, 0, 0, 1], 0).into(), game, slow, None).unwrap();
    let portrait = Envelope::new(&Portrait("x".repeat(16_000))).unwrap();
    let lossy = Scenario::default().with("loss", 5).unwrap();
    let connector = Connector::new(host.address()).greeting(portrait.clone()).simulate_link(&lossy);
    let joining = std::thread::spawn(|| {
        connector.timeout(Duration::from_secs(60)).connect::<Station>().unwrap()
    });
    while !joining.is_finished() {
        std::thread::sleep(host.update(&mut ()).unwrap());
    }
    let mut connection = joining.join().unwrap();
    connection.send(stash(5)).unwrap();
    connection.send(Chat::new("hello")).unwrap();
    connection.report("that felt wrong", &mut ());

    let (start, mut evidence, mut echo) = (Instant::now(), None, None);
    let has_stash = |it: &retick::udp::Connection<Station>| {
        it.client().snapshot().is_some_and(|(_, deck)| deck.member(FIRST).unwrap().pocket == 5)
    };
    while evidence.is_none() || echo.is_none() || !has_stash(&connection) {
        let pause =
            host.update(&mut ()).unwrap().min(connection.update(Keys::default, &mut ()).unwrap());
        (evidence, echo) = (evidence.or(host.poll_evidence()), echo.or(connection.poll_message()));
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(pause);
    }
    assert_eq!(host.poll_message().unwrap().json(), portrait.json());
    assert_eq!(echo.unwrap().open(), Some(Chat::new("hello")));
    assert_eq!(evidence.unwrap().sender(), Peer::Client(FIRST));
    assert_eq!(connection.client().snapshot().unwrap().1.things.len(), 10_000);
}
