//! The machines' worlds, side by side or overlaid.

use std::collections::HashMap;

use egui::{Align2, Label, Rect, RichText, Ui, vec2};
use retick::replay::Peer;

use super::glyph::Glyph;
use super::panes::{HEADING_HEIGHT, columns, menu, strip};
use super::theme::DARK;
use super::{callout, inspector, world};
use crate::camera::place_of;
use crate::canvas::Lens;
use crate::model::session::{Inspector, MAX_PANES, Pane, Session};
use crate::model::stage::{Framing, GhostKind, World};
use crate::words;

/// Following an entity shows this share of the scene's width on either side of it.
const CLOSE_SHARE: f64 = 0.035;
/// And draws it with at most this radius in points, so that a large window shows more round it.
const CLOSE_RADIUS: f64 = 24.0;
const MAX_OVERLAID: usize = 3000;

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let scene = session.reader.scene();
    if let (Inspector::Shot, Some(scene)) = (session.inspector, &scene) {
        return inspector::shot::witnesses(ui, session, scene);
    }
    toolbar(ui, session, scene.is_some());
    super::guess::bar(ui, session);
    callout::show(ui, session);
    match (session.pane.clone(), scene) {
        (Pane::Grid(choice), _) => super::grid::show(ui, session, choice),
        (Pane::Worlds, Some(scene)) => side_by_side(ui, session, &scene),
        (Pane::Worlds, None) if session.is_guessing() => {}
        _ => inspector::state::show(ui, session),
    }
}

fn side_by_side(ui: &mut Ui, session: &mut Session, scene: &retick::scene::Scene) {
    let worlds = session.worlds();
    let own_first = worlds.iter().filter(|w| w.peer == session.focus).chain(&*worlds);
    let subject =
        session.entity.and_then(|entity| own_first.filter_map(|w| w.sprite(entity)).next());
    let room = ui.available_rect_before_wrap();
    let radii = f64::from(room.height()) / 2.0 / CLOSE_RADIUS;
    let subject = subject.map(|sprite| (place_of(sprite), sprite.radius * radii));
    let lens = session.framing.aim((scene, session.view), subject, CLOSE_SHARE);
    for (position, (world, rect)) in worlds.iter().zip(columns(room, worlds.len())).enumerate() {
        let (top, rest) = rect.split_top_bottom_at_y(rect.top() + HEADING_HEIGHT);
        strip(ui, top, |ui| heading(ui, session, position, world));
        if !session.layers.is_overlaid {
            pane(ui, session, lens, rest, world, &[]);
        }
    }
    if let [first, others @ ..] = &worlds[..]
        && session.layers.is_overlaid
    {
        pane(ui, session, lens, room.with_min_y(room.top() + HEADING_HEIGHT), first, others);
    }
}

fn toolbar(ui: &mut Ui, session: &mut Session, has_scene: bool) {
    ui.horizontal_wrapped(|ui| {
        let shows_worlds = has_scene && session.pane == Pane::Worlds;
        if has_scene && ui.selectable_label(shows_worlds, "Worlds").clicked() {
            session.pane = Pane::Worlds;
        }
        let is_grid = matches!(session.pane, Pane::Grid(_));
        let fields = ui.selectable_label(!shows_worlds && !is_grid, "Fields");
        if fields.on_hover_text("The state's fields, with room for long paths").clicked() {
            session.pane = Pane::State;
        }
        ui.separator();
        if !shows_worlds {
            return pair_menus(ui, session);
        }
        for count in 1..=session.peers().len().min(MAX_PANES) {
            if ui.selectable_label(session.panes.len() == count, count.to_string()).clicked() {
                session.set_pane_count(count);
            }
        }
        ui.separator();
        ui.toggle_value(&mut session.layers.is_overlaid, "Overlay")
            .on_hover_text("The first machine's world, with the others faint beneath it");
        ui.toggle_value(&mut session.layers.ghosts, "Ghosts");
        ui.toggle_value(&mut session.layers.trails, "Trails");
        ui.separator();
        world::views(ui, session);
        if ui.button("Whole map").clicked() {
            session.framing = Framing::default();
        }
        follow_button(ui, session);
    });
}

/// The two machines that the fields and the grids are of, whichever worlds are shown.
fn pair_menus(ui: &mut Ui, session: &mut Session) {
    ui.weak("Compare");
    let pair = [("Left machine", session.reference()), ("Right machine", Some(session.focus))];
    for (side, (name, shown)) in pair.into_iter().enumerate() {
        let Some(shown) = shown else { continue };
        if let Some(peer) = menu(ui, name, 76.0, shown, session.peers(), Peer::to_string) {
            session.compare(side, peer);
        }
    }
}

fn follow_button(ui: &mut Ui, session: &mut Session) {
    let Some(entity) = session.entity else {
        return drop(ui.weak("Click to select, double-click to follow"));
    };
    let name = match session.worlds().iter().find_map(|world| world.sprite(entity)) {
        Some(sprite) => session.reader.name_of(sprite),
        None if matches!(entity, retick::Entity::Other { .. }) => "the selection".to_owned(),
        None => session.header().state.entity_name(entity),
    };
    ui.toggle_value(&mut session.framing.is_following, format!("Follow {name:.48}"));
}

