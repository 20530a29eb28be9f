//! One line of a log: a tick, its inputs and the state after it.

use anyhow::{Context, anyhow, bail};
use retick::Tick;
use retick::internal::schema::{Json, printable};
use retick::record::Input;

/// How far a line's state counts. Only `retick export` says anything but [`LineStatus::Final`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineStatus {
    /// It is the tick's state, unless the tick comes again.
    Final,
    /// The machine was sent it, and ran no step.
    Given,
    /// It was never confirmed, or is a client's.
    Predicted,
    /// The tick was run again.
    Superseded,
    /// The step never ended, so there is none.
    Unfinished,
}

pub(super) struct LogLine<'a> {
    /// The machine, in a line of `retick export`.
    pub(super) peer: Option<String>,
    pub(super) tick: Tick,
    pub(super) status: LineStatus,
    /// By slot. An export may have empty ones.
    inputs: Vec<Option<Json<'a>>>,
    pub(super) state: Json<'a>,
}

/// Takes a key's value out, whatever its letter case: C# writes `Tick`.
fn take<'a>(object: &mut Json<'a>, name: &str) -> Option<Json<'a>> {
    let Json::Object(fields) = object else { return None };
    let found = fields.iter_mut().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map(|(_, value)| std::mem::take(value))
}

fn brief(value: &Json<'_>) -> String {
    let text = serde_json::to_string(value).unwrap_or_else(|_| "a value too large to show".into());
    format!("{:.60}", printable(&text))
}

impl<'a> LogLine<'a> {
    pub(super) fn new(mut line: Json<'a>) -> anyhow::Result<Self> {
        let Json::Object(fields) = &line else {
            bail!("a line is one object with a `tick` and a `state`, and this is {}", brief(&line));
        };
        let quoted = fields.keys().map(|key| format!("`{:.40}`", printable(key)));
        let keys: Vec<_> = quoted.take(8).collect();
        let keys = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
        let mut required = |name| {
            take(&mut line, name)
                .ok_or_else(|| anyhow!("there is no `{name}`; its keys are {keys}"))
        };
        let (tick, state) = (required("tick")?, required("state")?);
        // Some engines have only floats.
        let whole = tick
            .as_f64()
            .filter(|tick| tick.fract() == 0.0 && (0.0..f64::from(u32::MAX)).contains(tick));
        let tick = whole.with_context(|| {
            format!("the `tick` is a whole number from 0 to {}, not {}", u32::MAX - 1, brief(&tick))
        })?;
        let inputs = match take(&mut line, "inputs") {
            Some(Json::List(inputs)) => by_slot(inputs),
            None | Some(Json::Null) => Vec::new(),
            Some(other) => {
                bail!("the `inputs` are a list with one for each player, not {}", brief(&other))
            }
        };
        let fate = line.get("fate").and_then(Json::as_str);
        let peer = fate.and(line.get("peer")).and_then(Json::as_str);
        let status = match (peer, fate) {
            (None, _) => LineStatus::Final,
            _ if line.get("hash") == Some(&Json::Null) => LineStatus::Unfinished,
            _ if line.get("version") == Some(&Json::Null) => LineStatus::Given,
            (Some(peer), _) if peer.starts_with("client") => LineStatus::Predicted,
            (_, Some("confirmed")) => LineStatus::Final,
            (_, Some("pending")) => LineStatus::Predicted,
            _ => LineStatus::Superseded,
        };
        Ok(Self { peer: peer.map(str::to_owned), tick: Tick(tick as u32), status, inputs, state })
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = Input<&Json<'a>>> {
        self.inputs.iter().map(|input| match input {
            Some(input) if self.status == LineStatus::Predicted => Input::Guessed(input),
            Some(input) => Input::Known(input),
            None => Input::Absent,
        })
    }

    /// What the user should know about lines like this one.
    pub(super) fn warning(&self) -> Option<&'static str> {
        if self.peer.as_ref().is_some_and(|peer| peer.starts_with("client"))
            && self.status == LineStatus::Predicted
        {
            Some("a client's lines are predictions, so they are kept but not compared")
        } else if has_vast_number(&self.state) {
            Some(
                "a number beyond 64 bits is kept as the nearest float; to keep it exact, write it as text",
            )
        } else {
            None
        }
    }
}

/// Whether an integer is beyond 64 bits.
fn has_vast_number(value: &Json<'_>) -> bool {
    match value {
        Json::Number(text, nearest) => {
            nearest.abs() >= 2_f64.powi(63)
                && !text.contains(['.', 'e', 'E'])
                && value.as_integer::<i64>().is_none()
                && value.as_integer::<u64>().is_none()
        }
        Json::List(items) => items.iter().any(has_vast_number),
        Json::Object(fields) => fields.values().any(has_vast_number),
        _ => false,
    }
}

/// `retick export` wraps each input, and names its player.
fn by_slot(inputs: Vec<Json<'_>>) -> Vec<Option<Json<'_>>> {
    let slot = |input: &Json<'_>| {
        let is_wrapped = ["seq", "origin", "input"].iter().all(|key| input.get(key).is_some());
        let player = input.get("player").and_then(Json::as_integer::<u64>);
        player.filter(|_| is_wrapped).map(|id| usize::from(id as u8))
    };
    let Some(slots) = inputs.iter().map(slot).collect::<Option<Vec<_>>>() else {
        return inputs.into_iter().map(Some).collect();
    };
    let mut by_slot = vec![None; slots.iter().max().map_or(0, |last| last + 1)];
    for (slot, mut input) in slots.into_iter().zip(inputs) {
        by_slot[slot] = take(&mut input, "input");
    }
    by_slot
}

/// Why `line` is not JSON.
pub(super) fn describe(error: &serde_json::Error, line: &[u8]) -> String {
    let (text, column) = (error.to_string(), error.column());
    let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
    let rest = line.get(column.saturating_sub(1)..).unwrap_or_default();
    if error.is_eof() {
        return format!("this is not JSON: {problem}; each object must be on one line");
    }
    let specials = [&b"NaN"[..], b"Inf", b"nan", b"inf", b"an", b"n,"];
    let is_special = specials.iter().any(|word| rest.starts_with(word));
    let help =
        if is_special { "; JSON has no NaN or infinity, so write those as text" } else { "" };
    format!("this is not JSON: {problem} at column {column}{help}")
}
