//! A grid of each machine as a picture, with the cells that differ marked.

use std::sync::Arc;

use egui::{
    Color32, ColorImage, DragValue, Rect, Sense, Stroke, StrokeKind, TextureHandle, TextureOptions,
    Ui, Vec2, pos2, vec2,
};

use super::panes::{columns, strip};
use super::theme::{DARK, Palette};
use crate::model::grid::{Choice, MAX_WIDTH, Picture};
use crate::model::session::{Pane, Session};
use crate::words;

/// So many differing cells get a ring, since one may be smaller than a point. All are red.
const MAX_RINGS: usize = 64;

type Answer = Arc<Result<Picture, String>>;

/// What has been uploaded, and the part of it that is in view, from 0 to 1.
#[derive(Clone)]
struct Shown {
    answer: Answer,
    textures: [Option<TextureHandle>; 2],
    window: Rect,
}

const WHOLE: Rect = Rect { min: pos2(0.0, 0.0), max: pos2(1.0, 1.0) };

pub(super) fn show(ui: &mut Ui, session: &mut Session, choice: Choice) {
    let Some((names, answer)) = session.picture(choice.clone()) else { return };
    let picture = match &*answer {
        Ok(picture) => picture,
        Err(why) => return drop(ui.weak(why)),
    };
    let id = egui::Id::unique(("grid", &choice.path));
    let kept: Option<Shown> = ui.data(|data| data.get_temp(id));
    let window = kept.as_ref().map_or(WHOLE, |kept| kept.window);
    let mut shown = kept.filter(|kept| Arc::ptr_eq(&kept.answer, &answer)).unwrap_or_else(|| {
        let upload = |cells: &Vec<f32>| {
            ui.ctx().load_texture("grid", image(picture, cells), TextureOptions::NEAREST)
        };
        let textures = picture.cells.each_ref().map(|cells| cells.as_ref().map(upload));
        Shown { answer: answer.clone(), textures, window }
    });
    ui.horizontal(|ui| caption(ui, session, picture, choice));

    let sides: Vec<_> =
        names.into_iter().zip(shown.textures.clone()).filter_map(|(n, t)| Some((n, t?))).collect();
    for ((name, texture), rect) in
        sides.iter().zip(columns(ui.available_rect_before_wrap(), sides.len()))
    {
        let (top, rest) = rect.split_top_bottom_at_y(rect.top() + 20.0);
        strip(ui, top, |ui| drop(ui.label(name)));
        pane(ui, picture, texture, rest, &mut shown.window);
    }
    ui.data_mut(|data| data.insert_temp(id, shown));
}

fn caption(ui: &mut Ui, session: &mut Session, picture: &Picture, choice: Choice) {
    ui.monospace(choice.path.to_string());
    let mut width = picture.width;
    if picture.has_rows {
        ui.weak(format!("{width} × {}", picture.height()));
    } else {
        let field =
            ui.add(DragValue::new(&mut width).range(1..=MAX_WIDTH)).accessible_name("Width");
        if field.on_hover_text("A list does not say how wide it is, so this is a guess").changed() {
            session.pane = Pane::Grid(Choice { width: Some(width), ..choice });
        }
        ui.weak(format!("× {}", picture.height()));
    }
    match (&picture.differing[..], &picture.cells) {
        ([], [Some(_), Some(_)]) => ui.weak("No cell differs"),
        ([], _) => ui.weak("Nothing to compare"),
        (cells @ [first, ..], _) => {
            let (count, first) =
                (words::counted(cells.len(), "differing cell"), picture.name(*first));
            ui.colored_label(Palette::of(ui).red, format!("{count}, the first {first}"))
        }
    };
}

/// Dark blue to pale yellow, which leaves red for what differs.
fn shade(cell: f32, [low, high]: [f32; 2]) -> Color32 {
    let stops = [
        Color32::from_rgb(24, 30, 58),
        Color32::from_rgb(40, 130, 140),
        Color32::from_rgb(235, 235, 170),
    ];
    match if high > low { (cell - low) / (high - low) * 2.0 } else { 0.0 } {
        share @ ..=1.0 => stops[0].lerp_to_gamma(stops[1], share.max(0.0)),
        share @ 1.0.. => stops[1].lerp_to_gamma(stops[2], share.min(2.0) - 1.0),
        _ => Color32::BLACK,
    }
}

fn image(picture: &Picture, cells: &[f32]) -> ColorImage {
    let (stride, width) = (picture.stride(), picture.width);
    let size = [width, picture.height()].map(|side| side.div_ceil(stride));
    let pixel = |position: usize| {
        let cell = cells.get(position / size[0] * stride * width + position % size[0] * stride);
        cell.map_or(Color32::TRANSPARENT, |&cell| shade(cell, picture.range))
    };
    let mut pixels: Vec<_> = (0..size[0] * size[1]).map(pixel).collect();
    for position in &picture.differing {
        let pixel = &mut pixels[position / width / stride * size[0] + position % width / stride];
        *pixel = pixel.lerp_to_gamma(DARK.red, 0.75);
    }
    ColorImage::new(size, pixels)
}

/// The wheel zooms, a drag pans, and a double click shows all again.
fn pane(ui: &Ui, picture: &Picture, texture: &TextureHandle, room: Rect, window: &mut Rect) {
    let cells = vec2(picture.width as f32, picture.height() as f32);
    let size = cells * (room.size().max(Vec2::splat(1.0)) / cells).min_elem() / window.width();
    let whole = Rect::from_min_size(room.center() - window.center().to_vec2() * size, size);
    let painter = ui.painter_at(room);
    painter.rect_filled(room, 0.0, DARK.bar);
    painter.image(texture.id(), whole, WHOLE, Color32::WHITE);
    let (cell, ring) = (size / cells, Stroke::new(1.5, DARK.red));
    for position in
        picture.differing.iter().step_by(picture.differing.len().div_ceil(MAX_RINGS).max(1))
    {
        let at = vec2((position % picture.width) as f32, (position / picture.width) as f32);
        let rect = Rect::from_min_size(whole.min + at * cell, cell);
        match cell.x {
            ..6.0 => drop(painter.circle_stroke(rect.center(), 8.0, ring)),
            _ => drop(painter.rect_stroke(rect, 0.0, ring, StrokeKind::Outside)),
        }
    }

    let response =
        ui.interact(room, ui.scope_id().with(room.min.x as i32), Sense::CLICK | Sense::DRAG);
    let Some(pointer) = response.hover_pos() else { return };
    let (anchor, zoom) = (((pointer - whole.min) / size).to_pos2(), super::world::zoom(ui));
    let side = (window.width() / zoom).clamp((4.0 / cells.max_elem()).min(1.0), 1.0);
    let center =
        anchor + (window.center() - anchor) * side / window.width() - response.drag_delta() / size;
    *window = match response.double_clicked() {
        true => WHOLE,
        false => Rect::from_center_size(WHOLE.clamp(center), Vec2::splat(side)),
    };
    if whole.contains(pointer) {
        let at = (pointer - whole.min) / cell;
        let position = at.y as usize * picture.width + (at.x as usize).min(picture.width - 1);
        let text = |cells: &Vec<f32>| cells.get(position).map_or("–".to_owned(), f32::to_string);
        let values = picture.cells.iter().flatten().map(text).collect::<Vec<_>>().join(" | ");
        response.on_hover_text_at_pointer(format!("{}: {values}", picture.name(position)));
    }
}
