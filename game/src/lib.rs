//! Shrine, the reference game of Retick: a top-down shooter for two teams.
//!
//! [`Shrine`] holds the [`Rules`] and the [`Map`], and implements the engine's
//! traits. A [`Bot`] plays it. `docs/shrine.md` has the rules in prose.
//!
//! ```
//! use retick::sim::{Command, Commands, Favor, Runner};
//! use retick::{InputSeq, PlayerId};
//! use shrine::{Input, Shrine};
//!
//! let mut runner = Runner::new(Shrine::new(8, 60, Favor::Shooter));
//! let me = PlayerId::new(0);
//! let mut commands = Commands::default();
//! commands.joins.push(me);
//! commands.inputs.push(Command::new(me, InputSeq(1), Input { fire: true, ..Input::default() }));
//! runner.step(&commands);
//! assert_eq!(runner.state().bullets[0].id.owner(), me);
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
