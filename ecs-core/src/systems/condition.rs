//! Run conditions: functions that decide whether a system updates (G10).

use super::function::{AnyFunction, Callable, Function};
use super::function_params::Own;
use super::state::SystemState;
use super::time::{FrameNumber, Time};
use crate::error::{Cause, Result};
use crate::params::{ReadOnlyParam, SingleParam};

/// What [`run_if`](crate::IntoSystem::run_if) takes: [`in_state`](crate::in_state), [`not`], or a function
/// that returns `bool` or a `Result` of one. Its parameters are read-only [`Param`](crate::Param)s,
/// [`Time`], [`FrameNumber`] and [`Own`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a run condition",
    note = "a condition is a function that returns `bool`, or a `Result` of one",
    note = "it only reads: it takes `Res`, a `Query` without `&mut`, other read-only `Param`s, `Time`, `FrameNumber` and `Own`",
    note = "what a closure captures is `Clone`, since each system of a tuple gets its own copy"
)]
pub trait IntoCondition<Marker> {
    #[doc(hidden)]
    fn into_condition(self) -> Condition;
}

/// A run condition that is ready for [`run_if`](crate::IntoSystem::run_if).
#[must_use = "a condition does nothing until it is given to `run_if`"]
pub struct Condition {
    pub(super) predicate: Box<dyn Predicate>,
    is_negated: bool,
}

/// A condition that holds when `condition` does not. It fails when that one fails.
pub fn not<Marker>(condition: impl IntoCondition<Marker>) -> Condition {
    let condition = condition.into_condition();
    Condition { is_negated: !condition.is_negated, ..condition }
}

pub(super) trait Predicate: AnyFunction {
    fn holds(&mut self, state: &mut SystemState) -> Result<bool, Cause>;
    fn duplicate(&self) -> Box<dyn Predicate>;
}

impl<Code, Signature: 'static> Predicate for Function<Code, Signature>
where
    Code: Callable<Signature, Value = bool> + Clone,
{
    fn holds(&mut self, state: &mut SystemState) -> Result<bool, Cause> {
        self.run(state)
    }

    fn duplicate(&self) -> Box<dyn Predicate> {
        Box::new(Function::duplicate(self))
    }
}

impl Condition {
    /// For a closure of the engine's, whose captures never change.
    pub(super) fn constant<Marker>(condition: impl IntoCondition<Marker>) -> Self {
        let mut condition = condition.into_condition();
        condition.predicate.declare_captures_local();
        condition
    }

    /// The same condition, with state of its own, for another system.
    pub(super) fn duplicate(&self) -> Self {
        Self { predicate: self.predicate.duplicate(), ..*self }
    }

    pub(super) fn holds(&mut self, state: &mut SystemState) -> Result<bool, Cause> {
        Ok(self.predicate.holds(state)? != self.is_negated)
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
    Code: Callable<Signature, Value = bool> + Clone,
{
    fn into_condition(self) -> Condition {
        Condition { predicate: Box::new(Function::new(self)), is_negated: false }
    }
}

/// A parameter, or a signature, that leaves the world as it is.
pub trait OnlyReads {}

impl<P: SingleParam + ReadOnlyParam> OnlyReads for P {}
impl OnlyReads for Time {}
impl OnlyReads for FrameNumber {}
impl<T> OnlyReads for Own<'_, T> {}

macro_rules! reading_signature {
    ($($param:ident $_place:tt),*) => {
        impl<Out, $($param: OnlyReads),*> OnlyReads for fn($($param),*) -> Out {}
        impl<$($param: OnlyReads),*> OnlyReads for ($($param,)*) {}
    };
}

reading_signature!();
ashlar_jobs::for_each_tuple!(reading_signature);
