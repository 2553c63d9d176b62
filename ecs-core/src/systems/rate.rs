//! Groups that update at their own rate.

use super::state::SystemState;
use super::time::{Time, is_valid_time};
use crate::schema::state::{State, state_field};
use crate::schema::value::{Mismatch, Value};

/// The longest backlog that is kept, as a multiple of what one update may catch up (F13).
pub(super) const MAX_BACKLOG: f64 = 3.0;

/// Updates a group's members once for each whole step of the world's time (SYS-11, SYS-12).
///
/// The first tick is at time 0. One update catches up by at most the world's
/// [maximum delta time](crate::World::set_maximum_delta_time), or one step if that is longer. The
/// backlog carries over, up to three such updates' worth, and the rest is dropped. If the clock is
/// set back by more than that, the ticks go on from there; a smaller setback is waited out, so that
/// jitter adds no ticks. A group of your own names this with [`state_fields!`](crate::state_fields).
#[derive(Clone, Copy, Debug)]
#[doc(alias("FixedRateCatchUpManager", "IRateManager"))]
pub struct FixedStep {
    step: f32,
    last_tick: Option<f64>,
}

impl FixedStep {
    /// The seconds between ticks. The default is 1/60.
    #[doc(alias = "Timestep")]
    pub fn step(&self) -> f32 {
        self.step
    }

    /// Sets the seconds between ticks, clamped to 0.0001 to 10. NaN gives the least.
    pub fn set_step(&mut self, step: f32) {
        self.step = if step.is_nan() { 0.0001 } else { step.clamp(0.0001, 10.0) };
    }

    /// Call this from a group's `on_update`. The members see each tick's time, and the step as
    /// their delta.
    pub fn update_members(&mut self, state: &mut SystemState<'_>) {
        let (now, step) = (state.time(), f64::from(self.step));
        let most = f64::from(state.maximum_delta_time().max(self.step));
        let first_tick = self.follow_clock(now, most * MAX_BACKLOG);
        let end = now.elapsed.min(self.last_tick.unwrap_or(first_tick) + most);
        // At a time so large that a step is lost in rounding, the ticks stop rather than never end.
        while self.last_tick.is_none_or(|last| end - last >= step && last + step > last) {
            let elapsed = self.last_tick.map_or(first_tick, |last| last + step);
            self.last_tick = Some(elapsed);
            state.update_members_at(Time { elapsed, delta: self.step });
        }
    }

    /// Moves the last tick after a jump of the clock, and gives the time for the first if there has
    /// been none.
    fn follow_clock(&mut self, now: Time, max_backlog: f64) -> f64 {
        let step = f64::from(self.step);
        let whole_steps = |seconds: f64| (seconds / step).floor() * step;
        self.last_tick = self.last_tick.map(|last| match now.elapsed - last {
            backlog if backlog < -max_backlog => (now.elapsed - f64::from(now.delta)).max(0.0),
            backlog => last + whole_steps((backlog - max_backlog).max(0.0)),
        });
        // A game that is joined late does not catch up on the time before.
        if now.elapsed > max_backlog { whole_steps(now.elapsed).min(now.elapsed) } else { 0.0 }
    }
}

impl Default for FixedStep {
    fn default() -> Self {
        Self { step: 1.0 / 60.0, last_tick: None }
    }
}

impl State for FixedStep {
    fn to_state(&self) -> Value {
        let fields = [("step", self.step.to_state()), ("last_tick", self.last_tick.to_state())];
        Value::Struct(fields.map(|(name, value)| (name.to_owned(), value)).into())
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        value.refuse_other_fields(&["step", "last_tick"])?;
        let last_tick = state_field(value, "last_tick", State::from_state, || None)?;
        let mut rate = Self { step: 0.0, last_tick };
        if rate.last_tick.is_some_and(|tick| !is_valid_time(tick)) {
            return Err(Mismatch::new("a tick that is finite and not negative", value));
        }
        rate.set_step(state_field(value, "step", State::from_state, || Self::default().step)?);
        Ok(rate)
    }

    fn blank_state() -> Self {
        Self::default()
    }

    crate::schema::state::holds_nothing!();
}
