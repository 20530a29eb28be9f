//! Says what the records prove about runs of a step whose results differ, and no more.
//!
//! `pair` is the one judge. The adapters make its pairs: `repeats` from one machine's file, `window`
//! from the engine's client and its server, `plain_client` from a client that only records, and
//! `scan::peers` from peers' final ticks.

pub(crate) mod accesses;
pub(crate) mod checkpoints;
pub(crate) mod client;
pub(crate) mod clues;
pub(crate) mod culprit;
pub(crate) mod lead;
pub(crate) mod pair;
pub(crate) mod plain_client;
pub(crate) mod predicted_accesses;
pub(crate) mod prediction;
pub(crate) mod repeats;
pub(crate) mod ruling;
pub(crate) mod run;
pub(crate) mod sequence;
pub(crate) mod uneven;
pub(crate) mod untouched;
pub(crate) mod window;
