//! What a game implements, and what its step is given.
//!
//! State 0 is the start. Step N applies the commands of tick N to state N-1 and
//! gives state N, plus events. The server, the predicting client and the
//! verifier all call the same [`Simulation::step`].
//!
//! A step sees only the rules, the state and its [`Step`]. If it reads nothing
//! else (no clock, float, hash-map order or global), equal inputs give equal
//! states on every machine.
#![deny(clippy::float_arithmetic, clippy::disallowed_types, clippy::disallowed_methods)]

mod checkpoint;
mod command;
mod effect_queue;
mod event;
mod message;
mod model;
mod past;
mod scope;
mod screen;
mod shot;
mod source_path;
mod step;
mod tamper;
mod tick;
mod ticker;
mod tracked;

pub use checkpoint::{
    Checkpoint, CheckpointDetail, MAX_CHECKPOINTS, Site, checkpoint, collect_checkpoints,
    take_checkpoints,
};
pub use command::{Command, Commands, Origin};
pub use effect_queue::{EffectQueue, MAX_WAITING_EFFECTS};
pub use event::{Event, EventId, Touch};
pub use message::{Chat, Envelope, Message, Outbox};
pub use model::Model;
pub use past::{Blend, Past, Seen, ViewTime};
pub use scope::Scope;
pub use screen::{Effect, Frame, Pilot};
pub use shot::{Favor, Projectile, ShotInSpace, ShotResult, ShotTest, Target};
pub use source_path::portable_path;
pub use step::{Output, Step};
pub use tamper::Tamper;
pub use tick::{Tick, hull, span};
pub use ticker::Ticker;
pub use tracked::Tracked;

use crate::math::{Circle, Fx, Vec2};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::scene::Scene;
pub use crate::schema::{Entity, Hints, InputSeq, PlayerId, ShotId, Visibility};

/// A deterministic game. The implementing value holds its rules and map, which
/// never change during a match and are stored in its replays.
pub trait Simulation: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Names the game in replays and on the network.
    const ID: &'static str;
    /// Raise it whenever a step's result changes. Replays of other versions
    /// still open, but are not re-simulated.
    const VERSION: u32;

    /// Everything that changes.
    type State: Serialize + DeserializeOwned + Send + Sync + 'static + Clone;
    /// What one player does during one tick. The default does nothing.
    type Input: Serialize + DeserializeOwned + Send + Sync + 'static + Clone + Default;
    /// Something that happened and deserves an effect, or `()`.
    type Event: Serialize + DeserializeOwned + Send + Sync + 'static + Clone;

    /// State 0, before anyone has joined.
    fn start(&self) -> Self::State;

    /// Applies one tick's commands and advances the world once.
    fn step(&self, state: &mut Self::State, step: &mut Step<'_, Self>);

    /// What serde cannot say about the state: above all, where its entities are.
    fn hints() -> Hints {
        Hints::new()
    }

    /// How the viewer draws a state. Without one, all but its world view works.
    fn scene(&self) -> Option<Scene> {
        None
    }
}

/// What client/server play asks of a game. Every method has a default.
pub trait Networked: Simulation {
    /// What else `player`'s client predicts on the next tick, besides the
    /// player and their shots: the bodies that they are about to touch,
    /// directly or through others.
    fn also_predict(&self, _state: &Self::State, _player: PlayerId) -> Vec<Entity> {
        Vec::new()
    }

    /// The stand-in for an input that is missing. It should keep held keys and
    /// drop one-off presses.
    fn repeat(&self, last: &Self::Input) -> Self::Input {
        last.clone()
    }

    /// One input in place of two. It should keep the presses of both, and the
    /// aim of the earlier one if that [fires](Self::fires).
    fn merge(&self, _earlier: &Self::Input, later: &Self::Input) -> Self::Input {
        later.clone()
    }

    /// Whether this input pulls the trigger. A merge keeps its view time and shot id.
    fn fires(&self, _input: &Self::Input) -> bool {
        false
    }

    /// Where `player` can be hit, if they can. Dodges are measured against it.
    fn body(&self, _state: &Self::State, _player: PlayerId) -> Option<Circle> {
        None
    }

    /// The shots in flight. Clients draw other players' from this list.
    fn projectiles(&self, _state: &Self::State) -> Vec<Projectile> {
        Vec::new()
    }

    /// Whether another player's projectile can hurt `player`. A team-mate's need no dodging.
    fn threatens(&self, _state: &Self::State, _projectile: &Projectile, _player: PlayerId) -> bool {
        true
    }

    /// Where a projectile of `state` is `ticks` later, or earlier if that is
    /// negative. `None` once the map or its age has stopped it.
    fn fly(&self, _state: &Self::State, projectile: &Projectile, ticks: Fx) -> Option<Vec2> {
        Some(projectile.body.center + projectile.velocity * ticks)
    }

    /// How much of `entity` the server tells `player`. Their own body and shots are always whole,
    /// and [`Entity::World`] is never hidden.
    ///
    /// It is asked about each entity and player for every snapshot, and about the entities that
    /// an event names, which may be gone from `state`.
    fn visibility(&self, _state: &Self::State, _player: PlayerId, _entity: Entity) -> Visibility {
        Visibility::Public
    }

    /// Whether `player` may be told of an event, which could give away something private. One
    /// that names an entity that is hidden from them is kept from them in any case.
    fn reveals(
        &self,
        _state: &Self::State,
        _player: PlayerId,
        _event: &Event<Self::Event>,
    ) -> bool {
        true
    }

    /// How much `entity` matters to `player`, from 1 up. When more has changed than their
    /// bandwidth holds, one of 10 is sent ten times as often as one of 1.
    fn send_priority(&self, _state: &Self::State, _player: PlayerId, _entity: Entity) -> u32 {
        1
    }

    /// Decides on the server what becomes of a client's message, before the step that follows
    /// `state`. By default nothing does. The message comes from a stranger: check it.
    fn on_message(&self, _state: &Self::State, _message: Envelope, _outbox: &mut Outbox) {}
}

/// The game's [`Networked::visibility`], with the engine's exceptions.
#[inline]
pub fn visibility<G: Networked>(
    game: &G,
    state: &G::State,
    player: PlayerId,
    entity: Entity,
) -> Visibility {
    match game.visibility(state, player, entity) {
        _ if entity.owner() == Some(player) => Visibility::Whole,
        Visibility::Hidden if entity == Entity::World => Visibility::Public,
        visibility => visibility,
    }
}
