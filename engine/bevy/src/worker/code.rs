//! Looks in a system's source for what Bevy does not show: a `Local`, a clock, a random generator.
//!
//! It works only where the source is at hand, as it is under `cargo run`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use retick_record::Hazard;

/// How much of a source file is read.
const MAX_BYTES: u64 = 4 << 20;

const CLOCKS_AND_DICE: [&str; 9] = [
    "Instant::now",
    "SystemTime::now",
    "rand::rng",
    "rand::random",
    "thread_rng",
    "= rng()",
    "fastrand::",
    "from_entropy",
    "from_os_rng",
];

/// The hazards in the function `system`, if that is in `file`.
pub(super) fn hazards(system: &str, file: &str) -> Vec<(Hazard, String)> {
    let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    // In a workspace, the compiler names files from its root.
    let file = root.ancestors().find_map(|folder| File::open(folder.join(file)).ok());
    let text = file.and_then(|file| io::read_to_string(file.take(MAX_BYTES)).ok());
    hazards_in(system, &text.unwrap_or_default())
}

fn hazards_in(system: &str, text: &str) -> Vec<(Hazard, String)> {
    let code = function(system.split('<').next().unwrap_or(system), text);
    let local = code.iter().any(|line| line.contains("Local<")).then(|| {
        let text = format!("By its source, `{system}` has a `Local`, which is never rolled back.");
        (Hazard::KeptState, text + " Keep that in a resource which is.")
    });
    let call = CLOCKS_AND_DICE.iter().find(|call| code.iter().any(|line| line.contains(**call)));
    let call = call.map(|call| {
        let call = call.trim_matches([':', '=', ' ', '(', ')']);
        (
            Hazard::OutsideValue,
            format!("By its source, `{system}` calls `{call}`, which differs on every run."),
        )
    });
    local.into_iter().chain(call).collect()
}

/// The lines of a function as rustfmt lays it out, without comments.
fn function<'a>(name: &str, text: &'a str) -> Vec<&'a str> {
    let opens = |line: &str| {
        let after = line.split_once(&format!("fn {name}")).map(|(_, after)| after);
        after.is_some_and(|after| after.starts_with(['(', '<']))
    };
    let code = text.lines().map(|line| line.split("//").next().unwrap_or(line).trim_end());
    let mut lines = code.skip_while(|line| !opens(line));
    let Some(first) = lines.next() else { return Vec::new() };
    let end = format!("{}}}", &first[..first.len() - first.trim_start().len()]);
    let rest = lines.take_while(|line| *line != end && !first.ends_with('}'));
    std::iter::once(first).chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_systems_own_code_counts() {
        let text = "fn roll_twice(n: Local<u8>) {\r\n}\r\n\r\nfn roll(dice: Res<Dice>) {\r\n    \
                    // Not thread_rng.\r\n    if x {\r\n    }\r\n    Instant::now();\r\n}\r\n\
                    fn idle() {}\r\nfn count(n: Local<u8>) {\r\n}\r\n";
        let found =
            |system| hazards_in(system, text).into_iter().map(|(_, text)| text).collect::<Vec<_>>();
        assert_eq!(
            found("roll"),
            ["By its source, `roll` calls `Instant::now`, which differs on every run."]
        );
        assert!(found("count<u8>")[0].contains("has a `Local`"));
        assert_eq!([found("idle"), found("missing")], [[""; 0]; 2]);
    }
}
