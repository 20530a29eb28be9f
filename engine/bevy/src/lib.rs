//! Records a `bevy_ggrs` game, so that a desync names the entity, the component, the system and
//! the line.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_ggrs::prelude::*;
//! use bevy_retick::RetickPlugin;
//!
//! type Config = GgrsConfig<u8>;
//!
//! App::new()
//!     .add_plugins(GgrsPlugin::<Config>::default())
//!     .add_plugins(RetickPlugin::<Config>::new("my game"));
//! ```
//!
//! Each session then leaves a replay under `replays/`. `retick explain` and `retick view` take the
//! folder that holds every machine's file. A sync test logs its finding at once.
//!
//! The game's thread only finds what has changed and copies it. Another thread keeps a copy of the
//! world, and shows that to [`retick_record`].

mod batch;
mod catalog;
mod control;
mod disk;
mod events;
mod plan;
mod plugin;
mod reader;
mod schedule;
mod session;
mod settings;
mod store;
mod types;
mod value;
mod watch;
mod worker;

use bevy::prelude::{Component, Resource};

pub use control::Retick;
pub use plugin::RetickPlugin;
pub use retick_record;
pub use retick_record::Tracked;

/// A number that the machines of the next match share, such as the lobby's id.
///
/// With it, files of two matches are never taken for one. Insert it with the session.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatchId(pub u64);

/// Leaves an entity out of the recording, such as a marker that one machine draws.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Unrecorded;

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
