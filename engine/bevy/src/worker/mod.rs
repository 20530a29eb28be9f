//! Keeps a copy of the world, away from the game's thread, and shows it to the recorder.

mod code;
#[cfg_attr(target_family = "wasm", path = "inline.rs")]
mod handle;
mod mirror;
mod races;
mod recorder;
mod sources;
mod sync_test;

pub(crate) use handle::WorkerHandle;
pub(crate) use recorder::{Job, Results};
