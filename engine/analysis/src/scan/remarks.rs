//! Gathers what the recorders have said of their own blind spots and doubts.

use std::collections::{BTreeMap, BTreeSet};

use crate::judge::pair::judge_remark;
use crate::replay::{Chunk, Header, Mark, Remark};
use crate::report::{Blindness, Desync, Unseen};
use crate::schema::{Path, printable};

/// How many of each sort are kept. A recorder makes no more.
const MAX_REMARKS: usize = 256;

#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) unseen: BTreeSet<Unseen>,
    /// Whether a log's floats look rounded.
    pub(crate) is_rounded: bool,
    /// The fields that no load is meant to restore.
    pub(crate) unrestored: BTreeSet<Path>,
    /// The earliest for each piece of code, by its name and line.
    pub(crate) suspects: BTreeMap<(Option<String>, Option<u32>), Desync>,
}

impl Remarks {
    pub(crate) fn read(&mut self, header: &Header, chunk: &Chunk) {
        if header.imported && chunk.marks.iter().any(|mark| mark.text == Mark::ROUNDED) {
            self.is_rounded = true;
            self.add_unseen("the last digits of floats", Blindness::Rounded);
        }
        for (version, outcome) in
            chunk.versions.iter().filter_map(|it| Some((it, it.outcome.as_ref()?)))
        {
            for source in outcome.writes.iter().filter(|it| it.values == 0).map(|it| &it.source) {
                for (remark, text) in source.0.remarks() {
                    let place = || (source.0.label.clone(), source.0.line.as_ref().map(|it| it.1));
                    match remark {
                        Remark::Unreadable => self.add_unseen(text, Blindness::Unreadable),
                        Remark::Local => self.add_unseen(text, Blindness::Local),
                        Remark::Ignored => self.add_unseen(text, Blindness::Ignored),
                        Remark::OpenOrder => self.add_unseen(text, Blindness::Unordered),
                        // Another machine's word must not have a field set aside.
                        Remark::Unrestored
                            if !header.evidence && self.unrestored.len() < MAX_REMARKS =>
                        {
                            self.unrestored.insert(source.0.fields.clone());
                        }
                        Remark::Race | Remark::NotUndone
                            if self
                                .suspects
                                .get(&place())
                                .map_or(self.suspects.len() < MAX_REMARKS, |it| {
                                    it.tick > version.tick
                                }) =>
                        {
                            let suspect =
                                judge_remark(version.tick, header.peer, source, (remark, text));
                            self.suspects.extend(suspect.map(|it| (place(), it)));
                        }
                        _ => {}
                    }
                }
            }
        }
    }

    pub(crate) fn add_unseen(&mut self, what: &str, why: Blindness) {
        if self.unseen.len() < MAX_REMARKS {
            self.unseen.insert(Unseen { what: printable(what).into_owned(), why });
        }
    }
}
