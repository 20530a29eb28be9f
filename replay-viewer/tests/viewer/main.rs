//! The `retick` command and the viewer, on a game that neither has seen.

mod analysis;
mod commands;
mod damage;
mod driver;
mod follow;
mod guess;
mod history;
mod import;
mod library;
mod names;
mod opening;
mod page;
mod states;
mod tag;
mod timeline;
mod watch;
mod window;
