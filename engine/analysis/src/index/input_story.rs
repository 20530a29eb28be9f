//! One input's way from the player to a tick.

use super::Index;
use super::arrivals::Arrivals;
use super::track::Track;
use crate::replay::{Chunk, Mode, Peer, Queues, ReplayError, Version};
use crate::report::{InputFate, InputStory};
use crate::schema::Flat;
use crate::sim::{Command, InputSeq, Origin, PlayerId, Tick};

/// No input waits, or is pending, for longer than this.
const REACH_SECONDS: u32 = 6;

impl Index {
    /// The stories of what was applied for `player` on `tick`. This reads a few chunks only.
    ///
    /// # Errors
    /// If one of them is corrupt or cannot be read.
    pub fn input_stories(
        &self,
        player: PlayerId,
        tick: Tick,
    ) -> Result<Vec<InputStory>, ReplayError> {
        let replay = &self.replay;
        if replay.header().mode() == Mode::P2p {
            return Ok(self.among_peers(player, tick)?.into_iter().collect());
        }
        let own =
            replay.timelines().iter().find(|timeline| timeline.peer().player() == Some(player));
        let (server, own) = (self.track(Peer::Server), own.and_then(|own| self.track(own.peer())));
        let Some(teller) = server.as_ref().or(own.as_ref()) else { return Ok(Vec::new()) };
        let is_prediction = matches!(teller.timeline().peer(), Peer::Client(_));
        let Some(version) = teller.last_version(tick)? else { return Ok(Vec::new()) };

        let reach = REACH_SECONDS * replay.header().tick_rate;
        let ticks = (tick - reach, tick + reach);
        let mut stories = Vec::new();
        for command in version.commands.of(player) {
            let fate = match InputFate::of(command) {
                // What a server makes up for a missing input, it has applied for good.
                InputFate::Predicted => InputFate::Applied,
                fate => fate,
            };
            let numbers = match fate {
                InputFate::Repeated => vec![command.seq.next()],
                InputFate::Merged => vec![InputSeq(command.seq.0.saturating_sub(1)), command.seq],
                _ => vec![command.seq],
            };
            for seq in numbers {
                let screen = |chunk: &Chunk| {
                    chunk.screens.iter().find(|s| s.seq == seq).map(|s| (s.at, s.tick))
                };
                let screen = own.as_ref().map(|own| own.find(ticks, screen)).transpose()?.flatten();
                let arrival = match &server {
                    Some(server) if fate != InputFate::Lost => arrival(server, ticks, player, seq)?,
                    _ => None,
                };
                stories.push(InputStory {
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

    fn among_peers(&self, player: PlayerId, tick: Tick) -> Result<Option<InputStory>, ReplayError> {
        let replay = &self.replay;
        let command = |version: &Version| version.commands.of(player).next().cloned();
        let (schema, mut runs) = (&replay.header().input, Vec::new());
        for track in replay.timelines().iter().filter_map(|it| self.track(it.peer())) {
            let confirmed = track.confirmed_version(tick)?.map(|version| command(&version));
            let commands: Vec<_> = track.versions(tick)?.iter().filter_map(command).collect();
            runs.push((track.timeline().peer(), confirmed, commands));
        }
        // The player's own machine knows best, and then any that did not have to guess.
        let rank = |peer: Peer, command: &Option<Command<Flat>>| {
            let is_guess = command.as_ref().is_some_and(|it| it.origin == Origin::Guessed);
            (peer.player() != Some(player), is_guess)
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
        Ok(Some(InputStory {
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

/// The first tick that could use an input, and its queue's depth then.
fn arrival(
    server: &Track,
    ticks: (Tick, Tick),
    player: PlayerId,
    seq: InputSeq,
) -> Result<Option<(Tick, u32)>, ReplayError> {
    let all = server.records(ticks, |chunk| &chunk.queues, |_| true)?;
    let own = |it: Queues| Some((it.tick, it.players.into_iter().find(|it| it.player == player)?));
    let queues: Vec<_> = all.into_iter().filter_map(own).collect();
    let mut arrivals = Arrivals::default();
    queues.iter().for_each(|(tick, queue)| arrivals.add(*tick, queue));
    let arrived = arrivals.of(seq);
    let then = queues.iter().find(|(tick, _)| Some(*tick) == arrived);
    Ok(then.map(|(tick, queue)| (*tick, queue.depth)))
}
