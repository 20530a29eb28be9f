//! The code of format 2: rows of numbers, each set against the last of its series.
//!
//! What a row costs, in bytes and in time, follows what is unexpected in it. The code learns as it
//! goes, and carries on from one chunk to the next, so that ending a chunk costs next to nothing.
//! Only a *key chunk* starts afresh, with a whole state.
//!
//! The rows that say which steps there were form the *outline*. It has a code of its own, which a
//! reader can follow without the rest.

mod bytes;
mod fields;
mod item;
mod list;
mod memory;
mod number;
mod series;
mod share;
#[cfg(test)]
mod tests;
mod tracker;
mod value;
mod word;

use crate::range::{Decoder, Encoder};
use fields::{Done, Literals};
use series::Model;
use xxhash_rust::xxh3::xxh3_64;

use super::Revision;
use super::bytes::{Budget, Bytes, MAX_CHUNK_WORDS, ROW_WORDS, put};
use super::kind::Key;
use super::rows::Rows;
use crate::schema::{Buffer, FlatRef, MAX_BYTES, MAX_WORDS};

/// How many words of work one chunk may take.
const MAX_WORK: usize = 1 << 26;
/// How many words the series may hold on to, and have held, from one key chunk to the next.
const MAX_HELD: usize = 1 << 25;

/// How many fields a row may unfold to. Those without words cost memory too.
const MAX_NODES: usize = 4 * MAX_WORDS;

#[inline]
fn check_size([words, bytes]: [usize; 2]) -> Done {
    let fits = words <= MAX_WORDS && bytes <= MAX_BYTES;
    fits.then_some(()).ok_or_else(|| "a row is too long".into())
}

/// Ties a chunk to the one before it, so that it is never read after another.
fn seal_of(parts: [&[u8]; 2]) -> [u8; 2] {
    let [outline, rest] = parts.map(xxh3_64);
    ((outline ^ rest.rotate_left(1)) as u16).to_le_bytes()
}

/// Writes the chunks from one key chunk to the next.
pub(super) struct StreamWriter {
    model: Model,
    codes: [Encoder; 2],
    literals: Vec<u8>,
    rows: u64,
    seal: [u8; 2],
}

impl StreamWriter {
    pub(super) fn new(schemas: &Revision) -> Self {
        Self {
            model: Model::new(schemas),
            codes: Default::default(),
            literals: Vec::new(),
            rows: 0,
            seal: [0; 2],
        }
    }

    /// Between two chunks: goes on with grown schemas, and says whether it can.
    pub(super) fn revise(&mut self, revision: &Revision) -> bool {
        self.model.revise(revision)
    }

    #[inline]
    pub(super) fn put(&mut self, key: Key, value: FlatRef<'_>) -> Done {
        self.rows += 1;
        check_size([value.words.len(), value.bytes.len()])?;
        let table = self.model.code_key(&mut self.codes[0], key)?;
        let coder = &mut self.codes[usize::from(!self.model.is_outline(table))];
        self.model.code_row(coder, &mut Literals::Written(&mut self.literals), table, value)
    }

    /// The bytes of this chunk so far.
    pub(super) fn len(&self) -> usize {
        self.codes[0].len() + self.codes[1].len() + self.literals.len()
    }

    /// Whether the chunk should end, to stay well within what a reader takes.
    pub(super) fn is_chunk_full(&self) -> bool {
        self.model.budgets.work.0 < MAX_WORK / 4 * 3 || self.len() > 4 << 20
    }

    /// How many words it has taken to hold since the key chunk began.
    pub(super) fn held(&self) -> usize {
        MAX_HELD - self.model.budgets.held.0
    }

    /// Whether the next chunk should be a key chunk for that reason, if the first took `first` words.
    pub(super) fn is_full(&self, first: usize) -> bool {
        self.held() - first > (MAX_HELD - first) / 4
    }

    /// Ends a chunk. Its bytes come in two parts, of which only the second will compress.
    pub(super) fn finish_chunk(&mut self) -> [Vec<u8>; 2] {
        let codes = self.codes.each_mut().map(Encoder::finish);
        let seal = std::mem::replace(&mut self.seal, seal_of([&codes[0], &codes[1]]));
        let mut bytes = seal.to_vec();
        put(&mut bytes, self.model.revision.into());
        put(&mut bytes, std::mem::take(&mut self.rows));
        codes.iter().for_each(|code| put(&mut bytes, code.len() as u64));
        bytes.extend(codes.iter().flatten());
        self.model.budgets.work = Budget(MAX_WORK);
        [bytes, std::mem::take(&mut self.literals)]
    }
}

/// Reads the chunks from one key chunk to the next, in their order. After an error it is of no use.
pub(super) struct StreamReader {
    model: Model,
    /// Whether it follows the outline alone.
    is_outline: bool,
    seal: [u8; 2],
}

impl StreamReader {
    pub(super) fn new(schemas: &Revision, is_outline: bool) -> Self {
        Self { model: Model::new(schemas), is_outline, seal: [0; 2] }
    }

    /// Between two chunks: goes on with grown schemas, and says whether it can.
    pub(super) fn revise(&mut self, revision: &Revision) -> bool {
        self.model.revise(revision)
    }

    pub(super) fn is_outline(&self) -> bool {
        self.is_outline
    }

    /// Reads the next chunk. Without `rows` to unfold it to, that costs only what changed in it.
    pub(super) fn read(&mut self, bytes: &[u8], mut rows: Option<&mut Rows>) -> Done {
        let mut bytes = Bytes(bytes);
        if bytes.take(2)? != self.seal {
            return Err("it does not follow the chunk before it".into());
        } else if bytes.unsigned()? != u64::from(self.model.revision) {
            return Err("the list of its fields is missing".into());
        }
        let (count, lengths) = (bytes.size()?, [bytes.size()?, bytes.size()?]);
        let codes = [bytes.take(lengths[0])?, bytes.take(lengths[1])?];
        let (mut coders, mut literals) = (codes.map(Decoder::new), Literals::Unread(bytes.0));
        (self.seal, self.model.budgets.work) = (seal_of(codes), Budget(MAX_WORK));
        Budget(MAX_CHUNK_WORDS).spend(count.saturating_mul(ROW_WORDS))?;
        let mut buffer = Buffer::default();
        for _ in 0..count {
            let table = self.model.code_key(&mut coders[0], Key::default())?;
            let is_outline = self.model.is_outline(table);
            if self.is_outline && !is_outline {
                continue;
            }
            let coder = &mut coders[usize::from(!is_outline)];
            self.model.code_row(coder, &mut literals, table, FlatRef::default())?;
            if let Some(rows) = &mut rows {
                self.model.unfold(table, &mut buffer, rows)?;
            }
        }
        Ok(())
    }
}
