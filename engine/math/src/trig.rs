//! Sine and arctangent in integers. Angles are in steps, 65,536 to the turn.
//!
//! `Qn` marks a number scaled by 2ⁿ.

const QUARTER: u16 = 1 << 14;
const HALF_PI_Q60: i128 = 0x1921_FB54_442D_1847;

/// The Taylor coefficients of sin(xπ/2), for x, x³ and so on. The first one left out is 6e-12.
const SINE_Q60: [i64; 8] = {
    let square = (HALF_PI_Q60 * HALF_PI_Q60) >> 60;
    let mut coefficients = [0; 8];
    let mut term = HALF_PI_Q60;
    let mut i = 0;
    while i < coefficients.len() {
        coefficients[i] = term as i64;
        let power = 2 * i as i128 + 3;
        term = -((term * square) >> 60) / (power * (power - 1));
        i += 1;
    }
    coefficients
};

/// The sine in Q31, within 0.52 of the last place.
#[inline]
pub(crate) fn sine_q31(steps: u16) -> i64 {
    // Folding into the first quadrant makes the symmetries exact.
    let in_half = steps % (2 * QUARTER);
    let x_q14 = i128::from(in_half.min(2 * QUARTER - in_half));
    let sum_q60 = SINE_Q60.iter().rev().fold(0, |sum: i64, coefficient| {
        coefficient + ((i128::from(sum) * (x_q14 * x_q14)) >> 28) as i64
    });
    let sine = ((i128::from(sum_q60) * x_q14 + (1 << 42)) >> 43) as i64;
    if steps == in_half { sine } else { -sine }
}

const INTERVALS: usize = 256;

/// atan(i / 256) in Q16 steps. The spare entry lets a slope of 1 interpolate like any other.
static ARCTANGENT_Q16: [u32; INTERVALS + 2] = {
    let mut table = [0; INTERVALS + 2];
    let mut i = 0;
    while i < table.len() {
        // Euler's series, which unlike Taylor's still gains a bit a term at a slope of 1.
        let (rise, run) = (i as i128, INTERVALS as i128);
        let hypotenuse_squared = rise * rise + run * run;
        let mut term = ((rise * run) << 60) / hypotenuse_squared;
        let mut radians_q60 = 0;
        let mut n = 2;
        while term > 0 {
            radians_q60 += term;
            term = term * n * rise * rise / ((n + 1) * hypotenuse_squared);
            n += 2;
        }
        table[i] = (((radians_q60 * QUARTER as i128) << 16) / HALF_PI_Q60) as u32;
        i += 1;
    }
    table
};

/// The angle of (`x`, `y`) in the first quadrant, within 0.52 steps. That of the origin is 0.
pub(crate) fn arctangent(y: u32, x: u32) -> u16 {
    if y == 0 {
        return 0;
    }
    let position_q16 = ((u64::from(y.min(x)) * INTERVALS as u64) << 16) / u64::from(y.max(x));
    let index = (position_q16 >> 16) as usize;
    let low = u64::from(ARCTANGENT_Q16[index]);
    let high = u64::from(ARCTANGENT_Q16[index + 1]);
    let steps_q32 = (low << 16) + (high - low) * (position_q16 & 0xFFFF);
    let steps = ((steps_q32 + (1 << 31)) >> 32) as u16;
    if y > x { QUARTER - steps } else { steps }
}
