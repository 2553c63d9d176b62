//! Run conditions: functions that decide whether a system updates (G10).

use super::function::{AnyFunction, Callable, Function};
use super::function_params::Own;
use super::state::SystemState;
use super::time::{FrameNumber, Time};
use crate::error::{Cause, Result};
use crate::params::ReadOnlyParam;

/// What [`run_if`](crate::IntoSystem::run_if) takes: [`in_state`](crate::in_state), or a function
/// that returns `bool` or a `Result` of one. Its parameters are read-only [`Param`](crate::Param)s,
/// [`Time`], [`FrameNumber`] and [`Own`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a run condition",
    note = "a condition is a function that returns `bool`, or a `Result` of one",
    note = "it only reads: it takes `Res`, a `Query` without `&mut`, other read-only `Param`s, `Time`, `FrameNumber` and `Own`"
)]
pub trait IntoCondition<Marker> {
    #[doc(hidden)]
    fn into_condition(self) -> Condition;
}

/// A run condition that is ready for [`run_if`](crate::IntoSystem::run_if).
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub struct Condition(pub(super) Box<dyn Predicate>);

pub(super) trait Predicate: AnyFunction {
    fn holds(&mut self, state: &mut SystemState) -> Result<bool, Cause>;
}

impl<Code: Callable<Signature, Value = bool>, Signature> Predicate for Function<Code, Signature> {
    fn holds(&mut self, state: &mut SystemState) -> Result<bool, Cause> {
        self.run(state)
    }
}

impl Condition {
    /// For a closure of the engine's, whose captures never change.
    pub(super) fn constant<Marker>(condition: impl IntoCondition<Marker>) -> Self {
        let mut condition = condition.into_condition();
        condition.0.declare_captures_local();
        condition
    }
}

#[diagnostic::do_not_recommend]
impl IntoCondition<()> for Condition {
    fn into_condition(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<Code, Signature: OnlyReads + 'static> IntoCondition<(Signature,)> for Code
where
    Code: Callable<Signature, Value = bool>,
{
    fn into_condition(self) -> Condition {
        Condition(Box::new(Function::new(self)))
    }
}

/// A parameter, or a signature, that leaves the world as it is.
pub trait OnlyReads {}

impl<P: ReadOnlyParam> OnlyReads for P {}
impl OnlyReads for Time {}
impl OnlyReads for FrameNumber {}
impl<T> OnlyReads for Own<'_, T> {}

macro_rules! reading_signature {
    ($($param:ident $_place:tt),*) => {
        impl<Out, $($param: OnlyReads),*> OnlyReads for fn($($param),*) -> Out {}
    };
}

reading_signature!();
ashlar_jobs::for_each_tuple!(reading_signature);
