//! Paints the players.

use egui::{Align2, Color32, FontId, Vec2, vec2};
use shrine::{Player, Rules};

use super::arena::{SHADOW, SHADOW_OFFSET};
use super::canvas::{Canvas, DANGER, HEALTH, PALE, SHIELD, VOID, color_of, point, share};

/// `flash` runs from 1 to 0 after a hit.
pub(super) fn paint(canvas: &Canvas<'_>, rules: &Rules, player: &Player, is_me: bool, flash: f32) {
    let (center, radius) = (point(player.pos), rules.player_radius.to_f32());
    let color = color_of(player.team());
    if !player.is_alive() {
        for arm in [vec2(0.5, 0.5), vec2(0.5, -0.5)].map(|arm| arm * radius) {
            canvas.line([center - arm, center + arm], 0.1, color.gamma_multiply(0.45));
        }
        return;
    }

    let aim = player.aim.to_radians();
    let ahead = Vec2::angled(aim) * radius;
    canvas.disc(center + SHADOW_OFFSET * 0.7, radius, SHADOW);
    canvas.glow(center, radius * 3.2, color, if is_me { 0.4 } else { 0.22 });
    if is_me {
        let sight = [center + ahead * 1.8, center + ahead * 11.0];
        canvas.streak(sight, 0.07, PALE.gamma_multiply(0.45));
    }

    let recoil = 0.3 * share(player.cooldown, rules.cooldown_inputs);
    let barrel = [center, center + ahead * (1.65 - recoil)];
    canvas.capsule(barrel, radius * 0.32, VOID);
    let heat = share(player.heat, rules.max_heat);
    canvas.capsule(barrel, radius * 0.22, PALE.lerp_to_gamma(DANGER, heat));
    canvas.disc(center, radius, if is_me { PALE } else { color.lerp_to_gamma(VOID, 0.45) });
    canvas.disc(center, radius * 0.82, color.lerp_to_gamma(Color32::WHITE, flash));
    if !is_me {
        let font = FontId::proportional((canvas.camera.scale * radius).round().max(6.0));
        let place = canvas.camera.project(center);
        canvas.painter.text(place, Align2::CENTER_CENTER, player.id.slot(), font, VOID);
    }

    if player.shielding {
        let half = rules.shield_half_arc.to_radians();
        let strength = 0.55 + 0.45 * share(player.energy, rules.max_energy);
        let sweep = [aim - half, aim + half];
        canvas.glow(center + ahead * 1.6, radius * 2.6, SHIELD, 0.4 * strength);
        canvas.arc((center, radius * 1.85), sweep, 0.26, SHIELD.gamma_multiply(0.35 * strength));
        let rim = SHIELD.lerp_to_gamma(PALE, 0.5).gamma_multiply(strength);
        canvas.arc((center, radius * 2.05), sweep, 0.1, rim);
    }
    if player.health < rules.max_health {
        let (left, health) =
            (center + vec2(-0.55, -radius - 0.4), share(player.health, rules.max_health));
        canvas.capsule([left, left + vec2(1.1, 0.0)], 0.09, VOID);
        canvas.capsule([left, left + vec2(1.1 * health, 0.0)], 0.055, health_color(health));
    }
}

pub(super) fn health_color(share: f32) -> Color32 {
    if share > 0.3 { HEALTH } else { DANGER }
}
