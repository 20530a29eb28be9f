//! The calls that only an importer of logs makes.

use std::sync::LazyLock;

use super::Recorder;
use crate::record::calls::Call;
use crate::replay::{Mark, Record, Remark, Source, Written};
use crate::schema::{Path, Schema, SchemaError};
use crate::sim::Tick;

#[doc(hidden)]
impl Recorder {
    /// The game's own checksum of the state that the running step gives. Unlike one that
    /// [`checksum`](Self::checksum) is given, it is recorded even if no step follows.
    pub fn result_checksum(&mut self, checksum: u32) {
        static SOURCE: LazyLock<Source> =
            LazyLock::new(|| Source::new(Path::default()).remark(Remark::Checksum, ""));
        if self.failure.is_none() {
            let source = SOURCE.clone();
            self.output.call(Call::Wrote(Written { source, values: 0, order: checksum }));
        }
    }

    /// Records a mark on any tick, and writes nothing out for it.
    pub fn add_mark(&mut self, mark: Mark) {
        self.output.call(Record::Mark(mark));
    }

    /// No rollback will follow. The ticks up to `last` are final, guesses and all, and no later one is.
    pub fn close_at(&mut self, last: Tick) {
        self.output.call(Call::Close(last));
    }

    /// What the states so far have shown.
    pub fn state_schema(&self) -> &Schema {
        self.states.schema()
    }

    /// The hints that fit none of those.
    pub fn unmet_hints(&self) -> impl Iterator<Item = &SchemaError> {
        self.states.unmet_hints()
    }
}
