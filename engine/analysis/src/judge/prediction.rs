//! Why one step gave different results on a client and on the server.
//!
//! Every entity that differs needs a reason of its own, from the records of that
//! very tick. A reason that covered everything would hide real bugs. So would a
//! touch with something that both sides had equal, which therefore explains nothing.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::replay::Version;
use crate::report::{InputFate, Misprediction, Reason};
use crate::schema::{Flat, Schema, Value};
use crate::sim::{Command, Entity, Envelope, InputSeq, Origin, PlayerId, Scope, Touch};

/// How the server departed from one input a tick, if it did. `before` is the last that it had used.
pub(crate) fn own_anomaly(
    me: PlayerId,
    server: &Version,
    before: Option<InputSeq>,
) -> Option<Misprediction> {
    let commands: Vec<_> = server.commands.of(me).collect();
    let awaited = before.map(InputSeq::next);
    let carried = |command| InputFate::of(command).carried();
    let reason = match (&commands[..], commands.iter().find(|it| it.origin == Origin::Lost)) {
        (_, Some(lost)) => Reason::NeverArrived(lost.seq),
        ([], _) => Reason::NoneApplied(awaited),
        ([first, ..], _) if before.is_some_and(|seq| first.seq.since(seq) > carried(*first)) => {
            Reason::QueueFull(awaited)
        }
        ([first, .., last], _) => Reason::Batched([first.seq, last.seq]),
        ([only], _) => match only.origin {
            Origin::Late => Reason::Repeated(only.seq.next()),
            Origin::Merged { .. } => Reason::Merged(only.seq),
            _ => return None,
        },
    };
    Some(Misprediction::new(server.tick, reason))
}

pub(crate) fn applied(message: &Envelope) -> Reason {
    Reason::Message { sender: message.sender(), kind: message.kind().to_owned() }
}

