//! What a function system can take (G9).

use std::any;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::barrier::EntityCommandBufferSystem;
use super::fields::SystemField;
use super::state::SystemState;
use super::time::{FrameNumber, Time};
use crate::commands::{CommandWriter, PendingCommands};
use crate::error::Result;
use crate::params::{Lender, Param, SingleParam};
use crate::schema::state::State;

/// A parameter of a function system: any [`Param`], [`Time`], [`FrameNumber`], [`Own`],
/// [`CommandWriter`], [`CommandsAt`], a tuple of up to twelve parameters, or a struct of them that
/// [derives](derive@crate::SystemParam) this.
#[diagnostic::on_unimplemented(
    message = "a function system cannot take `{Self}`",
    label = "it takes `{Self}`",
    note = "it takes `Query`, `Res`, `ResMut` and other `Param`s, `Time`, `FrameNumber`, `Own`, `CommandWriter` and `CommandsAt`, each by value, and tuples of them",
    note = "the `R` of `Res<R>` derives `Resource`, the `E` of `EventReader<E>` derives `Event`, and the `T` of `Own<T>` derives `State`, `Clone` and `Default`",
    note = "for `Commands` take `CommandWriter`, for `Local` take `Own`, and for the whole world take `&mut SystemState` first",
    note = "a struct of parameters derives `SystemParam`"
)]
pub trait SystemParam {
    /// What the system keeps for it between updates.
    #[doc(hidden)]
    type Kept: Kept + Default + 'static;

    /// The parameter, with the lifetime of one update.
    #[doc(hidden)]
    type Item<'w>;

    /// Runs for all parameters before any is lent.
    #[doc(hidden)]
    #[inline(always)]
    fn prepare(_: &mut Self::Kept, _: &mut SystemState<'_>) -> Result<()> {
        Ok(())
    }

    /// Only a [`BesideState`] may be given no lender.
    #[doc(hidden)]
    fn lend<'w>(
        kept: &'w mut Self::Kept,
        lender: Option<&mut Lender<'w>>,
    ) -> Result<Self::Item<'w>>;

    /// Runs after the function has succeeded.
    #[doc(hidden)]
    #[inline(always)]
    fn finish(_: &mut Self::Kept, _: &mut SystemState<'_>) -> Result<()> {
        Ok(())
    }
}

/// A parameter that borrows nothing from the world, and so can follow `&mut SystemState`.
pub trait BesideState {}

const HAS_A_LENDER: &str = "it cannot follow `&mut SystemState`";

/// The part of a parameter's work that needs no type.
pub trait Kept: Send {
    /// Lists itself or, if it is made of several parameters, those.
    fn list<'a>(&'a self, all: &mut Vec<&'a dyn Kept>)
    where
        Self: Sized,
    {
        all.push(self);
    }

    /// The same, for writing.
    fn list_mut<'a>(&'a mut self, all: &mut Vec<&'a mut dyn Kept>)
    where
        Self: Sized,
    {
        all.push(self);
    }

    /// Runs in the system's `on_create`.
    fn create(&mut self, _: &mut SystemState<'_>) -> Result<()> {
        Ok(())
    }

    /// Runs once all are created, and refuses a conflict with the loans that were taken before.
    fn check_loans(&self, _: &mut Lender<'_>) -> Result<()> {
        Ok(())
    }

    /// The name of the parameter's type, if it takes loans.
    fn borrower(&self) -> Option<&'static str> {
        None
    }

    /// Whether it hands out the world's next ids.
    fn gives_ids(&self) -> bool {
        false
    }

    /// Runs after an update that has failed or panicked.
    fn discard(&mut self, _: &mut SystemState<'_>) -> Result<()> {
        Ok(())
    }

    /// Its state, if it has any, and the name of that state's type.
    fn field(&self) -> Option<(&'static str, &dyn SystemField)> {
        None
    }

    /// The same state, for writing.
    fn field_mut(&mut self) -> Option<&mut dyn SystemField> {
        None
    }
}

