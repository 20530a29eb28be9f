//! Carries a replay over to another version of the simulation.

use crate::experiment::error::{VerifyError, misfit};
use crate::experiment::results::Ran;
use crate::experiment::step::Experiment;
use crate::experiment::verifier::{KEPT_SECONDS, rebuild};
use crate::pack::{Keep, Pack};
use crate::record::Code;
use crate::replay::{
    Chunk, Outcome, Peer, Record, RecordSink, Replay, ReplayError, Version, Writer,
};
use crate::schema::SchemaError;

/// What `code` makes of a replay's first state and final commands: those of the server or the first peer.
///
/// Each step goes on from the new result of the last, where a verifier's goes on from the recorded one.
pub(crate) fn carry_over(code: &Code, replay: &Replay) -> Result<Replay, VerifyError> {
    let path = replay.timelines()[0].path();
    let mut finals = Vec::new();
    Keep::ALL.into_iter().fold(Pack::new().share(), Pack::keep).write(replay, &mut finals)?;
    let finals = Replay::from_bytes([(path, finals)])?;
    let timeline = &finals.timelines()[0];
    let mut header = timeline.header().clone();
    let mut game = rebuild(code, timeline, &header)?;
    header.simulation_version = code.version.unwrap_or(header.simulation_version);
    let unwritable = |error| ReplayError::new(path, error);
    let mut writer = Writer::new(Vec::new(), header.clone()).map_err(unwritable)?;

    let mut previous = None::<Version>;
    let mut rewrite = |chunk: Chunk| -> Result<(), SchemaError> {
        for snapshot in &chunk.snapshots {
            game.remember(snapshot.tick, &game.load(&snapshot.state)?);
            writer.record(Record::Snapshot(snapshot.clone()));
        }
        for mut version in chunk.versions.iter().cloned() {
            let parent = previous.as_ref().filter(|parent| Some(parent.id) == version.parent);
            let snapshot = version.snapshot.and_then(|tick| chunk.snapshot(tick));
            // The step before a clip has no start, and stays as it is: it gives the first state.
            if let Some(start) = version.start(&header.state, parent, snapshot) {
                let (tick, mut state) = (version.tick, game.load(&start)?);
                if header.peer == Peer::Server {
                    game.remember(tick - 1, &state);
                    game.forget_before(tick - KEPT_SECONDS * header.tick_rate);
                }
                let ran = Experiment { game: &*game, version: &version, start }.run(&mut state)?;
                version.outcome = Some(match ran {
                    Ran::Gave(state, events) => Outcome::new(state, events, Vec::new()),
                    Ran::Strayed(field, _) => {
                        return Err(SchemaError::at(&field, "no recorded state has such a value"));
                    }
                    Ran::Panicked(message) => {
                        let why = format!("tick {tick} panics: {message}");
                        return Err(SchemaError::new(why));
                    }
                });
            }
            writer.record(Record::Begin(Version { outcome: None, ..version.clone() }));
            if let Some(outcome) = &version.outcome {
                writer.record(Record::Outcome(outcome.clone()));
            }
            previous = Some(version);
        }
        Ok(())
    };
    for chunk in timeline.chunks() {
        rewrite(chunk?).map_err(misfit(timeline))?;
    }
    Ok(Replay::from_bytes([(path, writer.finish().map_err(unwritable)?)])?)
}
