//! Checks every error bound of `retick_math` against `f64`, and pins results bit for bit.

mod angles;
mod cases;
mod numbers;
mod oracle;
mod pinned;
mod random;
mod segments;
mod space;
mod sweeps;
mod vectors;
