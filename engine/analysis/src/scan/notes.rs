//! A match reduced to what a timeline shows of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use crate::index::finals::Finals;
use crate::index::turns::{TurnTakers, Undos};
use crate::prose::EventLine;
use crate::replay::{Broadcast, Chunk, Header, Mark, Millis, Mode, Name, Peer, Rewind, Version};
use crate::report::InputFate;
use crate::schema::Flat;
use crate::sim::{Chat, Entity, PlayerId, ShotId, ShotResult, Tick};

/// A lead is noted again when it has moved by so many ticks.
const LEAD_STEP: f64 = 0.2;

/// One fact about one machine on one tick.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Note {
    /// Whom it is about. The server's records tell of clients too.
    pub peer: Peer,
    /// When.
    pub tick: Tick,
    /// What.
    pub fact: Fact,
}

/// What a [`Note`] says. A level, such as a depth, is noted when it changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Fact {
    /// So many of the client's inputs waited on the server.
    QueueDepth(u32),
    /// The round trip as the machine measured it.
    RoundTrip(Millis),
    /// The client first predicted this tick so many ticks before the server ran it.
    Lead(f32),
    /// The machine went back to this tick, and simulated so many again.
    Rollback(u32),
    /// The server told the client to run so many extra ticks, or if negative to skip them.
    Throttle(i32),
    /// The server did not simply apply an input.
    Input(InputFate),
    /// The player joined.
    Join,
    /// The player left.
    Leave,
    /// The test that decided a shot.
    Shot(Box<ShotNote>),
    /// Something happened in the game. A client's file by itself tells what the server told it.
    Event {
        /// The variant of the game's event, safe to print.
        kind: String,
        /// What happened, safe to print.
        text: String,
    },
    /// A bookmark, or a gap in the recording.
    Mark(Mark),
    /// A line of chat.
    Chat {
        /// Who said it, unless the server did.
        sender: Option<PlayerId>,
        /// What.
        line: Chat,
    },
    /// A player's name, when it is first known.
    Name(Name),
}

/// A shot's deciding test, in brief.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShotNote {
    /// The shot.
    pub id: ShotId,
    /// By how many ticks it was tested against the past, unless against the present.
    pub rewound: Option<f32>,
    /// Whom it hit or came nearest to.
    pub target: Option<Entity>,
    /// Whether it counted.
    pub is_hit: bool,
    /// Whether the server changed its view time.
    pub is_clamped: bool,
}

impl ShotNote {
    /// Whether the player of `peer` fired it, or was its target.
    pub fn involves(&self, peer: Peer) -> bool {
        peer.player().is_some_and(|p| self.id.owner() == p || self.target == Some(p.into()))
    }

    fn of(Rewind { tick, clamped, test, .. }: &Rewind) -> Self {
        Self {
            id: test.shot,
            rewound: test.view.map(|view| (f64::from(tick.0) - view.to_f64()) as f32),
            target: test.target.map(|target| target.entity),
            is_hit: test.result == ShotResult::Hit,
            is_clamped: *clamped,
        }
    }
}

/// Takes one machine's chunks in their order.
#[derive(Default)]
pub(crate) struct NoteTaker {
    notes: Vec<Note>,
    clock: Clock,
    lead: Option<f64>,
    round_trip: Option<Millis>,
    /// Each player's depth and throttle on the last tick.
    queues: BTreeMap<PlayerId, (u32, i32)>,
    /// The latest version of each tick that is not yet confirmed.
    finals: Finals,
    narrated: Option<Tick>,
    names: BTreeMap<PlayerId, String>,
    turn_takers: TurnTakers,
    undos: Undos,
}

impl NoteTaker {
    fn note(&mut self, peer: Peer, tick: Tick, fact: Fact) {
        self.notes.push(Note { peer, tick, fact });
    }

