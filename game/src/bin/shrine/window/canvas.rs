//! The colours, and drawing in the world's units.

use std::f32::consts::TAU;

use egui::{Color32, Mesh, Painter, Pos2, Rect, Shape, Stroke, Vec2, pos2};
use shrine::{Map, Team};

pub(super) const VOID: Color32 = Color32::from_rgb(9, 11, 17);
pub(super) const PALE: Color32 = Color32::from_rgb(232, 236, 244);
pub(super) const MUTED: Color32 = Color32::from_rgb(140, 150, 170);
pub(super) const HEALTH: Color32 = Color32::from_rgb(64, 212, 150);
pub(super) const SHIELD: Color32 = Color32::from_rgb(176, 160, 255);
pub(super) const HEAT: Color32 = Color32::from_rgb(255, 214, 120);
pub(super) const DANGER: Color32 = Color32::from_rgb(255, 84, 84);

/// Blue and orange stay apart in the common kinds of colour blindness.
pub(super) fn color_of(team: Team) -> Color32 {
    match team {
        Team::Blue => Color32::from_rgb(86, 180, 233),
        Team::Orange => Color32::from_rgb(245, 158, 30),
    }
}

pub(super) fn point(vector: retick::math::Vec2) -> Pos2 {
    pos2(vector.x.to_f32(), vector.y.to_f32())
}

/// `part` of `whole`, from 0 to 1. The rules come from a server, and may hold any number.
pub(super) fn share(part: u16, whole: u16) -> f32 {
    (f32::from(part) / f32::from(whole.max(1))).min(1.0)
}

/// The rectangle round the floor.
pub(super) fn bounds(map: &Map) -> Rect {
    let corners: Vec<_> = map.outline.iter().copied().map(point).collect();
    Rect::from_points(&corners).union(Rect::from_center_size(Pos2::ZERO, Vec2::splat(1.0)))
}

/// Which part of the world a rectangle of the window shows.
#[derive(Clone, Copy)]
pub(super) struct Camera {
    pub(super) area: Rect,
    pub(super) center: Pos2,
    /// Points to a unit of the world.
    pub(super) scale: f32,
}

impl Camera {
    pub(super) fn project(&self, world: Pos2) -> Pos2 {
        self.area.center() + (world - self.center) * self.scale
    }

    pub(super) fn unproject(&self, window: Pos2) -> Pos2 {
        self.center + (window - self.area.center()) / self.scale
    }

    pub(super) fn visible(&self) -> Rect {
        Rect::from_center_size(self.center, self.area.size() / self.scale)
    }
}

pub(super) struct Canvas<'a> {
    pub(super) painter: &'a Painter,
    pub(super) camera: Camera,
}

impl Canvas<'_> {
    fn stroke(&self, width: f32, color: Color32) -> Stroke {
        Stroke::new(width * self.camera.scale, color)
    }

    pub(super) fn disc(&self, center: Pos2, radius: f32, color: Color32) {
        self.painter.circle_filled(self.camera.project(center), radius * self.camera.scale, color);
    }

    pub(super) fn ring(&self, center: Pos2, radius: f32, width: f32, color: Color32) {
        let (center, radius) = (self.camera.project(center), radius * self.camera.scale);
        self.painter.circle_stroke(center, radius, self.stroke(width, color));
    }

    /// Part of a ring, from one angle to another in radians.
    pub(super) fn arc(
        &self,
        (center, radius): (Pos2, f32),
        [from, to]: [f32; 2],
        width: f32,
        color: Color32,
    ) {
        let steps = ((to - from).abs() * 10.0).ceil().clamp(1.0, 64.0);
        let place = |step| center + Vec2::angled(from + (to - from) * step as f32 / steps) * radius;
        let points = (0..=steps as u8).map(|step| self.camera.project(place(step)));
        self.painter.line(points.collect(), self.stroke(width, color));
    }

    pub(super) fn line(&self, ends: [Pos2; 2], width: f32, color: Color32) {
        self.painter
            .line_segment(ends.map(|end| self.camera.project(end)), self.stroke(width, color));
    }

    /// A line with round ends, for colours that are opaque.
    pub(super) fn capsule(&self, ends: [Pos2; 2], radius: f32, color: Color32) {
        self.line(ends, 2.0 * radius, color);
        ends.into_iter().for_each(|end| self.disc(end, radius, color));
    }

    pub(super) fn polygon(&self, corners: impl IntoIterator<Item = Pos2>, color: Color32) {
        let corners = corners.into_iter().map(|corner| self.camera.project(corner)).collect();
        self.painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
    }

    /// Light that is added to whatever is there, and fades out at `radius`.
    pub(super) fn glow(&self, center: Pos2, radius: f32, color: Color32, strength: f32) {
        const SPOKES: u32 = 24;
        let light = |share: f32| color.gamma_multiply(strength * share).additive();
        let mut mesh = Mesh::default();
        mesh.colored_vertex(self.camera.project(center), light(1.0));
        for spoke in 0..SPOKES {
            let reach = Vec2::angled(TAU * spoke as f32 / SPOKES as f32) * radius;
            mesh.colored_vertex(self.camera.project(center + reach * 0.45), light(0.3));
            mesh.colored_vertex(self.camera.project(center + reach), Color32::TRANSPARENT);
            let (this, next) = (1 + 2 * spoke, 1 + 2 * ((spoke + 1) % SPOKES));
            mesh.add_triangle(0, this, next);
            mesh.add_triangle(this, this + 1, next + 1);
            mesh.add_triangle(this, next + 1, next);
        }
        self.painter.add(mesh);
    }

    /// A trail that narrows and fades from its head to its tail.
    pub(super) fn streak(&self, [head, tail]: [Pos2; 2], radius: f32, color: Color32) {
        let side = (head - tail).normalized().rot90() * radius;
        let mut mesh = Mesh::default();
        mesh.colored_vertex(self.camera.project(head), color);
        for corner in [head + side, tail, head - side] {
            mesh.colored_vertex(self.camera.project(corner), Color32::TRANSPARENT);
        }
        mesh.add_triangle(0, 1, 2);
        mesh.add_triangle(0, 2, 3);
        self.painter.add(mesh);
    }
}
