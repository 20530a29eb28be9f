//! The drivers that take a recorder's records to bytes, and those to where they are wanted.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use super::RecordError;
use crate::replay::{BackgroundWriter, Diagnostics, Record, Recorder, Writer};

pub(super) enum Output {
    /// Any `Write`, from a thread of its own. With it goes the file's path, if it is one.
    Thread(BackgroundWriter, Option<PathBuf>),
    /// Bytes that wait to be taken. It needs no thread, file or clock.
    Memory(Box<Writer<Vec<u8>>>),
    Finished,
}

impl Output {
    fn failed(&self, error: io::Error) -> RecordError {
        let path = if let Self::Thread(_, path) = self { path.clone() } else { None };
        RecordError::Write { path, error }
    }

    /// The error that the writer has met, if any.
    pub(super) fn error(&self) -> Option<RecordError> {
        let error = match self {
            Self::Thread(writer, _) => writer.error(),
            Self::Memory(writer) => writer.error(),
            Self::Finished => None,
        };
        error.map(|error| self.failed(io::Error::new(error.kind(), error.to_string())))
    }

    pub(super) fn flush(&mut self) -> Result<(), RecordError> {
        let is_written = if let Self::Thread(writer, _) = self {
            writer.flush()
        } else {
            self.record(Record::Flush);
            true
        };
        let stalled = || io::Error::new(io::ErrorKind::TimedOut, "the output has stalled");
        self.error().or_else(|| (!is_written).then(|| self.failed(stalled()))).map_or(Ok(()), Err)
    }

    pub(super) fn take_bytes(&mut self) -> Vec<u8> {
        let Self::Memory(writer) = self else { return Vec::new() };
        writer.out().map(std::mem::take).unwrap_or_default()
    }

    /// Gives the bytes that have yet to be taken.
    pub(super) fn finish(&mut self) -> Result<Vec<u8>, RecordError> {
        let (result, path) = match std::mem::replace(self, Self::Finished) {
            Self::Thread(writer, path) => (writer.finish().map(|()| Vec::new()), path),
            Self::Memory(writer) => (writer.finish(), None),
            Self::Finished => (Ok(Vec::new()), None),
        };
        result.map_err(|error| RecordError::Write { path, error })
    }
}

impl Recorder for Output {
    fn record(&mut self, record: Record) {
        match self {
            Self::Thread(writer, _) => writer.record(record),
            Self::Memory(writer) => writer.record(record),
            Self::Finished => {}
        }
    }

    fn diagnostics(&self) -> Diagnostics {
        match self {
            Self::Thread(writer, _) => writer.diagnostics(),
            Self::Memory(writer) => writer.diagnostics(),
            Self::Finished => Diagnostics::default(),
        }
    }
}

/// A file that comes into being, with its folder, when it is first needed.
pub(super) struct LazyFile {
    path: PathBuf,
    file: Option<File>,
}

impl LazyFile {
    /// Fails now, and not when the evidence is due, if there is such a file already.
    pub(super) fn new(path: PathBuf) -> io::Result<Self> {
        if path.symlink_metadata().is_ok() {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "it exists already"));
        }
        Ok(Self { path, file: None })
    }

    pub(super) fn open(&mut self) -> io::Result<&mut File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
                File::create_new(&self.path)?
            }
        };
        Ok(self.file.insert(file))
    }
}

impl Write for LazyFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.open()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_mut().map_or(Ok(()), File::flush)
    }
}