fn machine_menu(ui: &mut Ui, session: &mut Session, position: usize, shown: Peer) {
    let name = format!("World {}", position + 1);
    if let Some(peer) = menu(ui, &name, 76.0, shown, session.peers(), Peer::to_string) {
        session.set_pane(position, peer);
    }
}

fn heading(ui: &mut Ui, session: &mut Session, position: usize, world: &World) {
    machine_menu(ui, session, position, world.peer);
    let Some(sight) = &world.sight else { return };
    ui.label(format!("tick {}", sight.tick));
    if world.peer == Peer::Server {
        ui.weak("authoritative");
    } else if sight.version.is_none() {
        ui.weak("a snapshot");
    } else if !session.playhead.is_playing() {
        let is_roomy = ui.available_width() > 125.0 * world.attempts.len() as f32;
        // Of more than fit, those round the one that is shown.
        let fitting = ((ui.available_width() - 80.0) / 36.0).max(1.0) as usize;
        let shown = world.attempts.iter().position(|a| Some(a.id) == sight.version).unwrap_or(0);
        let first =
            shown.saturating_sub(fitting / 2).min(world.attempts.len().saturating_sub(fitting));
        for attempt in world.attempts.iter().skip(first).take(fitting) {
            let is_shown = Some(attempt.id) == sight.version;
            let fate = if is_shown || is_roomy { attempt.fate.name() } else { "" };
            let button =
                ui.selectable_label(is_shown, format!("v{} {fate}", attempt.round + 1).trim_end());
            let hint = format!(
                "One of this tick's {}. [ and ] step through them",
                words::counted(world.attempts.len(), "simulation")
            );
            if button.on_hover_text(hint).clicked() {
                session.select_version(world.peer, *attempt);
            }
        }
    }
}

fn pane(
    ui: &mut Ui,
    session: &mut Session,
    lens: Lens<'_>,
    rect: Rect,
    world: &World,
    overlaid: &[World],
) {
    let canvas = world::stage(ui, rect, lens);
    if !overlaid.is_empty() {
        let own: HashMap<_, _> = world.sprites.iter().map(|s| (s.entity, place_of(s))).collect();
        let others = overlaid.iter().flat_map(|other| &other.sprites);
        let moved = others.filter(|s| own.get(&s.entity) != Some(&place_of(s))).take(MAX_OVERLAID);
        let mut faint: Vec<_> = moved.cloned().collect();
        faint.iter_mut().for_each(|sprite| (sprite.present, sprite.label) = (false, None));
        canvas.crowd(&faint, None);
    }
    world::paint(&canvas, world, session.entity);
    match &world.sight {
        None => {
            let text = format!("{} has no tick {}", world.peer, session.tick_of(world.peer));
            world::notice(&canvas, text);
        }
        Some(sight) => {
            let readouts = session.reader.readouts(&sight.drawn);
            let view = sight.view.map(|view| format!("others as of tick {:.1}", view.to_f64()));
            let text = view.unwrap_or_else(|| format!("{:.120}", readouts.join(" · ")));
            if !text.is_empty() {
                let at = rect.left_top() + vec2(8.0, 6.0);
                world::tag(&canvas, at, Align2::LEFT_TOP, text, DARK.weak);
            }
        }
    }
    ghost_legend(ui, rect, world);

    let response = world::steer(ui, &canvas, lens, session);
    let pointed = response.hover_pos().and_then(|at| world::pick(&canvas, &world.sprites, at));
    match (pointed, pointed.and_then(|sprite| sprite.entity)) {
        (_, Some(entity)) if response.double_clicked() => session.follow(entity),
        (_, entity) if response.clicked() => {
            (session.entity, session.framing.is_following) = (entity, false)
        }
        (Some(sprite), _) => {
            drop(response.on_hover_text_at_pointer(session.reader.name_of(sprite)))
        }
        (None, _) => {}
    }
}

fn ghost_legend(ui: &mut Ui, rect: Rect, world: &World) {
    let (row, is_narrow) = (rect.with_min_y(rect.bottom() - 20.0), rect.width() < 400.0);
    if !world.ghosts.is_empty() {
        ui.painter().rect_filled(row, 0.0, egui::Color32::from_black_alpha(205));
    }
    strip(ui, row.shrink2(vec2(6.0, 0.0)), |ui| {
        for kind in
            [GhostKind::Hidden, GhostKind::Authoritative, GhostKind::Predicted, GhostKind::OnScreen]
        {
            let Some(ghost) = world.ghosts.iter().find(|ghost| ghost.kind == kind) else {
                continue;
            };
            let is_shared = world.ghosts.iter().any(|g| g.kind == kind && g.peer != ghost.peer);
            let peer = if is_shared { "the others".to_owned() } else { ghost.peer.to_string() };
            let text = match kind {
                GhostKind::Hidden => format!("hidden from {}", world.peer),
                GhostKind::Predicted if is_narrow => "predicted".to_owned(),
                GhostKind::OnScreen if is_narrow => "drawn".to_owned(),
                GhostKind::Authoritative if ghost.peer == world.peer => {
                    "in the snapshot".to_owned()
                }
                GhostKind::Authoritative => format!("on {peer}"),
                GhostKind::Predicted => format!("predicted by {peer}"),
                GhostKind::OnScreen => format!("drawn by {peer}"),
            };
            Glyph::ghost(kind, &DARK).show(ui);
            ui.add(Label::new(RichText::new(text).small().color(DARK.weak)).selectable(false));
        }
    });
}
