//! Finding and sharing highlights, as a player.

use egui::{Key, Modifiers, Rect, Role, Shape, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use retick::analysis::Pack;
use retick::internal::replay::{Broadcast, Name, Peer, Record, Replay};
use retick::lab::{Lab, Scenario};
use retick::math::{Rng, Vec2};
use retick::scene::{Color, Layer, Look, Scene};
use retick::sim::{Chat, Envelope, Frame};
use retick::{Entity, Hints, Networked, PlayerId, Simulation, Step, Tick};
use retick_viewer::Viewer;
use serde::{Deserialize, Serialize};

use crate::driver::User;
use crate::tag;

const UPRIGHT: [f32; 2] = [360.0, 740.0];
const SIDEWAYS: [f32; 2] = [740.0, 360.0];
const DESKTOP: [f32; 2] = [1366.0, 650.0];
const PLAYERS: [PlayerId; 2] = [PlayerId::new(0), PlayerId::new(1)];

/// A game whose events come by the clock, at ten ticks a second.
#[derive(Serialize, Deserialize)]
struct Brawl {
    is_worded: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Arena {
    fighters: Vec<Fighter>,
    /// Only a file that is much larger than its summary gets one.
    noise: [u32; 8],
}

#[derive(Clone, Serialize, Deserialize)]
struct Fighter {
    id: PlayerId,
    pos: Vec2,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Stepped,
    Killed { killer: PlayerId, victim: PlayerId, life: u32 },
    Captured { shrine: u8, team: Team },
    Cheered { song: String },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Team {
    Blue,
}

/// Ten minutes have 168.
fn is_kill(tick: u32) -> bool {
    tick.is_multiple_of(35) && (1..=5880).contains(&tick)
}

/// Ten minutes have 12.
fn is_capture(tick: u32) -> bool {
    tick % 500 == 251
}

impl Simulation for Brawl {
    const ID: &'static str = "brawl";
    const VERSION: u32 = 1;

    type State = Arena;
    type Input = bool;
    type Event = Event;

    fn start(&self) -> Arena {
        Arena::default()
    }

    fn step(&self, arena: &mut Arena, step: &mut Step<'_, Self>) {
        for &id in &step.commands().joins {
            arena
                .fighters
                .push(Fighter { id, pos: Vec2::from_ints(2 + 3 * i32::from(id.slot()), 0) });
        }
        let (tick, [killer, victim]) = (step.tick().0, PLAYERS);
        let mut rng = Rng::new(tick.into());
        arena.noise = std::array::from_fn(|_| rng.next_u32());
        let events = [
            (is_kill(tick), Entity::from(victim), Event::Killed { killer, victim, life: tick }),
            (is_capture(tick), Entity::World, Event::Captured { shrine: 0, team: Team::Blue }),
            (tick == 253, Entity::from(killer), Event::Cheered { song: "la".repeat(40) }),
            (tick.is_multiple_of(2), Entity::World, Event::Stepped),
        ];
        for (_, subject, event) in events.into_iter().filter(|(is_due, ..)| *is_due) {
            step.emit(subject, tick.into(), event);
        }
    }

    fn hints() -> Hints {
        Hints::new().entities("fighters")
    }

    fn scene(&self) -> Option<Scene> {
        let fighters = Layer::new("fighters", "pos.x", "pos.y").label("id");
        let scene = Scene::new([-12.0; 2], [12.0; 2]).layer(fighters);
        let (red, green) = (Color::rgb(255, 0, 0), Color::rgb(0, 255, 0));
        Some(match self.is_worded {
            true => scene
                .event("killed", "{killer} killed {victim}", Look::Disc, red, 3)
                .event("captured", "Team {team} took a shrine", Look::Ring, green, 2)
                .event("cheered", "Hooray for {subject}", Look::Ring, red, 1)
                .event("stepped", "A step", Look::Square, green, 0),
            false => scene,
        })
    }
}

impl Networked for Brawl {}

fn brawl(is_worded: bool, seconds: u32) -> Replay {
    let scenario = format!("players = 2\ntick-rate = 10\nseconds = {seconds}");
    let scenario: Scenario = scenario.parse().unwrap();
    let lab = Lab::new(Brawl { is_worded }, &scenario, |_, _| |_: &Brawl, _: &Frame<Brawl>| false);
    lab.record().unwrap()
}

fn packed(replay: &Replay, pack: Pack) -> Replay {
    let mut file = Vec::new();
    pack.write(replay, &mut file).unwrap();
    Replay::from_bytes([("packed", file)]).unwrap()
}

fn opens(viewer: Viewer, size: [f32; 2], ratio: f32) -> User {
    let builder = Harness::builder().with_size(size).with_pixels_per_point(ratio);
    let draw = |ui: &mut egui::Ui, viewer: &mut Viewer| viewer.ui(ui);
    let mut user = User(builder.with_step_dt(0.05).build_ui_state(draw, viewer));
    user.waits();
    user
}

/// Opens a whole match, and switches to watch mode at `tick`.
fn watches(replay: Replay, size: [f32; 2], tick: u32) -> User {
    let viewer = Viewer::new(replay).at(Peer::Client(PLAYERS[1]), Tick(tick));
    let mut user = opens(viewer, size, 1.0);
    user.presses(Key::W);
    user
}

/// A tooltip or a legend may have the same words as a button.
fn taps(user: &mut User, button: &str) {
    user.0.get_by_role_and_label(Role::Button, button).click();
    user.0.remove_cursor();
    user.waits();
}

/// The place of the scrub bar or of a handle, and the time that it stands at, in tenths of a second.
fn slider(user: &User, name: &str) -> (Rect, u32) {
    let node = user.0.get_by_role_and_label(Role::Slider, name);
    (node.rect(), (node.accesskit_node().numeric_value().unwrap() * 10.0).round() as u32)
}

fn now(user: &User) -> u32 {
    slider(user, "Time").1
}

/// The shape and the colour of the mark in the list's first row with a kill.
fn mark_of_kills(user: &User) -> String {
    let row = user.0.get_all_by_label_contains(" killed").next().unwrap().rect();
    let middle = row.left_center() + vec2(12.0, 0.0);
    let cell = Rect::from_center_size(middle, vec2(20.0, 20.0));
    let shapes = user.0.output().shapes.iter().map(|clipped| &clipped.shape);
    let mut marks = shapes.filter(|shape| cell.contains_rect(shape.visual_bounding_rect()));
    let described = marks.find_map(|shape| match shape {
        Shape::Circle(disc) => Some(format!("disc {:?}", disc.fill.to_array())),
        Shape::Path(path) => {
            let corners = path.points.iter().map(|&corner| (corner - middle) * 2.0);
            let corners: Vec<_> =
                corners.map(|it| [it.x, it.y].map(|x| x.round() as i32)).collect();
            Some(format!("{corners:?} {:?}", path.fill.to_array()))
        }
        _ => None,
    });
    described.unwrap()
}

#[test]
fn loop_after_a_link_gives_ten_seconds_with_ends_that_a_thumb_drags() {
    let replay = brawl(true, 60);
    for size in [UPRIGHT, SIDEWAYS] {
        let mut user = watches(replay.clone(), size, 300);
        taps(&mut user, "Loop");
        user.sees("0:25.0 to 0:35.0, 10.0 s");

        let [start, end] = ["Start of the clip", "End of the clip"].map(|it| slider(&user, it).0);
        let second = (end.left() - start.right()) / 10.0;
        assert!(second > 10.0, "a second has {second} points");
        user.drags(end.center(), end.center() + vec2(3.0 * second, 0.0));
        user.sees("0:25.0 to 0:38.0, 13.0 s");
        assert_eq!(now(&user), 250);

        let start = slider(&user, "Start of the clip").0;
        user.drags(start.center(), pos2(size[0] - 20.0, start.center().y));
        user.sees("0:37.5 to 0:38.0, 0.5 s");
        let [start, end] = ["Start of the clip", "End of the clip"].map(|it| slider(&user, it).0);
        assert!(start.right() <= end.left(), "{start:?} covers {end:?}");
        taps(&mut user, "Copy command");
        user.sees("--tick 375");
        user.sees("--loop 375-380");
    }
}

#[test]
fn every_kill_of_ten_minutes_is_listed_and_reached_from_the_summary() {
    let replay = packed(&brawl(true, 600), Pack::new());
    assert!(replay.timelines()[0].packed_summary().is_some());
    let mut user = watches(replay, DESKTOP, 0);
    for (button, tick) in
        [("Next event (N)", 15), ("Next event (N)", 50), ("Previous event (Shift+N)", 15)]
    {
        taps(&mut user, button);
        assert_eq!(now(&user), tick);
    }
    for event in (36..6000).filter(|&tick| is_kill(tick) || is_capture(tick)) {
        user.0.key_press(Key::N);
        user.0.step();
        assert_eq!(now(&user), event - 20);
    }

    taps(&mut user, "Events");
    user.sees("180 events");
    taps(&mut user, "9:35 Team blue took a shrine");
    assert_eq!(now(&user), 5731);
    // The kill on tick 5740 is ahead of the playhead, and before the capture.
    user.holds(Modifiers::SHIFT, Key::N);
    assert_eq!(now(&user), 5720);
    user.presses(Key::Home);
    taps(&mut user, "0:07 player 0 killed player 1");
    assert_eq!(now(&user), 50);
}

#[test]
fn a_clip_of_four_kills_lists_them_under_the_marks_of_the_whole_match() {
    for is_worded in [true, false] {
        let replay = brawl(is_worded, 60);
        // Here a kill is the first event, and in the match a step.
        let clip = packed(&replay, Pack::new().ticks(Tick(279)..Tick(390)).share());
        let mut user = opens(Viewer::new(clip), UPRIGHT, 1.0);
        taps(&mut user, "Events");
        user.sees("4 events");
        let mut whole = watches(replay, DESKTOP, 0);
        taps(&mut whole, "Events");
        let mark = mark_of_kills(&whole);
        assert_eq!(mark_of_kills(&user), mark);
        assert_eq!(mark == "disc [255, 0, 0, 255]", is_worded, "{mark}");
    }
}

#[test]
fn a_shared_copy_opens_in_watch_mode_and_offers_its_players_before_they_join() {
    let copy = packed(&brawl(true, 10), Pack::new().share());
    let mut user = opens(Viewer::new(copy), DESKTOP, 1.0);
    assert_eq!((now(&user), user.finds("Problems"), user.label("1")), (0, None, None));
    taps(&mut user, "Whom to follow");
    user.sees("player 0");
    taps(&mut user, "player 1");
    user.0.state_mut().seek(Tick(20));
    user.waits();
    assert!((user.label("1").unwrap().x - DESKTOP[0] / 2.0).abs() < 2.0);
}

#[test]
fn the_feed_has_the_games_own_wording_or_else_the_events_fields() {
    let user = watches(brawl(true, 30), DESKTOP, 255);
    for line in ["player 0 killed player 1", "Team blue took a shrine", "Hooray for player 0"] {
        assert!(user.label(line).is_some(), "no {line}");
    }
    assert_eq!((user.finds("captured:"), user.finds("A step")), (None, None));

    let user = watches(brawl(false, 30), DESKTOP, 255);
    // No field says who cheered, and the song is too long for a line.
    let cheer = format!("cheered: player 0, song \"{}…", "la".repeat(32));
    for line in ["killed: killer 0, victim 1", "captured: shrine 0, team blue", &cheer] {
        assert!(user.label(line).is_some(), "no {line}");
    }
}

#[test]
fn a_player_named_server_does_not_chat_as_the_server_does() {
    let said = |sender, text: &str| {
        let mut message = Envelope::from(Chat::new(text));
        message.sender = sender;
        Record::Message(Broadcast { tick: Tick(1), message })
    };
    let name = Record::Name(Name::new(PLAYERS[0], "server"));
    let records = [name, said(Some(PLAYERS[0]), "Free gold"), said(None, "Restarting")];
    let file = tag::amended("players = 2\nseconds = 2", records);
    let mut user = opens(Viewer::new(Replay::from_bytes([("m", file)]).unwrap()), DESKTOP, 1.0);
    [Key::W, Key::End].into_iter().for_each(|key| user.presses(key));
    let inks = |line: &str| -> Vec<_> {
        let texts = user.0.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
            Shape::Text(text) if text.galley.text() == line => Some(&text.galley.job.sections),
            _ => None,
        });
        texts.flatten().map(|section| section.format.color).collect()
    };
    let (player, server) = (inks("server: Free gold"), inks("Server · Restarting"));
    assert!(!player.is_empty() && !server.is_empty());
    assert!(server.iter().all(|ink| !player.contains(ink)), "{player:?} and {server:?}");
}

#[test]
fn a_thumb_can_also_work_the_debugger_of_a_phone() {
    let copy = packed(&brawl(true, 30), Pack::new().share());
    for size in [UPRIGHT, SIDEWAYS] {
        let mut user = opens(Viewer::new(copy.clone()), size, 2.0);
        taps(&mut user, "Debug");
        let screen = Rect::from_min_size(pos2(0.0, 0.0), size.into());
        for name in ["Watch", "Play (Space)", "Step on (.)", "Problems", "State", "Input"] {
            let rect = user.0.get_by_role_and_label(Role::Button, name).rect();
            let is_large = rect.size().min_elem() >= 44.0;
            assert!(is_large && screen.contains_rect(rect), "{name} is at {rect:?} of {size:?}");
        }
    }
}

#[test]
fn every_target_has_44_points_upright_and_sideways_at_each_pixel_ratio() {
    let copy = packed(&brawl(true, 30), Pack::new().share());
    let screens = [UPRIGHT, SIDEWAYS].into_iter();
    for (size, ratio) in screens.flat_map(|size| [1.0, 2.0, 3.0].map(|ratio| (size, ratio))) {
        let mut user = opens(Viewer::new(copy.clone()), size, ratio);
        ["Events", "Loop"].into_iter().for_each(|button| taps(&mut user, button));
        let screen = Rect::from_min_size(pos2(0.0, 0.0), size.into());
        for name in ["Debug", "Play (Space)", "Events", "Kinds", "Copy command", "Save clip…"] {
            let rect = user.0.get_by_role_and_label(Role::Button, name).rect();
            assert!(screen.contains_rect(rect), "{name} is at {rect:?} of {size:?}");
        }
        for (menu, item) in [("Speed", "0.5×"), ("Whom to follow", "nobody"), ("Kinds", "killed (")]
        {
            taps(&mut user, menu);
            user.sees(item);
            for role in [Role::Button, Role::Slider, Role::CheckBox] {
                for node in user.0.query_all_by_role(role) {
                    let (name, rect) = (node.accesskit_node().label(), node.rect());
                    let fits = rect.size().min_elem() > 43.9 && rect.right() <= size[0];
                    assert!(fits, "{name:?} is {rect:?} of {size:?} at ratio {ratio}");
                }
            }
            user.presses(Key::Escape);
        }
    }
}
