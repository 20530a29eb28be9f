//! Finds the true cause of a correction, by giving the client's step what the server's had.
//!
//! The step is run with all of the server's entities and inputs, and then with ever fewer. What
//! cannot be taken away is the cause. So nothing here depends on a `touch`.

use std::collections::{BTreeMap, BTreeSet};

use crate::experiment::results::Ran;
use crate::experiment::step::Experiment;
use crate::experiment::verifier::{SERVER_KEPT_SECONDS, rebuild};
use crate::index::track::Track;
use crate::judge::prediction::StepPair;
use crate::judge::ruling::{Referee, explained_by};
use crate::record::{Code, Stepper, unless_panicked};
use crate::replay::{Header, Peer, Replay, Version};
use crate::report::{Findings, Premise, Ruling, StepId};
use crate::schema::{Flat, Selection};
use crate::sim::{Command, Commands, Entity, PlayerId, Scope, Tick, ViewTime};

/// How many rulings are kept: those of six hours of eight players. Later ones are left to the files.
pub(super) const MAX_RULINGS: usize = 400_000;

/// How often a cause is tried again.
const REPEATS: usize = 3;

pub(super) struct Experimenter<'a> {
    server: Track,
    /// The game by the server's rules, and then by each set of other rules that a client has.
    games: Vec<Box<dyn Stepper>>,
    game_of: BTreeMap<Peer, usize>,
    code: &'a Code,
    replay: &'a Replay,
    /// The steps that are known to fail.
    findings: &'a Findings,
    /// Whether it leaves alone the steps that the files explain, unless a machine has other rules.
    is_for_verdict: bool,
    /// The clients whose snapshots have been needed.
    clients: BTreeMap<Peer, Track>,
    pub(super) rulings: BTreeMap<StepId, Ruling>,
    /// How many steps that the files take for desyncs have a cause.
    pub(super) acquitted: u64,
    /// The first of them: the server's step, the client's, and that cause as a clause.
    pub(super) first_acquitted: Option<([StepId; 2], String)>,
}

impl<'a> Experimenter<'a> {
    /// `None` unless the match has a server whose steps `code` can run.
    pub(super) fn new(
        code: &'a Code,
        replay: &'a Replay,
        findings: &'a Findings,
        is_for_verdict: bool,
    ) -> Option<Self> {
        let server = replay.timeline(Peer::Server)?;
        let is_runnable =
            |header: &Header| code.version.is_none_or(|own| own == header.simulation_version);
        let mut games = vec![rebuild(code, server, server.header()).ok()?];
        let mut game_of = BTreeMap::new();
        for client in replay.timelines()[1..].iter().filter(|client| is_runnable(client.header())) {
            if client.header().rules() == server.header().rules() {
                game_of.insert(client.peer(), 0);
            } else if let Ok(game) = rebuild(code, client, client.header()) {
                game_of.insert(client.peer(), games.len());
                games.push(game);
            }
        }
        let this = Self {
            server: Track::new(server),
            games,
            game_of,
            code,
            replay,
            findings,
            is_for_verdict,
            clients: BTreeMap::new(),
            rulings: BTreeMap::new(),
            acquitted: 0,
            first_acquitted: None,
        };
        is_runnable(server.header()).then_some(this)
    }

    /// Lets a game rewind to the server's states of `ticks`. `None` if the file lacks one.
    fn furnish(&mut self, game: usize, ticks: impl Iterator<Item = Tick>) -> Option<()> {
        let game = &mut self.games[game];
        let mut furnish = |tick| {
            if !game.holds(ViewTime::at(tick)) {
                game.remember(tick, &game.load(&self.server.state(tick).ok()??).ok()?);
            }
            Some(())
        };
        ticks.map(&mut furnish).fold(Some(()), Option::and)
    }

    /// The game as `client` had it for a step: it rewinds to that client's snapshots, in which an
    /// entity may be hidden or may be waiting for bandwidth.
    fn told_to(&mut self, client: Peer, step: &Version) -> Option<Box<dyn Stepper>> {
        let (timeline, newest) = (self.replay.timeline(client)?, step.snapshot?);
        let mut game = rebuild(self.code, timeline, timeline.header()).ok()?;
        let oldest = newest - SERVER_KEPT_SECONDS * timeline.header().tick_rate;
        let track = self.clients.entry(client).or_insert_with(|| Track::new(timeline));
        for tick in (oldest.0..=newest.0).map(Tick) {
            if let Some(snapshot) = track.snapshot(tick).ok()? {
                game.remember(tick, &game.load(&snapshot).ok()?);
            }
        }
        Some(game)
    }

