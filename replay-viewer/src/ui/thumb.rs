//! Buttons and menus that a thumb can hit.

use egui::menu::{MenuButton, MenuConfig};
use egui::{Button, PopupCloseBehavior, ScrollArea, TextWrapMode, Ui, Vec2, vec2};

/// The least width and height of a target, in points. Those are a page's CSS pixels.
pub(super) const THUMB: f32 = 44.0;

pub(super) fn enlarge(ui: &mut Ui) {
    let spacing = ui.spacing_mut();
    spacing.interact_size = Vec2::splat(THUMB);
    (spacing.button_padding, spacing.item_spacing) = (vec2(10.0, 8.0), Vec2::splat(4.0));
}

pub(super) fn button(text: &str) -> Button<'static> {
    Button::new(text.to_owned()).min_size(Vec2::splat(THUMB))
}

/// A menu that screen readers call `name`. It stays open until an item closes it.
pub(super) fn menu(ui: &mut Ui, button: Button<'_>, name: &str, items: impl FnOnce(&mut Ui)) {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    // Half the screen is free above the button, or below it.
    let height = (ui.ctx().content_rect().height() / 2.0 - THUMB).max(2.5 * THUMB);
    let (response, _) = MenuButton::from_button(button).config(config).ui(ui, |ui| {
        enlarge(ui);
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        ui.set_min_width(2.0 * THUMB);
        ScrollArea::vertical().max_height(height).show(ui, items);
    });
    response.accessible_name(name);
}

/// An item of a [`menu`]. It says whether it is chosen in this frame, which closes the menu.
pub(super) fn item(ui: &mut Ui, is_current: bool, text: &str) -> bool {
    let item = Button::selectable(is_current, text).min_size(Vec2::splat(THUMB));
    let is_chosen = ui.add(item).clicked();
    if is_chosen {
        ui.close();
    }
    is_chosen
}
