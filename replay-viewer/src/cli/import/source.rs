//! Opens a log as text: from a file or standard input, gzipped or not, finished or still growing.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::path::Path;
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;

use crate::words;

/// How often a growing log is looked at.
const POLL: Duration = Duration::from_millis(50);
const BUFFER_BYTES: usize = 1 << 16;

/// Says whether to stop waiting for more.
pub(super) type IsStopped<'a> = &'a (dyn Fn() -> bool + Sync);

pub(super) fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn name(path: &Path) -> String {
    if is_standard_input(path) { "standard input".to_owned() } else { words::path(path) }
}

/// With `follow`, it waits for the file to be made and to grow.
pub(super) fn open<'a>(
    path: &Path,
    follow: Option<IsStopped<'a>>,
    bar: &ProgressBar,
) -> io::Result<impl BufRead + use<'a>> {
    let bytes: Box<dyn Read> = match follow {
        _ if is_standard_input(path) => Box::new(io::stdin().lock()),
        Some(is_stopped) => Box::new(Tail::open(path, is_stopped)?),
        None => Box::new(File::open(path)?),
    };
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bar.wrap_read(bytes));
    // No text begins with the first byte of a gzip file.
    let bytes: Box<dyn Read> = match bytes.fill_buf()? {
        [0x1f, ..] => Box::new(MultiGzDecoder::new(bytes)),
        _ => Box::new(bytes),
    };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(BufReader::with_capacity(BUFFER_BYTES, text))
}

/// A file that ends only when it has been read to its end after the stop.
struct Tail<'a> {
    file: File,
    is_stopped: IsStopped<'a>,
}

impl<'a> Tail<'a> {
    fn open(path: &Path, is_stopped: IsStopped<'a>) -> io::Result<Self> {
        loop {
            match (is_stopped(), File::open(path)) {
                (false, Err(error)) if error.kind() == ErrorKind::NotFound => {
                    std::thread::sleep(POLL)
                }
                (_, file) => return Ok(Self { file: file?, is_stopped }),
            }
        }
    }
}

impl Read for Tail<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (is_stopped, count) = ((self.is_stopped)(), self.file.read(buffer)?);
            let facts = match count {
                0 if !is_stopped && !buffer.is_empty() => self.file.metadata()?,
                _ => return Ok(count),
            };
            if !facts.is_file() {
                return Ok(0);
            }
            // A game that is started again writes its log anew.
            if facts.len() < self.file.stream_position()? {
                self.file.rewind()?;
            }
            std::thread::sleep(POLL);
        }
    }
}