    fn experiment(&mut self, client: Peer, game: usize, pair: &StepPair<'_>) -> Option<Ruling> {
        let (tick, rate) = (pair.server.tick, self.server.timeline().header().tick_rate);
        let views = || pair.server.commands.views().chain(pair.client.commands.views());
        // Clients are read a chunk at a time, so their ticks go back and forth by that much.
        self.games[game].forget_before(tick - 4 * SERVER_KEPT_SECONDS * rate);
        self.furnish(game, views().flat_map(|view| [view.from, view.to]))?;

        if let Some(ruling) = explain(pair, &*self.games[game], None) {
            return Some(ruling);
        }
        // A step may also rewind to a moment that it has kept in its state.
        let reach = || ((tick - SERVER_KEPT_SECONDS * rate).0..tick.0).map(Tick);
        _ = [game, 0].map(|game| self.furnish(game, reach()));
        if let Some(ruling) = explain(pair, &*self.games[game], None) {
            return Some(ruling);
        }
        let told = self.told_to(client, pair.client);
        let own = &*self.games[game];
        let told = told.as_deref().unwrap_or(own);
        let is_ruled = || {
            game != 0
                && gives(told, pair, &[], pair.client.state())
                && gives(&*self.games[0], pair, &premises(pair), pair.server.state())
        };
        let otherwise = || if is_ruled() { Ruling::Rules } else { Ruling::Unexplained };
        Some(explain(pair, own, Some(told)).unwrap_or_else(otherwise))
    }
}

/// `None` unless the step gives the client's result with none of the premises, and the server's with
/// all. `game` rewinds to the server's states, and `told` to the client's snapshots.
fn explain(pair: &StepPair<'_>, game: &dyn Stepper, told: Option<&dyn Stepper>) -> Option<Ruling> {
    let run = |given: &[Premise], result: &Version| {
        let game = told.filter(|_| !given.contains(&Premise::Past)).unwrap_or(game);
        gives(game, pair, given, result.state())
    };
    rule(premises(pair), || run(&[], pair.client), |given| run(given, pair.server))
}

/// A step that does not repeat gives either result now and then, whatever is put in. So a cause
/// counts only if it gives both each time.
fn rule(
    all: Vec<Premise>,
    as_client: impl Fn() -> bool,
    as_server: impl Fn(&[Premise]) -> bool,
) -> Option<Ruling> {
    let needed = (as_client() && as_server(&all)).then(|| fewest(all, &as_server))?;
    let holds = !needed.is_empty() && (0..REPEATS).all(|_| as_client() && as_server(&needed));
    Some(if holds { Ruling::Explained(needed) } else { Ruling::Unexplained })
}

impl Referee for Experimenter<'_> {
    fn rule(&mut self, client: &Header, pair: &StepPair<'_>, is_alarm: bool) -> Option<Ruling> {
        let game = *self.game_of.get(&client.peer).filter(|_| self.rulings.len() < MAX_RULINGS)?;
        if self.is_for_verdict
            && !is_alarm
            && game == 0
            && !self.findings.fails_on(pair.client.tick)
        {
            return None;
        }
        let (ruling, step) =
            (self.experiment(client.peer, game, pair)?, StepId::of(client.peer, pair.client));
        if let (Ruling::Explained(premises), true) = (&ruling, is_alarm) {
            self.acquitted += 1;
            if self.first_acquitted.as_ref().is_none_or(|([_, first], _)| step < *first) {
                let steps = [StepId::of(Peer::Server, pair.server), step];
                self.first_acquitted =
                    Some((steps, explained_by(pair, premises).reason.to_string()));
            }
        }
        self.rulings.insert(step, ruling.clone());
        Some(ruling)
    }

    fn has_told_of(&self, client: Peer, tick: Tick) -> bool {
        self.findings.has_told_of(client, tick)
    }
}

/// All that the server's step had and the client's had not, the least telling first.
fn premises(pair: &StepPair<'_>) -> Vec<Premise> {
    let ([server_start, start], scope) = (pair.starts, &pair.client.scope);
    let commands = &pair.server.commands;
    let states = [Some(server_start), Some(start), pair.server.state()].into_iter().flatten();
    let entities = states.flat_map(|state| pair.schema.entities(state)).map(|(entity, _)| entity);
    let shots = commands.inputs.iter().filter_map(Command::shot).map(Entity::from);
    let unpredicted = entities.chain(shots).filter(|&e| !scope.contains(e));
    let unequal = pair.schema.differing(server_start, start, &Scope::All);
    // Even an equal world has the places in their lists of the entities that a client lacks.
    let entities: BTreeSet<_> = unpredicted.chain(unequal).chain([Entity::World]).collect();

    let players = commands.inputs.iter().chain(&pair.client.commands.inputs).map(|c| c.player);
    let players = players.chain(commands.idle.iter().map(|(player, _)| *player));
    let players: BTreeSet<_> = players.filter(|&player| player != pair.me).collect();
    let mut all = vec![
        Premise::Everything,
        Premise::Past,
        Premise::JoinsAndLeaves,
        Premise::Messages,
        Premise::View,
    ];
    all.extend(players.into_iter().map(Premise::Input));
    all.extend(entities.into_iter().map(Premise::Entity));
    all
}

