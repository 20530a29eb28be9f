//! Cuts the shortest clip that still shows a desync, and words the test that guards its fix.

use std::ops::RangeInclusive;
use std::path::Path;

use super::Diagnosis;
use super::guard::Guard;
use crate::experiment::error::VerifyError;
use crate::pack::Pack;
use crate::replay::{Peer, Replay};
use crate::report::{Desync, DesyncKind};
use crate::scan::summarise;
use crate::sim::Tick;
use crate::verify::verify_with;

/// A client's prediction is checked within so many seconds.
const MAX_SECONDS_AFTER: u32 = 6;

/// The shortest part of a match that still shows a desync, from [`Diagnosis::clip`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clip {
    /// The file, as [`Pack`] writes it.
    pub bytes: Vec<u8>,
    /// The ticks that it holds.
    pub ticks: RangeInclusive<Tick>,
    tick: Tick,
    test: Option<Test>,
    /// The expression that gives the game's [`Code`](crate::record::Code).
    code: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Test {
    /// [`Diagnosis::assert_mended`] fails on it, as it is.
    Mended,
    /// The other machines' steps reproduce, and this one's does not.
    Golden(Peer),
}

impl Clip {
    /// The source of a test that guards the fix, given where the clip is saved.
    ///
    /// There is none if running the step cannot show the fault, as for a write between steps.
    pub fn test(&self, path: &Path) -> Option<String> {
        let (Self { tick, code, .. }, path) = (self, path.to_string_lossy());
        let body = match self.test? {
            Test::Mended => format!(
                "retick::analysis::Diagnosis::new({code})\n        .relaunch_test()\n        \
                 .assert_mended({path:?});"
            ),
            Test::Golden(peer) => format!(
                "// Build and run it as {peer} was. Once mended, it gives what the others recorded.\n    \
                 retick::analysis::Golden::with({code}, {path:?})\n        \
                 .faulty(\"{peer}\".parse().unwrap())\n        .assert();"
            ),
        };
        Some(format!("#[test]\nfn the_desync_of_tick_{tick}_is_mended() {{\n    {body}\n}}"))
    }
}

/// What a clip must show.
#[derive(Clone, Copy, PartialEq)]
struct Signs {
    in_files: bool,
    mismatch: bool,
    guard: bool,
}

pub(super) fn cut(
    diagnosis: &Diagnosis,
    replay: &Replay,
    desync: &Desync,
) -> Result<Clip, VerifyError> {
    use DesyncKind::{Machine, Panic, Step, Unrepeatable, Unsaved};
    let (tick, code) = (desync.tick, &diagnosis.code);
    let ticks = |(before, after): (u32, u32)| tick - before..tick + after + 1;
    let shows = |clip: &Replay, wanted: Signs| -> Result<Signs, VerifyError> {
        let is_it =
            |own: &Desync| own.tick == tick && own.field_count.min(1) == desync.field_count.min(1);
        let in_files = wanted.in_files
            && summarise(clip, None, None, &mut ())?.desyncs.iter().any(|o| is_it(&o.desync));
        let verified =
            clip.timelines().iter().filter(|_| wanted.mismatch).flat_map(|t| verify_with(code, t));
        let mismatch = { verified }.any(|one| one.mismatch.is_some_and(|m| m.tick == tick));
        let launcher = wanted.guard.then(|| diagnosis.launcher(clip)?.ok()).flatten();
        let guard = Guard { code, launcher: launcher.as_ref(), only: Some(tick) };
        let guard = wanted.guard && matches!(guard.fault(clip), Ok(Some(_)));
        Ok(Signs { in_files, mismatch, guard })
    };
    let open = |margins| {
        let mut bytes = Vec::new();
        Pack::new().ticks(ticks(margins)).quickly().write(replay, &mut bytes)?;
        Replay::from_bytes([("the clip", bytes)])
    };

    // Whatever the widest clip shows, the shortest must. Only unsaved state may be of any age.
    let rate = replay.header().tick_rate;
    let reach = MAX_SECONDS_AFTER * rate;
    let widest = (if desync.kind == Unsaved { tick.0 } else { reach.min(tick.0) }, reach);
    let guard = matches!(desync.kind, Step | Unrepeatable | Unsaved | Panic);
    let mut wanted = shows(&open(widest)?, Signs { in_files: true, mismatch: true, guard })?;
    // A step that does not repeat may reproduce by luck.
    wanted.mismatch &= !wanted.guard;
    let is_enough = |margins| -> Result<bool, VerifyError> {
        let Ok(clip) = open(margins) else { return Ok(false) };
        Ok(shows(&clip, wanted)? == wanted)
    };
    let margins = match wanted.in_files || wanted.mismatch || wanted.guard {
        true => {
            // Doubling first keeps all the clips that are tried short.
            let both =
                least(widest.0.max(widest.1), |n| is_enough((n.min(widest.0), n.min(widest.1))))?;
            let before = least(both.min(widest.0), |n| is_enough((n, both.min(widest.1))))?;
            (before, least(both.min(widest.1), |n| is_enough((before, n)))?)
        }
        false => widest,
    };
    let mut bytes = Vec::new();
    Pack::new().ticks(ticks(margins)).write(replay, &mut bytes)?;
    let last =
        replay.timelines().iter().filter_map(|timeline| Some(*timeline.ticks()?.end())).max();
    let test = match desync.machines[..] {
        _ if wanted.guard => Some(Test::Mended),
        [peer] if wanted.mismatch && desync.kind == Machine => Some(Test::Golden(peer)),
        _ => None,
    };
    let code = match code.simulation {
        Some((_, name)) => {
            let name = name.split('<').next().and_then(|path| path.rsplit("::").next());
            format!("retick::record::Code::of::<{}>()", name.unwrap_or_default())
        }
        None => "my_code()".to_owned(),
    };
    let ticks = tick - margins.0..=last.unwrap_or(tick).min(tick + margins.1);
    Ok(Clip { bytes, ticks, tick, test, code })
}

/// The least number up to `most` that is enough, given that `most` is.
fn least(
    most: u32,
    is_enough: impl Fn(u32) -> Result<bool, VerifyError>,
) -> Result<u32, VerifyError> {
    let (mut low, mut high) = (0, 0);
    while high < most && !is_enough(high)? {
        (low, high) = (high + 1, high.saturating_mul(2).saturating_add(1).min(most));
    }
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if is_enough(middle)? { (low, middle) } else { (middle + 1, high) };
    }
    Ok(high)
}
