//! Turns the keys and the mouse into one input a tick.

use egui::{Event, Key, PointerButton};
use retick::math::Angle;
use shrine::Input;

/// A key or a button. A press counts for at least one tick, however soon it is let go.
#[derive(Clone, Copy, Default)]
struct Switch {
    is_down: bool,
    was_pressed: bool,
}

impl Switch {
    fn sample(&mut self) -> bool {
        std::mem::take(&mut self.was_pressed) || self.is_down
    }
}

#[derive(Default)]
pub(super) struct Controls {
    up: Switch,
    down: Switch,
    left: Switch,
    right: Switch,
    fire: Switch,
    shield: Switch,
    aim: Angle,
}

impl Controls {
    pub(super) fn handle(&mut self, event: &Event) {
        let (switch, pressed) = match *event {
            // By their place, so that the four keys are together on every layout.
            Event::Key { key, physical_key, pressed, .. } => match physical_key.unwrap_or(key) {
                Key::W | Key::ArrowUp => (&mut self.up, pressed),
                Key::S | Key::ArrowDown => (&mut self.down, pressed),
                Key::A | Key::ArrowLeft => (&mut self.left, pressed),
                Key::D | Key::ArrowRight => (&mut self.right, pressed),
                Key::Space => (&mut self.shield, pressed),
                _ => return,
            },
            Event::PointerButton { button, pressed, .. } => match button {
                PointerButton::Primary => (&mut self.fire, pressed),
                PointerButton::Secondary => (&mut self.shield, pressed),
                _ => return,
            },
            // The releases will go to another window.
            Event::WindowFocused(false) => return self.let_go(),
            _ => return,
        };
        switch.was_pressed |= pressed && !switch.is_down;
        switch.is_down = pressed;
    }

    pub(super) fn let_go(&mut self) {
        *self = Self { aim: self.aim, ..Self::default() };
    }

    pub(super) fn point(&mut self, aim: Option<Angle>) {
        self.aim = aim.unwrap_or(self.aim);
    }

    /// The input for the next tick.
    pub(super) fn sample(&mut self) -> Input {
        Input {
            up: self.up.sample(),
            down: self.down.sample(),
            left: self.left.sample(),
            right: self.right.sample(),
            aim: self.aim,
            fire: self.fire.sample(),
            shield: self.shield.sample(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left_button(pressed: bool) -> Event {
        let (pos, modifiers) = (egui::Pos2::ZERO, egui::Modifiers::NONE);
        Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers }
    }

    #[test]
    fn a_click_between_two_ticks_fires_once() {
        let mut controls = Controls::default();
        controls.handle(&left_button(true));
        controls.handle(&left_button(false));
        assert_eq!([controls.sample().fire, controls.sample().fire], [true, false]);
    }

    #[test]
    fn a_held_button_is_let_go_with_the_focus() {
        let mut controls = Controls::default();
        controls.handle(&left_button(true));
        assert_eq!([controls.sample().fire, controls.sample().fire], [true, true]);
        controls.handle(&Event::WindowFocused(false));
        assert!(!controls.sample().fire);
    }
}
