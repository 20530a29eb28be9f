//! Which fields began to differ when, and how that spread: a row for each group of them.

use egui::{Pos2, Rect, Stroke, pos2, vec2};
use retick::internal::analysis::{Course, Onset};
use retick::schema::Path;

use super::sheet::{Hit, Sheet};
use crate::model::session::Session;
use crate::ui::glyph::{Form, Glyph};
use crate::ui::theme;
use crate::words;

pub(super) const ROW_HEIGHT: f32 = 13.0;
const MAX_ROWS: usize = 6;

struct SpreadRow<'a> {
    fields: &'a Path,
    /// How many of that group differed when it began.
    count: usize,
    onset: &'a Onset,
}

/// In the order of their beginnings. With a desync selected, from that one on.
fn rows(session: &Session) -> Vec<SpreadRow<'_>> {
    let selected = session.problem.as_ref().and_then(|problem| problem.desync.as_ref());
    let onsets = session.survey.report.iter().flat_map(|report| &report.desyncs);
    let mut rows = Vec::<SpreadRow<'_>>::new();
    for onset in onsets.filter(|onset| selected.is_none_or(|own| onset.until >= own.tick)) {
        // The field that was written comes before those that it spread to in the same step.
        let mut groups: Vec<_> = onset.desync.summary.by_field.iter().collect();
        let last_name =
            |path: &Path| path.to_string().rsplit(['.', ']']).take(2).collect::<String>();
        groups.sort_by_key(|group| {
            onset.desync.path().map(last_name) != Some(last_name(&group.path))
        });
        for group in groups {
            if rows.iter().all(|row| *row.fields != group.path) {
                rows.push(SpreadRow { fields: &group.path, count: group.fields, onset });
            }
        }
    }
    rows
}

pub(super) fn count(session: &Session) -> usize {
    rows(session).len().min(MAX_ROWS)
}

pub(super) fn show(sheet: &mut Sheet, session: &Session, rect: Rect) {
    let (rows, red, orange) = (rows(session), sheet.palette.red, sheet.palette.orange);
    let color_of = |onset: &Onset| if onset.desync.is_proven() { red } else { orange };
    let row_at = |position: usize| {
        let top = rect.top() + position as f32 * ROW_HEIGHT;
        rect.with_min_y(top).with_max_y(top + ROW_HEIGHT)
    };
    if let Some(first) = rows.first() {
        sheet.name(row_at(0), "fields that differ", color_of(first.onset));
    }
    if let more @ 1.. = rows.len().saturating_sub(MAX_ROWS) {
        sheet.name(row_at(MAX_ROWS - 1), &format!("and {more} more"), sheet.palette.weak);
    }
    for (position, SpreadRow { fields, count, onset }) in rows.iter().take(MAX_ROWS).enumerate() {
        let (row, tick, color) = (row_at(position), onset.desync.tick, color_of(onset));
        let (from, until) = (f64::from(tick.0), f64::from(onset.until.0));
        let bar = sheet.cells([from, until], row.shrink2(vec2(0.0, 2.0)));
        let is_steady = onset.times == 1;
        let fill = color.gamma_multiply(if is_steady { 0.3 } else { 0.12 });
        sheet.painter.rect_filled(bar, 2.0, fill);
        let start = pos2(sheet.x(from), row.center().y);
        if let Some(root) =
            rows.iter().position(|other| Some(other.onset.desync.tick) == onset.follows)
        {
            let x = sheet.x(rows[root].onset.desync.tick.0.into());
            let way = vec![pos2(x, row_at(root).center().y), pos2(x, start.y), start];
            sheet.painter.line(way, Stroke::new(1.0, color.gamma_multiply(0.7)));
        }
        let course = match onset.course {
            Course::Healed => format!(", healed after tick {}", onset.until),
            _ if !is_steady => format!(", {} times", onset.times),
            _ => String::new(),
        };
        let many = if *count > 1 { format!(" ×{count}") } else { String::new() };
        let text = format!("{fields}{many} from tick {tick}{course}");
        label(sheet, start, text);
        let form = if onset.follows.is_some() { Form::Disc } else { Form::Cross };
        Glyph::filled(form, color).paint(&sheet.painter, start, 3.5);
        sheet.offer(bar.expand2(vec2(4.0, 0.0)), || {
            let fields = words::counted(onset.desync.field_count, "field");
            (Hit::Tick(tick), format!("{onset}\n{fields} began to differ then. Click to go there."))
        });
    }
}

/// After the row's beginning, or before it if only that has room. One whose beginning is out of
/// view still says what it is.
fn label(sheet: &Sheet, start: Pos2, text: String) {
    let (room, ink) = (sheet.area.x_range().shrink(4.0), sheet.palette.text);
    let (before, after) = (room.clamp(start.x - 8.0), room.clamp(start.x + 8.0));
    let width = (before - room.min).max(room.max - after);
    let galley = sheet.painter.layout_job(theme::line(text, theme::small(), ink, width));
    let x = if after + galley.size().x <= room.max { after } else { before - galley.size().x };
    sheet.painter.galley(pos2(x, start.y - galley.size().y / 2.0), galley, ink);
}
