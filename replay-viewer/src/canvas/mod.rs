//! Draws a game's [`Scene`] with egui.

mod backdrop;

use egui::epaint::TextShape;
use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Stroke, Vec2, pos2, vec2};
use retick::Entity;
use retick::internal::scene::{Color, Look, Scene, Sprite};

use crate::camera::{Basis, Camera, Place, View, place_of};

/// What lies further off the screen is drawn there, which keeps the tessellator's numbers sane.
const FAR: f64 = 1e5;
/// Each is held against all the others.
const MAX_CAPTIONS: usize = 512;
/// More sprites than this in view are drawn as specks.
const MAX_BODIES: usize = 3000;

/// A scene, and how it is looked at.
#[derive(Clone, Copy)]
pub(crate) struct Lens<'a> {
    pub(crate) scene: &'a Scene,
    pub(crate) view: View,
    pub(crate) camera: Camera,
}

/// A rectangle of the screen that shows a world through a [`Lens`].
pub(crate) struct Canvas {
    painter: Painter,
    rect: Rect,
    center: Place,
    basis: Basis,
    scale: f64,
    ground: f64,
}

impl Canvas {
    /// Draws into `rect`, and nowhere else.
    pub(crate) fn new(
        painter: &Painter,
        rect: Rect,
        Lens { scene, view, camera }: Lens<'_>,
    ) -> Self {
        let fits = |length: f32, reach: f64| f64::from(length.max(1.0)) / (2.0 * reach);
        Self {
            painter: painter.with_clip_rect(rect),
            rect,
            center: camera.center,
            basis: Basis::new(scene, view),
            scale: fits(rect.width(), camera.reach[0]).min(fits(rect.height(), camera.reach[1])),
            ground: backdrop::ground_of(scene),
        }
    }

    /// For drawing more on top.
    pub(crate) fn painter(&self) -> &Painter {
        &self.painter
    }

    /// Where a point of the world is on the screen.
    pub(crate) fn to_screen(&self, place: Place) -> Pos2 {
        let offset = self.basis.project([0, 1, 2].map(|axis| place[axis] - self.center[axis]));
        let along = |axis: usize| (offset[axis] * self.scale).clamp(-FAR, FAR) as f32;
        self.rect.center() + vec2(along(0), along(1))
    }

    /// Which place of the world, as deep as the middle of the view, is at a position on the screen.
    pub(crate) fn to_world(&self, position: Pos2) -> Place {
        let offset = position - self.rect.center();
        let offset = self.basis.unproject([0, 1].map(|axis| f64::from(offset[axis]) / self.scale));
        [0, 1, 2].map(|axis| self.center[axis] + offset[axis])
    }

    /// A length of the world in points of the screen.
    pub(crate) fn length(&self, length: f64) -> f32 {
        (length * self.scale).clamp(0.0, FAR) as f32
    }

    /// Draws `sprites` with `chosen` on top. A caption that would overlap another moves up a
    /// line, or else is left out.
    pub(crate) fn crowd(&self, sprites: &[Sprite], chosen: Option<Entity>) {
        let is_chosen = |sprite: &&Sprite| chosen.is_some() && sprite.entity == chosen;
        let is_seen = |sprite: &&Sprite| {
            let margin = self.length(sprite.radius) + 40.0;
            self.rect.expand(margin).contains(self.to_screen(place_of(sprite)))
        };
        let (chosen, mut others): (Vec<_>, Vec<_>) =
            sprites.iter().filter(is_seen).partition(is_chosen);
        if others.len() > MAX_BODIES {
            self.specks(others.drain(..));
        } else if self.basis.is_tilted() {
            let depth = |sprite: &Sprite| self.basis.project(place_of(sprite))[2];
            others.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
        }
        let ordered = others.into_iter().chain(chosen);
        let captions: Vec<_> = ordered.filter_map(|sprite| self.body(sprite)).collect();
        let mut taken: Vec<Rect> = Vec::new();
        for mut caption in captions.into_iter().rev().take(MAX_CAPTIONS) {
            let rect = caption.visual_bounding_rect().expand2(vec2(1.5, 0.0));
            let is_free = |lift: &Vec2| !taken.iter().any(|t| t.intersects(rect.translate(*lift)));
            let lifts = [Vec2::ZERO, vec2(0.0, -caption.galley.size().y)];
            if let Some(lift) = lifts.into_iter().find(is_free) {
                taken.push(rect.translate(lift));
                caption.pos += lift;
                self.painter.add(caption);
            }
        }
    }

