//! What an experiment has shown about a step on which a client and the server differ.

use super::prediction::{StepPair, applied};
use crate::replay::{Header, Peer};
use crate::report::{Misprediction, Premise, Reason, Ruling};
use crate::sim::{Entity, Tick};

/// How many entities a sentence names.
const MAX_NAMED: usize = 3;

/// Is asked about each step that begins a correction, or that the files take for a desync.
pub(crate) trait Referee {
    /// `None` leaves it to the files.
    fn rule(&mut self, client: &Header, pair: &StepPair<'_>, is_alarm: bool) -> Option<Ruling>;

    /// Whether an earlier finding stands for an unexplained step of `client` too.
    fn has_told_of(&self, _client: Peer, _tick: Tick) -> bool {
        false
    }
}

/// The cause of a correction that `premises` explain.
pub(crate) fn explained_by(pair: &StepPair<'_>, premises: &[Premise]) -> Misprediction {
    let (mut stale, mut outside): (Vec<_>, Vec<_>) = premises
        .iter()
        .filter_map(Premise::entity)
        .partition(|&entity| pair.client.scope.contains(entity));
    // The world comes with much that is only done on the way, and a shot says more than its owner.
    outside.sort_by_key(|entity| (*entity == Entity::World, !matches!(entity, Entity::Shot(_))));
    stale.sort_by_key(|entity| *entity == Entity::World);
    let players = premises.iter().filter_map(|premise| match *premise {
        Premise::Input(player) => Some(player),
        _ => None,
    });
    let players: Vec<_> = players.collect();
    let new = |reason| Misprediction::new(pair.server.tick, reason);

    let message =
        pair.server.commands.messages.first().filter(|_| premises.contains(&Premise::Messages));

    let mut wrong = if let Some(message) = message {
        new(applied(message))
    } else if let Some(&first) = outside.first() {
        let mut names: Vec<_> = outside.iter().take(MAX_NAMED).map(|&e| pair.name(e)).collect();
        names.dedup();
        new(Reason::TookPart(names, outside.len().saturating_sub(MAX_NAMED)))
            .involving(pair.schema, first)
    } else if let Some(&entity) = stale.first() {
        pair.as_stale(entity)
    } else if premises.contains(&Premise::Past) {
        new(Reason::PartialPast)
    } else if let Some(&player) = players.first() {
        new(Reason::UnknownInput(player))
    } else if premises.contains(&Premise::JoinsAndLeaves) {
        new(Reason::JoinOrLeave)
    } else {
        let view = pair.as_changed_view().filter(|_| premises.contains(&Premise::View));
        view.unwrap_or_else(|| new(Reason::OnlyOnServer))
    };
    let players = players.into_iter().map(Entity::from).filter(|player| !outside.contains(player));
    wrong.involved = outside.iter().copied().chain(stale).chain(players).collect();
    wrong
}
