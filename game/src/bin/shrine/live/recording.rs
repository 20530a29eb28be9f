//! Saves a match without being asked. Whatever goes wrong here is a warning, and play goes on.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use retick::replay::{BackgroundWriter, EXTENSION, Header, Record, Recorder, Replay};

use crate::output::{self, shown};

/// Where replays go.
pub(crate) enum Destination {
    /// Into a folder for each match, inside this one.
    Library(PathBuf),
    /// Straight into this folder, unless it holds another match. Then it serves as a library.
    Folder(PathBuf),
}

impl Destination {
    pub(crate) fn path(&self) -> &Path {
        let (Self::Library(path) | Self::Folder(path)) = self;
        path
    }
}

/// One machine's replay, in its match's folder.
pub(crate) struct Recording {
    /// `None` if it could not be started, or has failed.
    open: Option<(BackgroundWriter, PathBuf)>,
    has_overflowed: bool,
}

impl Recording {
    pub(crate) fn start(destination: &Destination, header: Header) -> Self {
        let start = |(file, path)| Ok((BackgroundWriter::new(file, header.clone())?, path));
        let open = create(destination, &header).and_then(start).inspect_err(|error| {
            let folder = shown(destination.path());
            output::warn(format_args!("this match is not recorded: {folder}: {error}"));
        });
        Self { open: open.ok(), has_overflowed: false }
    }

    #[cfg(feature = "gui")]
    pub(crate) fn is_running(&self) -> bool {
        self.open.is_some()
    }

    /// Waits for the disk, and says where the replay is.
    pub(crate) fn finish(&mut self) {
        let Some((writer, path)) = self.open.take() else { return };
        match writer.finish() {
            Ok(()) => _ = output::print(format_args!("saved {}", shown(&path))),
            Err(error) => output::warn(format_args!(
                "the recording has stopped, and the game goes on without it: {}: {error}",
                shown(&path)
            )),
        }
    }
}

impl Recorder for Recording {
    fn record(&mut self, record: Record) {
        let Some((writer, _)) = &mut self.open else { return };
        writer.record(record);
        if writer.error().is_some() {
            self.finish();
        } else if writer.dropped() > 0 && !std::mem::replace(&mut self.has_overflowed, true) {
            output::warn("the disk cannot keep up, so the replay will have a gap");
        }
    }
}

/// A new file, named after the machine. One that is there already is left alone.
fn create(destination: &Destination, header: &Header) -> io::Result<(File, PathBuf)> {
    let folder = match destination {
        Destination::Folder(folder) if !holds_another_match(folder, header) => folder.clone(),
        _ => match_folder(destination.path(), header),
    };
    fs::create_dir_all(&folder)?;
    let mut path = folder.join(format!("{}.{EXTENSION}", header.peer));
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
    let replays = files.filter(|file| {
        file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(EXTENSION))
    });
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
    use retick::replay::{MatchId, Peer, Writer};
    use retick::sim::Favor;
    use shrine::Shrine;

    use super::*;

    #[test]
    fn dates_follow_the_calendar() {
        let dates = [0, 11_016, 11_017, 20_818, 47_541].map(date);
        assert_eq!(dates, ["1970-01-01", "2000-02-29", "2000-03-01", "2026-12-31", "2100-03-01"]);
        assert_eq!(date(u64::MAX), "9999-12-31");
    }

    #[test]
    fn a_match_keeps_its_folder_past_midnight_and_no_replay_is_replaced() {
        let library = tempfile::tempdir().unwrap();
        let game = Shrine::new(2, 60, Favor::Shooter);
        let mut header = Header::new::<Shrine>(game, MatchId(0xab), Peer::Server, 60).unwrap();
        let paths = [86_399, 86_400].map(|started| {
            header.started = Some(started);
            create(&Destination::Library(library.path().into()), &header).unwrap().1
        });
        let folder = library.path().join("1970-01-01-00000000000000ab");
        assert_eq!(paths, [folder.join("server.retick"), folder.join("server-2.retick")]);
    }

    #[test]
    fn a_chosen_folder_takes_one_match_as_it_is_and_others_apart() {
        let (out, game) = (tempfile::tempdir().unwrap(), Shrine::new(2, 60, Favor::Shooter));
        let paths = [(1, "server"), (1, "client0"), (2, "server")].map(|(id, peer)| {
            let header =
                Header::new::<Shrine>(game.clone(), MatchId(id), peer.parse().unwrap(), 60)
                    .unwrap();
            let (file, path) = create(&Destination::Folder(out.path().into()), &header).unwrap();
            Writer::new(file, header).unwrap().finish().unwrap();
            path
        });
        let expected =
            ["server.retick", "client0.retick", "1970-01-01-0000000000000002/server.retick"];
        assert_eq!(paths, expected.map(|name| out.path().join(name)));

        // Readers take a replay's ending in any letter case, so it still counts.
        fs::remove_file(&paths[1]).unwrap();
        fs::rename(&paths[0], out.path().join("first.RETICK")).unwrap();
        let other = Header::new::<Shrine>(game, MatchId(3), Peer::Server, 60).unwrap();
        assert!(holds_another_match(out.path(), &other));
    }
}
