//! The kinds of the game's events: their marks, their legend, and the choice of which show.

use egui::{Color32, Ui};
use retick::scene::Look;

use super::glyph::{Form, Glyph};
use super::theme::{DARK, Palette};
use crate::canvas::color32;
use crate::model::session::Session;

/// The game's own mark, or else one in a shape that no game can choose.
pub(super) fn glyph(session: &Session, kind: usize, palette: &Palette) -> Glyph {
    let Some(style) = session.event_style(kind) else {
        let forms = [Form::Diamond, Form::Up, Form::Down, Form::Right, Form::Left];
        let Palette { text, green, pink, yellow, sky, violet, .. } = *palette;
        let (colors, number) =
            ([text, green, pink, yellow, sky, violet], session.event_number(kind));
        return Glyph::filled(forms[number % forms.len()], colors[number % colors.len()]);
    };
    // A scene's colours are chosen against a dark ground.
    let shade = if palette.panel == DARK.panel { 0.0 } else { 0.3 };
    let color = color32(style.color).lerp_to_gamma(Color32::BLACK, shade);
    match style.look {
        Look::Disc => Glyph::filled(Form::Disc, color),
        Look::Square => Glyph::filled(Form::Square, color),
        Look::Ring => Glyph::hollow(Form::Disc, color),
    }
}

/// The kinds that are shown, as far as there is room.
pub(super) fn legend(ui: &mut Ui, session: &Session) {
    for kind in session.shown_kinds() {
        glyph(session, kind, Palette::of(ui)).explain(ui, &session.event_name(kind));
    }
    if !session.survey.bookmarks.items().is_empty() {
        Glyph::bookmark(Palette::of(ui)).explain(ui, "bookmark");
    }
}

/// A row with a check box for each kind.
pub(super) fn choices(ui: &mut Ui, session: &mut Session) {
    for kind in 0..session.survey.events.len() {
        let count = session.survey.events[kind].1.items().len();
        let text = format!("{} ({count})", session.event_name(kind));
        ui.horizontal(|ui| {
            glyph(session, kind, Palette::of(ui)).show(ui);
            if ui.checkbox(&mut session.shows_events(kind), text).changed() {
                session.toggle_events(kind);
            }
        });
    }
}
