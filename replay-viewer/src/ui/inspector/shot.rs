//! One shot on the shooter's screen, in the server's rewound world and on the target's screen.

use egui::{Align2, Label, RichText, ScrollArea, Stroke, Ui, vec2};
use retick::Entity;
use retick::internal::analysis::{ShotStory, Witness};
use retick::internal::replay::{Mode, Rewind};
use retick::math::{Capsule, Circle, Vec3};
use retick::scene::Scene;

use crate::camera::{Camera, Place, distance, place_of};
use crate::canvas::{Canvas, Lens};
use crate::model::session::Session;
use crate::model::stage::{GhostKind, World, point, point_in_space};
use crate::ui::glyph::{Glyph, arrow};
use crate::ui::panes::{columns, strip};
use crate::ui::theme::{DARK, Palette};
use crate::ui::{callout, world};

/// How many of the shots round the playhead are offered.
const NEARBY: usize = 12;
const TITLES: [&str; 3] = ["Shooter's screen", "Rewound world", "Target's screen"];

/// A test's shapes in the world. One in the plane lies at height 0.
struct Shapes {
    muzzle: Place,
    path: [Place; 2],
    /// The target as it was tested, and as it is in the present.
    then: Option<Body>,
    now: Option<Body>,
}

/// All within a radius of a line.
#[derive(Clone, Copy, PartialEq)]
struct Body([Place; 2], f64);

impl Shapes {
    fn of(Rewind { test, muzzle, .. }: &Rewind) -> Self {
        if let Some(space) = test.space {
            let body = |it: Capsule| Body([it.from, it.to].map(point_in_space), it.radius.to_f64());
            let path = [space.path.from, space.path.to].map(point_in_space);
            let muzzle = point_in_space(Vec3::above(*muzzle, space.path.from.z));
            return Self { muzzle, path, then: space.then.map(body), now: space.now.map(body) };
        }
        let body = |it: Circle| Body([point(it.center); 2], it.radius.to_f64());
        let (then, now) =
            (test.target.map(|it| body(it.then)), test.target.and_then(|it| it.now.map(body)));
        Self { muzzle: point(*muzzle), path: [test.path.from, test.path.to].map(point), then, now }
    }
}

impl Body {
    fn center(self) -> Place {
        [0, 1, 2].map(|axis| self.0[0][axis].midpoint(self.0[1][axis]))
    }

    /// Its outline, if it is more than a ball.
    fn outline(self, canvas: &Canvas, stroke: Stroke) -> Option<()> {
        let ([from, to], radius) = (self.0.map(|end| canvas.to_screen(end)), canvas.length(self.1));
        let facing = (self.0[0] != self.0[1]).then(|| (to - from).angle())?;
        let rim = |step: u8| {
            let angle = facing + (f32::from(step - step / 13) / 12.0 - 0.5) * std::f32::consts::PI;
            (if step < 13 { to } else { from }) + egui::Vec2::angled(angle) * radius
        };
        canvas.painter().add(egui::Shape::closed_line((0..26).map(rim).collect(), stroke));
        Some(())
    }
}

/// Each title with its witness, or with why there is none.
fn parts<'a>(
    story: &'a ShotStory,
    session: &Session,
) -> [(&'static str, Result<&'a Witness, &'static str>); 3] {
    let (all, absences) = ([&story.shooter, &story.server, &story.target], session.absences(story));
    [0, 1, 2].map(|part| (TITLES[part], all[part].as_ref().ok_or(absences[part])))
}

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let hint = match (session.header().mode(), session.survey.shots.items().is_empty()) {
        (Mode::P2p, _) => "Peers rewind no shots: each tests them in the world that all share.",
        (_, true) => "No shot has been found in these files.",
        (_, false) => "No shot is near the playhead. Click an arc on the server's lane.",
    };
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        match session.shot_story().cloned() {
            Some(Ok(story)) => {
                ui.strong(format!("Shot {}", story.shot));
                for (title, witness) in parts(&story, session) {
                    ui.label(RichText::new(title).small().weak());
                    ui.label(witness.map_or_else(|why| format!("{why}."), Witness::to_string));
                }
            }
            Some(Err(error)) => drop(ui.colored_label(Palette::of(ui).red, error)),
            None => drop(ui.weak(hint)),
        }
        nearby(ui, session);
    });
}

fn nearby(ui: &mut Ui, session: &mut Session) {
    let shots = session.survey.shots.items();
    let middle = shots.partition_point(|(tick, _)| *tick < session.playhead.tick());
    let shots: Vec<_> =
        shots.iter().skip(middle.saturating_sub(NEARBY / 2)).take(NEARBY).copied().collect();
    if !shots.is_empty() {
        ui.separator();
        ui.label(RichText::new("Shots near the playhead").small().weak());
    }
    let shown = session.shown_shot();
    for (tick, shot) in shots {
        let is_selected = shown.is_some_and(|(id, _)| id == shot.id);
        let text = format!("tick {tick}: {}", session.outcome(&shot));
        if ui.selectable_label(is_selected, text).clicked() {
            session.select_shot(shot.id, tick);
        }
    }
}

