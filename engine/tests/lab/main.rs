//! The lab and the netcode, played with the example game.

#[path = "../games/flat_walker_bot.rs"]
mod bot;
#[path = "../games/flat_walker.rs"]
mod game;
mod hitscan;
mod inputs;
mod life_cycle;
mod matches;
mod scenarios;

use game::{Keys, Walker, World, Yard};
use retick::internal::analysis::{self, Cause, PeerReport, Report};
use retick::internal::replay::{Chunk, Peer, Replay, Version};
use retick::lab::{Lab, Scenario};
use retick::math::Fx;
use retick::sim::Pilot;
use retick::{PlayerId, Tick};

const FIRST: PlayerId = PlayerId::new(0);

fn yard() -> Yard {
    Yard { half_width: Fx::from_int(15) }
}

/// Options as in a file, with `;` for a new line.
fn scenario(options: &str) -> Scenario {
    options.replace(';', "\n").parse().unwrap()
}

/// A match that has been played, has no desync, and verifies on every machine.
struct Played {
    replay: Replay,
    report: Report,
}

impl Played {
    fn by_bots(options: &str) -> Self {
        Self::on(yard(), options, walking)
    }

    fn on<P: Pilot<Yard>>(
        yard: Yard,
        options: &str,
        pilots: impl FnMut(&Yard, PlayerId) -> P,
    ) -> Self {
        let replay = Lab::new(yard, &scenario(options), pilots).record().unwrap();
        let report = analysis::explain(&replay).unwrap();
        assert_eq!(report.desync, None, "{options}");
        assert_eq!(report.causes.of(Cause::Unknown), 0, "{options}");
        let corrections = report.peers.iter().map(|peer| peer.corrections.unwrap());
        assert_eq!(report.causes.total(), corrections.sum::<u64>(), "{options}");
        for timeline in replay.timelines() {
            let verified = analysis::verify::<Yard>(timeline).unwrap();
            assert_eq!((verified.mismatch, verified.skipped), (None, 0), "{options}");
        }
        Self { replay, report }
    }

    fn first(&self) -> &PeerReport {
        &self.report.peers[0]
    }

    fn all<T>(&self, peer: Peer, records: fn(Chunk) -> Vec<T>) -> Vec<T> {
        let chunks = self.replay.timeline(peer).unwrap().chunks();
        chunks.flat_map(|chunk| records(chunk.unwrap())).collect()
    }

    fn server_steps(&self) -> Vec<Version> {
        self.all(Peer::Server, |chunk| chunk.versions)
    }

    fn world(&self, tick: u32) -> World {
        let server = analysis::Track::new(&self.replay.timelines()[0]);
        self.replay.header().state.restore(&server.state(Tick(tick)).unwrap().unwrap()).unwrap()
    }

    fn walker(&self, tick: u32, player: PlayerId) -> Walker {
        *self.world(tick).walker(player).unwrap()
    }

    /// The mean depth of the first player's queue over some seconds.
    fn depth(&self, seconds: std::ops::Range<u32>) -> f64 {
        let queues = self.all(Peer::Server, |chunk| chunk.queues);
        let queues = queues.iter().filter(|queues| seconds.contains(&(queues.tick.0 / 60)));
        let depths: Vec<_> = queues.map(|queues| f64::from(queues.players[0].depth)).collect();
        depths.iter().sum::<f64>() / depths.len() as f64
    }
}

/// A pilot that needs only the number of its input, counted from 1.
fn script(keys: impl Fn(u32) -> Keys) -> impl Pilot<Yard> {
    let mut number = 0;
    move |_: &Yard, _: &retick::sim::Frame<Yard>| {
        number += 1;
        keys(number)
    }
}

fn walking(_: &Yard, me: PlayerId) -> impl Pilot<Yard> + use<> {
    bot::bot(me, me.to_bits().into())
}
