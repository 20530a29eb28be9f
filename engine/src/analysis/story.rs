//! The story of one tick: each input's way to it, and what went wrong on it.

use serde::Serialize;

use super::inputs::carried;
use super::{Finding, Observer, Track, scan};
use crate::replay::{Chunk, Millis, Mode, Peer, Queue, Queues, Replay, ReplayError, Version};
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
    /// The peers that guessed something else.
    pub guessed_wrong: Vec<Peer>,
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
        let (mut confirmed, mut predicted, mut runs) = (None, None, Vec::new());
        for timeline in replay.timelines() {
            let mut track = Track::new(timeline);
            confirmed = confirmed.or(track.confirmed_version(tick)?.map(|v| command(&v)));
            let commands: Vec<_> = track.versions(tick)?.iter().filter_map(command).collect();
            predicted = predicted.or(commands.last().cloned());
            runs.push((timeline.peer(), commands));
        }
        let fate = if confirmed.is_some() { InputFate::Applied } else { InputFate::Predicted };
        let Some(truth) = confirmed.unwrap_or(predicted) else { return Ok(None) };
        let (mut guessed_right, mut guessed_wrong) = (Vec::new(), Vec::new());
        for (peer, mut guesses) in runs.into_iter().filter(|_| fate == InputFate::Applied) {
            guesses.retain(|command| command.origin == Origin::Guessed);
            if guesses.iter().any(|guess| guess.input != truth.input) {
                guessed_wrong.push(peer);
            } else if !guesses.is_empty() {
                guessed_right.push(peer);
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

    let mut story = Story { tick, inputs: Vec::new(), findings: Vec::new() };
    for player in players {
        story.inputs.extend(InputStory::of(replay, player, tick)?);
    }
    scan(replay, &mut Involving(&mut story))?;
    Ok(story)
}

struct Involving<'a>(&'a mut Story);

impl Observer for Involving<'_> {
    fn found(&mut self, finding: Finding) {
        let first = finding.place().1;
        let last =
            if let Finding::Correction(correction) = &finding { correction.tick } else { first };
        if (first..=last).contains(&self.0.tick) {
            self.0.findings.push(finding);
        }
    }
}
