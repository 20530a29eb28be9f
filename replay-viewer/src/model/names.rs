//! Keeps the names that players gave themselves.

use std::collections::BTreeMap;

use retick::PlayerId;
use retick::internal::replay::Name;
use retick::schema::printable;

/// Beside a body, in a menu or in a line of the feed, a name has room for so many characters.
const SHORT_CHARS: usize = 20;

/// Every text in it is safe to print.
#[derive(Default)]
pub(crate) struct Names(BTreeMap<PlayerId, String>);

impl Names {
    /// A blank name is none.
    pub(crate) fn learn(&mut self, name: &Name) {
        if !name.text.trim().is_empty() {
            self.0.insert(name.player, printable(name.text.trim()).into_owned());
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.0.iter().map(|(&player, name)| (player, name.as_str()))
    }

    /// The short name, or else the number.
    pub(crate) fn called(&self, player: PlayerId) -> String {
        self.short(player).unwrap_or_else(|| format!("player {player}"))
    }

    pub(crate) fn short(&self, player: PlayerId) -> Option<String> {
        let name = self.0.get(&player)?;
        let is_long = name.chars().count() > SHORT_CHARS;
        Some(if is_long { format!("{name:.0$}…", SHORT_CHARS - 1) } else { name.clone() })
    }
}
