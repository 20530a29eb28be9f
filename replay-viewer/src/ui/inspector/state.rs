//! Two machines' values of every field, differences first.

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Color32, FontId, Rect, Response, Role, ScrollArea, Sense, TextEdit, Ui, WidgetInfo, pos2, vec2,
};
use retick::Entity;

use crate::model::session::Session;
use crate::model::tree::{Row, Standing, Tree};
use crate::ui::glyph::{Form, Glyph};
use crate::ui::theme::{self, Palette};
use crate::words;

const ROW_HEIGHT: f32 = 17.0;

enum Line<'a> {
    Heading(String),
    Field(&'a Row),
}

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    ui.horizontal(|ui| {
        let search = TextEdit::singleline(&mut session.unfolding.search).hint_text("Search fields");
        ui.add(search.desired_width(ui.available_width() - 84.0)).accessible_name("Search fields");
        ui.toggle_value(&mut session.unfolding.is_raw, "Raw bits");
    });
    // States of different ticks differ everywhere, so this keeps to the focus's tick in either alignment.
    let (focus, reference, tick) =
        (session.focus, session.reference(), session.tick_of(session.focus));
    let mut sight = |peer| {
        let as_of = session.version_of(peer);
        session.reader.read(peer, |track| track.sight(tick, as_of))
    };
    let (right, left) = (sight(focus), reference.and_then(&mut sight));
    let left = left.or_else(|| session.own_truth());
    let tree =
        Tree::new(&session.header().state, [left.as_ref(), right.as_ref()], &session.unfolding);

    let snapshot = if left.is_some() { "snapshot" } else { "" };
    let names = [reference.map_or(snapshot.to_owned(), |peer| peer.to_string()), focus.to_string()];
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    let [name, values @ ..] = cells(rect);
    write(ui, name, &format!("tick {tick}"), theme::small(), Palette::of(ui).weak);
    values
        .into_iter()
        .zip(&names)
        .for_each(|(cell, name)| write(ui, cell, name, theme::small(), Palette::of(ui).text));

    let verdict = match (&left, &right, tree.differences.len()) {
        (Some(_), Some(_), 0) => "No difference in what both simulated".to_owned(),
        (Some(_), Some(_), count) => words::counted(count, "difference"),
        _ => "Nothing to compare on this tick".to_owned(),
    };
    let mut lines = vec![Line::Heading(verdict)];
    lines.extend(tree.differences.iter().map(Line::Field));
    let has_grey = tree.fields.iter().any(|row| row.standing == Standing::Unpredicted);
    let grey = if has_grey { "; grey is not predicted" } else { "" };
    lines.push(Line::Heading(format!("All fields{grey}. Click a number to plot it")));
    lines.extend(tree.fields.iter().map(Line::Field));
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        ROW_HEIGHT,
        lines.len(),
        |ui, shown| {
            for line in &lines[shown] {
                match line {
                    Line::Heading(text) => heading(ui, text),
                    Line::Field(row) if field(ui, session, row).clicked() => click(session, row),
                    Line::Field(_) => {}
                }
            }
        },
    );
}

fn click(session: &mut Session, row: &Row) {
    session.entity = Some(row.entity).filter(|&entity| entity != Entity::World).or(session.entity);
    match row.is_open {
        Some(true) => drop(session.unfolding.open.remove(&row.path)),
        Some(false) => drop(session.unfolding.open.insert(row.path.clone())),
        None if row.is_number => session.toggle_pin(&row.path),
        None => {}
    }
}

fn cells(row: Rect) -> [Rect; 3] {
    let (name, values) = row.split_left_right_at_fraction(0.52);
    let (left, right) = values.split_left_right_at_fraction(0.5);
    [name, left, right].map(|cell| cell.shrink2(vec2(4.0, 0.0)))
}

fn write(ui: &Ui, cell: Rect, text: &str, font: FontId, color: Color32) {
    let mut job = LayoutJob::simple_singleline(text.to_owned(), font, color);
    job.wrap = TextWrapping::truncate_at_width(cell.width().max(8.0));
    let galley = ui.painter().layout_job(job);
    ui.painter().galley(pos2(cell.left(), cell.center().y - galley.size().y / 2.0), galley, color);
}

fn heading(ui: &mut Ui, text: &str) {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
    ui.painter().rect_filled(rect, 2.0, Palette::of(ui).lane);
    write(ui, rect.shrink2(vec2(4.0, 0.0)), text, theme::small(), Palette::of(ui).weak);
}

fn field(ui: &mut Ui, session: &Session, row: &Row) -> Response {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    let palette = Palette::of(ui);
    let [left, right] = row.values.each_ref().map(|value| value.as_deref().unwrap_or("–"));
    let note = if row.standing == Standing::Unpredicted { " (not predicted)" } else { "" };
    let text = format!("{}: {left} | {right}{note}", row.path);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &text));
    if session.pins.iter().any(|pin| pin.path == row.path) {
        ui.painter().rect_filled(rect, 2.0, palette.selection);
    } else if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 2.0, palette.line);
    }
    let ink = match row.standing {
        Standing::Equal => palette.text,
        Standing::Differs => palette.red,
        Standing::Unpredicted => palette.weak.lerp_to_gamma(palette.faint, 0.35),
    };
    let [name, values @ ..] = cells(rect);
    let indent = name.left() + 11.0 * row.depth as f32;
    let at = pos2(indent + 4.0, rect.center().y);
    match (row.is_open, row.standing) {
        (Some(true), _) => Glyph::filled(Form::Down, ink).paint(ui.painter(), at, 3.5),
        (Some(false), _) => Glyph::filled(Form::Right, ink).paint(ui.painter(), at, 3.5),
        (None, Standing::Differs) => Glyph::hollow(Form::Cross, ink).paint(ui.painter(), at, 3.0),
        (None, _) => {}
    }
    write(ui, name.with_min_x(indent + 12.0), &row.name, theme::digits(), ink);
    values
        .into_iter()
        .zip([left, right])
        .for_each(|(cell, value)| write(ui, cell, value, theme::digits(), ink));
    response.on_hover_text(text)
}
