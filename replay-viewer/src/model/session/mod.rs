//! One open match, and where the user is in it.

mod events;
#[cfg(not(target_family = "wasm"))]
mod flags;
mod jump;
mod keys;
mod pins;
mod selection;
mod shots;
mod start;
mod states;
mod text;
mod worlds;

use std::sync::Arc;

use retick::internal::analysis::{InputStory, ShotStory};
use retick::internal::replay::{Header, Peer, Replay, Timeline, VersionId};
use retick::{Entity, PlayerId, ShotId, Tick, schema};

use self::events::EventKinds;
use self::jump::Jump;
pub(crate) use self::keys::KEYS;
use self::shots::ChosenShot;
pub(crate) use self::start::Start;
use self::states::{Named, Sides};
use self::worlds::WorldsKey;
use crate::camera::View;
use crate::model::axis::Axis;
use crate::model::grid::{self, Picture};
use crate::model::guess::Guess;
use crate::model::pin::Pin;
use crate::model::playhead::Playhead;
use crate::model::problems::Handle;
use crate::model::reader::Reader;
use crate::model::stage::{Framing, Layers, World};
use crate::model::survey::Survey;
use crate::model::task::{Feed, Latest};
use crate::model::tree::{Tree, Unfolding};

/// The ticks that the timeline shows round a problem: few enough to tell versions apart.
const CLOSE_SPAN: f64 = 96.0;
/// A move of the playhead beyond so many seconds is likely to need other chunks.
const LEAP_SECONDS: f64 = 2.5;
/// How many worlds fit side by side.
pub(crate) const MAX_PANES: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Alignment {
    /// Every machine's simulation of the same tick
    #[default]
    Tick,
    /// What each screen held at the same instant
    Moment,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Inspector {
    #[default]
    Problems,
    Desync,
    State,
    Shot,
    Input,
}

/// What the main pane shows. Without a scene, that is the state in place of the worlds.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Pane {
    #[default]
    Worlds,
    State,
    Grid(grid::Choice),
}

pub(crate) struct Session {
    pub(crate) reader: Reader,
    /// The match as it was opened, and the fields that the reader's does not compare.
    pub(crate) source: Replay,
    ignored: Vec<schema::Path>,
    pub(crate) survey: Survey,
    pub(crate) playhead: Playhead,
    pub(crate) axis: Axis,
    pub(crate) alignment: Alignment,
    pub(crate) inspector: Inspector,
    pub(crate) is_watching: bool,
    /// The machines whose worlds are shown: one to three, all different.
    pub(crate) panes: Vec<Peer>,
    /// The machine whose lane is opened, and whom the plots and inspectors are about.
    pub(crate) focus: Peer,
    /// The focus is shown as it was once it had run this version.
    pub(crate) as_of: Option<VersionId>,
    pub(crate) layers: Layers,
    pub(crate) pane: Pane,
    pub(crate) framing: Framing,
    pub(crate) view: View,
    /// For a game without a scene, once some states have been read.
    pub(crate) guess: Option<Guess>,
    /// Whether the match is still being recorded, and if so whether the playhead keeps up with it.
    pub(crate) live: Option<bool>,
    pub(crate) entity: Option<Entity>,
    pub(crate) problem: Option<Handle>,
    pub(crate) shot: Option<ChosenShot>,
    pub(crate) unfolding: Unfolding,
    pub(crate) pins: Vec<Pin>,
    pub(crate) jump: Jump,
    kinds: EventKinds,
    pub(super) staged: Option<(WorldsKey, Arc<[World]>)>,
    pub(super) guessing: Feed<Guess>,
    tree: Latest<(Sides, Unfolding), Named<Tree>>,
    picture: Latest<(Sides, grid::Choice), Named<Result<Picture, String>>>,
    shot_story: Latest<(ShotId, Tick), Result<ShotStory, String>>,
    input_story: Latest<(PlayerId, Tick), Result<Vec<InputStory>, String>>,
    /// Kept until the survey can say what is there, or the user goes elsewhere.
    pub(super) start: Option<Start>,
    /// The moment of the last frame, and whether this one is far from it.
    last_moment: f64,
    has_leapt: bool,
}

