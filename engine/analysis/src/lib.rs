//! What replays say: causes, desyncs, shots, and whether each step reproduces. A game uses it through
//! the crate `retick`, which says what is a part of the API.
//!
//! Two machines' steps are *comparable* when the predicted entities started equal, the commands and
//! the view time were equal, and nothing unpredicted that differed took part. A comparable step with
//! different results is a [`Desync`], or a suspect where the client knew only a part. Any other wrong
//! prediction is a [`Correction`], whose [`Cause`] is the first of those premises to fail.
//!
//! Nothing here says more than the records show. A [`DesyncKind`] is proven by them, a [`Clue`] is
//! worded as a guess, and a [`Verdict`] goes with its [`Coverage`].
//!
//! A module uses only those in the rows below its own:
//!
//! | module | its job |
//! | --- | --- |
//! | `diagnosis`, `golden` | from the field to the line; replays as tests |
//! | `pack`, `verify`, `story`, `compare`, `history`, `determinism` | one command each |
//! | `scan`, `missing` | reads a match once, for its report; the gaps that show without that |
//! | `findings` | keeps a diagnosis with its match |
//! | `judge`, `experiment` | says what two runs of a step prove; runs a step again |
//! | `prose` | words the findings |
//! | `index` | random access to a match, and the views on that |
//! | `report` | the findings, as data |
//! | `ticks`, `draft`, `parallel`, `progress` | sets of ticks; replacing files safely; threads; progress bars |

/// Implements serde's traits for a type that derives them with `remote = "Self"`. JSON gets the
/// documented form, from its `serialize_readably`, and a summary every field as it is.
macro_rules! serde_in_two_forms {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                match out.is_human_readable() {
                    true => self.serialize_readably(out),
                    false => Self::serialize(self, out),
                }
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                Self::deserialize(from)
            }
        }
    };
}

mod compare;
mod determinism;
mod diagnosis;
mod draft;
mod experiment;
mod findings;
mod golden;
mod history;
mod index;
mod judge;
mod missing;
mod pack;
pub mod parallel;
mod progress;
mod prose;
mod report;
mod scan;
mod story;
mod ticks;
mod verify;

pub use compare::compare;
pub use determinism::check_determinism;
pub use diagnosis::{Clip, Diagnosis, Programs, diagnose};
pub use draft::{FileDraft, MatchDraft, replace_file};
pub use experiment::error::VerifyError;
pub use findings::store::diagnosed;
pub use golden::Golden;
pub use history::history;
pub use index::Index;
pub use index::attempts::{Attempt, Fate};
pub use index::change_search::{ChangeSearch, Searched};
pub use index::flights::Flight;
pub use index::route::Route;
pub use index::shot_story::{ShotStory, Witness};
pub use index::sight::Sight;
pub use index::tick_order::chunks_to_read;
pub use index::track::Track;
pub use judge::untouched::POSITION_NAMES;
pub use pack::{Keep, Pack};
#[cfg(not(target_family = "wasm"))]
pub use progress::progress;
pub use prose::gaps::no_such_ticks;
pub use prose::{EventLine, command, counted, table};
pub use report::{
    Acquittal, Author, Bandwidth, Blindness, Cause, Causes, ChangedBy, Checked, Clue, Comparison,
    Correction, CorrectionGroup, Count, Course, Coverage, Desync, DesyncKind, Dispute, DisputeKind,
    Field, FieldCounts, FieldWrite, Finding, History, Holdings, Incident, IncidentKind, InputFate,
    InputStory, Inputs, Mismatch, Onset, Packed, Part, Parting, PeerReport, Place, RangeBand,
    Reasons, Report, Rerun, Shots, Story, Trace, Unseen, Verdict, Verified, Wait, WatchedRun,
    Withheld, size_of_files,
};
use retick_record::internal::{math, record, replay, scene, schema, sim};
pub use scan::census::Census;
pub use scan::notes::{Fact, Note, ShotNote};
pub use scan::observer::Observer;
pub use scan::{explain, scan, scan_in_turns};
pub use story::story;
pub use verify::{verify, verify_files, verify_files_with, verify_with};
