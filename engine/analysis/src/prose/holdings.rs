//! What a file holds, in words.

use std::fmt::{self, Display, Formatter};

use super::{counted, field_name, listed};
use crate::replay::Peer;
use crate::report::{Holdings, Packed};

impl Holdings {
    fn phrases(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        let mut add = |count: u64, words: fn(String) -> String, noun| {
            phrases.extend((count > 0).then(|| words(counted(count, noun))));
        };
        add(self.named_players.len() as u64, |players| format!("the names of {players}"), "player");
        add(self.chat, |lines| format!("{lines} of chat"), "line");
        add(self.messages, |messages| messages, "message");
        add(self.bookmarks, |bookmarks| format!("the text of {bookmarks}"), "bookmark");
        add(self.source_files.len() as u64, |files| format!("the paths of {files}"), "source file");
        if !self.private_fields.is_empty() {
            let names: Vec<_> = self.private_fields.iter().map(field_name).collect();
            let fields = counted(names.len(), "private field");
            phrases.push(format!("{fields} ({})", names.join(", ")));
        }
        phrases
    }
}

impl Display for Holdings {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&if self.is_empty() { "nothing".to_owned() } else { listed(self.phrases()) })
    }
}

impl Display for Packed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let machines = match self.peers[..] {
            [only] => only.to_string(),
            _ => counted(self.peers.len(), "machine"),
        };
        write!(f, "It holds the states, inputs and events of {machines}")?;
        let mut more = self.holds.phrases();
        more.extend(self.findings.then(|| "the result of the check for desyncs".to_owned()));
        match more.is_empty() {
            true => f.write_str("."),
            false => write!(f, ", with {}.", listed(more)),
        }?;
        // A server's timeline is the whole match, but another machine's is only its own account.
        if !self.peers_left_out.is_empty() && self.peers != [Peer::Server] {
            let others = listed(&self.peers_left_out);
            write!(f, " A shared copy has one machine, so it lacks the records of {others}.")?;
        }
        if !self.left_out.is_empty() {
            write!(f, " Left out: {}.", self.left_out)?;
        }
        match self.left_out.private_fields.is_empty() {
            true => Ok(()),
            false => f.write_str(" Events have only their kinds, players and shots."),
        }
    }
}
