//! Which shot is shown, and what the files say of it.

use retick::internal::analysis::{DisputeKind, ShotNote, ShotStory};
use retick::replay::Peer;
use retick::{Entity, ShotId, Tick};

use super::{Inspector, Session};
use crate::model::problems::Kind;

/// How far from the playhead a shot is looked for, and how far a hit comes before a nearer miss.
const REACH_SECONDS: f64 = 10.0;
const HIT_SECONDS: f64 = 0.5;
const NO_FILE: &str = "Not in these files";

/// A shot that the user has picked. It is shown while the playhead is where it was then.
#[derive(Clone, Copy)]
pub(crate) struct ChosenShot {
    id: ShotId,
    tick: Tick,
    playhead: Tick,
}

impl Session {
    pub(super) fn choose_shot(&mut self, id: ShotId, tick: Tick) {
        self.shot = Some(ChosenShot { id, tick, playhead: self.playhead.tick() });
    }

    /// The shot that was picked at the playhead, or else in the Shot inspector the nearest.
    pub(crate) fn shown_shot(&self) -> Option<(ShotId, Tick)> {
        let (now, rate) = (self.playhead.tick(), self.playhead.tick_rate);
        if let Some(chosen) = self.shot.filter(|chosen| chosen.playhead == now) {
            return Some((chosen.id, chosen.tick));
        } else if self.inspector != Inspector::Shot {
            return None;
        }
        let (moment, reach) = (f64::from(now.0), REACH_SECONDS * rate);
        let near = self.survey.shots.within(moment - reach..moment + reach).iter();
        let nearest = near.min_by_key(|(at, shot)| {
            let away = at.0.abs_diff(now.0);
            let is_close_hit = shot.is_hit && f64::from(away) <= HIT_SECONDS * rate;
            (away > 0, !is_close_hit, away, !shot.involves(self.focus))
        });
        nearest.map(|(tick, shot)| (shot.id, *tick))
    }

    /// The newest story, which may be of the shot that was shown a moment ago.
    pub(crate) fn shot_story(&mut self) -> Option<&Result<ShotStory, String>> {
        let ((shot, tick), index) = (self.shown_shot()?, self.reader.index.clone());
        let tell = move || index.shot_story(shot, tick).map_err(|error| error.to_string());
        self.shot_story.ask((shot, tick), tell)
    }

    /// What to say in place of the shooter, the server and the target, where `story` lacks them.
    pub(crate) fn absences(&self, story: &ShotStory) -> [&'static str; 3] {
        let on = |peer: Peer, words: &'static str| {
            let timeline = self.reader.replay.timeline(peer);
            if timeline.is_some_and(|it| !it.header().shared) { words } else { NO_FILE }
        };
        let [shooter, server] =
            [&story.shooter, &story.server].map(|witness| witness.as_ref()?.rewind);
        // Only the survey knows that the server's file has every step that could have fired it.
        let is_denied = shooter.is_some_and(|seen| {
            self.survey.problems.on(seen.tick).any(|problem| {
                problem.kind == Kind::Dispute(DisputeKind::DeniedHit)
                    && problem.entity == Some(Entity::Shot(story.shot))
            })
        });
        let untested = "No test of it is recorded";
        let target = match server.or(shooter).map(|it| it.test.target.map(|it| it.entity)) {
            Some(Some(Entity::Player(player))) => on(Peer::Client(player), "No screen is recorded"),
            Some(_) => "It had no player as its target",
            None => NO_FILE,
        };
        [
            on(Peer::Client(story.shot.owner()), untested),
            if is_denied { "The server never fired it" } else { on(Peer::Server, untested) },
            target,
        ]
    }

    /// Who shot at whom, and whether it hit.
    pub(crate) fn outcome(&self, shot: &ShotNote) -> String {
        let target = shot.target.map(|target| self.header().state.entity_name(target));
        let verb = if shot.is_hit { "hit" } else { "shot at" };
        format!("player {} {verb} {}", shot.id.owner(), target.as_deref().unwrap_or("nobody"))
    }
}
