//! Clears a machine that wrote between steps, if the others made that change soon after.

use super::run::Run;
use crate::index::Index;
use crate::prose;
use crate::replay::{ChangeKind, Peer, ReplayError};
use crate::report::{Desync, DesyncKind, Mechanism};
use crate::schema::Path;
use crate::sim::Tick;

/// Takes the blame off a desync among `peers`, if each of them changed its field within a second.
pub(crate) fn clear_uneven_change(
    desync: &mut Desync,
    peers: impl Iterator<Item = Peer>,
    index: &Index,
) -> Result<(), ReplayError> {
    let (Some(path), DesyncKind::OutsideStep) = (desync.path(), desync.kind) else { return Ok(()) };
    let mut later = Vec::new();
    for peer in peers.filter(|peer| !desync.machines.contains(peer)) {
        let Some(before) = next_change(index, peer, path, desync.tick)? else { return Ok(()) };
        later.push((peer, before));
    }
    if !later.is_empty() {
        let first = std::mem::take(&mut desync.machines);
        desync.evidence = prose::uneven_change(&first, desync.tick - 1, &later);
        (desync.mechanism, desync.odd_one_out) = (Some(Mechanism::UnevenChange), None);
    }
    Ok(())
}

/// The first tick from `tick` on after which `peer` changed `field` outside a step, within a second.
fn next_change(
    index: &Index,
    peer: Peer,
    field: &Path,
    tick: Tick,
) -> Result<Option<Tick>, ReplayError> {
    let Some(track) = index.track(peer) else { return Ok(None) };
    let (header, next) = (track.timeline().header(), tick + 1);
    let soon = next..=tick + header.tick_rate;
    let changed = track.records(
        soon.clone().into_inner(),
        |it| &it.versions,
        |it| soon.contains(&it.tick) && !it.changes.is_empty(),
    )?;
    for version in changed {
        let before = version.tick - 1;
        let Some(run) = Run::new(&header.state, version, track.state(before)?) else { continue };
        let mut changes = run.changed(&header.state).into_iter();
        if changes.any(|(kind, paths)| kind == ChangeKind::Outside && paths.contains(field)) {
            return Ok(Some(before));
        }
    }
    Ok(None)
}
