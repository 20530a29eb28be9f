//! The shape and colour of each meaning, shared by the timeline, the lists and the legend.

use egui::{Color32, Painter, Pos2, Response, Sense, Shape, Stroke, Ui, Vec2, vec2};
use retick::internal::analysis::{Cause, DisputeKind, Fate, InputFate};

use super::theme::{self, Palette};
use crate::model::problems::Kind;
use crate::model::stage::GhostKind;
use crate::model::survey::Sign;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Cross,
    Plus,
    Minus,
    Up,
    Down,
    Left,
    Right,
    Diamond,
    Square,
    Disc,
    Flag,
    Dashes,
    Dots,
    Arch,
    Arrow,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Glyph {
    form: Form,
    is_filled: bool,
    pub(super) color: Color32,
}

impl Glyph {
    pub(super) fn filled(form: Form, color: Color32) -> Self {
        Self { form, is_filled: true, color }
    }

    pub(super) fn hollow(form: Form, color: Color32) -> Self {
        Self { form, is_filled: false, color }
    }

    pub(super) fn problem(kind: Kind, palette: &Palette) -> Self {
        match kind {
            Kind::Desync => Self::filled(Form::Cross, palette.red),
            Kind::Correction(Cause::Desync) => Self::filled(Form::Plus, palette.red),
            Kind::Suspect => Self::filled(Form::Cross, palette.orange),
            Kind::Correction(Cause::Unexplained) => Self::filled(Form::Plus, palette.orange),
            Kind::Correction(Cause::InputLate) => Self::filled(Form::Up, palette.orange),
            Kind::Correction(Cause::InputLost) => Self::filled(Form::Down, palette.vermilion),
            Kind::Correction(Cause::InputMerged) => Self::filled(Form::Left, palette.yellow),
            Kind::Correction(Cause::InputBatched) => Self::filled(Form::Right, palette.yellow),
            Kind::Correction(Cause::RemoteInput) => Self::filled(Form::Disc, palette.sky),
            Kind::Correction(Cause::OutsideEvent) => Self::filled(Form::Diamond, palette.sky),
            Kind::Correction(Cause::ViewChanged) => Self::filled(Form::Square, palette.green),
            Kind::Correction(Cause::StaleState) => Self::hollow(Form::Square, palette.sky),
            Kind::Correction(Cause::Resync) => Self::filled(Form::Dashes, palette.text),
            Kind::Correction(_) => Self::filled(Form::Dots, palette.weak),
            Kind::Dispute(DisputeKind::DeniedHit) => Self::hollow(Form::Diamond, palette.pink),
            Kind::Dispute(DisputeKind::FalseDodge) => Self::hollow(Form::Disc, palette.pink),
            Kind::Dispute(_) => Self::hollow(Form::Square, palette.pink),
        }
    }

    pub(super) fn sign(sign: &Sign, palette: &Palette) -> Self {
        match sign {
            Sign::Throttle(1..) => Self::hollow(Form::Plus, palette.faint),
            Sign::Throttle(_) => Self::hollow(Form::Minus, palette.faint),
            Sign::Input(InputFate::Lost) => Self::hollow(Form::Down, palette.vermilion),
            Sign::Input(InputFate::Merged) => Self::hollow(Form::Left, palette.yellow),
            Sign::Input(_) => Self::hollow(Form::Up, palette.orange),
            Sign::Join => Self::hollow(Form::Right, palette.green),
            Sign::Leave => Self::hollow(Form::Left, palette.weak),
            Sign::Gap => Self::hollow(Form::Cross, palette.weak),
            Sign::Bookmark(_) => Self::bookmark(palette),
        }
    }

    pub(super) fn bookmark(palette: &Palette) -> Self {
        Self::filled(Form::Flag, palette.yellow)
    }

    pub(super) fn fate(fate: Fate, palette: &Palette) -> Self {
        match fate {
            Fate::Confirmed => Self::filled(Form::Square, palette.sky.gamma_multiply(0.7)),
            Fate::Skipped => Self::filled(Form::Square, palette.sky.gamma_multiply(0.3)),
            Fate::Mispredicted => Self::filled(Form::Square, palette.orange),
            Fate::Discarded => Self::hollow(Form::Square, palette.orange.gamma_multiply(0.8)),
            _ => Self::hollow(Form::Square, palette.faint),
        }
    }

    pub(super) fn ghost(kind: GhostKind, palette: &Palette) -> Self {
        match kind {
            GhostKind::Authoritative => Self::filled(Form::Dashes, palette.text),
            GhostKind::Predicted => Self::hollow(Form::Disc, palette.yellow),
            GhostKind::Hidden => Self::hollow(Form::Cross, palette.text),
            GhostKind::OnScreen => Self::filled(Form::Dots, palette.weak),
        }
    }

    pub(super) fn is_filled(self) -> bool {
        self.is_filled
    }