    /// One square for each few points of the screen that has a sprite.
    fn specks<'a>(&self, sprites: impl DoubleEndedIterator<Item = &'a Sprite>) {
        const SIDE: f32 = 3.0;
        let (columns, mut mesh) = ((self.rect.width() / SIDE) as usize + 1, Mesh::default());
        let mut taken = vec![false; columns * ((self.rect.height() / SIDE) as usize + 1)];
        for sprite in sprites.rev() {
            let at = self.to_screen(place_of(sprite));
            let cell = (at - self.rect.min) / SIDE;
            let cell = taken.get_mut(cell.y as usize * columns + cell.x as usize);
            if self.rect.contains(at) && cell.is_some_and(|cell| !std::mem::replace(cell, true)) {
                let side = (2.0 * self.length(sprite.radius)).clamp(SIDE - 1.0, 8.0);
                let speck = Rect::from_center_size(at, Vec2::splat(side));
                mesh.add_colored_rect(speck, color32(sprite.color));
            }
        }
        self.painter.add(mesh);
    }

    /// Where on the screen a way of one unit leads.
    fn way(&self, heading: f64, pitch: f64) -> Vec2 {
        let (up, level) = pitch.sin_cos();
        let [right, down, _] =
            self.basis.project([heading.cos() * level, heading.sin() * level, up]);
        vec2(right as f32, down as f32)
    }

    /// A shadow and a thread down to it, by which the eye tells height from distance.
    fn plumb_line(&self, sprite: &Sprite) {
        let foot = [sprite.center[0], sprite.center[1], self.ground];
        let rim = Stroke::new(1.0, Color32::from_white_alpha(30));
        self.flat_disc(foot, sprite.radius, Color32::from_black_alpha(110), rim);
        let ends = [foot, place_of(sprite)].map(|end| self.to_screen(end));
        self.painter.line_segment(ends, Stroke::new(1.0, Color32::from_white_alpha(70)));
    }

    /// Draws one thing with its heading, arcs and bars. A label that is too large for its body
    /// is given as a caption.
    fn body(&self, sprite: &Sprite) -> Option<TextShape> {
        let (place, radius) = (place_of(sprite), self.length(sprite.radius).max(1.5));
        let center = self.to_screen(place);
        let fade = |color: Color32| color.gamma_multiply(if sprite.present { 1.0 } else { 0.25 });
        let (painter, color) = (&self.painter, fade(color32(sprite.color)));
        if self.basis.is_tilted() && sprite.present && sprite.look != Look::Ring {
            self.plumb_line(sprite);
        }
        match sprite.look {
            Look::Ring => {
                let fill = color.gamma_multiply(0.12);
                self.flat_disc(place, sprite.radius, fill, Stroke::new(1.5, color));
            }
            Look::Square if self.basis.is_tilted() => {
                let corners = [-sprite.radius, sprite.radius].map(|by| place.map(|at| at + by));
                self.block(corners, color);
            }
            Look::Square => {
                let square = Rect::from_center_size(center, Vec2::splat(2.0 * radius));
                painter.rect_filled(square, 0.0, color);
            }
            // The rim tells bodies of one colour apart where they overlap.
            _ if radius >= 7.0 => {
                let rim = Stroke::new(1.0, fade(Color32::from_black_alpha(150)));
                painter.circle(center, radius, color, rim);
            }
            _ => _ = painter.circle_filled(center, radius, color),
        }
        if let Some(heading) = sprite.heading {
            let way = self.way(heading, sprite.pitch);
            let barrel = Stroke::new((radius * 0.3).max(1.0), color);
            let length = if self.basis.is_tilted() { 2.2 } else { 1.5 };
            painter.line_segment([0.8, length].map(|far| center + way * radius * far), barrel);
        }
        for arc in &sprite.arcs {
            let width = arc.width.clamp(0.0, std::f64::consts::TAU);
            let angle =
                |step: u8| sprite.heading.unwrap_or(0.0) + width * (f64::from(step) / 16.0 - 0.5);
            let points =
                (0..=16).map(|step| center + self.way(angle(step), 0.0) * (radius * 1.3 + 1.0));
            let stroke = Stroke::new((radius * 0.14).max(1.5), fade(color32(arc.color)));
            painter.line(points.collect(), stroke);
        }
        if sprite.present && radius >= 3.0 {
            self.bars(sprite, center + vec2(0.0, radius + 4.0), radius.clamp(7.0, 28.0));
        }
        let label = sprite.label.as_ref().filter(|_| radius >= 2.5)?;
        let size = (radius * 0.9).clamp(10.0, 16.0).round();
        if radius >= 7.0
            && sprite.look != Look::Ring
            && label.chars().count() as f32 * size * 0.3 < radius
        {
            let ink = if color.intensity() > 0.4 { Color32::BLACK } else { Color32::WHITE };
            painter.text(center, Align2::CENTER_CENTER, label, FontId::monospace(size), ink);
            return None;
        }
        let ink = Color32::from_gray(if sprite.present { 230 } else { 130 });
        let font = FontId::proportional((radius * 1.5).clamp(10.0, 15.0).round());
        let galley = painter.layout_no_wrap(label.clone(), font, ink);
        let above = pos2(center.x, center.y - radius * 1.3 - 1.0);
        let corner = Align2::CENTER_BOTTOM.anchor_size(above, galley.size()).min;
        Some(TextShape::new(corner, galley, ink))
    }

    fn bars(&self, sprite: &Sprite, top: Pos2, half_width: f32) {
        for (row, bar) in sprite.bars.iter().filter(|bar| bar.fill > 0.0).enumerate() {
            let corner = top + vec2(-half_width, row as f32 * 4.0);
            let filled =
                |part: f32| Rect::from_min_size(corner, vec2(2.0 * half_width * part, 3.0));
            self.painter.rect_filled(filled(1.0), 1.0, Color32::from_black_alpha(140));
            self.painter.rect_filled(filled(bar.fill as f32), 1.0, color32(bar.color));
        }
    }
}

pub(crate) fn color32(Color([red, green, blue, alpha]): Color) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}
