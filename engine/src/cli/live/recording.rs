//! Saves a match without being asked. Whatever goes wrong here is a warning, and play goes on.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::cli::output;
use crate::internal::replay::{
    Diagnostics, EXTENSION, Evidence, Header, Mark, MarkKind, Record, RecordSink, Replay,
    is_replay, shown,
};
use crate::replay::{BackgroundWriter, EvidenceFolder};

/// Where replays go, and what goes into them.
#[derive(Clone)]
pub(super) struct Destination {
    pub(super) folder: PathBuf,
    /// Whether each match gets a folder inside it. That is so anyway if it holds another match.
    pub(super) is_library: bool,
    pub(super) diagnostics: Diagnostics,
}

/// One machine's replay, in its match's folder.
pub(super) struct LiveRecording {
    /// `None` if it could not be started, or has failed.
    writer: Option<BackgroundWriter>,
    /// Set by the writer's thread, once that has made the file.
    path: Arc<OnceLock<PathBuf>>,
    has_overflowed: bool,
    /// `None` until evidence arrives.
    evidence: Option<EvidenceFolder>,
}

impl LiveRecording {
    pub(super) fn start(destination: &Destination, mut header: Header) -> Self {
        header.diagnostics = destination.diagnostics;
        let path = Arc::new(OnceLock::new());
        let (destination, own, made) = (destination.clone(), header.clone(), path.clone());
        let open = move || {
            let (file, path) = create(&destination, &own).map_err(|error| {
                io::Error::other(format!("{}: {error}", shown(&destination.folder)))
            })?;
            _ = made.set(path);
            Ok(file)
        };
        let writer = BackgroundWriter::spawn(open, header, None)
            .inspect_err(|error| output::warn(format_args!("this match is not recorded: {error}")));
        Self { writer: writer.ok(), path, has_overflowed: false, evidence: None }
    }

    pub(super) fn is_running(&self) -> bool {
        self.writer.is_some()
    }

    /// Where the replay is, unless it could not be made.
    pub(super) fn path(&self) -> Option<&Path> {
        self.path.get().map(PathBuf::as_path)
    }

    /// Stores another machine's evidence beside the replay.
    pub(super) fn store(&mut self, evidence: Evidence) {
        if let (None, Some(folder)) = (&self.evidence, self.path().and_then(Path::parent)) {
            let report = |stored: Result<PathBuf, _>| match stored {
                Ok(path) => _ = output::print(format_args!("saved {}", shown(&path))),
                Err(error) => output::warn(error),
            };
            self.evidence =
                EvidenceFolder::new(folder, report).inspect_err(|error| output::warn(error)).ok();
        }
        match &self.evidence {
            Some(folder) => folder.store(evidence),
            None => output::warn(format_args!(
                "the evidence of {} is dropped, because the match has no folder",
                evidence.sender()
            )),
        }
    }

    /// Waits for the disk, and says where the replay is.
    pub(super) fn finish(&mut self) {
        self.evidence = None;
        self.finish_replay();
    }

    fn finish_replay(&mut self) {
        let Some(writer) = self.writer.take() else { return };
        match (writer.finish(), self.path.get().map(|path| shown(path))) {
            (Ok(()), path) => _ = output::print(format_args!("saved {}", path.unwrap_or_default())),
            (Err(error), None) => output::warn(format_args!("this match is not recorded: {error}")),
            (Err(error), Some(path)) => output::warn(format_args!(
                "the recording has stopped, and the game goes on without it: {path}: {error}"
            )),
        }
    }
}

impl RecordSink for LiveRecording {
    fn record(&mut self, record: Record) {
        let Some(writer) = &mut self.writer else { return };
        if let Record::Mark(Mark { kind: MarkKind::Warning, text, .. }) = &record {
            output::warn(text);
        }
        writer.record(record);
        if writer.error().is_some() {
            self.finish_replay();
        } else if writer.has_gap() && !std::mem::replace(&mut self.has_overflowed, true) {
            output::warn("the disk cannot keep up, so the replay will have a gap");
        }
    }

