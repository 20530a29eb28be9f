//! Counts corrections by their cause, and by what took part.

use std::collections::BTreeMap;

use crate::report::{Cause, Correction, CorrectionGroup, Party, Remedy, is_normal};

/// How many groups a report has. Corrections of further kinds count by their cause alone.
const MAX_GROUPS: usize = 64;

#[derive(Default)]
pub(crate) struct Groups(BTreeMap<(Cause, Option<Party>, Option<Remedy>), u64>);

impl Groups {
    pub(crate) fn add(&mut self, correction: &Correction) {
        let mut key = (correction.cause, correction.with.clone(), correction.remedy);
        if self.0.len() >= MAX_GROUPS && !self.0.contains_key(&key) {
            key.1 = None;
        }
        *self.0.entry(key).or_default() += 1;
    }

    /// The largest first.
    pub(crate) fn finish(self) -> Vec<CorrectionGroup> {
        let total: u64 = self.0.values().sum();
        let group =
            |((cause, with, remedy), count): ((Cause, Option<Party>, Option<Remedy>), u64)| {
                let with = with.as_ref().map(Party::words);
                CorrectionGroup {
                    cause,
                    count,
                    share: count as f64 / total as f64,
                    normal: is_normal(cause, remedy),
                    advice: remedy.map(|remedy| remedy.words(with.as_deref().unwrap_or("things"))),
                    with,
                }
            };
        let mut groups: Vec<_> = self.0.into_iter().map(group).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }
}
