//! Prints fixed-point numbers.

#![expect(clippy::float_arithmetic, reason = "presentation only")]

use std::fmt;

/// Writes `bits / 2^fraction_bits`. Without a precision, it takes the fewest digits that tell the
/// number from its neighbours.
pub(crate) fn write(f: &mut fmt::Formatter<'_>, bits: i64, fraction_bits: u32) -> fmt::Result {
    let (magnitude, scale) = (bits.unsigned_abs(), 1_u64 << fraction_bits);
    // A float holds the fraction exactly, though not always the whole number.
    let fraction = (magnitude % scale) as f64 / scale as f64;
    let rounded = |digits: usize| format!("{fraction:.digits$}");
    let is_enough = |text: &String| {
        text.parse().is_ok_and(|read: f64| (read - fraction).abs() * (scale as f64) < 0.5)
    };
    let text = f.precision().map(rounded).or_else(|| (0..).map(rounded).find(is_enough));
    let (carry, digits) = text.as_deref().unwrap_or("0").split_at(1);
    let whole = magnitude / scale + u64::from(carry == "1");
    f.pad_integral(bits >= 0, "", &format!("{whole}{digits}"))
}
