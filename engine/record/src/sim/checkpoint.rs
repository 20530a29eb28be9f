//! Checkpoints: named places inside a step, with a short hash of a value at each.
//!
//! They are collected for each thread, so a step needs no handle to pass one. While nobody
//! collects, a checkpoint costs the test of one flag.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::portable_path;
use crate::schema::Value;

/// How many checkpoints of one step count. Later ones are passed over.
pub const MAX_CHECKPOINTS: usize = 4096;

/// Where a checkpoint stands in the game's code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Site {
    pub file: String,
    pub line: u32,
    pub label: String,
}

impl Site {
    /// The most bytes in a file's name or a label.
    pub const MAX_BYTES: usize = 256;

    fn new(location: &Location<'_>, label: &str) -> Self {
        Self { file: Self::file(location.file()), line: location.line(), label: Self::label(label) }
    }

    /// A file's name as a replay holds it. Of one that is too long, the end says most.
    pub fn file(file: &str) -> String {
        let file = portable_path(file);
        file[file.ceil_char_boundary(file.len().saturating_sub(Self::MAX_BYTES))..].into()
    }

    pub fn label(label: &str) -> String {
        label[..label.floor_char_boundary(Self::MAX_BYTES)].into()
    }
}

/// One passing of a checkpoint.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Checkpoint {
    pub site: Arc<Site>,
    pub hash: u32,
    /// A replay has only the hash. A step that is run again keeps the value too.
    pub value: Option<Box<Value>>,
}

/// What is kept of each checkpoint.
#[derive(Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum CheckpointDetail {
    Hashes,
    Values,
}

#[derive(Default)]
struct Collector {
    passed: Vec<Checkpoint>,
    sites: BTreeMap<(u32, &'static str, &'static str), Arc<Site>>,
}

thread_local! {
    /// Apart from the collector, since a constant without a destructor is the cheapest to read.
    static KEEP: Cell<Option<CheckpointDetail>> = const { Cell::new(None) };
    static COLLECTOR: RefCell<Collector> = RefCell::default();
}

/// Notes that the step has come this far, and has `value` here.
///
/// With [checkpoints on](crate::replay::Diagnostics::checkpoints), a hash of the value is recorded.
/// A report then says between which two checkpoints the machines parted, or that one took a branch
/// which the other did not. While they are off, the value is not looked at.
///
/// Give each place a label of its own, pass only what must be equal on all machines, and call it
/// on the thread that runs the step. The first 4,096 of a step count.
///
/// ```
/// # use retick_record::internal as retick;
/// # let (mut gold, bounty) = (0, 5);
/// gold += bounty;
/// retick::checkpoint("bounties paid", &gold);
/// ```
#[inline]
#[track_caller]
pub fn checkpoint<T: Serialize + ?Sized>(label: &'static str, value: &T) {
    if let Some(keep) = KEEP.get() {
        pass(keep, label, Location::caller(), &|| Value::of(value));
    }
}

#[cold]
fn pass(
    keep: CheckpointDetail,
    label: &'static str,
    location: &'static Location<'static>,
    read: &dyn Fn() -> Option<Value>,
) {
    if COLLECTOR.with_borrow(|collector| collector.passed.len()) == MAX_CHECKPOINTS {
        return;
    }
    // A value that refuses to be serialised still shows that the step came by.
    let value = read().unwrap_or(Value::Unit);
    COLLECTOR.with_borrow_mut(|Collector { passed, sites }| {
        let site = sites.entry((location.line(), label, location.file()));
        let site = site.or_insert_with(|| Arc::new(Site::new(location, label))).clone();
        let hash = value.digest() as u32;
        let value = (keep == CheckpointDetail::Values).then(|| Box::new(value));
        passed.push(Checkpoint { site, hash, value });
    });
}

/// Collects this thread's checkpoints from now on.
pub fn collect_checkpoints(keep: CheckpointDetail) {
    COLLECTOR.with_borrow_mut(|collector| collector.passed.clear());
    KEEP.set(Some(keep));
}

/// Ends that, and gives them. `None` if this thread was not collecting.
pub fn take_checkpoints() -> Option<Vec<Checkpoint>> {
    KEEP.take().map(|_| COLLECTOR.with_borrow_mut(|c| std::mem::take(&mut c.passed)))
}
