//! Colours and type. The hues are Okabe and Ito's, which stay apart in the
//! common kinds of colour blindness, and every meaning has a shape as well.

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Color32, Context, FontDefinitions, FontFamily, FontId, Frame, Id, Modal, Stroke, TextStyle,
    Theme, Ui, vec2,
};

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub(super) struct Palette {
    pub(super) bar: Color32,
    pub(super) panel: Color32,
    pub(super) lane: Color32,
    pub(super) line: Color32,
    pub(super) faint: Color32,
    pub(super) weak: Color32,
    pub(super) text: Color32,
    pub(super) selection: Color32,
    pub(super) red: Color32,
    pub(super) orange: Color32,
    pub(super) vermilion: Color32,
    pub(super) yellow: Color32,
    pub(super) green: Color32,
    pub(super) sky: Color32,
    pub(super) violet: Color32,
    pub(super) pink: Color32,
}

/// Worlds use this one in either theme, since a scene's colours are chosen against one ground.
pub(super) const DARK: Palette = Palette {
    bar: rgb(0x101216),
    panel: rgb(0x181b21),
    lane: rgb(0x20242c),
    line: rgb(0x30353f),
    faint: rgb(0x5a6373),
    weak: rgb(0x9aa3b2),
    text: rgb(0xe6e9ef),
    selection: rgb(0x2b4766),
    red: rgb(0xff5566),
    orange: rgb(0xf2ab1d),
    vermilion: rgb(0xf07430),
    yellow: rgb(0xf0e442),
    green: rgb(0x2cc79a),
    sky: rgb(0x56b4e9),
    violet: rgb(0xa996ff),
    pink: rgb(0xe08fbd),
};

const LIGHT: Palette = Palette {
    bar: rgb(0xe6e8ec),
    panel: rgb(0xfafbfc),
    lane: rgb(0xeef0f4),
    line: rgb(0xd3d7de),
    faint: rgb(0x9ba3b0),
    weak: rgb(0x555e6d),
    text: rgb(0x14171c),
    selection: rgb(0xc5ddf5),
    red: rgb(0xd1102c),
    orange: rgb(0xc27c00),
    vermilion: rgb(0xc24e00),
    yellow: rgb(0x8f8500),
    green: rgb(0x00835f),
    sky: rgb(0x0072b2),
    violet: rgb(0x6547d6),
    pink: rgb(0xb24b87),
};

impl Palette {
    pub(super) fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }
}

pub(super) fn small() -> FontId {
    FontId::proportional(11.0)
}

pub(super) fn digits() -> FontId {
    FontId::monospace(11.0)
}

/// One line, which ends in an ellipsis if it is wider than `width`.
pub(super) fn line(text: String, font: FontId, color: Color32, width: f32) -> LayoutJob {
    let wrap = TextWrapping::truncate_at_width(width);
    LayoutJob { wrap, ..LayoutJob::simple_singleline(text, font, color) }
}

pub(super) fn modal(context: &Context, name: &str) -> Modal {
    Modal::new(Id::unique(name)).frame(Frame::popup(&context.global_style()).inner_margin(14))
}

pub(super) fn install(context: &Context, chosen: Theme) {
    // The monospaced font has arrows and more scripts than the proportional one.
    let mut fonts = FontDefinitions::default();
    let fallback = fonts.families.get(&FontFamily::Monospace).cloned().unwrap_or_default();
    let proportional = fonts.families.entry(FontFamily::Proportional).or_default();
    proportional.extend(fallback.into_iter().take(1));
    context.set_fonts(fonts);

    for (theme, palette) in [(Theme::Dark, &DARK), (Theme::Light, &LIGHT)] {
        context.style_mut_of(theme, |style| {
            style.text_styles.insert(TextStyle::Small, small());
            style.spacing.button_padding = vec2(7.0, 2.0);
            style.spacing.item_spacing = vec2(6.0, 4.0);
            let visuals = &mut style.visuals;
            (visuals.panel_fill, visuals.window_fill) = (palette.panel, palette.panel);
            (visuals.extreme_bg_color, visuals.faint_bg_color) = (palette.bar, palette.lane);
            visuals.weak_text_color = Some(palette.weak);
            visuals.window_stroke = Stroke::new(1.0, palette.line);
            visuals.selection.bg_fill = palette.selection;
            visuals.selection.stroke.color = palette.text;
            let widgets = &mut visuals.widgets;
            widgets.noninteractive.fg_stroke.color = palette.text;
            widgets.noninteractive.bg_stroke.color = palette.line;
            widgets.inactive.fg_stroke.color = palette.text;
            (widgets.inactive.weak_bg_fill, widgets.inactive.bg_fill) =
                (palette.line, palette.line);
        });
    }
    context.set_theme(chosen);
}
