//! Spans for the `tracing` crate. Without that feature they are empty, and cost nothing.

use std::fmt::Display;

#[cfg(feature = "tracing")]
use crate::panic::as_job;

/// A span that is entered until this is dropped.
///
/// The subscriber is called in the middle of the engine's work. So it runs under a job's rules, and its
/// panics are dropped.
#[must_use = "dropping a span ends it"]
pub struct Traced(#[cfg(feature = "tracing")] Option<tracing::span::EnteredSpan>);

macro_rules! enter {
    ($span:literal, $field:ident) => {{
        #[cfg(feature = "tracing")]
        return Self(as_job(|| tracing::info_span!(target: "ashlar", $span, %$field).entered()).ok());
        #[cfg(not(feature = "tracing"))]
        return { _ = $field; Self() };
    }};
}

impl Traced {
    /// A world's update.
    #[inline(always)]
    pub fn frame(number: u64) -> Self {
        enter!("frame", number)
    }

    /// A system's or a group's update.
    #[inline(always)]
    pub fn system(name: &str) -> Self {
        enter!("system", name)
    }

    /// One thread's work on a job.
    #[inline(always)]
    pub(crate) fn job(name: &impl Display) -> Self {
        enter!("job", name)
    }
}

impl Drop for Traced {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(feature = "tracing")]
        drop(as_job(|| drop(self.0.take())));
    }
}
