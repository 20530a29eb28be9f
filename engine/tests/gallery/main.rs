//! Small games, each with one bug that real games have shipped, and what `explain` says of it.
//! Where the bug lies in a step, `diagnose` must name its line.
//!
//! Every game is played twice: with its bug, and with the fix, which must be clean. To read the
//! reports, run `cargo test --workspace --test gallery -- --nocapture --test-threads 1`.
#![cfg(feature = "ggrs")]

mod harness;

/// The machines differ before the first step.
mod start {
    mod late_joiner;
    mod left_from_last_match;
    mod local_player_first;
    mod unshared_seed;
}

/// The machines apply different inputs, or treat equal ones differently.
mod inputs {
    mod input_status;
    mod late_order;
    mod skipped_rollback;
    mod unrounded_stick;
}

/// Something writes to the state outside the step.
mod between_steps {
    mod ghost_preview;
    mod local_game_speed;
    mod menu_rolls_dice;
    mod renderer_writes_back;
    mod round_restarts_on_animation;
    mod server_console;
    mod shop_spends_at_once;
}

/// A load gives something else than was saved.
mod loading {
    mod forgotten_field;
    mod mispredicted_spawn_survives;
    mod rounded_floats;
    mod saved_as_bytes;
    mod shallow_copy;
    mod undone_move;
}

/// The step depends on state that is not saved, or not recorded.
mod hidden_state {
    mod generator_outside;
    mod id_counter;
    mod previous_buttons;
    mod shared_path_cache;
    mod skipped_field;
    mod skipped_timer;
}

/// The machines run different code or rules.
mod builds {
    mod files_in_disk_order;
    mod harmless_patch;
    mod local_mod;
    mod pointer_width;
    mod stale_build;
    mod stale_client;
}

/// Floats come out differently.
mod floats {
    mod fused_multiply_add;
    mod negative_zero;
    mod pile_of_bodies;
    mod zero_length;
}

/// The same things come in another order.
mod order {
    mod argument_order;
    mod hash_map_order;
    mod sorted_by_address;
    mod sorted_by_translation;
    mod tied_scores;
}

/// The step reads what is particular to its machine.
mod local {
    mod debug_check;
    mod decimal_comma;
    mod off_screen;
    mod screen_shake;
    mod wall_clock;
}

/// It is hard to tell the line, or the machine, from an innocent one.
mod line {
    mod by_chance;
    mod debug_marker;
    mod early_exit;
    mod engine_dice;
    mod free_slots;
    mod leaked_counter;
    mod lone_roll;
    mod shared_pointer;
    mod tracked_fields;
    mod tuning_table;
    mod two_bugs;
    mod varying_runs;
    mod what_to_track;
}

/// A step never ends.
mod panics {
    mod selected_unit_dies;
    mod share_of_nobody;
}

/// A client predicts a part of the state, and the server does something else.
mod prediction {
    mod missing_touch;
    mod server_only_rule;
    mod tracked_health;
}

/// The bug lies in what only the server simulates, so it takes `diagnose` and the game's code.
mod unpredicted {
    mod free_list;
    mod loot_from_a_set;
    mod stale_cache;
}
