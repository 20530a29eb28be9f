//! Sets the steps of a client that only records against its server's.
//!
//! Such a game reports no touches and no scope. So a step is comparable only if its whole start
//! and all its inputs are the server's, and any other is a misprediction.

use std::collections::BTreeMap;

use super::cause::Excuse;
use super::client::Judged;
use super::compare::{differing_rules, fields_among};
use super::run::{Run, culprit};
use super::{Cause, Desync, DesyncKind, Track, clues, prose};
use crate::replay::{Header, Peer, ReplayError, Version, VersionId};
use crate::schema::Flat;
use crate::sim::{Scope, Tick};

/// Judges one version, given its parent's state or its snapshot, and why that was wrong if it was.
pub(super) fn judge(
    header: &Header,
    (version, given): (&Version, Option<&Flat>),
    inherited: &BTreeMap<VersionId, Excuse>,
    server: &mut Track,
) -> Result<Judged, ReplayError> {
    let (schema, tick) = (&header.state, version.tick);
    let truth = server.last_version(tick)?;
    let before = server.state(tick - 1)?;
    let truth = truth.and_then(|version| Run::new(schema, version, before));
    let (Some(own), Some(truth)) = (Run::new(schema, version.clone(), given.cloned()), truth)
    else {
        return Ok(Judged::Unknown);
    };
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
    } else if !truth.version.changes.is_empty() && own.version.changes.is_empty() {
        excuse(Cause::OutsideEvent, "the server changed the state between two steps".to_owned())
    } else {
        Judged::Desync(Box::new(desync([server.timeline().header(), header], [&truth, &own], tick)))
    })
}

fn desync(headers: [&Header; 2], [truth, own]: [&Run; 2], tick: Tick) -> Desync {
    let ([server, client], schema) = (headers, &headers[1].state);
    let runs = [(Peer::Server, truth), (client.peer, own)];
    let fields = fields_among(
        schema,
        &runs.map(|(peer, run)| (peer, run.state.clone(), Scope::All)),
        &|_| true,
    );
    let rule = differing_rules(server, client).into_iter().next();
    if let Some(culprit) = culprit(schema, &runs) {
        return Desync { starts_equal: false, rule, ..prose::of_culprit(tick, culprit, &fields) };
    }
    let kind = if rule.is_some() { DesyncKind::Rules } else { DesyncKind::Step };
    let mut desync = Desync { rule, ..Desync::new(tick, kind, fields) };
    desync.say(prose::premises(true, !own.inputs().is_empty()));
    if !(own.version.is_start_seen && truth.version.is_start_seen) {
        desync.say(prose::unseen_start(client));
    }
    desync.say("A field that the client does not predict should be hinted as cosmetic there.");
    clues::platform(server, client).into_iter().for_each(|clue| desync.add_clue(clue));
    desync
}
