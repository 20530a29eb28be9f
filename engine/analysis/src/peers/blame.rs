//! Says what the records prove about a difference between peers, and no more.

use super::stream::Final;
use crate::author::Lead;
use crate::compare::{Located, differing_rules, fields_among};
use crate::prose::{self, Starts, brief, listed};
use crate::replay::{Header, Peer, Replay};
use crate::run::{Run, culprit};
use crate::schema::Flat;
use crate::sim::{PlayerId, Scope};
use crate::{Clue, Desync, DesyncKind, clues, repeats};

/// The desync in `fields`, which have begun to differ among the machines of `group`.
pub(super) fn between(replay: &Replay, group: &[&Final], mut fields: Vec<Located>) -> Desync {
    let (header, first) = (replay.header(), group[0]);
    let header_of = |tick: &Final| replay.timeline(tick.peer).map_or(header, |own| own.header());
    let agree = |a: &Flat, b: &Flat| header.state.agree(a, b);
    let runs: Option<Vec<_>> =
        group.iter().map(|tick| Some((tick.peer, tick.run.as_ref()?))).collect();
    let runs = runs.unwrap_or_default();
    let starts: Option<Vec<_>> =
        runs.iter().map(|(peer, run)| Some((*peer, run.start()?.clone(), Scope::All))).collect();
    let starts = starts.unwrap_or_default();
    let other_input = runs.iter().find_map(|(_, run)| runs[0].1.other_input(run, &header.input));
    let dissenters = || group.iter().filter(|tick| !agree(&tick.state, &first.state));
    let rule = dissenters()
        .find_map(|tick| differing_rules(header_of(first), header_of(tick)).into_iter().next());
    let starts_equal =
        !starts.is_empty() && starts.iter().all(|(_, start, _)| agree(start, &starts[0].1));
    // Unless the fields were equal when the step began, it is not where they parted.
    let had_differed = || {
        let before = fields_among(&header.state, &starts, &|_| true);
        let paths: std::collections::BTreeSet<_> =
            before.iter().map(|known| &known.field.path).collect();
        fields.iter().any(|located| paths.contains(&located.field.path))
    };

    let is_seen =
        runs.iter().zip(group).all(|((_, run), tick)| run.is_start_known(header_of(tick)));
    let premises = match (starts_equal, is_seen) {
        (true, true) => Starts::Equal,
        (true, false) => Starts::Unseen,
        (false, _) => Starts::Unequal,
    };

    let mut desync = if let Some(mut culprit) = culprit(&header.state, &runs) {
        culprit.machines.extend(undone_changes(header, group, &culprit.fields));
        culprit.machines.sort();
        culprit.machines.dedup();
        prose::of_culprit(first.tick, culprit, &fields)
    } else if starts.is_empty() || !starts_equal && had_differed() {
        let mut desync = Desync::new(first.tick, DesyncKind::Start, fields);
        let joiners: Vec<_> = group.iter().filter(|t| t.run.is_none()).map(|t| t.peer).collect();
        desync.say(match first.tick.0 {
            0 => "The machines differed before their first step.".to_owned(),
            _ if joiners.len() < group.len() && !joiners.is_empty() => {
                format!(
                    "That is the state from which {} went on, and not a step's result.",
                    listed(joiners)
                )
            }
            _ => {
                "It began earlier, on a tick that the files do not hold, or on this one.".to_owned()
            }
        });
        desync
    } else if let Some(player) = other_input {
        of_inputs(header, &runs, player, Desync::new(first.tick, DesyncKind::Inputs, fields))
    } else {
        let repeats = group.iter().filter_map(|tick| within(header_of(tick), tick));
        let other = runs.iter().find(|(_, run)| !agree(&run.state, &runs[0].1.state));
        let lead = other.and_then(|(_, other)| match starts_equal {
            true => Lead::between(&header.state, [runs[0].1, other], &fields),
            false => Lead::last(&[runs[0].1, other], &fields),
        });
        lead.iter().for_each(|lead| lead.rank(&mut fields));
        let mut desync = Desync::new(first.tick, DesyncKind::Step, fields);
        lead.into_iter().for_each(|lead| lead.add_to(&mut desync));
        desync.say(prose::premises(header, premises, !runs[0].1.inputs().is_empty()));
        if !repeats::prove(&mut desync, repeats) && rule.is_some() {
            desync.kind = DesyncKind::Rules;
        }
        add_clues(header, group, &runs, &mut desync);
        if let Some(other) = other.filter(|_| starts_equal) {
            desync.set_runs([&runs[0], other].map(|(peer, run)| (*peer, &run.version)));
        }
        desync
    };
    for tick in dissenters() {
        clues::add_platform(&mut desync, header_of(first), header_of(tick));
    }
    let alike =
        |tick: &Final| group.iter().filter(|other| agree(&other.state, &tick.state)).count();
    let has_majority = group.len() >= 3 && group.iter().any(|tick| alike(tick) == group.len() - 1);
    let odd_one_out =
        group.iter().find(|tick| has_majority && alike(tick) == 1).map(|tick| tick.peer);
    let starts_equal = premises == Starts::Equal;
    Desync { inputs_equal: other_input.is_none(), starts_equal, odd_one_out, rule, ..desync }
}

