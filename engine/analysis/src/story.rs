//! The story of one tick: each input's way to it, and what went wrong on it.

use serde::Serialize;

use super::inputs::carried;
use super::{Checked, Desync, Finding, Incident, Observer, Onset, Track, Verdict, scan};
use crate::replay::{Chunk, Gap, Millis, Mode, Peer, Queue, Queues, Replay, ReplayError, Version};
use crate::schema::{Flat, Value};
use crate::sim::{Command, InputSeq, Origin, PlayerId, Tick};

/// No input waits, or is pending, for longer than this.
const REACH_SECONDS: u32 = 6;

/// What [`story`] found. It prints for people, and serialises to the JSON of `retick explain --tick`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Story {
    /// The tick.
    pub tick: Tick,
    /// What was applied for each player, by slot.
    pub inputs: Vec<InputStory>,
    /// The desyncs, corrections and disputes that involve the tick. They serialise as sentences.
    #[serde(serialize_with = "sentences")]
    pub findings: Vec<Finding>,
    /// What the records allow to be said of this tick.
    pub verdict: Verdict,
    /// What that rests on.
    pub checked: Checked,
    /// The earlier desyncs that still stand on it.
    pub standing: Vec<Onset>,
    /// The gaps in which it lies.
    pub gaps: Vec<Gap>,
    /// The time-outs, leaves and marks on it.
    pub incidents: Vec<Incident>,
    /// The tick of the match's first desync.
    pub first_desync: Option<Tick>,
}

fn sentences<S: serde::Serializer>(findings: &[Finding], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(findings.iter().map(Finding::to_string))
}

/// One input's way from the player to a tick. It prints as a few sentences.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputStory {
    /// The machine that made it.
    pub peer: Peer,
    /// Its number. For a repeat, that of the input which was missing.
    pub seq: InputSeq,
    /// What became of it.
    pub fate: InputFate,
    /// The tick that this story is about.
    pub tick: Tick,
    /// What was applied on that tick.
    pub input: Value,
    /// When it was sampled and first sent, on its own machine's clock.
    pub sampled_at: Option<Millis>,
    /// The tick that its machine predicted it on.
    pub predicted_for: Option<Tick>,
    /// The first tick that could have used it, if it ever arrived.
    pub arrived_by: Option<Tick>,
    /// How many inputs were queued then, itself included.
    pub queue_depth: Option<u32>,
    /// The peers that ran the tick before they had it, and always guessed it right.
    pub guessed_right: Vec<Peer>,
    /// The peers that guessed something else, and rolled back.
    pub guessed_wrong: Vec<Peer>,
    /// The peers that applied something else, or nothing, for good.
    pub applied_instead: Vec<(Peer, Option<Value>)>,
}

/// What a tick did about an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputFate {
    /// It was applied.
    Applied,
    /// It had not arrived, so the one before was repeated. It got a later tick.
    Repeated,
    /// It was merged with its neighbour.
    Merged,
    /// It had not arrived, so the one before was repeated, and it was passed over for good.
    Lost,
    /// It was predicted. Its confirmation is not in these files.
    Predicted,
}

