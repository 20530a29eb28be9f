//! The pointer on the timeline.

use egui::{Event, Key, Modifiers, MouseWheelUnit, TouchPhase, pos2, vec2};
use retick::replay::Peer;
use retick::{PlayerId, Tick};
use retick_viewer::Viewer;

use crate::driver::User;
use crate::tag::{FAULTY, ROUGH, play};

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
    assert!((user.sees(" came 1 tick late").y - user.label("inputs").unwrap().y).abs() < 3.0);
}

#[test]
fn a_rewind_is_an_arc_that_leads_to_its_shot() {
    let mut user = User::opens(Viewer::new(play(FAULTY)).at(CLIENT, Tick(280)));
    let arc = user.sees(", rewound ");
    user.drags(arc, arc);
    user.sees("Rewound world");
    assert!((250..275).contains(&user.tick()));
}
