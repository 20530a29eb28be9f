//! Recorder outputs: a writer thread, or a buffer in memory.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use super::RecordError;
use super::calls::{Call, Calls};
use super::output_thread::{Wait, copy_of};
use super::translator::Translator;
use super::writer_thread::WriterThread;
use crate::replay::Record;

/// Waits until a flush is done.
pub(super) type Flush = Box<dyn FnOnce(Wait) -> Result<(), RecordError> + Send>;

pub(super) enum Output {
    /// Any `Write`, from threads of its own. `path` is the file's, if it is one.
    Thread {
        thread: WriterThread,
        path: Option<PathBuf>,
    },
    /// Bytes that wait to be taken. It needs no thread, file or clock.
    Memory(Box<Translator<Vec<u8>>>, Calls),
    Finished,
}

impl Output {
    /// Lets `add` put a call with so many words of values into the batch.
    #[inline]
    pub(super) fn push(&mut self, words: usize, add: impl FnOnce(&mut Calls)) {
        match self {
            Self::Thread { thread, .. } => thread.push(words, add),
            Self::Memory(translator, calls) => {
                add(calls);
                translator.translate(calls);
            }
            Self::Finished => {}
        }
    }

    #[inline]
    pub(super) fn call(&mut self, call: impl Into<Call>) {
        self.push(0, |batch| batch.calls.push(call.into()));
    }

    /// The error that the writer has met, if any.
    #[inline]
    pub(super) fn error(&self) -> Option<RecordError> {
        let (error, path) = match self {
            Self::Thread { thread, path } => (thread.error()?, path.clone()),
            Self::Memory(translator, _) => (translator.out.writer.error()?, None),
            Self::Finished => return None,
        };
        Some(RecordError::Write { path, error: copy_of(error) })
    }

    /// Has all so far written, and `calls`. It does not wait, but gives the wait.
    pub(super) fn flush(&mut self, calls: impl IntoIterator<Item = Call>) -> Flush {
        let Self::Thread { thread, path } = self else {
            calls.into_iter().chain([Record::Flush.into()]).for_each(|call| self.call(call));
            let error = self.error();
            return Box::new(|_| error.map_or(Ok(()), Err));
        };
        let (flush, path) = (thread.flush(calls), path.clone());
        Box::new(|wait| flush(wait).map_err(|error| RecordError::Write { path, error }))
    }

    pub(super) fn take_bytes(&mut self) -> Vec<u8> {
        let Self::Memory(translator, _) = self else { return Vec::new() };
        translator.out.writer.out().map(std::mem::take).unwrap_or_default()
    }

    /// Gives the bytes that have yet to be taken.
    pub(super) fn finish(&mut self) -> Result<Vec<u8>, RecordError> {
        let (result, path) = match std::mem::replace(self, Self::Finished) {
            Self::Thread { mut thread, path } => (thread.finish().map(|()| Vec::new()), path),
            Self::Memory(translator, _) => (translator.out.writer.finish(), None),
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
