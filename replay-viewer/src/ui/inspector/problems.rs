//! The problems in groups, worst first, with the normal corrections folded away.

use egui::text::LayoutJob;
use egui::{Align2, FontId, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};
use retick::replay::Peer;

use crate::model::problems::{Fold, Group, Handle, Kind, Problem};
use crate::model::session::Session;
use crate::ui::glyph::{Form, Glyph};
use crate::ui::panes::{full_row, menu};
use crate::ui::theme::{self, Palette};
use crate::words;

const ROW_HEIGHT: f32 = 52.0;
/// How many of a group's worst are listed until all are asked for.
const FEW: usize = 3;

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    filters(ui, session);
    let problems = &session.survey.problems;
    if problems.groups().is_empty() {
        ui.weak(match (session.survey.progress(), problems.counts.is_empty()) {
            (Some(_), _) => "Nothing so far.",
            (None, true) => "These files show no desync, correction or disputed shot.",
            (None, false) => "No problem passes these filters.",
        });
        return;
    }
    let (mut chosen, mut folded) = (None, None);
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for group in problems.groups() {
            let (fold, key) = (problems.fold(group), (group.kind, group.is_normal));
            if header(ui, group, fold).clicked() {
                folded = Some((key, if fold == Fold::Closed { Fold::Few } else { Fold::Closed }));
            }
            let listed = match fold {
                Fold::Closed => continue,
                Fold::Few => &group.worst[..group.worst.len().min(FEW)],
                Fold::All => &group.worst,
            };
            for problem in listed {
                let is_selected = session.problem.as_ref().is_some_and(|p| Handle::is(p, problem));
                if row(ui, problem, is_selected).clicked() {
                    chosen = Some(problem.clone());
                }
            }
            match (group.count - listed.len(), fold) {
                (0, _) => {}
                (more, Fold::All) => {
                    _ = ui.weak(format!("And {more} lesser ones. N and the timeline reach them."))
                }
                (more, _) if ui.small_button(format!("{more} more")).clicked() => {
                    folded = Some((key, Fold::All))
                }
                _ => {}
            }
        }
    });
    session.survey.problems.folds.extend(folded);
    chosen.into_iter().for_each(|problem| session.select(problem));
}

fn header(ui: &mut Ui, group: &Group, fold: Fold) -> Response {
    let (rect, response) = full_row(ui, 20.0, Sense::click());
    let (palette, painter) = (Palette::of(ui), ui.painter());
    let text = format!("{}{}", group.kind.title(), if group.is_normal { ", normal" } else { "" });
    response.widget_info(|| {
        WidgetInfo::labeled(Role::Button, true, format!("{text}: {}", group.count))
    });
    if response.hovered() || response.has_focus() {
        painter.rect_filled(rect, 4.0, palette.line);
    }
    let (ink, at) = (if group.is_normal { palette.weak } else { palette.text }, rect.left_center());
    let form = if fold == Fold::Closed { Form::Right } else { Form::Down };
    Glyph::filled(form, palette.weak).paint(painter, at + vec2(7.0, 0.0), 3.5);
    Glyph::problem(group.kind, palette).paint(painter, at + vec2(22.0, 0.0), 4.5);
    painter.text(at + vec2(33.0, 0.0), Align2::LEFT_CENTER, text, FontId::proportional(13.0), ink);
    let right = rect.right_center() - vec2(8.0, 0.0);
    painter.text(right, Align2::RIGHT_CENTER, group.count, theme::digits(), ink);
    response.on_hover_text(group.kind.meaning())
}

fn filters(ui: &mut Ui, session: &mut Session) {
    let (survey, mut filter) = (&session.survey, session.survey.problems.filter());
    ui.horizontal(|ui| {
        let peers = [None].into_iter().chain(survey.lanes.keys().copied().map(Some));
        let text = |it: &Option<Peer>| it.map_or("All peers".to_owned(), |peer| peer.to_string());
        let peer = menu(ui, "Filter by peer", 80.0, filter.peer, peers, text);

        let counts = &survey.problems.counts;
        let kinds = [None].into_iter().chain(counts.keys().copied().map(Some));
        let counted =
            |kind: Kind| format!("{} ({})", kind.title(), counts.get(&kind).unwrap_or(&0));
        let text = |it: &Option<Kind>| it.map_or("All causes".to_owned(), counted);
        let kind = menu(ui, "Filter by cause", 100.0, filter.kind, kinds, text);
        (filter.peer, filter.kind) = (peer.unwrap_or(filter.peer), kind.unwrap_or(filter.kind));
    });
    let count = |is_counted: fn(&&Group) -> bool| -> usize {
        survey.problems.groups().iter().filter(is_counted).map(|group| group.count).sum()
    };
    let (normal, disputes) =
        (count(|g| g.is_normal), count(|g| matches!(g.kind, Kind::Dispute(_))));
    let others = count(|_| true) - normal - disputes;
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
    let (rect, response) = full_row(ui, ROW_HEIGHT, Sense::click());
    if !ui.is_rect_visible(rect) {
        return response;
    }
    let (palette, painter, sentence) = (Palette::of(ui), ui.painter(), problem.sentence());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &sentence));
    let fill = match (is_selected, response.hovered() || response.has_focus()) {
        (true, _) => palette.selection,
        (false, true) => palette.line,
        (false, false) => palette.lane,
    };
    painter.rect_filled(rect, 4.0, fill);
    Glyph::problem(problem.kind, palette).paint(painter, rect.min + vec2(13.0, 12.0), 5.0);
    let (at, font) = (rect.min + vec2(25.0, 12.0), FontId::proportional(13.0));
    painter.text(at, Align2::LEFT_CENTER, problem.title(), font, palette.text);
    let size = (problem.size >= 0.005).then(|| format!("off by {:.2} · ", problem.size));
    let at = rect.right_top() + vec2(-8.0, 12.0);
    let text = format!("{}tick {}", size.unwrap_or_default(), problem.tick);
    painter.text(at, Align2::RIGHT_CENTER, text, theme::small(), palette.weak);

    // The title has said who and when.
    let opening = match problem.kind {
        kind if kind.is_finding() => format!("{} on tick {}: ", kind.title(), problem.tick),
        _ => format!("{} mispredicted tick {}: ", problem.peer, problem.tick),
    };
    let rest = sentence.strip_prefix(&opening).unwrap_or(&sentence).to_owned();
    let mut job = LayoutJob::simple(rest, theme::small(), palette.weak, rect.width() - 33.0);
    job.wrap.max_rows = 2;
    painter.galley(rect.min + vec2(25.0, 22.0), painter.layout_job(job), palette.weak);
    response.on_hover_text(sentence)
}
