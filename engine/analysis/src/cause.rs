//! Why one step gave different results on a client and on the server.
//!
//! Every entity that differs needs an excuse of its own, from the records of that
//! very tick. An excuse that covered everything would hide real bugs. So would a
//! touch with something that both sides had equal, which therefore excuses nothing.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::Cause;
use super::advice::Party;
use super::inputs::carried;
use crate::replay::Version;
use crate::schema::{Flat, Schema, Value, printable};
use crate::sim::{Command, Entity, Envelope, InputSeq, Origin, PlayerId, Scope, Tick, Touch};

/// A cause, the tick on which it struck, and what the records show.
#[derive(Clone, Debug)]
pub(super) struct Excuse {
    pub(super) cause: Cause,
    pub(super) tick: Tick,
    pub(super) evidence: String,
    pub(super) with: Option<Party>,
    pub(super) involved: Vec<Entity>,
}

impl Excuse {
    pub(super) fn new(cause: Cause, tick: Tick, evidence: String) -> Self {
        Self { cause, tick, evidence, with: None, involved: Vec::new() }
    }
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
    Some(Excuse::new(cause, server.tick, evidence))
}

/// The evidence that a step was given `message`.
pub(super) fn applied(message: &Envelope) -> String {
    let whose =
        message.sender().map_or("its own".to_owned(), |player| format!("player {player}'s"));
    format!("the server applied {whose} message `{}`", printable(message.kind()))
}

