//! Lists the completions of a path that is being typed.

use std::path::{MAIN_SEPARATOR, Path, PathBuf, is_separator};

pub(crate) use retick::internal::replay::is_replay;

/// Typing narrows a longer list down.
const MAX_CHOICES: usize = 500;

/// The path that `typed` means. As in a shell, `~/` is the home folder.
pub(crate) fn resolve(typed: &str) -> PathBuf {
    let typed = typed.trim();
    let at_home = Path::new(typed).strip_prefix("~").ok();
    at_home.and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(typed.into())
}

/// The folder that has been typed in full, with its separator, and the start of a name in it.
pub(crate) fn split(typed: &str) -> (&str, &str) {
    typed.split_at(typed.rfind(is_separator).map_or(0, |at| at + 1))
}

/// The names of the folders and replays that complete `typed`. A folder's ends in a separator.
pub(crate) fn choices(typed: &str) -> Vec<String> {
    let (folder, start) = split(typed);
    let (entries, start) = (resolve(folder).join(".").read_dir(), start.to_lowercase());
    let choice = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_hidden = name.starts_with('.') && start.is_empty();
        match entry.path() {
            _ if is_hidden || !name.to_lowercase().starts_with(&start) => None,
            path if path.is_dir() => Some(format!("{name}{MAIN_SEPARATOR}")),
            path => is_replay(&path).then_some(name),
        }
    };
    let mut names: Vec<_> = entries.into_iter().flatten().flatten().filter_map(choice).collect();
    names.extend(start.is_empty().then(|| format!("..{MAIN_SEPARATOR}")));
    names.sort();
    names.truncate(MAX_CHOICES);
    names
}
