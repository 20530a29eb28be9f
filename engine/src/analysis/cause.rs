//! Why one step gave different results on a client and on the server.
//!
//! Every entity that differs needs an excuse of its own, from the records of that
//! very tick. An excuse that covered everything would hide real bugs.

use std::collections::BTreeSet;

use super::Cause;
use super::inputs::carried;
use crate::replay::Version;
use crate::schema::{Flat, Schema};
use crate::sim::{Command, Entity, InputSeq, Origin, PlayerId, Tick, Touch};

/// A cause, the tick on which it struck, and what the records show.
#[derive(Clone, Debug)]
pub(super) struct Excuse {
    pub(super) cause: Cause,
    pub(super) tick: Tick,
    pub(super) evidence: String,
}

/// How the server departed from one input a tick, if it did. `before` is the last that it had used.
pub(super) fn own_anomaly(
    me: PlayerId,
    server: &Version,
    before: Option<InputSeq>,
) -> Option<Excuse> {
    let commands: Vec<_> = server.commands.of(me).collect();
    let awaited = before.map_or("the next input".to_owned(), |seq| format!("input {}", seq.next()));
    let is_lost = |command: &&&Command<Flat>| command.origin == Origin::Lost;
    let (cause, evidence) = match (&commands[..], commands.iter().find(is_lost)) {
        (_, Some(lost)) => (
            Cause::InputLost,
            format!("input {} never arrived, so the server repeated the one before", lost.seq),
        ),
        ([], _) => {
            (Cause::InputLate, format!("{awaited} had not arrived, so the server applied none"))
        }
        ([first, ..], _) if before.is_some_and(|seq| first.seq.since(seq) > carried(first)) => {
            (Cause::InputLost, format!("the queue was full, so the server dropped {awaited}"))
        }
        ([first, .., last], _) => (
            Cause::InputBatched,
            format!("the server applied inputs {} to {} at once", first.seq, last.seq),
        ),
        ([only], _) => match only.origin {
            Origin::Late => (
                Cause::InputLate,
                format!(
                    "input {} had not arrived, so the server repeated the one before",
                    only.seq.next()
                ),
            ),
            Origin::Merged { .. } => (
                Cause::InputMerged,
                format!(
                    "the queue was long, so the server merged input {} with the one before",
                    only.seq
                ),
            ),
            _ => return None,
        },
    };
    Some(Excuse { cause, tick: server.tick, evidence })
}

/// One tick as a client predicted it and as the server ran it, from equal starts.
pub(super) struct StepPair<'a> {
    pub(super) schema: &'a Schema,
    pub(super) events: &'a Schema,
    pub(super) me: PlayerId,
    pub(super) client: &'a Version,
    pub(super) server: &'a Version,
    /// The server's steps after the client's snapshot and before this one.
    pub(super) unseen: &'a [&'a Version],
    /// The entities that the client began with.
    pub(super) start: &'a Flat,
}

/// Two entities that affected each other, and the event that says so, if it is one.
type Tie<'a> = (Entity, Entity, Option<&'a Flat>);

fn ties(version: &Version) -> impl Iterator<Item = Tie<'_>> {
    version.outcome.iter().flat_map(|outcome| {
        let events = outcome.events.iter().flat_map(|event| {
            event.others.iter().map(|&other| (event.id.subject, other, Some(&event.what)))
        });
        events.chain(outcome.touches.iter().map(|&Touch(one, other)| (one, other, None)))
    })
}

impl<'a> StepPair<'a> {
    /// Whether the server applied just the input that the client did.
    pub(super) fn has_equal_own_commands(&self) -> bool {
        let key = |command: &'a Command<Flat>| (command.seq, command.origin, &command.input);
        self.client.commands.of(self.me).map(key).eq(self.server.commands.of(self.me).map(key))
    }

    /// The excuse for the entities that differ, or those of them that have none.
    pub(super) fn excuse(&self, differing: &[Entity]) -> Result<Excuse, Vec<Entity>> {
        let ties = self.ties(differing);
        let excuses: Vec<_> =
            differing.iter().map(|&entity| self.excuse_for(entity, &ties)).collect();
        // Scores and such follow from what entities do, and games need not say how.
        let has_any = excuses.iter().any(Option::is_some);
        let unexcused = differing.iter().zip(&excuses).filter(|(_, excuse)| excuse.is_none());
        let unexcused = unexcused.map(|(&entity, _)| entity);
        let unexcused: Vec<_> = unexcused.filter(|&e| !(has_any && e == Entity::World)).collect();
        match excuses.into_iter().flatten().min_by_key(|(cause, _)| *cause) {
            Some((cause, evidence)) if unexcused.is_empty() => {
                Ok(Excuse { cause, tick: self.server.tick, evidence })
            }
            _ => Err(unexcused),
        }
    }