/// One tick as a client predicted it and as the server ran it.
pub(super) struct StepPair<'a> {
    pub(super) schema: &'a Schema,
    pub(super) events: &'a Schema,
    pub(super) me: PlayerId,
    pub(super) client: &'a Version,
    pub(super) server: &'a Version,
    /// The server's steps after the client's snapshot and before this one.
    pub(super) unseen: &'a [&'a Version],
    /// What the server began with, and the client.
    pub(super) starts: [&'a Flat; 2],
    /// The predicted entities in which those differ.
    pub(super) stale: Vec<Entity>,
    pub(super) have_equal_rules: bool,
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
    pub(super) fn have_equal_commands(
        me: PlayerId,
        client: &'a Version,
        server: &'a Version,
    ) -> bool {
        let key = |command: &'a Command<Flat>| (command.seq, command.origin, &command.input);
        client.commands.of(me).map(key).eq(server.commands.of(me).map(key))
    }

    /// Whether the client simulated all that the server did, from its whole start and with all its
    /// commands. Only then do the files prove that different results are a bug.
    pub(super) fn has_equal_premises(&self) -> bool {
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

    /// The excuse for the entities that differ, or those of them that have none.
    pub(super) fn excuse(&self, differing: &[Entity]) -> Result<Excuse, Vec<Entity>> {
        let stale = self.stale.first().map(|&entity| self.as_stale(entity));
        // Any entity may read the world, and only a change of it need be reported.
        let is_all_stale =
            self.stale.contains(&Entity::World) || differing.iter().all(|e| self.stale.contains(e));
        if let Some(stale) = stale.clone().filter(|_| is_all_stale) {
            return Ok(stale);
        }
        let ties = self.ties(differing);
        let excuses: Vec<_> =
            differing.iter().map(|&entity| self.excuse_for(entity, &ties)).collect();
        // Scores and such follow from what entities do, and games need not say how.
        let has_any = stale.is_some() || excuses.iter().any(Option::is_some);
        let unexcused = differing.iter().zip(&excuses).filter(|(_, excuse)| excuse.is_none());
        let unexcused = unexcused.map(|(&entity, _)| entity);
        let unexcused: Vec<_> = unexcused.filter(|&e| !(has_any && e == Entity::World)).collect();
        match stale.or_else(|| excuses.into_iter().flatten().min_by_key(|excuse| excuse.cause)) {
            Some(excuse) if unexcused.is_empty() => Ok(excuse),
            _ => Err(unexcused),
        }
    }

    /// Whether the client could not know what `entity` would do on this tick.
    pub(super) fn is_unforeseen(&self, entity: Entity) -> bool {
        !self.client.scope.contains(entity)
            || self.stale.contains(&entity)
            || entity.owner().is_some_and(|owner| owner != self.me && self.is_misguessed(owner))
    }

    pub(super) fn as_stale(&self, entity: Entity) -> Excuse {
        let (name, base) =
            (self.schema.entity_name(entity), self.client.snapshot.unwrap_or_default());
        let evidence =
            format!("it took {name} from the snapshot of tick {base}, and that had changed since");
        Excuse {
            with: Some(Party::of(self.schema, entity)),
            involved: vec![entity],
            ..Excuse::new(Cause::StaleState, self.server.tick, evidence)
        }
    }

    /// The excuse, if the server tested this player's shots against another moment than they saw.
    pub(super) fn as_changed_view(&self) -> Option<Excuse> {
        let [drawn, granted] = [self.client, self.server].map(|v| v.commands.view_of(self.me));
        let drawn = drawn.filter(|_| drawn != granted)?;
        let tested = granted.map_or("the present".to_owned(), |view| format!("tick {view}"));
        let evidence =
            format!("the server tested shots against {tested}, but the screen showed tick {drawn}");
        Some(Excuse::new(Cause::ViewChanged, self.server.tick, evidence))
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

    pub(super) fn name(&self, entity: Entity) -> String {
        match entity {
            Entity::Shot(shot) => format!("player {}'s shot", shot.owner()),
            _ => self.schema.entity_name(entity),
        }
    }

    fn excuse_for(&self, entity: Entity, ties: &[Tie<'_>]) -> Option<Excuse> {
        let (group, outside) = self.group_of(entity, ties);
        let server = &self.server.commands;
        let excuse = |cause, with, evidence| {
            Some(Excuse { with, ..Excuse::new(cause, self.server.tick, evidence) })
        };

        let owners: BTreeSet<_> = group.iter().filter_map(|member| member.owner()).collect();
        let members = group.iter().copied().chain(owners.iter().map(|&owner| owner.into()));
        if let Some(stale) = { members }.find(|member| self.stale.contains(member)) {
            return Some(self.as_stale(stale));
        }
        if let Some(player) =
            owners.iter().find(|&&player| player != self.me && self.is_misguessed(player))
        {
            return excuse(
                Cause::RemoteInput,
                None,
                format!("it guessed player {player}'s input wrong"),
            );
        }
        let is_shot =
            |entity: &Entity| matches!(entity, Entity::Shot(shot) if shot.owner() == self.me);
        if let Some(view) = self.as_changed_view().filter(|_| group.iter().any(is_shot)) {
            return Some(view);
        }
        if let Some((inside, outside, event)) = outside {
            let event = match event.map(|what| self.events.value(what)) {
                Some(Value::Variant(name, _)) => format!(" ({:.40})", printable(&name)),
                _ => String::new(),
            };
            let (one, other) = (self.name(inside), self.name(outside));
            let evidence = format!("{one} met {other}{event}, which the client could not foresee");
            let met = excuse(Cause::OutsideEvent, Some(Party::of(self.schema, outside)), evidence);
            return met.map(|met| Excuse { involved: vec![outside], ..met });
        }
        // The server's own command may do anything, and a player's is taken to concern that player.
        let concerns = |message: &&Envelope| {
            message
                .sender()
                .is_none_or(|sender| owners.contains(&sender) || group.contains(&Entity::World))
        };
        if let Some(message) = server.messages.iter().find(concerns) {
            return excuse(Cause::OutsideEvent, Some(Party::Message), applied(message));
        }
        let comings = server.joins.iter().map(|player| (player, "joined"));
        let mut comings = comings.chain(server.leaves.iter().map(|player| (player, "left")));
        let (player, did) =
            comings.find(|(p, _)| owners.contains(p) || group.contains(&Entity::World))?;
        excuse(Cause::OutsideEvent, Some(Party::JoinOrLeave), format!("player {player} {did}"))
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
