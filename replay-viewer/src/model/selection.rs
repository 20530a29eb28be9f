//! Moves the panes, the camera and the timeline to a problem, a shot or a version.

use retick::analysis::Attempt;
use retick::replay::Peer;
use retick::{Entity, ShotId, Tick};

use super::problems::{Handle, Kind};
use super::session::{Alignment, CLOSE_SPAN, Inspector, Session, Start};
use super::stage::{Framing, LAST};

impl Session {
    /// Selects the problem at the place that was asked for, or else the most telling one.
    pub(super) fn arrive(&mut self, start: Start) {
        let problem = match start.tick {
            Some(tick) => {
                let tick = f64::from(tick.0);
                let here = self.survey.problems.all.within(tick - 8.0..tick + 1.0).iter();
                let here = here.map(|(_, problem)| problem).filter(|problem| {
                    f64::from(problem.noticed.0) >= tick
                        && start
                            .peer
                            .is_none_or(|p| p == problem.peer || Some(p) == problem.against)
                });
                here.min_by_key(|problem| problem.kind)
            }
            None => {
                let bounds = self.header().scene.as_ref().map(|scene| scene.bounds());
                let width = bounds.map_or(1.0, |[min, max]| (max[0] - min[0]).abs().max(1e-9));
                self.survey.most_telling(start.peer, width, CLOSE_SPAN / 4.0)
            }
        };
        let Some(problem) = problem.cloned() else { return };
        let (inspector, moment) = (self.inspector, self.playhead.moment());
        self.select(problem);
        if start.tick.is_some() {
            self.playhead.seek(moment);
        }
        if inspector != Inspector::Problems {
            self.inspector = inspector;
        }
        self.axis.center(self.playhead.moment(), start.span.map_or(CLOSE_SPAN, f64::from));
    }

    /// Each mode follows from its own distance.
    pub(crate) fn set_watching(&mut self, is_watching: bool) {
        if std::mem::replace(&mut self.is_watching, is_watching) != is_watching {
            self.stay();
            if self.framing.is_following {
                self.framing = Framing::closing_in();
            }
        }
    }

    pub(crate) fn follow(&mut self, entity: Entity) {
        (self.entity, self.framing) = (Some(entity), Framing::closing_in());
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
        self.show(self.focus, problem.noticed);
        self.axis.center(self.playhead.moment(), self.axis.span().min(CLOSE_SPAN));
        match (problem.kind, problem.entity) {
            (Kind::Dispute(_), Some(Entity::Shot(shot))) => self.shot = Some((shot, problem.tick)),
            (Kind::Desync, _) => self.as_of = Some(LAST),
            _ => self.as_of = problem.version,
        }
        let entity = problem
            .entity
            .filter(|&e| e != Entity::World && !matches!(problem.kind, Kind::Dispute(_)));
        let own = self.focus.player().map(Entity::from);
        entity.or(own).into_iter().for_each(|entity| self.follow(entity));
        if self.inspector == Inspector::Shot && !matches!(problem.kind, Kind::Dispute(_)) {
            self.inspector = Inspector::Problems;
        }
        self.problem = Some(problem);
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
        (self.shot, self.inspector) = (Some((shot, tick)), Inspector::Shot);
    }

    fn show(&mut self, peer: Peer, tick: Tick) {
        let tick = f64::from(tick.0);
        self.seek(tick - self.lead(peer, tick));
    }

    /// Versions belong to ticks, so this lines the machines up by tick.
    pub(crate) fn select_version(&mut self, peer: Peer, attempt: Attempt) {
        self.set_focus(peer);
        self.playhead.pause();
        self.alignment = Alignment::Tick;
        self.show(peer, attempt.tick);
        self.as_of = Some(attempt.id);
    }

    /// Goes to the step that the focus ran after, or before, the one that is shown.
    pub(crate) fn step_version(&mut self, is_forward: bool) {
        let (peer, tick, as_of) =
            (self.focus, self.tick_of(self.focus), self.version_of(self.focus));
        let reach = self.header().tick_rate * 2;
        let shown =
            self.reader.read(peer, |track| track.sight(tick, as_of)).and_then(|s| s.version);
        let attempts = self.reader.read(peer, |track| track.attempts(tick - reach..=tick + reach));
        let next = match is_forward {
            true => attempts.iter().find(|a| shown.map_or(a.tick > tick, |shown| a.id > shown)),
            false => attempts.iter().rfind(|a| shown.map_or(a.tick < tick, |shown| a.id < shown)),
        };
        next.into_iter().for_each(|&attempt| self.select_version(peer, attempt));
    }
}
