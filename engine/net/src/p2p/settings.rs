//! Defines the settings of a peer-to-peer match, and who sits where.

use std::hash::Hash;
use std::time::Duration;

use super::MatchError;
use crate::ranges::{INPUT_DELAY, MAX_SPECTATORS, TICK_RATE, TIMEOUT};
use crate::record::check_evidence_seconds;
use crate::replay::{MatchId, Name, Peer};
use crate::setting::BadSetting;

/// What ggrs asks of the address at which a socket finds a machine.
pub(super) trait Address: Clone + Eq + Hash + Send + Sync + 'static {}

impl<T: Clone + Eq + Hash + Send + Sync + 'static> Address for T {}

/// How one machine plays. Only the tick rate must be the same on all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Ticks a second, from 10 to 240. The default is 60.
    pub tick_rate: u32,
    /// The ticks by which the own input is held back, up to 12. Each spares the
    /// others a tick of every rollback. The default is 2.
    pub input_delay: u32,
    /// How many ticks may be predicted before the game waits, from 2 to 44. The default is 20.
    pub max_prediction: u32,
    /// The silence after which a peer is given up, from 1 to 60 seconds. The default is 10.
    pub timeout: Duration,
    /// How many of its last seconds this machine keeps, and sends to the other players when
    /// something has gone wrong: up to 60. With the default of 0 it sends and takes none.
    pub evidence_seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tick_rate: 60,
            input_delay: 2,
            max_prediction: 20,
            timeout: Duration::from_secs(10),
            evidence_seconds: 0,
        }
    }
}

impl Settings {
    // ggrs queues 128 inputs. Twice the delay and twice the prediction may be unacknowledged.
    pub(crate) const MAX_PREDICTION: u32 = 44;

    pub(super) fn validate(&self) -> Result<(), BadSetting> {
        BadSetting::unless_within("tick-rate", self.tick_rate, TICK_RATE)?;
        BadSetting::unless_within("input-delay", self.input_delay, INPUT_DELAY)?;
        BadSetting::unless_within("max-prediction", self.max_prediction, 2..=Self::MAX_PREDICTION)?;
        check_evidence_seconds(self.evidence_seconds)?;
        BadSetting::unless_within("timeout", self.timeout, TIMEOUT)
    }

    /// The settings as a replay's header shows them.
    pub(super) fn describe(&self) -> [(String, String); 2] {
        [("input-delay", self.input_delay), ("max-prediction", self.max_prediction)]
            .map(|(name, value)| (name.to_owned(), value.to_string()))
    }
}

/// Which machine this is, and where the others are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seats<A> {
    pub(super) me: Peer,
    pub(super) players: usize,
    pub(super) others: Vec<(Peer, A)>,
    pub(super) match_id: MatchId,
    pub(super) name: String,
}

impl<A: Eq> Seats<A> {
    /// The player in `slot`, and the addresses of the one to three others, by their slots.
    ///
    /// Player 0's `match_id` becomes that of every replay, so the others need not know it.
    pub fn player(slot: u8, others: impl IntoIterator<Item = A>, match_id: MatchId) -> Self {
        let slots = (0..=u8::MAX).filter(|&other| other != slot);
        let others: Vec<_> = slots.map(Peer::P2p).zip(others).collect();
        let (me, players) = (Peer::P2p(slot), others.len() + 1);
        Self { me, players, others, match_id, name: String::new() }
    }

    /// What the other players and the replays call this one. It is cut to 64 bytes.
    #[must_use]
    pub fn name(self, name: &str) -> Self {
        Self { name: Name::cut(name).to_owned(), ..self }
    }

    /// Adds up to 16 spectators, by their numbers. Only player 0 serves any, and
    /// the match starts when they are there too.
    #[must_use]
    pub fn watched_by(mut self, spectators: impl IntoIterator<Item = A>) -> Self {
        self.others.retain(|(peer, _)| matches!(peer, Peer::P2p(_)));
        self.others.extend((0..=u8::MAX).map(Peer::Spectator).zip(spectators));
        self
    }

    /// The spectator with `number`, of a match of so many `players` whose player 0 is at `host`.
    pub fn spectator(number: u8, players: u8, host: A) -> Self {
        let (me, others) = (Peer::Spectator(number), vec![(Peer::P2p(0), host)]);
        Self { me, players: players.into(), others, match_id: MatchId(0), name: String::new() }
    }

    pub(super) fn validate(&self) -> Result<(), MatchError> {
        BadSetting::unless_within("the number of players", self.players, 2..=4)?;
        if let Peer::P2p(slot) = self.me {
            BadSetting::unless_within("the player", slot.into(), 0..=self.players - 1)?;
        }
        let spectators = self.others.iter().filter(|(peer, _)| peer.player().is_none()).count();
        if spectators > 0 && self.me != Peer::P2p(0) {
            return Err(MatchError::Setting("only player 0 can serve spectators".to_owned()));
        }
        let most = usize::from(MAX_SPECTATORS);
        BadSetting::unless_within("the number of spectators", spectators, 0..=most)?;
        for (position, (peer, address)) in self.others.iter().enumerate() {
            if let Some((first, _)) = self.others[..position].iter().find(|(_, a)| a == address) {
                let problem = format!("{first} and {peer} have the same address");
                return Err(MatchError::Setting(problem));
            }
        }
        Ok(())
    }
}
