//! The pointer on the timeline.

use egui::{Event, Key, Modifiers, MouseWheelUnit, Pos2, TouchPhase, pos2, vec2};
use retick::internal::replay::{Mark, MarkKind, Peer, Record, Replay};
use retick::{PlayerId, Tick};
use retick_viewer::Viewer;

use crate::driver::User;
use crate::tag::{FAULTY, LEAVING, ROUGH, amended, play};

const CLIENT: Peer = Peer::Client(PlayerId::new(1));

#[test]
fn a_drag_scrubs_to_the_tick_under_the_pointer() {
    let mut user = User::opens(Viewer::new(play(FAULTY)).at(CLIENT, Tick(500)));
    user.drags(user.ruler(470).unwrap(), user.ruler(530).unwrap());
    assert_eq!(user.tick(), 530);
}

#[test]
fn ctrl_and_the_wheel_zoom_from_the_whole_match_to_ticks_and_f_goes_back() {
    let mut user = User::opens(Viewer::new(play(FAULTY)));
    user.presses(Key::F);
    user.0.hover_at(user.ruler(450).unwrap());
    let (unit, phase, modifiers) = (MouseWheelUnit::Point, TouchPhase::Move, Modifiers::COMMAND);
    user.0.event_modifiers(
        Event::MouseWheel {
            source: egui::MouseWheelSource::Wheel,
            unit,
            delta: vec2(0.0, 600.0),
            phase,
            modifiers,
        },
        modifiers,
    );
    user.0.run_steps(10);
    assert!(user.ruler(451).is_some() && user.ruler(650).is_none());
    user.presses(Key::F);
    assert!(user.ruler(650).is_some());
}

#[test]
fn a_desync_can_be_clicked_from_the_furthest_zoom() {
    let mut user = User::opens(Viewer::new(play(FAULTY)).at(CLIENT, Tick(10)));
    user.presses(Key::F);
    let top = user.label("inputs").unwrap().y + 10.0;
    let mark = pos2(user.ruler(300).unwrap().x, top + 8.0);
    user.drags(mark, mark);
    assert_eq!(user.tick(), 300);
    user.sees("Follow player 1");
}

#[test]
fn a_late_input_is_named_on_its_arrow() {
    let user = User::opens(Viewer::new(play(ROUGH)));
    user.sees("Late input");
    assert!((user.sees(" ticks late").y - user.label("inputs").unwrap().y).abs() < 3.0);
}

#[test]
fn a_rewind_is_an_arc_that_leads_to_its_shot() {
    let mut user = User::opens(Viewer::new(play(FAULTY)).at(CLIENT, Tick(280)));
    let arc = user.sees(", rewound ");
    user.drags(arc, arc);
    user.sees("Rewound world");
    assert!((250..275).contains(&user.tick()));
}

/// The place of `tick` on the strip of marks of the lane below the row called `above`.
fn on_lane(user: &User, above: &str, tick: u32) -> Pos2 {
    pos2(user.ruler(tick).unwrap().x, user.label(above).unwrap().y + 16.0)
}

#[test]
fn bookmarks_and_gaps_are_marks_that_tell_and_lead_to_their_ticks() {
    let mut gap = Mark::bookmark(Tick(450), "");
    gap.kind = MarkKind::Gap;
    let marks = [Mark::bookmark(Tick(150), "felt\u{1b} wrong"), gap].map(Record::Mark);
    let replay = Replay::from_bytes([("server", amended(FAULTY, marks))]).unwrap();
    let mut user = User::opens(Viewer::new(replay));
    user.presses(Key::F);
    let [bookmark, gap] = [150, 450].map(|tick| on_lane(&user, "events", tick));
    user.points(bookmark);
    user.sees(r"Tick 150: a bookmark: felt\u001b wrong.");
    user.points(gap);
    user.sees("Tick 450: records before this are missing.");

    // Three points are two ticks, so a click that missed the mark would land elsewhere.
    let flag = pos2(bookmark.x + 3.0, user.label("events").unwrap().y);
    user.points(flag);
    user.sees(r"server's bookmark: felt\u001b wrong");
    user.drags(flag, flag);
    assert_eq!(user.tick(), 150);
    user.drags(gap + vec2(3.0, 0.0), gap + vec2(3.0, 0.0));
    assert_eq!(user.tick(), 450);
}

#[test]
fn a_leave_is_marked_on_the_lane_of_whoever_left() {
    let mut user = User::opens(Viewer::new(play(LEAVING)).at(CLIENT, Tick(10)));
    user.presses(Key::F);
    user.points(on_lane(&user, "inputs", 450));
    user.sees(": client1 left.");
    user.points(pos2(user.ruler(450).unwrap().x, user.label("client0").unwrap().y));
    assert_eq!(user.finds(" left."), None);
}