    /// The narrator tells what all machines have in common: events, joins and shots.
    pub(crate) fn read(&mut self, header: &Header, is_narrator: bool, chunk: &Chunk) -> Vec<Note> {
        let me = header.peer;
        self.read_link(header, chunk);
        self.read_queues(chunk);
        for mark in &chunk.marks {
            self.note(me, mark.tick, Fact::Mark(mark.clone()));
        }
        if is_narrator {
            for rewind in &chunk.rewinds {
                self.note(me, rewind.tick, Fact::Shot(ShotNote::of(rewind).into()));
            }
            self.read_names(me, chunk);
            for Broadcast { tick, message } in &chunk.messages {
                message.open().into_iter().for_each(|line| {
                    self.note(me, *tick, Fact::Chat { sender: message.sender(), line })
                });
            }
            for heard in &chunk.heard {
                self.note(me, heard.tick, describe(header, &heard.event.what));
            }
            if !matches!(me, Peer::Client(_)) {
                for version in self.finals.of(header, chunk.versions.clone(), &chunk.checks) {
                    if self.narrated < Some(version.tick) {
                        self.narrated = Some(version.tick);
                        self.narrate(header, &version);
                    }
                }
            }
        }
        std::mem::take(&mut self.notes)
    }

    fn read_names(&mut self, me: Peer, chunk: &Chunk) {
        let tick = chunk.ticks().map_or(Tick(0), |ticks| *ticks.start());
        for name in &chunk.names {
            if self.names.insert(name.player, name.text.clone()).as_ref() != Some(&name.text) {
                self.note(me, tick, Fact::Name(name.clone()));
            }
        }
    }

    fn read_link(&mut self, header: &Header, chunk: &Chunk) {
        let me = header.peer;
        for version in &chunk.versions {
            if let Some(undone) = self.undos.add(header, version) {
                self.note(me, version.tick - 1, Fact::Rollback(undone));
            }
        }
        let predicts = !self.undos.shows_all(header);
        for check in &chunk.checks {
            if predicts && check.verdict.is_correction() && check.resimulated > 0 {
                // A client restores the snapshot, and a peer the state before the wrong guess.
                let restored = check.tick - u32::from(header.mode() == Mode::P2p);
                self.note(me, restored, Fact::Rollback(check.resimulated));
            }
            if let Some(time) = check.round_trip.filter(|&time| Some(time) != self.round_trip) {
                self.round_trip = Some(time);
                self.note(me, check.tick, Fact::RoundTrip(time));
            }
        }
        if matches!(me, Peer::Client(_)) {
            self.clock.hear(&chunk.checks, header.tick_rate);
            for screen in &chunk.screens {
                let Some(moment) = self.clock.moment(screen.at) else { continue };
                let lead = f64::from(screen.tick.0) - moment;
                if self.lead.is_none_or(|last| (lead - last).abs() > LEAD_STEP) {
                    self.lead = Some(lead);
                    self.note(me, screen.tick, Fact::Lead((lead * 16.0).round() as f32 / 16.0));
                }
            }
        }
    }

    fn read_queues(&mut self, chunk: &Chunk) {
        for queues in &chunk.queues {
            for queue in &queues.players {
                let (peer, tick) = (Peer::Client(queue.player), queues.tick);
                let last = self.queues.insert(queue.player, (queue.depth, queue.throttle));
                if last.is_none_or(|(depth, _)| depth != queue.depth) {
                    self.note(peer, tick, Fact::QueueDepth(queue.depth));
                }
                match last.map_or(0, |(_, throttle)| queue.throttle.saturating_sub(throttle)) {
                    0 => {}
                    change => self.note(peer, tick, Fact::Throttle(change)),
                }
            }
        }
    }

    fn narrate(&mut self, header: &Header, version: &Version) {
        let (me, tick, commands) = (header.peer, version.tick, &version.commands);
        let peer = |player| header.mode().machine_of(player);
        self.turn_takers.add(header, version);
        let joins = commands.joins.iter().map(|&player| (player, Fact::Join));
        let leaves = commands.leaves.iter().map(|&player| (player, Fact::Leave));
        for (player, fact) in joins.chain(leaves) {
            // The slots of a log say nothing of machines.
            if !self.turn_takers.contains(player) && !header.imported {
                self.note(peer(player), tick, fact);
            }
        }
        for command in &commands.inputs {
            match InputFate::of(command) {
                InputFate::Applied | InputFate::Predicted => {}
                fate => self.note(peer(command.player), tick, Fact::Input(fate)),
            }
        }
        for event in version.outcome.iter().flat_map(|outcome| &outcome.events) {
            self.note(me, tick, describe(header, &event.what));
        }
    }
}

fn describe(header: &Header, event: &Flat) -> Fact {
    let line = EventLine::of(header, event);
    Fact::Event { text: line.to_string(), kind: line.kind }
}
