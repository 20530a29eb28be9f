//! The one description of a view: all that decides which numbers are on the screen.
//!
//! A session opens at one, and gives its present one. `keys` has it as text, from which the flags,
//! the copied command, a page's address and a packed page are all made.

use retick::internal::replay::{Peer, Replay, VersionId};
use retick::schema::Path;
use retick::{Entity, ShotId, Tick};

use super::{Alignment, CLOSE_SPAN, Inspector, MAX_PANES, Pane, Session};
use crate::camera::{Camera, View};
use crate::model::pin::Anchor;
use crate::model::playhead::SPEEDS;
use crate::model::problems::{Filter, Handle, Kind, ProblemId};
use crate::model::stage::{Framing, Layers};
use crate::model::tree::Unfolding;

/// How many items a list in a view may have.
pub(super) const MAX_ITEMS: usize = 256;

/// Where a session opens. What is left out has its default, or follows from the problem there.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Start {
    /// The match that it is a view of. Any other opens at its own moment.
    pub(crate) of: Option<String>,
    pub(crate) tick: Option<Tick>,
    /// The machine to look at, or when watching the one whose player to follow.
    pub(crate) peer: Option<Peer>,
    pub(crate) machines: Vec<Peer>,
    pub(crate) mode: Option<Mode>,
    pub(crate) inspector: Option<Inspector>,
    pub(crate) alignment: Option<Alignment>,
    /// The focus, if its world is not shown. It may have no file.
    pub(crate) lane: Option<Peer>,
    pub(crate) as_of: Option<VersionId>,
    pub(crate) problem: Option<Selection>,
    pub(crate) shot: Option<(ShotId, Tick)>,
    pub(crate) pane: Option<Pane>,
    pub(crate) pins: Vec<Anchor>,
    pub(crate) field: Option<Anchor>,
    pub(crate) ignored: Vec<Path>,
    pub(crate) search: Option<String>,
    /// The tree's open branches, each with how many children it shows.
    pub(crate) open: Vec<(Path, usize)>,
    pub(crate) switches: Vec<Switch>,
    pub(crate) problems_of: Option<Peer>,
    pub(crate) cause: Option<Kind>,
    pub(crate) selected: Option<Entity>,
    /// What is selected and followed by the camera.
    pub(crate) tracked: Option<Entity>,
    pub(crate) view: Option<View>,
    pub(crate) camera: Option<Camera>,
    /// How many ticks the timeline spans, and the first of them.
    pub(crate) span: Option<f64>,
    pub(crate) from: Option<f64>,
    pub(crate) looped: Option<[Tick; 2]>,
    pub(crate) speed: Option<f64>,
    /// Whether the screen is too small to debug on. That is the receiver's, so it is never written.
    pub(crate) prefers_watching: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Mode {
    Debug,
    Watch,
}

/// Which problem is selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selection {
    Nothing,
    Problem(ProblemId),
}

/// A toggle that is away from its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Switch {
    Overlay,
    NoGhosts,
    NoTrails,
    Raw,
    Differing,
}

/// Games and imports may give two matches one id, so the length counts too.
fn identity(replay: &Replay) -> String {
    format!("{}-{}", replay.header().match_id, replay.tick_count())
}

/// To a thousandth, which keeps a link short.
fn rounded(ticks: f64) -> f64 {
    (ticks * 1e3).round() / 1e3
}

impl Start {
    /// A match's own moment, in watch mode or in the debugger.
    pub(crate) fn watching(is_watching: bool) -> Self {
        Self { mode: Some(if is_watching { Mode::Watch } else { Mode::Debug }), ..Self::default() }
    }

    /// Itself, unless it is a view of another match.
    pub(super) fn within(self, replay: &Replay) -> Self {
        match self.of.as_ref().is_none_or(|of| *of == identity(replay)) {
            true => self,
            false => Self { prefers_watching: self.prefers_watching, ..Self::default() },
        }
    }

    /// Whether it leaves nothing to follow from the problem there.
    fn is_complete(&self) -> bool {
        self.tick.is_some() && self.problem.is_some()
    }

    /// A shared copy is for players, as is a phone. But whoever sends a diagnosis wants it read.
    fn watches(&self, replay: &Replay) -> bool {
        let is_diagnosed = || {
            let desyncs = retick::internal::analysis::diagnosed(replay);
            desyncs.is_ok_and(|desyncs| desyncs.is_some_and(|desyncs| !desyncs.is_empty()))
        };
        let is_debugging = self.peer.is_some() || self.inspector.is_some();
        match self.mode {
            Some(mode) => mode == Mode::Watch,
            None if self.prefers_watching => !is_diagnosed(),
            None => replay.header().shared && !is_debugging && !is_diagnosed(),
        }
    }
}

