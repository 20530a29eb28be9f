//! What one machine's file shows of the state between its steps, with no other to compare it with.

use super::author::Lead;
use super::compare::fields_among;
use super::run::{Culprit, Run};
use super::{Desync, DesyncKind, prose};
use crate::replay::{ChangeKind, Header};
use crate::schema::Flat;
use crate::sim::{Scope, Tick};

/// The desync, if a load before one of a tick's `runs` gave something else than was saved.
pub(super) fn bad_load<'a>(header: &Header, runs: impl Iterator<Item = &'a Run>) -> Option<Desync> {
    let (tick, culprit) = first_change(header, runs, ChangeKind::Restore)?;
    Some(Desync { starts_equal: false, ..prose::of_culprit(tick, culprit, &[]) })
}

/// The suspect, if the state was written between two steps. Every machine may have done the same.
pub(super) fn outside_write(header: &Header, run: &Run) -> Option<Desync> {
    let (tick, culprit) = first_change(header, [run].into_iter(), ChangeKind::Outside)?;
    let mut desync = prose::of_culprit(tick, culprit, &[]);
    desync.say("That is a desync unless every other machine made the same change.");
    let (kind, machines) = (DesyncKind::Unexplained, Vec::new());
    Some(Desync { kind, machines, starts_equal: false, last_equal: None, ..desync })
}

/// The first change of `kind` that gave a state which the machine had not had on that tick.
fn first_change<'a>(
    header: &Header,
    runs: impl Iterator<Item = &'a Run>,
    kind: ChangeKind,
) -> Option<(Tick, Culprit)> {
    let (schema, peer) = (&header.state, header.peer);
    let mut known: Vec<&Flat> = Vec::new();
    for run in runs.filter(|run| !run.version.changes.is_empty()) {
        let Some(mut before) = run.given.as_ref() else { continue };
        for change in &run.version.changes {
            known.push(before);
            if change.kind == kind && known.iter().all(|had| !schema.agree(had, &change.state)) {
                let states = [before, &change.state].map(|it| (peer, it.clone(), Scope::All));
                let mut fields = fields_among(schema, &states, &|_| true);
                let lead = Lead::of_change(change, &fields);
                lead.iter().for_each(|lead| lead.rank(&mut fields));
                let kind = DesyncKind::of_change(kind);
                return Some((
                    run.version.tick,
                    Culprit { kind, machines: vec![peer], fields, lead },
                ));
            }
            before = &change.state;
        }
        known.push(before);
    }
    None
}
