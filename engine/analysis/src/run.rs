//! One run of a step with all that it started from, and what differing starts prove.

use std::collections::BTreeSet;

use super::DesyncKind;
use super::author::Lead;
use super::compare::{Located, fields_among};
use crate::replay::{Change, ChangeKind, Header, Peer, Version};
use crate::schema::{Flat, Path, Schema};
use crate::sim::{Command, Origin, PlayerId, Scope};

/// A version that has an outcome.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) version: Version,
    pub(super) state: Flat,
    /// What its parent gave, or its snapshot was, if the file has that.
    pub(super) given: Option<Flat>,
}

impl Run {
    pub(super) fn new(schema: &Schema, mut version: Version, given: Option<Flat>) -> Option<Self> {
        // A recorder that no longer held a state has recorded its every load.
        let is_undone =
            |change: &Change| given.as_ref().is_some_and(|g| schema.agree(g, &change.state));
        let undone = version.changes.iter().rposition(is_undone);
        version.changes.drain(..undone.map_or(0, |last| last + 1));
        Some(Self { state: version.state()?.clone(), version, given })
    }

    /// What the step began from.
    pub(super) fn start(&self) -> Option<&Flat> {
        self.version.changes.last().map(|change| &change.state).or(self.given.as_ref())
    }

    pub(super) fn inputs(&self) -> &[Command<Flat>] {
        &self.version.commands.inputs
    }

    pub(super) fn input_of(&self, player: PlayerId) -> Option<&Command<Flat>> {
        self.version.commands.of(player).next()
    }

    /// Whether it ran on a guess at `player`'s input.
    pub(super) fn has_guessed(&self, player: PlayerId) -> bool {
        self.input_of(player).is_some_and(|command| command.origin == Origin::Guessed)
    }

    /// The first player whose inputs differ. Whether one was guessed makes no difference.
    pub(super) fn other_input(&self, other: &Self, inputs: &Schema) -> Option<PlayerId> {
        let is_same =
            |(a, b): (&Command<Flat>, &Command<Flat>)| a.player == b.player && a.input == b.input;
        if self.inputs().len() == other.inputs().len()
            && self.inputs().iter().zip(other.inputs()).all(is_same)
        {
            return None;
        }
        let mut players = self.inputs().iter().chain(other.inputs()).map(|command| command.player);
        players.find(|&player| match (self.input_of(player), other.input_of(player)) {
            (Some(a), Some(b)) => !inputs.agree(&a.input, &b.input),
            _ => true,
        })
    }

    /// The first player whose input is a guess here, and not in `other`.
    pub(super) fn lone_guess(&self, other: &Self) -> Option<PlayerId> {
        let is_known_there =
            |player| other.input_of(player).is_some_and(|c| c.origin != Origin::Guessed);
        let mut guesses = self.inputs().iter().filter(|command| command.origin == Origin::Guessed);
        guesses.find(|guess| is_known_there(guess.player)).map(|guess| guess.player)
    }

    /// Whether `earlier` ran this tick from the same premises, so that the two can be compared.
    pub(super) fn repeats(&self, earlier: &Self, header: &Header) -> bool {
        let givens = earlier.given.as_ref().zip(self.given.as_ref());
        // A log does not show what its game restored, or all that a step was given.
        !header.imported
            && earlier.other_input(self, &header.input).is_none()
            && givens.is_some_and(|(a, b)| header.state.agree(a, b))
    }

    /// Whether nothing can have changed the state before the step without a record of it.
    pub(super) fn is_start_known(&self, header: &Header) -> bool {
        self.version.is_start_seen || header.is_of_simulation()
    }

    /// The fields that each change before the step altered.
    pub(super) fn changed(&self, schema: &Schema) -> Vec<(ChangeKind, BTreeSet<Path>)> {
        let mut before = self.given.as_ref();
        let mut all = Vec::new();
        for Change { kind, state, .. } in &self.version.changes {
            let mut paths = BTreeSet::new();
            if let Some(before) = before.replace(state) {
                schema.spots([before, state], &Scope::All, &mut |spot| {
                    _ = paths.insert(spot.path.clone())
                });
            }
            all.push((*kind, paths));
        }
        all
    }
}

/// A change outside a step, or a bad load, that made two starts differ.
pub(super) struct Culprit {
    pub(super) kind: DesyncKind,
    pub(super) machines: Vec<Peer>,
    /// Those in which the starts differ because of it, with their values before the step.
    pub(super) fields: Vec<Located>,
    pub(super) lead: Option<Lead>,
}

/// What made the starts of these runs differ, if the records show that it was not an earlier step.
pub(super) fn culprit(schema: &Schema, runs: &[(Peer, &Run)]) -> Option<Culprit> {
    if runs.iter().all(|(_, run)| run.version.changes.is_empty()) {
        return None;
    }
    let differing = |state: fn(&Run) -> Option<&Flat>| {
        let states = runs.iter().map(|&(peer, run)| Some((peer, state(run)?.clone(), Scope::All)));
        Some(fields_among(schema, &states.collect::<Option<Vec<_>>>()?, &|_| true))
    };
    // What differed already says nothing of the change.
    let standing: BTreeSet<_> =
        differing(|run| run.given.as_ref())?.into_iter().map(|f| f.field.path).collect();
    let mut fields = differing(Run::start)?;
    fields.retain(|located| !standing.contains(&located.field.path));
    let groups: BTreeSet<_> = fields.iter().map(|located| &located.field.path).collect();

    let (mut kind, mut machines, mut lead) = (None, Vec::new(), None);
    for &(peer, run) in runs {
        // A list's item may have other positions on the two machines, or be missing on one.
        let is_concerned = |path: &Path| {
            groups.contains(path)
                || groups.iter().any(|g| path.starts_with(g) || g.starts_with(path))
        };
        let mut changes = run.changed(schema).into_iter().zip(&run.version.changes);
        if let Some(((own, _), change)) =
            changes.rfind(|((_, paths), _)| paths.iter().any(is_concerned))
        {
            if *kind.get_or_insert(own) == own {
                lead = lead.or_else(|| Lead::of_change(change, &fields));
            }
            machines.push(peer);
        }
    }
    machines.dedup();
    let kind = DesyncKind::of_change(kind?);
    lead.iter().for_each(|lead| lead.rank(&mut fields));
    Some(Culprit { kind, machines, fields, lead })
}
