//! Replays: what is recorded, and how it is written and read.
//!
//! Each machine appends [`Record`]s to its own `.retick` file through a
//! [`Writer`]. A [`Replay`] opens the files of one match, without the game's
//! code, as a [`Timeline`] per machine. Both work a [`Chunk`] of at most five
//! seconds at a time, so neither memory nor the cost of a seek grows with the
//! length of a match.
//!
//! A reader gives the data that was written or a [`ReplayError`], whatever the
//! file holds. What is damaged or cut off is a [`Gap`], and the rest is read.

mod bytes;
mod chain;
mod chunk;
mod chunk_sink;
mod codec;
mod contents;
mod copier;
mod diagnostics;
mod error;
mod evidence;
mod file;
mod frame;
#[cfg(fuzzing)]
pub mod fuzz;
mod gap;
mod header;
mod kind;
mod layouts;
mod network;
mod peer;
mod reader;
mod record;
mod recover;
mod revision;
mod rows;
mod source;
mod stored;
mod stream;
mod table;
mod timeline;
mod writer;

pub use chunk::Chunk;
pub(crate) use chunk_sink::Backlog;
pub use copier::{Copier, Effort, TimelineCopier};
pub use diagnostics::Diagnostics;
pub use error::{Problem, ReplayError, shown};
pub use evidence::Evidence;
pub use frame::MAX_TIMELINES;
pub use gap::{Gap, Loss};
pub use header::{Header, MatchId, Mode};
pub use network::{
    Broadcast, Check, CheckResult, Drawn, Hosted, Millis, Queue, Queues, Rewind, Screen, Timeout,
    Traffic, VersionId,
};
pub use peer::{Peer, UnknownPeer};
pub use reader::Replay;
pub use record::{
    Change, ChangeKind, Heard, Mark, MarkKind, Name, Outcome, Record, RecordSink, Reloaded,
    Snapshot, Version,
};
pub use recover::Recovery;
pub use revision::Revision;
pub use source::{Hazard, Remark, Source, SourceRow, Written};
pub use timeline::Timeline;
pub use writer::Writer;

/// The format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u16 = 2;

/// The extension of replay files, without its dot.
pub const EXTENSION: &str = "retick";

/// Whether `path` is named as a replay is, in any letter case.
pub fn is_replay(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(EXTENSION))
}

/// The folder for evidence, inside a match's own.
#[doc(hidden)]
pub const EVIDENCE_FOLDER: &str = "evidence";

/// What the file with a diagnosis is called, or ends in.
#[doc(hidden)]
pub const FINDINGS: &str = "diagnosis.json";
