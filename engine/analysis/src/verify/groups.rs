//! Sorts files into the groups that are verified together, by their headers. No file stays open.
//!
//! A group is the files with one match id. If those have a machine twice, the game may have given
//! several matches that id. They are then split by folder, and if need be into single files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::parallel;
use crate::replay::{EVIDENCE_FOLDER, MatchId, Peer, Replay, Timeline};

/// Files that hold no machine twice.
pub(super) struct Group {
    /// Their positions among all the files. There is at least one.
    pub(super) files: Vec<usize>,
    /// The machines that only other files with this match id hold. Those may be of this match.
    pub(super) elsewhere: BTreeSet<Peer>,
}

/// A file's position, and its machines.
type Entry = (usize, Vec<Peer>);

/// Every file is in one group.
pub(super) fn of(files: &[PathBuf], threads: usize) -> Vec<Group> {
    let (mut groups, mut by_id) = (Vec::new(), BTreeMap::<_, Vec<Entry>>::new());
    let identities = parallel::map(files, threads, |file| identify(file));
    for (position, identity) in identities.into_iter().enumerate() {
        match identity {
            Some((id, peers)) => by_id.entry(id).or_default().push((position, peers)),
            None => groups.push(Group { files: vec![position], elsewhere: BTreeSet::new() }),
        }
    }
    for entries in by_id.into_values() {
        let all = machines(&entries);
        groups.extend(split(entries, files).iter().map(|part| Group {
            files: part.iter().map(|(position, _)| *position).collect(),
            elsewhere: &all - &machines(part),
        }));
    }
    groups
}

/// A file's match id, whether it is a clip or a shared copy, and its machines.
fn identify(file: &Path) -> Option<((MatchId, bool), Vec<Peer>)> {
    let replay = Replay::open(file).ok()?;
    let header = replay.header();
    let peers = replay.timelines().iter().map(Timeline::peer).collect();
    Some(((header.match_id, header.clip || header.shared), peers))
}

fn machines(entries: &[Entry]) -> BTreeSet<Peer> {
    entries.iter().flat_map(|(_, peers)| peers).copied().collect()
}

fn is_one_match(entries: &[Entry]) -> bool {
    machines(entries).len() == entries.iter().map(|(_, peers)| peers.len()).sum::<usize>()
}

fn split(entries: Vec<Entry>, files: &[PathBuf]) -> Vec<Vec<Entry>> {
    if is_one_match(&entries) {
        return vec![entries];
    }
    let mut by_folder = BTreeMap::<_, Vec<Entry>>::new();
    for entry in entries {
        by_folder.entry(match_folder(&files[entry.0])).or_default().push(entry);
    }
    let mut parts = Vec::new();
    for entries in by_folder.into_values() {
        match is_one_match(&entries) {
            true => parts.push(entries),
            false => parts.extend(entries.into_iter().map(|entry| vec![entry])),
        }
    }
    parts
}

fn match_folder(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).find(|folder| !folder.ends_with(EVIDENCE_FOLDER))
}
