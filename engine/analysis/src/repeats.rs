//! Sets the runs of one tick on one machine against each other.

use super::author::Lead;
use super::compare::fields_among;
use super::run::{Run, culprit};
use super::{Clue, Desync, DesyncKind, prose};
use crate::replay::Header;
use crate::sim::Scope;

/// The desync, if one of the `earlier` runs had the premises of the `last` and another result.
pub(super) fn desync(header: &Header, last: &Run, earlier: &[Run]) -> Option<Desync> {
    let (schema, peer, tick) = (&header.state, header.peer, last.version.tick);
    let differs = |run: &&Run| !schema.agree(&run.state, &last.state) && last.repeats(run, header);
    let earlier = earlier.iter().find(differs)?;
    let results = [earlier, last].map(|run| (peer, run.state.clone(), Scope::All));
    let mut fields = fields_among(schema, &results, &|_| true);
    if let Some(culprit) = culprit(schema, &[(peer, earlier), (peer, last)]) {
        return Some(Desync { starts_equal: false, ..prose::of_culprit(tick, culprit, &fields) });
    }
    let lead = Lead::between(schema, [earlier, last], &fields);
    lead.iter().for_each(|lead| lead.rank(&mut fields));
    let mut desync =
        Desync { machines: vec![peer], ..Desync::new(tick, DesyncKind::Unrepeatable, fields) };
    desync.set_runs([earlier, last].map(|run| (peer, &run.version)));
    lead.into_iter().for_each(|lead| lead.add_to(&mut desync));
    desync.say("Both runs were given the same state and the same inputs.");
    if ![earlier, last].iter().all(|run| run.is_start_known(header)) {
        desync.say(prose::unseen_start(header));
    }
    if let Some(player) = earlier.lone_guess(last).filter(|_| !header.is_of_simulation()) {
        let text = format!(
            "Player {player}'s input was a guess the first time. That matters if the step looks \
             at an input's status."
        );
        desync.add_clue(Clue::InputStatus, text);
    }
    Some(desync)
}

/// Makes a desync between machines unrepeatable, if any of their `own` desyncs on that tick is.
pub(super) fn prove(desync: &mut Desync, own: impl IntoIterator<Item = Desync>) -> bool {
    let own: Vec<_> = own.into_iter().filter(|own| own.kind == DesyncKind::Unrepeatable).collect();
    let Some(first) = own.first() else { return false };
    desync.kind = DesyncKind::Unrepeatable;
    desync.machines = own.iter().map(Desync::suspect).collect();
    desync.say(format!("Even one machine got two results from that: {}.", first.fields[0]));
    true
}
