//! The command lines that a report proposes.

use std::path::Path;

use crate::replay::{Peer, shown};
use crate::schema;
use crate::sim::Tick;

/// `retick SUBCOMMAND PATH…`, quoted for this platform's shells. It opens at `place` if there is one, and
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

/// One word for this platform's shells. `cmd` knows only double quotes, which PowerShell takes too.
pub fn quote(word: String) -> String {
    quote_for(cfg!(windows), word)
}

fn quote_for(is_windows: bool, word: String) -> String {
    let plain = if is_windows { r"/._-\:" } else { "/._-" };
    match word.chars().all(|c| c.is_ascii_alphanumeric() || plain.contains(c)) {
        true => word,
        // No quoting keeps these from both shells. This is PowerShell's, and `cmd` finds no such file.
        false if is_windows && word.contains(['$', '`', '%', '"']) => {
            format!("'{}'", word.replace('\'', "''"))
        }
        false if is_windows => format!("\"{}\"", word.trim_end_matches('\\')),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_quote_what_a_shell_would_split() {
        let line =
            command("view", &["-x"], Some((Peer::Server, Tick(7))), &["a[].b".parse().unwrap()]);
        assert_eq!(
            line.replace('"', "'"),
            "retick view ./-x --tick 7 --peer server --ignore='a[].b'"
        );
        let quoted = |is_windows| {
            ["it's here", r"C:\a", r"C:\my games\", "$5"]
                .map(|word| quote_for(is_windows, word.into()))
        };
        assert_eq!(quoted(false), [r"'it'\''s here'", r"'C:\a'", r"'C:\my games\'", "'$5'"]);
        assert_eq!(quoted(true), [r#""it's here""#, r"C:\a", r#""C:\my games""#, "'$5'"]);
    }
}
