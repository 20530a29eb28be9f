//! Finds a step that does not repeat, before any network is involved.

use std::sync::Arc;

use crate::experiment::error::VerifyError;
use crate::experiment::results::Ran;
use crate::experiment::step::Experiment;
use crate::prose;
use crate::record::Code;
use crate::replay::{Header, MatchId, Peer, Version};
use crate::report::{Contrast, Retry};
use crate::schema::SchemaError;
use crate::sim::{Command, Commands, InputSeq, Model, Past, PlayerId, Scope, Simulation, Tick};

/// Plays `ticks` ticks, and runs each twice more from a state that was saved and loaded. All three
/// runs must give the same.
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
) -> Result<(), VerifyError> {
    let model = Model::new(Arc::new(game))?;
    let header = Header::of(&model, MatchId(0), Peer::Server, 1)?;
    let game = &*Code::of::<G>().stepper(&header).map_err(SchemaError::new)?;
    let mut state = model.game.start();
    let mut start = model.state.flatten(&state)?;
    let first = Ran::Gave(start.clone(), Vec::new());
    let again = model.state.flatten(&model.game.start())?;
    let loaded = game.start().map_or(Ok(start.clone()), |state| game.save(&state))?;
    for (other, retry) in [(again, Retry::AtOnce), (loaded, Retry::AfterLoading)] {
        check(Tick(0), first.contrast(&Ran::Gave(other, Vec::new()), game.schemas()), retry)?;
    }

    for tick in (1..=ticks).map(Tick) {
        let players = (0..players).map(PlayerId::new);
        let mut commands = Commands::default();
        commands.joins.extend(players.clone().filter(|_| tick == Tick(1)));
        let command = |player| Command::new(player, InputSeq(tick.0), input(&state, player));
        commands.inputs.extend(players.map(command));
        let (result, output) =
            model.advance(&mut state, &start, tick, &commands, &Scope::All, &Past::default())?;
        let played = Ran::Gave(result.clone(), model.flatten_events(&output.events)?);

        let version = &Version::new(tick, model.flatten_commands(&commands)?);
        let experiment = Experiment { game, version, start: std::mem::replace(&mut start, result) };
        let loaded = experiment.run_loaded()?;
        let lost = played.contrast(&loaded, game.schemas());
        // Loading is blamed only once many runs from the loaded state have agreed.
        let other = match lost {
            Some(_) => experiment.find_other(&loaded)?.map(|(other, _)| other),
            None => Some(experiment.run_loaded()?),
        };
        check(tick, other.and_then(|it| loaded.contrast(&it, game.schemas())), Retry::AtOnce)?;
        check(tick, lost, Retry::AfterLoading)?;
    }
    Ok(())
}

fn check(tick: Tick, contrast: Option<Contrast>, retry: Retry) -> Result<(), VerifyError> {
    let Some(contrast) = contrast else { return Ok(()) };
    let how = prose::of_nondeterminism(&contrast, retry);
    Err(VerifyError::Unrepeatable { tick, path: contrast.0, how })
}
