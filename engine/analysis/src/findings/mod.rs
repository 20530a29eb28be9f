//! Keeps what a diagnosis has found with its match, so that every later report has it.

pub(crate) mod settled;
pub(crate) mod store;
