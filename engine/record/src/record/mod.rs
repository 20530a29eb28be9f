//! Records any game, on any netcode: lockstep, rollback or client/server.
//!
//! The recorder knows no netcode and reads no clock, and it does not trust its caller. A
//! confirmation takes effect only once no rollback can still be due. A call out of order ends the
//! recording with an error that is written into the file, and never makes a false desync.
//!
//! The game's thread only flattens what it is shown, into memory that is used again. Comparing,
//! coding and writing happen on the recording's own, and the game never waits for a disk.
//!
//! The engine's server, client and peers record through the same `Journal` and `Finality`.

mod accesses;
mod background;
mod calls;
mod code;
mod error;
mod evidence;
mod evidence_folder;
mod exchange;
mod finality;
mod frames;
#[cfg(feature = "ggrs")]
pub mod ggrs;
mod hints_file;
mod input;
mod journal;
mod output;
mod output_thread;
mod probes;
mod reconciler;
mod recorder;
mod recording;
mod stepper;
mod translator;
mod writer_thread;

pub use crate::replay::{Hazard, Source};
pub use accesses::{Accessed, Accesses};
pub use background::BackgroundWriter;
pub use code::Code;
pub use error::RecordError;
pub use evidence::{EVIDENCE_INTERVAL, EVIDENCE_RATE, LastSeconds, check_evidence_seconds};
pub use evidence_folder::{EvidenceFolder, store_evidence};
pub use exchange::Folder;
pub use finality::{CheckTime, Finality};
pub use frames::{last_final, tick_of};
pub use hints_file::HintsFile;
pub use input::{Input, RecordedStep};
pub use journal::Journal;
pub use output_thread::{MAX_STALL, spawn};
pub use recorder::Recorder;
pub use recording::Recording;
pub use stepper::{Live, Stepper, is_panic_expected, unless_panicked};

/// The most ticks by which a recorded game may roll back.
pub const MAX_ROLLBACK: u32 = 512;
