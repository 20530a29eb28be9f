//! The command lines that a report proposes.

use std::path::Path;

use crate::replay::{Peer, shown};
use crate::schema;
use crate::sim::Tick;

/// `retick SUBCOMMAND PATH…`, quoted for a POSIX shell. It opens at `place` if there is one, and
/// sets the `ignored` fields aside.
pub fn command(
    subcommand: &str,
    paths: &[impl AsRef<Path>],
    place: Option<(Peer, Tick)>,
    ignored: &[schema::Path],
) -> String {
    let mut words = vec!["retick".to_owned(), subcommand.to_owned()];
    for path in paths.iter().map(|path| shown(path.as_ref())) {
        words.push(quote(if path.starts_with('-') { format!("./{path}") } else { path }));
    }
    words.extend(place.map(|(peer, tick)| format!("--tick {tick} --peer {peer}")));
    words.extend(ignored.iter().map(|field| format!("--ignore={}", quote(field.to_string()))));
    words.join(" ")
}

fn quote(word: String) -> String {
    match word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        true => word,
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_quote_what_a_shell_would_split() {
        let line = command(
            "view",
            &["it's here", "-x"],
            Some((Peer::Server, Tick(7))),
            &["a[].b".parse().unwrap()],
        );
        assert_eq!(
            line,
            r"retick view 'it'\''s here' ./-x --tick 7 --peer server --ignore='a[].b'"
        );
    }
}
