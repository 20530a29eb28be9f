//! Checks that a setting is within its range, and words the complaint if it is not.

use std::fmt;
use std::ops::RangeInclusive;

/// How many of its last seconds a machine may keep as evidence.
pub const EVIDENCE_SECONDS: RangeInclusive<u32> = 0..=60;

/// A setting, and what is wrong with its value.
#[derive(Debug, thiserror::Error)]
#[error("{name} {problem}")]
#[doc(hidden)]
pub struct BadSetting {
    pub name: &'static str,
    pub problem: String,
}

#[doc(hidden)]
impl BadSetting {
    pub fn unless_within<T: PartialOrd + fmt::Debug>(
        name: &'static str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        let (least, most) = range.into_inner();
        Err(Self { name, problem: format!("must be from {least:?} to {most:?}, not {value:?}") })
    }
}
