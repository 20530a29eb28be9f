//! Puts a simulated link and clock between a real client and its socket.

use std::time::Duration;

use super::Scenario;
use super::link::{DriftingClock, InFlight, SimulatedLink};

/// The most datagrams that one direction holds back. More are lost.
const MAX_HELD: usize = 8192;

/// The network that a scenario gives its first client.
pub(crate) struct LinkConditioner {
    pub(crate) up: DelayQueue,
    pub(crate) down: DelayQueue,
    pub(crate) clock: DriftingClock,
    /// The network as a replay's header shows it.
    pub(crate) described: Vec<(String, String)>,
}

impl LinkConditioner {
    /// Without a scenario, it passes each datagram on at once.
    pub(crate) fn new(scenario: Option<&Scenario>) -> Self {
        let (plan, seed) = scenario.map_or_else(Default::default, |scenario| {
            (scenario.client_plans().swap_remove(0), scenario.seed())
        });
        let queue = |link| DelayQueue { link, in_flight: InFlight::default() };
        Self {
            up: queue(SimulatedLink::new(&plan.up, seed, &[1])),
            down: queue(SimulatedLink::new(&plan.down, seed, &[2])),
            clock: DriftingClock::new(&plan, seed, 0),
            described: scenario.map(Scenario::describe).unwrap_or_default(),
        }
    }
}

/// One direction of a [`LinkConditioner`].
pub(crate) struct DelayQueue {
    link: SimulatedLink,
    in_flight: InFlight<Vec<u8>>,
}

impl DelayQueue {
    pub(crate) fn push(&mut self, now: Duration, datagram: &[u8]) {
        for arrival in self.link.arrivals(now).take(MAX_HELD - self.in_flight.items.len()) {
            self.in_flight.push(arrival, datagram.to_vec());
        }
    }

    /// The next datagram that has come through by `now`.
    pub(crate) fn pop(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.in_flight.pop(now).map(|(_, datagram)| datagram)
    }
}
