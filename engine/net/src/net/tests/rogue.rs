//! Tests a server with one honest client, and one that sends what it likes.

use std::time::Duration;

use super::game::{Keys, Yard};
use super::{keys_schema, sampled};
use crate::math::{Fx, Rng};
use crate::net::wire::InputPacket;
use crate::net::{Client, MAX_DATAGRAM_BYTES, MatchError, Server, Settings};
use crate::replay::{MatchId, Record, RecordSink, Traffic, Version};
use crate::sim::{InputSeq, Origin, PlayerId, Tick, ViewTime};

const ROGUE: PlayerId = PlayerId::new(1);
const YARD: Yard = Yard { half_width: Fx::from_int(1000) };

#[derive(Default)]
struct Records(Vec<Record>);

impl RecordSink for Records {
    fn record(&mut self, record: Record) {
        self.0.push(record);
    }
}

impl Records {
    fn steps(&self) -> impl Iterator<Item = &Version> {
        self.0.iter().filter_map(|r| if let Record::Begin(step) = r { Some(step) } else { None })
    }

    fn applied(&self, player: PlayerId) -> Vec<u32> {
        let commands = self.steps().flat_map(|step| step.commands.of(player));
        commands.filter(|command| command.origin == Origin::Player).map(|c| c.seq.0).collect()
    }

    fn traffic(&self, player: PlayerId) -> Traffic {
        let own = |r: &Record| {
            if let Record::Traffic(t) = r { Some(*t).filter(|t| t.player == player) } else { None }
        };
        self.0.iter().rev().find_map(own).unwrap()
    }
}

fn packet(seq: u32, keys: Keys, view: Option<ViewTime>) -> InputPacket {
    let inputs = vec![sampled(keys, view)];
    InputPacket { newest: InputSeq(seq), inputs, ..InputPacket::default() }
}

fn datagram(seq: u32, keys: Keys, view: Option<ViewTime>) -> Vec<u8> {
    packet(seq, keys, view).encode(&keys_schema(), None)
}

fn plain(seq: u32) -> Vec<u8> {
    datagram(seq, Keys::default(), None)
}

/// Plays `ticks` with the rogue sending what `send` gives before each, and checks
/// that the honest client loses no input and is never corrected.
fn play(ticks: u32, mut send: impl FnMut(u32) -> Vec<Vec<u8>>) -> Records {
    let mut server = Server::new(YARD, Settings::default(), MatchId(1), Duration::ZERO).unwrap();
    let ticket = server.admit(None).unwrap();
    let (honest, mut client) =
        (ticket.player, Client::<Yard>::new(YARD, ticket, Duration::ZERO).unwrap());
    assert_eq!(server.admit(None).unwrap().player, ROGUE);
    let mut records = Records::default();
    for tick in 1..=ticks {
        let now = server.next_tick();
        send(tick).iter().for_each(|bytes| server.handle_datagram(now, ROGUE, bytes));
        server.tick(now, &mut records).unwrap();
        while let Some((player, bytes)) = server.poll_datagram() {
            if player == honest {
                client.handle_datagram(now, &bytes, &mut ()).unwrap();
            }
        }
        while client.next_tick().is_some_and(|due| due <= now + Duration::from_millis(1)) {
            client.tick(now, &Keys { forward: true, ..Keys::default() }, &mut ()).unwrap();
            server.handle_datagram(now, honest, &client.poll_datagram().unwrap());
        }
    }
    server.finish(&mut records);

    let applied = records.applied(honest);
    assert!(
        applied.len() as u32 > ticks - 8 && applied.iter().copied().eq(1..=applied.len() as u32)
    );
    assert_eq!(client.corrections(), 0);
    records
}

#[test]
fn inputs_numbered_zero_far_behind_or_at_the_maximum_are_dropped_and_counted() {
    let records = play(10_200, |tick| match tick {
        10_100 => vec![plain(tick), plain(0), plain(tick - 10_000), plain(u32::MAX), plain(tick)],
        _ => vec![plain(tick)],
    });
    assert!(records.applied(ROGUE).into_iter().eq(1..=10_198));
    assert_eq!((records.traffic(ROGUE).malformed, records.traffic(ROGUE).stale), (2, 2));
}

#[test]
fn garbage_oversized_packets_and_floods_harm_nobody_else() {
    let mut rng = Rng::new(1);
    let records = play(120, |tick| {
        let mut garbage = |length| (0..length).map(|_| rng.next_u32() as u8).collect::<Vec<_>>();
        let mut packets = vec![Vec::new(), [plain(tick), vec![0; MAX_DATAGRAM_BYTES]].concat()];
        // As if of the reliable channel.
        packets.extend((0..20).map(|length| [vec![1], garbage(length)].concat()));
        packets.extend((0..300).map(|length| garbage(length % 40)));
        packets
    });
    let traffic = records.traffic(ROGUE);
    assert!(traffic.malformed + traffic.stale > 120 * 310, "{traffic:?}");
}

