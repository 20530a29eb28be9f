//! What became of each player's inputs by the server's records, and what predicting cost its machine.

use std::collections::BTreeMap;

use crate::index::arrivals::Arrivals;
use crate::replay::{Check, Chunk, Header, Peer, Queue, Traffic};
use crate::report::{Bandwidth, InputFate, Inputs, PeerReport, Wait, mean};
use crate::sim::{Command, InputSeq, PlayerId, Tick};

/// No queue is deeper, so older arrivals need not be remembered.
const MAX_WAITING: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Unknown at the start of a clip, and after a hole in the recording.
    pub(crate) applied: Option<InputSeq>,
    lost: u64,
    repeated: u64,
    merged: u64,
    arrivals: Arrivals,
    /// How many inputs waited so many ticks.
    waits: BTreeMap<u32, u64>,
    pub(crate) traffic: Counts,
    /// The last tick on which the player was seated.
    pub(crate) last_tick: Tick,
}

impl Ledger {
    fn arrive(&mut self, tick: Tick, queue: &Queue) {
        self.arrivals.add(tick, queue);
        self.arrivals.forget(None, MAX_WAITING);
        self.last_tick = tick;
    }

    fn apply<I>(&mut self, tick: Tick, command: &Command<I>) {
        let brought = InputFate::of(command).carried();
        let used = self.applied.map_or(brought, |applied| command.seq.since(applied));
        self.applied = Some(command.seq);
        self.lost += u64::from(used.saturating_sub(brought));
        self.repeated += u64::from(brought == 0);
        self.merged += u64::from(brought == 2);
        for seq in (0..brought).map(|back| InputSeq(command.seq.0.saturating_sub(back))) {
            if let Some(arrived) = self.arrivals.of(seq) {
                *self.waits.entry(tick.since(arrived).saturating_add(1)).or_default() += 1;
            }
        }
        self.arrivals.forget(Some(command.seq), MAX_WAITING);
    }

    pub(crate) fn inputs(&self, sent: Option<u64>) -> Inputs {
        let [lost, repeated, merged] = [self.lost, self.repeated, self.merged].map(Some);
        Inputs { sent, lost, repeated, merged }
    }

    pub(crate) fn wait(&self) -> Wait {
        let count: u64 = self.waits.values().sum();
        let sum = self.waits.iter().map(|(&wait, &n)| u64::from(wait).saturating_mul(n));
        let mut so_far = 0;
        let p99 = self.waits.iter().find(|&(_, n)| {
            so_far += n;
            so_far * 100 >= count * 99
        });
        Wait {
            mean: mean(sum.fold(0, u64::saturating_add), count),
            p99: p99.map(|(&wait, _)| wait),
            max: self.waits.keys().next_back().copied(),
        }
    }
}

/// Every player's ledger.
#[derive(Debug, Default)]
pub(crate) struct Ledgers {
    pub(crate) players: BTreeMap<PlayerId, Ledger>,
    last_tick: Option<Tick>,
}

impl Ledgers {
    /// Takes the server's chunks in order.
    pub(crate) fn absorb(&mut self, header: &Header, chunk: &Chunk) {
        // A recorder numbers inputs by their ticks, so those of an absence would count as lost.
        let before_first = header.is_of_simulation().then_some(InputSeq(0));
        let mut queues = chunk.queues.iter().peekable();
        for version in &chunk.versions {
            let tick = version.tick;
            if self.last_tick.replace(tick).is_some_and(|last| last + 1 != tick) {
                self.players
                    .values_mut()
                    .for_each(|l| (l.applied, l.arrivals.newest) = (None, None));
            }
            for &player in &version.commands.joins {
                let ledger = self.players.entry(player).or_default();
                (ledger.applied, ledger.arrivals.newest) = (before_first, Some(InputSeq(0)));
            }
            while let Some(queues) = queues.next_if(|queues| queues.tick <= tick) {
                for queue in &queues.players {
                    self.players.entry(queue.player).or_default().arrive(queues.tick, queue);
                }
            }
            for command in &version.commands.inputs {
                self.players.entry(command.player).or_default().apply(tick, command);
            }
        }
        for traffic in &chunk.traffic {
            self.players.entry(traffic.player).or_default().traffic.add(*traffic);
        }
    }
}

/// The first and the last of one end's counts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts(Option<[Traffic; 2]>);

impl Counts {
    pub(crate) fn add(&mut self, traffic: Traffic) {
        self.0.get_or_insert([traffic; 2])[1] = traffic;
    }

    pub(crate) fn per_second(&self, tick_rate: u32, count: fn(Traffic) -> u64) -> Option<u64> {
        let [first, last] = self.0?;
        let bytes = count(last).saturating_sub(count(first)).saturating_mul(tick_rate.into());
        bytes.checked_div(last.tick.since(first.tick).into())
    }

    pub(crate) fn dropped(&self) -> Option<u64> {
        self.0.map(|[_, last]| last.malformed.saturating_add(last.stale))
    }
}

/// What predicting has cost one client or peer.
#[derive(Default)]
pub(crate) struct Work {
    pub(crate) steps: u64,
    pub(crate) sent: u64,
    pub(crate) traffic: Counts,
    pub(crate) deepest: u32,
    pub(crate) corrections: u64,
    rollbacks: u64,
}

impl Work {
    /// A log's rollbacks are counted apart, since it may not show what they corrected.
    pub(crate) fn add_correction(&mut self, header: &Header, check: &Check) {
        self.corrections += 1;
        self.add_rollback(if header.imported { 0 } else { check.resimulated });
    }

    pub(crate) fn add_rollback(&mut self, depth: u32) {
        self.rollbacks += u64::from(depth > 0);
        self.deepest = self.deepest.max(depth);
    }

    /// The `work` of a machine is unknown if its file is missing, or is a shared copy.
    pub(crate) fn report(name: Peer, work: Option<&Self>) -> PeerReport {
        PeerReport {
            name,
            corrections: work.map(|work| work.corrections),
            rollbacks: work.map(|work| work.rollbacks),
            deepest_rollback: work.map(|work| work.deepest),
            steps: work.map(|work| work.steps),
            inputs: Inputs::default(),
            queue_wait_ticks: Wait::default(),
            input_lag_ticks: None,
            payload_bytes_per_s: Bandwidth::default(),
            packets_dropped: None,
        }
    }
}
