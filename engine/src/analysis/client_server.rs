//! Reads a client/server match once, from start to end, a chunk at a time.

use std::collections::BTreeMap;

use super::client::ClientScan;
use super::inputs::Ledgers;
use super::shots::ShotScan;
use super::{Observer, PeerReport, Report, Track};
use crate::replay::{Peer, Replay, ReplayError};
use crate::sim::Tick;

pub(super) fn scan(
    replay: &Replay,
    report: &mut Report,
    observer: &mut dyn Observer,
) -> Result<(), ReplayError> {
    let mut server = replay.timeline(Peer::Server).map(Track::new);
    let (mut ledgers, mut shots) = (Ledgers::default(), ShotScan::new(replay));
    let mut clients = BTreeMap::new();

    // Each timeline keeps its own order, and none runs far ahead of another.
    let mut work = Vec::new();
    for timeline in replay.timelines() {
        let mut reached = Tick(0);
        for (position, ticks) in timeline.chunk_ticks().enumerate() {
            reached = reached.max(*ticks.end());
            work.push((reached, position, timeline));
        }
        if let Peer::Client(player) = timeline.peer() {
            clients.insert(player, ClientScan::new(timeline.header(), player));
        }
    }
    work.sort_by_key(|&(reached, ..)| reached);

    for (done, &(reached, position, timeline)) in work.iter().enumerate() {
        if !observer.progress(done, work.len()) {
            break;
        }
        let mut found = |finding| report.add(finding, observer);
        match (timeline.peer(), &mut server) {
            (Peer::Server, Some(server)) => {
                let chunk = server.chunk(position)?;
                ledgers.absorb(&chunk);
                shots.absorb_server(&chunk);
            }
            (Peer::Client(player), server) => {
                let chunk = timeline.chunk(position)?;
                shots.absorb_client(player, &chunk);
                if let Some(client) = clients.get_mut(&player) {
                    client.absorb(chunk, server.as_mut(), &mut found)?;
                }
            }
            _ => {}
        }
        shots.settle(Some(reached), &ledgers, &mut found);
    }
    shots.settle(None, &ledgers, &mut |finding| report.add(finding, observer));
    report.shots = shots.figures();

    let mut players: Vec<_> = clients.keys().chain(ledgers.players.keys()).copied().collect();
    players.sort_by_key(|player| (player.slot(), player.generation()));
    players.dedup();
    for player in players {
        let (client, ledger) = (clients.get(&player), ledgers.players.get(&player));
        let mut peer =
            client.map_or_else(|| PeerReport::new(Peer::Client(player)), ClientScan::report);
        if let Some(ledger) = ledger {
            (peer.inputs, peer.queue_wait_ticks) = (ledger.inputs(peer.inputs.sent), ledger.wait());
        }
        let [up, down] =
            [client.map(|c| c.traffic), ledger.map(|l| l.traffic)].map(Option::unwrap_or_default);
        peer.payload_bytes_per_s.up = up.sent_per_second(report.tick_rate);
        peer.payload_bytes_per_s.down = down.sent_per_second(report.tick_rate);
        peer.packets_dropped =
            up.dropped().into_iter().chain(down.dropped()).reduce(u64::saturating_add);
        report.peers.push(peer);
    }
    Ok(())
}