pub(in crate::ui) fn witnesses(ui: &mut Ui, session: &mut Session, scene: &Scene) {
    let Some(Ok(story)) = session.shot_story().cloned() else {
        ui.centered_and_justified(|ui| {
            ui.weak("A shot shows here as the shooter, the server and the target had it.")
        });
        return;
    };
    if session.problem.as_ref().is_some_and(|problem| problem.entity == Some(story.shot.into())) {
        callout::show(ui, session);
    }
    let decided =
        story.server.as_ref().or(story.shooter.as_ref()).and_then(|witness| witness.rewind);
    let target = decided.and_then(|rewind| rewind.test.target);
    let camera = match (decided, decided.as_ref().map(Shapes::of)) {
        (Some(rewind), Some(Shapes { then: Some(then @ Body(_, radius)), now, .. })) => {
            let gap = rewind.test.miss_distance().map_or(0.0, |gap| gap.to_f64());
            let moved = now.map_or(0.0, |now| distance(now.center(), then.center()));
            let reach = moved.min(radius * 20.0).max(gap) + radius * 2.5;
            Camera::around(then.center(), reach.max(radius * 7.0))
        }
        (_, Some(Shapes { muzzle, path: [_, end], .. })) => {
            Camera::around(Body([muzzle, end], 0.0).center(), distance(muzzle, end).max(2.0))
        }
        (_, None) => Camera::fit(scene, session.view),
    };
    let rects = columns(ui.available_rect_before_wrap(), 3);
    for ((title, witness), rect) in parts(&story, session).into_iter().zip(rects) {
        let (top, rest) = rect.split_top_bottom_at_y(rect.top() + 24.0);
        strip(ui, top, |ui| {
            ui.label(title);
            let place = witness.map_or(String::new(), |w| format!("{}, tick {}", w.peer, w.tick));
            ui.add(Label::new(RichText::new(place).weak()).truncate());
        });
        let canvas = world::stage(ui, rest, Lens { scene, view: session.view, camera });
        let witness = match witness {
            Ok(witness) => witness,
            Err(why) => {
                world::notice(&canvas, why.to_lowercase());
                continue;
            }
        };
        let world = World::of(&session.reader, witness.peer, Some(witness.sight.clone()));
        world::paint(&canvas, &world, target.map(|target| target.entity));
        evidence(&canvas, witness, &world, story.shot.into());
    }
}

/// The shot's way, the target's place in the present, and the gap between shot and target.
fn evidence(canvas: &Canvas, witness: &Witness, world: &World, shot: Entity) {
    let (painter, rect) = (canvas.painter(), canvas.painter().clip_rect());
    let is_hit = witness.gap == Some(0.0);
    let color = if is_hit { DARK.green } else { DARK.pink };
    let outline = Stroke::new(1.5, color);
    if let Some(rewind) = witness.rewind {
        let Shapes { muzzle, path: [from, to], then, now } = Shapes::of(&rewind);
        let [muzzle, from, to] = [muzzle, from, to].map(|place| canvas.to_screen(place));
        then.and_then(|then| then.outline(canvas, outline));
        painter.line_segment([muzzle, from], Stroke::new(1.0, color.gamma_multiply(0.5)));
        arrow(painter, from, to, Stroke::new(2.0, color));
        painter.circle_stroke(to, canvas.length(rewind.test.radius.to_f64()).max(2.0), outline);
        if let Some(now) =
            now.filter(|now| Some(*now) != then && witness.peer == retick::replay::Peer::Server)
        {
            let (center, radius) = (canvas.to_screen(now.center()), canvas.length(now.1));
            if now.outline(canvas, Stroke::new(1.0, DARK.weak)).is_none() {
                Glyph::ghost(GhostKind::Authoritative, &DARK).paint(painter, center, radius);
            }
            // The camera is on the rewound target, so this is the side away from it.
            let (side, anchor) = match center.y > rect.center().y {
                true => (1.0, Align2::CENTER_TOP),
                false => (-1.0, Align2::CENTER_BOTTOM),
            };
            let at = center + vec2(0.0, side * (radius + 6.0));
            world::tag(canvas, at, anchor, "now".to_owned(), DARK.text);
        }
    } else if let Some(sprite) = world.sprite(shot) {
        let radius = canvas.length(sprite.radius) + 5.0;
        painter.circle_stroke(canvas.to_screen(place_of(sprite)), radius, outline);
    }
    let verdict = match witness.gap {
        Some(0.0) => "struck".to_owned(),
        Some(gap) => format!("{gap:.2} away"),
        None if witness.rewind.is_some() => "no target near".to_owned(),
        None => "never drawn".to_owned(),
    };
    let clamp =
        if witness.rewind.is_some_and(|rewind| rewind.clamped) { ", rewind clamped" } else { "" };
    let at = rect.center_bottom() - vec2(0.0, 8.0);
    world::tag(canvas, at, Align2::CENTER_BOTTOM, verdict + clamp, color);
    if let Some(view) = witness.sight.view {
        let text = format!("others as of tick {:.1}", view.to_f64());
        world::tag(canvas, rect.left_top() + vec2(8.0, 6.0), Align2::LEFT_TOP, text, DARK.weak);
    }
}