/// One tick as a client predicted it and as the server ran it.
pub(crate) struct StepPair<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) events: &'a Schema,
    pub(crate) me: PlayerId,
    pub(crate) client: &'a Version,
    pub(crate) server: &'a Version,
    /// The server's steps after the client's snapshot and before this one.
    pub(crate) unseen: &'a [&'a Version],
    /// What the server began with, and the client.
    pub(crate) starts: [&'a Flat; 2],
    /// The predicted entities in which those differ.
    pub(crate) stale: Vec<Entity>,
    pub(crate) have_equal_rules: bool,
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
    /// Whether the server applied just the input of `me` that the client did.
    pub(crate) fn have_equal_commands(
        me: PlayerId,
        client: &'a Version,
        server: &'a Version,
    ) -> bool {
        let key = |command: &'a Command<Flat>| (command.seq, command.origin, &command.input);
        client.commands.of(me).map(key).eq(server.commands.of(me).map(key))
    }

    /// Whether the client simulated all that the server did, from its whole start and with all its
    /// commands. Only then do the files prove that different results are a bug.
    pub(crate) fn has_equal_premises(&self) -> bool {
        let key = |command: &'a Command<Flat>| {
            (command.player, command.seq, command.origin, command.view, &command.input)
        };
        let (client, server) = (&self.client.commands, &self.server.commands);
        self.client.scope == Scope::All
            && self.schema.agree(self.starts[0], self.starts[1])
            && client.inputs.iter().map(key).eq(server.inputs.iter().map(key))
            && (&client.joins, &client.leaves) == (&server.joins, &server.leaves)
            && (&client.idle, &client.messages) == (&server.idle, &server.messages)
    }

    /// The reason for the entities that differ, or those of them that have none.
    pub(crate) fn explain(&self, differing: &[Entity]) -> Result<Misprediction, Vec<Entity>> {
        let stale = self.stale.first().map(|&entity| self.as_stale(entity));
        // Any entity may read the world, and only a change of it need be reported.
        let is_all_stale =
            self.stale.contains(&Entity::World) || differing.iter().all(|e| self.stale.contains(e));
        if let Some(stale) = stale.clone().filter(|_| is_all_stale) {
            return Ok(stale);
        }
        let ties = self.ties(differing);
        let reasons: Vec<_> =
            differing.iter().map(|&entity| self.reason_for(entity, &ties)).collect();
        // Scores and such follow from what entities do, and games need not say how.
        let has_any = stale.is_some() || reasons.iter().any(Option::is_some);
        let unexplained = differing.iter().zip(&reasons).filter(|(_, wrong)| wrong.is_none());
        let unexplained = unexplained.map(|(&entity, _)| entity);
        let unexplained: Vec<_> =
            unexplained.filter(|&e| !(has_any && e == Entity::World)).collect();
        match stale
            .or_else(|| reasons.into_iter().flatten().min_by_key(|wrong| wrong.reason.cause()))
        {
            Some(wrong) if unexplained.is_empty() => Ok(wrong),
            _ => Err(unexplained),
        }
    }

    /// Whether the client could not know what `entity` would do on this tick.
    pub(crate) fn is_unforeseen(&self, entity: Entity) -> bool {
        !self.client.scope.contains(entity)
            || self.stale.contains(&entity)
            || entity.owner().is_some_and(|owner| owner != self.me && self.is_misguessed(owner))
    }

    pub(crate) fn as_stale(&self, entity: Entity) -> Misprediction {
        let reason = Reason::Stale(
            self.schema.entity_name(entity),
            self.client.snapshot.unwrap_or_default(),
        );
        Misprediction::new(self.server.tick, reason).involving(self.schema, entity)
    }

    /// The reason, if the server tested this player's shots against another moment than they saw.
    pub(crate) fn as_changed_view(&self) -> Option<Misprediction> {
        let [drawn, granted] = [self.client, self.server].map(|v| v.commands.view_of(self.me));
        let drawn = drawn.filter(|_| drawn != granted)?;
        Some(Misprediction::new(self.server.tick, Reason::OtherView { drawn, granted }))
    }

    fn ties(&self, differing: &[Entity]) -> Vec<Tie<'a>> {
        let [server_start, start] = self.starts;
        let existing: BTreeSet<_> =
            self.schema.entities(start).into_iter().map(|(entity, _)| entity).collect();
        // These are wrong on the client at some moment of the step.
        let unequal = LazyCell::new(|| {
            let states = [Some(server_start), self.server.state()].into_iter().flatten();
            states
                .flat_map(|truth| self.schema.differing(truth, start, &Scope::All))
                .collect::<BTreeSet<_>>()
        });
        let is_innocent = |entity: Entity| match entity {
            _ if self.client.scope.contains(entity) => false,
            // Under other rules, a touch that every step makes would hide what they do.
            Entity::World => !self.have_equal_rules || !unequal.contains(&entity),
            _ => existing.contains(&entity) && !unequal.contains(&entity),
        };
        // A tie on one side alone shows that the client left something out, however equal that was.
        let [on_server, on_client] =
            [self.server, self.client].map(|version| ties(version).collect::<Vec<_>>());
        let is_on = |side: &[Tie<'_>], (one, other, _): &Tie<'_>| {
            side.iter().any(|tie| (tie.0, tie.1) == (*one, *other))
        };
        let is_idle = |tie: &&Tie<'_>| {
            is_on(&on_client, tie)
                && is_on(&on_server, tie)
                && (is_innocent(tie.0) || is_innocent(tie.1))
        };
        let mut found: Vec<_> =
            on_server.iter().chain(&on_client).filter(|tie| !is_idle(tie)).copied().collect();

        // The client's world is its snapshot's, so it misses every change since.
        if !self.client.scope.contains(Entity::World) {
            let earlier = self.unseen.iter().flat_map(|version| ties(version));
            let earlier =
                earlier.filter(|(one, other, _)| *one == Entity::World || *other == Entity::World);
            found.extend(earlier.filter(|_| !is_innocent(Entity::World)));
        }
        // A shot that is fired on this tick depends on all that its owner does.
        for &entity in differing.iter().filter(|entity| !existing.contains(entity)) {
            found.extend(entity.owner().map(|owner| (entity, owner.into(), None)));
        }
        found
    }

    pub(crate) fn name(&self, entity: Entity) -> String {
        match entity {
            Entity::Shot(shot) => format!("player {}'s shot", shot.owner()),
            _ => self.schema.entity_name(entity),
        }
    }

    fn reason_for(&self, entity: Entity, ties: &[Tie<'_>]) -> Option<Misprediction> {
        let (group, outside) = self.group_of(entity, ties);
        let server = &self.server.commands;
        let wrong = |reason| Misprediction::new(self.server.tick, reason);

        let owners: BTreeSet<_> = group.iter().filter_map(|member| member.owner()).collect();
        let members = group.iter().copied().chain(owners.iter().map(|&owner| owner.into()));
        if let Some(stale) = { members }.find(|member| self.stale.contains(member)) {
            return Some(self.as_stale(stale));
        }
        if let Some(player) =
            owners.iter().find(|&&player| player != self.me && self.is_misguessed(player))
        {
            return Some(wrong(Reason::WrongGuess(*player)));
        }
        let is_shot =
            |entity: &Entity| matches!(entity, Entity::Shot(shot) if shot.owner() == self.me);
        if let Some(view) = self.as_changed_view().filter(|_| group.iter().any(is_shot)) {
            return Some(view);
        }
        if let Some((inside, outside, event)) = outside {
            let event = match event.map(|what| self.events.value(what)) {
                Some(Value::Variant(name, _)) => Some(name),
                _ => None,
            };
            let names = [inside, outside].map(|entity| self.name(entity));
            return Some(wrong(Reason::Met { names, event }).involving(self.schema, outside));
        }
        // The server's own command may do anything, and a player's is taken to concern that player.
        let concerns = |message: &&Envelope| {
            message
                .sender()
                .is_none_or(|sender| owners.contains(&sender) || group.contains(&Entity::World))
        };
        if let Some(message) = server.messages.iter().find(concerns) {
            return Some(wrong(applied(message)));
        }
        let is_concerned = |it: &&PlayerId| owners.contains(it) || group.contains(&Entity::World);
        let joined = server.joins.iter().find(is_concerned).copied().map(Reason::Joined);
        joined.or(server.leaves.iter().find(is_concerned).copied().map(Reason::Left)).map(wrong)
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
