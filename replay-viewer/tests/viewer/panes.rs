//! The sentence, the inspectors, the plots and the worlds of one screen agree, and are all in reach.

use egui::{Color32, Event, Key, Modifiers, MouseWheelUnit, Pos2, Role, Shape, TouchPhase, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use retick::internal::replay::{Chunk, Copier, Drawn, Effort, Peer, Replay};
use retick::math::{Circle, Fx, Vec2};
use retick::{PlayerId, Tick, analysis};
use retick_viewer::Viewer;
use serde_json::json;

use crate::driver::{TALL, User};
use crate::guess::recorded;
use crate::tag::{FAULTY, THREE_PEERS, play};

/// Each of the two players fires once.
const DUEL: &str = "players = 2\nseconds = 6\nrtt = 100";
const SHOOTER: PlayerId = PlayerId::new(0);
const LAPTOP: [f32; 2] = [1366.0, 650.0];

fn opened(replay: &Replay, view: &[(&str, &str)], size: [f32; 2]) -> User {
    User::sized(Viewer::new(replay.clone()).with_view(view.iter().copied()).unwrap(), size)
}

fn edited(replay: &Replay, edit: impl Fn(Peer, &mut Chunk)) -> Replay {
    let mut copier = Copier::new(Vec::new(), Effort::default());
    for timeline in replay.timelines() {
        let mut copy = copier.timeline(timeline.header()).unwrap();
        for mut chunk in timeline.chunks().map(Result::unwrap) {
            edit(timeline.peer(), &mut chunk);
            copy.chunk(&chunk).unwrap();
        }
    }
    Replay::from_bytes([("edited", copier.finish().unwrap())]).unwrap()
}

/// Opens the dispute whose sentence has `words` in the Shot inspector.
fn dispute(replay: &Replay, words: &str) -> User {
    let mut user = opened(replay, &[("tick", "0"), ("problem", "none")], TALL);
    user.0.get_by_label_contains(words).click();
    user.waits();
    user.clicks("Shot");
    user
}

/// Whether the plot of a pinned field marks ticks on which its two curves differ.
fn has_band(user: &User) -> bool {
    let band = Color32::from_rgb(0xf0, 0xe4, 0x42).gamma_multiply(0.2);
    user.0.output().shapes.iter().any(|clipped| {
        matches!(&clipped.shape, Shape::Mesh(mesh) if mesh.vertices.iter().any(|it| it.color == band))
    })
}

/// Whether a text that starts with `words` is drawn, and no part of it is cut off.
fn is_legible(user: &User, words: &str) -> bool {
    let screen = user.0.ctx.content_rect();
    user.0.output().shapes.iter().any(|clipped| match &clipped.shape {
        Shape::Text(text) if text.galley.text().starts_with(words) => {
            let room = clipped.clip_rect.intersect(screen).expand(1.5);
            room.contains_rect(text.visual_bounding_rect())
        }
        _ => false,
    })
}

fn scroll_down(user: &mut User, at: Pos2) {
    user.0.hover_at(at);
    user.0.event(Event::MouseWheel {
        source: egui::MouseWheelSource::Wheel,
        unit: MouseWheelUnit::Point,
        delta: vec2(0.0, -5000.0),
        phase: TouchPhase::Move,
        modifiers: Modifiers::NONE,
    });
    user.0.run_steps(20);
}

#[test]
fn a_false_dodge_has_one_distance_and_one_tick() {
    let replay = play(DUEL);
    let mut rewinds = replay.timelines()[0].chunks().flat_map(|chunk| chunk.unwrap().rewinds);
    let hit = rewinds.find(|rewind| rewind.test.shot.owner() == SHOOTER).unwrap();
    // The shot comes nearest between two frames, on each of which it is 0.72 away.
    let replay = edited(&replay, |peer, chunk| {
        let is_victim = peer == Peer::Client(PlayerId::new(1));
        for screen in chunk.screens.iter_mut().filter(|_| is_victim) {
            let since = screen.tick.0 as i32 - hit.tick.0 as i32;
            let center = Vec2::new(Fx::from_int(2 * since + 1), Fx::ratio(7, 10));
            let body = Circle::new(center, Fx::ZERO);
            let drawn = Drawn { shot: hit.test.shot, body, hostile: true, caught_up: true };
            screen.body = Some(Circle::new(Vec2::ZERO, Fx::HALF));
            screen.projectiles.extend((since.abs() < 5).then_some(drawn));
        }
    });
    let user = dispute(&replay, "miss, and was hit");
    user.sees(&format!("on tick {} it passed 0.20 away", hit.tick));
    user.sees(&format!("no nearer than 0.20, on tick {}", hit.tick));
    user.sees(&format!("client1, tick {}", hit.tick));
    assert!(user.label("0.20 away").is_some());
}

#[test]
fn a_shot_that_the_server_never_fired_is_not_said_to_be_missing_from_the_files() {
    let replay = edited(&play(DUEL), |peer, chunk| {
        chunk.rewinds.retain(|it| peer != Peer::Server || it.test.shot.owner() != SHOOTER);
    });
    let user = dispute(&replay, "never fired it");
    assert!(user.label("The server never fired it.").is_some());
    assert!(user.label("the server never fired it").is_some());
    assert_eq!(user.finds("in these files"), None);
}

#[test]
fn the_shot_inspector_follows_the_playhead() {
    let tested_on = |user: &User| -> u32 {
        let tick = |(text, _): (String, Pos2)| {
            text.strip_prefix("On tick ")?.split_once(", server tested")?.0.parse().ok()
        };
        user.texts().into_iter().find_map(tick).unwrap()
    };
    let mut user = opened(&play(FAULTY), &[("tick", "240"), ("inspect", "shot")], TALL);
    user.0.get_all_by_label_contains("player 0 hit").next().unwrap().click();
    user.waits();
    assert_eq!(tested_on(&user), user.tick());
    user.0.state_mut().seek(Tick(490));
    user.waits();
    assert!((490..530).contains(&tested_on(&user)));
}

#[test]
fn a_pin_on_a_tick_that_was_rolled_back_has_what_the_table_has() {
    let replay = play("mode = 'p2p'\nseconds = 4\nrtt = 100");
    let report = analysis::explain(&replay).unwrap();
    assert!(report.peers.iter().all(|peer| peer.rollbacks > Some(0)));
    let field = "runners[1].pos.x";
    // By tick the peers show what they settled on, and by moment what they first guessed.
    for (align, is_guessed) in [("tick", false), ("moment", true)] {
        let fixed = [("tick", "110"), ("problem", "none"), ("inspect", "state"), ("align", align)];
        let view = [&fixed[..], &[("search", "[1].pos.x"), ("pin", field)]].concat();
        let (mut user, mut differing) = (opened(&replay, &view, TALL), 0);
        assert_eq!(has_band(&user), is_guessed);
        for _ in 0..12 {
            user.presses(Key::Period);
            let start = format!("{field}: ");
            let row = user.0.get_all_by_label_contains(&start).next().unwrap();
            let values = row.accesskit_node().label().unwrap().replace(&start, "");
            user.sees(&format!("{field} on peer0 (grey) and peer1: {values}"));
            differing += usize::from(values.split_once(" | ").is_some_and(|(a, b)| a != b));
        }
        assert_eq!(differing > 0, is_guessed);
    }
}

#[test]
fn a_difference_of_one_between_large_numbers_shows_in_their_plot() {
    for large in [4_000_000_000_u64, 1 << 62] {
        let replay = recorded(
            400,
            |peer, tick| json!({"seed": large + u64::from(peer == 1 && tick >= 300)}),
        );
        assert!(!has_band(&opened(&replay, &[("tick", "100"), ("pin", "seed")], TALL)));
        let user = opened(&replay, &[("tick", "300"), ("pin", "seed")], TALL);
        user.sees(&format!("seed on peer0 (grey) and peer1: {large} | {}", large + 1));
        assert!(has_band(&user));
        assert_eq!(user.label("max 4000000001").is_some(), large == 4_000_000_000);
    }
}

#[test]
fn of_three_worlds_the_fields_are_of_the_pair_that_is_named() {
    let named = |user: &User| -> Vec<String> {
        let row = user.label("Compare").unwrap().y;
        let menus = user.texts().into_iter().filter(|(_, at)| (at.y - row).abs() < 6.0);
        menus.map(|(text, _)| text).filter(|text| text.starts_with("peer")).collect()
    };
    let view = [("tick", "60"), ("problem", "none"), ("pin", "runners[1].pos.x")];
    let mut user = opened(&play(THREE_PEERS), &view, TALL);
    user.clicks("3");
    // The timeline is drawn before the worlds, whose headings have the same names.
    let lane = user.label("peer2").unwrap();
    user.drags(lane, lane);
    user.clicks("Fields");
    assert_eq!(named(&user), ["peer0", "peer2"]);
    user.sees("1 difference");
    user.sees("on peer0 (grey) and peer2");

    user.clicks("Right machine");
    user.0.get_by_role_and_label(Role::Button, "peer1").click();
    user.waits();
    assert_eq!(named(&user), ["peer0", "peer1"]);
    user.sees("No difference");
    user.sees("on peer0 (grey) and peer1");
}

#[test]
fn on_a_laptop_every_plot_and_lane_is_in_reach() {
    let replay = play(FAULTY);
    let user = opened(&replay, &[("pin", "runners[1].pos.x,runners[1].pos.y")], LAPTOP);
    for words in ["runners[1].pos.x on", "runners[1].pos.y on", "rollback depth", "client0"] {
        assert!(is_legible(&user, words), "{words}");
    }

    let four = "tags,runners[0].pos.x,runners[1].pos.x,runners[1].pos.y";
    let mut user = opened(&replay, &[("pin", four)], [1366.0, 560.0]);
    assert!(is_legible(&user, "tags on") && !is_legible(&user, "client0"));
    let plot = user.sees("tags on");
    scroll_down(&mut user, plot);
    assert!(is_legible(&user, "rollback depth") && is_legible(&user, "client0"));
}

#[test]
fn all_of_the_help_is_in_reach_on_a_laptop_and_on_a_phone() {
    let last_rows = ["this list", "the victim never saw", "records are missing"];
    let mut user = opened(&play(DUEL), &[], LAPTOP);
    user.presses(Key::Questionmark);
    user.0.run_steps(10);
    assert!(is_legible(&user, "play or pause") && is_legible(&user, "back to the restored tick"));
    scroll_down(&mut user, egui::pos2(683.0, 325.0));
    last_rows.iter().for_each(|words| assert!(is_legible(&user, words), "{words}"));

    user.0.set_size([390.0, 780.0].into());
    user.0.run_steps(10);
    scroll_down(&mut user, egui::pos2(195.0, 390.0));
    assert!(is_legible(&user, last_rows[2]));
}