impl Session {
    /// Goes there now, and to the problem there once the survey has found it. Nothing of the
    /// present view stays.
    pub(crate) fn go(&mut self, start: Start) {
        let mut start = start.within(&self.source);
        if start.ignored != self.ignored {
            *self = Self::new(self.source.clone(), start);
            return;
        }
        if let Some((_, tick)) = start.shot {
            start.tick.get_or_insert(tick);
            start.inspector.get_or_insert(Inspector::Shot);
        }
        self.reset(&start);
        self.show(&start);
        if start.tick.is_some() {
            self.show_fields_of(&start);
        }
        let player = start.peer.and_then(Peer::player).filter(|_| self.is_watching);
        if let Some(player) = player.filter(|_| start.tracked.is_none()) {
            self.follow(player.into());
        }
        self.start = Some(start).filter(|_| !self.is_watching);
    }

    /// Takes the parts of `start` that no problem has a say in, and the defaults of the others.
    fn reset(&mut self, start: &Start) {
        self.is_watching = start.watches(&self.source);
        self.alignment = start.alignment.unwrap_or_default();
        self.view = start.view.unwrap_or(View::ORBIT);
        let has = |switch: Switch| start.switches.contains(&switch);
        self.layers = Layers {
            ghosts: !has(Switch::NoGhosts),
            trails: !has(Switch::NoTrails),
            is_overlaid: has(Switch::Overlay),
        };
        self.unfolding = Unfolding {
            open: start.open.iter().cloned().collect(),
            search: start.search.clone().unwrap_or_default(),
            is_raw: has(Switch::Raw),
            only_differences: has(Switch::Differing),
        };
        self.survey.problems.set_filter(Filter { peer: start.problems_of, kind: start.cause });
        self.playhead.pause();
        self.playhead.speed = start.speed.unwrap_or(1.0).clamp(SPEEDS[0], SPEEDS[SPEEDS.len() - 1]);
        let nearest = |end: Tick| self.playhead.nearest(end.0.into());
        self.playhead.loop_ends = start.looped.map(|ends| ends.map(nearest));

        self.panes = self.peers().into_iter().take(2).collect();
        self.focus = self.panes[self.panes.len() - 1];
        (self.as_of, self.problem, self.shot, self.entity) = (None, None, None, None);
        (self.inspector, self.pane) = (Inspector::default(), Pane::default());
        (self.framing, self.jump) = (Framing::default(), Default::default());
        self.pins.clear();
    }

    /// Takes the parts of `start` that overrule what a problem would show.
    fn show(&mut self, start: &Start) {
        let (peers, mut panes) = (self.peers(), Vec::new());
        for &peer in start.machines.iter().filter(|peer| peers.contains(peer)) {
            if !panes.contains(&peer) && panes.len() < MAX_PANES {
                panes.push(peer);
            }
        }
        if !panes.is_empty() {
            self.panes = panes;
            self.refocus();
        }
        if let Some(peer) = start.peer.filter(|peer| peers.contains(peer)) {
            self.set_focus(peer);
        }
        self.focus = start.lane.filter(|&lane| lane != Peer::Server).unwrap_or(self.focus);
        if let Some(tick) = start.tick {
            self.playhead.seek(tick.0.into());
        }
        self.as_of = start.as_of.or(self.as_of);
        self.inspector = start.inspector.unwrap_or(self.inspector);
        if let Some(pane) = &start.pane {
            self.pane = pane.clone();
        }
        if let Some((shot, tick)) = start.shot {
            self.choose_shot(shot, tick);
        }
        if let Some(entity) = start.tracked {
            self.follow(entity);
        } else if let Some(entity) = start.selected {
            (self.entity, self.framing) = (Some(entity), Framing::default());
        }
        if let Some(camera) = start.camera {
            self.framing = Framing::placed(camera, start.tracked.is_some());
        }
        let span = start.span.unwrap_or(CLOSE_SPAN);
        if let Some(from) = start.from {
            self.axis.show(from, span);
        } else if start.tick.is_some() || start.span.is_some() {
            self.axis.center(self.playhead.moment(), span);
        }
    }

    /// A path without an anchor is read at the playhead, so this waits until that is in its place.
    fn show_fields_of(&mut self, start: &Start) {
        start.pins.iter().for_each(|anchor| self.pin(anchor));
        if let Some(anchor) = &start.field {
            self.select_anchor(anchor, None);
        }
    }

