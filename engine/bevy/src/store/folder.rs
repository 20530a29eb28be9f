//! Makes the file of a replay, in a folder that peers on one computer share.
//!
//! The folder is chosen on the recorder's output thread, when it first has something to write.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::log::info;
use retick_record::internal::record::Folder;
use retick_record::internal::replay::{Replay, ReplayError};
use retick_record::{Peer, RecordError, Recorder, Recording};
use serde::Serialize;

use crate::disk::Disk;
use crate::settings::Settings;

/// How long after another peer a machine may start, and still be taken for one of its match.
const MAX_WAIT: Duration = Duration::from_secs(30);

pub(crate) struct Store {
    destination: Destination,
    /// For reading the replay back.
    disk: Disk,
}

#[derive(Clone)]
struct Destination {
    root: PathBuf,
    /// What the folder's name has before its number.
    prefix: String,
    peer: Peer,
    /// That of this game's last session, which cannot be of the same match.
    previous: Folder,
    folder: Folder,
}

impl Store {
    /// It will tell the `folder` that it chooses, which is not the `previous` one.
    pub(crate) fn new(
        settings: &Settings,
        prefix: String,
        peer: Peer,
        [previous, folder]: [Folder; 2],
    ) -> Self {
        let destination =
            Destination { root: settings.folder.clone(), prefix, peer, previous, folder };
        Self { destination, disk: Disk::default() }
    }

    pub(crate) fn start(
        &self,
        recording: Recording,
        state: &impl Serialize,
    ) -> Result<Recorder, RecordError> {
        let (destination, folder) = (self.destination.clone(), self.destination.folder.clone());
        recording.write_in(Some(folder), MatchFile { destination, files: None }, state)
    }

    /// A folder needs no word from the game that its replay is there.
    pub(crate) fn offer(&mut self, _: &mut Recorder) {}

    pub(crate) fn flush(&mut self, recorder: &mut Recorder) {
        _ = recorder.flush();
        self.disk.await_late();
    }

    /// Gives `job` the replay so far and its place, as soon as the disk has it.
    pub(crate) fn read(
        &mut self,
        recorder: &mut Recorder,
        job: impl FnOnce(Result<Replay, ReplayError>, &str) + Send + 'static,
    ) {
        let (flush, folder) = (recorder.start_flush(), self.destination.folder.clone());
        self.disk.run(move || {
            _ = flush();
            folder.get().map(|folder| job(Replay::open(folder), &folder.display().to_string()))
        });
    }

    /// The recorder logs its own errors.
    pub(crate) fn finish(&mut self, recorder: Recorder) {
        drop(recorder);
        self.disk.await_late();
    }
}

/// A replay's file, which comes into being with the first write.
struct MatchFile {
    destination: Destination,
    /// With the lock which tells other games that one is recording here.
    files: Option<[File; 2]>,
}

impl Write for MatchFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Destination { root, .. } = &self.destination;
        let located = |error| io::Error::other(format!("{}: {error}", root.display()));
        let files = self.files.take().map_or_else(|| self.destination.create(), Ok);
        self.files.insert(files.map_err(located)?)[0].write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Destination {
    /// Joins the latest folder if that is new, a game is still recording, and this peer is not yet in it.
    fn create(&self) -> io::Result<[File; 2]> {
        fs::create_dir_all(&self.root)?;
        let lock =
            |name| File::options().create(true).append(true).read(true).open(self.root.join(name));
        let (choosing, recording) = (lock(".choosing")?, lock(".recording")?);
        // Where files cannot be locked, the folder's age decides alone.
        _ = choosing.lock();
        let is_alone = recording.try_lock().is_ok() && recording.unlock().is_ok();
        _ = recording.lock_shared();

        let number_of = |entry: io::Result<fs::DirEntry>| {
            entry.ok()?.file_name().to_str()?.strip_prefix(&self.prefix)?.parse::<u32>().ok()
        };
        let latest = fs::read_dir(&self.root)?.filter_map(number_of).max().unwrap_or(0);
        let numbered = |number: u32| self.root.join(format!("{}{number:03}", self.prefix));
        let file_in = |folder: &Path| folder.join(self.peer.file_name());
        let folder = Some(numbered(latest))
            .filter(|it| !is_alone && is_recent(it) && !file_in(it).exists())
            .filter(|it| self.previous.get() != Some(it))
            .unwrap_or_else(|| numbered(latest.saturating_add(1)));
        fs::create_dir_all(&folder)?;
        let file = File::create_new(file_in(&folder))?;
        info!("recording into {}", folder.display());
        _ = self.folder.set(folder);
        Ok([file, recording])
    }
}

/// A folder's time is that of the last file to be made in it.
fn is_recent(folder: &Path) -> bool {
    let made = fs::metadata(folder).and_then(|metadata| metadata.modified());
    made.is_ok_and(|made| made.elapsed().unwrap_or_default() < MAX_WAIT)
}
