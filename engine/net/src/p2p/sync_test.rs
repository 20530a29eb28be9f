//! Rollbacks without a network.

use std::sync::Arc;

use ggrs::{SessionBuilder, SyncTestSession};

use super::MatchError;
use super::input::GgrsConfig;
use super::machine::{Machine, Served};
use crate::replay::{Header, MatchId, Millis, Peer, RecordSink};
use crate::schema::{Flat, SchemaError};
use crate::setting::BadSetting;
use crate::sim::{Past, Simulation, Tick};

/// ggrs's sync test: every tick rolls back and runs the last few again, and each
/// must give what it gave before. Where one does not, the error names the field.
pub struct SyncTest<G: Simulation> {
    ggrs: SyncTestSession<GgrsConfig<G>>,
    machine: Machine<G>,
    /// The first results of the ticks that may still be run again.
    results: Past<Flat>,
}

impl<G: Simulation> SyncTest<G> {
    /// A test of 1 to 64 `players` that rolls back by `distance` ticks, from 1 to 64.
    ///
    /// # Errors
    /// If a number is out of its range, or one of the game's types cannot be described.
    pub fn new(game: impl Into<Arc<G>>, players: u8, distance: u32) -> Result<Self, MatchError> {
        BadSetting::unless_within("the number of players", players, 1..=64)?;
        BadSetting::unless_within("the distance", distance, 1..=64)?;
        let ggrs = SessionBuilder::new()
            .with_num_players(players.into())?
            .with_max_prediction_window(distance as usize + 1)
            .with_check_distance(distance as usize)
            .start_synctest_session()?;
        Ok(Self { ggrs, machine: Machine::new(game.into())?, results: Past::default() })
    }

    /// The header for a recording of the test, as `peer0`.
    ///
    /// # Errors
    /// If the game's rules cannot be described.
    pub fn header(&self, tick_rate: u32) -> Result<Header, SchemaError> {
        Header::of(&self.machine.model, MatchId(0), Peer::P2p(0), tick_rate)
    }

    /// Rolls back, and then advances the game with one input for each player, by slot.
    ///
    /// # Errors
    /// If a step does not repeat, the number of inputs is wrong, or a value cannot be recorded.
    pub fn tick(
        &mut self,
        inputs: &[G::Input],
        recorder: &mut dyn RecordSink,
    ) -> Result<(), MatchError> {
        let players = self.ggrs.num_players();
        BadSetting::unless_within("the number of inputs", inputs.len(), players..=players)?;
        for (handle, input) in inputs.iter().enumerate() {
            self.ggrs.add_local_input(handle, self.machine.pack(input)?)?;
        }
        let mut failure = None;
        for request in self.ggrs.advance_frame()? {
            if let Served::Stepped(tick, _) = self.machine.serve(request, recorder)? {
                failure = failure.or_else(|| self.compare(tick));
            }
        }
        // After a failure everything is final, so that the replay shows it.
        let open = if failure.is_some() { 0 } else { self.ggrs.check_distance() as u32 };
        let confirmed = self.machine.tick() - open;
        self.machine.confirm(confirmed, Millis(0), None, recorder);
        self.results.forget_before(confirmed + 1);
        failure.map_or(Ok(()), Err)
    }

    fn compare(&mut self, tick: Tick) -> Option<MatchError> {
        let Machine { model, flat, .. } = &self.machine;
        let Some(first) = self.results.get(tick) else {
            self.results.insert(tick, flat.clone());
            return None;
        };
        let field = (first != flat).then(|| model.state.diff(first, flat))?.into_iter().next()?;
        Some(MatchError::Unrepeatable { tick, field: Box::new(field) })
    }

    /// The present state.
    pub fn state(&self) -> &G::State {
        &self.machine.state
    }

    /// The tick of that state.
    pub fn current_tick(&self) -> Tick {
        self.machine.tick()
    }
}
