//! Finds the folder of a match, so that peers which run on one computer share it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use retick_record::internal::replay::{EXTENSION, Peer};

use crate::disk::Disk;

/// How long after another peer a machine may start, and still be taken for one of its match.
const MAX_WAIT: Duration = Duration::from_secs(30);

/// Who is about to record.
#[derive(Clone, Copy)]
pub(crate) enum Participant {
    Player(u8),
    Spectator,
    SyncTest,
}

impl Participant {
    /// The machine that it is in a new folder.
    fn first_peer(self) -> Peer {
        match self {
            Self::Player(handle) => Peer::P2p(handle),
            Self::Spectator => Peer::Spectator(0),
            Self::SyncTest => Peer::P2p(0),
        }
    }
}

/// The folder under `root` that a recording goes to, and the machine that it is there.
pub(crate) fn choose(
    root: &Path,
    match_id: Option<u64>,
    participant: Participant,
) -> io::Result<(PathBuf, Peer)> {
    let prefix = match (participant, match_id) {
        (Participant::SyncTest, _) => "sync-test-".to_owned(),
        (_, Some(id)) => format!("match-{id:x}-"),
        (_, None) => "match-".to_owned(),
    };
    let search = (root.to_owned(), prefix.clone());
    Disk::default().run(move || find(&search.0, &search.1, participant)).unwrap_or_else(|| {
        // The disk has stalled. This name needs no look at it, and the recorder makes the folder.
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        Ok((root.join(format!("{prefix}at-{millis}")), participant.first_peer()))
    })
}

fn find(root: &Path, prefix: &str, participant: Participant) -> io::Result<(PathBuf, Peer)> {
    fs::create_dir_all(root)?;
    let number_of = |entry: io::Result<fs::DirEntry>| {
        entry.ok()?.file_name().to_str()?.strip_prefix(prefix)?.parse::<u32>().ok()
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
        let joined = match participant {
            Participant::Player(handle) => Some(Peer::P2p(handle)).filter(is_free),
            Participant::Spectator => (0..=u8::MAX).map(Peer::Spectator).find(is_free),
            Participant::SyncTest => None,
        };
        if let Some(peer) = joined {
            return Ok((folder, peer));
        }
    }
    let folder = numbered(latest.map_or(1, |latest| latest.saturating_add(1)));
    fs::create_dir_all(&folder)?;
    Ok((folder, participant.first_peer()))
}
