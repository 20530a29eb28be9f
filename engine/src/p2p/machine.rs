//! Serves ggrs's requests for a [`Simulation`].

use std::sync::Arc;

use ggrs::{GgrsRequest, InputStatus};

use super::P2pError;
use super::input::{Packed, Packer, Types};
use super::journal::{Journal, tick_of};
use crate::replay::{Outcome, Record, Recorder};
use crate::schema::{Flat, SchemaError};
use crate::sim::{Command, Commands, Event, Model, Simulation, Step, Tamper, Tick};

/// Peers compare the checksums of one state in so many.
pub(super) const CHECKSUM_INTERVAL: u32 = 16;

/// What serving a request did.
pub(super) enum Served<E> {
    Saved,
    Loaded(Tick),
    Stepped(Tick, Vec<Event<E>>),
}

/// One machine's game, its present state, and the journal of how it got there.
pub(super) struct Machine<G: Simulation> {
    pub(super) model: Model<G>,
    pub(super) state: G::State,
    /// What the last step gave.
    pub(super) flat: Flat,
    pub(super) journal: Journal,
    pub(super) tampers: Vec<Tamper>,
    packer: Packer<G>,
    has_started: bool,
}

impl<G: Simulation> Machine<G> {
    pub(super) fn new(game: Arc<G>) -> Result<Self, SchemaError> {
        let model = Model::new(game)?;
        let state = model.game.start();
        let (flat, packer) = (model.state.flatten(&state)?, Packer::new(&model)?);
        let (journal, tampers) = Default::default();
        Ok(Self { model, state, flat, journal, tampers, packer, has_started: false })
    }

    pub(super) fn pack(&self, input: &G::Input) -> Result<Packed, P2pError> {
        self.packer.pack(&self.model, input)
    }

    pub(super) fn serve(
        &mut self,
        request: GgrsRequest<Types<G>>,
        recorder: &mut dyn Recorder,
    ) -> Result<Served<G::Event>, SchemaError> {
        if !std::mem::replace(&mut self.has_started, true) {
            Journal::start(self.flat.clone(), recorder);
        }
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let is_compared = tick_of(frame).0.is_multiple_of(CHECKSUM_INTERVAL);
                let checksum = is_compared.then(|| self.flat.hash().to_bits().into());
                cell.save(frame, Some(self.state.clone()), checksum);
                Ok(Served::Saved)
            }
            GgrsRequest::LoadGameState { cell, frame } => {
                self.state = cell.load().expect("every save has a state");
                self.journal.load(tick_of(frame));
                Ok(Served::Loaded(tick_of(frame)))
            }
            GgrsRequest::AdvanceFrame { inputs } => self.step(&inputs, recorder),
        }
    }

    fn step(
        &mut self,
        inputs: &[(Packed, InputStatus)],
        recorder: &mut dyn Recorder,
    ) -> Result<Served<G::Event>, SchemaError> {
        let (tick, mut typed) = (self.journal.tick() + 1, Vec::with_capacity(inputs.len()));
        let recorded = self.journal.commands(inputs.iter().map(|(packed, status)| {
            let (flat, input) =
                self.packer.unpack(&self.model, (typed.len(), tick), packed).unzip();
            typed.push(input);
            (flat, *status)
        }));
        // A right guess is never run again, so the step must not be able to tell it from the truth.
        let as_made = |command: &Command<Flat>| {
            let input = typed[usize::from(command.player.slot())].take()?;
            Some(Command::new(command.player, command.seq, input))
        };
        let commands = Commands {
            leaves: recorded.leaves.clone(),
            joins: recorded.joins.clone(),
            inputs: recorded.inputs.iter().filter_map(as_made).collect(),
            idle: Vec::new(),
        };
        self.journal.begin(recorded, recorder);

        let (model, state) = (&self.model, &mut self.state);
        let output = Step::alone(&*model.game, state, tick, &commands);
        self.flat = model.state.flatten(state)?;
        if let Some(changed) =
            Tamper::apply_all(&mut self.tampers, &model.state, tick, &mut self.flat)
        {
            *state = changed;
        }
        let (state, events) = (self.flat.clone(), model.flatten_events(&output.events)?);
        recorder.record(Record::Outcome(Outcome { state, events, touches: output.touches }));
        Ok(Served::Stepped(tick, output.events))
    }
}
