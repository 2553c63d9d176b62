//! What a function system can take (G9).

use std::any;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::barrier::EntityCommandBufferSystem;
use super::fields::SystemField;
use super::state::SystemState;
use super::time::{FrameNumber, Time};
use crate::commands::{CommandWriter, EntityCommandBuffer, PendingCommands};
use crate::error::Result;
use crate::params::{Lender, Param};
use crate::schema::state::State;

/// A parameter of a function system: any [`Param`], [`Time`], [`FrameNumber`], [`Own`],
/// [`CommandWriter`] or [`CommandsAt`].
#[diagnostic::on_unimplemented(
    message = "a function system cannot take `{Self}`",
    note = "it takes `Query`, `Res`, `ResMut` and other `Param`s, `Time`, `FrameNumber`, `Own`, `CommandWriter` and `CommandsAt`"
)]
pub trait SystemParam {
    /// What the system keeps for it between updates.
    #[doc(hidden)]
    type Kept: Kept + Default + 'static;

    /// What it needs during one update. If the function fails, this is dropped.
    #[doc(hidden)]
    type Held;

    /// The parameter, with the lifetime of one update.
    #[doc(hidden)]
    type Item<'w>;

    #[doc(hidden)]
    fn prepare(kept: &mut Self::Kept, state: &mut SystemState<'_>) -> Result<Self::Held>;

    /// Only a [`BesideState`] may be given no lender.
    #[doc(hidden)]
    fn lend<'w>(
        kept: &'w mut Self::Kept,
        held: &'w mut Self::Held,
        lender: Option<&mut Lender<'w>>,
    ) -> Result<Self::Item<'w>>;

    /// Runs after the function has succeeded.
    #[doc(hidden)]
    #[inline(always)]
    fn finish(_: &mut Self::Kept, _: Self::Held, _: &mut SystemState<'_>) -> Result<()> {
        Ok(())
    }
}

/// A parameter that borrows nothing from the world, and so can follow `&mut SystemState`.
pub trait BesideState: SystemParam {}

/// The part of a parameter's work that needs no type.
pub trait Kept: Send {
    /// Runs in the system's `on_create`.
    fn create(&mut self, _: &mut SystemState<'_>) -> Result<()> {
        Ok(())
    }

    /// Runs once all are created, and refuses a conflict with the loans that were taken before.
    fn check_loans(&self, _: &mut Lender<'_>) -> Result<()> {
        Ok(())
    }

    /// Its state, if it has any, and the name of that state's type.
    fn field(&self) -> Option<(&'static str, &dyn SystemField)> {
        None
    }

    fn field_mut(&mut self) -> Option<&mut dyn SystemField> {
        None
    }
}

impl Kept for () {}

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
}

#[diagnostic::do_not_recommend]
impl<P: Param + 'static> SystemParam for P {
    type Kept = KeptPlan<P>;
    type Held = ();
    type Item<'w> = P::Item<'w>;

    #[inline(always)]
    fn prepare(plan: &mut KeptPlan<P>, state: &mut SystemState<'_>) -> Result<()> {
        P::prepare(plan.get(), state)
    }

    #[inline(always)]
    fn lend<'w>(
        plan: &'w mut KeptPlan<P>,
        (): &mut (),
        lender: Option<&mut Lender<'w>>,
    ) -> Result<P::Item<'w>> {
        P::lend(*plan.get(), lender.expect("it cannot follow `&mut SystemState`"))
    }
}

macro_rules! copied_param {
    ($param:ty, |$state:ident| $value:expr) => {
        impl SystemParam for $param {
            type Kept = ();
            type Held = Self;
            type Item<'w> = Self;

            #[inline(always)]
            fn prepare((): &mut (), $state: &mut SystemState<'_>) -> Result<Self> {
                Ok($value)
            }

            #[inline(always)]
            fn lend((): &mut (), value: &mut Self, _: Option<&mut Lender<'_>>) -> Result<Self> {
                Ok(*value)
            }
        }

        impl BesideState for $param {}
    };
}

copied_param!(Time, |state| state.time());
copied_param!(FrameNumber, |state| FrameNumber(state.frame()));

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

impl<T: State + Clone + Default + Send + 'static> SystemParam for Own<'_, T> {
    type Kept = KeptOwn<T>;
    type Held = ();
    type Item<'w> = Own<'w, T>;

    #[inline(always)]
    fn prepare(_: &mut KeptOwn<T>, _: &mut SystemState<'_>) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn lend<'w>(
        own: &'w mut KeptOwn<T>,
        (): &mut (),
        _: Option<&mut Lender<'w>>,
    ) -> Result<Own<'w, T>> {
        Ok(Own(&mut own.0))
    }
}

impl<T: State + Clone + Default + Send + 'static> BesideState for Own<'_, T> {}

/// Empty commands, for the next update. They are away during one, so a function that fails loses
/// what it has recorded.
#[derive(Default)]
pub struct SpareCommands(Option<PendingCommands>);

impl SpareCommands {
    #[inline]
    fn take(&mut self) -> PendingCommands {
        self.0.take().unwrap_or_default()
    }

    /// Gives what was recorded, if anything.
    #[inline]
    fn put_back(&mut self, commands: PendingCommands) -> Option<EntityCommandBuffer> {
        self.0.insert(commands).take()
    }
}

impl Kept for SpareCommands {
    fn create(&mut self, state: &mut SystemState<'_>) -> Result<()> {
        state.jobs.local.refuse(|| "record commands".into())
    }
}

impl SystemParam for CommandWriter<'_> {
    type Kept = SpareCommands;
    type Held = PendingCommands;
    type Item<'w> = CommandWriter<'w>;

    #[inline]
    fn prepare(spare: &mut SpareCommands, _: &mut SystemState<'_>) -> Result<PendingCommands> {
        Ok(spare.take())
    }

    #[inline]
    fn lend<'w>(
        _: &'w mut SpareCommands,
        commands: &'w mut PendingCommands,
        _: Option<&mut Lender<'w>>,
    ) -> Result<CommandWriter<'w>> {
        Ok(commands.writer())
    }

    #[inline]
    fn finish(
        spare: &mut SpareCommands,
        commands: PendingCommands,
        state: &mut SystemState<'_>,
    ) -> Result<()> {
        spare.put_back(commands).map_or(Ok(()), |buffer| buffer.playback(state).map(drop))
    }
}

impl BesideState for CommandWriter<'_> {}

/// A function system's [`CommandWriter`] whose commands wait for the [barrier](crate::barriers)
/// with this tag, and so cause no sync point before it.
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
    type Kept = SpareCommands;
    type Held = PendingCommands;
    type Item<'w> = CommandsAt<'w, Tag>;

    fn prepare(spare: &mut SpareCommands, state: &mut SystemState<'_>) -> Result<PendingCommands> {
        state.system::<EntityCommandBufferSystem<Tag>>().map(|_| spare.take())
    }

    fn lend<'w>(
        _: &'w mut SpareCommands,
        commands: &'w mut PendingCommands,
        _: Option<&mut Lender<'w>>,
    ) -> Result<CommandsAt<'w, Tag>> {
        Ok(CommandsAt(commands.writer(), PhantomData))
    }

    fn finish(
        spare: &mut SpareCommands,
        commands: PendingCommands,
        state: &mut SystemState<'_>,
    ) -> Result<()> {
        if let Some(buffer) = spare.put_back(commands) {
            state.system_mut::<EntityCommandBufferSystem<Tag>>()?.add_buffer(buffer);
        }
        Ok(())
    }
}

impl<Tag: 'static> BesideState for CommandsAt<'_, Tag> {}
