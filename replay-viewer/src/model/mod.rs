//! Holds the viewer's state: what is open, and where the user is in it. Nothing here draws.

pub(crate) mod axis;
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a page has no files that grow"))]
pub(crate) mod follow;
pub(crate) mod grid;
pub(crate) mod guess;
pub(crate) mod library;
pub(crate) mod names;
pub(crate) mod pin;
pub(crate) mod playhead;
pub(crate) mod problems;
pub(crate) mod reader;
pub(crate) mod series;
pub(crate) mod session;
pub(crate) mod stage;
pub(crate) mod survey;
pub(crate) mod task;
pub(crate) mod tree;
