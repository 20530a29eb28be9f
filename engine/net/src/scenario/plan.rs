//! Parses the parts of a scenario: lines, clients, spans of time and faults.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::replay::Peer;
use crate::schema::{Path, printable};
use crate::sim::Tick;

/// What is wrong with a value, as the end of a sentence that starts with its name.
pub(super) type Parsed<T> = Result<T, String>;

/// The longest match, and the latest moment in one: a day.
pub(super) const MAX_SECONDS: f64 = 86_400.0;

pub(super) fn quoted(text: &str) -> String {
    format!("`{:.40}`", printable(text))
}

pub(super) fn number(text: &str, range: RangeInclusive<f64>, unit: &str) -> Parsed<f64> {
    text.trim().parse().ok().filter(|value| range.contains(value)).ok_or_else(|| {
        format!("must be from {} to {} {unit}, not {}", range.start(), range.end(), quoted(text))
    })
}

pub(super) fn whole<T>(text: &str, range: RangeInclusive<T>) -> Parsed<T>
where
    T: std::str::FromStr + PartialOrd + fmt::Display,
{
    let (least, most) = (range.start(), range.end());
    let refuse = || format!("must be a whole number from {least} to {most}, not {}", quoted(text));
    text.trim().parse().ok().filter(|value| range.contains(value)).ok_or_else(refuse)
}

pub(super) fn moment(text: &str) -> Parsed<Duration> {
    number(text, 0.0..=MAX_SECONDS, "seconds").map(Duration::from_secs_f64)
}

pub(super) fn millis(text: &str, most: f64) -> Parsed<Duration> {
    number(text, 0.0..=most, "milliseconds").map(|ms| Duration::from_secs_f64(ms / 1000.0))
}

pub(super) fn drift(text: &str) -> Parsed<f64> {
    number(text, -50.0..=100.0, "percent")
}

/// A stretch of the match, written `AT:FOR` in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    from: Duration,
    to: Duration,
}

impl Span {
    const MAX_COUNT: usize = 1000;

    /// Any number of them, with commas between.
    pub(super) fn list(text: &str) -> Parsed<Vec<Self>> {
        let span = |text: &str| {
            let (at, length) = text.split_once(':')?;
            let from = moment(at).ok()?;
            Some(Self { from, to: from + moment(length).ok()? })
        };
        let spans = text.split(',').filter(|text| !text.trim().is_empty()).map(span);
        let spans = spans.collect::<Option<Vec<_>>>().filter(|all| all.len() <= Self::MAX_COUNT);
        let form = "AT:FOR in seconds, such as 10:3, up to 1,000 times";
        spans.ok_or_else(|| format!("must be {form}, not {}", quoted(text)))
    }

    pub(super) fn start(self) -> Duration {
        self.from
    }

    /// The first moment from `time` on that none of `spans` covers.
    pub fn after(spans: &[Self], mut time: Duration) -> Duration {
        while let Some(span) = spans.iter().find(|span| (span.from..span.to).contains(&time)) {
            time = span.to;
        }
        time
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.from.as_secs_f64(), (self.to - self.from).as_secs_f64())
    }
}

/// One direction of a link. What is not set here is inherited.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub(super) delay: Option<Duration>,
    pub(super) jitter: Option<Duration>,
    pub(super) loss_percent: Option<f64>,
    pub(super) duplicate_percent: Option<f64>,
    pub(super) outages: Option<Vec<Span>>,
    /// From then on, only the delay is left.
    pub(super) heal: Option<Duration>,
}

impl Line {
    /// Sets a key, or with no text unsets it. `None` if a line has no such key.
    pub(super) fn set(&mut self, key: &str, text: Option<&str>) -> Option<Parsed<()>> {
        fn put<T>(field: &mut Option<T>, value: Option<Parsed<T>>) -> Parsed<()> {
            value.transpose().map(|value| *field = value)
        }
        let percent = || text.map(|text| number(text, 0.0..=100.0, "percent"));
        Some(match key {
            "rtt" => put(&mut self.delay, text.map(|text| Ok(millis(text, 5000.0)? / 2))),
            "delay" => put(&mut self.delay, text.map(|text| millis(text, 2500.0))),
            "jitter" => put(&mut self.jitter, text.map(|text| millis(text, 1000.0))),
            "loss" => put(&mut self.loss_percent, percent()),
            "duplicate" => put(&mut self.duplicate_percent, percent()),
            "outage" => put(&mut self.outages, text.map(Span::list)),
            "heal" => put(&mut self.heal, text.map(moment)),
            _ => return None,
        })
    }

    pub(super) fn or(&self, base: &Self) -> Self {
        Self {
            delay: self.delay.or(base.delay),
            jitter: self.jitter.or(base.jitter),
            loss_percent: self.loss_percent.or(base.loss_percent),
            duplicate_percent: self.duplicate_percent.or(base.duplicate_percent),
            outages: self.outages.clone().or_else(|| base.outages.clone()),
            heal: self.heal.or(base.heal),
        }
    }
}

/// One client's stay in the match.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct ClientPlan {
    pub slot: u8,
    pub up: Line,
    pub down: Line,
    pub drift_percent: Option<f64>,
    pub join: Duration,
    pub exit: Option<(Duration, Exit)>,
    pub stalls: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Exit {
    /// It says goodbye.
    Leave,
    /// It falls silent, and is left to time out.
    Vanish,
}

/// A desync to plant, written `PEER:TICK:FIELD`.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Fault {
    pub peer: Peer,
    pub tick: Tick,
    pub path: Path,
}

impl Fault {
    pub(super) fn list(text: &str) -> Parsed<Vec<Self>> {
        let fault = |text: &str| {
            let [peer, tick, path] = text.splitn(3, ':').collect::<Vec<_>>()[..] else {
                let form = "PEER:TICK:FIELD, such as client0:120:players[0].pos.x";
                return Err(format!("must be {form}, not {}", quoted(text)));
            };
            Ok(Self {
                peer: peer.parse().map_err(|error| format!("names no peer: {error}"))?,
                tick: Tick(whole(tick, 1..=u32::MAX).map_err(|e| format!("has a tick that {e}"))?),
                path: path.trim().parse().map_err(|error| format!("names no field: {error}"))?,
            })
        };
        text.split(',').filter(|text| !text.trim().is_empty()).map(fault).collect()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.peer, self.tick, self.path)
    }
}
