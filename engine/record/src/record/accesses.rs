//! Turns the log of the accesses to tracked values into a step's writes.

use std::collections::HashMap;
use std::ptr;

use crate::math::access::{self, Access, DRAW, Shown, Site, UNKNOWN};
use crate::replay::{Remark, Source, Written};
use crate::schema::Schema;

/// How many lines are found without a search.
const SLOTS: usize = 251;

/// Follows one machine's accesses, on the thread that runs its steps.
#[doc(hidden)]
pub struct Accesses {
    /// The epoch that began when the state was last shown.
    since: u32,
    /// The schema whose fields the lines are of.
    schema: Option<Schema>,
    lines: Vec<Line>,
    /// By a hash of its site and its field, the position of a line.
    slots: Vec<usize>,
}

/// A place in the code, as it accesses one field.
struct Line {
    site: Site,
    field: u64,
    /// `None` if the field is not compared.
    source: Option<Source>,
    /// The position of the first that has the same source. One line may have several sites.
    first: usize,
    has_digests: bool,
}

impl Default for Accesses {
    fn default() -> Self {
        Self { since: access::next_epoch(), schema: None, lines: Vec::new(), slots: vec![0; SLOTS] }
    }
}

impl Accesses {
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
    pub fn take(&mut self, schema: &Schema) -> Vec<Written> {
        self.since = access::next_epoch();
        access::end(|log| {
            let is_known = !self.lines.is_empty() || log.iter().any(|access| access.field != 0);
            if is_known && !log.is_empty() { self.writes(log, schema) } else { Vec::new() }
        })
    }

    fn writes(&mut self, log: &mut [Access], schema: &Schema) -> Vec<Written> {
        if !self.schema.as_ref().is_some_and(|known| known.is(schema)) {
            (self.schema, self.lines) = (Some(schema.clone()), Vec::new());
        }
        adopt_orphans(log, &self.lines);
        let (mut all, mut last) = (Vec::<Written>::new(), usize::MAX);
        for access in log.iter().filter(|access| access.field != 0) {
            let Line { source: Some(source), first, has_digests, .. } = self.line(access, schema)
            else {
                continue;
            };
            if access.left == access.found && ![UNKNOWN, DRAW].contains(&access.left) {
                continue;
            }
            if std::mem::replace(&mut last, *first) != *first {
                if all.len() == Written::MAX {
                    break;
                }
                all.push(Written { source: source.clone(), values: 1, order: 0 });
            }
            let run = all.last_mut().expect("one has been pushed");
            run.order += 1;
            run.values = match access.left {
                DRAW => run.values,
                left if left == UNKNOWN || !has_digests || run.values == UNKNOWN => UNKNOWN,
                left => (run.values.rotate_left(13) ^ left).wrapping_mul(0x9e37_79b1) | 1,
            };
        }
        // 16 bits of each hash are worth their place in the file.
        for run in &mut all {
            run.values =
                if run.values == UNKNOWN { Written::UNKNOWN } else { 2 + (run.values >> 16) };
        }
        all
    }

    #[inline]
    fn line(&mut self, access: &Access, schema: &Schema) -> &Line {
        let slot = (ptr::from_ref(access.site).addr() ^ access.field as usize) % SLOTS;
        let is_it = |line: &Line| ptr::eq(line.site, access.site) && line.field == access.field;
        if !self.lines.get(self.slots[slot]).is_some_and(is_it) {
            let known = self.lines.iter().position(is_it);
            self.slots[slot] = known.unwrap_or_else(|| self.add_line(access, schema));
        }
        &self.lines[self.slots[slot]]
    }

    #[cold]
    fn add_line(&mut self, &Access { site, field, .. }: &Access, schema: &Schema) -> usize {
        let (path, has_digests) = schema.claimed_field(field).unzip();
        // Machines that were built on Windows and elsewhere must name a line alike.
        let file = site.file().replace('\\', "/");
        let source =
            path.map(|path| Source::new(path).at(&file, site.line()).remark(Remark::Access, ""));
        let position = self.lines.len();
        let first = self.lines.iter().position(|line| line.source == source).unwrap_or(position);
        self.lines.push(Line {
            site,
            field,
            source,
            first,
            has_digests: has_digests == Some(true),
        });
        position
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
