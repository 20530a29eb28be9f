//! The recorder's functions, and the two symbols that a debugger looks for.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use retick_record::Tick;

use super::raw::{bytes, text};
use super::settings::{RawSettings, Show, log_of, peer_of, slot_of};
use crate::Result;
use crate::session::{Inputs, Occasion, PAUSE_WORDS, Pause, Session, Site, caught};

/// The header's `RETICK_MAX_PIECE`.
const MAX_PIECE: usize = 16384;
const MAX_PLAYERS: usize = 256;

/// The header's `retick_recorder`.
struct Handle {
    session: Session,
    /// `None` if the start has failed.
    show: Option<Show>,
}

/// The recorders that have yet to be finished. The game's pointers lead into these.
fn unfinished() -> MutexGuard<'static, Vec<Arc<Handle>>> {
    static ALL: Mutex<Vec<Arc<Handle>>> = Mutex::new(Vec::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The last [`Pause`], for a debugger to read.
#[unsafe(export_name = "retick_watched")]
static WATCHED: [AtomicU64; PAUSE_WORDS] = [const { AtomicU64::new(0) }; PAUSE_WORDS];

/// A debugger has its breakpoint here.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn retick_pause() {
    // Without this, the call would be dropped, or the function merged with another empty one.
    std::hint::black_box(&WATCHED);
}

#[inline]
fn pause(words: Option<Pause>) {
    if let Some(words) = words {
        WATCHED.iter().zip(words).for_each(|(place, word)| place.store(word, Ordering::SeqCst));
        retick_pause();
    }
}

#[inline]
fn attempt<T>(
    handle: Option<&Handle>,
    name: &str,
    work: impl FnOnce(&Session) -> Result<T>,
) -> Option<T> {
    handle?.session.attempt(name, work)
}

