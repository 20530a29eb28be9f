//! What the logs of one match must agree on: its machines, its players' slots and its ticks.

use anyhow::{Context, bail, ensure};
use retick::Tick;
use retick::internal::schema::{PlayerId, printable};
use retick::replay::Peer;

/// Ticks below 0 are moved up by a power of ten, and at least by this.
const LEAST_SHIFT: i64 = 1000;

#[derive(Default)]
pub(super) struct Roster {
    machines: Vec<Peer>,
    /// The players that inputs are named after.
    players: Vec<(String, u8)>,
    /// What is added to every tick, once the first is known.
    shift: Option<i64>,
}

fn is_client_or_server(peer: Peer) -> bool {
    matches!(peer, Peer::Server | Peer::Client(_))
}

/// `Client 1` and `client_1` are `client1`, and `client` is the first one that is free.
fn parse_peer(name: &str) -> Option<Peer> {
    let plain = name.replace([' ', '_', '-', '#'], "");
    plain.parse().or_else(|_| format!("{plain}0").parse()).ok()
}

impl Roster {
    /// Takes in a machine that its log `called` so. One that is not named as a replay's machines
    /// are is a client if there is a server, and else a peer, with the number `fallback` if that is free.
    pub(super) fn admit(&mut self, called: Option<&str>, fallback: u8) -> anyhow::Result<Peer> {
        let has_server = self.machines.first().copied().is_some_and(is_client_or_server);
        let slot = self.players.iter().find(|(name, _)| Some(&**name) == called).map(|it| it.1);
        let number = called.and_then(|name| name.parse().ok());
        // Among peers, `client` is only the one who is not the host.
        let are_peers = !has_server && !self.machines.is_empty();
        let named =
            called.and_then(parse_peer).filter(|it| !are_peers || !matches!(it, Peer::Client(_)));
        let wanted = match named {
            Some(Peer::Client(player)) => Peer::Client(PlayerId::new(player.slot())),
            Some(peer) => peer,
            None if has_server => Peer::Client(PlayerId::new(slot.or(number).unwrap_or(0))),
            None => Peer::P2p(number.unwrap_or(fallback)),
        };
        if let Some(&first) = self.machines.first()
            && has_server != is_client_or_server(wanted)
        {
            bail!(
                "this machine is {wanted}, but an earlier one was taken for {first}; a match has \
                 either peers, or a server and clients, so give the server's log first or have \
                 each `peer` say `server`, `client0`, `client1` and so on"
            );
        }
        let alike = (0..=u8::MAX).map(|number| match wanted {
            Peer::Server => Peer::Server,
            Peer::Client(_) => Peer::Client(PlayerId::new(number)),
            Peer::P2p(_) => Peer::P2p(number),
            Peer::Spectator(_) => Peer::Spectator(number),
        });
        let free = [wanted].into_iter().chain(alike).find(|peer| !self.machines.contains(peer));
        let peer =
            free.filter(|_| self.machines.len() <= u8::MAX.into()).context(match wanted {
                Peer::Server => {
                    "a match has one server; to compare two runs of it, leave out `peer`"
                }
                _ => "a match may have 256 machines",
            })?;
        Ok(*self.machines.push_mut(peer))
    }

    /// The slots of these players. New ones take theirs in the order of their names, and one that
    /// is called by a small number gets that.
    pub(super) fn slots(&mut self, names: &[&str]) -> anyhow::Result<Vec<u8>> {
        let mut new: Vec<_> = names.iter().filter(|name| self.slot(name).is_none()).collect();
        new.sort_by_key(|name| (name.parse::<u8>().is_err(), name.len(), **name));
        for name in new {
            let mut slots = name.parse().into_iter().chain(0..=u8::MAX);
            let free = slots.find(|slot| self.players.iter().all(|(_, taken)| taken != slot));
            let slot = free.with_context(|| {
                format!("`inputs` may name 256 players, and `{:.40}` is one more", printable(name))
            })?;
            self.players.push(((*name).to_owned(), slot));
        }
        Ok(names.iter().filter_map(|name| self.slot(name)).collect())
    }

    pub(super) fn slot(&self, name: &str) -> Option<u8> {
        self.players.iter().find(|(known, _)| known == name).map(|(_, slot)| *slot)
    }

    /// What a replay adds to a log's ticks, since it has none below 0.
    pub(super) fn shift(&self) -> i64 {
        self.shift.unwrap_or(0)
    }

    /// A replay's number for the `logged` tick.
    pub(super) fn tick(&mut self, logged: i64) -> anyhow::Result<Tick> {
        let shift = *self.shift.get_or_insert_with(|| match logged {
            0.. => 0,
            _ => 10_i64.pow(logged.unsigned_abs().ilog10() + 1).max(LEAST_SHIFT),
        });
        ensure!(
            logged + shift >= 0,
            "the tick {logged} lies far before the first that was read; give first the log that \
             starts earliest"
        );
        let tick = u32::try_from(logged + shift).ok().filter(|&tick| tick < u32::MAX);
        tick.map(Tick)
            .with_context(|| format!("a tick may be {}, and this is {logged}", u32::MAX - 1))
    }
}
