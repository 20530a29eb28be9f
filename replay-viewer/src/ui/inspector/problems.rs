//! The problems, worst first.

use egui::text::LayoutJob;
use egui::{Align2, ComboBox, FontId, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use crate::model::problems::{Handle, Kind, Problem, Problems};
use crate::model::session::Session;
use crate::ui::glyph::Glyph;
use crate::ui::theme::{self, Palette};
use crate::words;

const ROW_HEIGHT: f32 = 52.0;

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    filters(ui, session);
    let (worst, count) = session.survey.problems.worst();
    if worst.is_empty() {
        ui.weak(match (session.survey.progress(), session.survey.problems.counts.is_empty()) {
            (Some(_), _) => "Nothing so far.",
            (None, true) => "These files show no desync, correction or disputed shot.",
            (None, false) => "No problem passes these filters.",
        });
        return;
    }
    let mut chosen = None;
    let mut list = ScrollArea::vertical().auto_shrink(false);
    if let Some(row) = newly_selected(ui, session) {
        list = list.vertical_scroll_offset(
            (row as f32 - 1.0).max(0.0) * (ROW_HEIGHT + ui.spacing().item_spacing.y),
        );
    }
    list.show_rows(ui, ROW_HEIGHT, worst.len() + usize::from(count > worst.len()), |ui, rows| {
        for position in rows {
            let Some(problem) = worst.get(position) else {
                ui.weak(format!(
                    "And {} lesser ones. Filters, N and the timeline reach them.",
                    count - worst.len()
                ));
                continue;
            };
            let is_selected = session.problem.as_ref().is_some_and(|p| Handle::is(p, problem));
            if row(ui, problem, is_selected).clicked() {
                ui.data_mut(|data| data.insert_temp(egui::Id::unique("listed"), problem.id()));
                chosen = Some(problem.clone());
            }
        }
    });
    chosen.into_iter().for_each(|problem| session.select(problem));
}

/// The row of a problem that has just been selected from somewhere else than this list.
fn newly_selected(ui: &Ui, session: &Session) -> Option<usize> {
    let selected = session.problem.as_ref()?;
    let now = selected.id();
    let before = ui.data_mut(|data| {
        std::mem::replace(data.get_temp_mut_or_default(egui::Id::unique("listed")), now)
    });
    let mut listed = session.survey.problems.worst().0.iter();
    listed.position(|problem| Handle::is(problem, selected)).filter(|_| before != now)
}

fn filters(ui: &mut Ui, session: &mut Session) {
    let (survey, mut filter) = (&session.survey, session.survey.problems.filter());
    ui.horizontal(|ui| {
        let peer = filter.peer.map_or("All peers".to_owned(), |peer| peer.to_string());
        let menu = ComboBox::from_id_salt("peer")
            .width(80.0)
            .height(420.0)
            .selected_text(peer)
            .show_ui(ui, |ui| {
                ui.selectable_value(&mut filter.peer, None, "All peers");
                for &peer in survey.lanes.keys() {
                    ui.selectable_value(&mut filter.peer, Some(peer), peer.to_string());
                }
            });
        menu.response.accessible_name("Filter by peer");
        let kind = filter.kind.map_or("All causes", |kind| kind.title());
        let menu =
            ComboBox::from_id_salt("cause").height(420.0).selected_text(kind).show_ui(ui, |ui| {
                ui.selectable_value(&mut filter.kind, None, "All causes");
                for (&kind, count) in &survey.problems.counts {
                    ui.selectable_value(
                        &mut filter.kind,
                        Some(kind),
                        format!("{} ({count})", kind.title()),
                    );
                }
            });
        menu.response.accessible_name("Filter by cause");
    });
    let Problems { normal, disputes, .. } = survey.problems;
    let others = survey.problems.worst().1 - normal - disputes;
    let parts = [(others, "problem"), (normal, "normal correction"), (disputes, "disputed shot")];
    let parts = parts.iter().filter(|(count, _)| *count > 0);
    let count =
        parts.map(|&(count, noun)| words::counted(count, noun)).collect::<Vec<_>>().join(", ");
    ui.add(egui::Label::new(egui::RichText::new(count).weak()).truncate()).on_hover_ui(|ui| {
        for group in survey.report.iter().flat_map(|report| &report.groups) {
            ui.monospace(group.to_string());
        }
    });
    session.survey.problems.set_filter(filter);
}

fn row(ui: &mut Ui, problem: &Problem, is_selected: bool) -> Response {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    let (palette, painter, sentence) = (Palette::of(ui), ui.painter(), problem.sentence());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &sentence));
    let fill = match (is_selected, response.hovered() || response.has_focus()) {
        (true, _) => palette.selection,
        (false, true) => palette.line,
        (false, false) => palette.lane,
    };
    painter.rect_filled(rect, 4.0, fill);
    Glyph::problem(problem.kind, palette).paint(painter, rect.min + vec2(13.0, 12.0), 5.0);
    painter.text(
        rect.min + vec2(25.0, 12.0),
        Align2::LEFT_CENTER,
        problem.title(),
        FontId::proportional(13.0),
        palette.text,
    );
    let size = if problem.size >= 0.005 {
        format!("off by {:.2} · ", problem.size)
    } else {
        String::new()
    };
    let at = rect.right_top() + vec2(-8.0, 12.0);
    painter.text(
        at,
        Align2::RIGHT_CENTER,
        format!("{size}tick {}", problem.tick),
        theme::small(),
        palette.weak,
    );

    // The title has said who and when.
    let opening = match problem.kind {
        Kind::Desync => format!("Desync on tick {}: ", problem.tick),
        _ => format!("{} mispredicted tick {}: ", problem.peer, problem.tick),
    };
    let rest = sentence.strip_prefix(&opening).unwrap_or(&sentence).to_owned();
    let mut job = LayoutJob::simple(rest, theme::small(), palette.weak, rect.width() - 33.0);
    job.wrap.max_rows = 2;
    painter.galley(rect.min + vec2(25.0, 22.0), painter.layout_job(job), palette.weak);
    response.on_hover_text(sentence)
}
