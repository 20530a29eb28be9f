//! Keeps the window's state between pictures, and paints each in order.

use std::collections::BTreeSet;

use egui::{Event, Key, Painter, Pos2, Rect, Ui, Vec2, ViewportCommand, vec2};
use retick::Tick;
use retick::cli::{Picture, Seat};
use retick::math::{Angle, Fx};
use shrine::{Player, Shrine};

use super::bullets::Bullets;
use super::canvas::{Camera, Canvas, VOID, bounds, point};
use super::chat::ChatBox;
use super::effects::Effects;
use super::hud::Hud;
use super::overlay::Overlay;
use super::{arena, fighters};

/// A window of any shape shows at most so much of the world.
const VIEW: Vec2 = vec2(42.0, 26.0);
/// How far past the floor the camera looks, which leaves room for the gauges.
const MARGIN: f32 = 3.5;
/// The camera closes most of its distance to the player in so many seconds.
const CAMERA_LAG: f32 = 0.12;
const BOOKMARK: &str = "That felt wrong";

pub(super) struct Screen {
    pub(super) seat: Seat<Shrine>,
    shown: Option<Picture<Shrine>>,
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
    pub(super) fn new(seat: Seat<Shrine>) -> Self {
        Self {
            seat,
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

    pub(super) fn advance(&mut self, ui: &Ui, events: &[Event]) {
        let now = ui.input(|input| input.time);
        let elapsed = (now - std::mem::replace(&mut self.now, now)) as f32;
        self.shown = self.seat.picture();
        self.follow(ui.max_rect(), elapsed);
        if let Some(shown) = &self.shown {
            self.effects.advance(now, &shown.effects);
            let struck: BTreeSet<_> = self.effects.struck().collect();
            let others = (shown.frame.me, &shown.frame.projectiles[..]);
            let world = (self.seat.game(), &shown.frame.state);
            self.bullets.advance(world, others, |shot| struck.contains(&shot));
            shown.messages.iter().for_each(|message| self.chat.hear(now, message));
            self.overlay.observe(now, elapsed, shown);
        }
        events.iter().for_each(|event| self.handle(ui, event));
    }

    pub(super) fn is_typing(&self) -> bool {
        self.chat.is_typing()
    }

    fn handle(&mut self, ui: &Ui, event: &Event) {
        // Chat goes through a server.
        let was_typing = self.is_typing();
        if self.shown.as_ref().is_some_and(|shown| shown.queue_depth.is_some())
            && let Some(line) = self.chat.handle(event)
        {
            self.seat.send(line);
        }
        match *event {
            Event::PointerMoved(pos) | Event::PointerButton { pos, .. } => self.cursor = Some(pos),
            Event::Key { key: Key::Tab, pressed, .. } => self.shows_standings = pressed,
            Event::WindowFocused(false) => self.shows_standings = false,
            Event::Key { key, pressed: true, repeat: false, .. } => match (key, &self.shown) {
                (Key::F3, _) => self.overlay.is_shown ^= true,
                (Key::F8, Some(shown)) if shown.is_recording => {
                    self.seat.bookmark(shown.frame.tick, BOOKMARK);
                    self.bookmark = Some((shown.frame.tick, self.now));
                }
                (Key::Escape, _) if !was_typing => {
                    ui.ctx().send_viewport_cmd(ViewportCommand::Close)
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn follow(&mut self, area: Rect, elapsed: f32) {
        let scale = (area.size() / VIEW).max_elem().max(1.0);
        let target = self.player().map(|player| point(player.pos));
        let world = bounds(&self.seat.game().map).expand(MARGIN);
        let slack = (world.size() - area.size() / scale).max(Vec2::ZERO);
        let target = Rect::from_center_size(world.center(), slack)
            .clamp(target.unwrap_or(self.camera.center));
        let center = self.camera.center.lerp(target, 1.0 - (-elapsed / CAMERA_LAG).exp());
        self.camera = Camera { area, center, scale };
    }

    /// The player whose screen it is, once their join is in view.
    fn player(&self) -> Option<&Player> {
        self.shown.as_ref().and_then(|shown| shown.frame.state.player(shown.frame.me))
    }

    /// From the player as drawn to the cursor.
    pub(super) fn aim(&self) -> Option<Angle> {
        let way = self.camera.unproject(self.cursor?) - point(self.player()?.pos);
        Some(Angle::atan2(Fx::from_f64(way.y.into()), Fx::from_f64(way.x.into())))
    }

    pub(super) fn paint(&self, painter: &Painter) {
        let (game, effects, now) = (self.seat.game(), &self.effects, self.now);
        painter.rect_filled(self.camera.area, 0.0, VOID);
        let Some(shown) = &self.shown else {
            return super::hud::paint_waiting(painter, self.camera.area);
        };
        let (state, me, player) = (&shown.frame.state, shown.frame.me, self.player());

        // The shake moves the picture and not the aim.
        let shake = Vec2::angled((now * 90.0 % 1e3) as f32) * 0.12 * effects.pain(0.2, me);
        let camera = Camera { center: self.camera.center + shake, ..self.camera };
        let canvas = Canvas { painter, camera };
        arena::paint_ground(&canvas, game, state, now);
        arena::paint_cover(&canvas, game, state);
        self.bullets.paint(&canvas, game);
        for other in state.players.iter().filter(|player| player.id != me) {
            fighters::paint(&canvas, &game.rules, other, false, effects.pain(0.12, other.id));
        }
        if let Some(&me) = player {
            // The gun follows the mouse at once, and does not wait for the next tick.
            let me = Player { aim: self.aim().unwrap_or(me.aim), ..me };
            fighters::paint(&canvas, &game.rules, &me, true, effects.pain(0.12, me.id));
        }
        effects.paint(&canvas, &game.rules);

        let hud = Hud { painter, area: self.camera.area, game, shown, state, me, player, effects };
        hud.paint(now, self.bookmark.map(|(tick, at)| (tick, (now - at) as f32)));
        self.chat.paint(&hud, now);
        hud.paint_map(self.camera.visible());
        if self.shows_standings || state.winner.is_some() {
            hud.paint_standings();
        }
        self.overlay.paint(&canvas, &hud);
        self.cursor.into_iter().for_each(|cursor| hud.paint_crosshair(cursor));
    }
}