impl InputStory {
    /// The stories of what was applied for `player` on `tick`. This reads a few chunks only.
    ///
    /// # Errors
    /// If one of them is corrupt or cannot be read.
    pub fn of(replay: &Replay, player: PlayerId, tick: Tick) -> Result<Vec<Self>, ReplayError> {
        if replay.header().mode() == Mode::P2p {
            return Ok(Self::among_peers(replay, player, tick)?.into_iter().collect());
        }
        let own =
            replay.timelines().iter().find(|timeline| timeline.peer().player() == Some(player));
        let mut server = replay.timeline(Peer::Server).map(Track::new);
        let mut own = own.map(Track::new);
        let Some(teller) = server.as_mut().or(own.as_mut()) else { return Ok(Vec::new()) };
        let is_prediction = matches!(teller.timeline().peer(), Peer::Client(_));
        let Some(version) = teller.last_version(tick)? else { return Ok(Vec::new()) };

        let reach = REACH_SECONDS * replay.header().tick_rate;
        let ticks = (tick - reach, tick + reach);
        let mut stories = Vec::new();
        for command in version.commands.of(player) {
            for (seq, fate) in fates(command) {
                let screen = |chunk: &Chunk| {
                    chunk.screens.iter().find(|s| s.seq == seq).map(|s| (s.at, s.tick))
                };
                let screen = own.as_mut().map(|own| own.find(ticks, screen)).transpose()?.flatten();
                let arrival = match &mut server {
                    Some(server) if fate != InputFate::Lost => arrival(server, ticks, player, seq)?,
                    _ => None,
                };
                stories.push(Self {
                    peer: own.as_ref().map_or(Peer::Client(player), |own| own.timeline().peer()),
                    seq,
                    fate: if is_prediction { InputFate::Predicted } else { fate },
                    tick,
                    input: replay.header().input.value(&command.input),
                    sampled_at: screen.map(|(at, _)| at),
                    predicted_for: screen.map(|(_, tick)| tick),
                    arrived_by: arrival.map(|(tick, _)| tick),
                    queue_depth: arrival.map(|(_, depth)| depth),
                    guessed_right: Vec::new(),
                    guessed_wrong: Vec::new(),
                    applied_instead: Vec::new(),
                });
            }
        }
        Ok(stories)
    }

    fn among_peers(
        replay: &Replay,
        player: PlayerId,
        tick: Tick,
    ) -> Result<Option<Self>, ReplayError> {
        let command = |version: &Version| version.commands.of(player).next().cloned();
        let (schema, mut runs) = (&replay.header().input, Vec::new());
        for timeline in replay.timelines() {
            let mut track = Track::new(timeline);
            let confirmed = track.confirmed_version(tick)?.map(|version| command(&version));
            let commands: Vec<_> = track.versions(tick)?.iter().filter_map(command).collect();
            runs.push((timeline.peer(), confirmed, commands));
        }
        // The player's own machine knows best, and then any that did not have to guess.
        let rank = |peer: Peer, command: &Option<Command<Flat>>| {
            (
                peer.player() != Some(player),
                command.as_ref().is_some_and(|c| c.origin == Origin::Guessed),
            )
        };
        let confirmed =
            runs.iter().filter_map(|(peer, confirmed, _)| Some((*peer, confirmed.clone()?)));
        let confirmed = confirmed
            .min_by_key(|(peer, command)| rank(*peer, command))
            .map(|(_, command)| command);
        let fate = if confirmed.is_some() { InputFate::Applied } else { InputFate::Predicted };
        let predicted = || runs.iter().find_map(|(.., commands)| commands.last().cloned());
        let Some(truth) = confirmed.unwrap_or_else(predicted) else { return Ok(None) };
        let is_true = |command: &Command<Flat>| schema.agree(&command.input, &truth.input);
        let (mut guessed_right, mut guessed_wrong, mut applied_instead) =
            (Vec::new(), Vec::new(), Vec::new());
        for (peer, confirmed, commands) in runs.iter().filter(|_| fate == InputFate::Applied) {
            let mut guesses = commands.iter().filter(|command| command.origin == Origin::Guessed);
            match confirmed {
                Some(own) if !own.as_ref().is_some_and(is_true) => {
                    applied_instead.push((*peer, own.as_ref().map(|own| schema.value(&own.input))));
                }
                _ if guesses.clone().next().is_none() => {}
                _ if guesses.all(is_true) => guessed_right.push(*peer),
                _ => guessed_wrong.push(*peer),
            }
        }
        Ok(Some(Self {
            peer: Peer::P2p(player.slot()),
            seq: truth.seq,
            fate,
            tick,
            input: replay.header().input.value(&truth.input),
            sampled_at: None,
            predicted_for: None,
            arrived_by: None,
            queue_depth: None,
            guessed_right,
            guessed_wrong,
            applied_instead,
        }))
    }
}

fn fates(command: &Command<Flat>) -> Vec<(InputSeq, InputFate)> {
    match (command.origin, carried(command)) {
        (Origin::Late, _) => vec![(command.seq.next(), InputFate::Repeated)],
        (Origin::Lost, _) => vec![(command.seq, InputFate::Lost)],
        (_, 2) => [1, 0]
            .map(|back| (InputSeq(command.seq.0.saturating_sub(back)), InputFate::Merged))
            .into(),
        _ => vec![(command.seq, InputFate::Applied)],
    }
}

