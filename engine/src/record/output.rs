//! The drivers that take a recorder's calls to bytes, and those to where they are wanted.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use super::RecordError;
use super::calls::{Call, Calls};
use super::scribe::Scribe;
use crate::replay::{Pump, Record, Sink};

/// How far the output may be behind before the game waits, and before calls are dropped, in words.
const MAX_AWAITED: usize = (16 << 20) / size_of::<i64>();
const MAX_UNDROPPED: usize = (64 << 20) / size_of::<i64>();

pub(super) enum Output {
    /// Any `Write`, from a thread of its own. `path` is the file's, if it is one.
    Thread {
        pump: Pump<Calls>,
        path: Option<PathBuf>,
        waits: bool,
    },
    /// Bytes that wait to be taken. It needs no thread, file or clock.
    Memory(Box<Scribe<Vec<u8>>>, Calls),
    Finished,
}

impl Output {
    /// Lets `add` put a call with so many words of values into the batch.
    #[inline]
    pub(super) fn push(&mut self, words: usize, add: impl FnOnce(&mut Calls)) {
        match self {
            Self::Thread { pump, .. } => pump.push(Call::WORDS + words, add),
            Self::Memory(scribe, calls) => {
                add(calls);
                scribe.take(calls);
            }
            Self::Finished => {}
        }
    }

    #[inline]
    pub(super) fn call(&mut self, call: Call) {
        self.push(0, |batch| batch.calls.push(call));
    }

    pub(super) fn record(&mut self, record: Record) {
        self.call(Call::Record(record.into()));
    }

    /// If the game waits for its output, does so until that has room for so many words.
    #[inline]
    pub(super) fn make_room(&mut self, words: usize) {
        let most = MAX_AWAITED.saturating_sub(words);
        if let Self::Thread { pump, waits: true, .. } = self
            && pump.is_behind(most.max(Call::WORDS << 10))
        {
            pump.wait_for(most / 2, Duration::MAX);
        }
    }

    /// If the game does not wait, whether to drop its calls. That goes on until half is dealt with.
    #[inline]
    pub(super) fn is_overrun(&mut self, was_overrun: bool) -> bool {
        let Self::Thread { pump, waits: false, .. } = self else { return false };
        pump.is_behind(MAX_UNDROPPED >> u8::from(was_overrun))
    }

    fn failed(&self, error: io::Error) -> RecordError {
        let path = if let Self::Thread { path, .. } = self { path.clone() } else { None };
        RecordError::Write { path, error }
    }

    /// The error that the writer has met, if any.
    #[inline]
    pub(super) fn error(&mut self) -> Option<RecordError> {
        let error = match self {
            Self::Thread { pump, .. } => pump.error(),
            Self::Memory(scribe, _) => scribe.writer().error(),
            Self::Finished => None,
        };
        let error = error.map(|error| io::Error::new(error.kind(), error.to_string()))?;
        Some(self.failed(error))
    }

    pub(super) fn flush(&mut self) -> Result<(), RecordError> {
        self.record(Record::Flush);
        let is_written =
            if let Self::Thread { pump, waits, .. } = self { pump.drain(*waits) } else { true };
        let stalled = || io::Error::new(io::ErrorKind::TimedOut, "the output has stalled");
        self.error().or_else(|| (!is_written).then(|| self.failed(stalled()))).map_or(Ok(()), Err)
    }

    pub(super) fn take_bytes(&mut self) -> Vec<u8> {
        let Self::Memory(scribe, _) = self else { return Vec::new() };
        scribe.writer().out().map(std::mem::take).unwrap_or_default()
    }

    /// Gives the bytes that have yet to be taken.
    pub(super) fn finish(&mut self) -> Result<Vec<u8>, RecordError> {
        let (result, path) = match std::mem::replace(self, Self::Finished) {
            Self::Thread { mut pump, path, .. } => (pump.finish().map(|()| Vec::new()), path),
            Self::Memory(scribe, _) => (scribe.into_writer().finish(), None),
            Self::Finished => (Ok(Vec::new()), None),
        };
        result.map_err(|error| RecordError::Write { path, error })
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
