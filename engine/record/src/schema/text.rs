//! Keeps text from a file from acting on the terminal that shows it.

use std::borrow::Cow;

/// `text` with control characters and direction overrides spelt out as `\u001b`.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.into();
    }
    let spell = |c: char| if is_active(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    text.chars().map(spell).collect()
}
