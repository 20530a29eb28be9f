//! The library behind `include/retick.h`, with which a C or C++ game records its raw memory.
//!
//! The game's thread only copies bytes. A thread of the recording's own reads them as fields, by the
//! game's tables, and shows those to a [`Recorder`](retick_record::Recorder). So the file is an
//! ordinary replay, in which nothing is left of a compiler's layout.
//!
//! A module uses only those in the rows below its own:
//!
//! | module | its job |
//! | --- | --- |
//! | `boundary` | the exported functions, and all unsafe code |
//! | `session` | one recording: the game's calls, their queue and the thread that serves it |
//! | `state` | the memory that a game hands over, and the fields that it holds |
//! | `table` | turns a table's entries into a layout, and checks them against the type |
//! | `layout` | where a type's members lie, and how to read them |
//! | `path` | names such as `units[3].pos.x` |

#[cfg(target_endian = "big")]
compile_error!("the C library reads memory as little-endian");

mod boundary;
mod layout;
mod path;
mod session;
mod state;
mod table;

/// An error is the sentence that the game is told.
type Result<T = ()> = std::result::Result<T, String>;