macro_rules! tuple_params {
    ($($member:ident $place:tt),*) => {
        #[allow(unused_variables)]
        impl<$($member: Kept),*> Kept for ($($member,)*) {
            fn list<'a>(&'a self, all: &mut Vec<&'a dyn Kept>) {
                $(self.$place.list(all);)*
            }

            fn list_mut<'a>(&'a mut self, all: &mut Vec<&'a mut dyn Kept>) {
                $(self.$place.list_mut(all);)*
            }
        }

        #[allow(unused_variables, unused_mut)]
        impl<$($member: SystemParam),*> SystemParam for ($($member,)*) {
            type Kept = ($($member::Kept,)*);
            type Item<'w> = ($($member::Item<'w>,)*);

            #[inline(always)]
            fn prepare(kept: &mut Self::Kept, state: &mut SystemState<'_>) -> Result<()> {
                $($member::prepare(&mut kept.$place, state)?;)*
                Ok(())
            }

            #[inline(always)]
            fn lend<'w>(
                kept: &'w mut Self::Kept,
                mut lender: Option<&mut Lender<'w>>,
            ) -> Result<Self::Item<'w>> {
                Ok(($($member::lend(&mut kept.$place, lender.as_deref_mut())?,)*))
            }

            #[inline(always)]
            fn finish(kept: &mut Self::Kept, state: &mut SystemState<'_>) -> Result<()> {
                $($member::finish(&mut kept.$place, state)?;)*
                Ok(())
            }
        }

        impl<$($member: BesideState),*> BesideState for ($($member,)*) {}
    };
}

tuple_params!();
ashlar_jobs::for_each_tuple!(tuple_params);

/// `None` until the system is created.
pub struct KeptPlan<P: Param>(Option<P::Plan>);

impl<P: Param> KeptPlan<P> {
    #[inline(always)]
    fn get(&mut self) -> &mut P::Plan {
        self.0.as_mut().expect("a system is created before it is updated")
    }
}

impl<P: Param> Default for KeptPlan<P> {
    fn default() -> Self {
        Self(None)
    }
}

impl<P: Param> Kept for KeptPlan<P> {
    fn create(&mut self, state: &mut SystemState<'_>) -> Result<()> {
        P::prepare(self.0.insert(P::plan(state)?), state)
    }

    fn check_loans(&self, lender: &mut Lender<'_>) -> Result<()> {
        self.0.map_or(Ok(()), |plan| P::check_loans(plan, lender))
    }

    fn borrower(&self) -> Option<&'static str> {
        Some(any::type_name::<P>())
    }
}

#[diagnostic::do_not_recommend]
impl<P: SingleParam + 'static> SystemParam for P {
    type Kept = KeptPlan<P>;
    type Item<'w> = P::Item<'w>;

    #[inline(always)]
    fn prepare(plan: &mut KeptPlan<P>, state: &mut SystemState<'_>) -> Result<()> {
        P::prepare(plan.get(), state)
    }

    #[inline(always)]
    fn lend<'w>(plan: &'w mut KeptPlan<P>, lender: Option<&mut Lender<'w>>) -> Result<P::Item<'w>> {
        P::lend(*plan.get(), lender.expect(HAS_A_LENDER))
    }
}

/// What the clock showed when the update began.
#[derive(Default)]
pub struct KeptCopy<T>(T);

impl<T: Send> Kept for KeptCopy<T> {}

macro_rules! copied_param {
    ($param:ty, $copy:ty, $read:ident $(, $wrap:ident)?) => {
        impl SystemParam for $param {
            type Kept = KeptCopy<$copy>;
            type Item<'w> = Self;

            #[inline(always)]
            fn prepare(copy: &mut Self::Kept, state: &mut SystemState<'_>) -> Result<()> {
                copy.0 = state.$read();
                Ok(())
            }

            #[inline(always)]
            fn lend(copy: &mut Self::Kept, _: Option<&mut Lender<'_>>) -> Result<Self> {
                Ok(copy.0)$(.map($wrap))?
            }
        }

        impl BesideState for $param {}
    };
}

copied_param!(Time, Time, time);
copied_param!(FrameNumber, u64, frame, FrameNumber);

