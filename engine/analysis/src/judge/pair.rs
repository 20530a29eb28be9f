//! The judge: which kind of desync the runs of one tick prove, and which clues they give.

use std::collections::BTreeSet;

use super::clues;
use super::culprit::culprit;
use super::lead::Lead;
use super::run::{Run, Side};
use crate::prose;
use crate::prose::Starts;
use crate::replay::{ChangeKind, Header, Peer};
use crate::report::desync::{Clue, Desync, DesyncKind};
use crate::report::field::{Located, differing_rules, fields_among};
use crate::schema::{Flat, Value};
use crate::sim::{Entity, PlayerId, Scope, Tick};

/// How much of what the steps were given can be set side by side.
#[derive(Clone, Copy)]
pub(crate) enum Premises {
    /// All: the runs have it.
    Recorded,
    /// The second side, a client, knew a part. What it knew of this entity was equal.
    Partial(Entity),
    /// It knew a part, and an experiment has shown that the rest makes no difference.
    Cleared { starts_equal: bool },
    /// It knew a part, and the server applied another input of its player.
    OtherInput(PlayerId),
}

/// The fields in which the states of `sides` differ.
pub(crate) fn differing(sides: &[Side<'_>]) -> Vec<Located> {
    let states: Vec<_> = sides.iter().map(|it| (it.peer(), it.state.clone(), Scope::All)).collect();
    fields_among(&sides[0].header.state, &states, &|_| true)
}

/// The desync in `fields`, which have begun to differ among `sides`. Those are two or more
/// machines, or two runs on one.
pub(crate) fn judge(
    tick: Tick,
    sides: &[Side<'_>],
    fields: Vec<Located>,
    premises: Premises,
) -> Desync {
    let case = Case::new(tick, sides);
    let (first, header) = (&sides[0], sides[0].header);
    let dissenters = || sides.iter().filter(|side| !case.agree(side.state, first.state));
    let rule = dissenters().find_map(|it| differing_rules(header, it.header).into_iter().next());
    let mut desync = match premises {
        Premises::Recorded => case.by_the_records(fields),
        Premises::Partial(entity) => {
            let desync = Desync::new(tick, DesyncKind::Unexplained, fields);
            let evidence = prose::partly_known(&header.state.entity_name(entity));
            Desync { evidence, starts_equal: case.are_starts_equal(), ..desync }
        }
        Premises::Cleared { starts_equal } => {
            let evidence = prose::CLEARED.to_owned();
            Desync { evidence, starts_equal, ..Desync::new(tick, DesyncKind::Step, fields) }
        }
        Premises::OtherInput(player) => {
            let [applied, sent] = [0, 1].map(|side| case.input(case.runs[side].1, player));
            let evidence = prose::not_applied(player, &sent, &applied);
            let desync = Desync::new(tick, DesyncKind::Inputs, fields);
            let starts_equal = case.are_starts_equal();
            return Desync { evidence, inputs_equal: false, starts_equal, rule, ..desync };
        }
    };
    if desync.kind == DesyncKind::Step && rule.is_some() {
        desync.kind = DesyncKind::Rules;
    }
    dissenters().for_each(|side| clues::add_platform(&mut desync, header, side.header));
    let alike =
        |side: &Side<'_>| sides.iter().filter(|it| case.agree(it.state, side.state)).count();
    let has_majority = sides.len() >= 3 && sides[..2].iter().any(|it| alike(it) == sides.len() - 1);
    let is_odd =
        |side: &&Side<'_>| !case.agree(side.state, sides[usize::from(alike(first) == 1)].state);
    let odd_one_out = has_majority.then(|| sides.iter().find(is_odd)).flatten().map(Side::peer);
    Desync { odd_one_out, rule, ..desync }
}

/// The desync, if one of the `earlier` runs had the premises of the `last` and another result.
pub(crate) fn judge_repeats(header: &Header, last: &Run, earlier: &[Run]) -> Option<Desync> {
    let differs =
        |run: &&Run| !header.state.agree(&run.state, &last.state) && last.repeats(run, header);
    let sides = [earlier.iter().find(differs)?, last].map(|run| Side::of(header, run));
    Some(judge(last.version.tick, &sides, differing(&sides), Premises::Recorded))
}

struct Case<'a> {
    tick: Tick,
    sides: &'a [Side<'a>],
    header: &'a Header,
    /// Every side's, or none.
    runs: Vec<(Peer, &'a Run)>,
    starts: Vec<(Peer, Flat, Scope)>,
}

impl<'a> Case<'a> {
    fn new(tick: Tick, sides: &'a [Side<'a>]) -> Self {
        let runs: Option<Vec<_>> = sides.iter().map(|it| Some((it.peer(), it.run?))).collect();
        let runs = runs.unwrap_or_default();
        let start = |(peer, run): &(Peer, &Run)| Some((*peer, run.start()?.clone(), Scope::All));
        let starts = runs.iter().map(start).collect::<Option<_>>().unwrap_or_default();
        Self { tick, sides, header: sides[0].header, runs, starts }
    }

    fn agree(&self, one: &Flat, other: &Flat) -> bool {
        self.header.state.agree(one, other)
    }

    fn input(&self, run: &Run, player: PlayerId) -> Option<Value> {
        run.input_of(player).map(|command| self.header.input.value(&command.input))
    }

    fn are_starts_equal(&self) -> bool {
        let first = self.starts.first();
        first.is_some_and(|(_, first, _)| self.starts.iter().all(|it| self.agree(&it.1, first)))
    }

    fn is_one_machine(&self) -> bool {
        self.sides[0].peer() == self.sides[1].peer()
    }

    fn by_the_records(&self, fields: Vec<Located>) -> Desync {
        let (Self { tick, header, runs, .. }, schema) = (self, &self.header.state);
        let other_input =
            runs.iter().find_map(|(_, run)| runs[0].1.other_input(run, &header.input));
        let is_seen = |side: &Side<'_>| side.run.is_some_and(|run| run.is_start_known(side.header));
        let starts = match self.are_starts_equal() {
            true if self.sides.iter().all(is_seen) => Starts::Equal,
            true => Starts::Unseen,
            false => Starts::Unequal,
        };
        // Unless the fields were equal when the step began, it is not where they parted.
        let had_differed = || {
            let before = fields_among(schema, &self.starts, &|_| true);
            let paths: BTreeSet<_> = before.iter().map(|known| &known.field.path).collect();
            self.starts.is_empty() || fields.iter().any(|it| paths.contains(&it.field.path))
        };
        let desync = if let Some(mut culprit) = culprit(schema, runs) {
            culprit.machines.extend(self.undone_changes(&culprit.fields));
            culprit.machines.sort();
            culprit.machines.dedup();
            culprit.desync(*tick, &fields)
        } else if self.is_one_machine() {
            self.of_step(fields, starts)
        } else if starts == Starts::Unequal && had_differed() {
            let joiners = self.sides.iter().filter(|side| side.run.is_none()).map(Side::peer);
            let evidence =
                prose::earlier_difference(*tick, &Vec::from_iter(joiners), self.sides.len());
            Desync { evidence, ..Desync::new(*tick, DesyncKind::Start, fields) }
        } else if let Some(player) = other_input {
            self.of_inputs(player, Desync::new(*tick, DesyncKind::Inputs, fields))
        } else {
            self.of_step(fields, starts)
        };
        Desync {
            inputs_equal: other_input.is_none(),
            starts_equal: starts == Starts::Equal,
            ..desync
        }
    }

    /// The machines that wrote these fields between steps as well, until a rollback undid that.
    fn undone_changes(&self, fields: &[Located]) -> impl Iterator<Item = Peer> {
        let did_write = |run: &Run| {
            run.changed(&self.header.state).into_iter().any(|(kind, paths)| {
                kind == ChangeKind::Outside && fields.iter().any(|f| paths.contains(&f.field.path))
            })
        };
        self.sides.iter().filter(move |side| side.earlier.iter().any(did_write)).map(Side::peer)
    }

    fn of_inputs(&self, player: PlayerId, mut desync: Desync) -> Desync {
        let (Self { header, runs, .. }, input) = (self, |run| self.input(run, player));
        desync.say(prose::other_inputs(player, runs.iter().map(|(peer, run)| (*peer, input(run)))));
        let is_guess = |run: &Run| run.has_guessed(player);
        // The order of logs says nothing of who played where.
        let own = runs.iter().find(|(peer, _)| peer.player() == Some(player) && !header.imported);
        let Some(&(teller, truth)) = own.or_else(|| {
            runs.iter().find(|(_, run)| !is_guess(run) && runs.iter().any(|r| is_guess(r.1)))
        }) else {
            desync.say(prose::SENDER_UNKNOWN);
            return desync;
        };
        let astray = || runs.iter().filter(|(_, run)| input(run) != input(truth));
        desync.machines =
            astray().filter(|(_, run)| is_guess(run)).map(|(peer, _)| *peer).collect();
        desync.lead = astray().map(|(peer, _)| *peer).next();
        // A game's own code may change an input on either side of the wire, which no file holds.
        let is_sure = header.is_of_simulation() || astray().all(|(_, run)| is_guess(run));
        desync.say(prose::true_input(teller, &input(truth), is_sure, &desync.machines));
        desync
    }

    /// The fields were equal when the step began, and so were its inputs.
    fn of_step(&self, mut fields: Vec<Located>, starts: Starts) -> Desync {
        let (Self { tick, header, runs, .. }, is_comparable) = (self, starts != Starts::Unequal);
        let other = runs.iter().find(|(_, run)| !self.agree(&run.state, &runs[0].1.state));
        let lead = other.and_then(|(_, other)| match is_comparable {
            true => Lead::between(&header.state, [runs[0].1, other], &fields),
            false => Lead::last(&[runs[0].1, other], &fields),
        });
        lead.iter().for_each(|lead| lead.rank(&mut fields));
        let mut desync = Desync::new(*tick, DesyncKind::Step, fields);
        lead.into_iter().for_each(|lead| lead.add_to(&mut desync));
        if let Some(other) = other.filter(|_| is_comparable) {
            desync.set_runs([&runs[0], other].map(|(peer, run)| (*peer, &run.version)));
        }
        if self.is_one_machine() {
            desync.say(prose::repeated(header, starts));
            let guess = runs[0].1.lone_guess(runs[1].1).filter(|_| !header.is_of_simulation());
            guess
                .into_iter()
                .for_each(|it| desync.add_clue(Clue::InputStatus, prose::first_guess(it)));
            return Desync {
                kind: DesyncKind::Unrepeatable,
                machines: vec![header.peer],
                ..desync
            };
        }
        desync.say(prose::premises(header, starts, !runs[0].1.inputs().is_empty()));
        let own = self.sides.iter().filter_map(|it| judge_repeats(it.header, it.run?, it.earlier));
        let own: Vec<_> = own.filter(|own| own.kind == DesyncKind::Unrepeatable).collect();
        if let Some(first) = own.first() {
            (desync.kind, desync.machines) =
                (first.kind, own.iter().map(Desync::suspect).collect());
            desync.say(prose::even_one_machine(&first.fields[0]));
        }
        clues::add_history(self.sides, *tick, &mut desync);
        desync
    }
}
