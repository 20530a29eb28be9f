//! Paints one world, and lets the pointer move the camera over it.

use egui::{Align2, Color32, FontId, Pos2, Rect, Response, Sense, Stroke, Ui, vec2};
use retick::Entity;
use retick::internal::scene::{Look, Sprite};

use super::glyph::{Glyph, arrow};
use super::theme::{self, DARK};
use crate::camera::{View, distance, place_of};
use crate::canvas::{Canvas, Lens, color32};
use crate::model::session::Session;
use crate::model::stage::{Framing, Ghost, GhostKind, World};

/// So many error vectors of a world are labelled with their length.
const LABELLED_ERRORS: usize = 3;

/// The ground and the geometry that never moves.
pub(super) fn stage(ui: &Ui, rect: Rect, lens: Lens<'_>) -> Canvas {
    let canvas = Canvas::new(ui.painter(), rect, lens);
    canvas.painter().rect_filled(rect, 0.0, DARK.bar);
    canvas.backdrop(lens.scene);
    canvas
}

pub(super) fn paint(canvas: &Canvas, world: &World, selected: Option<Entity>) {
    for (entity, trail) in &world.trails {
        let color = world.sprite(*entity).map_or(DARK.weak, |sprite| color32(sprite.color));
        for (age, ends) in trail.array_windows::<2>().enumerate() {
            let faded = color.gamma_multiply(0.55 * (1.0 - age as f32 / trail.len() as f32));
            canvas
                .painter()
                .line_segment(ends.map(|end| canvas.to_screen(end)), Stroke::new(2.0, faded));
        }
    }
    canvas.crowd(&world.sprites, selected);
    if let Some(sprite) = selected.and_then(|entity| world.sprite(entity)) {
        brackets(canvas, sprite);
    }
    for ghost in &world.ghosts {
        let is_flagged = ghost.is_error || ghost.kind == GhostKind::Hidden;
        paint_ghost(canvas, ghost, is_flagged || selected == Some(ghost.entity));
    }

    let errors = world.ghosts.iter().filter(|ghost| ghost.is_error);
    let is_labelled = |ghost: &&Ghost| {
        selected.map_or(!matches!(ghost.entity, Entity::Shot(_)), |e| e == ghost.entity)
    };
    for (row, ghost) in errors.filter(is_labelled).take(LABELLED_ERRORS).enumerate() {
        let text = match ghost.own.map(|own| distance(own, ghost.center)) {
            Some(error @ 0.005..) => format!("{error:.2} from {}", ghost.peer),
            Some(error) => format!("{error:.1e} from {}", ghost.peer),
            None => format!("only on {}", ghost.peer),
        };
        let down = if selected.is_some() { row as f32 * 18.0 } else { 0.0 };
        let aside = vec2(canvas.length(ghost.radius) * 1.7 + 12.0, down);
        let at = canvas.to_screen(ghost.own.unwrap_or(ghost.center)) + aside;
        tag(canvas, at, Align2::LEFT_CENTER, text, DARK.red);
    }
}

/// A ghost that shows mere delay is faint, or a crowd of them would hide the mistakes.
fn paint_ghost(canvas: &Canvas, ghost: &Ghost, matters: bool) {
    let (painter, center) = (canvas.painter(), canvas.to_screen(ghost.center));
    let (mut glyph, radius) =
        (Glyph::ghost(ghost.kind, &DARK), canvas.length(ghost.radius).max(3.0));
    glyph.color = glyph.color.gamma_multiply(if matters { 1.0 } else { 0.45 });
    if painter.clip_rect().expand(radius).contains(center) {
        glyph.paint(painter, center, radius);
    }
    match ghost.own.map(|own| canvas.to_screen(own)) {
        Some(own) if ghost.is_error => arrow(painter, own, center, Stroke::new(2.0, DARK.red)),
        Some(own) if own.distance(center) > 2.0 * radius => {
            let rim = (center - own).normalized() * radius;
            let thread = Stroke::new(1.0, glyph.color.gamma_multiply(0.4));
            painter.line_segment([own + rim, center - rim], thread);
        }
        _ => {}
    }
}

fn brackets(canvas: &Canvas, sprite: &Sprite) {
    let (center, reach) =
        (canvas.to_screen(place_of(sprite)), canvas.length(sprite.radius) * 1.7 + 5.0);
    for [x, y] in [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]] {
        let corner = center + vec2(x, y) * reach;
        let points = vec![corner - vec2(x * 5.0, 0.0), corner, corner - vec2(0.0, y * 5.0)];
        canvas.painter().line(points, Stroke::new(1.0, DARK.weak));
    }
}

