//! Composes what a client shows: the interpolated world, with its predictions drawn over it.

use std::time::Duration;

use super::{Client, projectiles};
use crate::math::Fx;
use crate::net::{MatchError, Prediction};
use crate::replay::{Drawn, RecordSink, Screen};
use crate::schema::Flat;
use crate::sim::{Frame, InputSeq, Networked, Pilot, Scope, ViewTime};

impl<G: Networked> Client<G> {
    /// What to show at `now`. `None` until the first snapshot.
    ///
    /// The next input counts as an answer to the frame drawn last: the server
    /// tests its shots against that very blend of snapshots.
    ///
    /// # Errors
    /// If a blend of two states is not a state of the game.
    pub fn frame(&mut self, now: Duration) -> Result<Option<Frame<G>>, MatchError> {
        let Some((view, flat, lag)) = self.compose(now) else { return Ok(None) };
        let (game, me) = (&*self.model.game, self.me);
        let state: G::State = self.model.state.restore(&flat)?;
        let tick = self.smoothed.as_ref().map_or(view.from, |smoothed| smoothed.tick);
        let placed = match self.smoothed.as_ref().map(|smoothed| &smoothed.scope) {
            Some(Scope::All) => {
                let others = game.projectiles(&state).into_iter().filter(|p| p.shot.owner() != me);
                others.map(|projectile| (projectile, true)).collect()
            }
            scope => {
                let own = match (scope, (lag.to_bits() >> 8) as u16) {
                    (Some(Scope::Own { .. }), 0) => ViewTime::at(tick),
                    (Some(Scope::Own { .. }), lag) => {
                        ViewTime::between(tick - 1, tick, (256 - lag) as u8)
                    }
                    _ => view,
                };
                let drawing = self.settings.enemy_bullets;
                projectiles::place(game, &self.snapshots, drawing, me, own, view)
            }
        };
        let drawn = placed.iter().map(|(projectile, caught_up)| Drawn {
            shot: projectile.shot,
            body: projectile.body,
            hostile: game.threatens(&state, projectile, me),
            caught_up: *caught_up,
        });
        self.screen = Some(Screen {
            tick,
            at: now.into(),
            seq: InputSeq(0),
            input: Flat::default(),
            view,
            version: self.smoothed.as_ref().map(|smoothed| smoothed.version),
            body: game.body(&state, me),
            projectiles: drawn.collect(),
        });
        let predicts_all = self.settings.predict == Prediction::All;
        self.effects.release(if predicts_all { tick } else { view.from });
        let projectiles = placed.into_iter().map(|(projectile, _)| projectile).collect();
        Ok(Some(Frame { state, me, tick, view, projectiles }))
    }

    /// Ticks with a pilot's answer to the screen. Then it tells the pilot the effects and the
    /// messages that have come, and sends what that has to say.
    #[doc(hidden)]
    pub fn tick_piloted(
        &mut self,
        now: Duration,
        pilot: &mut dyn Pilot<G>,
        recorder: &mut dyn RecordSink,
    ) -> Result<(), MatchError> {
        let input = self.frame(now)?.map(|frame| pilot.act(self.game(), &frame));
        self.tick(now, &input.unwrap_or_default(), recorder)?;
        std::iter::from_fn(|| self.poll_effect()).for_each(|effect| pilot.notice(effect));
        std::iter::from_fn(|| self.poll_message()).for_each(|message| pilot.hear(message));
        if self.can_send() {
            pilot.speak().into_iter().for_each(|message| _ = self.send(message));
        }
        Ok(())
    }

    /// The view, the state to draw, and the part of a tick by which the prediction in it lags.
    fn compose(&mut self, now: Duration) -> Option<(ViewTime, Flat, Fx)> {
        let ticker = self.ticker.as_ref()?;
        let view = self.view.advance(now, &self.snapshots.states)?;
        let (from, to) = (self.snapshots.flat(view.from)?, self.snapshots.flat(view.to)?);
        let world = self.model.state.blend(from, to, view.weight());
        let left = ticker.due().saturating_sub(now).min(ticker.period());
        let lag = Fx::ratio(left.as_micros() as i32, ticker.period().as_micros() as i32);
        let drawn = self.smoothed.as_ref().map(|s| s.over(&self.model.state, &world, lag));
        Some((view, drawn.unwrap_or(world), lag))
    }
}