    fn ties(&self, differing: &[Entity]) -> Vec<Tie<'a>> {
        let mut found: Vec<_> = ties(self.server).chain(ties(self.client)).collect();
        // The client's world is its snapshot's, so it misses every change since.
        if !self.client.scope.contains(Entity::World) {
            let earlier = self.unseen.iter().flat_map(|version| ties(version));
            found.extend(
                earlier.filter(|(one, other, _)| *one == Entity::World || *other == Entity::World),
            );
        }
        // A shot that is fired on this tick depends on all that its owner does.
        let existing = self.schema.entities(self.start);
        for &entity in differing.iter().filter(|&&e| existing.iter().all(|(old, _)| *old != e)) {
            found.extend(entity.owner().map(|owner| (entity, owner.into(), None)));
        }
        found
    }

    fn excuse_for(&self, entity: Entity, ties: &[Tie<'_>]) -> Option<(Cause, String)> {
        let (group, outside) = self.group_of(entity, ties);
        let name = |entity| self.schema.entity_name(entity);
        let (client, server) = (&self.client.commands, &self.server.commands);

        let owners: BTreeSet<_> = group.iter().filter_map(|member| member.owner()).collect();
        if let Some(player) =
            owners.iter().find(|&&player| player != self.me && self.is_misguessed(player))
        {
            return Some((
                Cause::RemoteInput,
                format!("the guess at player {player}'s input was wrong"),
            ));
        }
        let is_shot =
            |entity: &Entity| matches!(entity, Entity::Shot(shot) if shot.owner() == self.me);
        let (drawn, granted) = (client.view_of(self.me), server.view_of(self.me));
        if let (Some(drawn), true) = (drawn, drawn != granted && group.iter().any(is_shot)) {
            let tested = granted.map_or("the present".to_owned(), |view| format!("tick {view}"));
            let evidence = format!(
                "the server tested shots against {tested}, but the screen showed tick {drawn}"
            );
            return Some((Cause::ViewChanged, evidence));
        }
        if let Some((inside, outside, event)) = outside {
            let (inside, outside) = (name(inside), name(outside));
            let event = event.map_or(String::new(), |what| {
                format!(" in {:.120}", self.events.value(what).to_string())
            });
            return Some((
                Cause::OutsideEvent,
                format!("{inside} met {outside}, which is not predicted,{event}")
                    .trim_end_matches(',')
                    .to_owned(),
            ));
        }
        let comings = server.joins.iter().map(|player| (player, "joined"));
        let mut comings = comings.chain(server.leaves.iter().map(|player| (player, "left")));
        let (player, did) =
            comings.find(|(p, _)| owners.contains(p) || group.contains(&Entity::World))?;
        Some((Cause::OutsideEvent, format!("player {player} {did}")))
    }

    /// The predicted entities that `entity` is tied to, directly or through
    /// others, and the nearest tie from them to an unpredicted one.
    fn group_of<'t>(&self, entity: Entity, ties: &[Tie<'t>]) -> (Vec<Entity>, Option<Tie<'t>>) {
        let (mut group, mut outside, mut next) = (vec![entity], None, 0);
        while let Some(&member) = group.get(next) {
            next += 1;
            for &(one, other, event) in ties {
                let tied = if one == member {
                    other
                } else if other == member {
                    one
                } else {
                    continue;
                };
                if !self.client.scope.contains(tied) {
                    outside.get_or_insert((member, tied, event));
                } else if !group.contains(&tied) {
                    group.push(tied);
                }
            }
        }
        (group, outside)
    }

    fn is_misguessed(&self, player: PlayerId) -> bool {
        let inputs =
            |version: &'a Version| version.commands.of(player).map(|command| &command.input);
        // A guess has no number, so it cannot fire even where it has the right keys.
        let fired = |state: &Flat| {
            let shots = self.server.commands.of(player).filter_map(Command::shot);
            let entities = self.schema.entities(state);
            shots.into_iter().any(|shot| entities.iter().any(|(e, _)| *e == shot.into()))
        };
        !inputs(self.client).eq(inputs(self.server)) || self.server.state().is_some_and(fired)
    }
}
