//! What a game has told the plugin, for each session that it records.

use std::path::PathBuf;
use std::sync::Arc;

use retick_record::{Hints, Recording};

use crate::catalog::TypeChoice;

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) game: String,
    pub(crate) folder: PathBuf,
    pub(crate) choices: Vec<TypeChoice>,
    pub(crate) hints: Hints,
    pub(crate) recording: Arc<dyn Fn(Recording) -> Recording + Send + Sync>,
}
