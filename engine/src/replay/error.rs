//! Why a replay cannot be read or written.

use std::io;
use std::path::{Path, PathBuf};

use super::{FORMAT_VERSION, MatchId, Peer};
use crate::schema::printable;

/// A file, and what is wrong with it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", shown(.path))]
pub struct ReplayError {
    path: PathBuf,
    problem: Problem,
}

impl ReplayError {
    pub(crate) fn new(path: &Path, problem: impl Into<Problem>) -> Self {
        Self { path: path.to_owned(), problem: problem.into() }
    }

    /// The file or folder at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What is wrong with it.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }
}

/// What can be wrong with a replay.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// Nothing has that name.
    #[error("there is no such file or folder")]
    Missing,
    /// The file has no bytes.
    #[error("the file is empty")]
    Empty,
    /// The file is something else.
    #[error("this is not a Retick replay")]
    Foreign,
    /// The folder holds no replay.
    #[error("the folder holds no .retick file")]
    NoReplays,
    /// The file ends before its first header does. One cut off later opens, with a warning.
    #[error("the file is cut off before the end of its header, so no tick can be read")]
    CutOff,
    /// Some bytes are not as they were written, or break a limit.
    #[error(
        "the file is corrupt at byte {offset}: {}; `retick recover` saves what is intact",
        printable(.detail)
    )]
    #[non_exhaustive]
    Corrupt {
        /// Where the damaged part starts.
        offset: u64,
        /// What is wrong there.
        detail: String,
    },
    /// A later release wrote it.
    #[error(
        "the replay has format {version}, but this release reads up to format {FORMAT_VERSION}; \
         upgrade Retick to open it"
    )]
    #[non_exhaustive]
    TooNew {
        /// The file's format version.
        version: u16,
    },
    /// Files of two matches were opened together.
    #[error("it is of match {this}, but {} is of match {that}; give one match at a time", shown(.other))]
    #[non_exhaustive]
    OtherMatch {
        /// This file's match.
        this: MatchId,
        /// The other file.
        other: PathBuf,
        /// Its match.
        that: MatchId,
    },
    /// Two timelines of a match describe their states differently, so they cannot be compared.
    #[error("{peer} has another type of state or input than {other}; they ran different builds")]
    #[non_exhaustive]
    OtherBuild {
        /// This timeline.
        peer: Peer,
        /// The one that it differs from.
        other: Peer,
    },
    /// The request cannot be met from this replay.
    #[error("{0}")]
    Unusable(String),
    /// The system refused to read or write.
    #[error("{0}")]
    Io(io::Error),
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Io(error),
        }
    }
}

pub(crate) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}