    /// Selects the problem that `start` means, now that the whole match is read.
    pub(super) fn arrive(&mut self, start: &Start) {
        let problem = self.problem_at(start).cloned();
        if start.is_complete() {
            self.problem = problem;
            return;
        }
        problem.into_iter().for_each(|problem| self.open(problem));
        self.show(start);
        if start.tick.is_none() {
            self.show_fields_of(start);
        }
    }

    /// The one that it names, or else the one at its tick, or else the one that `explain` points to.
    fn problem_at(&self, start: &Start) -> Option<&Handle> {
        let problems = &self.survey.problems;
        match (start.problem, start.tick) {
            (Some(Selection::Nothing), _) => None,
            (Some(Selection::Problem(id)), _) => problems.get(id),
            (None, Some(tick)) => {
                let near = problems.all.within(f64::from(tick.0) - 8.0..f64::from(tick.0) + 1.0);
                let here = near.iter().map(|(_, problem)| problem).filter(|it| it.noticed >= tick);
                let own = here.filter(|it| start.peer.is_none_or(|peer| it.concerns(peer)));
                own.min_by_key(|problem| problem.kind)
            }
            (None, None) => {
                let shown = self.survey.report.as_ref().and_then(|report| report.highlight());
                let is_own = |it: &&Handle| {
                    start.peer.is_none_or(|peer| peer == Peer::Server || it.concerns(peer))
                };
                let worst_own = || {
                    let own = &self.survey.lanes.get(&start.peer?)?.problems;
                    Some(&own.summary(0.0..f64::MAX)?.greatest.1)
                };
                shown.and_then(|finding| problems.find(&finding)).filter(is_own).or_else(worst_own)
            }
        }
    }

    /// The present view. In watch mode that is only what a player has on the screen.
    pub(crate) fn as_start(&self) -> Start {
        let (of, ignored) = (Some(identity(&self.source)), self.ignored.clone());
        if let Some(start) = self.start.as_ref().filter(|start| !start.is_complete()) {
            return Start { of, ignored, mode: Some(Mode::Debug), ..start.clone() };
        }
        let is_following = self.framing.is_following;
        let watched = Start {
            of,
            ignored,
            tick: Some(self.playhead.tick()),
            selected: self.entity.filter(|_| !is_following),
            tracked: self.entity.filter(|_| is_following),
            view: Some(self.view).filter(|&view| view != View::ORBIT),
            camera: self.framing.camera,
            looped: self.playhead.looped().map(|ticks| ticks.into_inner().into()),
            speed: Some(self.playhead.speed).filter(|&speed| speed != 1.0),
            ..Start::watching(self.is_watching)
        };
        if self.is_watching { watched } else { self.with_debugger(watched) }
    }

    fn with_debugger(&self, watched: Start) -> Start {
        let (is_shown, filter) = (self.panes.contains(&self.focus), self.survey.problems.filter());
        let selected = self.problem.as_ref().and_then(|it| self.survey.problems.id_of(it));
        let awaited = self.start.as_ref().and_then(|start| start.problem);
        let switches = [
            (self.layers.is_overlaid, Switch::Overlay),
            (!self.layers.ghosts, Switch::NoGhosts),
            (!self.layers.trails, Switch::NoTrails),
            (self.unfolding.is_raw, Switch::Raw),
            (self.unfolding.only_differences, Switch::Differing),
        ];
        let open = self.unfolding.open.iter().map(|(path, &count)| (path.clone(), count));
        let (span, from) = (rounded(self.axis.span()), rounded(self.axis.visible().start));
        let mut centred = self.axis.clone();
        centred.center(self.playhead.tick().0.into(), span);
        Start {
            peer: Some(if is_shown { self.focus } else { self.panes[0] }),
            lane: Some(self.focus).filter(|_| !is_shown),
            machines: self.panes.clone(),
            inspector: Some(self.inspector),
            alignment: Some(self.alignment).filter(|&by| by != Alignment::Tick),
            as_of: self.as_of,
            problem: awaited.or(Some(selected.map_or(Selection::Nothing, Selection::Problem))),
            shot: self.shown_shot(),
            pane: Some(self.pane.clone()).filter(|pane| *pane != Pane::Worlds),
            pins: self.pins.iter().map(|pin| pin.anchor.clone()).collect(),
            field: self.jump.anchor.clone(),
            search: Some(self.unfolding.search.clone()).filter(|search| !search.is_empty()),
            open: open.take(MAX_ITEMS).collect(),
            switches: switches.into_iter().filter_map(|(is_on, it)| is_on.then_some(it)).collect(),
            problems_of: filter.peer,
            cause: filter.kind,
            span: Some(span).filter(|&span| span != CLOSE_SPAN),
            from: Some(from).filter(|&from| from != rounded(centred.visible().start)),
            ..watched
        }
    }
}
