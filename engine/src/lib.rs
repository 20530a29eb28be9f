//! A deterministic rollback engine whose replays name the tick, the field, the
//! machine and the cause of a desync.
//!
//! A game implements [`Simulation`]: one step function, over a state that
//! derives serde's traits. With [`Networked`] as well, it gets a server and
//! predicting clients. Every machine records every step, and the records can be
//! read, compared and drawn without the game's code.
//!
//! Where to start:
//!
//! - With netcode of your own: [`record::Recording`] and [`record::Recorder`], or on ggrs
//!   `p2p::GgrsRecorder`. [`Hints`] say which fields are entities, cosmetic or left out.
//! - With the engine's: [`Simulation`], [`Step`] and [`Networked`], and [`lab::Lab`] to try it.
//! - With the files: [`replay::Replay`] and [`analysis::explain`].
//! - From the field to the line: [`analysis::Diagnosis`] with the game's [`record::Code`], and [`checkpoint`].
//!
//! A module uses only those in the rows below its own:
//!
//! | module | its job |
//! | --- | --- |
//! | `cli` | a game's command line |
//! | [`lab`], `udp` | drive a match: in one process on virtual time, or over real sockets |
//! | `scenario` | what a simulated match is, and its links and clocks (private: see [`lab::Scenario`]) |
//! | [`net`], `p2p`, [`analysis`] | client/server netcode; peers on ggrs; what replays say |
//! | [`record`] | the recorder, for any game on any netcode |
//! | [`replay`], `reliable` | records, and the files that hold them; a reliable channel over datagrams (private) |
//! | [`sim`] | the traits that a game implements, what its step is given, and what a screen shows |
//! | [`scene`] | how to draw a state |
//! | [`schema`] | any serde value as described fields: flatten, hash, diff |
//! | [`math`], `budget`, `setting` | fixed-point numbers, vectors, angles, swept tests, random numbers; rate limits, and range checks of settings (private) |
//!
//! The features `udp` and `ggrs`, both on by default, add the modules `udp` and `p2p`. The feature
//! `cli` adds `cli`.
//!
//! # A whole game, a planted desync, and its name
//!
//! ```
//! use retick::lab::{Lab, Scenario};
//! use retick::sim::Frame;
//! use retick::{Hints, Networked, PlayerId, Simulation, Step, analysis};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Race { stride: i32 }
//!
//! #[derive(Clone, Default, Serialize, Deserialize)]
//! struct Track { runners: Vec<Runner> }
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Runner { id: PlayerId, distance: i32 }
//!
//! impl Simulation for Race {
//!     const ID: &'static str = "race";
//!     const VERSION: u32 = 1;
//!     type State = Track;
//!     type Input = bool;
//!     type Event = ();
//!
//!     fn start(&self) -> Track {
//!         Track::default()
//!     }
//!
//!     fn step(&self, track: &mut Track, step: &mut Step<'_, Self>) {
//!         let commands = step.commands();
//!         track.runners.retain(|runner| !commands.leaves.contains(&runner.id));
//!         track.runners.extend(commands.joins.iter().map(|&id| Runner { id, distance: 0 }));
//!         for runner in &mut track.runners {
//!             for _ in commands.of(runner.id).filter(|command| command.input) {
//!                 runner.distance += self.stride;
//!             }
//!         }
//!     }
//!
//!     fn hints() -> Hints {
//!         Hints::new().entities("runners")
//!     }
//! }
//!
//! impl Networked for Race {}
//!
//! let scenario = Scenario::default()
//!     .with("players", 2)?
//!     .with("seconds", 3)?
//!     .with("rtt", 100)?
//!     .with("fault", "client1:90:runners[1].distance")?;
//! let always_run = |_: &Race, _: PlayerId| |_: &Race, _: &Frame<Race>| true;
//! let replay = Lab::new(Race { stride: 3 }, &scenario, always_run).record()?;
//!
//! let desync = analysis::explain(&replay)?.desync.unwrap();
//! assert_eq!(desync.tick.0, 90);
//! assert_eq!(desync.fields[0].path.to_string(), "runners[1].distance");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The netcode's unit tests play the example game, which names this crate as any user's would.
#[cfg(test)]
extern crate self as retick;

pub mod analysis;
mod budget;
#[cfg(feature = "cli")]
pub mod cli;
pub mod lab;
pub mod math;
pub mod net;
#[cfg(feature = "ggrs")]
pub mod p2p;
pub mod record;
mod reliable;
pub mod replay;
mod scenario;
pub mod scene;
pub mod schema;
mod setting;
pub mod sim;
#[cfg(feature = "udp")]
pub mod udp;

pub use schema::{Entity, Hints, InputSeq, PlayerId, ShotId};
pub use sim::{Networked, Simulation, Step, Tick, checkpoint};

/// Runs the tutorial's game.
#[cfg(doctest)]
#[doc = include_str!("../../docs/tutorial.md")]
struct Tutorial;
