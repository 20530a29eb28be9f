//! Reads the vectors and floats that engines print as text, and notices numbers that have lost digits.

use std::borrow::Cow;
use std::collections::HashSet;

use retick::internal::schema::Json;

/// So many different floats tell how a log prints them.
const SAMPLE: u32 = 96;
/// A log whose floats have told nothing after so many is left alone.
const MAX_SEEN: usize = 4096;

/// Goes through the states of one log.
#[derive(Default)]
pub(super) struct Values {
    numbers: Digits,
    /// An engine prints these by other rules.
    in_text: Digits,
    lines: u64,
    /// Whether the log has said that its numbers are exact.
    pub(super) is_exact: bool,
    pub(super) has_vectors: bool,
    /// Whether an integer is beyond 64 bits.
    pub(super) has_vast_number: bool,
}

impl Values {
    /// Turns the vectors and floats that `value` has as text into numbers, unless its texts are known to be `just_text`.
    pub(super) fn read(&mut self, value: &mut Json<'_>, just_text: bool) {
        // The first state has the round numbers that a designer has typed.
        let is_sampled = (1..256).contains(&self.lines) || self.lines % 16 == 1;
        self.lines += 1;
        self.visit(value, is_sampled && !self.is_exact && !just_text, just_text);
    }

    fn visit(&mut self, value: &mut Json<'_>, is_sampled: bool, just_text: bool) {
        match value {
            Json::Number(text, nearest) if nearest.abs() >= 2_f64.powi(63) => {
                let is_integer = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
                self.has_vast_number |=
                    is_integer && text.parse::<i64>().is_err() && text.parse::<u64>().is_err();
            }
            Json::Number(text, nearest) if is_sampled => self.numbers.add(text, *nearest),
            Json::Text(Cow::Borrowed(text)) if text.ends_with([')', '>', ']']) && !just_text => {
                let Some(vector) = vectors(text) else { return };
                self.has_vectors = true;
                if is_sampled {
                    self.in_text.add_all(&vector);
                }
                *value = vector;
            }
            Json::Text(Cow::Borrowed(text))
                if !just_text && let Some(float) = hexadecimal(text) =>
            {
                *value = Json::Number(text, float);
            }
            Json::List(items) => {
                items.iter_mut().for_each(|item| self.visit(item, is_sampled, just_text));
            }
            Json::Object(fields) => {
                fields.values_mut().for_each(|field| self.visit(field, is_sampled, just_text));
            }
            _ => {}
        }
    }

    /// Until the log `has_ended`, only a full sample counts.
    pub(super) fn look_rounded(&self, has_ended: bool) -> bool {
        let samples = [&self.numbers, &self.in_text];
        samples.iter().any(|digits| (has_ended || digits.is_full()) && digits.look_rounded())
    }
}

/// `0x1.8p3`, as C's `%a` and Python's `float.hex` print it.
fn hexadecimal(text: &str) -> Option<f64> {
    let is_likely = text.trim_start_matches('-').starts_with("0x") && text.len() < 32;
    is_likely.then(|| hexf_parse::parse_hexf64(text, false).ok())?
}

/// `(1, 2)`, `Vector3(1, 2, 3)` or `<1, 2>`.
fn vector(text: &str) -> Option<Json<'_>> {
    let (name, rest) = text.split_once(['(', '<'])?;
    let is_vector = name.is_empty() || name.starts_with("Vector") || name.starts_with("Quat");
    let inner = rest.strip_suffix([')', '>']).filter(|_| is_vector)?;
    // A comma may be a decimal one, which shows if only some are followed by a space.
    let mut parts = inner.split(if inner.contains(", ") { ", " } else { "," }).map(str::trim);
    let numbers = ["x", "y", "z", "w"].into_iter().zip(parts.by_ref());
    let field = |(axis, text): (&'static str, _)| {
        Some((Cow::Borrowed(axis), Json::Number(text, str::parse(text).ok()?)))
    };
    let fields: Vec<_> = numbers.map(field).collect::<Option<_>>()?;
    (fields.len() > 1 && parts.next().is_none()).then(|| Json::Object(fields.into_iter().collect()))
}

/// One vector, or several as Godot prints a transform or a packed array: `((1, 0), (0, 1))`.
fn vectors(text: &str) -> Option<Json<'_>> {
    let inner = text.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']']));
    match inner.filter(|inner| inner.starts_with('(') && inner.ends_with(')')) {
        Some(inner) => {
            let items = inner.split_inclusive(')').map(|it| it.trim_start_matches([',', ' ']));
            items.map(vector).collect::<Option<_>>().map(Json::List)
        }
        None => vector(text),
    }
}

/// Counts different floats by how they are printed.
///
/// A computed `f64` takes 16 or 17 digits, and an `f32` mostly 8 or 9. A log in which hardly any
/// has those, though many have several decimals, was printed to a fixed number of places.
#[derive(Default)]
struct Digits {
    seen: HashSet<u64>,
    whole_doubles: u32,
    whole_singles: u32,
    /// Those with several decimals that are neither.
    short: u32,
    /// Those of them that chance or a designer would hardly give.
    telling: u32,
    /// Those of them that have too many digits for an `f32`.
    no_singles: u32,
}

impl Digits {
    fn is_full(&self) -> bool {
        self.whole_doubles + self.whole_singles + self.short >= SAMPLE
            || self.seen.len() >= MAX_SEEN
    }

    fn add_all(&mut self, value: &Json<'_>) {
        match value {
            Json::Number(text, nearest) => self.add(text, *nearest),
            Json::List(items) => items.iter().for_each(|item| self.add_all(item)),
            Json::Object(fields) => fields.values().for_each(|field| self.add_all(field)),
            _ => {}
        }
    }

    fn add(&mut self, text: &str, number: f64) {
        if self.is_full() || number.fract() == 0.0 || !self.seen.insert(number.abs().to_bits()) {
            return;
        }
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        let Some((whole, fraction)) = mantissa.split_once('.') else { return };
        let digits = whole.bytes().chain(fraction.bytes()).filter(u8::is_ascii_digit);
        let digits = digits.skip_while(|&digit| digit == b'0').count();
        let is_single = || {
            let single = number as f32;
            [format!("{single:e}"), format!("{single:.8e}")]
                .iter()
                .any(|it| it.parse() == Ok(number))
        };
        // Halves, quarters and so on are exact however short they are.
        let is_exact = (number * 2_f64.powi(fraction.len().min(16) as i32)).fract() == 0.0;
        // Only a fixed number of places leaves a zero at the end.
        let is_padded = fraction.ends_with('0');
        match digits {
            _ if is_exact => {}
            16.. => self.whole_doubles += 1,
            8 | 9 if is_single() && !is_padded => self.whole_singles += 1,
            _ if fraction.len() >= 3 || is_padded || self.telling > 0 => {
                self.short += 1;
                self.telling += u32::from(fraction.len() >= 5 || is_padded);
                self.no_singles += u32::from(digits >= 7 && !is_single());
            }
            _ => {}
        }
    }

    fn look_rounded(&self) -> bool {
        let are_singles =
            4 * self.whole_singles >= self.short && 8 * self.no_singles <= self.whole_singles;
        (self.telling >= 4 || self.short >= 16)
            && 4 * self.whole_doubles < self.short
            && !are_singles
    }
}
