//! A match as a player wants to see it: one large world, a scrub bar, and a list of events.
//!
//! Its controls have a thumb's size on every screen, since a tablet is as large as a laptop.

mod bar;
mod controls;
mod list;
mod overlay;
mod players;

use egui::{Align2, CentralPanel, Frame, Id, Margin, Panel, Pos2, Ui, vec2};
use retick::Entity;
use retick::internal::scene::Sprite;

use super::files::Files;
use super::theme::{DARK, Palette};
use super::thumb::{self, THUMB};
use super::{NARROW, SHORT, world};
use crate::camera::place_of;
use crate::canvas::Canvas;
use crate::model::session::Session;

/// Following a player shows this share of the scene's width on either side of them.
const FOLLOW_SHARE: f64 = 0.14;
const LIST_WIDTH: f32 = 300.0;

pub(super) fn show(ui: &mut Ui, session: &mut Session, files: &mut Files) {
    let (size, moment) = (ui.max_rect().size(), session.playhead.moment());
    let narrator = session.reader.replay.timelines()[0].peer();
    let state = session.reader.read(narrator, |track| track.world(moment));
    let sprites = state.as_ref().map_or(Vec::new(), |state| players::sprites(session, state));

    let list_id = Id::unique("is the list of events open");
    let mut is_listing = ui.data(|data| data.get_temp::<bool>(list_id)).unwrap_or(false);
    let frame = Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(10, 4));
    Panel::bottom("scrub bar").frame(frame).resizable(false).show(ui, |ui| {
        thumb::enlarge(ui);
        bar::show(ui, session);
        controls::show(ui, session, files, &sprites, &mut is_listing);
    });
    ui.data_mut(|data| _ = data.insert_temp(list_id, is_listing));
    if is_listing {
        let panel = match size.x < NARROW {
            true => Panel::bottom("events below").exact_size(ui.available_height().max(0.0) / 2.0),
            false => Panel::right("events beside").exact_size(LIST_WIDTH),
        };
        panel.frame(frame).resizable(false).show(ui, |ui| list::show(ui, session));
    } else {
        list::forget(ui);
    }

    CentralPanel::no_frame().show(ui, |ui| {
        let rect = ui.max_rect();
        let Some(scene) = session.reader.scene() else {
            let text =
                "This game declares no scene, and none can be guessed. Debug shows its fields.";
            ui.centered_and_justified(|ui| ui.weak(if session.is_guessing() { "" } else { text }));
            overlay::feed(ui, rect, session);
            return overlay::chat(ui, rect, session);
        };
        let followed = sprites.iter().find(|s| s.entity.is_some() && s.entity == session.entity);
        let followed = followed.map(|sprite| (place_of(sprite), sprite.radius));
        let lens = session.framing.aim((&scene, session.view), followed, FOLLOW_SHARE);
        let top = rect.top() + if size.y < SHORT { 24.0 } else { 40.0 };
        let canvas = world::stage(ui, rect.with_min_y(top), lens);
        canvas.crowd(&sprites, session.entity);
        let readouts = state.as_ref().map_or(Vec::new(), |state| session.reader.readouts(state));
        overlay::score(ui, rect.with_max_y(top), &readouts);
        if session.guess.is_some() {
            let at = rect.left_bottom() + vec2(10.0, -8.0);
            world::tag(&canvas, at, Align2::LEFT_BOTTOM, "a guessed scene".to_owned(), DARK.weak);
        }
        overlay::feed(ui, rect.with_min_y(top), session);
        overlay::chat(ui, rect, session);

        let response = world::steer(ui, &canvas, lens, session);
        let clicked = response.interact_pointer_pos().filter(|_| response.clicked());
        if let Some(entity) = clicked.and_then(|at| tapped(&canvas, &sprites, at)) {
            session.follow(entity);
        }
    });
}

/// The nearest player under a thumb at `pointer`, however small they are drawn, or else what is there.
fn tapped(canvas: &Canvas, sprites: &[Sprite], pointer: Pos2) -> Option<Entity> {
    let gap = |sprite: &Sprite| canvas.to_screen(place_of(sprite)).distance(pointer);
    let near = sprites.iter().filter(|it| players::of(it).is_some() && gap(it) <= THUMB / 2.0);
    let nearest = near.min_by_key(|sprite| gap(sprite) as i32);
    nearest.or_else(|| world::pick(canvas, sprites, pointer))?.entity
}
