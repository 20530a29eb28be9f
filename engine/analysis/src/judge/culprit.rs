//! Finds the change between steps, or the bad load, that made the starts of a step differ.

use std::collections::BTreeSet;

use super::lead::{Lead, is_unregistered};
use super::run::Run;
use crate::replay::{ChangeKind, Peer};
use crate::report::{Located, fields_among};
use crate::schema::{Flat, Path, Schema};
use crate::sim::Scope;

/// A change outside a step, or a bad load, that made two starts differ.
pub(crate) struct Culprit {
    pub(crate) kind: ChangeKind,
    pub(crate) machines: Vec<Peer>,
    /// Those in which the starts differ because of it, with their values before the step.
    pub(crate) fields: Vec<Located>,
    pub(crate) lead: Option<Lead>,
}

/// What made the starts of these runs differ, if the records show that it was not an earlier step.
///
/// A field that no load is meant to restore may be scratch space, and counts only if it `matters`.
pub(crate) fn culprit(
    schema: &Schema,
    runs: &[(Peer, &Run)],
    matters: &dyn Fn(&Path) -> bool,
) -> Option<Culprit> {
    if runs.iter().all(|(_, run)| run.version.changes.is_empty()) {
        return None;
    }
    let differing = |state: fn(&Run) -> Option<&Flat>| {
        let states = runs.iter().map(|&(peer, run)| Some((peer, state(run)?.clone(), Scope::All)));
        Some(fields_among(schema, &states.collect::<Option<Vec<_>>>()?, &|_| true))
    };
    // What differed already says nothing of the change.
    let standing: BTreeSet<_> =
        differing(|run| run.given.as_ref())?.into_iter().map(|f| f.field.path).collect();
    let mut fields = differing(Run::start)?;
    fields.retain(|located| !standing.contains(&located.field.path));
    let changes = || runs.iter().flat_map(|(_, run)| &run.version.changes);
    let is_scratch = |path: &Path| changes().any(|it| is_unregistered(it, path)) && !matters(path);
    fields.retain(|located| !is_scratch(&located.field.path));
    let groups: BTreeSet<_> = fields.iter().map(|located| &located.field.path).collect();

    let (mut kind, mut machines, mut lead) = (None, Vec::new(), None);
    for &(peer, run) in runs {
        // A list's item may have other positions on the two machines, or be missing on one.
        let is_concerned = |path: &Path| {
            groups.contains(path)
                || groups.iter().any(|g| path.starts_with(g) || g.starts_with(path))
        };
        let mut changes = run.changed(schema).into_iter().zip(&run.version.changes);
        if let Some(((own, _), change)) =
            changes.rfind(|((_, paths), _)| paths.iter().any(is_concerned))
        {
            if *kind.get_or_insert(own) == own {
                lead = lead.or_else(|| Lead::of_change(change, &fields));
            }
            machines.push(peer);
        }
    }
    machines.dedup();
    Some(Culprit { kind: kind?, machines, fields, lead })
}
