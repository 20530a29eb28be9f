//! Two machines' values of every field, differences first.

use egui::{
    Color32, FontId, Rect, Response, Role, ScrollArea, Sense, TextEdit, Ui, WidgetInfo, pos2, vec2,
};
use retick::Entity;

use super::jump;
use crate::model::grid::Choice;
use crate::model::session::{Pane, Session};
use crate::model::tree::{Action, MAX_ROWS, PAGE, Row, Standing, Unfolding};
use crate::ui::glyph::{Form, Glyph};
use crate::ui::panes::full_row;
use crate::ui::theme::{self, Palette};
use crate::words;

const ROW_HEIGHT: f32 = 17.0;
/// Room for "100000 items".
const VALUE_WIDTH: f32 = 104.0;
const MAX_LISTED: usize = 12;

enum TreeLine<'a> {
    Heading(String),
    Field(&'a Row),
}

pub(in crate::ui) fn show(ui: &mut Ui, session: &mut Session) {
    ui.horizontal(|ui| {
        let Unfolding { search, is_raw, only_differences, .. } = &mut session.unfolding;
        let search = TextEdit::singleline(search).hint_text("Search paths");
        let search =
            ui.add(search.desired_width((ui.available_width() - 190.0).clamp(40.0, 420.0)));
        search
            .accessible_name("Search fields")
            .on_hover_text("Such as units[].health, or units[731]");
        ui.toggle_value(only_differences, "Only differing");
        ui.toggle_value(is_raw, "Raw bits");
    });
    let Some((names, tree)) = session.tree() else { return };
    let (rect, _) = full_row(ui, ROW_HEIGHT, Sense::hover());
    let [name, values @ ..] = cells(rect);
    write(ui, name, &format!("tick {}", tree.tick), theme::small(), Palette::of(ui).weak);
    for (cell, name) in values.into_iter().zip(&names) {
        write(ui, cell, name, theme::small(), Palette::of(ui).text);
    }

    let verdict = match (tree.has_state, tree.difference_count) {
        ([true, true], 0) => "No difference in what both simulated".to_owned(),
        ([true, true], count) => words::counted(count, "difference"),
        _ => "Nothing to compare on this tick".to_owned(),
    };
    // A long list would bury the tree, which has them all.
    let is_searching = !session.unfolding.search.is_empty();
    let listed = if is_searching && tree.differences.len() > MAX_LISTED { 0 } else { MAX_LISTED };
    let more = match tree.differences.len().min(listed) {
        shown if shown == 0 || shown == tree.difference_count => "",
        _ if is_searching => ", of which these match",
        _ => ", of which the first",
    };
    let mut lines = vec![TreeLine::Heading(verdict + more)];
    lines.extend(tree.differences.iter().take(listed).map(TreeLine::Field));
    let has_grey = tree.fields.iter().any(|row| row.standing == Standing::NotCompared);
    let grey = if has_grey { "; grey is not compared" } else { "" };
    let which =
        if session.unfolding.only_differences { "Fields that differ" } else { "All fields" };
    lines.push(TreeLine::Heading(format!("{which}{grey}. Click a number to plot it")));
    lines.extend(tree.fields.iter().map(TreeLine::Field));
    ui.spacing_mut().item_spacing.y = 0.0;
    let bar_height = jump::bar_height(ui, session);
    let room = (ui.available_height() - bar_height.unwrap_or(0.0)).max(0.0);
    let area = ScrollArea::vertical().auto_shrink(false).max_height(room);
    area.show_rows(ui, ROW_HEIGHT, lines.len(), |ui, shown| {
        for line in &lines[shown] {
            match line {
                TreeLine::Heading(text) => heading(ui, text),
                TreeLine::Field(row) => respond(&field(ui, session, row), session, row),
            }
        }
    });
    if bar_height.is_some() {
        jump::bar(ui, session);
    }
}

fn respond(response: &Response, session: &mut Session, row: &Row) {
    if response.clicked() {
        click(session, row);
    }
    if row.action != Action::More {
        response.context_menu(|ui| jump::menu(ui, session, &row.path));
    }
}

