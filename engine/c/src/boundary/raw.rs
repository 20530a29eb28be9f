//! Reads what the game's pointers lead to.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};

use crate::Result;
use crate::table::MAX_BYTES;

/// The bytes of a string, or an error about `what` if it is null.
///
/// # Safety
/// It must be null, or end in a 0 and last for `'a`.
#[inline]
pub(super) unsafe fn string<'a>(string: *const c_char, what: &str) -> Result<&'a [u8]> {
    if string.is_null() {
        return Err(format!("{what} is NULL"));
    }
    // SAFETY: It is not null, and the caller vouches for the rest.
    Ok(unsafe { CStr::from_ptr(string) }.to_bytes())
}

/// The same as text, in which what is not UTF-8 is replaced.
///
/// # Safety
/// As for [`string`].
pub(super) unsafe fn text<'a>(text: *const c_char, what: &str) -> Result<Cow<'a, str>> {
    // SAFETY: The contract is the same.
    unsafe { string(text, what) }.map(String::from_utf8_lossy)
}

/// `count` items of `size` bytes, or an error about `what`. Null will do for no bytes.
///
/// Padding among them may be uninitialised. It is copied, and read only if it has no table.
///
/// # Safety
/// `first` must be null, or lead to so many bytes, which do not change during `'a`.
#[inline]
pub(super) unsafe fn bytes<'a>(
    first: *const c_void,
    size: usize,
    count: usize,
    what: impl FnOnce() -> String,
) -> Result<&'a [u8]> {
    match size.checked_mul(count).filter(|len| *len <= MAX_BYTES) {
        None => Err(format!("{} has {count} × {size} bytes, and may have 64 MiB", what())),
        Some(0) => Ok(&[]),
        Some(_) if first.is_null() => Err(format!("{} is NULL", what())),
        // SAFETY: It is not null, bytes need no alignment, and the caller vouches for the rest.
        Some(len) => Ok(unsafe { std::slice::from_raw_parts(first.cast(), len) }),
    }
}
