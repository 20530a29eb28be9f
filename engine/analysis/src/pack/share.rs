//! Makes a timeline safe to post: what finally happened, without secrets or diagnostics.

use std::collections::BTreeSet;

use crate::index::finals::Finals;
use crate::replay::{Chunk, Header, Mark, MarkKind, Peer, Version};
use crate::sim::{Chat, Envelope, Message};

/// Something that a [shared](crate::Pack::share) copy has only if it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Keep {
    /// The lines of [`Chat`].
    Chat,
    /// The [private](crate::schema::Hints::private) fields, with what may give them away: the game's own
    /// messages, and the values that its events carry.
    Private,
    /// The bookmarks' texts. Their ticks stay anyway.
    Bookmarks,
}

impl Keep {
    pub(crate) const ALL: [Self; 3] = [Self::Chat, Self::Private, Self::Bookmarks];
}

pub(super) struct Sharing<'a> {
    /// The original's.
    header: &'a Header,
    kept: &'a BTreeSet<Keep>,
    finals: Finals,
}

impl<'a> Sharing<'a> {
    pub(super) fn new(header: &'a Header, kept: &'a BTreeSet<Keep>) -> Self {
        Self { header, kept, finals: Finals::default() }
    }

    pub(super) fn blanks_fields(&self) -> bool {
        !self.kept.contains(&Keep::Private) && !self.header.state.private_fields().is_empty()
    }

    pub(super) fn keeps(&self, message: &Envelope) -> bool {
        self.kept.contains(&if message.kind() == Chat::KIND { Keep::Chat } else { Keep::Private })
    }

    /// Builds the copy from what it may have, so that a new kind of record is left out by default.
    pub(super) fn strip(&mut self, chunk: Chunk) -> Chunk {
        let Chunk { mut snapshots, mut versions, mut heard, mut messages, .. } = chunk;
        versions = match self.header.peer {
            Peer::Client(_) => Vec::new(),
            _ => self.finals.of(self.header, versions, &chunk.checks),
        };
        versions.iter_mut().for_each(|version| self.strip_step(version));
        if self.blanks_fields() {
            let given = snapshots.iter_mut().map(|snapshot| &mut snapshot.state);
            for state in given.chain(versions.iter_mut().flat_map(Version::states_mut)) {
                *state = self.header.state.without_private(state);
            }
            // An event may carry a private value, and no file says which the server held back.
            let emitted = versions.iter_mut().flat_map(|version| &mut version.outcome);
            let emitted = emitted.flat_map(|outcome| &mut outcome.events);
            for event in emitted.chain(heard.iter_mut().map(|heard| &mut heard.event)) {
                event.what = self.header.event.only_kind_and_ids(&event.what);
            }
        }
        messages.retain(|sent| self.keeps(&sent.message));
        let marks = chunk.marks.into_iter().filter_map(|mark| self.strip_mark(mark)).collect();
        let Chunk { names, timeouts, hosted, .. } = chunk;
        Chunk {
            snapshots,
            versions,
            marks,
            heard,
            names,
            timeouts,
            messages,
            hosted,
            ..Chunk::default()
        }
    }

    /// Probes name source files, and their hashes would give a small private value away.
    fn strip_step(&self, version: &mut Version) {
        version.commands.messages.retain(|message| self.keeps(message));
        version.checksum = None;
        version.changes.iter_mut().for_each(|change| change.writes.clear());
        if let Some(outcome) = &mut version.outcome {
            (outcome.touches, outcome.writes) = (Vec::new(), Vec::new());
            (outcome.checkpoints, outcome.reloaded) = (None, None);
        }
    }

    fn strip_mark(&self, mark: Mark) -> Option<Mark> {
        match mark.kind {
            // It may quote the state.
            MarkKind::Warning => None,
            MarkKind::Bookmark if self.kept.contains(&Keep::Bookmarks) => Some(mark),
            _ => Some(Mark { text: String::new(), ..mark }),
        }
    }
}
