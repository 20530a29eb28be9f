//! What an experiment has shown about a step on which a client and the server differ.

use serde::{Deserialize, Serialize};

use super::Cause;
use super::advice::Party;
use super::cause::{Excuse, StepPair, applied};
use super::prose::listed;
use crate::replay::{Header, Peer};
use crate::sim::{Entity, PlayerId, Tick};

/// How many entities a sentence names.
const MAX_NAMED: usize = 3;

/// Something that the server's step had and the client's had not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Premise {
    /// The entity as the server had it, and simulated.
    Entity(Entity),
    /// Another player's commands.
    Input(PlayerId),
    /// The view time that the server granted.
    View,
    /// The server's states to rewind to, in place of the client's snapshots.
    Past,
    JoinsAndLeaves,
    Messages,
    /// The server's scope as a whole, which also has what comes and goes within the step.
    Everything,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ruling {
    /// With these, and with no fewer, the client's step gives the server's result.
    Explained(Vec<Premise>),
    /// It takes the server's rules.
    Rules,
    /// Nothing does, or the client's own result does not reproduce.
    Unexplained,
}

/// Is asked about each step that begins a correction, or that the files take for a desync.
pub(super) trait Referee {
    /// `None` leaves it to the files.
    fn rule(&mut self, client: &Header, pair: &StepPair<'_>, is_alarm: bool) -> Option<Ruling>;

    /// Whether an earlier finding stands for an unexplained step of `client` too.
    fn has_told_of(&self, _client: Peer, _tick: Tick) -> bool {
        false
    }
}

/// The cause of a correction that `premises` explain.
pub(super) fn excuse(pair: &StepPair<'_>, premises: &[Premise]) -> Excuse {
    let entity = |premise: &Premise| match *premise {
        Premise::Entity(entity) => Some(entity),
        _ => None,
    };
    let (mut stale, mut outside): (Vec<_>, Vec<_>) =
        premises.iter().filter_map(entity).partition(|&entity| pair.client.scope.contains(entity));
    // The world comes with much that is only done on the way, and a shot says more than its owner.
    outside.sort_by_key(|entity| (*entity == Entity::World, !matches!(entity, Entity::Shot(_))));
    stale.sort_by_key(|entity| *entity == Entity::World);
    let players = premises.iter().filter_map(|premise| match *premise {
        Premise::Input(player) => Some(player),
        _ => None,
    });
    let players: Vec<_> = players.collect();
    let new = |cause, evidence| Excuse::new(cause, pair.server.tick, evidence);

    let message =
        pair.server.commands.messages.first().filter(|_| premises.contains(&Premise::Messages));

    let mut excuse = if let Some(message) = message {
        Excuse { with: Some(Party::Message), ..new(Cause::OutsideEvent, applied(message)) }
    } else if let Some(&first) = outside.first() {
        let mut names: Vec<_> = outside.iter().take(MAX_NAMED).map(|&e| pair.name(e)).collect();
        names.dedup();
        let more = outside.len().saturating_sub(MAX_NAMED);
        names.extend((more > 0).then(|| format!("{more} more")));
        let evidence = format!("{} took part, which the client could not foresee", listed(names));
        Excuse { with: Some(Party::of(pair.schema, first)), ..new(Cause::OutsideEvent, evidence) }
    } else if let Some(&entity) = stale.first() {
        pair.as_stale(entity)
    } else if premises.contains(&Premise::Past) {
        let evidence = "it rewound to snapshots that lacked what was hidden, or not yet sent";
        new(Cause::StaleState, evidence.to_owned())
    } else if let Some(player) = players.first() {
        new(Cause::RemoteInput, format!("it could not know player {player}'s input"))
    } else if premises.contains(&Premise::JoinsAndLeaves) {
        let evidence = "a player joined or left".to_owned();
        Excuse { with: Some(Party::JoinOrLeave), ..new(Cause::OutsideEvent, evidence) }
    } else if let (true, Some(view)) = (premises.contains(&Premise::View), pair.as_changed_view()) {
        view
    } else {
        new(Cause::OutsideEvent, "something took part that only the server simulates".to_owned())
    };
    let players = players.into_iter().map(Entity::from).filter(|player| !outside.contains(player));
    excuse.involved = outside.iter().copied().chain(stale).chain(players).collect();
    excuse
}
