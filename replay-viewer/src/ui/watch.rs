//! A match as a player wants to see it: one large world, and a scrub bar.

use std::collections::BTreeSet;

use egui::{
    Align, Align2, CentralPanel, Color32, FontId, Frame, Label, Layout, Margin, Panel, Rect,
    RichText, Ui, UiBuilder, vec2,
};
use retick::Entity;
use retick::internal::scene::Sprite;

use super::files::Files;
use super::panes::menu;
use super::theme::{DARK, Palette};
use super::{NARROW, timeline, transport, world};
use crate::camera::place_of;
use crate::canvas::Canvas;
use crate::model::session::Session;
use crate::model::stage::Framing;
use crate::model::survey::Line;

/// Following a player shows this share of the scene's width on either side of them.
const FOLLOW_SHARE: f64 = 0.14;
/// How many things the Follow menu offers. A click follows any other.
const MAX_FOLLOWED: usize = 256;
/// An event stays in the feed for so long, and the feed has so many lines.
const FEED: (f64, usize) = (4.0, 5);
/// The same for the chat.
const CHAT: (f64, usize) = (10.0, 5);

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
        controls(ui, session, files, &sprites);
    });
    CentralPanel::no_frame().show(ui, |ui| {
        let Some(scene) = session.reader.scene() else {
            let text =
                "This game declares no scene, and none can be guessed. Debug shows its fields.";
            let rect = ui.max_rect();
            ui.centered_and_justified(|ui| ui.weak(if session.is_guessing() { "" } else { text }));
            return chat(ui, rect, session);
        };
        let followed = sprites.iter().find(|s| s.entity.is_some() && s.entity == session.entity);
        let followed = followed.map(|sprite| (place_of(sprite), sprite.radius));
        let lens = session.framing.aim((&scene, session.view), followed, FOLLOW_SHARE);
        let rect = ui.max_rect();
        let canvas = world::stage(ui, rect.with_min_y(rect.top() + 40.0), lens);
        canvas.crowd(&sprites, session.entity);
        let readouts = state.as_ref().map_or(Vec::new(), |state| session.reader.readouts(state));
        score(ui, rect.with_max_y(rect.top() + 40.0), &readouts);
        if session.guess.is_some() {
            let at = rect.left_bottom() + vec2(10.0, -8.0);
            world::tag(&canvas, at, Align2::LEFT_BOTTOM, "a guessed scene".to_owned(), DARK.weak);
        }
        feed(&canvas, session);
        chat(ui, rect, session);

        let response = world::steer(ui, &canvas, lens, session);
        let clicked = response.interact_pointer_pos().filter(|_| response.clicked());
        if let Some(entity) = clicked.and_then(|at| world::pick(&canvas, &sprites, at)?.entity) {
            session.follow(entity);
        }
    });
}

/// One row, or on a phone two without the legend.
fn controls(ui: &mut Ui, session: &mut Session, files: &mut Files, sprites: &[Sprite]) {
    let is_narrow = ui.available_width() < NARROW;
    if is_narrow {
        ui.horizontal(|ui| transport::buttons(ui, session));
    }
    ui.horizontal_wrapped(|ui| {
        if !is_narrow {
            transport::buttons(ui, session);
            ui.separator();
        }
        follow_menu(ui, session, sprites);
        world::views(ui, session);
        transport::looping(ui, session, files);
        if is_narrow {
            return transport::events_menu(ui, session);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            transport::events_menu(ui, session);
            let row = Layout::left_to_right(Align::Center);
            ui.with_layout(row, |ui| timeline::event_legend(ui, session));
        });
    });
}

fn follow_menu(ui: &mut Ui, session: &mut Session, sprites: &[Sprite]) {
    // Where no entity is a player, anything may be followed.
    let is_player = |sprite: &&Sprite| matches!(sprite.entity, Some(Entity::Player(_)));
    let has_players = sprites.iter().any(|sprite| is_player(&sprite));
    let name = |sprite: &Option<&Sprite>| {
        let Some(sprite) = sprite else { return "nobody".to_owned() };
        let (entity, label) = (session.reader.name_of(sprite), sprite.label.as_ref());
        label.filter(|label| has_players && !entity.ends_with(*label)).cloned().unwrap_or(entity)
    };
    let followed = session.entity.filter(|_| session.framing.is_following);
    let current = sprites.iter().find(|s| s.entity.is_some() && s.entity == followed);
    let offered = sprites.iter().filter(|s| is_player(s) || !has_players).take(MAX_FOLLOWED);
    let choices = [None].into_iter().chain(offered.map(Some));
    ui.weak("Follow");
    let Some(chosen) = menu(ui, "Whom to follow", 100.0, current, choices, name) else { return };
    match chosen.and_then(|sprite| sprite.entity) {
        Some(entity) => session.follow(entity),
        None => (session.entity, session.framing) = (None, Framing::default()),
    }
}

fn score(ui: &Ui, rect: Rect, readouts: &[String]) {
    let text = format!("{:.200}", readouts.join("     "));
    let width =
        ui.painter().layout_no_wrap(text.clone(), FontId::proportional(22.0), DARK.text).size().x;
    let size = (22.0 * (rect.width() - 16.0) / width.max(1.0)).clamp(10.0, 22.0).floor();
    ui.painter().rect_filled(rect, 0.0, DARK.bar);
    let font = FontId::proportional(size);
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, text, font, DARK.text);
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

/// The latest lines of chat, newest at the bottom.
fn chat(ui: &mut Ui, rect: Rect, session: &Session) {
    let (now, (seconds, lines)) = (session.playhead.moment() + 0.5, CHAT);
    let recent = session.survey.chat.within(now - seconds * session.playhead.tick_rate..now);
    let corner =
        rect.shrink2(vec2(12.0, 34.0)).with_max_x(rect.left() + rect.width().min(520.0) - 12.0);
    let mut ui =
        ui.new_child(UiBuilder::new().max_rect(corner).layout(Layout::bottom_up(Align::Min)));
    for (_, Line(sender, text)) in recent.iter().rev().take(lines) {
        let name =
            |player| session.survey.names.short(player).unwrap_or(format!("player {player}"));
        let line = RichText::new(format!("{}: {text}", sender.map_or("server".to_owned(), name)));
        let line =
            line.size(14.0).color(DARK.text).background_color(Color32::from_black_alpha(190));
        ui.add(Label::new(line).wrap().selectable(false));
    }
}
