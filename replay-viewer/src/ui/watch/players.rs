//! The players: their names in the world, and the menu of whom to follow.

use std::collections::BTreeMap;

use egui::Ui;
use retick::internal::scene::Sprite;
use retick::schema::Flat;
use retick::{Entity, PlayerId, Tick};

use crate::model::session::Session;
use crate::model::stage::Framing;
use crate::model::survey::{Lane, Sign};
use crate::ui::thumb::{button, item, menu};

/// How many things the Follow menu offers. A click follows any other.
const MAX_FOLLOWED: usize = 256;

/// The player whose body it is.
pub(super) fn of(sprite: &Sprite) -> Option<PlayerId> {
    match sprite.entity {
        Some(Entity::Player(player)) => Some(player),
        _ => None,
    }
}

/// What there is to draw of `state`, with the players under their names.
pub(super) fn sprites(session: &Session, state: &Flat) -> Vec<Sprite> {
    let mut sprites = session.reader.sprites(state);
    for sprite in &mut sprites {
        if let Some(name) = of(sprite).and_then(|player| session.survey.names.short(player)) {
            sprite.label = Some(name);
        }
    }
    sprites
}

pub(super) fn follow_menu(ui: &mut Ui, session: &mut Session, sprites: &[Sprite]) {
    let followed = session.entity.filter(|_| session.framing.is_following);
    menu(ui, button("Follow").selected(followed.is_some()), "Whom to follow", |ui| {
        if item(ui, followed.is_none(), "nobody") {
            (session.entity, session.framing) = (None, Framing::default());
        }
        for (entity, name) in choices(session, sprites) {
            if item(ui, followed == Some(entity), &name) {
                session.follow(entity);
            }
        }
    });
}

/// The players who are there or yet to join. Where no entity is a player, anything may be followed.
fn choices(session: &mut Session, sprites: &[Sprite]) -> Vec<(Entity, String)> {
    let (now, second) = (session.playhead.tick(), session.header().tick_rate);
    let joins = |lane: &Lane| {
        let mut signs = lane.signs.within(f64::from(now.0)..f64::MAX).iter();
        signs.find(|(_, sign)| *sign == Sign::Join).map(|(tick, _)| *tick)
    };
    let lanes = session.survey.lanes.iter();
    let coming: Vec<(PlayerId, Tick)> =
        lanes.filter_map(|(peer, lane)| Some((peer.player()?, joins(lane)?))).collect();

    let mut players = bodies(session, sprites);
    if players.is_empty() {
        // A match starts before anyone has joined, so only a later state tells whether they have bodies.
        let first = coming.iter().map(|&(_, tick)| tick).min().unwrap_or(now);
        let later = f64::from((first + second).min(*session.playhead.ticks.end()).0);
        let narrator = session.reader.replay.timelines()[0].peer();
        if let Some(state) = session.reader.read(narrator, |track| track.world(later)) {
            players = bodies(session, &self::sprites(session, &state));
        }
    }
    if players.is_empty() {
        let things = sprites.iter().filter_map(|it| Some((it.entity?, session.reader.name_of(it))));
        return things.take(MAX_FOLLOWED).collect();
    }
    for (player, _) in coming {
        players.entry(player).or_insert_with(|| session.survey.names.called(player));
    }
    players.into_iter().take(MAX_FOLLOWED).map(|(player, name)| (player.into(), name)).collect()
}

/// The players among `sprites`, by their labels unless those are only their numbers.
fn bodies(session: &Session, sprites: &[Sprite]) -> BTreeMap<PlayerId, String> {
    let named = |sprite: &Sprite| {
        let player = of(sprite)?;
        let label = sprite.label.clone().filter(|label| *label != player.to_string());
        Some((player, label.unwrap_or_else(|| session.survey.names.called(player))))
    };
    sprites.iter().filter_map(named).collect()
}
