//! What each key does.

use egui::{Context, Event, Key, Modifiers};

use super::App;
use crate::model::session::{Alignment, Inspector, Session};
use crate::model::stage::Framing;

/// The keys, as the help lists them.
pub(super) const KEYS: &[(&str, &str)] = &[
    ("Space", "play or pause"),
    (",  .", "step a tick"),
    ("Left  Right", "jump a second, or with Shift ten"),
    ("Up  Down", "play faster or slower"),
    ("Home  End", "go to the start or the end"),
    ("N  Shift+N", "next or previous problem, or in Watch, event"),
    ("J  Shift+J", "next or previous change of the clicked field"),
    ("[  ]", "step version by version"),
    ("Ctrl+wheel  +  -", "zoom the timeline"),
    ("Right drag", "pan the timeline"),
    ("F", "fit the match and the world"),
    ("A", "line up by tick or by moment"),
    ("I  O  Shift+drag", "set the loop's start and end"),
    ("L", "clear the loop"),
    ("C", "copy what reopens this moment"),
    ("1  2  3  4  5", "Problems, State, Shot, Input, Desync"),
    ("V", "see a 3D world from the top, the side or around"),
    ("W", "watch as a player, or debug"),
    ("Esc", "clear the selection"),
    ("Ctrl+O  Ctrl+S", "open a match, save the loop as a clip"),
    ("?", "this list"),
];

pub(super) fn handle(context: &Context, app: &mut App) {
    if context.text_edit_focused() || app.files.is_asking() || context.any_popup_open() {
        return;
    }
    let mut presses = Vec::new();
    context.input(|input| {
        for event in &input.events {
            if let Event::Key { key, pressed: true, modifiers, .. } = event {
                presses.push((*key, *modifiers));
            }
        }
    });
    // A button that was reached with Tab keeps the keys that work it.
    let is_on_widget = context.memory(|memory| memory.focused().is_some());
    for (key, modifiers) in presses {
        match (key, &mut app.session) {
            (Key::Questionmark | Key::F1, _) => app.is_help_open ^= true,
            (Key::O, _) if modifiers.command => app.files.ask_to_open(),
            _ if app.is_help_open || is_on_widget && key == Key::Space => {}
            (Key::S, Some(session)) if modifiers.command => app.files.ask_to_clip(session),
            (_, Some(_)) if modifiers.command => {}
            (Key::C, Some(session)) => app.files.copy_moment(context, session),
            (_, Some(session)) => {
                press(session, key, modifiers);
                context.memory_mut(|memory| {
                    if key != Key::Tab {
                        memory.move_focus(egui::FocusDirection::None);
                    }
                });
            }
            (_, None) => {}
        }
    }
}

fn press(session: &mut Session, key: Key, modifiers: Modifiers) {
    let moment = session.playhead.moment();
    let jump = session.playhead.tick_rate * if modifiers.shift { 10.0 } else { 1.0 };
    match key {
        Key::Space => session.playhead.toggle(),
        Key::Comma => session.step(-1.0),
        Key::Period => session.step(1.0),
        Key::ArrowLeft => session.seek(moment - jump),
        Key::ArrowRight => session.seek(moment + jump),
        Key::ArrowUp => session.playhead.change_speed(1),
        Key::ArrowDown => session.playhead.change_speed(-1),
        Key::Home => session.seek(0.0),
        Key::End => session.seek(f64::MAX),
        Key::N if session.is_watching => session.jump_to_neighbouring_event(!modifiers.shift),
        Key::N => session.select_neighbour(!modifiers.shift),
        Key::J => session.jump_to_change(!modifiers.shift),
        Key::OpenBracket => session.step_version(false),
        Key::CloseBracket => session.step_version(true),
        Key::Plus | Key::Equals => session.axis.center(moment, session.axis.span() / 2.0),
        Key::Minus => session.axis.center(moment, session.axis.span() * 2.0),
        Key::F => {
            session.axis.fit();
            session.framing = Framing::default();
        }
        Key::A if session.alignment == Alignment::Tick => session.alignment = Alignment::Moment,
        Key::A => session.alignment = Alignment::Tick,
        Key::I => session.playhead.set_loop_end(0),
        Key::O => session.playhead.set_loop_end(1),
        Key::L => session.playhead.loop_ends = None,
        Key::Num1 => session.inspector = Inspector::Problems,
        Key::Num2 => session.inspector = Inspector::State,
        Key::Num3 => session.inspector = Inspector::Shot,
        Key::Num4 => session.inspector = Inspector::Input,
        Key::Num5 => session.inspector = Inspector::Desync,
        Key::V => session.set_view(session.view.next()),
        Key::W => session.set_watching(!session.is_watching),
        Key::Escape => {
            (session.problem, session.entity, session.shot, session.as_of) = Default::default();
            session.jump = Default::default();
        }
        _ => return,
    }
    session.stay();
}