fn status(is_success: bool) -> c_int {
    if is_success { 0 } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_start_(
    settings: *const RawSettings,
    size: usize,
    game: *const c_void,
) -> *const Handle {
    let fits = size == size_of::<RawSettings>();
    // SAFETY: The header passes null or its own struct, and that is this one if it has this size.
    let settings = if fits { unsafe { settings.as_ref() } } else { None };
    let (session, show) = (Session::new(log_of(settings)), settings.and_then(|it| it.state));
    let started = caught(|| {
        let absent =
            if fits { "the settings are NULL" } else { "the header is not this library's" };
        // SAFETY: The header asks for strings or null.
        let settings = unsafe { settings.ok_or(absent)?.read(game) }?;
        let show = show.ok_or("`state` is NULL")?;
        session.start(settings, |state| show(state, game))
    });
    pause(started.map_err(|why| session.refuse(&why)).ok().flatten());
    let handle = Arc::new(Handle { session, show });
    unfinished().push(handle.clone());
    Arc::as_ptr(&handle)
}

#[unsafe(no_mangle)]
extern "C" fn retick_finish(handle: Option<&mut *const Handle>) -> c_int {
    let Some(handle) = handle.filter(|handle| !handle.is_null()) else { return 0 };
    if Session::is_showing() {
        return -1;
    }
    let address = std::mem::replace(handle, ptr::null());
    let own = unfinished().extract_if(.., |it| Arc::as_ptr(it) == address).next();
    status(own.is_some_and(|own| caught(|| Ok(own.session.finish())) == Ok(true)))
}

/// The recorders stay, since the game's own handlers may still call them.
#[unsafe(no_mangle)]
extern "C" fn retick_finish_all_() {
    let all = unfinished().clone();
    all.iter().for_each(|handle| _ = caught(|| Ok(handle.session.finish())));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_begin(
    handle: Option<&Handle>,
    inputs: *const c_void,
    size: usize,
    players: usize,
) {
    // SAFETY: The contract is the same.
    unsafe {
        begin(handle, "retick_begin", inputs, Inputs { size, players, guessed: 0, absent: 0 })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_begin_with(
    handle: Option<&Handle>,
    inputs: *const c_void,
    size: usize,
    players: usize,
    guessed: u64,
    absent: u64,
) {
    // SAFETY: The contract is the same.
    unsafe { begin(handle, "retick_begin_with", inputs, Inputs { size, players, guessed, absent }) }
}

/// # Safety
/// `first` must be null, or lead to the inputs.
#[inline]
unsafe fn begin(handle: Option<&Handle>, name: &str, first: *const c_void, inputs: Inputs) {
    attempt(handle, name, |session| {
        if inputs.players > MAX_PLAYERS {
            return Err(format!("a step may have {MAX_PLAYERS} players"));
        }
        // SAFETY: The caller vouches for them, and they are copied before the game goes on.
        session.begin(inputs, unsafe {
            bytes(first, inputs.size, inputs.players, || "`inputs`".into())
        }?)
    });
}

#[inline]
fn show(handle: Option<&Handle>, name: &str, occasion: Occasion, game: *const c_void) {
    let Some(show) = handle.and_then(|handle| handle.show) else { return };
    pause(attempt(handle, name, |it| it.show(occasion, |state| show(state, game))).flatten());
}

#[unsafe(no_mangle)]
extern "C" fn retick_end(handle: Option<&Handle>, game: *const c_void) {
    show(handle, "retick_end", Occasion::End, game);
}

#[unsafe(no_mangle)]
extern "C" fn retick_observe(handle: Option<&Handle>, game: *const c_void) {
    show(handle, "retick_observe", Occasion::Observe, game);
}

#[unsafe(no_mangle)]
extern "C" fn retick_restore(handle: Option<&Handle>, tick: u32, game: *const c_void) {
    show(handle, "retick_restore", Occasion::Restore(Tick(tick)), game);
}

#[unsafe(no_mangle)]
extern "C" fn retick_snapshot(handle: Option<&Handle>, tick: u32, game: *const c_void) {
    show(handle, "retick_snapshot", Occasion::Snapshot(Tick(tick)), game);
}

#[unsafe(no_mangle)]
extern "C" fn retick_confirm(handle: Option<&Handle>, tick: u32) {
    attempt(handle, "retick_confirm", |session| session.confirm(Tick(tick)));
}

#[unsafe(no_mangle)]
extern "C" fn retick_checksum(handle: Option<&Handle>, checksum: u32) {
    attempt(handle, "retick_checksum", |session| session.checksum(checksum));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_player_name(handle: Option<&Handle>, slot: u32, name: *const c_char) {
    attempt(handle, "retick_player_name", |session| {
        // SAFETY: The header asks for a string.
        session.player_name(slot_of(slot)?, &unsafe { text(name, "`name`") }?)
    });
}

#[unsafe(no_mangle)]
extern "C" fn retick_tick(handle: Option<&Handle>) -> u32 {
    handle.map_or(0, |handle| handle.session.tick().0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_mark(handle: Option<&Handle>, note: *const c_char) {
    // SAFETY: The header asks for a string.
    attempt(handle, "retick_mark", |it| unsafe { text(note, "`text`") }.map(|note| it.mark(&note)));
}

#[unsafe(no_mangle)]
extern "C" fn retick_desync(handle: Option<&Handle>, tick: u32) {
    attempt(handle, "retick_desync", |session| {
        session.desync(Tick(tick));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn retick_flush(handle: Option<&Handle>) -> c_int {
    status(handle.is_none() || attempt(handle, "retick_flush", |it| Ok(it.flush())) == Some(true))
}

#[unsafe(no_mangle)]
extern "C" fn retick_error(handle: Option<&Handle>) -> *const c_char {
    handle.and_then(|handle| handle.session.error()).map_or(ptr::null(), |error| error.as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_take_evidence(
    handle: Option<&Handle>,
    out: *mut c_void,
    room: usize,
) -> usize {
    let taken = attempt(handle, "retick_take_evidence", |session| {
        if out.is_null() || room < MAX_PIECE {
            return Err("it needs room for RETICK_MAX_PIECE bytes".into());
        }
        let piece = session.take_evidence()?.unwrap_or_default();
        assert!(piece.len() <= room);
        // SAFETY: The header asks for `room` bytes, and the piece is ours, so they do not overlap.
        unsafe { ptr::copy_nonoverlapping(piece.as_ptr(), out.cast(), piece.len()) };
        Ok(piece.len())
    });
    taken.unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_receive_evidence(
    handle: Option<&Handle>,
    role: u32,
    slot: u32,
    piece: *const c_void,
    size: usize,
) {
    attempt(handle, "retick_receive_evidence", |session| {
        // Another machine chooses the size, and must not end this recording by it. The recorder
        // refuses an empty piece with a warning.
        let size = if size > MAX_PIECE { 0 } else { size };
        // SAFETY: The header asks for at least so many bytes, which are copied here.
        session.receive_evidence(peer_of(role, slot)?, unsafe {
            bytes(piece, size, 1, || "`piece`".into())
        }?)
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retick_wrote(
    handle: Option<&Handle>,
    field: *const c_char,
    file: *const c_char,
    line: c_int,
    value: *const c_void,
    size: usize,
) {
    attempt(handle.filter(|_| !Session::is_showing()), "retick_wrote", |session| {
        let site = Site { line: line.unsigned_abs(), file: file.addr(), field: field.addr() };
        // SAFETY: The header asks for two literals.
        let texts = || Ok(unsafe { [text(field, "`field`")?, text(file, "`file`")?] });
        // SAFETY: It asks for `size` bytes, which are hashed here.
        session.wrote(site, texts, unsafe { bytes(value, size, 1, || "`value`".into()) }?)
    });
}
