//! Finds the folder of a match, so that peers which run on one computer share it.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use retick::replay::{EXTENSION, Peer};

/// How long after another peer a machine may start, and still be taken for one of its match.
const MAX_WAIT: Duration = Duration::from_secs(30);

/// Who is about to record.
#[derive(Clone, Copy)]
pub(crate) enum Seat {
    Player(u8),
    Spectator,
    SyncTest,
}

/// The folder under `root` that a recording goes to, and the machine that it is there.
pub(crate) fn choose(
    root: &Path,
    match_id: Option<u64>,
    seat: Seat,
) -> io::Result<(PathBuf, Peer)> {
    let prefix = match (seat, match_id) {
        (Seat::SyncTest, _) => "sync-test-".to_owned(),
        (_, Some(id)) => format!("match-{id:x}-"),
        (_, None) => "match-".to_owned(),
    };
    fs::create_dir_all(root)?;
    let number_of = |entry: io::Result<fs::DirEntry>| {
        entry.ok()?.file_name().to_str()?.strip_prefix(&prefix)?.parse::<u32>().ok()
    };
    let latest = fs::read_dir(root)?.filter_map(number_of).max();
    let numbered = |number: u32| root.join(format!("{prefix}{number:03}"));
    // A folder's time is that of the last file to be made in it.
    let is_recent = |folder: &PathBuf| {
        let made = fs::metadata(folder).and_then(|metadata| metadata.modified());
        made.is_ok_and(|made| made.elapsed().unwrap_or_default() < MAX_WAIT)
    };
    if let Some(folder) = latest.map(numbered).filter(is_recent) {
        let is_free = |peer: &Peer| !folder.join(format!("{peer}.{EXTENSION}")).exists();
        let joined = match seat {
            Seat::Player(handle) => Some(Peer::P2p(handle)).filter(is_free),
            Seat::Spectator => (0..=u8::MAX).map(Peer::Spectator).find(is_free),
            Seat::SyncTest => None,
        };
        if let Some(peer) = joined {
            return Ok((folder, peer));
        }
    }
    let folder = numbered(latest.map_or(1, |latest| latest.saturating_add(1)));
    fs::create_dir_all(&folder)?;
    let peer = match seat {
        Seat::Player(handle) => Peer::P2p(handle),
        Seat::Spectator => Peer::Spectator(0),
        Seat::SyncTest => Peer::P2p(0),
    };
    Ok((folder, peer))
}
