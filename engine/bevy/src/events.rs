//! Learns of ggrs's `DesyncDetected` for a flight recorder, in a game that never reads its events.
//!
//! ggrs has no way to look at an event without taking it, so a game that reads them keeps them all.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;
use bevy_ggrs::Session;
use bevy_ggrs::ggrs::{Config, Frame, GgrsEvent};

/// A game that has not touched its session for so many frames is taken never to.
const PATIENCE_FRAMES: u32 = 60;

#[derive(Default)]
pub(crate) struct UnreadEvents {
    /// When `bevy_ggrs` last let go of the session.
    released: Option<Tick>,
    untouched_frames: u32,
    is_games: bool,
    has_found: bool,
}

impl UnreadEvents {
    pub(crate) fn after_ggrs(&mut self, world: &mut World) {
        self.released = Some(world.increment_change_tick());
    }

    /// The frame on which the checksums first differed, once. A whole frame has passed since ggrs ran.
    pub(crate) fn before_ggrs<C: Config>(&mut self, world: &mut World) -> Option<Frame> {
        let (released, now) = (self.released?, world.change_tick());
        let mut session = world.get_resource_mut::<Session<C>>()?;
        self.is_games |= session.last_changed().is_newer_than(released, now);
        self.untouched_frames = self.untouched_frames.saturating_add(1);
        let Session::P2P(session) = session.bypass_change_detection() else { return None };
        if self.is_games || self.has_found || self.untouched_frames < PATIENCE_FRAMES {
            return None;
        }
        let frame = session.events().find_map(|event| match event {
            GgrsEvent::DesyncDetected { frame, .. } => Some(frame),
            _ => None,
        });
        frame.inspect(|_| self.has_found = true)
    }
}
