//! Prediction: the inputs that the server has yet to apply, run ahead of its snapshots.
//!
//! The guarantee: the predicted entities are what the newest snapshot and the
//! pending inputs give, by the very step that the server runs. The cost: one
//! step an input, and after a wrong prediction one for every pending input.
//! Smoothing lives elsewhere and never enters this state.

use std::collections::{BTreeMap, VecDeque};

use super::effects::PredictedEffects;
use super::snapshots::Snapshots;
use crate::begun_step::BegunStep;
use crate::net::shot_log::ShotLog;
use crate::net::wire::QueueStatus;
use crate::net::{Prediction, Settings};
use crate::record::Journal;
use crate::replay::{CheckResult, Peer, RecordSink, VersionId};
use crate::schema::{Flat, SchemaError};
use crate::sim::{
    Command, Commands, Entity, EventId, InputSeq, Model, Networked, Origin, PlayerId, Scope,
    ShotResult, Tamper, Tick,
};

/// With more inputs pending than this, a client gives up and waits for the server.
const MAX_PENDING_SECONDS: u32 = 5;

/// One tick as it is predicted now.
#[derive(Clone, Debug)]
pub(super) struct PredictedTick {
    pub(super) id: VersionId,
    pub(super) tick: Tick,
    pub(super) scope: Scope,
    pub(super) state: Flat,
    seq: InputSeq,
    events: Vec<EventId>,
}

/// What a step reads and reports to, besides the predictor.
pub(super) struct StepContext<'a, G: Networked> {
    pub(super) model: &'a Model<G>,
    pub(super) snapshots: &'a Snapshots<G>,
    pub(super) effects: &'a mut PredictedEffects<G::Event>,
    pub(super) shots: &'a mut ShotLog,
    pub(super) tampers: &'a mut [Tamper],
    pub(super) recorder: &'a mut dyn RecordSink,
}

pub(super) struct Predictor<G: Networked> {
    me: PlayerId,
    kind: Prediction,
    max_pending: usize,
    pending: VecDeque<Command<G::Input>>,
    /// A prediction for each pending input, while `is_on`.
    chain: VecDeque<PredictedTick>,
    /// Each body that is predicted, and the last tick on which it was needed. It
    /// stays until a snapshot has passed that tick, or it would jump back.
    held: BTreeMap<Entity, Tick>,
    is_on: bool,
    /// The server's count of fresh starts when prediction was last on.
    resyncs: Option<u32>,
    journal: Journal,
}

