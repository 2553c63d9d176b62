//! The trait that systems implement.

use std::any::{self, Any, TypeId};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ashlar_jobs::host::panic_message;

use super::fields::{Declared, SystemField};
use super::order::UpdateOrder;
use super::state::SystemState;
use super::waiting::WaitingCommands;
use crate::error::Cause;
use crate::type_names::without_paths;

/// What a system's calls return. `?` converts any error.
pub type SystemResult<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One of a system's methods.
pub(crate) type Callback = fn(&mut (dyn System + 'static), &mut SystemState<'_>) -> SystemResult;

/// Logic that runs every frame, on the thread that drives the world.
///
/// An update usually schedules jobs and returns while they run. The engine orders them after the
/// jobs of earlier systems that use the same component types, and nothing waits until a sync point.
///
/// Before its world can be hashed, copied or saved, a system that has fields must declare them with
/// [`state_fields!`](crate::state_fields), or be [local](Self::is_local).
///
/// ```
/// use ashlar_ecs::{Component, System, SystemResult, SystemState, World};
///
/// #[derive(Component, Clone, Copy)]
/// struct Age(u32);
///
/// struct Ageing;
///
/// impl System for Ageing {
///     fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
///         state.entity_job::<&mut Age>().schedule_parallel(|age, _| age.0 += 1)?;
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// let oak = world.create_entity(Age(0))?;
/// world.add_system(Ageing)?;
/// world.update()?;
/// world.update()?;
/// assert_eq!(world.get_component::<Age>(oak)?.0, 2);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias("ISystem", "SystemBase", "GameSystemBase"))]
#[allow(unused_variables)]
pub trait System: Any + Send {
    /// Runs once, when the system is created. If it fails, the system is not created.
    #[doc(alias = "OnCreate")]
    fn on_create(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        Ok(())
    }

    /// Runs before the first update, and before the first after each pause (SYS-2).
    ///
    /// A system that is loaded as running goes on without this call, so its
    /// [local fields](crate::state_fields) are better set up in `on_create`.
    #[doc(alias = "OnStartRunning")]
    fn on_start_running(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        Ok(())
    }

    /// Runs on each frame of the system's interval, if it is enabled and its requirements hold.
    #[doc(alias = "OnUpdate")]
    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult;

    /// Runs at the first skipped update after running, or before `on_destroy` (SYS-2).
    #[doc(alias = "OnStopRunning")]
    fn on_stop_running(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        Ok(())
    }

    /// Runs when the system is destroyed, as all are when the world is disposed.
    #[doc(alias = "OnDestroy")]
    fn on_destroy(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        Ok(())
    }

    /// The system updates in `group` on frames where `frame % interval == offset`. Within a group
    /// that has its own rate, such as the fixed-step group, its ticks count instead of frames. The
    /// interval is a power of two. It is asked once, when the system is added to the group.
    #[doc(alias = "GetUpdateInterval")]
    fn update_interval(&self, group: GroupId) -> u32 {
        1
    }

    /// See [`update_interval`](Self::update_interval). With `None`, the group spreads the systems
    /// of one interval evenly over it.
    #[doc(alias = "GetUpdateOffset")]
    fn update_offset(&self, group: GroupId) -> Option<u32> {
        None
    }

    /// Where the system goes among its group's members. It is asked when the system is added.
    fn update_order(&self) -> UpdateOrder {
        UpdateOrder::new()
    }

    /// What errors, the state hash and saves call the system: by default its type, without paths.
    fn name(&self) -> String {
        short_type_name::<Self>()
    }

    /// Whether the system is outside the world's state, like one that only draws on one peer. It
    /// is asked once, when the system is created.
    ///
    /// A local system is not hashed or saved, needs no [`state_fields!`](crate::state_fields), and
    /// is left alone by a restore. It can read everything, but write only local components and
    /// resources. Its changed filters also pass what a restore or a load has rewritten.
    ///
    /// ```
    /// use ashlar_ecs::{System, SystemResult, SystemState, World};
    ///
    /// struct Render { frames_drawn: u32 }
    ///
    /// impl System for Render {
    ///     fn is_local(&self) -> bool {
    ///         true
    ///     }
    ///
    ///     fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
    ///         self.frames_drawn += 1;
    ///         assert!(state.create_entity(()).is_err());
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let (mut player, mut server) = (World::new(), World::new());
    /// player.add_system(Render { frames_drawn: 0 })?;
    /// player.update()?;
    /// server.update()?;
    /// assert_eq!(player.state_hash()?, server.state_hash()?);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    fn is_local(&self) -> bool {
        false
    }

    /// Tells systems of one name apart in a save (F8).
    #[doc(hidden)]
    fn type_path(&self) -> &'static str {
        any::type_name::<Self>()
    }

    /// What orders and calls such as [`World::system`](crate::World::system) find it by.
    #[doc(hidden)]
    fn identity(&self) -> TypeId {
        TypeId::of::<Self>()
    }

    /// The user's system, if this one only adds settings to it.
    #[doc(hidden)]
    fn wrapped(&self) -> Option<&dyn System> {
        None
    }

    #[doc(hidden)]
    fn wrapped_mut(&mut self) -> Option<&mut dyn System> {
        None
    }

    /// Whether the next method must be asked before each update. It is asked once.
    #[doc(hidden)]
    fn has_conditions(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn conditions_hold(&mut self, state: &mut SystemState<'_>) -> Result<bool, Cause> {
        Ok(true)
    }

    /// Only a closure has captures.
    #[doc(hidden)]
    fn declare_captures_local(&mut self) {}

    /// Written by [`state_fields!`](crate::state_fields), like the next. `None` if it has fields and
    /// does not declare them.
    #[doc(hidden)]
    fn declared_fields(&self) -> Option<Declared<'_>> {
        (size_of_val(self) == 0).then(Vec::new)
    }

    #[doc(hidden)]
    fn state_fields_mut(&mut self) -> Vec<&mut dyn SystemField> {
        Vec::new()
    }

    /// A barrier's command buffers that have not been played.
    #[doc(hidden)]
    fn waiting_commands(&self) -> Option<&WaitingCommands> {
        None
    }

    #[doc(hidden)]
    fn waiting_commands_mut(&mut self) -> Option<&mut WaitingCommands> {
        None
    }
}

/// Which group a system is being added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "SystemUpdatePhase")]
pub struct GroupId(pub(super) TypeId);

impl GroupId {
    /// Whether it is the group `G`.
    pub fn is<G: System>(self) -> bool {
        self.0 == TypeId::of::<G>()
    }
}

/// Turns a panic into the cause of a system's failure.
#[inline(always)]
pub(crate) fn catch_panic<R>(code: impl FnOnce() -> R) -> Result<R, Cause> {
    catch_unwind(AssertUnwindSafe(code)).map_err(cause_of_panic)
}

#[cold]
fn cause_of_panic(payload: Box<dyn Any + Send>) -> Cause {
    let cause = format!("it panicked: {}", panic_message(&*payload));
    // Dropping the payload may panic with another one. That is leaked, since dropping it could too.
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    cause.into()
}

pub(super) fn short_type_name<T: ?Sized>() -> String {
    without_paths(any::type_name::<T>())
}