    fn diagnostics(&self) -> Diagnostics {
        self.writer.diagnostics()
    }
}

/// A new file, named after the machine. One that is there already is left alone.
fn create(destination: &Destination, header: &Header) -> io::Result<(File, PathBuf)> {
    let Destination { folder, is_library, .. } = destination;
    let folder = match *is_library || holds_another_match(folder, header) {
        true => match_folder(folder, header),
        false => folder.clone(),
    };
    fs::create_dir_all(&folder)?;
    let mut path = folder.join(header.peer.file_name());
    let mut number = 1;
    loop {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            file => return Ok((file?, path)),
        }
        path = folder.join(format!("{}-{number}.{EXTENSION}", header.peer));
    }
}

fn holds_another_match(folder: &Path, header: &Header) -> bool {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let replays = files.filter(|file| is_replay(file));
    replays.flat_map(Replay::open).any(|replay| replay.header().match_id != header.match_id)
}

/// The machines of a match share a folder, even if one of them joins after midnight.
fn match_folder(library: &Path, header: &Header) -> PathBuf {
    let day = header.started.unwrap_or_default() / 86_400;
    let folder = |day| library.join(format!("{}-{}", date(day), header.match_id));
    Some(folder(day.saturating_sub(1))).filter(|old| old.is_dir()).unwrap_or_else(|| folder(day))
}

/// The date so many days after 1 January 1970, or the calendar's last.
fn date(days: u64) -> String {
    let since = time::Duration::days(i32::try_from(days).unwrap_or(i32::MAX).into());
    time::UtcDateTime::UNIX_EPOCH.date().saturating_add(since).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Recording;
    use crate::replay::{Peer, Writer};

    fn header(id: u64, peer: Peer) -> Header {
        let bytes = Recording::new("idle", id, 0).in_memory(&0_u8).unwrap().into_bytes().unwrap();
        let mut header = Replay::from_bytes([("idle", bytes)]).unwrap().header().clone();
        header.peer = peer;
        header
    }

    fn destination(folder: &Path, is_library: bool) -> Destination {
        Destination { folder: folder.into(), is_library, diagnostics: Diagnostics::default() }
    }

    #[test]
    fn dates_follow_the_calendar() {
        let dates = [0, 11_016, 11_017, 20_818, 47_541].map(date);
        assert_eq!(dates, ["1970-01-01", "2000-02-29", "2000-03-01", "2026-12-31", "2100-03-01"]);
        assert_eq!(date(u64::MAX), "9999-12-31");
    }

    #[test]
    fn a_match_keeps_its_folder_past_midnight_and_no_replay_is_replaced() {
        let library = tempfile::tempdir().unwrap();
        let mut header = header(0xab, Peer::Server);
        let paths = [86_399, 86_400].map(|started| {
            header.started = Some(started);
            create(&destination(library.path(), true), &header).unwrap().1
        });
        let folder = library.path().join("1970-01-01-00000000000000ab");
        assert_eq!(paths, [folder.join("server.retick"), folder.join("server-2.retick")]);
    }

    #[test]
    fn a_chosen_folder_takes_one_match_as_it_is_and_others_apart() {
        let out = tempfile::tempdir().unwrap();
        let paths = [(1, "server"), (1, "client0"), (2, "server")].map(|(id, peer)| {
            let header = header(id, peer.parse().unwrap());
            let (file, path) = create(&destination(out.path(), false), &header).unwrap();
            Writer::new(file, header).unwrap().finish().unwrap();
            path
        });
        let expected =
            ["server.retick", "client0.retick", "1970-01-01-0000000000000002/server.retick"];
        assert_eq!(paths, expected.map(|name| out.path().join(name)));

        // Readers take a replay's ending in any letter case, so it still counts.
        fs::remove_file(&paths[1]).unwrap();
        fs::rename(&paths[0], out.path().join("first.RETICK")).unwrap();
        assert!(holds_another_match(out.path(), &header(3, Peer::Server)));
    }
}
