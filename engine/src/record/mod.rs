//! Records any game, on any netcode: lockstep, rollback or client/server.
//!
//! A [`Recording`] says what the match is, and gives a [`Recorder`]. The game tells that what it
//! does, and needs nothing but `Serialize` on its state and inputs:
//!
//! ```
//! use retick::record::Recording;
//!
//! # let folder = tempfile::tempdir()?;
//! let mut score = [0_u32; 2];
//! let mut recorder = Recording::new("tally", 7, 0).create(&folder, &score)?;
//! for inputs in [[1, 0], [0, 2]] {
//!     recorder.begin(inputs);
//!     score = [score[0] + inputs[0], score[1] + inputs[1]];
//!     recorder.end(&score);
//! }
//! recorder.finish()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The recorder knows no netcode and reads no clock, and it does not trust its caller. A
//! confirmation takes effect only once no rollback can still be due. A call out of order ends the
//! recording with an error that is written into the file, and never makes a false desync.
//!
//! The game's thread only flattens what it is shown, into memory that is used again. Comparing,
//! coding and writing happen on the recording's own, and the game never waits for a disk.
//!
//! The engine's server, client and peers record through the same `Journal` and `Finality`.

mod calls;
mod code;
mod error;
mod evidence;
mod finality;
mod journal;
mod output;
mod probes;
mod reconciler;
mod recorder;
mod recording;
mod stepper;
mod translator;

pub use crate::replay::source::{Hazard, Source};
pub use code::{Code, RecordedStep};
pub use error::RecordError;
pub(crate) use evidence::{EVIDENCE_INTERVAL, EVIDENCE_RATE, LastSeconds, check_evidence_seconds};
pub(crate) use finality::{Finality, Moment};
pub(crate) use journal::Journal;
pub use recorder::{Input, Recorder};
pub use recording::Recording;
#[cfg(feature = "cli")]
pub(crate) use stepper::is_panic_expected;
pub(crate) use stepper::{Live, Stepper, unless_panicked};

/// The most ticks by which a recorded game may roll back.
pub const MAX_ROLLBACK: u32 = 512;

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/record.md")]
struct Manual;
