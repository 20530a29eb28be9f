//! Reads the frames of one file.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;

use super::frame::{HEAD_BYTES, Head, Place};
use super::{Problem, ReplayError};

/// Opening a file reads every frame, and most are far smaller.
const BUFFER_BYTES: usize = 64 << 10;

trait Medium: Read + Seek + Send {}

impl<T: Read + Seek + Send> Medium for T {}

/// An open file, which any number of threads may read.
pub(super) struct ReplayFile {
    pub(super) path: PathBuf,
    pub(super) len: u64,
    pub(super) is_on_disk: bool,
    medium: Mutex<Box<dyn Medium>>,
}

impl ReplayFile {
    pub(super) fn open(path: &Path) -> Result<Self, ReplayError> {
        let failed = |error: io::Error| ReplayError::new(path, error);
        // Opening a pipe or a device could block for ever.
        let metadata = std::fs::metadata(path).map_err(failed)?;
        if !metadata.is_file() {
            return Err(ReplayError::new(path, Problem::Foreign));
        }
        let file = BufReader::with_capacity(BUFFER_BYTES, File::open(path).map_err(failed)?);
        let medium = Mutex::new(Box::new(file) as Box<dyn Medium>);
        Ok(Self { path: path.to_owned(), len: metadata.len(), is_on_disk: true, medium })
    }

    pub(super) fn in_memory(name: &Path, bytes: Vec<u8>) -> Self {
        let len = bytes.len() as u64;
        let medium = Mutex::new(Box::new(io::Cursor::new(bytes)) as Box<dyn Medium>);
        Self { path: name.to_owned(), len, is_on_disk: false, medium }
    }

    pub(super) fn error(&self, problem: impl Into<Problem>) -> ReplayError {
        ReplayError::new(&self.path, problem)
    }

    pub(super) fn corrupt(&self, offset: u64, detail: impl Into<String>) -> ReplayError {
        self.error(Problem::Corrupt { offset, detail: detail.into() })
    }

    /// Fewer bytes than asked for where the file ends.
    pub(super) fn read(&self, offset: u64, len: usize) -> Result<Vec<u8>, ReplayError> {
        let mut bytes = vec![0; self.len.saturating_sub(offset).min(len as u64) as usize];
        if !bytes.is_empty() {
            let mut medium = self.medium.lock().unwrap_or_else(PoisonError::into_inner);
            let failed = |error: io::Error| self.error(error);
            let now = medium.stream_position().map_err(failed)?;
            medium.seek_relative(offset as i64 - now as i64).map_err(failed)?;
            medium.read_exact(&mut bytes).map_err(failed)?;
        }
        Ok(bytes)
    }

    /// The head at `offset`, unless the file ends before its frame does.
    pub(super) fn head(&self, offset: u64) -> Result<Option<Head>, ReplayError> {
        let Ok(bytes) = self.read(offset, HEAD_BYTES)?.try_into() else { return Ok(None) };
        let head = Head::parse(&bytes, offset).map_err(|detail| self.corrupt(offset, detail))?;
        Ok((head.end() <= self.len).then_some(head))
    }

    /// The checked and expanded bytes of a frame.
    pub(super) fn frame(&self, place: Place) -> Result<Vec<u8>, ReplayError> {
        let head = self.head(place.offset)?.filter(|head| head.place == place);
        let head =
            head.ok_or_else(|| self.corrupt(place.offset, "it changed while it was open"))?;
        let stored = self.read(place.offset + HEAD_BYTES as u64, head.stored as usize)?;
        head.expand(&stored).map_err(|detail| self.corrupt(place.offset, detail))
    }

    /// A frame that holds JSON.
    pub(super) fn json<T: DeserializeOwned>(
        &self,
        place: Place,
        what: &str,
    ) -> Result<T, ReplayError> {
        crate::schema::from_json(&self.frame(place)?).map_err(|error| {
            let detail = format!("the {what} is unreadable: {:.200}", error.to_string());
            self.corrupt(place.offset, detail)
        })
    }
}
