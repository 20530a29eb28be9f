//! Reads a line of a game's log, which is JSON but for the numbers that JSON lacks.

use super::parse::{Lexer, parse};
use super::{JsonLine, LineError, size};

impl<'a> JsonLine<'a> {
    /// Reads `text`, in which a number may also be `NaN`, `-Infinity`, `inf`, `1e99999` or the
    /// like. A line that is plainly too large to record is refused before a tree is built for it.
    ///
    /// # Errors
    /// As [`LineError`] says.
    pub fn parse(text: &'a [u8], scratch: &'a mut Vec<u8>) -> Result<Self, LineError> {
        let read = |json: &'a [u8]| {
            size::check(json)?;
            Ok(parse(json, text)?)
        };
        match read(text) {
            Err(LineError::Syntax(_)) if blank_non_finite(text, scratch) => read(scratch),
            result => result,
        }
    }
}

/// Copies `text` with a `0` and spaces for each number that is not finite. Says whether it has any.
fn blank_non_finite(text: &[u8], copy: &mut Vec<u8>) -> bool {
    text.clone_into(copy);
    let (mut lexer, mut has_any) = (Lexer(text), false);
    while let token @ [_, ..] = lexer.next() {
        let number = str::from_utf8(token).ok().and_then(|token| token.parse::<f64>().ok());
        if number.is_some_and(|number| !number.is_finite()) {
            let blanked = &mut copy[text.len() - lexer.0.len() - token.len()..][..token.len()];
            blanked.fill(b' ');
            (blanked[0], has_any) = (b'0', true);
        }
    }
    has_any
}
