//! The judge: which kind of desync the runs of one tick prove, and which clues they give.

use std::collections::BTreeSet;

use super::accesses::AccessedRuns;
use super::clues;
use super::culprit::{Culprit, culprit};
use super::lead::Lead;
use super::run::{Run, Side};
use crate::prose;
use crate::prose::Starts;
use crate::replay::{Change, ChangeKind, Header, Mode, Peer, Remark, Source, Timeline, Version};
use crate::report::{
    Author, Clue, Desync, DesyncKind, Located, Mechanism, NoLine, Part, Place, StepId,
    differing_rules, fields_among,
};
use crate::schema::{Flat, Path, Spot, Value, printable};
use crate::sim::{Entity, PlayerId, Scope, Tick};

/// How much of what the steps were given can be set side by side.
#[derive(Clone, Copy)]
pub(crate) enum Premises<'a> {
    /// All: the runs have it.
    Recorded,
    /// The second side, a client, knew a part. What it knew of this entity was equal.
    Partial(Entity),
    /// It knew a part, and an experiment has shown that the rest makes no difference.
    Cleared { starts_equal: bool },
    /// It knew a part, and the server applied another input of its player.
    OtherInput(PlayerId),
    /// For so many ticks the server has applied inputs that the client's player never made.
    NeverSent(PlayerId, u32),
    /// The sides are one machine's state before this change between two steps, and after it.
    Changed(&'a Change),
    /// They are the result of this step, and that of heavy mode's second run unless it failed.
    Reloaded(&'a Version),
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
    premises: Premises<'_>,
) -> Desync {
    let case = Case::new(tick, sides);
    let (first, header) = (&sides[0], sides[0].header);
    let dissenters = || sides.iter().filter(|side| !case.agree(side.state, first.state));
    let rule = dissenters().find_map(|it| differing_rules(header, it.header).into_iter().next());
    let mut desync = match premises {
        Premises::Recorded => case.by_the_records(fields),
        Premises::Partial(entity) => {
            let evidence = prose::partly_known(&header.state.entity_name(entity));
            let desync = case.desync(DesyncKind::Unexplained, fields, evidence);
            Desync { starts_equal: case.are_starts_equal(), ..desync }
        }
        Premises::Cleared { starts_equal } => {
            Desync { starts_equal, ..case.desync(DesyncKind::Step, fields, prose::CLEARED) }
        }
        Premises::OtherInput(player) => {
            let evidence = prose::not_applied(player, case.applied_and_sent(player));
            let desync = case.desync(DesyncKind::Inputs, fields, evidence);
            let starts_equal = case.are_starts_equal();
            return Desync { inputs_equal: false, starts_equal, rule, ..desync };
        }
        Premises::NeverSent(player, ticks) => {
            let evidence = prose::never_sent(player, case.applied_and_sent(player), ticks);
            let desync = case.desync(DesyncKind::Inputs, fields, evidence);
            return Desync { inputs_equal: false, starts_equal: false, last_equal: None, ..desync };
        }
        Premises::Changed(change) => return case.of_lone_change(change, fields),
        Premises::Reloaded(version) => return case.of_heavy_mode(version, fields),
    };
    if desync.kind == DesyncKind::Step && rule.is_some() {
        desync.kind = DesyncKind::Rules;
    }
    match desync.kind {
        _ if !case.has_plain_client() => {}
        DesyncKind::Start if tick == Tick(0) => desync.say(prose::MAYBE_A_STAND_IN),
        DesyncKind::Step => desync.say(prose::LEFT_TO_SERVER),
        _ => {}
    }
    dissenters().for_each(|side| clues::add_platform(&mut desync, header, side.header));
    let alike =
        |side: &Side<'_>| sides.iter().filter(|it| case.agree(it.state, side.state)).count();
    let has_majority = sides.len() >= 3 && sides[..2].iter().any(|it| alike(it) == sides.len() - 1);
    let is_odd =
        |side: &&Side<'_>| !case.agree(side.state, sides[usize::from(alike(first) == 1)].state);
    // Machines that have played all along agree in whatever they have long had wrong.
    let has_majority = has_majority && desync.mechanism != Some(Mechanism::Join);
    let odd_one_out = has_majority.then(|| sides.iter().find(is_odd)).flatten().map(Side::peer);
    Desync { odd_one_out, rule, ..desync }
}

/// The same, in all the fields that differ.
pub(crate) fn judge_states(tick: Tick, sides: &[Side<'_>], premises: Premises<'_>) -> Desync {
    judge(tick, sides, differing(sides), premises)
}

/// The desync, if one of the `earlier` runs had the premises of the `last` and another result.
pub(crate) fn judge_repeats(header: &Header, last: &Run, earlier: &[Run]) -> Option<Desync> {
    let differs =
        |run: &&Run| !header.state.agree(&run.state, &last.state) && last.repeats(run, header);
    let sides = [earlier.iter().find(differs)?, last].map(|run| Side::of(header, run));
    Some(judge_states(last.version.tick, &sides, Premises::Recorded))
}

/// The desync of a step that began and never ended.
pub(crate) fn judge_unfinished(timeline: &Timeline, version: &Version) -> Desync {
    let (peer, evidence) = (timeline.peer(), prose::of_panic(timeline, version));
    let desync = Desync::without_fields(version.tick, DesyncKind::Panic, peer);
    Desync { evidence, machines: vec![peer], starts_equal: false, ..desync }
}

/// The same for the load of `tick`.
pub(crate) fn judge_failed_load(tick: Tick, peer: Peer) -> Desync {
    let (desync, evidence) =
        (Desync::without_fields(tick, DesyncKind::Panic, peer), prose::of_failed_load(peer));
    Desync { evidence, machines: vec![peer], starts_equal: false, is_load: true, ..desync }
}

/// The suspect, if this remark of the recorder of `peer` on a write is one.
pub(crate) fn judge_remark(
    tick: Tick,
    peer: Peer,
    source: &Source,
    (remark, text): (Remark, &str),
) -> Option<Desync> {
    let (kind, part) = match remark {
        Remark::Race => (DesyncKind::Unordered, Part::Unordered),
        Remark::NotUndone => (DesyncKind::Unexplained, Part::NotUndone),
        _ => return None,
    };
    let mut desync = Desync::without_fields(tick, kind, peer);
    desync.trace.author =
        Some(Author::new(Place::of_source(source), source.0.fields.clone(), part));
    Some(Desync { evidence: printable(text).into_owned(), starts_equal: false, ..desync })
}

/// What the game's own checksums prove, of which `peer` reported a difference or has recorded others
/// than `other`. That is a desync if all that was recorded `is_equal`, and else a suspect.
pub(crate) fn judge_alarm(tick: Tick, peer: Peer, other: Option<Peer>, is_equal: bool) -> Desync {
    let kind = if is_equal { DesyncKind::Unrecorded } else { DesyncKind::Unexplained };
    let evidence = prose::of_alarm(peer, other, is_equal);
    let desync = Desync::without_fields(tick, kind, peer);
    Desync { evidence, inputs_equal: is_equal, starts_equal: is_equal, ..desync }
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

    /// The input of `player` on the server, and on their client.
    fn applied_and_sent(&self, player: PlayerId) -> [Option<Value>; 2] {
        [0, 1].map(|side| self.input(self.runs[side].1, player))
    }

    fn are_starts_equal(&self) -> bool {
        let first = self.starts.first();
        first.is_some_and(|(_, first, _)| self.starts.iter().all(|it| self.agree(&it.1, first)))
    }

    /// The first run whose result is not that of the first.
    fn dissenter(&self) -> Option<&(Peer, &'a Run)> {
        self.runs.iter().find(|(_, run)| !self.agree(&run.state, &self.runs[0].1.state))
    }

    /// Something that is not compared, that `lead` reads, and in which the sides differ.
    fn other_given(&self, lead: &Lead) -> Option<Located> {
        let schema = &self.header.state;
        let states = self.sides.iter().map(|it| (it.peer(), it.state.clone(), Scope::All));
        let is_read = |spot: &Spot<'_>| schema.is_cosmetic(spot.path) && lead.reads(spot.path);
        fields_among(&schema.without_cosmetic(), &Vec::from_iter(states), &is_read)
            .into_iter()
            .next()
    }

    fn is_one_machine(&self) -> bool {
        self.sides[0].peer() == self.sides[1].peer()
    }

    /// Whether the sides are a server and a client that only records.
    fn has_plain_client(&self) -> bool {
        let client = self.sides[1].header;
        client.mode() == Mode::Server && !client.is_of_simulation() && !self.is_one_machine()
    }

    /// A desync in `fields`, with the clues that their values give.
    fn desync(
        &self,
        kind: DesyncKind,
        fields: Vec<Located>,
        evidence: impl Into<String>,
    ) -> Desync {
        let (clues, clue_texts) = clues::in_values(&fields, kind).into_iter().unzip();
        let evidence = evidence.into();
        let mut desync =
            Desync { clues, clue_texts, evidence, ..Desync::new(self.tick, kind, fields) };
        let states = || self.sides.iter().map(|side| side.state);
        desync.fields.iter_mut().for_each(|field| field.find_name(&self.header.state, states()));
        desync
    }

    /// The same with what is known of the code that wrote them, and no evidence yet.
    fn led_by(&self, lead: Option<Lead>, kind: DesyncKind, mut fields: Vec<Located>) -> Desync {
        lead.iter().for_each(|lead| lead.rank(&mut fields));
        let mut desync = self.desync(kind, fields, "");
        lead.into_iter().for_each(|lead| lead.add_to(&mut desync));
        desync
    }

    fn by_the_records(&self, fields: Vec<Located>) -> Desync {
        let (Self { tick, header, runs, .. }, schema) = (self, &self.header.state);
        let other_input =
            runs.iter().find_map(|(_, run)| runs[0].1.other_input(run, &header.input));
        let is_seen = |side: &Side<'_>| side.run.is_some_and(|run| run.is_start_known(side.header));
        let lead = self
            .dissenter()
            .and_then(|(_, other)| Lead::between(schema, [runs[0].1, other], &fields));
        let matters = |path: &Path| {
            fields.iter().any(|it| it.field.path.overlaps(path))
                || lead.as_ref().is_none_or(|it| it.reads(path))
        };
        let culprit = culprit(schema, runs, &matters);
        // With none, starts that were given equal differ only in what this step had no use for.
        let given = |(_, run): &(Peer, &'a Run)| run.given.as_ref();
        let were_given_equal = runs.first().and_then(given).is_some_and(|first| {
            runs.iter().all(|it| given(it).is_some_and(|other| self.agree(first, other)))
        });
        let starts = match self.are_starts_equal() || culprit.is_none() && were_given_equal {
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
        let desync = if let Some(mut culprit) = culprit {
            culprit.machines.extend(self.undone_changes(&culprit.fields));
            culprit.machines.sort();
            culprit.machines.dedup();
            self.of_change(culprit, &fields)
        } else if self.is_one_machine() {
            self.of_step(fields, starts)
        } else if starts == Starts::Unequal && had_differed() {
            let joiners = self.sides.iter().filter(|side| side.run.is_none()).map(Side::peer);
            let joiners = Vec::from_iter(joiners);
            let evidence = prose::earlier_difference(*tick, &joiners, self.sides.len());
            let is_join = *tick > Tick(0) && (1..self.sides.len()).contains(&joiners.len());
            let mechanism = is_join.then_some(Mechanism::Join);
            Desync { mechanism, ..self.desync(DesyncKind::Start, fields, evidence) }
        } else if let Some(player) = other_input {
            self.of_inputs(player, fields)
        } else {
            self.of_step(fields, starts)
        };
        Desync {
            inputs_equal: other_input.is_none(),
            starts_equal: starts == Starts::Equal,
            ..desync
        }
    }

    /// The starts differed, which then gave the differences in `results`.
    fn of_change(&self, culprit: Culprit, results: &[Located]) -> Desync {
        let Culprit { kind, machines, fields, lead } = culprit;
        let mut paths = results.iter().map(|result| &result.field.path);
        let spread = paths.find(|path| fields.iter().all(|own| own.field.path != **path));
        let evidence = prose::before_the_step(kind, &machines, self.tick - 1, spread);
        let kind = match kind {
            ChangeKind::Outside => DesyncKind::OutsideStep,
            ChangeKind::Restore => DesyncKind::BadRestore,
        };
        Desync { machines, evidence, starts_equal: false, ..self.led_by(lead, kind, fields) }
    }

    /// A bad load is proof by itself. A write between steps is not: every machine may have made it.
    fn of_lone_change(&self, change: &Change, fields: Vec<Located>) -> Desync {
        let (machines, lead) = (vec![self.header.peer], Lead::of_change(change, &fields));
        let mut desync = self.of_change(Culprit { kind: change.kind, machines, fields, lead }, &[]);
        if change.kind == ChangeKind::Restore {
            return desync;
        }
        desync.say(prose::UNLESS_ALL_DID);
        Desync { kind: DesyncKind::Unexplained, machines: Vec::new(), last_equal: None, ..desync }
    }

    fn of_heavy_mode(&self, version: &Version, fields: Vec<Located>) -> Desync {
        let (peer, kind) = (self.header.peer, DesyncKind::Unrepeatable);
        let evidence = prose::of_heavy_mode(peer, !fields.is_empty());
        let desync = match fields.is_empty() {
            true => Desync { evidence, ..Desync::without_fields(self.tick, kind, peer) },
            false => self.desync(kind, fields, evidence),
        };
        let runs = vec![StepId::of(peer, version)];
        Desync { machines: vec![peer], runs, is_heavy: true, ..desync }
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

    fn of_inputs(&self, player: PlayerId, fields: Vec<Located>) -> Desync {
        let (Self { header, runs, .. }, input) = (self, |run| self.input(run, player));
        let inputs = runs.iter().map(|(peer, run)| (*peer, input(run)));
        let mut desync =
            self.desync(DesyncKind::Inputs, fields, prose::other_inputs(player, inputs));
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

    /// The accesses of the first run, and those of `other`.
    fn accessed<'b>(
        &'b self,
        other: &(Peer, &'b Run),
        fields: &'b [Located],
    ) -> Option<AccessedRuns<'b>> {
        let second = self.sides.iter().find(|side| side.peer() == other.0)?.header;
        AccessedRuns::recorded([(self.header, self.runs[0].1), (second, other.1)], fields)
    }

    /// The fields were equal when the step began, and so were its inputs.
    fn of_step(&self, mut fields: Vec<Located>, starts: Starts) -> Desync {
        let (Self { header, runs, .. }, is_comparable) = (self, starts != Starts::Unequal);
        let other = self.dissenter();
        let between =
            other.and_then(|(_, other)| Lead::between(&header.state, [runs[0].1, other], &fields));
        let is_consequence = !is_comparable
            && between.as_ref().is_some_and(|lead| {
                !fields_among(&header.state, &self.starts, &|spot| lead.reads(spot.path)).is_empty()
            });
        let lead = match is_comparable || is_consequence {
            true => between,
            false => other.and_then(|(_, other)| Lead::last(&[runs[0].1, other], &fields)),
        };
        let given = lead.as_ref().filter(|_| is_comparable).and_then(|lead| self.other_given(lead));
        let accessed = other.and_then(|other| self.accessed(other, &fields));
        let is_tracked = accessed.as_ref().is_some_and(|it| it.is_tracked());
        let parting =
            accessed.filter(|_| is_comparable).and_then(|it| it.parting_in(lead.as_ref()));
        if let Some(Ok(author)) = &parting {
            fields.sort_by_key(|located| !located.group.overlaps(&author.fields));
        }
        let mut desync =
            Desync { is_consequence, is_tracked, ..self.led_by(lead, DesyncKind::Step, fields) };
        match parting {
            Some(Ok(author)) => desync.trace.author = Some(author),
            // A system's line is that of its last draw, which says nothing of the odd one.
            Some(Err(why @ NoLine::InRand(_))) => {
                if let Some(Author { place, other_place, .. }) = &mut desync.trace.author {
                    (place.file, place.line, *other_place) = (None, None, None);
                }
                desync.trace.note = Some(why.to_string());
            }
            Some(Err(why)) if desync.trace.author.is_none() => {
                desync.trace.note = Some(why.to_string());
            }
            _ => {}
        }
        if let Some(given) = given {
            desync.drop_clue(Clue::UnseenValue);
            desync.add_clue(Clue::OutsideValue, prose::of_other_given(&given.field));
        }
        let is_state = |clue: &Clue| {
            matches!(
                clue,
                Clue::NotRestored | Clue::UntrackedEntity | Clue::KeptState | Clue::OutsideValue
            )
        };
        let premises = (starts == Starts::Equal && desync.clues.iter().any(is_state))
            .then(|| prose::COMPARED_PREMISES.to_owned());
        if let Some(other) = other.filter(|_| is_comparable) {
            desync.set_runs([&runs[0], other].map(|(peer, run)| (*peer, &run.version)));
        }
        if self.is_one_machine() {
            desync.say(premises.unwrap_or_else(|| prose::repeated(header, starts)));
            let guess = runs[0].1.lone_guess(runs[1].1);
            if let Some(player) = guess.filter(|_| !header.is_of_simulation()) {
                desync.say(prose::first_guess(player));
            }
            (desync.kind, desync.machines) = (DesyncKind::Unrepeatable, vec![header.peer]);
            return desync;
        }
        let has_inputs = !runs[0].1.inputs().is_empty();
        desync.say(premises.unwrap_or_else(|| prose::premises(header, starts, has_inputs)));
        let own = self.sides.iter().filter_map(|it| judge_repeats(it.header, it.run?, it.earlier));
        let own: Vec<_> = own.filter(|own| own.kind == DesyncKind::Unrepeatable).collect();
        if let Some(first) = own.first() {
            (desync.kind, desync.machines) =
                (first.kind, own.iter().map(Desync::suspect).collect());
            desync.say(prose::even_one_machine(&first.fields[0]));
        }
        clues::add_history(self.sides, &mut desync);
        desync
    }
}
