//! Reads the header's `retick_settings`.

use std::ffi::{CString, c_char, c_void};
use std::io::{Write, stderr};
use std::path::PathBuf;
use std::ptr;

use retick_record::{Peer, PlayerId, Recording};

use super::raw::{string, text};
use crate::Result;
use crate::session::{Log, Settings, has_slot};
use crate::state::{Copier, Reader};
use crate::table::Type;

/// The header's `retick_show`.
pub(super) type Show = extern "C" fn(&mut Copier, *const c_void);

#[repr(C)]
pub(super) struct RawSettings {
    game: *const c_char,
    folder: *const c_char,
    pub(super) state: Option<Show>,
    input: Type,
    match_id: u64,
    local_players: u64,
    role: u32,
    slot: u32,
    tick_rate: u32,
    simulation_version: u32,
    keep_last: u32,
    evidence: u32,
    build_id: *const c_char,
    hints: *const c_char,
    rules: Option<Show>,
    log: Option<extern "C" fn(*mut c_void, *const c_char)>,
    log_context: *mut c_void,
}

pub(super) fn slot_of(slot: u32) -> Result<u8> {
    slot.try_into().map_err(|_| format!("the slot is {slot}, and may be 0 to 255"))
}

pub(super) fn peer_of(role: u32, slot: u32) -> Result<Peer> {
    Ok(match (role, slot_of(slot)?) {
        (0, slot) => Peer::P2p(slot),
        (1, _) => Peer::Server,
        (2, slot) => Peer::Client(PlayerId::new(slot)),
        (3, number) => Peer::Spectator(number),
        _ => return Err(format!("{role} is no role, such as RETICK_PEER")),
    })
}

pub(super) fn log_of(settings: Option<&RawSettings>) -> Log {
    match settings.and_then(|it| Some((it.log?, it.log_context.expose_provenance()))) {
        Some((log, context)) => Log::new(move |message| {
            let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
            log(ptr::with_exposed_provenance_mut(context), message.as_ptr());
        }),
        None => Log::new(|message| _ = writeln!(stderr(), "retick: {message}")),
    }
}

/// On Unix, a path is any bytes.
fn path_of(bytes: &[u8]) -> Result<PathBuf> {
    #[cfg(unix)]
    return Ok(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into());
    #[cfg(not(unix))]
    return Ok(str::from_utf8(bytes).map_err(|_| "`folder` is not UTF-8")?.into());
}

impl RawSettings {
    /// # Safety
    /// Its texts must be strings or null.
    pub(super) unsafe fn read(&self, shown: *const c_void) -> Result<Settings> {
        // SAFETY: The caller vouches for them, and each is copied here.
        let (game, folder, build_id, hints) = unsafe {
            let [build_id, hints] = [self.build_id, self.hints].map(|it| text(it, "").ok());
            (text(self.game, "`game`")?, string(self.folder, "`folder`")?, build_id, hints)
        };
        let (peer, id) = (peer_of(self.role, self.slot)?, self.match_id);
        let mut recording = match peer {
            Peer::P2p(slot) => Recording::new(&game, id, slot),
            Peer::Server => Recording::server(&game, id),
            Peer::Client(player) => Recording::client(&game, id, player.slot()),
            Peer::Spectator(number) => Recording::spectator(&game, id, number),
        };
        recording = recording.simulation_version(self.simulation_version).evidence(self.evidence);
        if self.tick_rate != 0 {
            recording = recording.tick_rate(self.tick_rate);
        }
        recording = build_id.iter().fold(recording, |recording, id| recording.build_id(id));
        let local_players = (0..64).filter(|&slot| has_slot(self.local_players, slot.into()));
        recording = local_players.fold(recording, Recording::local_player);
        if let Some(show) = self.rules {
            let mut copier = Copier::default();
            let rules =
                copier.copy(|it| show(it, shown)).map_err(|why| format!("the rules: {why}"))?;
            recording = recording
                .rules(&Reader::default().state(copier.copies.memory(&copier.parts, rules)));
        }
        Ok(Settings {
            recording,
            folder: path_of(folder)?,
            peer,
            keep_last: self.keep_last,
            hints: hints.unwrap_or_default().into(),
            input: self.input,
        })
    }
}