impl Session {
    pub(crate) fn new(source: Replay, start: Start) -> Self {
        let start = start.within(&source);
        let mut ignored = start.ignored.clone();
        ignored.retain(|field| !source.header().state.is_cosmetic(field));
        let (replay, refusal) = match source.clone().ignoring(&ignored) {
            Ok(replay) => (replay, None),
            Err(error) => (source.clone(), Some(format!("Cannot ignore a field: {error}"))),
        };
        let ticks = replay.ticks().unwrap_or(Tick(0)..=Tick(0));
        let panes: Vec<_> = replay.timelines().iter().take(2).map(Timeline::peer).collect();
        let mut session = Self {
            survey: Survey::start(&replay),
            axis: Axis::new(ticks.start().0.into(), ticks.end().0.into()),
            playhead: Playhead::new(ticks, replay.header().tick_rate),
            alignment: Alignment::default(),
            inspector: Inspector::default(),
            is_watching: false,
            focus: panes[panes.len() - 1],
            panes,
            as_of: None,
            layers: Layers::default(),
            pane: Pane::default(),
            framing: Framing::default(),
            view: View::ORBIT,
            guess: None,
            live: None,
            staged: None,
            guessing: Guess::start(&replay),
            tree: Latest::default(),
            picture: Latest::default(),
            entity: None,
            problem: None,
            shot: None,
            unfolding: Unfolding::default(),
            pins: Vec::new(),
            jump: Jump::default(),
            kinds: EventKinds::default(),
            shot_story: Latest::default(),
            input_story: Latest::default(),
            start: None,
            last_moment: 0.0,
            has_leapt: false,
            reader: Reader::new(replay),
            source,
            ignored: start.ignored.clone(),
        };
        session.reader.damage = session.reader.damage.take().or(refusal);
        session.go(start);
        session
    }

    pub(crate) fn header(&self) -> &Header {
        self.reader.replay.header()
    }

    pub(crate) fn peers(&self) -> Vec<Peer> {
        self.reader.replay.timelines().iter().map(Timeline::peer).collect()
    }

    /// The machine that the focus is compared with.
    pub(crate) fn reference(&self) -> Option<Peer> {
        let others = self.panes.iter().copied().filter(|&peer| peer != self.focus);
        others.min_by_key(|&peer| peer != Peer::Server)
    }

    pub(crate) fn damage(&self) -> Option<&String> {
        self.survey.damage.as_ref().or(self.reader.damage.as_ref())
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.has_leapt
            || self.survey.progress().is_some()
            || self.is_reading_events()
            || self.guessing.is_open()
            || self.tree.is_busy()
            || self.picture.is_busy()
            || self.shot_story.is_busy()
            || self.input_story.is_busy()
            || self.jump.is_busy()
            || self.pins.iter().any(Pin::is_busy)
    }

    /// Takes what the threads have found, and lets `seconds` pass.
    pub(crate) fn update(&mut self, seconds: f64) {
        self.survey.poll();
        self.read_events();
        while let Some(guess) = self.guessing.poll() {
            self.guess = Some(guess);
            self.apply_guess();
        }
        self.tree.poll();
        self.picture.poll();
        self.shot_story.poll();
        self.input_story.poll();
        self.poll_jump();
        if self.playhead.is_playing() {
            (self.start, self.as_of) = (None, None);
            self.playhead.advance(seconds);
            self.axis.reveal(self.playhead.moment());
        }
        let is_read = self.survey.progress().is_none() && !self.guessing.is_open();
        if let Some(start) = self.start.take_if(|_| is_read) {
            self.arrive(&start);
        }
        self.update_pins();
        let moment = self.playhead.moment();
        let distance = (moment - std::mem::replace(&mut self.last_moment, moment)).abs();
        self.has_leapt = distance > LEAP_SECONDS * self.playhead.tick_rate;
    }

    /// The first frame after a leap reads only the chunks of its own tick. Trails,
    /// versions and inputs reach into their neighbours, and follow a frame later.
    pub(crate) fn has_leapt(&self) -> bool {
        self.has_leapt
    }

    /// The user has taken over, so the survey's end moves nothing.
    pub(crate) fn stay(&mut self) {
        (self.start, self.live) = (None, self.live.and(Some(false)));
    }

    /// Moves the playhead, and leaves the timeline as it is.
    pub(crate) fn scrub(&mut self, moment: f64) {
        self.stay();
        self.as_of = None;
        self.playhead.seek(moment);
    }

