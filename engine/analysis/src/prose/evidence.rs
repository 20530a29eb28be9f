//! What the records show of a desync, in sentences.

use super::{brief, by_value, field_name, listed};
use crate::replay::{ChangeKind, Header, Peer, Timeline, Version};
use crate::report::Field;
use crate::schema::{Path, Value};
use crate::sim::{Command, PlayerId, Tick};

/// How many players' inputs a sentence has.
const MAX_INPUTS: usize = 8;

/// What the records show of the states from which a step began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Starts {
    Equal,
    /// The last step left them equal, and nobody looked at them since.
    Unseen,
    Unequal,
}

/// What was equal before a step whose results differ.
pub(crate) fn premises(header: &Header, starts: Starts, has_inputs: bool) -> String {
    let inputs = |equal| match has_inputs {
        true => equal,
        false => ". The inputs were not recorded, and may have differed.",
    };
    match starts {
        Starts::Equal => {
            format!("The step began from equal states{}", inputs(" and had equal inputs."))
        }
        Starts::Unseen => format!(
            "The states were equal one tick earlier{} {}",
            inputs(", and the step had equal inputs."),
            unseen_start(header)
        ),
        Starts::Unequal => MAY_FOLLOW.to_owned(),
    }
}

pub(crate) const MAY_FOLLOW: &str = "This was equal before the step, but other fields differed already, so it may follow from those.";
pub(crate) const DOES_NOT_FOLLOW: &str =
    "Other fields differed already, but this has a cause of its own.";

fn unseen_start(header: &Header) -> String {
    if header.imported {
        return "A log cannot tell a fault in the step from a write or a load just before it."
            .into();
    }
    format!(
        "The recorder was not shown the state just before the step, so a write between steps \
         would look the same; `{}` tells the two apart.",
        if header.is_from_c() { "retick_observe" } else { "Recorder::observe" }
    )
}

pub(crate) fn of_panic(timeline: &Timeline, version: &Version) -> String {
    let (header, commands) = (timeline.header(), &version.commands);
    let input = |c: &Command<_>| {
        format!("{} from player {}", brief(&Some(header.input.value(&c.input))), c.player)
    };
    let mut parts: Vec<_> = commands.inputs.iter().take(MAX_INPUTS).map(input).collect();
    parts.extend(
        commands
            .inputs
            .get(MAX_INPUTS..)
            .filter(|rest| !rest.is_empty())
            .map(|rest| format!("{} more", rest.len())),
    );
    parts.extend(
        commands.joins.iter().take(MAX_INPUTS).map(|player| format!("player {player}'s join")),
    );
    parts.extend(
        commands.leaves.iter().take(MAX_INPUTS).map(|player| format!("player {player}'s leave")),
    );
    let given = if parts.is_empty() { "no commands".to_owned() } else { listed(parts) };
    let how = match (timeline.is_complete(), timeline.format_version()) {
        (false, _) => "it hung, or the process was ended there",
        (true, 1) => "it panicked, or an error ended the recording there",
        (true, _) => "it panicked, or the game left its loop there",
    };
    format!("A step began on {} and never ended: {how}. It was given {given}.", header.peer)
}

/// What a difference between a server and a client that only records may come down to.
pub(crate) const LEFT_TO_SERVER: &str =
    "If the client leaves this field to the server, hint it as cosmetic.";

pub(crate) const CLEARED: &str = "Nothing that the client could not foresee accounts for that.";
pub(crate) const SENDER_UNKNOWN: &str = "The files do not show which of them the player sent.";
pub(crate) const UNLESS_ALL_DID: &str =
    "That is a desync unless every other machine made the same change.";
pub(crate) const MAYBE_A_STAND_IN: &str = "If the client's state is only a stand-in until the \
    server's arrives, record no step before that `snapshot`.";

/// Of a change after tick `before`, which the step may have `spread` to another field.
pub(crate) fn before_the_step(
    kind: ChangeKind,
    machines: &[Peer],
    before: Tick,
    spread: Option<&Path>,
) -> String {
    let who = listed(machines);
    let what = match kind {
        ChangeKind::Restore => format!(
            "when {who} went back to tick {before}, the load gave something else than was saved"
        ),
        ChangeKind::Outside => format!("on {who} it changed after tick {before}, outside any step"),
    };
    let spread = spread.map(|path| format!(" The step then spread that to {}.", field_name(path)));
    format!("That is before the step ran: {what}.{}", spread.unwrap_or_default())
}

