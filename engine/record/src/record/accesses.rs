//! Turns the log of the accesses to tracked values into a step's writes.

use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

use crate::math::access::{self, Access, DRAW, Shown, Site, UNKNOWN};
use crate::replay::{Remark, Source, Written};
use crate::schema::Schema;

/// How many lines are found without a search.
const SLOTS: usize = 256;

/// What a value has been claimed for: the source of its accesses without a line, and whether machines
/// that agree in it give it one digest. `None` if it is not compared.
type Describe<'a> = &'a dyn Fn(u64) -> Option<(Source, bool)>;

/// Follows the accesses of one machine, or of one of its systems, on the thread that runs its steps.
#[doc(hidden)]
pub struct Accesses {
    /// The epoch that began when the state was last shown.
    since: u32,
    /// The schema whose fields the lines are of.
    schema: Option<Schema>,
    lines: Vec<Line>,
    /// By a hash of its site and its field, the position of a line.
    slots: Box<[u32; SLOTS]>,
    sources: Arc<Vec<Source>>,
    /// How many runs the last step had, which this one is likely to have too.
    last_runs: usize,
}

/// A place in the code, as it accesses one field.
#[derive(Clone, Copy)]
struct Line {
    site: Site,
    field: u64,
    /// A position among the sources, if the field is compared. One line may have several sites.
    source: Option<u32>,
    has_digests: bool,
}

/// The accesses that one line has made in a row.
struct Run {
    source: u32,
    /// A hash of what they left, which is odd, or `UNKNOWN`.
    values: u32,
    count: u32,
}

/// The accesses that have led to one state, in a form that is quick to make.
#[doc(hidden)]
pub struct Accessed {
    sources: Arc<Vec<Source>>,
    runs: Vec<Run>,
}

impl Accessed {
    pub(super) fn words(&self) -> usize {
        2 * self.runs.len()
    }

    pub fn into_writes(self) -> impl Iterator<Item = Written> {
        self.runs.into_iter().map(move |Run { source, values, count }| Written {
            source: self.sources[source as usize].clone(),
            // 16 bits of each hash are worth their place in the file.
            values: if values == UNKNOWN { Written::UNKNOWN } else { 2 + (values >> 16) },
            order: count,
        })
    }
}

impl Default for Accesses {
    fn default() -> Self {
        Self {
            since: access::next_epoch(),
            schema: None,
            lines: Vec::new(),
            slots: Box::new([0; SLOTS]),
            sources: Arc::default(),
            last_runs: 0,
        }
    }
}

impl Accesses {
    /// The text of the [`Remark::Access`] of a system's access, which names only the type that holds the value.
    pub const OF_SYSTEM: &str = "system";

    /// A step is about to run. Accesses since the state was last shown count as its own.
    pub fn begin_step(&self) {
        access::begin(self.since, true);
    }

    /// The state is about to be shown between two steps.
    pub(super) fn begin_look(&self) {
        access::begin(self.since, false);
    }

    /// Runs what flattens the state, so that its tracked values are found.
    #[inline]
    pub fn within<T>(flatten: impl FnOnce() -> T) -> T {
        access::showing(Shown::Accessed, flatten)
    }

    /// The accesses that have changed a compared field of the state that `schema` has just flattened.
    pub fn take(&mut self, schema: &Schema) -> Option<Accessed> {
        self.since = access::next_epoch();
        let describe = |field| {
            let (path, has_digests) = schema.claimed_field(field)?;
            Some((Source::new(path).remark(Remark::Access, ""), has_digests))
        };
        let runs = access::end(|log| {
            self.may_be_of_state(log).then(|| {
                if !self.schema.as_ref().is_some_and(|known| known.is(schema)) {
                    (self.schema, self.lines, self.sources) =
                        (Some(schema.clone()), Vec::new(), Arc::default());
                }
                self.runs(log, &describe)
            })
        });
        Some(Accessed { runs: runs?, sources: self.sources.clone() })
    }

    /// The same as the step's writes.
    pub fn take_writes(&mut self, schema: &Schema) -> Vec<Written> {
        self.take(schema).map_or_else(Vec::new, |accessed| accessed.into_writes().collect())
    }

    /// One system of a step is about to run, in a game whose state is copied system by system.
    #[inline]
    pub fn begin_system() {
        access::begin(access::next_epoch(), true);
    }

