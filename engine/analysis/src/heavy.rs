//! The desyncs that heavy mode has recorded.

use super::compare::fields_among;
use super::verifier::StepId;
use super::{Desync, DesyncKind, prose};
use crate::replay::{Chunk, Header, Reloaded, Version};
use crate::sim::Scope;

/// One for each step in `chunk` that gave something else from a saved and loaded state.
pub(super) fn desyncs<'a>(header: &'a Header, chunk: &'a Chunk) -> impl Iterator<Item = Desync> {
    chunk.versions.iter().filter_map(|version| desync(header, version))
}

fn desync(header: &Header, version: &Version) -> Option<Desync> {
    let (outcome, peer, tick) = (version.outcome.as_ref()?, header.peer, version.tick);
    let desync = match outcome.reloaded.as_ref()? {
        Reloaded::Gave(again) => {
            let results = [&outcome.state, again].map(|state| (peer, state.clone(), Scope::All));
            let fields = fields_among(&header.state, &results, &|_| true);
            // They may all have been set aside since.
            fields.first()?;
            let mut desync = Desync::new(tick, DesyncKind::Unrepeatable, fields);
            desync.say("The second run was heavy mode's, from a saved and loaded state.");
            desync
        }
        Reloaded::Failed => {
            let evidence = format!(
                "On {peer}, heavy mode ran the step once more from a saved and loaded state, and \
                 that run failed."
            );
            Desync::without_fields(tick, DesyncKind::Unrepeatable, peer, evidence)
        }
    };
    let (machines, runs) = (vec![peer], vec![StepId::of(peer, version)]);
    let mut desync = Desync { machines, runs, is_heavy: true, ..desync };
    desync.say(prose::HEAVY_CAUSES);
    Some(desync)
}
