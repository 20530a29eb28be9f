//! Checks one golden replay.

use std::io;
use std::path::Path;

use crate::experiment::error::VerifyError;
use crate::parallel::on_new_thread;
use crate::record::Code;
use crate::replay::{Peer, Replay, ReplayError};
use crate::verify::verify_with;

/// How many steps it has, or its first failure. The steps of `faulty` must not reproduce.
pub(super) fn check_file(
    code: &Code,
    faulty: Option<Peer>,
    path: &Path,
) -> Result<u64, VerifyError> {
    let unusable = |why: String| Err(ReplayError::new(path, io::Error::other(why)).into());
    let mut steps = 0;
    for timeline in Replay::open(path)?.timelines() {
        let (path, peer) = (path.to_owned(), timeline.peer());
        let verified = match on_new_thread(|| verify_with(code, timeline)) {
            Err(VerifyError::OtherVersion { found, expected, .. }) => {
                let why = format!("it is of simulation version {found}, and this is {expected}");
                return Err(VerifyError::Unblessed { path, why });
            }
            result => result?,
        };
        match (verified.mismatch, faulty == Some(peer)) {
            (Some(mismatch), false) => {
                return Err(VerifyError::Changed { path, peer, mismatch: Box::new(mismatch) });
            }
            (None, true) => return unusable(format!("{peer} shows no fault")),
            _ if !verified.complete => return unusable("it is cut off".to_owned()),
            _ if timeline.is_damaged() => return unusable("it is damaged".to_owned()),
            _ => steps += verified.steps,
        }
    }
    if steps == 0 { unusable("it holds no step to run again".to_owned()) } else { Ok(steps) }
}
