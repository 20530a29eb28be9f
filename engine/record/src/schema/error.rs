//! Why a type or a value cannot be described.

use std::fmt;

use super::path::{Path, Segment};

pub(super) type Result<T = (), E = SchemaError> = std::result::Result<T, E>;

/// A type, a value or a hint that the schema cannot work with, and the field at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError(Box<Inner>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Inner {
    path: Path,
    problem: String,
}

impl SchemaError {
    #[cold]
    #[doc(hidden)]
    pub fn new(problem: impl fmt::Display) -> Self {
        Self(Box::new(Inner { path: Path::default(), problem: problem.to_string() }))
    }

    #[doc(hidden)]
    pub fn at(path: &Path, problem: impl fmt::Display) -> Self {
        Self(Box::new(Inner { path: path.clone(), problem: problem.to_string() }))
    }

    /// Errors are raised at a leaf and learn their path on the way out.
    #[cold]
    pub(super) fn inside(mut self, segment: Segment) -> Self {
        self.0.path.0.insert(0, segment);
        self
    }

    #[cold]
    #[inline(never)]
    pub(super) fn in_field(self, name: &str) -> Self {
        self.inside(Segment::name(name))
    }

    /// The field at fault. It is empty when the fault lies with the value as a whole.
    pub fn path(&self) -> &Path {
        &self.0.path
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.path.0.is_empty() {
            write!(f, "`{}`: ", self.0.path)?;
        }
        f.write_str(&self.0.problem)
    }
}

impl std::error::Error for SchemaError {}

impl serde::ser::Error for SchemaError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for SchemaError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}
