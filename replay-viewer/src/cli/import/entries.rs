//! Cuts the text of a log into entries: its lines, and objects that are printed over several.

use std::io::{BufRead, ErrorKind};

use anyhow::ensure;

/// The longest entry. It holds the largest state that a replay can.
const MAX_ENTRY_BYTES: usize = 64 << 20;

pub(super) struct Entries<R> {
    text: R,
    bytes: Vec<u8>,
    lines_read: u64,
    /// The number of the line on which the latest entry begins.
    pub(super) line: u64,
    /// Whether the last line ended with a CR, to which an LF may belong.
    is_after_return: bool,
    /// Whether a compressed log has ended before its trailer.
    pub(super) is_cut_off: bool,
}

pub(super) struct Entry<'a> {
    /// Without the space around it, or a comma after it.
    pub(super) text: &'a [u8],
    /// Whether the log ends in it, as it does if the game crashed while writing it.
    pub(super) is_unended: bool,
}

/// By how many brackets `line` nests deeper at its end. No string goes on over a line's end.
fn nesting(line: &[u8]) -> i64 {
    let (mut depth, mut is_in_text, mut bytes) = (0, false, line.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_text = !is_in_text,
            b'{' | b'[' if !is_in_text => depth += 1,
            b'}' | b']' if !is_in_text => depth -= 1,
            _ => {}
        }
    }
    depth
}

impl<R: BufRead> Entries<R> {
    pub(super) fn new(text: R) -> Self {
        let bytes = Vec::new();
        Self { text, bytes, lines_read: 0, line: 0, is_after_return: false, is_cut_off: false }
    }

    /// The number of the line on which the next entry begins.
    pub(super) fn next_line(&self) -> u64 {
        self.lines_read + 1
    }

    pub(super) fn next(&mut self) -> anyhow::Result<Option<Entry<'_>>> {
        self.bytes.clear();
        self.line = self.next_line();
        let mut is_ended = self.append_line()?;
        if !is_ended && self.bytes.is_empty() {
            return Ok(None);
        }
        let mut depth = i64::from(self.bytes.trim_ascii() == b"{");
        while depth > 0 && is_ended {
            self.bytes.push(b'\n');
            let start = self.bytes.len();
            is_ended = self.append_line()?;
            depth += nesting(&self.bytes[start..]);
        }
        // A file system may fill the end of a file with zeros after a crash.
        let is_filler = |byte: &&u8| matches!(byte, b',' | 0) || byte.is_ascii_whitespace();
        let length = self.bytes.len() - self.bytes.iter().rev().take_while(is_filler).count();
        Ok(Some(Entry { text: self.bytes[..length].trim_ascii_start(), is_unended: !is_ended }))
    }

    /// Says whether the line has an end: LF, CRLF or CR.
    fn append_line(&mut self) -> anyhow::Result<bool> {
        loop {
            let ahead = match self.text.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    self.is_cut_off = true;
                    return Ok(false);
                }
                Ok([]) => return Ok(false),
                ahead => ahead?,
            };
            if std::mem::take(&mut self.is_after_return) && ahead[0] == b'\n' {
                self.text.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', ahead);
            let part = &ahead[..end.unwrap_or(ahead.len())];
            ensure!(self.bytes.len() + part.len() <= MAX_ENTRY_BYTES, "a line may have 64 MiB");
            self.bytes.extend_from_slice(part);
            self.is_after_return = end.is_some_and(|end| ahead[end] == b'\r');
            let used = part.len() + usize::from(end.is_some());
            self.text.consume(used);
            if end.is_some() {
                self.lines_read += 1;
                return Ok(true);
            }
        }
    }
}
