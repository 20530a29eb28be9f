//! The panel on the right, which says in words and figures what the rest shows.

mod desync;
mod input;
mod jump;
mod problems;
pub(super) mod shot;
pub(super) mod state;

use egui::Ui;

use crate::model::problems::Kind;
use crate::model::session::{Inspector, Session};

/// On a phone it `is_alone`, with no worlds and no sentence beside it.
pub(super) fn show(ui: &mut Ui, session: &mut Session, is_alone: bool) {
    ui.horizontal(|ui| {
        // The gravest kind comes first.
        let finding = session.survey.problems.counts.keys().copied().find(|it| it.is_finding());
        if finding.is_some() || session.inspector == Inspector::Desync {
            let title = finding.unwrap_or(Kind::Desync).title();
            ui.selectable_value(&mut session.inspector, Inspector::Desync, title);
        }
        for (inspector, name) in [
            (Inspector::Problems, "Problems"),
            (Inspector::State, "State"),
            (Inspector::Shot, "Shot"),
            (Inspector::Input, "Input"),
        ] {
            ui.selectable_value(&mut session.inspector, inspector, name);
        }
    });
    ui.separator();
    match session.inspector {
        Inspector::Problems => problems::show(ui, session),
        Inspector::Desync => desync::show(ui, session, is_alone),
        Inspector::State => state::show(ui, session),
        Inspector::Shot => shot::show(ui, session),
        Inspector::Input => input::show(ui, session),
    }
    ui.take_available_space();
}
