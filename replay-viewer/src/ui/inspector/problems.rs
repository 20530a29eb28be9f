//! The problems in groups, worst first, with the normal corrections folded away.

use egui::text::LayoutJob;
use egui::{
    Align2, CollapsingHeader, FontId, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2,
};
use retick::replay::Peer;

use crate::model::problems::{Group, Handle, Kind, Problem};
use crate::model::session::Session;
use crate::ui::glyph::Glyph;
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
    let (mut chosen, is_one_kind) = (None, problems.filter().kind.is_some());
    let mut list = |ui: &mut Ui, listed: &[Handle]| {
        for problem in listed {
            let is_selected = session.problem.as_ref().is_some_and(|it| it.is(problem));
            if row(ui, problem, is_selected).clicked() {
                chosen = Some(problem.clone());
            }
        }
    };
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        problems.groups().iter().for_each(|it| group(ui, it, is_one_kind, &mut list));
    });
    chosen.into_iter().for_each(|problem| session.select(problem));
}

/// A heading, the few worst, and the rest under a heading of their own. What prediction is bound
/// to have is folded away, unless its kind `is_asked_for`.
fn group(ui: &mut Ui, group: &Group, is_asked_for: bool, list: &mut dyn FnMut(&mut Ui, &[Handle])) {
    let Group { kind, is_normal, count, worst } = group;
    let name = format!("{}{}", kind.title(), if *is_normal { ", normal" } else { "" });
    let (few, rest) = worst.split_at(worst.len().min(FEW));
    // The counts grow while the match is read, so they cannot be a part of the ids.
    let header = |text: String, level: u8, is_open: bool| {
        CollapsingHeader::new(text).id_salt((&name, is_asked_for, level)).default_open(is_open)
    };
    let heading = header(format!("{name}: {count}"), 0, is_asked_for || !is_normal);
    let shown = heading.show_unindented(ui, |ui| {
        list(ui, few);
        if rest.is_empty() {
            return;
        }
        header(format!("{} more", count - few.len()), 1, is_asked_for).show_unindented(ui, |ui| {
            list(ui, rest);
            if let lesser @ 1.. = count - worst.len() {
                ui.weak(format!("And {lesser} lesser ones. N and the timeline reach them."));
            }
        });
    });
    let heading = shown.header_response.on_hover_text(kind.meaning());
    let beside = heading.rect.right_center() + vec2(4.0, 0.0);
    Glyph::problem(*kind, Palette::of(ui)).paint(ui.painter(), beside, 4.5);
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
