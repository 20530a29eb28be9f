//! What one machine's file shows by itself, with no other to compare it with.

use super::culprit::Culprit;
use super::lead::Lead;
use super::pair::differing;
use super::run::{Run, Side};
use crate::prose;
use crate::replay::{ChangeKind, Chunk, Header, Reloaded};
use crate::report::desync::{Desync, DesyncKind};
use crate::report::field::fields_among;
use crate::report::rerun::StepId;
use crate::schema::Flat;
use crate::sim::{Scope, Tick};

/// One desync for each step in `chunk` to which heavy mode's second run gave another result.
pub(crate) fn heavy_desyncs<'a>(
    header: &'a Header,
    chunk: &'a Chunk,
) -> impl Iterator<Item = Desync> {
    chunk.versions.iter().filter_map(|version| {
        let (outcome, peer, tick) = (version.outcome.as_ref()?, header.peer, version.tick);
        let desync = match outcome.reloaded.as_ref()? {
            Reloaded::Gave(again) => {
                let side =
                    |state| Side { header, state, run: None, earlier: &[], last_rerun: None };
                // They may all have been set aside since.
                let fields = Some(differing(&[&outcome.state, again].map(side)));
                Desync::new(tick, DesyncKind::Unrepeatable, fields.filter(|all| !all.is_empty())?)
            }
            Reloaded::Failed => {
                Desync::without_fields(tick, DesyncKind::Unrepeatable, peer, String::new())
            }
        };
        let (machines, runs) = (vec![peer], vec![StepId::of(peer, version)]);
        let evidence = prose::of_heavy_mode(peer, desync.field_count > 0);
        Some(Desync { machines, runs, evidence, is_heavy: true, ..desync })
    })
}

/// The desync, if a load before one of a tick's `runs` gave something else than was saved.
pub(crate) fn bad_load<'a>(header: &Header, runs: impl Iterator<Item = &'a Run>) -> Option<Desync> {
    let (tick, culprit) = first_change(header, runs, ChangeKind::Restore)?;
    Some(culprit.desync(tick, &[]))
}

/// The suspect, if the state was written between two steps. Every machine may have done the same.
pub(crate) fn outside_write(header: &Header, run: &Run) -> Option<Desync> {
    let (tick, culprit) = first_change(header, [run].into_iter(), ChangeKind::Outside)?;
    let mut desync = culprit.desync(tick, &[]);
    desync.say(prose::UNLESS_ALL_DID);
    let (kind, machines) = (DesyncKind::Unexplained, Vec::new());
    Some(Desync { kind, machines, last_equal: None, ..desync })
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