/// The machines that wrote these fields between steps as well, until a rollback undid that.
fn undone_changes(header: &Header, group: &[&Final], fields: &[Located]) -> Vec<Peer> {
    let did_write = |run: &Run| {
        let mut writes = run.changed(&header.state).into_iter();
        writes.any(|(kind, paths)| {
            kind == crate::replay::ChangeKind::Outside
                && fields.iter().any(|f| paths.contains(&f.field.path))
        })
    };
    group.iter().filter(|tick| tick.earlier.iter().any(did_write)).map(|tick| tick.peer).collect()
}

fn of_inputs(
    header: &Header,
    runs: &[(Peer, &Run)],
    player: PlayerId,
    mut desync: Desync,
) -> Desync {
    let input = |run: &Run| run.input_of(player).map(|command| header.input.value(&command.input));
    let mut sides: Vec<(_, Vec<Peer>)> = Vec::new();
    for &(peer, run) in runs {
        match sides.iter_mut().find(|(value, _)| *value == input(run)) {
            Some((_, peers)) => peers.push(peer),
            None => sides.push((input(run), vec![peer])),
        }
    }
    let sides = sides.iter().map(|(value, peers)| format!("{} on {}", brief(value), listed(peers)));
    desync
        .say(format!("Player {player}'s input was {}.", sides.collect::<Vec<_>>().join(", but ")));

    let is_guess = |run: &Run| run.has_guessed(player);
    // The order of logs says nothing of who played where.
    let own = runs.iter().find(|(peer, _)| peer.player() == Some(player) && !header.imported);
    let Some(&(teller, truth)) = own.or_else(|| {
        runs.iter().find(|(_, run)| !is_guess(run) && runs.iter().any(|r| is_guess(r.1)))
    }) else {
        desync.say("The files do not show which of them the player sent.");
        return desync;
    };
    let astray = || runs.iter().filter(|(_, run)| input(run) != input(truth));
    desync.machines = astray().filter(|(_, run)| is_guess(run)).map(|(peer, _)| *peer).collect();
    desync.lead = astray().map(|(peer, _)| *peer).next();
    // A game's own code may change an input on either side of the wire, which no file holds.
    let is_sure = header.is_of_simulation() || astray().all(|(_, run)| is_guess(run));
    let value = brief(&input(truth));
    desync.say(match input(truth) {
        Some(_) if is_sure => format!("The player really sent {value}, by the record of {teller}."),
        Some(_) => format!(
            "{teller} has {value} as what the player sent, but the files do not show which end changed it."
        ),
        None => format!("The player had left, by the record of {teller}."),
    });
    if !desync.machines.is_empty() {
        desync.say(format!(
            "{} kept a wrong guess, and never rolled back.",
            listed(&desync.machines)
        ));
    }
    desync
}

fn add_clues(header: &Header, group: &[&Final], runs: &[(Peer, &Run)], desync: &mut Desync) {
    let differ = |a: &Flat, b: &Flat| !header.state.agree(a, b);
    // The shortest look back that parts the machines just as their results do.
    for reach in [0, clues::RECENT_SECONDS * header.tick_rate, u32::MAX] {
        let has_rerun =
            |tick: &&&Final| tick.last_rerun.is_some_and(|rerun| tick.tick.since(rerun) <= reach);
        let (again, once): (Vec<&&Final>, Vec<_>) = group.iter().partition(has_rerun);
        let (Some(first), Some(steady)) = (again.first(), once.first()) else { continue };
        if again.iter().all(|tick| differ(&tick.state, &steady.state))
            && once.iter().all(|tick| !differ(&tick.state, &steady.state))
        {
            let sides = [again.iter(), once.iter()].map(|side| side.map(|t| t.peer).collect());
            clues::add_after_rollback(desync, first.last_rerun.unwrap_or_default(), sides);
            break;
        }
    }
    // The engine does not let a step see whether an input is a guess. And the pattern is too common
    // to stand beside a fault that is known of the code which wrote the field.
    let is_weak = |clue: &Clue| matches!(clue, Clue::AfterRollback | Clue::UnseenValue);
    let has_lead = desync.trace.author.is_some() && !desync.clues.iter().all(is_weak);
    let inputs = runs[0].1.inputs().iter().filter(|_| !header.is_of_simulation() && !has_lead);
    for player in inputs.map(|command| command.player) {
        let (guessed, known): (Vec<_>, Vec<_>) =
            runs.iter().partition(|(_, run)| run.has_guessed(player));
        let is_apart = |(_, one): &(Peer, &Run)| {
            known.iter().all(|(_, other): &(Peer, &Run)| differ(&one.state, &other.state))
        };
        if !guessed.is_empty() && !known.is_empty() && guessed.iter().all(is_apart) {
            return clues::add_input_status(desync, player, guessed.iter().map(|(peer, _)| *peer));
        }
    }
}

/// The desync that one machine shows by itself, where a rollback repeated a step.
pub(super) fn within(header: &Header, tick: &Final) -> Option<Desync> {
    repeats::desync(header, tick.run.as_ref()?, &tick.earlier)
}
