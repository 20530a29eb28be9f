//! Stores the records that other machines have sent, beside this machine's replay.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use super::output_thread::{MAX_STALL, spawn};
use crate::replay::{EVIDENCE_FOLDER, Evidence, Replay, ReplayError};

/// The most that the evidence of a match may take on disk.
const MAX_FOLDER_BYTES: u64 = 1 << 30;
/// How many deliveries may wait for the disk.
const MAX_WAITING: usize = 256;

/// Adds `evidence` to its sender's file below the match's `folder`, which changes whole or not at all.
#[doc(hidden)]
pub fn store_evidence(evidence: Evidence, folder: &Path) -> Result<PathBuf, ReplayError> {
    let (folder, sender) = (folder.join(EVIDENCE_FOLDER), evidence.sender());
    let path = folder.join(sender.file_name());
    let stored = path.exists().then(|| Replay::open(&path)).transpose()?;
    let joined = evidence.added_to(stored.as_ref().map(|replay| &replay.timelines()[0]))?;
    let unwritable = |error| ReplayError::new(&path, error);
    fs::create_dir_all(&folder).map_err(unwritable)?;
    let sizes = folder.read_dir().map_err(unwritable)?.flatten().flat_map(|entry| entry.metadata());
    let (used, size) = (sizes.map(|file| file.len()).sum::<u64>(), joined.len() as u64);
    if size > Evidence::MAX_FILE_BYTES || used + size > MAX_FOLDER_BYTES {
        return Err(unwritable(io::Error::other(
            "a machine's evidence may take 32 MiB, and a match's 1 GiB",
        )));
    }
    // Readers pass over a hidden name. A crate for temporary files would be linked into every game.
    let draft = folder.join(format!(".{sender}"));
    let write = |mut file: fs::File| file.write_all(&joined).and_then(|()| file.sync_all());
    let replaced =
        fs::File::create(&draft).and_then(write).and_then(|()| fs::rename(&draft, &path));
    replaced.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(unwritable)?;
    Ok(path)
}

/// Stores [`Evidence`] on a thread of its own, in `evidence/` below the folder of this machine's
/// replay. That folder then opens as one match.
///
/// Dropping it waits for what is queued, and gives up if the disk stalls for 10 seconds.
pub struct EvidenceFolder {
    queue: Option<mpsc::SyncSender<Evidence>>,
    /// Signals after each delivery, and closes when the thread ends. The lock keeps this `Sync`.
    progress: Mutex<mpsc::Receiver<()>>,
}

impl EvidenceFolder {
    /// Starts the thread, which tells `report` each file that it writes, or why it does not.
    ///
    /// # Errors
    /// If the system has no thread to give.
    pub fn new(
        folder: impl Into<PathBuf>,
        mut report: impl FnMut(Result<PathBuf, ReplayError>) + Send + 'static,
    ) -> io::Result<Self> {
        let (folder, (queue, waiting)) =
            (folder.into(), mpsc::sync_channel::<Evidence>(MAX_WAITING));
        let (signal, progress) = mpsc::sync_channel(1);
        spawn("retick-evidence", move || {
            for evidence in waiting {
                report(store_evidence(evidence, &folder));
                _ = signal.try_send(());
            }
            // Whatever it holds is released before anyone learns of the end.
            drop(report);
        })?;
        Ok(Self { queue: Some(queue), progress: progress.into() })
    }

    /// Queues a delivery, and does not wait. If 256 are waiting it is dropped, and `tracing` is told.
    pub fn store(&self, evidence: Evidence) {
        let sender = evidence.sender();
        if self.queue.as_ref().is_some_and(|queue| queue.try_send(evidence).is_err()) {
            tracing::warn!(
                "the evidence of {sender} is dropped, because the disk has fallen behind"
            );
        }
    }
}

impl Drop for EvidenceFolder {
    fn drop(&mut self) {
        self.queue = None;
        let progress = self.progress.get_mut().unwrap_or_else(PoisonError::into_inner);
        let end = std::iter::repeat_with(|| progress.recv_timeout(MAX_STALL)).find_map(Result::err);
        if end == Some(RecvTimeoutError::Timeout) {
            tracing::error!(
                "the disk has stalled: evidence is lost unless it goes on before the process exits"
            );
        }
    }
}
