//! Keeps the last second's events, each with the players who may know of it.

use std::collections::VecDeque;

use super::seat::ClientSeat;
use crate::sim::{Event, Networked, Tick, Visibility, visibility};

/// How many events one snapshot carries. Of more, it keeps the latest.
const MAX_EVENTS: usize = 1024;

struct LoggedEvent<E> {
    tick: Tick,
    event: Event<E>,
    /// A bit for each slot.
    audience: [u64; 4],
}

pub(super) struct RecentEvents<G: Networked>(VecDeque<LoggedEvent<G::Event>>);

impl<G: Networked> RecentEvents<G> {
    pub(super) fn new() -> Self {
        Self(VecDeque::new())
    }

    /// Takes the events of the step that gave `state`.
    pub(super) fn add(
        &mut self,
        game: &G,
        state: &G::State,
        tick: Tick,
        events: Vec<Event<G::Event>>,
        seats: &[ClientSeat<G>],
    ) {
        for event in events {
            let mut audience = [0; 4];
            for player in seats.iter().map(|seat| seat.player) {
                let mut named = event.others.iter().chain([&event.id.subject]);
                let may_know = named
                    .all(|&entity| visibility(game, state, player, entity) != Visibility::Hidden)
                    && game.reveals(state, player, &event);
                audience[usize::from(player.slot() / 64)] |=
                    u64::from(may_know) << (player.slot() % 64);
            }
            self.0.push_back(LoggedEvent { tick, event, audience });
        }
    }

    pub(super) fn forget_up_to(&mut self, tick: Tick) {
        while self.0.pop_front_if(|entry| entry.tick <= tick).is_some() {}
    }

    /// The positions of those after `since` that `seat` is to be told.
    pub(super) fn visible_to(&self, seat: &ClientSeat<G>, since: Tick) -> Vec<usize> {
        // What came before the player joined had the slot's last user for its audience.
        let first = self.0.partition_point(|entry| entry.tick <= since.max(seat.admitted));
        let (word, bit) = (usize::from(seat.player.slot() / 64), seat.player.slot() % 64);
        let mut visible_to: Vec<_> =
            (first..self.0.len()).filter(|&at| self.0[at].audience[word] >> bit & 1 == 1).collect();
        visible_to.drain(..visible_to.len().saturating_sub(MAX_EVENTS));
        visible_to
    }

    /// Those at these positions, each with its age on `tick`.
    pub(super) fn aged(&self, positions: &[usize], tick: Tick) -> Vec<(u32, &Event<G::Event>)> {
        positions.iter().map(|&at| (tick.since(self.0[at].tick), &self.0[at].event)).collect()
    }
}
