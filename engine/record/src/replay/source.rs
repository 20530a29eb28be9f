//! Which of the game's code wrote which fields, from a game that knows, as one with an ECS does.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::schema::Path;
use crate::sim::Site;

/// A piece of the game's code, and the fields that it writes.
/// [`Recorder::wrote`](crate::record::Recorder::wrote) takes it. A clone is cheap.
///
/// ```
/// # use retick_record::internal as retick;
/// use retick::record::{Hazard, Source};
///
/// let source = Source::new("units[].health".parse()?)
///     .label("apply_poison")
///     .at("src/combat.rs", 41)
///     .hazard(Hazard::OutsideValue, "`apply_poison` reads the wall clock.");
/// # Ok::<(), retick::schema::SchemaError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub struct Source(pub Arc<SourceRow>);

/// Its serde layout is the file format.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[doc(hidden)]
pub struct SourceRow {
    pub fields: Path,
    pub label: Option<String>,
    pub line: Option<(String, u32)>,
    /// By number, so that a reader can pass over those of a later release.
    hazards: Vec<(u8, String)>,
}

/// Something about a [`Source`] that is known to cause desyncs.
///
/// A report gives it as a clue, and only for a desync that began there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Hazard {
    // The numbers are the file's.
    /// It uses state that a load does not restore.
    NotRestored = 1,
    /// It uses an entity that rollbacks know nothing of.
    UntrackedEntity = 2,
    /// It keeps state of its own from one step to the next.
    KeptState = 3,
    /// It reads something that changes outside the steps, such as a clock.
    OutsideValue = 4,
    /// It runs outside the steps.
    OutsideWrite = 5,
    /// All that it is given is sound, so whatever differs comes from inside it.
    UnseenValue = 6,
}

/// What a source says besides its hazards, with a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Remark {
    // The numbers are the file's, and follow those of the hazards.
    /// It reads the fields on the lines of the text, which no load restores.
    Reads = 32,
    /// No load is meant to restore its fields, so they may belong to each machine alone.
    Unrestored = 33,
    /// It and other code that nothing orders have changed one value. The text says so in full.
    Race = 34,
    /// A load has left its write to something that is not recorded. The text says so in full.
    NotUndone = 35,
    /// What the text names is state, and is not recorded.
    Unreadable = 36,
    /// It is about this machine alone.
    Local = 37,
    /// It is left out on purpose.
    Ignored = 38,
    /// The order of the code that it names is left open, and only one order was run.
    OpenOrder = 39,
    /// It is a line that accesses a tracked value.
    Access = 40,
    /// It writes nothing, and its `order` is the game's own checksum of the step's result.
    Checksum = 48,
}

impl Source {
    const MAX_HAZARDS: usize = 8;
    const MAX_HAZARD_BYTES: usize = 512;

    /// Code that writes `fields`, in which `[]` stands for any item or entry.
    pub fn new(fields: Path) -> Self {
        Self(SourceRow { fields, ..SourceRow::default() }.into())
    }

    /// What the code is called, such as a system's name. It is cut to 256 bytes.
    pub fn label(mut self, label: &str) -> Self {
        Arc::make_mut(&mut self.0).label = Some(Site::label(label));
        self
    }

    /// Where the write is. The file's path is kept [from its crate's folder on](crate::sim::portable_path),
    /// and to its last 256 bytes.
    pub fn at(mut self, file: &str, line: u32) -> Self {
        Arc::make_mut(&mut self.0).line = Some((Site::file(file), line));
        self
    }

    /// Adds a hazard, with a sentence or two of at most 512 bytes. The first 8 are kept.
    pub fn hazard(self, hazard: Hazard, text: &str) -> Self {
        self.with(hazard as u8, text)
    }

    /// It counts as one of the hazards.
    #[doc(hidden)]
    pub fn remark(self, remark: Remark, text: &str) -> Self {
        self.with(remark as u8, text)
    }

    fn with(mut self, number: u8, text: &str) -> Self {
        if self.0.hazards.len() < Self::MAX_HAZARDS {
            let text = &text[..text.floor_char_boundary(Self::MAX_HAZARD_BYTES)];
            Arc::make_mut(&mut self.0).hazards.push((number, text.to_owned()));
        }
        self
    }
}

impl SourceRow {
    pub fn hazards(&self) -> impl Iterator<Item = (Hazard, &str)> {
        use Hazard::*;
        let known =
            [NotRestored, UntrackedEntity, KeptState, OutsideValue, OutsideWrite, UnseenValue];
        self.hazards.iter().filter_map(move |(number, text)| {
            Some((known.into_iter().find(|&hazard| hazard as u8 == *number)?, text.as_str()))
        })
    }

    pub fn remarks(&self) -> impl Iterator<Item = (Remark, &str)> {
        use Remark::*;
        let known = [
            Reads, Unrestored, Race, NotUndone, Unreadable, Local, Ignored, OpenOrder, Access,
            Checksum,
        ];
        self.hazards.iter().filter_map(move |(number, text)| {
            Some((known.into_iter().find(|&remark| remark as u8 == *number)?, text.as_str()))
        })
    }

    pub fn is_access(&self) -> bool {
        self.hazards.first().is_some_and(|(number, _)| *number == Remark::Access as u8)
    }

    pub(super) fn is_within_limits(&self) -> bool {
        let mut names = self.label.iter().chain(self.line.iter().map(|(file, _)| file));
        names.all(|name| name.len() <= Site::MAX_BYTES)
            && self.hazards.len() <= Source::MAX_HAZARDS
            && self.hazards.iter().all(|(_, text)| text.len() <= Source::MAX_HAZARD_BYTES)
    }
}

/// All that one source wrote in a step or between two, or else the accesses that one line made in a row.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Written {
    pub source: Source,
    /// A hash of what it wrote.
    pub values: u32,
    /// A hash of the order in which it met its items, or the number of the accesses.
    pub order: u32,
}

impl Written {
    /// How many count for one step, or for one change between steps.
    pub const MAX: usize = 1 << 14;
    /// The `values` of accesses that have left something of which there is no hash.
    pub const UNKNOWN: u32 = 1;
    /// What each is charged, in words.
    pub(crate) const WORDS: usize = 3;
}
