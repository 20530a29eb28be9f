//! Defines the rules: the game's tunable numbers.

use retick::math::{Angle, Fx};
use retick::sim::Favor;
use serde::{Deserialize, Serialize};

/// Sizes in world units, and durations in ticks or in a player's own inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// The ticks a second that the rest is scaled to. Bots pace themselves by it.
    pub tick_rate: u32,
    /// Whether the present can save a target whom the shooter saw hit.
    pub favor: Favor,

    /// The size of a player.
    pub player_radius: Fx,
    /// How far one input moves a player.
    pub player_step: Fx,
    /// A player's health at the start of a life.
    pub max_health: u16,
    /// The inputs from a death to the respawn.
    pub respawn_inputs: u16,

    /// The size of a bullet.
    pub bullet_radius: Fx,
    /// How far a bullet flies in a tick.
    pub bullet_speed: Fx,
    /// The ticks that a bullet flies if nothing stops it.
    pub bullet_ticks: u16,
    /// The health that a hit takes.
    pub bullet_damage: u16,
    /// The inputs from one shot to the next.
    pub cooldown_inputs: u16,
    /// The heat that a shot adds. Each input takes 1 away.
    pub heat_per_shot: u16,
    /// The heat at which the gun locks until it is cold.
    pub max_heat: u16,

    /// How far to either side of the aim a shield reaches.
    pub shield_half_arc: Angle,
    /// A full shield's energy. Each input with the shield down restores 1.
    pub max_energy: u16,
    /// The energy below which a shield cannot be raised, though it may stay up.
    pub energy_to_raise: u16,
    /// The energy that each input with the shield up costs.
    pub energy_per_input: u16,
    /// The energy that stopping a bullet costs.
    pub energy_per_block: u16,

    /// The size of a boulder.
    pub boulder_radius: Fx,
    /// The part of a push, from 0 to 1, that a boulder gives way to.
    pub boulder_yield: Fx,
    /// How far out of reach a boulder is still predicted. It must cover a round
    /// trip's walk: a boulder dropped sooner falls back to where the latest
    /// snapshot has it, from before the push.
    pub boulder_margin: Fx,

    /// The size of a shrine.
    pub shrine_radius: Fx,
    /// The ticks that a team must stand on a shrine unopposed to take it.
    pub capture_ticks: u16,
    /// The ticks between the points that a shrine earns its owner.
    pub tribute_ticks: u16,
    /// The points for a kill.
    pub kill_score: u16,
    /// The points that win a round.
    pub winning_score: u16,
    /// The ticks from a win to the next round.
    pub intermission_ticks: u16,
}

impl Rules {
    /// The standard rules, which play alike at any `tick_rate`. It is clamped to 10 to 240.
    pub fn new(tick_rate: u32, favor: Favor) -> Self {
        let tick_rate = tick_rate.clamp(10, 240);
        let per_second = |units| Fx::ratio(units, tick_rate as i32);
        let millis = |millis: u32| ((millis * tick_rate + 500) / 1000) as u16;
        Self {
            tick_rate,
            favor,

            player_radius: Fx::HALF,
            player_step: per_second(6),
            max_health: 100,
            respawn_inputs: millis(2000),

            bullet_radius: Fx::ratio(1, 8),
            bullet_speed: per_second(22),
            bullet_ticks: millis(2200),
            bullet_damage: 10,
            cooldown_inputs: millis(167),
            heat_per_shot: millis(267),
            max_heat: millis(1500),

            shield_half_arc: Angle::from_degrees(60),
            max_energy: millis(4000),
            energy_to_raise: millis(1000),
            energy_per_input: 2,
            energy_per_block: millis(500),

            boulder_radius: Fx::ONE,
            boulder_yield: Fx::HALF,
            boulder_margin: Fx::from_int(3),

            shrine_radius: Fx::ratio(5, 2),
            capture_ticks: millis(2000),
            tribute_ticks: millis(2000),
            kill_score: 1,
            winning_score: 100,
            intermission_ticks: millis(4000),
        }
    }
}
