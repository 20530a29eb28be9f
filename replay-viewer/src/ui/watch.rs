//! A match as a player wants to see it: one large world, and a scrub bar.

use std::collections::BTreeSet;

use egui::{
    Align, Align2, CentralPanel, ComboBox, FontId, Frame, Layout, Margin, Panel, Rect, Ui, vec2,
};
use retick::Entity;
use retick::scene::{Scene, Sprite};
use retick::schema::{Value, printable};

use super::files::Files;
use super::theme::{DARK, Palette};
use super::{timeline, transport, world};
use crate::Canvas;
use crate::model::session::Session;
use crate::model::stage::Framing;

/// Following a player shows this share of the scene's width on either side of them.
const FOLLOW_SHARE: f64 = 0.14;
/// An event stays in the feed for so long, and the feed has so many lines.
const FEED: (f64, usize) = (4.0, 5);

pub(super) fn show(ui: &mut Ui, session: &mut Session, files: &mut Files) {
    let (replay, moment) = (session.reader.replay.clone(), session.playhead.moment());
    let state = session.reader.read(replay.timelines()[0].peer(), |track| track.world(moment));
    let mut sprites = state.as_ref().map_or(Vec::new(), |state| session.reader.sprites(state));
    for sprite in &mut sprites {
        if let Some(Entity::Player(player)) = sprite.entity {
            sprite.label = session.survey.names.short(player).or(sprite.label.take());
        }
    }

    let frame = Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(10, 8));
    Panel::bottom("scrub bar").frame(frame).resizable(false).show(ui, |ui| {
        timeline::scrub_bar(ui, session);
        ui.horizontal(|ui| {
            transport::buttons(ui, session);
            ui.separator();
            follow_menu(ui, session, &sprites);
            transport::looping(ui, session, files);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                transport::events_menu(ui, session);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    timeline::event_legend(ui, session)
                });
            });
        });
    });
    CentralPanel::no_frame().show(ui, |ui| {
        let Some(scene) = &replay.header().scene else {
            ui.centered_and_justified(|ui| {
                ui.weak("This game declares no scene, so there is nothing to watch.")
            });
            return;
        };
        let followed = sprites.iter().find(|s| s.entity.is_some() && s.entity == session.entity);
        let camera =
            session.framing.aim(scene, followed.map(|s| (s.center, s.radius)), FOLLOW_SHARE);
        let rect = ui.max_rect();
        let canvas = world::stage(ui, rect.with_min_y(rect.top() + 40.0), scene, camera);
        canvas.crowd(&sprites, session.entity);
        let state = state.as_ref().map_or(Value::Unit, |state| replay.header().state.value(state));
        score(ui, rect.with_max_y(rect.top() + 40.0), scene, &state);
        feed(&canvas, session);

        let response = world::steer(ui, &canvas, camera, &mut session.framing);
        let clicked = response.interact_pointer_pos().filter(|_| response.clicked());
        if let Some(entity) = clicked.and_then(|at| world::pick(&canvas, &sprites, at)) {
            session.follow(entity);
        }
    });
}

fn follow_menu(ui: &mut Ui, session: &mut Session, sprites: &[Sprite]) {
    let schema = session.header().state.clone();
    let name = |sprite: &Sprite| {
        let (entity, label) = (schema.entity_name(sprite.entity?), sprite.label.as_ref());
        Some(label.filter(|label| !entity.ends_with(*label)).cloned().unwrap_or(entity))
    };
    let followed = session.entity.filter(|_| session.framing.is_following);
    let current =
        sprites.iter().find(|s| s.entity.is_some() && s.entity == followed).and_then(name);
    let label = ui.weak("Follow");
    let menu = ComboBox::from_id_salt("follow").height(420.0);
    let menu = menu.selected_text(current.unwrap_or("nobody".to_owned())).show_ui(ui, |ui| {
        if ui.selectable_label(followed.is_none(), "nobody").clicked() {
            (session.entity, session.framing) = (None, Framing::default());
        }
        for sprite in sprites {
            if let (Some(entity @ Entity::Player(_)), Some(name)) = (sprite.entity, name(sprite))
                && ui.selectable_label(followed == Some(entity), name).clicked()
            {
                session.follow(entity);
            }
        }
    });
    menu.response.labelled_by(label.id);
}

fn score(ui: &Ui, rect: Rect, scene: &Scene, state: &Value) {
    let parts = scene.readouts(state).map(|(label, value)| format!("{} {value}", printable(label)));
    let text = format!("{:.200}", parts.collect::<Vec<_>>().join("     "));
    ui.painter().rect_filled(rect, 0.0, DARK.bar);
    ui.painter().text(
        rect.center(),
        Align2::CENTER_CENTER,
        text,
        FontId::proportional(22.0),
        DARK.text,
    );
}

/// The latest events, newest first.
fn feed(canvas: &Canvas, session: &mut Session) {
    if session.has_leapt() {
        return;
    }
    let (now, (seconds, lines)) = (session.playhead.moment() + 0.5, FEED);
    let since = now - seconds * session.playhead.tick_rate;
    let mut recent = BTreeSet::new();
    for (kind, (_, events)) in session.survey.events.iter().enumerate() {
        if session.shows_events(kind) {
            let latest = events.within(since..now).iter().rev().take(lines);
            recent.extend(latest.map(|&(tick, _)| (tick, kind)));
        }
    }
    let told = recent.into_iter().rev().flat_map(|(tick, kind)| session.tell(kind, tick));
    for (row, text) in told.take(lines).enumerate() {
        let at = canvas.painter().clip_rect().right_top() + vec2(-14.0, 10.0 + 23.0 * row as f32);
        world::plate(canvas, at, Align2::RIGHT_TOP, text, FontId::proportional(14.0), DARK.text);
    }
}
