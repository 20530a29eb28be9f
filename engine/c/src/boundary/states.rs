//! The functions by which a game hands over its memory.

use std::ffi::{c_char, c_void};

use super::raw::{bytes, string};
use crate::Result;
use crate::session::caught;
use crate::state::{Copier, Form};
use crate::table::Type;

#[inline]
fn copy(state: Option<&mut Copier>, work: impl FnOnce(&mut Copier) -> Result) {
    if let Some(state) = state
        && let Err(why) = caught(|| work(state))
    {
        state.fail(why);
    }
}

fn named(name: &[u8]) -> String {
    match name {
        [] => "the state".to_owned(),
        _ => format!("`{}`", name.escape_ascii()),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_value(
    state: Option<&mut Copier>,
    name: *const c_char,
    value: *const c_void,
    size: usize,
    table: Type,
) {
    copy(state, |state| {
        // SAFETY: The header asks for a string.
        let name = unsafe { string(name, "a value's name") }?;
        // SAFETY: It asks for `size` bytes, which are copied before the game goes on.
        let value = unsafe { bytes(value, size, 1, || named(name)) }?;
        state.add(name, Form::Value, table, size, value)
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_items(
    state: Option<&mut Copier>,
    name: *const c_char,
    first: *const c_void,
    size: usize,
    count: usize,
    table: Type,
) {
    copy(state, |state| {
        // SAFETY: The header asks for a string.
        let name = unsafe { string(name, "an array's name") }?;
        // SAFETY: It asks for so many items, which are copied before the game goes on.
        let items = unsafe { bytes(first, size, count, || named(name)) }?;
        state.add(name, Form::Items, table, size, items)
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_objects(state: Option<&mut Copier>, name: *const c_char, table: Type) {
    // SAFETY: The header asks for a string.
    copy(state, |state| state.begin_objects(unsafe { string(name, "a list's name") }?, table));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_object(
    state: Option<&mut Copier>,
    id: u64,
    object: *const c_void,
    size: usize,
) {
    copy(state, |state| {
        // SAFETY: The header asks for `size` bytes, which are copied before the game goes on.
        state.add_object(id, unsafe { bytes(object, size, 1, || format!("the object {id}")) }?)
    });
}
