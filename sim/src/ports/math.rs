//! Unity.Mathematics, where it differs from Rust.

/// Gives `lo` when `lo > hi`, where Rust's `clamp` panics.
pub(super) fn clamp_int(x: i32, lo: i32, hi: i32) -> i32 {
    lo.max(hi.min(x))
}

/// Gives `hi` for NaN, where Rust's `clamp` gives NaN.
pub(super) fn clamp(x: f32, lo: f32, hi: f32) -> f32 {
    lo.max(hi.min(x))
}

/// Taken in `f64` and rounded. It is `libm`'s, since a platform's own may differ in the last bit.
pub(super) fn ln(x: f32) -> f32 {
    libm::log(f64::from(x)) as f32
}