/// Of a difference that no step in the files made. Of so many `machines`, the `joiners` ran none.
pub(crate) fn earlier_difference(tick: Tick, joiners: &[Peer], machines: usize) -> String {
    match tick.0 {
        0 => "The machines differed before their first step.".to_owned(),
        _ if (1..machines).contains(&joiners.len()) => {
            format!(
                "That is the state from which {} went on, and not a step's result. Either side may \
                 be stale: a load may lose a value, or rebuild one that had long been wrong.",
                listed(joiners)
            )
        }
        _ => "It began earlier, on a tick that the files do not hold, or on this one.".to_owned(),
    }
}

pub(crate) fn other_inputs(
    player: PlayerId,
    inputs: impl Iterator<Item = (Peer, Option<Value>)>,
) -> String {
    let sides = by_value(inputs).into_iter();
    let sides = sides.map(|(value, peers)| format!("{} on {}", brief(&value), listed(peers)));
    format!("Player {player}'s input was {}.", sides.collect::<Vec<_>>().join(", but "))
}

/// Of the input that `teller` has, while the `guessers` kept another.
pub(crate) fn true_input(
    teller: Peer,
    input: &Option<Value>,
    is_sure: bool,
    guessers: &[Peer],
) -> String {
    let value = brief(input);
    let sent = match input {
        Some(_) if is_sure => format!("The player really sent {value}, by the record of {teller}."),
        Some(_) => format!(
            "{teller} has {value} as what the player sent, but the files do not show which end changed it."
        ),
        None => format!("The player had left, by the record of {teller}."),
    };
    match guessers {
        [] => sent,
        _ => format!("{sent} {} kept a wrong guess, and never rolled back.", listed(guessers)),
    }
}

pub(crate) fn not_applied(player: PlayerId, inputs: [Option<Value>; 2]) -> String {
    let [applied, sent] = inputs.each_ref().map(brief);
    format!("Player {player} really sent {sent}, but the server applied {applied}.")
}

pub(crate) fn never_sent(player: PlayerId, inputs: [Option<Value>; 2], ticks: u32) -> String {
    let [applied, sent] = inputs.each_ref().map(brief);
    format!(
        "Player {player}'s input was {sent} on their client, but the server applied {applied}, \
         which that client never had. It went on so for {ticks} ticks at least, and the files do \
         not show which end changed it."
    )
}

pub(crate) fn partly_known(entity: &str) -> String {
    format!(
        "The step began with {entity} equal and had equal inputs, and nothing is reported to have \
         touched it. But the client simulated or knew only a part of the world, so this is either a \
         bug or an interaction that no `touch` reports."
    )
}

/// Of two runs on one machine.
pub(crate) fn repeated(header: &Header, starts: Starts) -> String {
    let both = "Both runs were given the same state and the same inputs.";
    if starts == Starts::Unseen {
        format!("{both} {}", unseen_start(header))
    } else {
        both.to_owned()
    }
}

pub(crate) fn even_one_machine(field: &Field) -> String {
    format!("Even one machine got two results from that: {field}.")
}

pub(crate) fn of_heavy_mode(peer: Peer, has_result: bool) -> String {
    let second = match has_result {
        true => "The second run was heavy mode's, from a saved and loaded state.".to_owned(),
        false => format!(
            "On {peer}, heavy mode ran the step once more from a saved and loaded state, and that \
             run failed."
        ),
    };
    format!(
        "{second} So the step reads something that saving loses, or something outside the state."
    )
}

/// Of the game's own checksums: `peer` reported them, or has recorded others than `other`.
pub(crate) fn of_alarm(peer: Peer, other: Option<Peer>, is_all_equal: bool) -> String {
    let alarm = match other {
        Some(other) => format!("The game's own checksums on {other} and {peer} differ"),
        None => format!("The game on {peer} reported that checksums differ"),
    };
    match is_all_equal {
        true => format!(
            "{alarm}, but every recorded field is equal. So the checksum covers something that is \
             not recorded, which differs by this tick."
        ),
        false => format!("{alarm}, and these records cannot show why."),
    }
}

/// In place of [`premises`], where a clue says that the step has more state than was compared.
pub(crate) const COMPARED_PREMISES: &str =
    "All that is compared was equal before the step, and so were its inputs.";

pub(crate) fn of_failed_load(peer: Peer) -> String {
    format!("{peer} began to load that tick and never finished, so it panicked in the load.")
}

pub(crate) fn first_guess(player: PlayerId) -> String {
    format!("Player {player}'s input was a guess only the first time, which a step can see.")
}

/// Of a field that the `first` machines changed after tick `before`, and the others after later ones.
pub(crate) fn uneven_change(first: &[Peer], before: Tick, later: &[(Peer, Tick)]) -> String {
    let later = listed(later.iter().map(|(peer, tick)| format!("on {peer} after tick {tick}")));
    format!(
        "That is before the step ran. Each machine changed it outside any step, but not at the same \
         point: on {} after tick {before}, and {later}.",
        listed(first)
    )
}
