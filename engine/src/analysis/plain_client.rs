//! Sets the steps of a client that only records against its server's.
//!
//! Such a game reports no touches and no scope. So a step is comparable only if its whole start
//! and all its inputs are the server's, and any other is a misprediction.

use std::collections::BTreeMap;

use super::cause::Excuse;
use super::client::{Judged, Recent};
use super::compare::{differing_rules, fields_among};
use super::prose::{self, Starts};
use super::run::{Run, culprit};
use super::{Cause, Desync, DesyncKind, Track, clues, repeats};
use crate::replay::{Header, Peer, ReplayError, Version, VersionId};
use crate::sim::Scope;

/// Judges one version. `inherited` says why each `recent` one was wrong, if it was.
pub(super) fn judge(
    header: &Header,
    version: &Version,
    recent: &Recent,
    inherited: &BTreeMap<VersionId, Excuse>,
    server: &mut Track,
) -> Result<Judged, ReplayError> {
    let (schema, tick) = (&header.state, version.tick);
    let run = |version: &Version| Run::new(schema, version.clone(), recent.given(version).cloned());
    let truth = server.last_version(tick)?;
    let before = server.state(tick - 1)?;
    let truth = truth.and_then(|version| Run::new(schema, version, before));
    let (Some(own), Some(truth)) = (run(version), truth) else { return Ok(Judged::Unknown) };
    if schema.agree(&own.state, &truth.state) {
        return Ok(Judged::Equal);
    }
    let excuse = |cause, evidence: String| Judged::Excused(Excuse::new(cause, tick, evidence));
    let Some((own_given, true_given)) = own.given.as_ref().zip(truth.given.as_ref()) else {
        return Ok(Judged::Unknown);
    };
    Ok(if !schema.agree(own_given, true_given) {
        match version.parent.and_then(|parent| inherited.get(&parent)) {
            Some(earlier) => Judged::Excused(earlier.clone()),
            None => excuse(
                Cause::StaleState,
                "it went on from another state than the server's".to_owned(),
            ),
        }
    } else if let Some(player) = own.other_input(&truth, &header.input) {
        match header.peer.player() == Some(player) {
            true => excuse(
                Cause::InputLate,
                "the server applied another of its inputs on this tick".to_owned(),
            ),
            false => {
                excuse(Cause::RemoteInput, format!("it could not know player {player}'s input"))
            }
        }
    } else {
        let earlier = recent.versions.values().filter(|earlier| earlier.tick == tick);
        let earlier: Vec<_> = earlier.filter_map(run).collect();
        let headers = [server.timeline().header(), header];
        Judged::Desync(Box::new(desync(headers, &truth, &own, &earlier)))
    })
}

/// `earlier` are the client's other runs of the tick.
fn desync(headers: [&Header; 2], truth: &Run, own: &Run, earlier: &[Run]) -> Desync {
    let ([server, client], schema, tick) = (headers, &headers[1].state, own.version.tick);
    let runs = [(Peer::Server, truth), (client.peer, own)];
    let results = runs.map(|(peer, run)| (peer, run.state.clone(), Scope::All));
    let fields = fields_among(schema, &results, &|_| true);
    let rule = differing_rules(server, client).into_iter().next();
    if let Some(culprit) = culprit(schema, &runs) {
        return Desync { starts_equal: false, rule, ..prose::of_culprit(tick, culprit, &fields) };
    }
    let starts_equal = own.is_start_known(client) && truth.is_start_known(server);
    let starts = if starts_equal { Starts::Equal } else { Starts::Unseen };
    let mut desync = Desync { starts_equal, rule, ..Desync::new(tick, DesyncKind::Step, fields) };
    desync.say(prose::premises(client, starts, !own.inputs().is_empty()));
    let repeat = repeats::desync(client, own, earlier);
    if let Some(repeat) = repeat.filter(|repeat| repeat.kind == DesyncKind::Unrepeatable) {
        (desync.kind, desync.machines) = (repeat.kind, repeat.machines);
        desync.say(format!("Even one machine got two results from that: {}.", repeat.fields[0]));
    } else if desync.rule.is_some() {
        desync.kind = DesyncKind::Rules;
    } else {
        desync
            .say("If the client leaves this field to the server on purpose, hint it as cosmetic.");
    }
    clues::add_platform(&mut desync, server, client);
    desync
}
