//! What a log leaves open, in sentences.

use crate::sim::Tick;

/// Of a difference on `tick`, whose step the logs do not show from its start.
pub(crate) fn between_samples(last_equal: Option<Tick>, tick: Tick) -> String {
    match last_equal {
        Some(last) if last + 1 == tick => format!("They last agreed in that on tick {last}."),
        Some(last) => format!(
            "They last agreed in that on tick {last}, and the logs have no tick in common since. \
             So it began on one of the ticks {} to {tick}.",
            last + 1
        ),
        None => "The logs have no earlier tick in common, so it began on this tick or at any time \
                 before."
            .to_owned(),
    }
}

/// In place of any claim that the states were equal before.
pub(crate) const ROUNDED: &str = "It is the first difference that the logs show. But their floats \
    look rounded, so the machines may have parted earlier, in digits that were not logged.";

/// Of two runs on one machine.
pub(crate) const UNLESS_MORE_INPUTS: &str =
    "That holds if the log's `inputs` are all that the step was given, for every player.";

/// Of a client that went wrong and stayed so.
pub(crate) const NEVER_CORRECTED: &str = "The logs show no cause for that, and no correction \
    afterwards. It may still have been only a prediction.";

pub(crate) const LOG_EXACTLY: &str =
    "Log every bit of each float, as the loggers in the manual do, and compare again.";
pub(crate) const HINT_A_SET: &str = "If the order of that list means nothing, import with \
    `--hints FILE.toml`, and `set = [\"LIST\"]` in that file.";
