//! One run of a step with all that it started from.

use std::collections::BTreeSet;

use crate::replay::{Change, ChangeKind, Header, Peer, Version};
use crate::schema::{Flat, Path, Schema};
use crate::sim::{Command, Commands, Origin, PlayerId, Scope};

/// The first player whose inputs differ. Whether one was guessed makes no difference.
pub(crate) fn other_input([one, other]: [&Commands<Flat>; 2], inputs: &Schema) -> Option<PlayerId> {
    let is_same =
        |(a, b): (&Command<Flat>, &Command<Flat>)| a.player == b.player && a.input == b.input;
    if one.inputs.len() == other.inputs.len() && one.inputs.iter().zip(&other.inputs).all(is_same) {
        return None;
    }
    let mut players = one.inputs.iter().chain(&other.inputs).map(|command| command.player);
    players.find(|&player| match (one.of(player).next(), other.of(player).next()) {
        (Some(a), Some(b)) => !inputs.agree(&a.input, &b.input),
        _ => true,
    })
}

/// A version that has an outcome.
#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) version: Version,
    pub(crate) state: Flat,
    /// What its parent gave, or its snapshot was, if the file has that.
    pub(crate) given: Option<Flat>,
}

impl Run {
    pub(crate) fn new(schema: &Schema, mut version: Version, given: Option<Flat>) -> Option<Self> {
        // A recorder that no longer held a state has recorded its every load.
        let is_undone =
            |change: &Change| given.as_ref().is_some_and(|g| schema.agree(g, &change.state));
        let undone = version.changes.iter().rposition(is_undone);
        version.changes.drain(..undone.map_or(0, |last| last + 1));
        Some(Self { state: version.state()?.clone(), version, given })
    }

    /// What the step began from.
    pub(crate) fn start(&self) -> Option<&Flat> {
        self.version.changes.last().map(|change| &change.state).or(self.given.as_ref())
    }

    pub(crate) fn inputs(&self) -> &[Command<Flat>] {
        &self.version.commands.inputs
    }

    pub(crate) fn input_of(&self, player: PlayerId) -> Option<&Command<Flat>> {
        self.version.commands.of(player).next()
    }

    /// Whether it ran on a guess at `player`'s input.
    pub(crate) fn has_guessed(&self, player: PlayerId) -> bool {
        self.input_of(player).is_some_and(|command| command.origin == Origin::Guessed)
    }

    pub(crate) fn other_input(&self, other: &Self, inputs: &Schema) -> Option<PlayerId> {
        other_input([self, other].map(|run| &run.version.commands), inputs)
    }

    /// The first player whose input is a guess here, and not in `other`.
    pub(crate) fn lone_guess(&self, other: &Self) -> Option<PlayerId> {
        let is_known_there =
            |player| other.input_of(player).is_some_and(|c| c.origin != Origin::Guessed);
        let mut guesses = self.inputs().iter().filter(|command| command.origin == Origin::Guessed);
        guesses.find(|guess| is_known_there(guess.player)).map(|guess| guess.player)
    }

    /// Whether `earlier` ran this tick from the same premises, so that the two can be compared.
    pub(crate) fn repeats(&self, earlier: &Self, header: &Header) -> bool {
        let givens = earlier.given.as_ref().zip(self.given.as_ref());
        // A log may leave out the inputs, and a client's the states that it went back to.
        let is_logged = || !self.inputs().is_empty() && !matches!(header.peer, Peer::Client(_));
        (!header.imported || is_logged())
            && earlier.other_input(self, &header.input).is_none()
            && givens.is_some_and(|(a, b)| header.state.agree(a, b))
    }

    /// Whether nothing can have changed the state before the step without a record of it.
    pub(crate) fn is_start_known(&self, header: &Header) -> bool {
        self.version.is_start_seen || header.is_of_simulation()
    }

    /// The fields that each change before the step altered.
    pub(crate) fn changed(&self, schema: &Schema) -> Vec<(ChangeKind, BTreeSet<Path>)> {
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

/// What one machine made of a tick.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub(crate) header: &'a Header,
    pub(crate) state: &'a Flat,
    /// The run that gave it, unless the machine was given the state.
    pub(crate) run: Option<&'a Run>,
    /// Its other runs of the tick.
    pub(crate) earlier: &'a [Run],
}

impl<'a> Side<'a> {
    pub(crate) fn of(header: &'a Header, run: &'a Run) -> Self {
        Self { run: Some(run), ..Self::given(header, &run.state) }
    }

    /// A state that came of no recorded run.
    pub(crate) fn given(header: &'a Header, state: &'a Flat) -> Self {
        Self { header, state, run: None, earlier: &[] }
    }

    pub(crate) fn peer(&self) -> Peer {
        self.header.peer
    }
}
