//! Pairs the states within one machine's file, for what that shows with no other to compare it with.

use super::lead::is_unregistered;
use super::pair::{Premises, differing, judge};
use super::run::{Run, Side};
use crate::replay::{ChangeKind, Header, Reloaded, Version};
use crate::report::Desync;
use crate::schema::Flat;

/// The desync, if heavy mode's second run of this step gave another result.
pub(crate) fn heavy_desync(header: &Header, version: &Version) -> Option<Desync> {
    let outcome = version.outcome.as_ref()?;
    let states = match outcome.reloaded.as_ref()? {
        Reloaded::Gave(again) => vec![&outcome.state, again],
        Reloaded::Failed => vec![&outcome.state],
    };
    let sides: Vec<_> = states.into_iter().map(|state| Side::given(header, state)).collect();
    // The fields that differ may all have been set aside since.
    let fields = Some(differing(&sides)).filter(|fields| !fields.is_empty() || sides.len() == 1)?;
    Some(judge(version.tick, &sides, fields, Premises::Reloaded(version)))
}

/// The first change of `kind`, before one of a tick's `runs`, that gave a state which the machine had
/// not had on that tick.
pub(crate) fn first_change<'a>(
    header: &Header,
    runs: impl IntoIterator<Item = &'a Run>,
    kind: ChangeKind,
) -> Option<Desync> {
    let mut known: Vec<&Flat> = Vec::new();
    for run in runs.into_iter().filter(|run| !run.version.changes.is_empty()) {
        let Some(mut before) = run.given.as_ref() else { continue };
        known.push(before);
        for change in &run.version.changes {
            let is_new = || known.iter().all(|had| !header.state.agree(had, &change.state));
            if change.kind == kind && is_new() {
                let sides = [before, &change.state].map(|state| Side::given(header, state));
                let mut fields = differing(&sides);
                // A step may write those anew before it reads them. Only another run can tell.
                fields.retain(|located| !is_unregistered(change, &located.field.path));
                if !fields.is_empty() {
                    return Some(judge(
                        run.version.tick,
                        &sides,
                        fields,
                        Premises::Changed(change),
                    ));
                }
            }
            before = &change.state;
            known.push(before);
        }
    }
    None
}