fn click(session: &mut Session, row: &Row) {
    session.entity = Some(row.entity).filter(|&entity| entity != Entity::World).or(session.entity);
    if row.action != Action::More {
        session.select_field(&row.path, None);
    }
    let (open, path) = (&mut session.unfolding.open, row.path.clone());
    match row.action {
        Action::Open => drop(open.insert(path, PAGE)),
        Action::Close => drop(open.remove(&path)),
        Action::More => {
            let rows = open.entry(path).or_insert(PAGE);
            *rows = (*rows * 4).min(MAX_ROWS);
        }
        Action::Pin => session.toggle_pin(&path),
        Action::Picture => session.pane = Pane::Grid(Choice::new(path)),
        Action::Nothing => {}
    }
}

fn cells(row: Rect) -> [Rect; 3] {
    let name_width =
        (row.width() - 2.0 * VALUE_WIDTH).min(0.52 * row.width()).max(0.4 * row.width());
    let (name, values) = row.split_left_right_at_x(row.left() + name_width);
    let (left, right) = values.split_left_right_at_fraction(0.5);
    [name, left, right].map(|cell| cell.shrink2(vec2(4.0, 0.0)))
}

fn write(ui: &Ui, cell: Rect, text: &str, font: FontId, color: Color32) {
    let job = theme::line(text.to_owned(), font, color, cell.width().max(8.0));
    let galley = ui.painter().layout_job(job);
    ui.painter().galley(pos2(cell.left(), cell.center().y - galley.size().y / 2.0), galley, color);
}

/// As much of a path as fits. Its end says most.
fn end_of(ui: &Ui, path: &str, width: f32) -> String {
    let room = (width / ui.fonts_mut(|fonts| fonts.glyph_width(&theme::digits(), '0'))) as usize;
    match path.chars().count().checked_sub(room) {
        Some(excess @ 1..) => std::iter::once('…').chain(path.chars().skip(excess + 1)).collect(),
        _ => path.to_owned(),
    }
}

fn heading(ui: &mut Ui, text: &str) {
    let (rect, response) = full_row(ui, ROW_HEIGHT, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
    ui.painter().rect_filled(rect, 2.0, Palette::of(ui).lane);
    write(ui, rect.shrink2(vec2(4.0, 0.0)), text, theme::small(), Palette::of(ui).weak);
}

fn field(ui: &mut Ui, session: &Session, row: &Row) -> Response {
    let (rect, response) = full_row(ui, ROW_HEIGHT, Sense::click());
    let palette = Palette::of(ui);
    let [left, right] = row.values.each_ref().map(|value| value.as_deref().unwrap_or("–"));
    let note = if row.standing == Standing::NotCompared { " (not compared)" } else { "" };
    let text = match row.action {
        Action::More => row.name.clone(),
        _ => format!("{}: {left} | {right}{note}", row.path),
    };
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &text));
    if session.pins.iter().any(|pin| pin.path.as_ref() == Some(&row.path)) {
        ui.painter().rect_filled(rect, 2.0, palette.selection);
    } else if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 2.0, palette.line);
    }
    let ink = match row.standing {
        Standing::Equal => palette.text,
        Standing::Differs => palette.red,
        Standing::NotCompared => palette.weak.lerp_to_gamma(palette.faint, 0.35),
    };
    let [name, values @ ..] = cells(rect);
    let indent = name.left() + 11.0 * row.depth as f32;
    let at = pos2(indent + 4.0, rect.center().y);
    let glyph = match (row.action, row.standing) {
        (Action::Close, _) => Some(Glyph::filled(Form::Down, ink)),
        (Action::Open, _) => Some(Glyph::filled(Form::Right, ink)),
        (Action::Picture, _) => Some(Glyph::filled(Form::Square, ink)),
        (_, Standing::Differs) => Some(Glyph::hollow(Form::Cross, ink)),
        _ => None,
    };
    glyph.into_iter().for_each(|glyph| glyph.paint(ui.painter(), at, 3.5));
    let name = name.with_min_x(indent + 12.0);
    write(ui, name, &end_of(ui, &row.name, name.width()), theme::digits(), ink);
    for (cell, value) in values.into_iter().zip([left, right]) {
        write(ui, cell, value, theme::digits(), ink);
    }
    response.on_hover_text(text)
}
