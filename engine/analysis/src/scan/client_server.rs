//! Reads a client/server match once, from start to end, a chunk at a time.

use std::collections::BTreeMap;

use super::client::ClientScan;
use super::inputs::{Ledgers, Work};
use super::predicted::Predicted;
use super::shots::ShotScan;
use super::tally::Tally;
use crate::index::track::Track;
use crate::judge::ruling::Referee;
use crate::replay::{Gap, Peer, Replay, ReplayError};
use crate::report::Finding;
use crate::sim::{PlayerId, Tick};
use crate::ticks::{TickSet, length};

pub(crate) async fn read(
    replay: &Replay,
    mut referee: Option<&mut dyn Referee>,
    tally: &mut Tally<'_>,
) -> Result<(), ReplayError> {
    let server = replay.timeline(Peer::Server).map(Track::new);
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
        if !tally.progress(done, work.len()).await {
            break;
        }
        match (timeline.peer(), &server) {
            (Peer::Server, Some(server)) => {
                let chunk = server.chunk(position)?;
                tally
                    .read(timeline, &chunk)
                    .into_iter()
                    .for_each(|it| tally.add(Finding::Desync(it)));
                // A log does not say what became of an input on its way.
                if !timeline.header().imported {
                    ledgers.absorb(timeline.header(), &chunk);
                }
                shots.absorb_server(&chunk);
            }
            (Peer::Client(player), server) => {
                let chunk = timeline.chunk(position)?;
                tally
                    .read(timeline, &chunk)
                    .into_iter()
                    .for_each(|it| tally.add(Finding::Desync(it)));
                shots.absorb_client(player, &chunk);
                if let Some(client) = clients.get_mut(&player) {
                    client.absorb(chunk, server.as_ref(), &mut referee, &mut |it| tally.add(it))?;
                }
            }
            _ => {}
        }
        shots.settle(Some(reached), &ledgers, &mut |finding| tally.add(finding));
    }
    shots.settle(None, &ledgers, &mut |finding| tally.add(finding));
    clients
        .values_mut()
        .filter_map(ClientScan::suspect)
        .for_each(|it| tally.add(Finding::Desync(it)));
    cover(&clients, tally);
    let (census, report) = (&tally.census, &mut tally.report);
    if replay.header().is_of_simulation() && report.coverage.compared > 0 {
        let predicted = clients.values().map(|client| &client.seen.predicted);
        report.unpredicted = Predicted::by_none(predicted, &replay.header().state);
    }
    report.shots = shots.figures();

    let mut players: Vec<_> = clients.keys().chain(ledgers.players.keys()).copied().collect();
    players.retain(|&player| !census.is_hosted(player));
    players.sort_by_key(|player| (player.slot(), player.generation()));
    players.dedup();
    for player in players {
        let (client, ledger) = (clients.get(&player), ledgers.players.get(&player));
        let mut peer =
            client.map_or_else(|| Work::report(Peer::Client(player), None), ClientScan::report);
        if let Some(ledger) = ledger {
            (peer.inputs, peer.queue_wait_ticks) = (ledger.inputs(peer.inputs.sent), ledger.wait());
        }
        let [up, down] = [client.map(|c| c.seen.work.traffic), ledger.map(|l| l.traffic)]
            .map(Option::unwrap_or_default);
        peer.payload_bytes_per_s.up = up.per_second(report.tick_rate, |it| it.sent);
        peer.payload_bytes_per_s.down = down.per_second(report.tick_rate, |it| it.sent);
        peer.packets_dropped =
            up.dropped().into_iter().chain(down.dropped()).reduce(u64::saturating_add);
        report.peers.push(peer);
    }
    Ok(())
}

/// Counts each tick of each player's stay, as compared or not.
fn cover(clients: &BTreeMap<PlayerId, ClientScan<'_>>, tally: &mut Tally<'_>) {
    let (census, report, nothing) = (&tally.census, &mut tally.report, TickSet::default());
    report.coverage.gaps = census.gaps();
    let mut stays = census.stays();
    // A log need have no inputs, and says nothing of the machines that have no log.
    if tally.replay.header().imported {
        let first = *census.steps().start() - 1;
        let all = first.max(Tick(1))..=*census.steps().end();
        let stay = |player: &PlayerId| (*player, stays.get(player).unwrap_or(&all).clone());
        stays = clients.keys().map(stay).collect();
    }
    for (player, stay) in stays.into_iter().filter(|(player, _)| !census.is_hosted(*player)) {
        let is_own = |gap: &&Gap| [Peer::Server, Peer::Client(player)].contains(&gap.peer);
        let gaps = report.coverage.gaps.iter().filter(is_own);
        let gaps = gaps.map(|gap| gap.from..=gap.to).collect();
        let (compared, mispredicted) = clients
            .get(&player)
            .map_or((&nothing, &nothing), |c| (&c.seen.compared, &c.seen.mispredicted));
        // A tick that was mispredicted may have been run again from the right premises.
        let only = |ticks| length(&ticks) - compared.count(ticks);
        report.coverage.compared += compared.count(stay.clone());
        report.coverage.count_the_rest(stay, compared, &gaps, mispredicted.runs().map(only).sum());
        compared.runs().for_each(|ticks| report.compared.insert(ticks));
    }
}
