//! A wrong prediction.

use serde::{Deserialize, Serialize};

use super::cause::{Cause, Party, Remedy, is_normal};
use super::field::MAX_FIELDS;
use super::reason::{Misprediction, Reason};
use crate::replay::{Check, Header, Peer, VersionId};
use crate::schema::{Difference, Value};
use crate::sim::{Entity, Tick};

/// The corrections that have one cause, and in which one kind of thing took part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CorrectionGroup {
    /// Why they happened.
    pub cause: Cause,
    /// What took part that the client did not predict, safe to print.
    pub with: Option<String>,
    /// How many there were.
    pub count: u64,
    /// Their part of all corrections, from 0 to 1: the most that the advice can remove.
    pub share: f64,
    /// Whether they are what this prediction scope costs on this link.
    pub normal: bool,
    /// What to change, if a change would help.
    pub advice: Option<String>,
}

/// A snapshot, or a confirmed input, that differed from the prediction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correction {
    /// The machine that predicted.
    pub peer: Peer,
    /// The tick whose truth showed the mistake, and to which the machine rolled back.
    pub tick: Tick,
    /// The tick on which the prediction went wrong.
    pub since: Tick,
    /// The prediction that was compared.
    pub version: Option<VersionId>,
    /// How many ticks were simulated again.
    pub resimulated: u32,
    /// Why.
    pub cause: Cause,
    /// What the records show of that, as a clause that is safe to print.
    pub evidence: String,
    /// The first 16 fields that differed at `tick`, with the truth on the left.
    pub fields: Vec<Difference>,
    /// The unpredicted entities that took part, as far as they are known.
    pub involved: Vec<Entity>,
    pub(crate) with: Option<Party>,
    pub(crate) remedy: Option<Remedy>,
}

impl Correction {
    /// The correction that `check` records on the machine with this `header`.
    pub(crate) fn new(
        header: &Header,
        check: &Check,
        mut fields: Vec<Difference>,
        why: Option<Misprediction>,
    ) -> Self {
        let Misprediction { reason, tick: since, with, involved } =
            why.unwrap_or_else(|| Misprediction::new(check.tick, Reason::RecordsMissing));
        let (Check { tick, version, resimulated, .. }, cause) = (*check, reason.cause());
        let (evidence, remedy) = (reason.to_string(), Remedy::of(header, cause, with.as_ref()));
        fields.truncate(MAX_FIELDS);
        let peer = header.peer;
        Self {
            peer,
            tick,
            since,
            version,
            resimulated,
            cause,
            evidence,
            fields,
            involved,
            with,
            remedy,
        }
    }

    /// Whether it is what this way of predicting costs on this link, and no change would remove it.
    pub fn is_normal(&self) -> bool {
        is_normal(self.cause, self.remedy)
    }

    /// The field that is furthest from where it should be, or else the first.
    pub fn furthest_field(&self) -> Option<&Difference> {
        self.fields.iter().rev().max_by(|one, other| error(one).total_cmp(&error(other)))
    }

    /// Keeps the fields that its sentence and its size go by.
    pub(crate) fn keep_telling_fields(&mut self) {
        let mut kept: Vec<_> =
            self.fields.first().into_iter().chain(self.furthest_field()).cloned().collect();
        kept.dedup();
        self.fields = kept;
    }

    /// The largest error in a fixed-point or floating-point field, such as a position.
    pub fn size(&self) -> f64 {
        self.furthest_field().map_or(0.0, error)
    }
}

fn error(field: &Difference) -> f64 {
    let number = |value: &Option<Value>| match value {
        Some(value @ (Value::Fixed(..) | Value::F32(_) | Value::F64(_))) => value.to_f64(),
        _ => None,
    };
    let error = number(&field.left).zip(number(&field.right)).map(|(left, right)| left - right);
    error.filter(|error| error.is_finite()).map_or(0.0, f64::abs)
}
