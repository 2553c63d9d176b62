//! Calling a function with its parameters, and a function as a system (G9).

use std::any::{self, TypeId};
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use super::fields::{Declared, SystemField};
use super::function_params::{BesideState, Kept, SystemParam};
use super::state::SystemState;
use super::system::{System, SystemResult};
use crate::error::{Cause, Error, Result};
use crate::params::Lender;
use crate::type_names::without_paths;

/// What a function may return: a value, or a `Result` of one.
#[diagnostic::on_unimplemented(
    message = "a system or a condition cannot return `{Self}`",
    note = "a system returns `()` or `SystemResult`, and a condition `bool` or `SystemResult<bool>`"
)]
pub trait Returned {
    type Value;

    fn into_result(self) -> Result<Self::Value, Cause>;
}

macro_rules! plain_values {
    ($($value:ty),+) => {$(
        impl Returned for $value {
            type Value = Self;

            #[inline(always)]
            fn into_result(self) -> Result<Self, Cause> {
                Ok(self)
            }
        }
    )+};
}

plain_values!((), bool);

impl<T, E: Into<Cause>> Returned for Result<T, E> {
    type Value = T;

    #[inline(always)]
    fn into_result(self) -> Result<T, Cause> {
        self.map_err(Into::into)
    }
}

/// A function whose parameters the engine can supply. `Signature` tells the implementations apart.
pub trait Callable<Signature>: Send + 'static {
    type Value;
    type Kept: Kept + Default + 'static;

    fn run(&mut self, kept: &mut Self::Kept, state: &mut SystemState)
    -> Result<Self::Value, Cause>;
}

macro_rules! callables {
    ($($param:ident $place:tt),*) => {
        // The first bound infers the parameters' types, and the second makes their lifetimes free.
        impl<Code, Out: Returned, $($param: SystemParam),*> Callable<fn($($param),*) -> Out> for Code
        where
            Code: Send + 'static + FnMut($($param),*) -> Out + FnMut($($param::Item<'_>),*) -> Out,
        {
            callables!(@items $($param),*; |code, kept, state| {
                let mut lender = Lender::new(state);
                call(code, $($param::lend(&mut kept.$place, Some(&mut lender))?),*)
            }, fn call<Out, $($param),*>(code: &mut impl FnMut($($param),*) -> Out, $($param: $param),*) -> Out {
                code($($param),*)
            });
        }

        impl<'s, 'w, Code, Out: Returned, $($param: SystemParam + BesideState),*>
            Callable<fn(&'s mut SystemState<'w>, $($param),*) -> Out> for Code
        where
            Code: Send + 'static + FnMut(&mut SystemState, $($param),*) -> Out
                + FnMut(&mut SystemState, $($param::Item<'_>),*) -> Out,
        {
            callables!(@items $($param),*; |code, kept, state| {
                call(code, state, $($param::lend(&mut kept.$place, None)?),*)
            }, fn call<Out, $($param),*>(
                code: &mut impl FnMut(&mut SystemState, $($param),*) -> Out,
                state: &mut SystemState,
                $($param: $param),*
            ) -> Out {
                code(state, $($param),*)
            });
        }
    };
    (@items $($param:ident),*; |$code:ident, $kept:ident, $state:ident| $call:expr, $helper:item) => {
        type Value = Out::Value;
        type Kept = ($($param::Kept,)*);

        #[inline(always)]
        #[allow(non_snake_case, unused_variables, unused_mut, clippy::too_many_arguments)]
        fn run(&mut self, $kept: &mut Self::Kept, $state: &mut SystemState) -> Result<Out::Value, Cause> {
            // It picks the second of the two bounds.
            #[inline(always)]
            $helper
            let $code = self;
            <($($param,)*) as SystemParam>::prepare($kept, $state)?;
            let value = $call.into_result()?;
            <($($param,)*) as SystemParam>::finish($kept, $state)?;
            Ok(value)
        }
    };
}

callables!();
ashlar_jobs::for_each_tuple!(callables);

/// A plan means nothing to another world's manager, which safe code can swap in (H11).
#[inline(always)]
fn refuse_other_manager(state: &SystemState) -> Result<()> {
    let is_own = state.driver.systems.world == state.store.id();
    if is_own { Ok(()) } else { Err(Error::WrongWorld { what: "entity manager" }) }
}

/// A function, and what is kept for its parameters.
pub(super) struct Function<Code: Callable<Signature>, Signature> {
    code: Code,
    kept: Code::Kept,
    /// Whether it is a closure with captures that have not been declared local (F1).
    has_undeclared_captures: bool,
    _signature: PhantomData<fn() -> Signature>,
}

impl<Code: Callable<Signature>, Signature> Function<Code, Signature> {
    pub(super) fn new(code: Code) -> Self {
        let has_undeclared_captures =
            size_of::<Code>() > 0 && !is_pointer(any::type_name::<Code>());
        Self { code, kept: Default::default(), has_undeclared_captures, _signature: PhantomData }
    }

    /// Another like it, with parameters that have not been created.
    pub(super) fn duplicate(&self) -> Self
    where
        Code: Clone,
    {
        Self {
            has_undeclared_captures: self.has_undeclared_captures,
            ..Self::new(self.code.clone())
        }
    }

    #[inline(always)]
    pub(super) fn run(&mut self, state: &mut SystemState) -> Result<Code::Value, Cause> {
        refuse_other_manager(state)?;
        self.code.run(&mut self.kept, state)
    }
}

