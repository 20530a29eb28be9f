//! The ways of many inputs from one client to the server.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::Index;
use crate::replay::{Peer, ReplayError};
use crate::report::InputFate;
use crate::sim::{InputSeq, Tick};

/// One input's way to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flight {
    /// Its number.
    pub seq: InputSeq,
    /// The tick that the client predicted it on.
    pub meant_for: Tick,
    /// The tick that applied it, or passed over it.
    pub ended: Tick,
    /// [`InputFate::Repeated`] if the server had to wait for it.
    pub fate: InputFate,
}

impl Index {
    /// The inputs of `client` that the server dealt with during `ticks`.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn flights(
        &self,
        client: Peer,
        ticks: RangeInclusive<Tick>,
    ) -> Result<Vec<Flight>, ReplayError> {
        let (Peer::Client(player), Some(server), Some(client)) =
            (client, self.track(Peer::Server), self.track(client))
        else {
            return Ok(Vec::new());
        };
        let mut commands = BTreeMap::new();
        for chunk in server.steps(ticks.clone())?.iter().rev() {
            for version in chunk.versions.iter().filter(|version| ticks.contains(&version.tick)) {
                let own = version.commands.of(player).map(|c| (c.seq, InputFate::of(c)));
                commands.insert(version.tick, own.collect::<Vec<_>>());
            }
        }
        let meant = BTreeMap::from_iter(client.samples(ticks)?);

        let (mut flights, mut applied, mut awaited) = (Vec::new(), None::<InputSeq>, None);
        for (&ended, commands) in &commands {
            for &(last, fate) in commands {
                let first = applied.replace(last).map_or(last, InputSeq::next);
                if fate == InputFate::Repeated {
                    awaited = Some(last.next());
                } else if first <= last {
                    flights.extend(meant.range(first..=last).map(|(&seq, &meant_for)| {
                        let fate = match fate {
                            _ if last.since(seq) >= fate.carried() => InputFate::Lost,
                            InputFate::Applied if awaited == Some(seq) => InputFate::Repeated,
                            _ => fate,
                        };
                        Flight { seq, meant_for, ended, fate }
                    }));
                }
            }
        }
        Ok(flights)
    }
}
