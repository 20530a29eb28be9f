//! One recording: the game's calls, their queue and the thread that serves it.

mod calls;
mod lines;
mod log;
mod queue;
mod recording;
mod watch;
mod worker;

pub(crate) use calls::{Inputs, Occasion, has_slot};
pub(crate) use lines::Site;
pub(crate) use log::Log;
pub(crate) use recording::{Session, Settings, caught};
pub(crate) use watch::{PAUSE_WORDS, Pause};
