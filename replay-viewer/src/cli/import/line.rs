//! One line of a log: a tick, its inputs and the state after it.

use anyhow::{Context, anyhow, bail};
use retick::Tick;
use retick::record::Input;
use retick::schema::printable;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

/// How far a line's state counts. Only `retick export` says anything but [`Standing::Final`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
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

pub(super) struct Line {
    /// The machine, in a line of `retick export`.
    pub(super) peer: Option<String>,
    pub(super) tick: Tick,
    pub(super) standing: Standing,
    /// By slot. An export may have empty ones.
    inputs: Vec<Option<Value>>,
    pub(super) state: Value,
}

/// Takes a key out, whatever its letter case: C# writes `Tick`.
fn take(object: &mut Map<String, Value>, name: &str) -> Option<Value> {
    let key = object.keys().find(|key| key.eq_ignore_ascii_case(name))?.clone();
    object.remove(&key)
}

fn brief(value: &Value) -> String {
    format!("{:.60}", printable(&value.to_string()))
}

impl Line {
    pub(super) fn new(line: Value) -> anyhow::Result<Self> {
        let Value::Object(mut line) = line else {
            bail!("a line is one object with a `tick` and a `state`, and this is {}", brief(&line));
        };
        let keys =
            line.keys().take(8).map(|key| format!("`{:.40}`", printable(key))).collect::<Vec<_>>();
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
            Some(Value::Array(inputs)) => by_slot(inputs),
            None | Some(Value::Null) => Vec::new(),
            Some(other) => {
                bail!("the `inputs` are a list with one for each player, not {}", brief(&other))
            }
        };
        let fate = line.get("fate").and_then(Value::as_str);
        let peer = fate.and(line.get("peer")).and_then(Value::as_str);
        let standing = match (peer, fate) {
            (None, _) => Standing::Final,
            _ if line.get("hash").is_some_and(Value::is_null) => Standing::Unfinished,
            _ if line.get("version").is_some_and(Value::is_null) => Standing::Given,
            (Some(peer), _) if peer.starts_with("client") => Standing::Predicted,
            (_, Some("confirmed")) => Standing::Final,
            (_, Some("pending")) => Standing::Predicted,
            _ => Standing::Superseded,
        };
        Ok(Self { peer: peer.map(str::to_owned), tick: Tick(tick as u32), standing, inputs, state })
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = Input<Json<'_>>> {
        self.inputs.iter().map(|input| match input {
            Some(input) if self.standing == Standing::Predicted => Input::Guessed(Json(input)),
            Some(input) => Input::Known(Json(input)),
            None => Input::Absent,
        })
    }

    /// What the user should know about lines like this one.
    pub(super) fn warning(&self) -> Option<&'static str> {
        if self.peer.as_ref().is_some_and(|peer| peer.starts_with("client"))
            && self.standing == Standing::Predicted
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

/// Whether there is a float that may have been written as an integer of 65 to 128 bits.
fn has_vast_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            number.is_f64()
                && number.as_f64().is_some_and(|n| {
                    (-1.8e38..=-9.223372036854776e18).contains(&n)
                        || (1.8446744073709552e19..3.4e38).contains(&n)
                })
        }
        Value::Array(items) => items.iter().any(has_vast_number),
        Value::Object(fields) => fields.values().any(has_vast_number),
        _ => false,
    }
}

/// `retick export` wraps each input, and names its player.
fn by_slot(inputs: Vec<Value>) -> Vec<Option<Value>> {
    let slot = |input: &Value| {
        let is_wrapped = ["seq", "origin", "input"].iter().all(|key| input.get(key).is_some());
        input
            .get("player")
            .and_then(Value::as_u64)
            .filter(|_| is_wrapped)
            .map(|id| usize::from(id as u8))
    };
    let Some(slots) = inputs.iter().map(slot).collect::<Option<Vec<_>>>() else {
        return inputs.into_iter().map(Some).collect();
    };
    let mut by_slot = vec![None; slots.iter().max().map_or(0, |last| last + 1)];
    for (slot, mut input) in slots.into_iter().zip(inputs) {
        by_slot[slot] = Some(input["input"].take());
    }
    by_slot
}

/// Why `line` is not JSON.
pub(super) fn describe(error: &serde_json::Error, line: &[u8]) -> String {
    let (text, column) = (error.to_string(), error.column());
    let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
    let rest = line.get(column.saturating_sub(1)..).unwrap_or_default();
    let help = match error.is_eof() {
        true => "; each object must be on one line",
        false
            if [&b"NaN"[..], b"Inf", b"nan", b"inf", b"an", b"n,"]
                .iter()
                .any(|word| rest.starts_with(word)) =>
        {
            "; JSON has no NaN or infinity, so write those as text"
        }
        false => "",
    };
    let column = if error.is_eof() { String::new() } else { format!(" at column {column}") };
    format!("this is not JSON: {problem}{column}{help}")
}

/// A JSON value as the recorder is to see it: integers signed wherever they fit, so that a field
/// keeps its type when it crosses zero, and `null` as an option.
pub(super) struct Json<'a>(pub(super) &'a Value);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => out.serialize_none(),
            Value::Number(number) if let Some(integer) = number.as_i64() => {
                out.serialize_i64(integer)
            }
            Value::Array(items) => out.collect_seq(items.iter().map(Json)),
            Value::Object(fields) => {
                // Not `collect_map`, by which Rust's maps say that their keys are data.
                let mut object = out.serialize_map(Some(fields.len()))?;
                fields
                    .iter()
                    .try_for_each(|(name, field)| object.serialize_entry(name, &Json(field)))?;
                object.end()
            }
            plain => plain.serialize(out),
        }
    }
}
