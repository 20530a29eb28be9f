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
//! `cli` is the `retick` command, and `web` the same viewer in a browser.

#[cfg(any(test, target_family = "wasm"))]
mod address;
mod camera;
mod canvas;
#[cfg(not(target_family = "wasm"))]
mod cli;
#[cfg(target_family = "wasm")]
mod host;
mod model;
#[cfg(not(target_family = "wasm"))]
mod raster;
mod save;
mod ui;
#[cfg(not(target_family = "wasm"))]
mod viewer;
#[cfg(target_family = "wasm")]
mod web;
mod words;

/// The release of egui that [`Viewer::ui`] draws into.
pub use egui;
#[cfg(not(target_family = "wasm"))]
pub use {
    cli::run_command,
    retick::cli::library_folder,
    viewer::{Viewer, ViewerError, has_display},
};