/// What a system and a run condition both need of their function.
pub(super) trait AnyFunction: Send {
    fn params(&self) -> Vec<&dyn Kept>;
    fn params_mut(&mut self) -> Vec<&mut dyn Kept>;
    fn has_undeclared_captures(&self) -> bool;
    fn declare_captures_local(&mut self);
}

impl<Code: Callable<Signature>, Signature> AnyFunction for Function<Code, Signature> {
    fn params(&self) -> Vec<&dyn Kept> {
        let mut all = Vec::new();
        self.kept.list(&mut all);
        all
    }

    fn params_mut(&mut self) -> Vec<&mut dyn Kept> {
        let mut all = Vec::new();
        self.kept.list_mut(&mut all);
        all
    }

    fn has_undeclared_captures(&self) -> bool {
        self.has_undeclared_captures
    }

    fn declare_captures_local(&mut self) {
        self.has_undeclared_captures = false;
    }
}

impl dyn AnyFunction {
    /// Declares the parameters' accesses, and refuses those that conflict.
    pub(super) fn create(&mut self, state: &mut SystemState) -> Result<()> {
        refuse_other_manager(state)?;
        self.params_mut().into_iter().try_for_each(|param| param.create(state))?;
        let params = self.params();
        if params.iter().filter(|param| param.gives_ids()).count() > 1 {
            return Err(Error::SeveralWriters);
        }
        check_loans(&params, state).map_err(|cause| find_conflict(&params, state).unwrap_or(cause))
    }

    /// Drops the commands of an update that has failed.
    #[cold]
    fn discard(&mut self, state: &mut SystemState) {
        for param in self.params_mut() {
            let failure = param.discard(state).err();
            state.driver.systems.errors.extend(failure);
        }
    }

    /// The state of its `Own` parameters. Each is named by `prefix` and its type, and not by its
    /// position, so that a save outlasts a change of the parameters.
    pub(super) fn fields(&self, prefix: &str) -> Option<Declared<'_>> {
        let (mut names, mut fields) = (Vec::new(), Vec::new());
        for (type_name, field) in self.params().into_iter().filter_map(Kept::field) {
            let name = prefix.to_owned() + &without_paths(type_name);
            let numbered = match names.iter().filter(|earlier| **earlier == name).count() {
                0 => intern(&name),
                earlier => intern(&format!("{name} #{}", earlier + 1)),
            };
            names.push(name);
            fields.push((numbered, Some(field)));
        }
        (!self.has_undeclared_captures()).then_some(fields)
    }

    pub(super) fn fields_mut(&mut self) -> Vec<&mut dyn SystemField> {
        self.params_mut().into_iter().filter_map(Kept::field_mut).collect()
    }
}

fn check_loans(params: &[&dyn Kept], state: &mut SystemState) -> Result<()> {
    let mut lender = Lender::new(state);
    params.iter().try_for_each(|param| param.check_loans(&mut lender))
}

/// The first two parameters that can be lent alone, but not together.
#[cold]
fn find_conflict(params: &[&dyn Kept], state: &mut SystemState) -> Option<Error> {
    let name = |param: &dyn Kept| Some(without_paths(param.borrower()?).replace("'_, ", ""));
    for (place, &second) in params.iter().enumerate() {
        check_loans(&[second], state).ok()?;
        for &first in &params[..place] {
            if let Err(cause) = check_loans(&[first, second], state) {
                let (first, second, cause) = (name(first)?, name(second)?, Box::new(cause));
                return Some(Error::ConflictingParams { first, second, cause });
            }
        }
    }
    None
}

impl<Code: Callable<Signature, Value = ()>, Signature: 'static> System
    for Function<Code, Signature>
{
    fn on_create(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        Ok(<dyn AnyFunction>::create(self, state)?)
    }

    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.run(state)));
        if !matches!(outcome, Ok(Ok(()))) {
            <dyn AnyFunction>::discard(self, state);
        }
        outcome.unwrap_or_else(|payload| resume_unwind(payload))
    }

    fn name(&self) -> String {
        function_name(self.type_path())
    }

    fn type_path(&self) -> &'static str {
        any::type_name::<Code>()
    }

    fn identity(&self) -> TypeId {
        TypeId::of::<Code>()
    }

    fn declared_fields(&self) -> Option<Declared<'_>> {
        <dyn AnyFunction>::fields(self, "")
    }

    fn state_fields_mut(&mut self) -> Vec<&mut dyn SystemField> {
        <dyn AnyFunction>::fields_mut(self)
    }

    fn declare_captures_local(&mut self) {
        AnyFunction::declare_captures_local(self);
    }
}

/// A function pointer takes up room, but holds nothing that can change.
pub(crate) fn is_pointer(type_name: &str) -> bool {
    type_name.starts_with("fn(") || type_name.starts_with("for<")
}

/// `game::fall<game::Ship>` becomes `fall<Ship>`, and a closure in `main` becomes `closure in main`.
fn function_name(type_name: &str) -> String {
    match type_name.trim_end_matches("::{{closure}}") {
        _ if is_pointer(type_name) => "function pointer".to_owned(),
        outer if outer.len() < type_name.len() => format!("closure in {}", without_paths(outer)),
        _ => without_paths(type_name),
    }
}

/// Fields have static names. These come from the program's types, so there are only so many.
fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let name = String::leak(name.to_owned());
        names.insert(name);
        name
    })
}
