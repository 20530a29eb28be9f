//! Carries a replay over to another version of the simulation.

use super::VerifyError;
use super::verifier::{KEPT_SECONDS, rebuild};
use crate::replay::{
    Chunk, Mode, Outcome, Pack, Peer, Record, Recorder, Replay, ReplayError, Version, Writer,
};
use crate::schema::SchemaError;
use crate::sim::{Origin, Past, Simulation};

/// What `G` makes of a replay's first state and final commands: those of the server or the first peer.
pub(super) fn rerun<G: Simulation>(replay: &Replay) -> Result<Replay, VerifyError> {
    let path = replay.timelines()[0].path();
    let mut finals = Vec::new();
    Pack::new().share().write(replay, &mut finals)?;
    let finals = Replay::from_bytes([(path, finals)])?;
    let timeline = &finals.timelines()[0];
    let (model, mut header) = (rebuild::<G>(timeline)?, timeline.header().clone());
    header.simulation_version = G::VERSION;
    let unwritable = |error| ReplayError::new(path, error);
    let mut writer = Writer::new(Vec::new(), header.clone()).map_err(unwritable)?;

    let (mut past, mut previous) = (Past::default(), None::<Version>);
    let mut carry_over = |chunk: Chunk| -> Result<(), SchemaError> {
        for snapshot in &chunk.snapshots {
            past.insert(snapshot.tick, model.state.restore(&snapshot.state)?);
            writer.record(Record::Snapshot(snapshot.clone()));
        }
        for mut version in chunk.versions.iter().cloned() {
            let parent = previous.as_ref().filter(|parent| Some(parent.id) == version.parent);
            let snapshot = version.snapshot.and_then(|tick| chunk.snapshot(tick));
            // The step before a clip has no start, and stays as it is: it gives the first state.
            if let Some(start) = version.start(&model.state, parent, snapshot) {
                let (tick, mut state) = (version.tick, model.state.restore::<G::State>(&start)?);
                if header.peer == Peer::Server {
                    past.insert(tick - 1, state.clone());
                    past.forget_before(tick - KEPT_SECONDS * header.tick_rate);
                }
                let mut commands = version.commands.try_map(|input| model.input.restore(input))?;
                if header.mode() == Mode::P2p {
                    commands.inputs.iter_mut().for_each(|command| command.origin = Origin::Player);
                }
                let (state, output) =
                    model.advance(&mut state, &start, tick, &commands, &version.scope, &past)?;
                let events = model.flatten_events(&output.events)?;
                version.outcome = Some(Outcome { state, events, touches: Vec::new() });
            }
            writer.record(Record::Begin(Version { outcome: None, ..version.clone() }));
            version
                .outcome
                .iter()
                .for_each(|result| writer.record(Record::Outcome(result.clone())));
            previous = Some(version);
        }
        Ok(())
    };
    for chunk in timeline.chunks() {
        let misfit = |error| timeline.unusable(format!("it does not fit this game: {error}"));
        carry_over(chunk?).map_err(misfit)?;
    }
    Ok(Replay::from_bytes([(path, writer.finish().map_err(unwritable)?)])?)
}
