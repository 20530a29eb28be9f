//! Tells apart the fields that no load is meant to restore.
//!
//! In some the machines agree until a load fails to undo a write, as in a score. That is a desync. In
//! others they never agree, as in a stopwatch. Those belong to each machine, and are set aside.

use std::collections::BTreeSet;

use super::stream::Final;
use crate::judge::lead::writes;
use crate::judge::run::Run;
use crate::replay::ChangeKind;
use crate::schema::{Path, Schema};
use crate::sim::Scope;

#[derive(Default)]
pub(super) struct LocalFields {
    /// Those that a step has changed alike on the machines.
    shared: BTreeSet<Path>,
}

impl LocalFields {
    /// Those of the `unrestored` that this tick shows to be local. The machines agreed before it.
    pub(super) fn find(&mut self, finals: &[Final], unrestored: &BTreeSet<Path>) -> Vec<Path> {
        let Some((first, others)) = finals.split_first().filter(|_| !unrestored.is_empty()) else {
            return Vec::new();
        };
        let schema = &first.header.state;
        let (mut differing, mut is_more_differing) = (BTreeSet::new(), false);
        for other in others.iter().filter(|other| !schema.agree(&first.state, &other.state)) {
            schema.spots([&first.state, &other.state], &Scope::All, &mut |spot| {
                let fields = unrestored.iter().find(|fields| spot.path.is_within(fields));
                is_more_differing |= fields.is_none();
                differing.extend(fields);
            });
        }
        let mut local = Vec::new();
        for fields in unrestored.iter().filter(|it| !schema.is_cosmetic(it)) {
            let is_changed_by = |kind| {
                finals.iter().flat_map(Final::runs).any(|run| has_change(run, kind, fields, schema))
            };
            if self.shared.contains(fields) {
                continue;
            } else if others.is_empty() {
                local.extend(is_changed_by(ChangeKind::Outside).then(|| fields.clone()));
            } else if differing.contains(fields) {
                // What each machine wrote before any load could have spoilt it.
                let hashes: Vec<_> =
                    finals.iter().map(|it| written(it.runs().next()?, fields)).collect();
                let have_all_written = hashes.iter().all(Option::is_some);
                let is_local = match is_changed_by(ChangeKind::Restore) {
                    true => have_all_written && hashes.iter().any(|hash| *hash != hashes[0]),
                    // Otherwise it may only follow from a desync in this step.
                    false => {
                        !is_more_differing
                            || have_all_written
                            || first.run.is_none()
                            || is_changed_by(ChangeKind::Outside)
                    }
                };
                local.extend(is_local.then(|| fields.clone()));
            } else if first.run.as_ref().is_some_and(|run| written(run, fields).is_some()) {
                self.shared.insert(fields.clone());
            }
        }
        local
    }
}

/// A hash of what the step changed in `fields`, if anything.
fn written(run: &Run, fields: &Path) -> Option<u32> {
    let own =
        writes(run).iter().filter(|it| it.values != 0 && it.source.0.fields.is_within(fields));
    own.map(|it| it.values).reduce(u32::wrapping_add)
}

fn has_change(run: &Run, kind: ChangeKind, fields: &Path, schema: &Schema) -> bool {
    let changes = run.changed(schema).into_iter().filter(|(own, _)| *own == kind);
    changes.flat_map(|(_, paths)| paths).any(|path| path.overlaps(fields))
}