/// The first tick that could use an input, and its queue's depth then.
fn arrival(
    server: &mut Track,
    ticks: (Tick, Tick),
    player: PlayerId,
    seq: InputSeq,
) -> Result<Option<(Tick, u32)>, ReplayError> {
    let mut queues: Vec<(Tick, Queue)> = Vec::new();
    server.find(ticks, |chunk| {
        let own =
            |q: &Queues| Some((q.tick, q.players.iter().find(|q| q.player == player)?.clone()));
        queues.extend(chunk.queues.iter().filter_map(own));
        None::<()>
    })?;
    queues.sort_by_key(|(tick, _)| *tick);
    let straggled = queues.iter().find(|(_, queue)| queue.stragglers.contains(&seq));
    let in_order = || queues.array_windows().find(|[a, b]| a.1.newest < seq && seq <= b.1.newest);
    Ok(straggled
        .or_else(|| in_order().map(|[_, after]| after))
        .map(|(tick, queue)| (*tick, queue.depth)))
}

/// Tells what happened on one tick. It reads the whole match, to know what came of it.
///
/// # Errors
/// If a chunk is corrupt, or no machine has the tick.
pub fn story(replay: &Replay, tick: Tick) -> Result<Story, ReplayError> {
    let ticks = replay.ticks();
    if ticks.as_ref().is_none_or(|ticks| !ticks.contains(&tick)) {
        let range = ticks.map(|t| format!("; it has ticks {} to {}", t.start(), t.end()));
        let why = format!("the match has no tick {tick}{}", range.unwrap_or_default());
        return Err(replay.timelines()[0].unusable(why));
    }
    let mut players: Vec<_> = replay.timelines().iter().filter_map(|t| t.peer().player()).collect();
    if let Some(version) = Track::new(&replay.timelines()[0]).last_version(tick)? {
        players.extend(version.commands.inputs.iter().map(|command| command.player));
    }
    players.sort_by_key(|player| (player.slot(), player.generation()));
    players.dedup();

    let mut inputs = Vec::new();
    for player in players {
        inputs.extend(InputStory::of(replay, player, tick)?);
    }
    let mut involving = Involving { tick, findings: Vec::new() };
    let report = scan(replay, &mut involving)?;
    let (mut findings, mut standing) = (involving.findings, Vec::new());
    for onset in &report.desyncs {
        if onset.desync.tick == tick {
            let finding = Finding::Desync(onset.desync.clone());
            findings.extend((!findings.contains(&finding)).then_some(finding));
        } else if (onset.desync.tick..=onset.until).contains(&tick)
            && report.differing.contains(tick)
        {
            standing.push(onset.clone());
        }
    }
    let gaps: Vec<_> = report
        .coverage
        .gaps
        .into_iter()
        .filter(|gap| (gap.from..=gap.to).contains(&tick))
        .collect();
    let has = |verdict| {
        findings.iter().any(|f| matches!(f, Finding::Desync(d) if d.verdict() == verdict))
    };
    let verdict = if report.differing.contains(tick) || has(Verdict::Desync) {
        Verdict::Desync
    } else if has(Verdict::Suspect) {
        Verdict::Suspect
    } else if gaps.is_empty() && report.compared.contains(tick) {
        Verdict::Clean
    } else {
        Verdict::Incomplete
    };
    let incidents = report.incidents.into_iter().filter(|incident| incident.tick == tick).collect();
    let first_desync = report.desync.filter(Desync::is_proven).map(|desync| desync.tick);
    let checked = report.coverage.checked;
    Ok(Story { tick, inputs, findings, verdict, checked, standing, gaps, incidents, first_desync })
}

struct Involving {
    tick: Tick,
    findings: Vec<Finding>,
}

impl Observer for Involving {
    fn found(&mut self, finding: Finding) {
        let first = finding.place().1;
        let last =
            if let Finding::Correction(correction) = &finding { correction.tick } else { first };
        if (first..=last).contains(&self.tick) {
            self.findings.push(finding);
        }
    }
}
