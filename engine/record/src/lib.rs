//! Records every tick of any game, on any netcode, so that Retick can name the tick, the field, the
//! machine and the cause of a desync. It is all that a shipped game has to link.
//!
//! A [`Recording`] says what the match is, and gives a [`Recorder`]. The game tells that what it
//! does, and needs nothing but `Serialize` on its state and inputs:
//!
//! ```
//! use retick_record::Recording;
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
//! The feature `ggrs` adds `GgrsRecorder`. [`Hints`] say which fields are entities, cosmetic or
//! left out, and a [`Scene`] says how the viewer draws them. The `retick` command reads the files.
//!
//! A module uses only those in the rows below its own:
//!
//! | module | its job |
//! | --- | --- |
//! | `record` | the recorder |
//! | `replay` | records, and the files that hold them |
//! | `sim` | the traits that a game on the engine's netcode implements, and what its step is given |
//! | `scene` | how to draw a state |
//! | `schema` | any serde value as described fields: flatten, hash, diff |
//! | `bits`, `range`, `setting` | numbers packed into bits; the entropy coder; range checks of settings |

mod bits;
mod range;
mod record;
mod replay;
mod scene;
mod schema;
mod setting;
mod sim;

#[cfg(feature = "ggrs")]
pub use record::ggrs::GgrsRecorder;
pub use record::{
    Code, Hazard, Input, MAX_ROLLBACK, RecordError, RecordedStep, Recorder, Recording, Source,
};
pub use replay::Peer;
pub use retick_math as math;
pub use scene::{Color, Figure, Layer, Look, Scene};
pub use schema::{Entity, Hints, Path, PlayerId, SchemaError};
pub use sim::{Tick, Tracked, checkpoint};

/// For Retick's other crates. Nothing here is a part of the API unless `retick` exports it too.
#[doc(hidden)]
pub mod internal {
    macro_rules! modules {
        ($($name:ident),+) => {$(
            pub mod $name {
                pub use crate::$name::*;
            }
        )+};
    }

    modules!(bits, range, record, replay, scene, schema, setting, sim);

    /// By this a debugger's frames in this crate are told from the game's.
    pub const ROOT_FILE: &str = file!();

    pub use crate::sim::{Networked, Simulation};
    pub use crate::{Hints, Tick, checkpoint, math};
}
