//! Puts a simulated link and clock between a real client and its socket.

use std::time::Duration;

use super::Scenario;
use super::link::{DriftingClock, InFlight, SimulatedLink};
use crate::math::Rng;

/// The most datagrams that one direction holds back. More are lost.
const MAX_HELD: usize = 8192;

/// The network that a scenario gives its first client.
pub(crate) struct LinkConditioner {
    pub(crate) up: DelayQueue,
    pub(crate) down: DelayQueue,
    clock: DriftingClock,
    described: Vec<(String, String)>,
}

impl LinkConditioner {
    pub(crate) fn new(scenario: &Scenario) -> Self {
        let (plan, seed) = (scenario.client_plans().swap_remove(0), scenario.seed());
        let queue = |link| DelayQueue { link, in_flight: InFlight::default(), held: 0 };
        Self {
            up: queue(SimulatedLink::new(&plan.up, seed, &[1])),
            down: queue(SimulatedLink::new(&plan.down, seed, &[2])),
            clock: DriftingClock::new(plan.drift_percent.unwrap_or(0.0), &mut Rng::new(seed)),
            described: scenario.describe(),
        }
    }

    /// What the client's drifting clock shows at `now`.
    pub(crate) fn local(&self, now: Duration) -> Duration {
        self.clock.local(now)
    }

    /// The network as a replay's header shows it.
    pub(crate) fn describe(&self) -> Vec<(String, String)> {
        self.described.clone()
    }
}

/// One direction of a [`LinkConditioner`].
pub(crate) struct DelayQueue {
    link: SimulatedLink,
    in_flight: InFlight<Vec<u8>>,
    held: usize,
}

impl DelayQueue {
    pub(crate) fn push(&mut self, now: Duration, datagram: &[u8]) {
        for arrival in self.link.arrivals(now).take(MAX_HELD - self.held) {
            self.in_flight.push(arrival, datagram.to_vec());
            self.held += 1;
        }
    }

    /// The next datagram that has come through by `now`.
    pub(crate) fn pop(&mut self, now: Duration) -> Option<Vec<u8>> {
        let (_, datagram) = self.in_flight.pop(now)?;
        self.held -= 1;
        Some(datagram)
    }
}