    /// Its accesses to the values that have been claimed since. If it has made some on other threads,
    /// their order is not known, and one run of no accesses stands for them all.
    pub fn take_of_system(
        &mut self,
        describe: &dyn Fn(u64) -> Option<(Source, bool)>,
    ) -> Option<Accessed> {
        let runs = access::end(|log| {
            let mut runs = self.may_be_of_state(log).then(|| self.runs(log, describe))?;
            if log.iter().any(|access| access.is_outside && access.field != 0) {
                runs.truncate(1);
                runs.iter_mut().for_each(|run| run.count = 0);
            }
            Some(runs)
        });
        Some(Accessed { runs: runs?, sources: self.sources.clone() })
    }

    #[inline]
    fn may_be_of_state(&self, log: &[Access]) -> bool {
        !log.is_empty() && (!self.lines.is_empty() || log.iter().any(|access| access.field != 0))
    }

    fn runs(&mut self, log: &mut [Access], describe: Describe<'_>) -> Vec<Run> {
        adopt_orphans(log, &self.lines);
        let mut all = Vec::with_capacity(self.last_runs);
        let mut run = Run { source: 0, values: 1, count: 0 };
        for access in log.iter().filter(|access| access.field != 0) {
            let Line { source: Some(source), has_digests, .. } = self.line(access, describe) else {
                continue;
            };
            if access.left == access.found && ![UNKNOWN, DRAW].contains(&access.left) {
                continue;
            }
            if source != run.source {
                let ended = std::mem::replace(&mut run, Run { source, values: 1, count: 0 });
                if ended.count > 0 {
                    all.push(ended);
                }
            }
            run.count += 1;
            run.values = match access.left {
                DRAW => run.values,
                left if left == UNKNOWN || !has_digests || run.values == UNKNOWN => UNKNOWN,
                left => (run.values.rotate_left(13) ^ left).wrapping_mul(0x9e37_79b1) | 1,
            };
        }
        all.extend((run.count > 0).then_some(run));
        all.truncate(Written::MAX);
        self.last_runs = all.len();
        all
    }

    #[inline]
    fn line(&mut self, access: &Access, describe: Describe<'_>) -> Line {
        let slot = ((ptr::from_ref(access.site).addr() >> 3) ^ access.field as usize) % SLOTS;
        match self.lines.get(self.slots[slot] as usize) {
            Some(line) if line.is_of(access) => *line,
            _ => self.find_line(access, slot, describe),
        }
    }

    #[cold]
    fn find_line(&mut self, access: &Access, slot: usize, describe: Describe<'_>) -> Line {
        let known = self.lines.iter().position(|line| line.is_of(access));
        let position = known.unwrap_or(self.lines.len());
        if known.is_none() {
            let Access { site, field, .. } = *access;
            let (source, has_digests) = describe(field).unzip();
            // Machines that were built on Windows and elsewhere must name a line alike.
            let file = site.file().replace('\\', "/");
            let source = source.map(|source| {
                let source = source.at(&file, site.line());
                self.sources.iter().position(|known| *known == source).unwrap_or_else(|| {
                    Arc::make_mut(&mut self.sources).push(source);
                    self.sources.len() - 1
                }) as u32
            });
            self.lines.push(Line { site, field, source, has_digests: has_digests == Some(true) });
        }
        self.slots[slot] = position as u32;
        self.lines[position]
    }
}

impl Line {
    #[inline]
    fn is_of(&self, access: &Access) -> bool {
        ptr::eq(self.site, access.site) && self.field == access.field
    }
}

/// A value that the step has dropped or replaced is not claimed. Its accesses must not look left out,
/// so they go to the field that their line has otherwise accessed.
fn adopt_orphans(log: &mut [Access], lines: &[Line]) {
    if log.iter().all(|access| access.field != 0) {
        return;
    }
    let earlier = lines.iter().filter(|line| line.source.is_some()).map(|it| (it.site, it.field));
    let mut now: Vec<_> =
        log.iter().filter(|it| it.field != 0).map(|it| (it.site, it.field)).collect();
    now.dedup_by_key(|(site, field)| (ptr::from_ref(*site), *field));
    let fields: HashMap<_, _> =
        earlier.chain(now).map(|(site, field)| (ptr::from_ref(site), field)).collect();
    for orphan in log.iter_mut().filter(|access| access.field == 0) {
        orphan.field = fields.get(&ptr::from_ref(orphan.site)).copied().unwrap_or(0);
    }
}
