//! Peer-to-peer play on [ggrs], recorded.
//!
//! - A [`Session`] runs any [`Simulation`](crate::sim::Simulation) among two to four
//!   peers and their spectators, over any ggrs socket.
//! - A [`SyncTest`] runs one on a single machine, and rolls back on every tick.
//! - A [`GgrsRecorder`] records a game that drives ggrs itself, and implements
//!   none of this crate's traits.
//!
//! ggrs's frame N is the step that gives tick N+1, so the state that it saves as
//! frame N is state N. Every simulation of a tick is recorded, and so is which of
//! them was final.
//!
//! ggrs predicts, rolls back and exchanges checksums. A session keeps the timers
//! for itself, on the clock that its caller passes in, so a match on virtual time
//! repeats exactly. Peers trust each other: ggrs neither encrypts nor authenticates.

mod effects;
mod evidence;
mod input;
mod link;
mod machine;
mod mailbox;
mod mesh;
mod message;
mod role;
mod session;
mod settings;
mod sync_test;
mod time_sync;

pub use ggrs;
#[doc(hidden)]
pub use mailbox::Mailbox;
pub use session::Session;
#[doc(hidden)]
pub use session::SessionStatus;
use settings::Address;
pub use settings::{Seats, Settings};
pub use sync_test::SyncTest;

use crate::error::MatchError;
pub use crate::notice::Notice;
pub use crate::record::Recording;
pub use crate::record::ggrs::GgrsRecorder;
