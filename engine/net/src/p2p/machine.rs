//! Serves ggrs's requests for a [`Simulation`].

use std::sync::Arc;

use ggrs::{GgrsRequest, InputStatus};

use super::MatchError;
use super::input::{GgrsConfig, InputPacker, PackedInput};
use crate::begun_step::BegunStep;
use crate::record::ggrs::input_of;
use crate::record::tick_of;
use crate::record::{CheckTime, Finality, Input, Journal};
use crate::replay::{Millis, Peer, RecordSink};
use crate::schema::{Flat, SchemaError};
use crate::sim::{Command, Commands, Event, Model, Past, Scope, Simulation, Tamper, Tick};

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
    /// The same, flattened.
    pub(super) flat: Flat,
    journal: Journal,
    pub(super) finality: Finality,
    /// By slot, the tick on which the player left, on the way to the present state.
    left: Vec<Option<Tick>>,
    pub(super) tampers: Vec<Tamper>,
    packer: InputPacker<G>,
    has_started: bool,
}

impl<G: Simulation> Machine<G> {
    pub(super) fn new(game: Arc<G>) -> Result<Self, SchemaError> {
        let model = Model::new(game)?;
        let state = model.game.start();
        Ok(Self {
            flat: model.state.flatten(&state)?,
            packer: InputPacker::new(&model)?,
            model,
            state,
            journal: Journal::new(Peer::P2p(0)),
            finality: Finality::default(),
            left: Vec::new(),
            tampers: Vec::new(),
            has_started: false,
        })
    }

    /// The tick of the present state.
    pub(super) fn tick(&self) -> Tick {
        self.journal.tick()
    }

    /// Every request is served, and no rollback can reach the ticks up to `last`.
    pub(super) fn confirm(
        &mut self,
        last: Tick,
        at: Millis,
        round_trip: Option<Millis>,
        recorder: &mut dyn RecordSink,
    ) {
        self.finality.confirm(last, CheckTime { tick: self.tick(), at, round_trip }, recorder);
    }

    /// The players whose leaves are confirmed, and when they left.
    pub(super) fn leavers(&self) -> impl Iterator<Item = (u8, Tick)> {
        let left = (0..=u8::MAX).zip(&self.left).filter_map(|(slot, tick)| Some((slot, (*tick)?)));
        left.filter(|&(_, tick)| tick <= self.finality.confirmed())
    }

    pub(super) fn pack(&self, input: &G::Input) -> Result<PackedInput, MatchError> {
        self.packer.pack(&self.model, input)
    }

    pub(super) fn serve(
        &mut self,
        request: GgrsRequest<GgrsConfig<G>>,
        recorder: &mut dyn RecordSink,
    ) -> Result<Served<G::Event>, SchemaError> {
        if !std::mem::replace(&mut self.has_started, true) {
            self.journal.start(Tick(0), self.flat.clone(), recorder);
        }
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let is_compared = tick_of(frame).0.is_multiple_of(CHECKSUM_INTERVAL);
                let checksum =
                    is_compared.then(|| self.model.state.hash(&self.flat).to_bits().into());
                cell.save(frame, Some(self.state.clone()), checksum);
                Ok(Served::Saved)
            }
            GgrsRequest::LoadGameState { cell, frame } => {
                let (tick, schema) = (tick_of(frame), &self.model.state);
                self.state = cell.load().expect("every save has a state");
                self.left.iter_mut().for_each(|left| *left = left.filter(|&left| left <= tick));
                self.finality.rolled_back(self.journal.tick().since(tick));
                self.journal.jump(tick);
                // A `Clone` that is written by hand may lose something.
                self.flat = schema.flatten(&self.state)?;
                self.journal.loaded(schema, self.flat.clone(), Vec::new(), recorder);
                Ok(Served::Loaded(tick))
            }
            GgrsRequest::AdvanceFrame { inputs } => self.step(&inputs, recorder),
        }
    }

    fn step(
        &mut self,
        inputs: &[(PackedInput, InputStatus)],
        recorder: &mut dyn RecordSink,
    ) -> Result<Served<G::Event>, SchemaError> {
        let (tick, mut typed) = (self.journal.tick() + 1, Vec::with_capacity(inputs.len()));
        self.left.resize(inputs.len(), None);
        let inputs = inputs.iter().zip(&mut self.left).map(|((packed, status), left)| {
            let (flat, input) = self.packer.unpack(&self.model, typed.len(), tick, packed).unzip();
            typed.push(input);
            let flat = flat.filter(|_| left.is_none());
            let input = flat.map_or(Input::Absent, |flat| input_of(flat, *status));
            if input == Input::Absent {
                left.get_or_insert(tick);
            }
            input
        });
        let recorded = self.finality.commands(tick, inputs);
        // A right guess is never run again, so the step must not be able to tell it from the truth.
        let as_made = |command: &Command<Flat>| {
            let input = typed[usize::from(command.player.slot())].take()?;
            Some(Command::new(command.player, command.seq, input))
        };
        let commands = Commands {
            leaves: recorded.leaves.clone(),
            joins: recorded.joins.clone(),
            inputs: recorded.inputs.iter().filter_map(as_made).collect(),
            ..Commands::default()
        };
        self.finality.note(tick, self.journal.next_id(), &recorded, recorder);
        self.journal.begin(recorded, recorder);

        let (model, start, past) = (&self.model, &self.flat, Past::default());
        let step = BegunStep { model, start, commands: &commands, scope: &Scope::All, past: &past };
        let (flat, output) =
            step.run(&mut self.state, &mut self.tampers, &mut self.journal, recorder)?;
        self.flat = flat;
        Ok(Served::Stepped(tick, output.events))
    }
}
