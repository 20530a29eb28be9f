//! Finds a step that does not repeat, before any network is involved.

use std::sync::Arc;

use crate::experiment::results::Results;
use crate::prose::brief;
use crate::schema::{Flat, Hints, Path, Schema, SchemaError, Value, printable};
use crate::sim::{
    Command, Commands, Event, InputSeq, Model, Past, PlayerId, Scope, Simulation, Step, Tick,
};

/// Why [`check_determinism`] failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Nondeterminism {
    /// A step gave two results.
    #[error(
        "tick {tick} does not repeat: {} is {}, but {} {}",
        printable(&.path.to_string()), shown(.first), shown(.second), .trial.explanation()
    )]
    #[non_exhaustive]
    Differs {
        /// The step's tick. It is 0 if the start differs.
        tick: Tick,
        /// The first field that differs: one of the state, or `events[N]`.
        path: Path,
        /// What the first run gave, if it had that field.
        first: Option<Box<Value>>,
        /// What the trial gave, if it had that field.
        second: Option<Box<Value>>,
        /// How the step was run again.
        trial: Trial,
    },
    /// One of the game's values cannot be saved or loaded.
    #[error("the game's data cannot be recorded: {0}")]
    Schema(#[from] SchemaError),
}

fn shown(value: &Option<Box<Value>>) -> String {
    brief(&value.as_deref().cloned())
}

/// A way to run a step again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trial {
    /// From a clone of the same state.
    Repeat,
    /// From a state and rules that were saved and loaded.
    Reload,
}

impl Trial {
    const fn explanation(self) -> &'static str {
        match self {
            Self::Repeat => {
                "the second time. The step reads something outside its state, such as a clock, \
                 a global, or the order of a hash map that it builds"
            }
            Self::Reload => {
                "after saving and loading. The step reads something that serde does not keep, \
                 such as a skipped field or the order of a hash map"
            }
        }
    }
}

/// Plays `ticks` ticks, and runs each three times: twice from the same state, and
/// once from a state that was saved and loaded. All must give the same.
///
/// The `players` join on tick 1, and `input` says what each does in a given state.
///
/// # Errors
/// At the first field that differs, or if one of the game's values cannot be saved.
pub fn check_determinism<G: Simulation>(
    game: G,
    players: u8,
    ticks: u32,
    mut input: impl FnMut(&G::State, PlayerId) -> G::Input,
) -> Result<(), Nondeterminism> {
    let model = Model::new(Arc::new(game))?;
    let rules = Schema::of::<G>(&Hints::new())?;
    let loaded: G = rules.restore(&rules.flatten(&*model.game)?)?;
    let mut state = model.game.start();
    let started = |state: &G::State| model.state.flatten(state).map(|state| (state, Vec::new()));
    let mut last = started(&state)?;
    compare(&model, Tick(0), Trial::Repeat, &last, &started(&model.game.start())?)?;
    compare(&model, Tick(0), Trial::Reload, &last, &started(&loaded.start())?)?;

    for tick in (1..=ticks).map(Tick) {
        let players = (0..players).map(PlayerId::new);
        let mut commands = Commands::default();
        commands.joins.extend(players.clone().filter(|_| tick == Tick(1)));
        let command = |player| Command::new(player, InputSeq(tick.0), input(&state, player));
        commands.inputs.extend(players.map(command));
        let run = |game: &G, state: &mut G::State| -> Result<Given, SchemaError> {
            let output = Step::run(game, state, tick, &commands, &Scope::All, &Past::default());
            Ok((model.state.flatten(state)?, model.flatten_events(&output.events)?))
        };

        let (mut copy, mut restored) = (state.clone(), model.state.restore(&last.0)?);
        last = run(&model.game, &mut state)?;
        compare(&model, tick, Trial::Repeat, &last, &run(&model.game, &mut copy)?)?;
        compare(&model, tick, Trial::Reload, &last, &run(&loaded, &mut restored)?)?;
    }
    Ok(())
}

/// A step's state and events.
type Given = (Flat, Vec<Event<Flat>>);

fn compare<G: Simulation>(
    model: &Model<G>,
    tick: Tick,
    trial: Trial,
    first: &Given,
    second: &Given,
) -> Result<(), Nondeterminism> {
    let [first, second] = [first, second].map(|(state, events)| Results(state, events));
    match first.contrast(second, [&model.state, &model.event]) {
        Some((path, values)) => {
            let [first, second] = values.map(|value| value.map(Box::new));
            Err(Nondeterminism::Differs { tick, path, first, second, trial })
        }
        None => Ok(()),
    }
}
