//! Puts a simulated link and clock between a real client and its socket.

use std::time::Duration;

use super::Scenario;
use super::link::{Clock, InFlight, Link};
use crate::math::Rng;

/// The most datagrams that one direction holds back. More are lost.
const MAX_HELD: usize = 8192;

/// The network that a scenario gives its first client.
pub(crate) struct LinkConditioner {
    pub(crate) up: Lane,
    pub(crate) down: Lane,
    clock: Clock,
    described: Vec<(String, String)>,
}

impl LinkConditioner {
    pub(crate) fn new(scenario: &Scenario) -> Self {
        let (plan, seed) = (scenario.stays().swap_remove(0), scenario.seed());
        let lane = |link| Lane { link, in_flight: InFlight::new(), held: 0 };
        Self {
            up: lane(Link::new(&plan.up, seed, &[1])),
            down: lane(Link::new(&plan.down, seed, &[2])),
            clock: Clock::new(plan.drift_percent.unwrap_or(0.0), &mut Rng::new(seed)),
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
pub(crate) struct Lane {
    link: Link,
    in_flight: InFlight<Vec<u8>>,
    held: usize,
}

impl Lane {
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