/// Says in the middle of a world why it is empty.
pub(super) fn notice(canvas: &Canvas, text: String) {
    tag(canvas, canvas.painter().clip_rect().center(), Align2::CENTER_CENTER, text, DARK.weak);
}

/// Small figures on a [`plate`].
pub(super) fn tag(canvas: &Canvas, at: Pos2, anchor: Align2, text: String, color: Color32) {
    plate(canvas, at, anchor, text, theme::digits(), color);
}

/// Text that can be read over anything.
pub(super) fn plate(
    canvas: &Canvas,
    at: Pos2,
    anchor: Align2,
    text: String,
    font: FontId,
    color: Color32,
) {
    let galley = canvas.painter().layout_no_wrap(text, font, color);
    let (mut rect, room) = (anchor.anchor_size(at, galley.size()), canvas.painter().clip_rect());
    if room.contains(at) {
        rect = rect.translate(vec2((room.right() - 6.0 - rect.right()).min(0.0), 0.0));
    }
    canvas.painter().rect_filled(rect.expand2(vec2(4.0, 2.0)), 3.0, Color32::from_black_alpha(190));
    canvas.painter().galley(rect.min, galley, color);
}

/// By how much the wheel or a pinch zooms in this frame.
pub(super) fn zoom(ui: &Ui) -> f32 {
    ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / 250.0).exp())
}

/// A drag pans, or turns an orbiting camera, which other buttons or two fingers pan. The wheel zooms.
pub(super) fn steer(ui: &Ui, canvas: &Canvas, lens: Lens<'_>, session: &mut Session) -> Response {
    let (rect, mut camera) = (canvas.painter().clip_rect(), lens.camera);
    let id = ui.scope_id().with(("world", rect.min.x as i32));
    let response = ui.interact(rect, id, Sense::CLICK | Sense::DRAG);
    let (pinch, shift) = ui.input(|input| (input.multi_touch(), input.modifiers.shift));
    let pinch = pinch.filter(|pinch| rect.contains(pinch.start_pos));
    let drag = pinch.map_or(response.drag_delta(), |pinch| pinch.translation_delta);
    let turns = response.dragged_by(egui::PointerButton::Primary) && pinch.is_none() && !shift;
    match lens.view {
        _ if drag == egui::Vec2::ZERO => {}
        View::Orbit { turn, tilt } if turns && lens.scene.height_bounds().is_some() => {
            let tilt = (tilt + f64::from(drag.y) / 150.0).clamp(0.02, 1.55);
            session.view = View::Orbit { turn: turn - f64::from(drag.x) / 150.0, tilt };
            session.framing.camera = Some(camera);
        }
        // Two fingers never move quite alike, and should not shake off whoever is followed.
        _ if pinch.is_some() && session.framing.is_following => {}
        _ => {
            camera.center = canvas.to_world(rect.center() - drag);
            session.framing = Framing::default();
            session.framing.camera = Some(camera);
        }
    }
    if let Some(pointer) = pinch.map(|pinch| pinch.center_pos).or(response.hover_pos())
        && zoom(ui) != 1.0
    {
        session.framing.camera = Some(camera.zoomed_at(canvas.to_world(pointer), zoom(ui).into()));
    }
    response
}

/// The buttons that choose from where a 3D world is seen.
pub(super) fn views(ui: &mut Ui, session: &mut Session) {
    if session.reader.scene().is_some_and(|scene| scene.height_bounds().is_some()) {
        let hint = "In orbit a drag turns the camera, and with Shift pans it (V)";
        for view in View::ALL {
            let button = ui.selectable_label(view.name() == session.view.name(), view.name());
            if button.on_hover_text(hint).clicked() {
                session.set_view(view);
            }
        }
    }
}

/// The thing under `pointer`. An area counts only where nothing stands on it.
pub(super) fn pick<'a>(
    canvas: &Canvas,
    sprites: &'a [Sprite],
    pointer: Pos2,
) -> Option<&'a Sprite> {
    let gap = |sprite: &Sprite| {
        canvas.to_screen(place_of(sprite)).distance(pointer) - canvas.length(sprite.radius)
    };
    let near = sprites.iter().filter(|sprite| sprite.entity.is_some() && gap(sprite) < 6.0);
    near.min_by_key(|sprite| (sprite.look == Look::Ring, gap(sprite) as i32))
}