/// Takes away ever smaller runs of premises, for as long as the rest `explains`.
fn fewest(mut kept: Vec<Premise>, explains: impl Fn(&[Premise]) -> bool) -> Vec<Premise> {
    // The whole scope would stand in for any entity that only has to be simulated.
    if explains(&kept[1..]) {
        kept.remove(0);
    }
    let mut length = kept.len().div_ceil(2);
    while length > 0 {
        let mut at = 0;
        while at < kept.len() {
            let end = kept.len().min(at + length);
            match [&kept[..at], &kept[end..]].concat() {
                rest if explains(&rest) => kept = rest,
                _ => at = end,
            }
        }
        length = if length == 1 { 0 } else { length.div_ceil(2) };
    }
    kept
}

/// Whether the client's step, with `given` of the server's premises, gives what it predicts as in `result`.
fn gives(
    game: &dyn Stepper,
    pair: &StepPair<'_>,
    given: &[Premise],
    result: Option<&Flat>,
) -> bool {
    let entities: BTreeSet<_> = given.iter().filter_map(Premise::entity).collect();
    let ([schema, _], [server_start, start]) = (game.schemas(), pair.starts);
    let inverted = entities.contains(&Entity::World);
    let [base, other] = if inverted { [server_start, start] } else { [start, server_start] };
    let start = schema.splice(base, other, &Chosen { entities: &entities, inverted });
    let scope = match &pair.client.scope {
        _ if given.contains(&Premise::Everything) => Scope::All,
        Scope::Own { also, .. } => {
            Scope::own(pair.me, also.iter().chain(&entities).copied().collect())
        }
        Scope::Aim(_) if !entities.is_empty() => {
            Scope::own(pair.me, entities.into_iter().collect())
        }
        scope => scope.clone(),
    };
    let version = &Version { scope, ..Version::new(pair.client.tick, commands(pair, given)) };
    let experiment = Experiment { game, version, start };
    // A mixture of two machines' states may well break what even a load relies on.
    let ran = unless_panicked(|| experiment.run_loaded()).ok().and_then(Result::ok);
    let states = ran.as_ref().and_then(Ran::state).zip(result);
    states.is_some_and(|(own, result)| schema.differing(result, own, &pair.client.scope).is_empty())
}

fn commands(pair: &StepPair<'_>, given: &[Premise]) -> Commands<Flat> {
    let (server, client) = (&pair.server.commands, &pair.client.commands);
    let is_given = |player: PlayerId| {
        given.contains(&if player == pair.me { Premise::View } else { Premise::Input(player) })
    };
    let theirs = server.inputs.iter().filter(|command| is_given(command.player));
    let own = client.inputs.iter().filter(|command| !is_given(command.player));
    let mut inputs: Vec<_> = theirs.chain(own).cloned().collect();
    inputs.sort_by_key(|command| command.player.slot());
    let idle = server.idle.iter().copied().filter(|(player, _)| is_given(*player)).collect();
    let roster = if given.contains(&Premise::JoinsAndLeaves) { server } else { client };
    let messages =
        if given.contains(&Premise::Messages) { server } else { client }.messages.clone();
    Commands { leaves: roster.leaves.clone(), joins: roster.joins.clone(), inputs, idle, messages }
}

/// Some entities, or all but those.
struct Chosen<'a> {
    entities: &'a BTreeSet<Entity>,
    inverted: bool,
}

impl Selection for Chosen<'_> {
    fn contains(&self, entity: Entity) -> bool {
        self.entities.contains(&entity) != self.inverted
    }

    fn aim_only(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_result_that_comes_by_chance_has_no_cause() {
        let all = vec![Premise::Everything, Premise::Past, Premise::Messages, Premise::View];
        let caused = rule(all.clone(), || true, |given| given.contains(&Premise::Messages));
        assert_eq!(caused, Some(Ruling::Explained(vec![Premise::Messages])));
        for period in 2..40 {
            let runs = Cell::new(period - 1);
            let strays = || runs.replace(runs.get() + 1) % period == 0;
            let ruling = rule(all.clone(), || !strays(), |_| strays());
            assert_eq!(ruling, Some(Ruling::Unexplained), "on every {period}th run");
        }
    }
}