    pub(crate) fn seek(&mut self, moment: f64) {
        self.scrub(moment);
        self.axis.reveal(self.playhead.moment());
    }

    /// Steps along the same run of versions.
    pub(crate) fn step(&mut self, ticks: f64) {
        let as_of = self.as_of;
        self.playhead.pause();
        self.seek(self.playhead.moment() + ticks);
        self.as_of = as_of;
    }

    /// The server is what the others are held against, so it has the focus only when alone.
    pub(crate) fn set_focus(&mut self, peer: Peer) {
        if peer == self.focus || peer == Peer::Server {
            return;
        }
        if self.reader.replay.timeline(peer).is_some() && !self.panes.contains(&peer) {
            let position = self.panes.iter().position(|&shown| shown == self.focus);
            let position = position.unwrap_or(self.panes.len() - 1);
            self.panes[position] = peer;
        }
        (self.focus, self.as_of) = (peer, None);
    }

    /// Shows `peer` in a pane. If another pane has it, the two swap.
    pub(crate) fn set_pane(&mut self, position: usize, peer: Peer) {
        match self.panes.iter().position(|&shown| shown == peer) {
            Some(other) => self.panes.swap(position, other),
            None => self.panes[position] = peer,
        }
        self.refocus();
    }

    /// Has `peer` compared on the left (0) or the right (1). If it is on the other side, the two
    /// swap, but the server is always on the left.
    pub(crate) fn compare(&mut self, side: usize, peer: Peer) {
        let Some(reference) = self.reference() else { return self.set_pane(0, peer) };
        let mut pair = [reference, self.focus];
        if pair[1 - side] == peer {
            pair.reverse();
        }
        pair[side] = peer;
        if pair[1] == Peer::Server {
            pair.reverse();
        }
        let recorded = pair.into_iter().filter(|&it| self.reader.replay.timeline(it).is_some());
        let others = self.panes.iter().copied();
        let others = others.filter(|it| !pair.contains(it) && *it != Peer::Server);
        self.panes = recorded.chain(others).take(self.panes.len().max(2)).collect();
        self.as_of = self.as_of.filter(|_| pair[1] == self.focus);
        self.focus = pair[1];
    }

    pub(crate) fn set_pane_count(&mut self, count: usize) {
        let hidden: Vec<_> = self.peers().into_iter().filter(|p| !self.panes.contains(p)).collect();
        self.panes.extend(hidden);
        self.panes.truncate(count.max(1));
        self.refocus();
    }

    fn refocus(&mut self) {
        if !self.panes.contains(&self.focus) {
            let client = self.panes.iter().rfind(|&&peer| peer != Peer::Server);
            (self.focus, self.as_of) = (client.copied().unwrap_or(self.focus), None);
        }
    }

    /// How far to the left of its tick the timeline puts what `peer` did on that tick.
    pub(crate) fn lead(&self, peer: Peer, tick: f64) -> f64 {
        if self.alignment == Alignment::Tick {
            return 0.0;
        }
        let lane = self.survey.lanes.get(&peer);
        lane.and_then(|lane| lane.lead.at(tick)).map_or(0.0, |&lead| lead.into())
    }

    /// Where on the timeline `peer` has `tick`.
    pub(crate) fn aligned(&self, peer: Peer, tick: impl Into<f64>) -> f64 {
        let tick = tick.into();
        tick - self.lead(peer, tick)
    }

    /// The tick, with its fraction, that `peer` shows at the playhead.
    pub(crate) fn moment_of(&self, peer: Peer) -> f64 {
        let moment = self.playhead.moment();
        let own = moment + self.lead(peer, moment + self.lead(peer, moment));
        if self.playhead.is_playing() { own } else { own.round() }
    }

    pub(crate) fn tick_of(&self, peer: Peer) -> Tick {
        Tick(self.moment_of(peer) as u32)
    }

    pub(crate) fn input_story(&mut self) -> Option<&Result<Vec<InputStory>, String>> {
        let (player, tick) = (self.focus.player()?, self.playhead.tick());
        let index = self.reader.index.clone();
        let tell = move || index.input_stories(player, tick).map_err(|error| error.to_string());
        self.input_story.ask((player, tick), tell)
    }
}
