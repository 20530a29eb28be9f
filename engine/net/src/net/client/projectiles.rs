//! Decides where a client draws other players' projectiles.

use super::snapshots::Snapshots;
use crate::math::{Circle, Fx};
use crate::net::BulletDrawing;
use crate::sim::{Networked, PlayerId, Projectile, ViewTime};

/// While it catches up, a projectile gains so many ticks on each that passes.
const CATCH_UP_GAIN: i32 = 2;

/// Other players' projectiles as they are drawn, each with whether it has caught up.
///
/// The server tests a projectile against its targets as its owner saw them. So a
/// victim who is predicted at `tick` meets it as it will be at `tick` plus the
/// owner's rewind, and only there does the screen tell the truth.
pub(super) fn place<G: Networked>(
    game: &G,
    snapshots: &Snapshots<G>,
    drawing: BulletDrawing,
    me: PlayerId,
    tick: ViewTime,
    view: ViewTime,
) -> Vec<(Projectile, bool)> {
    let source = match drawing {
        BulletDrawing::Ahead => snapshots.states.newest(),
        _ => snapshots.states.get(view.from).map(|state| (view.from, state)),
    };
    let Some((source_tick, state)) = source else { return Vec::new() };
    let after_source = |moment: ViewTime| {
        let subticks = moment.subticks() - ViewTime::at(source_tick).subticks();
        Fx::from_bits((subticks << 8).clamp(i32::MIN.into(), i32::MAX.into()) as i32)
    };
    let place = |projectile: Projectile| {
        let rewind = snapshots.rewind_quarters(projectile.shot.owner()).min(1 << 15);
        let tested = after_source(tick) + Fx::ratio(rewind as i32, 4);
        let seen = after_source(view);
        let ticks = match drawing {
            BulletDrawing::Ahead => tested,
            BulletDrawing::Delay => seen,
            BulletDrawing::CatchUp => {
                let age = Fx::from_int(projectile.age.min(1 << 14) as i32) + seen;
                tested.min(seen + age * Fx::from_int(CATCH_UP_GAIN))
            }
        };
        let body = Circle { center: game.fly(state, &projectile, ticks)?, ..projectile.body };
        let age = projectile.age.saturating_add_signed(ticks.floor_to_int());
        Some((Projectile { body, age, ..projectile }, ticks == tested))
    };
    game.projectiles(state).into_iter().filter(|p| p.shot.owner() != me).filter_map(place).collect()
}
