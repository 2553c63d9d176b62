//! The world's clock. The host sets it; the engine never reads a real one.

/// A moment of simulated time, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "TimeData")]
pub struct Time {
    /// Since the world began.
    pub elapsed: f64,
    /// Since the update before.
    pub delta: f32,
}

pub(crate) fn is_valid_time(seconds: f64) -> bool {
    seconds.is_finite() && seconds >= 0.0
}
