//! The Retick viewer: any game's replays, without the game's code.
//!
//! ```no_run
//! use retick::replay::Replay;
//! use retick_viewer::{Viewer, has_display};
//!
//! let viewer = Viewer::new(Replay::open("match")?);
//! if has_display() { viewer.run()? } else { viewer.screenshot("match.png")? }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What it says about netcode comes from [`retick::analysis`]. `model` holds
//! what is open and where the user is in it, `ui` draws that as small functions,
//! and `cli` is the `retick` command.

mod canvas;
mod cli;
mod model;
mod raster;
mod save;
mod ui;
mod viewer;
mod words;

use canvas::{Camera, Canvas};
pub use cli::run_command;
/// The release of egui that [`Viewer::ui`] draws into.
pub use egui;
pub use retick::cli::library_folder;
pub use viewer::{Viewer, ViewerError, has_display};