    pub(super) fn paint(self, painter: &Painter, center: Pos2, radius: f32) {
        let stroke =
            Stroke::new(if self.is_filled { (radius * 0.45).min(2.4) } else { 1.2 }, self.color);
        let at = |[x, y]: [f32; 2]| center + vec2(x, y) * radius;
        let line = |points: &[[f32; 2]]| {
            _ = painter.line(points.iter().copied().map(at).collect(), stroke)
        };
        let polygon = |corners: &[[f32; 2]]| {
            let corners = corners.iter().copied().map(at).collect();
            painter.add(match self.is_filled {
                true => Shape::convex_polygon(corners, self.color, Stroke::NONE),
                false => Shape::closed_line(corners, stroke),
            });
        };
        match self.form {
            Form::Cross => [[[-0.9, -0.9], [0.9, 0.9]], [[-0.9, 0.9], [0.9, -0.9]]]
                .iter()
                .for_each(|l| line(l)),
            Form::Plus => {
                [[[-1.0, 0.0], [1.0, 0.0]], [[0.0, -1.0], [0.0, 1.0]]].iter().for_each(|l| line(l))
            }
            Form::Minus => line(&[[-1.0, 0.0], [1.0, 0.0]]),
            Form::Up => polygon(&[[0.0, -1.0], [1.0, 0.8], [-1.0, 0.8]]),
            Form::Down => polygon(&[[0.0, 1.0], [-1.0, -0.8], [1.0, -0.8]]),
            Form::Left => polygon(&[[-1.0, 0.0], [0.8, -1.0], [0.8, 1.0]]),
            Form::Right => polygon(&[[1.0, 0.0], [-0.8, 1.0], [-0.8, -1.0]]),
            Form::Diamond => polygon(&[[0.0, -1.1], [1.1, 0.0], [0.0, 1.1], [-1.1, 0.0]]),
            Form::Square => polygon(&[[-0.8, -0.8], [0.8, -0.8], [0.8, 0.8], [-0.8, 0.8]]),
            Form::Disc if self.is_filled => {
                _ = painter.circle_filled(center, radius * 0.9, self.color)
            }
            Form::Disc => _ = painter.circle_stroke(center, radius, stroke),
            Form::Flag => {
                line(&[[-0.7, 1.2], [-0.7, -1.2]]);
                polygon(&[[-0.7, -1.2], [1.2, -0.5], [-0.7, 0.2]]);
            }
            Form::Dashes => broken_circle(painter, center, radius, 0.62, self.color),
            Form::Dots => broken_circle(painter, center, radius, 0.3, self.color),
            Form::Arch => line(&[
                [-1.2, 0.8],
                [-0.9, -0.1],
                [-0.35, -0.6],
                [0.35, -0.6],
                [0.9, -0.1],
                [1.2, 0.8],
            ]),
            Form::Arrow => {
                arrow(painter, at([1.3, 0.0]), at([-1.3, 0.0]), Stroke::new(1.5, self.color))
            }
        }
    }

    /// Takes the room of a letter in `ui`.
    pub(super) fn show(self, ui: &mut Ui) -> Response {
        let (rect, response) = ui.allocate_exact_size(Vec2::splat(12.0), Sense::hover());
        self.paint(ui.painter(), rect.center(), 4.5);
        response
    }

    /// An entry of a legend, if the whole of it fits.
    pub(super) fn explain(self, ui: &mut Ui, text: &str) -> Option<Response> {
        let text =
            ui.painter().layout_no_wrap(text.to_owned(), theme::small(), Palette::of(ui).weak);
        if ui.available_width() < text.size().x + 15.0 {
            return None;
        }
        let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 3.0);
        self.show(ui);
        ui.spacing_mut().item_spacing.x = gap;
        Some(ui.label(text))
    }
}

fn broken_circle(painter: &Painter, center: Pos2, radius: f32, inked: f32, color: Color32) {
    let pieces = (radius * 0.5 / inked).clamp(5.0, 40.0) as u8;
    let at = |piece: f32| {
        center + Vec2::angled(piece / f32::from(pieces) * std::f32::consts::TAU) * radius
    };
    let piece = |piece: u8| [at(piece.into()), at(f32::from(piece) + inked)];
    painter.extend((0..pieces).map(|i| Shape::line_segment(piece(i), Stroke::new(1.4, color))));
}

/// A line with a head whose size does not grow with its length.
pub(super) fn arrow(painter: &Painter, from: Pos2, to: Pos2, stroke: Stroke) {
    let length = from.distance(to);
    if length >= 1.0 {
        let back = (from - to) / length * (2.5 + 2.0 * stroke.width).min(length * 0.6);
        let wing = back.rot90() * 0.55;
        painter.line_segment([from, to + back * 0.8], stroke);
        let head = vec![to, to + back + wing, to + back - wing];
        painter.add(Shape::convex_polygon(head, stroke.color, Stroke::NONE));
    }
}