/// A function system's own state, which begins as `T::default()`. It is hashed, rolled back and
/// saved like a declared field of a [`System`](crate::System).
///
/// In a save it is a field named after its type, without paths: `u32`, and `u32 #2` for a second one.
/// So other parameters can be added, removed and reordered.
pub struct Own<'a, T>(&'a mut T);

impl<T> Deref for Own<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Own<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

#[derive(Default)]
pub struct KeptOwn<T>(T);

impl<T: State + Clone + Send + 'static> Kept for KeptOwn<T> {
    fn field(&self) -> Option<(&'static str, &dyn SystemField)> {
        Some((any::type_name::<T>(), &self.0))
    }

    fn field_mut(&mut self) -> Option<&mut dyn SystemField> {
        Some(&mut self.0)
    }
}

#[diagnostic::do_not_recommend]
impl<T: State + Clone + Default + Send + 'static> SystemParam for Own<'_, T> {
    type Kept = KeptOwn<T>;
    type Item<'w> = Own<'w, T>;

    #[inline(always)]
    fn lend<'w>(own: &'w mut KeptOwn<T>, _: Option<&mut Lender<'w>>) -> Result<Own<'w, T>> {
        Ok(Own(&mut own.0))
    }
}

impl<T> BesideState for Own<'_, T> {}

/// Empty between updates.
#[derive(Default)]
pub struct KeptCommands<const GIVES_IDS: bool>(PendingCommands);

impl<const GIVES_IDS: bool> Kept for KeptCommands<GIVES_IDS> {
    fn create(&mut self, state: &mut SystemState<'_>) -> Result<()> {
        state.jobs.local.refuse(|| "record commands".into())
    }

    fn gives_ids(&self) -> bool {
        GIVES_IDS
    }

    fn discard(&mut self, state: &mut SystemState<'_>) -> Result<()> {
        self.0.discard(state)
    }
}

/// It cannot follow `&mut SystemState`, through which the function could take the ids that it gives.
impl SystemParam for CommandWriter<'_> {
    type Kept = KeptCommands<true>;
    type Item<'w> = CommandWriter<'w>;

    #[inline]
    fn lend<'w>(
        commands: &'w mut Self::Kept,
        lender: Option<&mut Lender<'w>>,
    ) -> Result<CommandWriter<'w>> {
        Ok(commands.0.writer(Some(lender.expect(HAS_A_LENDER).store.free_ids())))
    }

    #[inline]
    fn finish(commands: &mut Self::Kept, state: &mut SystemState<'_>) -> Result<()> {
        if commands.0.is_empty() { Ok(()) } else { commands.0.play(state) }
    }
}

/// A function system's [`CommandWriter`] whose commands wait for the [barrier](crate::barriers)
/// with this tag, and so cause no sync point before it. Its creations give placeholders (ECB-2).
pub struct CommandsAt<'a, Tag>(CommandWriter<'a>, PhantomData<fn() -> Tag>);

impl<'a, Tag> Deref for CommandsAt<'a, Tag> {
    type Target = CommandWriter<'a>;

    fn deref(&self) -> &CommandWriter<'a> {
        &self.0
    }
}

impl<Tag> DerefMut for CommandsAt<'_, Tag> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<Tag: 'static> SystemParam for CommandsAt<'_, Tag> {
    type Kept = KeptCommands<false>;
    type Item<'w> = CommandsAt<'w, Tag>;

    fn prepare(_: &mut Self::Kept, state: &mut SystemState<'_>) -> Result<()> {
        state.system::<EntityCommandBufferSystem<Tag>>().map(drop)
    }

    fn lend<'w>(
        commands: &'w mut Self::Kept,
        _: Option<&mut Lender<'w>>,
    ) -> Result<CommandsAt<'w, Tag>> {
        Ok(CommandsAt(commands.0.writer(None), PhantomData))
    }

    fn finish(commands: &mut Self::Kept, state: &mut SystemState<'_>) -> Result<()> {
        if !commands.0.is_empty() {
            let buffer = commands.0.take_buffer();
            state.system_mut::<EntityCommandBufferSystem<Tag>>()?.add_buffer(buffer);
        }
        Ok(())
    }
}

impl<Tag> BesideState for CommandsAt<'_, Tag> {}
