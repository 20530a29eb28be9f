//! One line of a log: what it says of a tick, and the state after that.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};

use anyhow::{Context, bail};
use retick::internal::schema::{Json, printable};

use super::keys::{Key, KeyNames, whole_number};

/// What came of the step on a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum LineKind {
    /// It gave the state, which stands unless the tick comes again.
    #[default]
    Step,
    /// There was none: the game loaded the state.
    Load,
    /// There was none: the machine was sent the state.
    Snapshot,
    /// An export says that the tick was run again.
    Superseded,
    /// An export says that it never ended.
    Unfinished,
}

#[derive(Default)]
pub(super) enum Inputs<'a> {
    #[default]
    None,
    /// An export may have empty slots.
    BySlot(Vec<Option<Json<'a>>>),
    ByName(Vec<(Cow<'a, str>, Json<'a>)>),
    Own(Json<'a>),
}

/// Whose inputs are guesses.
#[derive(Default)]
pub(super) enum Guessed<'a> {
    #[default]
    Unsaid,
    All,
    /// Slots or names, or else a boolean for each slot.
    Some(Vec<Json<'a>>),
}

#[derive(Default)]
pub(super) struct LogLine<'a> {
    pub(super) peer: Option<String>,
    pub(super) tick: Option<i64>,
    pub(super) kind: LineKind,
    /// With the keys that stood beside it.
    pub(super) state: Option<Json<'a>>,
    /// Whether that has a key `state`, and is not just the rest of the line.
    pub(super) has_state_key: bool,
    /// The names of the fields that stood beside that key.
    pub(super) beside: Vec<Cow<'a, str>>,
    /// Those of its fields that a logging library has added.
    pub(super) stamps: Vec<String>,
    pub(super) inputs: Inputs<'a>,
    pub(super) guessed: Guessed<'a>,
    /// The machine knows every input up to this tick.
    pub(super) confirmed: Option<i64>,
    pub(super) checksum: Option<u32>,
    pub(super) is_new_round: Option<bool>,
    pub(super) mark: Option<String>,
    pub(super) is_exact: bool,
    /// Whether `retick export` has written it.
    pub(super) is_exported: bool,
}

pub(super) fn brief(value: &Json<'_>) -> String {
    let text = serde_json::to_string(value).unwrap_or_default();
    format!("{:.60}", printable(&text))
}

/// A string or a number, as it was written.
pub(super) fn text_of<'v>(value: &'v Json<'_>) -> Option<&'v str> {
    if let Json::Number(text, _) = value { Some(text) } else { value.as_str() }
}

/// 32 bits of a checksum of any size or spelling.
fn checksum(value: &Json<'_>) -> Option<u32> {
    let mut hasher = DefaultHasher::new();
    match whole_number(value) {
        Some(number) => hasher.write_i64(number),
        None => hasher.write(text_of(value)?.to_ascii_lowercase().as_bytes()),
    }
    Some(hasher.finish() as u32)
}

/// The position and the value of the key that is likeliest to be the tick.
fn find_tick<'v, 'a>(
    fields: impl IntoIterator<Item = (&'v Cow<'a, str>, &'v Json<'a>)>,
) -> Option<(usize, &'v Json<'a>)>
where
    'a: 'v,
{
    let ranked =
        fields.into_iter().enumerate().filter_map(|(position, (name, value))| {
            match Key::of(name.as_bytes()) {
                Some(key @ Key::Tick(rank)) if key.takes(value) => Some((rank, position, value)),
                _ => None,
            }
        });
    ranked.min_by_key(|(rank, ..)| *rank).map(|(_, position, value)| (position, value))
}

impl<'a> LogLine<'a> {
    /// The keys of an export that have no place in an imported replay go to `left_out`.
    pub(super) fn new(line: Json<'a>, left_out: &mut KeyNames) -> anyhow::Result<Self> {
        if ["peer", "fate", "tick", "state"].iter().all(|key| line.get(key).is_some()) {
            return Self::exported(line, left_out);
        }
        let Json::Object(mut fields) = line else {
            bail!("a line is an object with a `tick`, and this is {}", brief(&line));
        };
        let (mut this, mut taken) = (Self::default(), Vec::with_capacity(8));
        let (tick_at, tick) = find_tick(&fields).unzip();
        let inside = || match fields.get("state").or(fields.get("State")) {
            Some(Json::Object(state)) => find_tick(state).map(|(_, tick)| tick),
            _ => None,
        };
        this.tick = tick.or_else(inside).map(tick_of).transpose()?;
        let mut position = 0;
        fields.retain(|name, value| {
            position += 1;
            match Key::of(name.as_bytes()).filter(|key| key.takes(value)) {
                Some(Key::Tick(_)) => tick_at != Some(position - 1),
                Some(key) if !taken.contains(&key) => {
                    let is_rival = |it: &Key| matches!(it, Key::Inputs | Key::Input);
                    if is_rival(&key) && taken.iter().any(is_rival) {
                        return true;
                    }
                    taken.push(key);
                    this.take(key, std::mem::take(value));
                    false
                }
                _ => true,
            }
        });
        if !fields.is_empty() {
            this.add_fields(fields.into_iter());
        }
        Ok(this)
    }

