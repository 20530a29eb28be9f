//! The `retick` command and the viewer, on a game that neither has seen.

mod analysis;
mod commands;
mod damage;
mod driver;
mod import;
mod library;
mod names;
mod opening;
mod tag;
mod timeline;
mod window;
