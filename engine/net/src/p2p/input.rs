//! Packs any game's input into the fixed size that ggrs needs.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::MatchError;
use crate::replay::Peer;
use crate::schema::{Flat, SchemaError};
use crate::sim::{Model, Simulation, Tick};

/// How many bytes an input may take. The unused ones cost nothing: ggrs compresses runs.
const CAPACITY: usize = 64;

/// The types with which ggrs runs `G`.
pub(super) struct GgrsConfig<G>(PhantomData<fn() -> G>);

impl<G: Simulation> ggrs::Config for GgrsConfig<G> {
    type Input = PackedInput;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = G::State;
    type Address = Peer;
}

/// What one player does on one tick. The default, which ggrs guesses at first, is the game's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct PackedInput {
    kind: InputKind,
    /// The input's words. Serde stops at arrays of 32.
    bytes: [[u8; 32]; CAPACITY / 32],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum InputKind {
    #[default]
    Idle,
    Act,
    /// A leave is an input, so that every peer applies it on the same tick.
    Leave,
}

impl PackedInput {
    pub(super) fn leave() -> Self {
        Self { kind: InputKind::Leave, ..Self::default() }
    }
}

/// Packs and unpacks one game's inputs.
pub(super) struct InputPacker<G: Simulation> {
    idle: Flat,
    /// By slot and tick, what was unpacked lately. Rollbacks ask for most of it again.
    recent: Vec<(PackedInput, Unpacked<G>)>,
}

/// An input as it is recorded and as the step takes it, or `None` for a leave.
type Unpacked<G> = Option<(Flat, <G as Simulation>::Input)>;

impl<G: Simulation> InputPacker<G> {
    const RECENT_TICKS: usize = 16;

    pub(super) fn new(model: &Model<G>) -> Result<Self, SchemaError> {
        Ok(Self { idle: model.input.flatten(&G::Input::default())?, recent: Vec::new() })
    }

    pub(super) fn pack(
        &self,
        model: &Model<G>,
        input: &G::Input,
    ) -> Result<PackedInput, MatchError> {
        let (flat, mut packed) = (model.input.flatten(input)?, PackedInput::default());
        if flat != self.idle {
            packed.kind = InputKind::Act;
            postcard::to_slice(&flat, packed.bytes.as_flattened_mut())
                .map_err(|_| MatchError::InputTooLarge { max_bytes: CAPACITY })?;
        }
        Ok(packed)
    }

    pub(super) fn unpack(
        &mut self,
        model: &Model<G>,
        slot: usize,
        tick: Tick,
        packed: &PackedInput,
    ) -> Unpacked<G> {
        let position = slot * Self::RECENT_TICKS + tick.0 as usize % Self::RECENT_TICKS;
        if self.recent.len() <= position {
            self.recent.resize(position + 1, (PackedInput::leave(), None));
        }
        if self.recent[position].0 != *packed {
            self.recent[position] = (*packed, self.decode(model, packed));
        }
        self.recent[position].1.clone()
    }

    /// Bytes that are no input do nothing, on every peer alike.
    fn decode(&self, model: &Model<G>, packed: &PackedInput) -> Unpacked<G> {
        let idle = || (self.idle.clone(), G::Input::default());
        let read = || {
            let flat: Flat = postcard::from_bytes(packed.bytes.as_flattened()).ok()?;
            model.input.check(flat.words()).ok()?;
            let input = model.input.restore(&flat).ok()?;
            Some((flat, input))
        };
        match packed.kind {
            InputKind::Idle => Some(idle()),
            InputKind::Act => Some(read().unwrap_or_else(idle)),
            InputKind::Leave => None,
        }
    }
}
