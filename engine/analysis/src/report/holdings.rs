//! Counts what a replay holds that its owner may not want to post.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::replay::{Chunk, Header, MarkKind, Peer, Replay};
use crate::schema::Path;
use crate::sim::{Chat, Message, PlayerId};

/// What replays hold besides states, inputs and events. It prints as a list, or as `nothing`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Holdings {
    /// The [private](crate::schema::Hints::private) fields whose values are there.
    pub private_fields: BTreeSet<Path>,
    /// The game's own messages, once for each machine that recorded one.
    pub messages: u64,
    /// The lines of chat, likewise.
    pub chat: u64,
    /// The bookmarks that have a text.
    pub bookmarks: u64,
    /// The players whose names are there.
    pub named_players: BTreeSet<PlayerId>,
    /// The source files that checkpoints, writers and findings name. They may come from a stranger.
    pub source_files: BTreeSet<String>,
}

impl Holdings {
    /// Counts a chunk of the timeline that has this `header`.
    pub fn add(&mut self, header: &Header, chunk: &Chunk) {
        if !header.blanked {
            self.private_fields.extend(header.state.private_fields().iter().cloned());
        }
        let commands = chunk.versions.iter().flat_map(|version| &version.commands.messages);
        for message in commands.chain(chunk.messages.iter().map(|sent| &sent.message)) {
            *if message.kind() == Chat::KIND { &mut self.chat } else { &mut self.messages } += 1;
        }
        let bookmarks = chunk.marks.iter().filter(|mark| mark.kind == MarkKind::Bookmark);
        self.bookmarks += bookmarks.filter(|mark| !mark.text.is_empty()).count() as u64;
        self.named_players.extend(chunk.names.iter().map(|name| name.player));

        let outcomes = || chunk.versions.iter().flat_map(|version| &version.outcome);
        let changes = chunk.versions.iter().flat_map(|version| &version.changes);
        let writes = outcomes().flat_map(|it| &it.writes).chain(changes.flat_map(|it| &it.writes));
        let writers = writes.filter_map(|write| Some(&write.source.0.line.as_ref()?.0));
        let checkpoints = outcomes().flat_map(|outcome| outcome.checkpoints.iter().flatten());
        for file in writers.chain(checkpoints.map(|checkpoint| &checkpoint.site.file)) {
            if !self.source_files.contains(file) {
                self.source_files.insert(file.clone());
            }
        }
    }

    /// Whether there is nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// What `copy` lacks of this.
    pub(crate) fn without(&self, copy: &Self) -> Self {
        Self {
            private_fields: &self.private_fields - &copy.private_fields,
            messages: self.messages.saturating_sub(copy.messages),
            chat: self.chat.saturating_sub(copy.chat),
            bookmarks: self.bookmarks.saturating_sub(copy.bookmarks),
            named_players: &self.named_players - &copy.named_players,
            source_files: &self.source_files - &copy.source_files,
        }
    }
}

/// The bytes of a match's files, of which one may hold several timelines.
pub fn size_of_files(replay: &Replay) -> u64 {
    let files = replay.timelines().iter().map(|timeline| (timeline.path(), timeline.file_bytes()));
    files.collect::<BTreeMap<_, _>>().values().sum()
}

/// What a [`Pack`](crate::Pack) has written. It prints as a sentence or two.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Packed {
    /// The machines.
    pub peers: Vec<Peer>,
    /// Those that a shared copy has left out.
    pub peers_left_out: Vec<Peer>,
    /// What the file has besides their states, inputs and events.
    pub holds: Holdings,
    /// What the originals had of that, and the file has not.
    pub left_out: Holdings,
    /// Whether it has the findings of a diagnosis.
    pub findings: bool,
}