impl<G: Networked> Predictor<G> {
    pub(super) fn new(me: PlayerId, settings: &Settings) -> Self {
        Self {
            me,
            kind: settings.predict,
            max_pending: (MAX_PENDING_SECONDS * settings.tick_rate) as usize,
            pending: VecDeque::new(),
            chain: VecDeque::new(),
            held: BTreeMap::new(),
            is_on: false,
            resyncs: None,
            journal: Journal::new(Peer::Client(me)),
        }
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    /// The latest prediction.
    pub(super) fn tip(&self) -> Option<&PredictedTick> {
        self.chain.back()
    }

    pub(super) fn pending(&self) -> &VecDeque<Command<G::Input>> {
        &self.pending
    }

    pub(super) fn has_event(&self, id: &EventId) -> bool {
        self.chain.iter().any(|predicted| predicted.events.contains(id))
    }

    pub(super) fn push(&mut self, command: Command<G::Input>) {
        self.pending.push_back(command);
        if self.pending.len() > self.max_pending {
            self.pending.pop_front();
            self.is_on = false;
            self.chain.clear();
        }
    }

    /// Compares a snapshot with the prediction for its tick, which it returns.
    /// Unless that was right, every pending input is left to be run again.
    pub(super) fn judge(
        &mut self,
        model: &Model<G>,
        tick: Tick,
        truth: &Flat,
        status: &QueueStatus,
        newest: InputSeq,
    ) -> (CheckResult, Option<VersionId>) {
        while self.pending.pop_front_if(|command| command.seq <= status.applied).is_some() {}
        let has_all_pending = self.pending.len() == newest.since(status.applied) as usize;
        let was_on = std::mem::replace(&mut self.is_on, status.is_flowing && has_all_pending);
        let predicted = self.chain.iter().find(|predicted| predicted.tick == tick);
        let is_right = |p: &PredictedTick| {
            p.seq == status.applied && model.state.differing(&p.state, truth, &p.scope).is_empty()
        };
        let verdict = match self.resyncs {
            _ if !self.is_on => CheckResult::Unpredicted,
            None => CheckResult::Unpredicted,
            Some(resyncs) if !was_on || resyncs != status.resyncs => CheckResult::Resync,
            Some(_) if predicted.is_some_and(is_right) => CheckResult::Confirmed,
            Some(_) => CheckResult::Corrected,
        };
        let compared = predicted.map(|predicted| predicted.id);
        if self.is_on {
            self.resyncs = Some(status.resyncs);
        }
        if verdict == CheckResult::Confirmed {
            while self.chain.pop_front_if(|predicted| predicted.tick <= tick).is_some() {}
        } else {
            self.chain.clear();
            self.held.clear();
        }
        (verdict, compared)
    }

    /// Runs every pending input that has no prediction, and says how many that were.
    pub(super) fn catch_up(
        &mut self,
        context: &mut StepContext<'_, G>,
    ) -> Result<u32, SchemaError> {
        let (Some((base_tick, base)), true) = (context.snapshots.newest(), self.is_on) else {
            return Ok(0);
        };
        let before = self.chain.len();
        while self.chain.len() < self.pending.len() {
            let predicted = self.step(base_tick, base, context)?;
            self.chain.push_back(predicted);
        }
        Ok((self.chain.len() - before) as u32)
    }

    fn step(
        &mut self,
        base_tick: Tick,
        base: &Flat,
        context: &mut StepContext<'_, G>,
    ) -> Result<PredictedTick, SchemaError> {
        let (model, tick) = (context.model, base_tick + self.chain.len() as u32 + 1);
        let (scope, start, mut typed) = self.start(model, base_tick, base, tick)?;
        let commands = self.commands(self.chain.len(), context);
        let (own, id) = (&self.pending[self.chain.len()], self.journal.next_id());
        if self.chain.is_empty() {
            self.journal.rebase(base_tick, base);
        }
        let recorded = model.flatten_commands(&commands)?;
        self.journal.begin_within(scope.clone(), Some(base_tick), recorded, context.recorder);

        let past = &context.snapshots.states;
        let step = BegunStep { model, start: &start, commands: &commands, scope: &scope, past };
        let (state, output) =
            step.run(&mut typed, context.tampers, &mut self.journal, context.recorder)?;

        let mut events = Vec::new();
        if self.kind != Prediction::Aim {
            events.extend(output.events.iter().map(|event| event.id));
            output.events.into_iter().for_each(|e| context.effects.predicted(tick, own.seq, e));
            // What a rollback says of the shooter does not unmake a shot that the screen showed.
            let shown = output.shots.into_iter().filter(|t| t.result != ShotResult::ShooterDead);
            for test in shown.filter(|test| test.shot.owner() == self.me) {
                context.shots.observe(tick, test, test.view, context.recorder);
            }
        }
        Ok(PredictedTick { id, tick, scope, state, seq: own.seq, events })
    }

    /// The next step's scope, and its start as `Version::start` rebuilds it.
    fn start(
        &mut self,
        model: &Model<G>,
        base_tick: Tick,
        base: &Flat,
        tick: Tick,
    ) -> Result<(Scope, Flat, G::State), SchemaError> {
        let parent = self.chain.back();
        let inherit = |scope: Option<&Scope>| {
            let spliced =
                parent.map(|p| model.state.splice(base, &p.state, scope.unwrap_or(&p.scope)));
            let flat = spliced.unwrap_or_else(|| base.clone());
            model.state.restore::<G::State>(&flat).map(|typed| (flat, typed))
        };
        let (mut flat, mut typed) = inherit(None)?;
        let scope = match self.kind {
            Prediction::All => Scope::All,
            Prediction::Aim => Scope::Aim(self.me),
            Prediction::Own => {
                let needed = model.game.also_predict(&typed, self.me);
                self.held.retain(|_, until| *until > base_tick);
                self.held
                    .extend(needed.into_iter().filter(|e| *e != Entity::World).map(|e| (e, tick)));
                Scope::own(self.me, self.held.keys().copied().collect())
            }
        };
        if let Some(parent) = parent {
            let inherited = scope.shared_with(&parent.scope);
            if inherited != parent.scope {
                (flat, typed) = inherit(Some(&inherited))?;
            }
        }
        Ok((scope, flat, typed))
    }

    /// The commands for the pending input at `position`.
    pub(super) fn commands(
        &self,
        position: usize,
        context: &StepContext<'_, G>,
    ) -> Commands<G::Input> {
        let mut inputs = vec![self.pending[position].clone()];
        if self.kind == Prediction::All {
            for remote in context.snapshots.remotes.iter().filter(|remote| remote.player != self.me)
            {
                inputs.extend(remote.input.iter().map(|last| Command {
                    origin: Origin::Guessed,
                    ..Command::new(remote.player, InputSeq(0), context.model.game.repeat(last))
                }));
            }
            inputs.sort_by_key(|command| command.player.slot());
        }
        Commands { inputs, ..Commands::default() }
    }
}
