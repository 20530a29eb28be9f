//! Moves the panes, the camera and the timeline to a problem, a shot or a version.

use retick::internal::analysis::{Attempt, Sight};
use retick::replay::Peer;
use retick::schema::Path;
use retick::{Entity, ShotId, Tick};

use super::{Alignment, CLOSE_SPAN, Inspector, Pane, Session};
use crate::camera::View;
use crate::model::grid;
use crate::model::problems::{Handle, Kind};
use crate::model::reader::LAST;
use crate::model::stage::Framing;

/// From so many things on, the camera closes in on the one that a problem is about.
const CROWD: usize = 200;

impl Session {
    /// Each mode follows from its own distance.
    pub(crate) fn set_watching(&mut self, is_watching: bool) {
        if std::mem::replace(&mut self.is_watching, is_watching) != is_watching {
            self.stay();
            if self.framing.is_following {
                self.framing = Framing::closing_in();
            }
        }
    }

    /// Unless it follows something, the camera shows the whole world again.
    pub(crate) fn set_view(&mut self, view: View) {
        self.view = view;
        if !self.framing.is_following {
            self.framing = Framing::default();
        }
    }

    pub(crate) fn follow(&mut self, entity: Entity) {
        (self.entity, self.framing) = (Some(entity), Framing::closing_in());
    }

    /// Selects a problem, and shows a desync's details.
    pub(crate) fn open(&mut self, problem: Handle) {
        let is_desync = problem.kind.is_finding();
        self.select(problem);
        if is_desync {
            self.inspector = Inspector::Desync;
        }
    }

    pub(crate) fn select(&mut self, problem: Handle) {
        self.set_focus(problem.peer);
        if let Some(other) = problem.against.filter(|_| problem.peer == Peer::Server) {
            self.set_focus(other);
        }
        let mut parties = [problem.against, Some(problem.peer)].into_iter().flatten();
        if let Some(missing) = parties.find(|peer| !self.panes.contains(peer))
            && self.reader.replay.timeline(missing).is_some()
            && let Some(position) = self.panes.iter().position(|&peer| peer != self.focus)
        {
            self.panes[position] = missing;
        }
        self.playhead.pause();
        self.seek(self.aligned(self.focus, problem.noticed.0));
        self.axis.center(self.playhead.moment(), self.axis.span().min(CLOSE_SPAN));
        match (problem.kind, problem.entity) {
            (Kind::Dispute(_), Some(Entity::Shot(shot))) => self.choose_shot(shot, problem.tick),
            (Kind::Desync | Kind::Suspect, _) => self.as_of = Some(LAST),
            _ => self.as_of = problem.version,
        }
        let entity = problem
            .entity
            .filter(|&e| e != Entity::World && !matches!(problem.kind, Kind::Dispute(_)));
        let (field, own) = (problem.desync.as_ref().and_then(|d| d.path()), self.focus.player());
        self.look_at(entity, field, own.map(Entity::from));
        match (self.inspector, problem.kind) {
            (Inspector::Shot, Kind::Dispute(_)) => {}
            (Inspector::Desync, kind) if kind.is_finding() => {}
            (Inspector::Shot | Inspector::Desync, _) => self.inspector = Inspector::Problems,
            _ => {}
        }
        self.problem = Some(problem);
    }

    /// The version of its tick that the focus shows.
    fn focus_sight(&mut self) -> Option<Sight> {
        let (tick, as_of) = (self.tick_of(self.focus), self.version_of(self.focus));
        self.reader.read(self.focus, |track| track.sight(tick, as_of))
    }

    /// Shows the grid that holds `field`, or else selects `entity`, or whatever has that field.
    fn look_at(&mut self, entity: Option<Entity>, field: Option<&Path>, own: Option<Entity>) {
        let sight = self.focus_sight();
        let sprites = sight.as_ref().map_or(Vec::new(), |sight| self.reader.sprites(&sight.drawn));
        let state = sight.as_ref().map(|sight| self.header().state.value_ref(&sight.state));
        let grid = state.zip(field).and_then(|(state, field)| grid::around(&state, field));
        if grid.is_some() || matches!(self.pane, Pane::Grid(_)) {
            self.pane = grid.map_or(Pane::Worlds, |path| Pane::Grid(grid::Choice::new(path)));
        }
        let holder = sprites.iter().find(|s| field.is_some_and(|field| field.starts_with(&s.path)));
        let is_drawn = |entity: &Entity| sprites.iter().any(|s| s.entity == Some(*entity));
        match entity.or(holder.and_then(|sprite| sprite.entity)).or(own.filter(is_drawn)) {
            // A guessed scene has nothing but its few things to find one's way by.
            Some(entity) if self.guess.is_some() && sprites.len() < CROWD => {
                self.entity = Some(entity)
            }
            Some(entity) => self.follow(entity),
            None => {}
        }
    }

    pub(crate) fn select_neighbour(&mut self, is_forward: bool) {
        let tick = self.tick_of(self.focus);
        let selected =
            self.problem.as_ref().filter(|p| (p.tick - 1..=p.noticed + 1).contains(&tick));
        if let Some(problem) = self.survey.problems.neighbour(selected, tick, is_forward) {
            self.select(problem.clone());
        }
    }

    pub(crate) fn select_shot(&mut self, shot: ShotId, tick: Tick) {
        self.playhead.pause();
        self.seek(tick.0.into());
        self.choose_shot(shot, tick);
        self.inspector = Inspector::Shot;
    }

    /// Versions belong to ticks, so this lines the machines up by tick.
    pub(crate) fn select_version(&mut self, peer: Peer, attempt: Attempt) {
        self.set_focus(peer);
        self.playhead.pause();
        self.alignment = Alignment::Tick;
        self.seek(self.aligned(peer, attempt.tick.0));
        // The number of a server's version says nothing of a client's.
        self.as_of = Some(attempt.id).filter(|_| peer == self.focus);
    }

    /// Goes to the step that the focus ran after, or before, the one that is shown.
    pub(crate) fn step_version(&mut self, is_forward: bool) {
        let (peer, tick) = (self.focus, self.tick_of(self.focus));
        let (shown, reach) =
            (self.focus_sight().and_then(|it| it.version), self.header().tick_rate * 2);
        let attempts = self.reader.read(peer, |track| track.attempts(tick - reach..=tick + reach));
        let next = match is_forward {
            true => attempts.iter().find(|a| shown.map_or(a.tick > tick, |shown| a.id > shown)),
            false => attempts.iter().rfind(|a| shown.map_or(a.tick < tick, |shown| a.id < shown)),
        };
        next.into_iter().for_each(|&attempt| self.select_version(peer, attempt));
    }
}
