//! Shrine, the reference game of Retick: a top-down shooter for two teams.
//!
//! [`Shrine`] holds the [`Rules`] and the [`Map`], and implements the engine's
//! traits. A [`Bot`] plays it. `docs/shrine.md` has the rules in prose.
//!
//! ```
//! use retick::sim::{Command, Commands, Favor};
//! use retick::{InputSeq, PlayerId, Simulation, Step, Tick};
//! use shrine::{Input, Shrine};
//!
//! let game = Shrine::new(8, 60, Favor::Shooter);
//! let (mut state, me) = (game.start(), PlayerId::new(0));
//! let mut commands = Commands::default();
//! commands.joins.push(me);
//! commands.inputs.push(Command::new(me, InputSeq(1), Input { fire: true, ..Input::default() }));
//! Step::alone(&game, &mut state, Tick(1), &commands);
//! assert_eq!(state.bullets[0].id.owner(), me);
//! ```

mod bot;
#[cfg(not(target_family = "wasm"))]
mod matches;
mod sim;

pub use bot::Bot;
#[cfg(not(target_family = "wasm"))]
pub use matches::{bot_match, game};
pub use sim::{
    Boulder, Bullet, CapturePoint, Event, Input, Map, Player, Rules, Score, Shrine, Standing,
    State, Team,
};

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/shrine.md")]
struct Manual;
