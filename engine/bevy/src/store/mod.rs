//! Where a replay goes: into a folder, or in a browser to a link on the page. Both have one set of methods.

#[cfg(not(target_family = "wasm"))]
mod folder;
#[cfg(target_family = "wasm")]
mod page;

#[cfg(not(target_family = "wasm"))]
pub(crate) use folder::Store;
#[cfg(target_family = "wasm")]
pub(crate) use page::Store;
