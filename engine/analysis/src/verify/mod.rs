//! Runs every recorded step again, to see whether it gives what was recorded.

mod files;
mod groups;
mod timeline;

pub use files::{verify_files, verify_files_with};
pub use timeline::{verify, verify_with};
