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

/// As a function system's parameter, the [frame](crate::SystemState::frame) that is being updated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrameNumber(pub u64);

pub(crate) fn is_valid_time(seconds: f64) -> bool {
    seconds.is_finite() && seconds >= 0.0
}