#[test]
fn a_client_that_races_ahead_keeps_a_bounded_queue() {
    let records = play(300, |tick| (0..100).map(|n| plain(tick * 100 + n)).collect());
    let depth =
        |r: &Record| if let Record::Queues(queues) = r { queues.players[1].depth } else { 0 };
    assert!((100..=240).contains(&records.0.iter().map(depth).max().unwrap()));
    assert!(records.applied(ROGUE).len() <= 300);
}

#[test]
fn claiming_an_older_view_only_when_firing_is_clamped_and_recorded() {
    let records = play(200, |tick| {
        let fire = tick == 150;
        let view = ViewTime::at(Tick(tick) - if fire { 25 } else { 5 });
        vec![datagram(tick, Keys { fire, ..Keys::default() }, Some(view))]
    });
    let shot = |record: &Record| if let Record::Rewind(it) = record { Some(*it) } else { None };
    let rewinds: Vec<_> = records.0.iter().filter_map(shot).collect();
    let [rewind] = rewinds[..] else { panic!("{rewinds:?}") };
    assert!(rewind.clamped);
    assert_eq!(rewind.asked, Some(ViewTime::at(Tick(125))));
    assert_eq!(rewind.test.view, Some(ViewTime::at(Tick(144))));
}

#[test]
fn a_view_of_the_future_or_across_an_age_is_replaced_by_one_that_exists() {
    let views = [
        ViewTime::at(Tick(u32::MAX)),
        ViewTime::between(Tick(0), Tick(u32::MAX), 1),
        ViewTime::between(Tick(1), Tick(190), 250),
    ];
    let records =
        play(300, |tick| vec![datagram(tick, Keys::default(), Some(views[tick as usize % 3]))]);
    let granted = records.steps().map(|step| (step.tick, step.commands.view_of(ROGUE)));
    let granted: Vec<_> = granted.filter_map(|(tick, view)| Some((tick, view?))).collect();
    assert!(granted.len() > 290);
    assert!(granted.iter().all(|&(tick, view)| tick - 30 <= view.from && view.to < tick));
}

#[test]
fn a_full_server_admits_nobody_until_a_slot_is_free() {
    let settings = Settings { max_players: 2, ..Settings::default() };
    let mut server = Server::new(YARD, settings, MatchId(1), Duration::ZERO).unwrap();
    let first = server.admit(None).unwrap().player;
    assert!(matches!(server.admit(Some(0)), Err(MatchError::Full)));
    server.admit(None).unwrap();
    assert!(matches!(server.admit(None), Err(MatchError::Full)));
    server.remove(first);
    assert_eq!(server.admit(None).unwrap().player, first.successor());
}

#[test]
fn snapshots_for_clients_that_see_the_same_are_coded_once() {
    let mut server = Server::new(YARD, Settings::default(), MatchId(1), Duration::ZERO).unwrap();
    let tickets: Vec<_> = (0..16).map(|_| server.admit(None).unwrap()).collect();
    let client = |ticket| Client::<Yard>::new(YARD, ticket, Duration::ZERO).unwrap();
    let mut clients: Vec<_> = tickets.into_iter().map(client).collect();
    for _ in 0..60 {
        let now = server.next_tick();
        server.tick(now, &mut ()).unwrap();
        while let Some((player, bytes)) = server.poll_datagram() {
            let client = &mut clients[usize::from(player.slot())];
            client.handle_datagram(now, &bytes, &mut ()).unwrap();
            client.tick(now, &Keys { forward: true, ..Keys::default() }, &mut ()).unwrap();
            server.handle_datagram(now, player, &client.poll_datagram().unwrap());
        }
    }
    assert_eq!(server.codings(), 30);
}

#[test]
fn claiming_a_snapshot_that_was_never_sent_queues_no_second_large_state() {
    let settings = Settings { bandwidth: 1000, max_players: 255, ..Settings::default() };
    let mut server = Server::new(YARD, settings, MatchId(1), Duration::ZERO).unwrap();
    (0..255).for_each(|_| _ = server.admit(None).unwrap());
    for tick in 1..=60 {
        let packet =
            InputPacket { snapshot: Tick(tick - 1), ..packet(tick, Keys::default(), None) };
        server.handle_datagram(server.next_tick(), ROGUE, &packet.encode(&keys_schema(), None));
        server.tick(server.next_tick(), &mut ()).unwrap();
    }
    assert_eq!(server.codings(), 1);
}