    fn take(&mut self, key: Key, value: Json<'a>) {
        let is_true = value == Json::Bool(true);
        match (key, value) {
            (Key::State, state) => (self.state, self.has_state_key) = (Some(state), true),
            (Key::Input, input) => self.inputs = Inputs::Own(input),
            (_, Json::Null) => {}
            (Key::Inputs, Json::List(all)) => {
                self.inputs = Inputs::BySlot(all.into_iter().map(Some).collect());
            }
            (Key::Inputs, Json::Object(all)) => self.inputs = Inputs::ByName(Vec::from_iter(all)),
            (Key::Inputs, input) => self.inputs = Inputs::Own(input),
            (Key::Peer, name) => self.peer = text_of(&name).map(str::to_owned),
            (Key::Guessed, Json::List(players)) => self.guessed = Guessed::Some(players),
            (Key::Guessed, _) if is_true => self.guessed = Guessed::All,
            (Key::Guessed, _) => self.guessed = Guessed::Some(Vec::new()),
            (Key::Confirmed, _) if is_true => self.confirmed = self.tick,
            (Key::Confirmed, Json::Bool(_)) if matches!(self.guessed, Guessed::Unsaid) => {
                self.guessed = Guessed::All;
            }
            (Key::Confirmed, tick) => self.confirmed = whole_number(&tick),
            (Key::Checksum, value) => self.checksum = checksum(&value),
            (Key::Load, _) if is_true => self.kind = LineKind::Load,
            (Key::Snapshot, _) if is_true && self.kind == LineKind::Step => {
                self.kind = LineKind::Snapshot;
            }
            (Key::NewRound, _) => self.is_new_round = Some(is_true),
            (Key::Mark, text) => self.mark = text.as_str().map(str::to_owned),
            (Key::Exact, _) => self.is_exact = is_true,
            _ => {}
        }
    }

    /// Makes the rest of a line's keys fields of its state.
    fn add_fields(&mut self, rest: impl Iterator<Item = (Cow<'a, str>, Json<'a>)>) {
        let is_beside_object = matches!(self.state, Some(Json::Object(_)));
        let mut fields = match self.state.take() {
            Some(Json::Object(fields)) => fields,
            state => state.into_iter().map(|state| ("state".into(), state)).collect(),
        };
        for (mut name, value) in rest {
            // Seconds since 1970, or a date.
            let is_wall_clock = || value.as_f64().map_or(value.as_str().is_some(), |it| it > 1e9);
            let is_stamp = match Key::of(name.as_bytes()) {
                Some(Key::Stamp) => true,
                Some(Key::StampBesideState) => {
                    is_beside_object || name.eq_ignore_ascii_case("time") && is_wall_clock()
                }
                _ => false,
            };
            while fields.contains_key(&name) {
                name = format!("line_{name}").into();
            }
            self.stamps.extend(is_stamp.then(|| name.to_string()));
            self.beside.extend(self.has_state_key.then(|| name.clone()));
            fields.insert(name, value);
        }
        self.state = Some(Json::Object(fields));
    }

    /// A client's steps may be of a part of the state, so they are guesses and never compared.
    fn exported(mut line: Json<'a>, left_out: &mut KeyNames) -> anyhow::Result<Self> {
        let is_null = |key| line.get(key) == Some(&Json::Null);
        let peer = line.get("peer").and_then(Json::as_str).unwrap_or_default().to_owned();
        let (kind, is_guess) = match line.get("fate").and_then(Json::as_str) {
            _ if is_null("hash") => (LineKind::Unfinished, false),
            _ if is_null("version") => (LineKind::Snapshot, false),
            _ if peer.starts_with("client") => (LineKind::Step, true),
            Some("confirmed") => (LineKind::Step, false),
            Some("pending") => (LineKind::Step, true),
            _ => (LineKind::Superseded, false),
        };
        let guessed = if is_guess { Guessed::All } else { Guessed::Unsaid };
        let (peer, has_state_key) = (Some(peer), true);
        let mut this =
            Self { peer, kind, guessed, has_state_key, is_exported: true, ..Self::default() };
        let Json::Object(fields) = &mut line else { return Ok(this) };
        for (name, value) in std::mem::take(fields) {
            match (&*name, value) {
                ("tick", tick) => this.tick = Some(tick_of(&tick)?),
                ("state", state) => this.state = Some(state),
                ("inputs", Json::List(inputs)) => this.inputs = Inputs::BySlot(by_slot(inputs)),
                ("peer" | "fate" | "hash" | "version" | "joins" | "leaves", _)
                | (_, Json::Null) => {}
                (_, Json::List(items)) if items.is_empty() => {}
                _ => left_out.add(&name),
            }
        }
        Ok(this)
    }

    /// The names of its state's fields.
    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        let fields = if let Some(Json::Object(fields)) = &self.state { Some(fields) } else { None };
        fields.into_iter().flat_map(|fields| fields.keys().map(|name| &**name))
    }

    pub(super) fn has_inputs(&self) -> bool {
        !matches!(self.inputs, Inputs::None)
    }
}

fn tick_of(value: &Json<'_>) -> anyhow::Result<i64> {
    whole_number(value)
        .with_context(|| format!("the `tick` is a whole number, not {}", brief(value)))
}

/// `retick export` wraps each input, and names its player.
fn by_slot(inputs: Vec<Json<'_>>) -> Vec<Option<Json<'_>>> {
    let mut by_slot = Vec::new();
    for (position, input) in inputs.into_iter().enumerate() {
        let player = input.get("player").and_then(Json::as_integer::<u64>);
        let slot = usize::from(player.unwrap_or(position as u64) as u8);
        by_slot.resize(by_slot.len().max(slot + 1), None);
        by_slot[slot] = match input {
            Json::Object(mut wrapped) if player.is_some() => wrapped.swap_remove("input"),
            plain => Some(plain),
        };
    }
    by_slot
}
