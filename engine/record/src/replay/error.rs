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
    #[doc(hidden)]
    pub fn new(path: &Path, problem: impl Into<Problem>) -> Self {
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
    /// The file is something that people mistake for a replay.
    #[error("this is {what}, not a replay; {advice}")]
    #[non_exhaustive]
    OtherFormat {
        /// What it is.
        what: String,
        /// What to do with it.
        advice: &'static str,
    },
    /// The folder holds no replay.
    #[error("the folder holds no .retick file; `retick import` makes those from logs")]
    NoReplays,
    /// The file ends before its first header does. One cut off later opens, with a warning.
    #[error("the file is cut off before the end of its header, so no tick can be read")]
    CutOff,
    /// The file has no header that is intact.
    #[error("its header is damaged, and no tick can be read without that")]
    NoHeader,
    /// Some bytes are malformed, or break a limit. Bytes that fail a checksum are a gap instead.
    #[error("the file is corrupt at byte {offset}: {}", printable(.detail))]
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

impl Problem {
    /// What a file is that has no replay's signature, by its first bytes.
    pub(super) fn of_foreign(start: &[u8]) -> Self {
        const IMPORT: &str =
            "if it is a log, run `retick import FILE… -o DIR`, and give that folder";
        let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
        let (what, advice) = match infer::get(start).map(|kind| kind.extension()) {
            Some(kind @ ("zip" | "7z" | "rar" | "tar" | "gz" | "bz2" | "xz" | "zst")) => {
                (format!("a {kind} archive"), "unpack it, and give the folder with the replays")
            }
            Some("html") => ("a web page".to_owned(), "open it in a browser"),
            _ if start.iter().all(is_text) || start.starts_with(b"\xff\xfe") => {
                ("text".to_owned(), IMPORT)
            }
            _ => return Self::Foreign,
        };
        Self::OtherFormat { what, advice }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Io(error),
        }
    }
}

#[doc(hidden)]
pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}
