//! Keeps the window's state between pictures, and paints each in order.

use std::collections::BTreeSet;

use egui::{Event, Key, Painter, Pos2, Rect, Vec2, vec2};
use retick::Tick;
use retick::math::{Angle, Fx};
use retick::sim::Chat;
use shrine::Shrine;

use super::bullets::Bullets;
use super::canvas::{Camera, Canvas, VOID, bounds, point};
use super::chat::ChatBox;
use super::effects::Effects;
use super::hud::Hud;
use super::overlay::Overlay;
use super::render_state::RenderState;
use super::{arena, fighters};

/// A window of any shape shows at most so much of the world.
const VIEW: Vec2 = vec2(42.0, 26.0);
/// How far past the floor the camera looks, which leaves room for the gauges.
const MARGIN: f32 = 3.5;
/// The camera closes most of its distance to the player in so many seconds.
const CAMERA_LAG: f32 = 0.12;

/// What the player has asked for, besides playing.
#[derive(Default)]
pub(super) struct Requests {
    pub(super) bookmark: Option<Tick>,
    pub(super) lines: Vec<Chat>,
    pub(super) quit: bool,
}

pub(super) struct Screen {
    game: Shrine,
    shown: Option<RenderState>,
    /// Seconds since the window opened.
    now: f64,
    camera: Camera,
    cursor: Option<Pos2>,
    effects: Effects,
    bullets: Bullets,
    overlay: Overlay,
    chat: ChatBox,
    shows_standings: bool,
    bookmark: Option<(Tick, f64)>,
}

impl Screen {
    pub(super) fn new(game: Shrine) -> Self {
        Self {
            game,
            shown: None,
            now: 0.0,
            camera: Camera { area: Rect::ZERO, center: Pos2::ZERO, scale: 1.0 },
            cursor: None,
            effects: Effects::default(),
            bullets: Bullets::default(),
            overlay: Overlay::default(),
            chat: ChatBox::default(),
            shows_standings: false,
            bookmark: None,
        }
    }

    pub(super) fn advance(
        &mut self,
        (now, area): (f64, Rect),
        events: &[Event],
        shown: Option<RenderState>,
    ) -> Requests {
        let elapsed = (now - std::mem::replace(&mut self.now, now)) as f32;
        self.shown = shown;
        self.follow(area, elapsed);
        if let Some(shown) = &self.shown {
            self.effects.advance(now, &shown.effects);
            let struck: BTreeSet<_> = self.effects.struck().collect();
            let others = (shown.me, &shown.projectiles[..]);
            self.bullets.advance((&self.game, &shown.state), others, |shot| struck.contains(&shot));
            shown.messages.iter().for_each(|message| self.chat.hear(now, message));
            self.overlay.observe(now, elapsed, &shown.link);
        }
        let mut requests = Requests::default();
        events.iter().for_each(|event| self.handle(event, &mut requests));
        requests
    }

    pub(super) fn is_typing(&self) -> bool {
        self.chat.is_typing()
    }

    fn handle(&mut self, event: &Event, requests: &mut Requests) {
        // Chat goes through a server.
        let was_typing = self.is_typing();
        if self.shown.as_ref().is_some_and(|shown| shown.link.queue_depth.is_some()) {
            requests.lines.extend(self.chat.handle(event));
        }
        match *event {
            Event::PointerMoved(pos) | Event::PointerButton { pos, .. } => self.cursor = Some(pos),
            Event::Key { key: Key::Tab, pressed, .. } => self.shows_standings = pressed,
            Event::WindowFocused(false) => self.shows_standings = false,
            Event::Key { key, pressed: true, repeat: false, .. } => match (key, &self.shown) {
                (Key::F3, _) => self.overlay.is_shown ^= true,
                (Key::F8, Some(shown)) if shown.is_recording => {
                    requests.bookmark = Some(shown.tick);
                    self.bookmark = Some((shown.tick, self.now));
                }
                (Key::Escape, _) if !was_typing => requests.quit = true,
                _ => {}
            },
            _ => {}
        }
    }

    fn follow(&mut self, area: Rect, elapsed: f32) {
        let scale = (area.size() / VIEW).max_elem().max(1.0);
        let target =
            self.shown.as_ref().and_then(RenderState::player).map(|player| point(player.pos));
        let world = bounds(&self.game.map).expand(MARGIN);
        let slack = (world.size() - area.size() / scale).max(Vec2::ZERO);
        let target = Rect::from_center_size(world.center(), slack)
            .clamp(target.unwrap_or(self.camera.center));
        let center = self.camera.center.lerp(target, 1.0 - (-elapsed / CAMERA_LAG).exp());
        self.camera = Camera { area, center, scale };
    }

    /// From the player as drawn to the cursor.
    pub(super) fn aim(&self) -> Option<Angle> {
        let way = self.camera.unproject(self.cursor?) - point(self.shown.as_ref()?.player()?.pos);
        Some(Angle::atan2(Fx::from_f64(way.y.into()), Fx::from_f64(way.x.into())))
    }

    pub(super) fn paint(&self, painter: &Painter) {
        let (game, effects, now) = (&self.game, &self.effects, self.now);
        painter.rect_filled(self.camera.area, 0.0, VOID);
        let Some(shown) = &self.shown else {
            return super::hud::paint_waiting(painter, self.camera.area);
        };

        // The shake moves the picture and not the aim.
        let shake = Vec2::angled((now * 90.0 % 1e3) as f32) * 0.12 * effects.pain(0.2, shown.me);
        let canvas = Canvas {
            painter,
            camera: Camera { center: self.camera.center + shake, ..self.camera },
        };
        arena::paint_ground(&canvas, game, &shown.state, now);
        arena::paint_cover(&canvas, game, &shown.state);
        self.bullets.paint(&canvas, game);
        for other in shown.state.players.iter().filter(|player| player.id != shown.me) {
            fighters::paint(&canvas, &game.rules, other, false, effects.pain(0.12, other.id));
        }
        if let Some(&me) = shown.player() {
            // The gun follows the mouse at once, and does not wait for the next tick.
            let me = shrine::Player { aim: self.aim().unwrap_or(me.aim), ..me };
            fighters::paint(&canvas, &game.rules, &me, true, effects.pain(0.12, me.id));
        }
        effects.paint(&canvas, &game.rules);

        let hud = Hud { painter, area: self.camera.area, game, shown, effects };
        hud.paint(now, self.bookmark.map(|(tick, at)| (tick, (now - at) as f32)));
        self.chat.paint(&hud, now);
        hud.paint_map(self.camera.visible());
        if self.shows_standings || shown.state.winner.is_some() {
            hud.paint_standings();
        }
        self.overlay.paint(&canvas, game, shown);
        self.cursor.into_iter().for_each(|cursor| hud.paint_crosshair(cursor));
    }
}
