//! The functions that the tables' macros call.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::raw::text;
use crate::Result;
use crate::session::caught;
use crate::table::{Entry, EntryKind, Table, Type};

fn fill<T>(table: Option<&mut Table>, work: impl FnOnce(&mut Table) -> Result<T>) -> Option<T> {
    let table = table?;
    caught(|| work(table)).map_err(|why| table.fail(why)).ok()
}

fn kind_of(number: c_int) -> Result<EntryKind> {
    EntryKind::numbered(number).ok_or("the header is of a later release than the library".into())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_table_open_(
    table: Option<&mut Table>,
    name: *const c_char,
    size: usize,
) -> *mut c_void {
    // SAFETY: The macro passes a literal.
    let blank = fill(table, |table| table.open(&unsafe { text(name, "its name") }?, size));
    blank.map_or(ptr::null_mut(), |blank| blank.cast_mut().cast())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_table_add_(
    table: Option<&mut Table>,
    kind: c_int,
    member: *const c_char,
    at: *const c_void,
    size: usize,
    number: i64,
    other: *const c_char,
    inner: Type,
) {
    fill(table, |table| {
        // SAFETY: The macros pass literals or null.
        let (member, other) =
            unsafe { (&text(member, "a name")?, &text(other, "").unwrap_or_default()) };
        table.add(
            &Entry { kind: kind_of(kind)?, member, address: at.addr(), size, number, other },
            inner,
        )
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_table_bits_(
    table: Option<&mut Table>,
    kind: c_int,
    member: *const c_char,
    number: i64,
    inner: Type,
) -> c_int {
    let goes_on = fill(table, |table| {
        // SAFETY: The macro passes a literal.
        let member = &unsafe { text(member, "a name") }?;
        table.add_bits(
            &Entry { kind: kind_of(kind)?, member, address: 0, size: 0, number, other: "" },
            inner,
        )
    });
    goes_on.unwrap_or(false).into()
}

macro_rules! plain_tables {
    ($($name:ident: $kind:ident),+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(table: Option<&mut Table>) {
            table.into_iter().for_each(|table| table.be_plain(EntryKind::$kind));
        }
    )+};
}

plain_tables!(
    retick_int: Int, retick_uint: Uint, retick_bool: Bool, retick_float: Float, retick_text: Text,
    retick_pointer: Pointer
);
