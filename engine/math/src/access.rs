//! Logs the lines on which a step changes tracked values. It is in this crate because `Rng` is one.
//!
//! A value does not know which field of the state it is. So its accesses form a chain in the
//! thread's log, and the recorder claims that chain for a field when it next serialises the value.
//! The chain of a value that is not in the state is never claimed.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Serialize, Serializer};

/// The newtype in which a tracked value shows itself to Retick's own serialisers, and to no others.
pub const MARKER: &str = "$retick::tracked";
/// The digest of a value that is too large to have one.
pub const UNKNOWN: u32 = 0;
/// That of a generator, whose value follows from the number of its draws.
pub const DRAW: u32 = u32::MAX;

/// A step with more accesses has none recorded.
const MAX_ACCESSES: usize = 1 << 22;
/// No position in the log.
const NOWHERE: u32 = u32::MAX;

/// Counts the steps that have begun and the states that have been shown, on all threads.
static EPOCH: AtomicU32 = AtomicU32::new(1);

/// A line of the game's code.
pub type Site = &'static Location<'static>;

/// One mutable access to a value.
#[derive(Clone, Copy)]
pub struct Access {
    /// Where it is made.
    pub site: Site,
    /// The digest of the value before it.
    pub found: u32,
    /// The same after it.
    pub left: u32,
    /// What the value has been [claimed](claim) for, or 0.
    pub field: u64,
    /// Whether it was made outside the step or on another thread, so that its place in the order is not known.
    pub is_outside: bool,
    previous: u32,
}

/// Which tracked values put the [`MARKER`] round themselves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    /// None, as for any serialiser of the game's own.
    None,
    /// Those with an access that has not been recorded.
    Accessed,
    /// Every one.
    All,
}

thread_local! {
    /// The epoch of the running step, or 0.
    static STEP: Cell<u32> = const { Cell::new(0) };
    /// An access outside the step counts if it is of this epoch or a later one.
    static SINCE: Cell<u32> = const { Cell::new(u32::MAX) };
    static SHOWN: Cell<Shown> = const { Cell::new(Shown::None) };
    /// The value that is being serialised, with its digest.
    static OFFERED: Cell<Option<(Trail, u32)>> = const { Cell::new(None) };
    static LOG: RefCell<Vec<Access>> = const { RefCell::new(Vec::new()) };
}

/// What a tracked value keeps of its last access.
#[derive(Clone, Copy)]
pub struct Trail {
    site: Option<Site>,
    epoch: u32,
    /// In the log of that epoch's step, unless it was made outside any or on another thread.
    position: u32,
}

impl Default for Trail {
    fn default() -> Self {
        Self::NONE
    }
}

impl Trail {
    /// That of a value which has had no access.
    pub const NONE: Self = Self { site: None, epoch: 0, position: NOWHERE };

    /// The caller is about to change a value that has this `digest`.
    #[inline]
    #[track_caller]
    pub fn note(&mut self, digest: impl FnOnce() -> u32) {
        let site = Location::caller();
        match STEP.get() {
            0 => *self = Self { site: Some(site), epoch: EPOCH.load(Relaxed), position: NOWHERE },
            step => self.log(site, step, digest()),
        }
    }

    #[inline(never)]
    fn log(&mut self, site: Site, epoch: u32, found: u32) {
        LOG.with_borrow_mut(|log| {
            if log.len() < MAX_ACCESSES {
                let previous = self.end_chain(log, found);
                *self = Self { site: Some(site), epoch, position: log.len() as u32 };
                let left = if found == DRAW { DRAW } else { UNKNOWN };
                log.push(Access { site, found, left, field: 0, is_outside: false, previous });
            }
        });
    }

    #[inline]
    fn is_unrecorded(&self) -> bool {
        match self.position {
            NOWHERE => self.site.is_some() && self.epoch >= SINCE.get(),
            _ => self.epoch == STEP.get(),
        }
    }

    /// Notes what its last access has `left`, and gives that one's position in the log.
    #[inline]
    fn end_chain(&self, log: &mut Vec<Access>, left: u32) -> u32 {
        let Some(site) = self.site.filter(|_| self.is_unrecorded()) else { return NOWHERE };
        if let Some(last) = log.get_mut(self.position as usize) {
            last.left = left;
            return self.position;
        }
        log.push(Access {
            site,
            found: UNKNOWN,
            left,
            field: 0,
            is_outside: true,
            previous: NOWHERE,
        });
        log.len() as u32 - 1
    }

    /// Serialises its `value`, and lets the recorder's serialiser [`claim`] it.
    ///
    /// # Errors
    /// If the value's own serialisation fails.
    #[inline]
    pub fn serialize<S: Serializer>(
        &self,
        value: &impl Serialize,
        digest: impl FnOnce() -> u32,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        match SHOWN.get() {
            Shown::Accessed if self.is_unrecorded() => OFFERED.set(Some((*self, digest()))),
            Shown::All => {}
            _ => return value.serialize(out),
        }
        out.serialize_newtype_struct(MARKER, value)
    }
}

/// The value inside the [`MARKER`] that has just come is `field`, which is not 0.
pub fn claim(field: u64) {
    claim_later()(field);
}

/// The same for a serialiser that knows the field only once it has been through the value.
pub fn claim_later() -> impl FnOnce(u64) {
    let offered = OFFERED.take();
    move |field: u64| {
        let Some((trail, digest)) = offered else { return };
        LOG.with_borrow_mut(|log| {
            let mut position = trail.end_chain(log, digest);
            // Clones share the start of a chain.
            while let Some(access) = log.get_mut(position as usize).filter(|it| it.field != field) {
                (access.field, position) = (field, access.previous);
            }
        });
    }
}

/// Begins an epoch, and gives it.
pub fn next_epoch() -> u32 {
    EPOCH.fetch_add(1, Relaxed).wrapping_add(1)
}

/// Empties this thread's log. It will take the accesses that have been made outside a step `since`
/// that epoch, and if one `is_step`, all from now on.
pub fn begin(since: u32, is_step: bool) {
    STEP.set(if is_step { next_epoch() } else { 0 });
    SINCE.set(since);
    LOG.with_borrow_mut(Vec::clear);
}

/// Runs a serialiser that knows the [`MARKER`].
#[inline]
pub fn showing<T>(shown: Shown, serialize: impl FnOnce() -> T) -> T {
    struct Restore(Shown);

    impl Drop for Restore {
        fn drop(&mut self) {
            SHOWN.set(self.0);
        }
    }

    let _restore = Restore(SHOWN.replace(shown));
    serialize()
}

/// Ends the logging, and lets `read` have the accesses in their order.
pub fn end<T>(read: impl FnOnce(&mut [Access]) -> T) -> T {
    STEP.set(0);
    SINCE.set(u32::MAX);
    LOG.with_borrow_mut(|log| {
        let whole = if log.len() < MAX_ACCESSES { log.len() } else { 0 };
        let result = read(&mut log[..whole]);
        log.clear();
        result
    })
}
