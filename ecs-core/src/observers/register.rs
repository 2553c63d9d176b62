//! Registering observers.

use std::panic::Location;
use std::sync::Arc;

use super::observer::Trigger;
use super::removed::{LastValues, Removal, RemovedAs, RemovedValueOf};
use super::runner::Observers;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::{EntityManager, Hold};
use crate::raw::{AnyComponent, Shape, TypeIndex, TypeKey, keys_of};
use crate::storage::{ChangeKind, LogEntry};
use crate::systems::SystemResult;

/// A function, or a closure that captures only `Copy` values. Anything else that it captured could
/// change, and a restore would not put it back.
#[diagnostic::on_unimplemented(
    message = "an observer may capture only `Copy` values, since what it captures is not rolled back",
    label = "this captures a value that is not `Copy`",
    note = "keep the value in a resource, or use the `_local` form if it is no part of the world's state"
)]
pub trait CapturesNoState: Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<F: Copy + Send + Sync + 'static> CapturesNoState for F {}

/// Observers (G15). One runs when the store is whole again, before the call that caused it returns,
/// and may make any further change. Its error or panic becomes [`Error::Observer`] from that call,
/// whose change stays made. `docs/game/observers.md` gives their order and their limits.
///
/// Registering fails inside an observer. A system can register one in `on_create`, and it ends with
/// that system. A local system can do so at any time, but only a local one.
impl EntityManager {
    /// Runs `observer` whenever an entity gains `T`, or is created with it.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Burning;
    /// # #[derive(Component, Clone, Copy)] struct Frozen;
    /// # let mut world = World::new();
    /// world.on_add::<Burning>(|world, entity| {
    ///     world.remove_component::<Frozen>(entity)?;
    ///     Ok(())
    /// })?;
    ///
    /// let troll = world.create_entity(Frozen)?;
    /// world.add_component(troll, Burning)?;
    /// assert!(!world.has_component::<Frozen>(troll));
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn on_add<T: AnyComponent>(
        &mut self,
        observer: impl Fn(&mut Self, Entity) -> SystemResult + CapturesNoState,
    ) -> Result<()> {
        self.observe::<T>(ChangeKind::Added, move |world, entry| observer(world, entry.entity))
    }

    /// Runs `observer` whenever an entity loses `T`, also by being destroyed, and shows it the value.
    #[track_caller]
    pub fn on_remove<T: AnyComponent<Kind: RemovedAs<T>>>(
        &mut self,
        observer: impl Fn(&mut Self, Entity, &RemovedValueOf<T>) -> SystemResult + CapturesNoState,
    ) -> Result<()> {
        self.observe::<T>(ChangeKind::Removed, move |world, entry| {
            let held = T::Kind::hold(Removal(world, entry));
            observer(world, entry.entity, T::Kind::show(&held))
        })
    }

    /// Runs `observer` whenever an entity is destroyed that has `S`, which is a type or a tuple of
    /// types, and shows it their last values. That is before the observers of its removals.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Position(i32, i32);
    /// # #[derive(Component, Clone, Copy)] struct Purse(u32);
    /// # #[derive(Component, Clone, Copy)] struct Coins(u32);
    /// # let mut world = World::new();
    /// world.on_destroy::<(Position, Purse)>(|world, _owner, (position, purse)| {
    ///     world.create_entity((*position, Coins(purse.0)))?;
    ///     Ok(())
    /// })?;
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If one of the types is a managed cleanup component, whose value stays on the residue.
    #[track_caller]
    pub fn on_destroy<S: LastValues>(
        &mut self,
        observer: impl Fn(&mut Self, Entity, S::Values<'_>) -> SystemResult + CapturesNoState,
    ) -> Result<()> {
        let types = self.register_last_values::<S>()?;
        self.observe::<S::First>(ChangeKind::Destroyed, move |world, entry| {
            let Some(held) = S::hold(Removal(world, entry)) else { return Ok(()) };
            observer(world, entry.entity, S::show(&held))
        })?;
        types.into_iter().for_each(|index| self.store.watch(index, true));
        Ok(())
    }

    /// Like [`on_add`](Self::on_add), for an observer that is outside the world's state, as a
    /// [local system](crate::System::is_local) is. It may capture anything, and write only what is
    /// local. A restore leaves it registered, and the next update reports its failure.
    #[track_caller]
    pub fn on_add_local<T: AnyComponent>(
        &mut self,
        mut observer: impl FnMut(&mut Self, Entity) -> SystemResult + Send + 'static,
    ) -> Result<()> {
        self.observe_locally::<T>(ChangeKind::Added, move |world, entry| {
            observer(world, entry.entity)
        })
    }

    /// Like [`on_remove`](Self::on_remove), for a [local](Self::on_add_local) observer.
    #[track_caller]
    pub fn on_remove_local<T: AnyComponent<Kind: RemovedAs<T>>>(
        &mut self,
        mut observer: impl FnMut(&mut Self, Entity, &RemovedValueOf<T>) -> SystemResult + Send + 'static,
    ) -> Result<()> {
        self.observe_locally::<T>(ChangeKind::Removed, move |world, entry| {
            let held = T::Kind::hold(Removal(world, entry));
            observer(world, entry.entity, T::Kind::show(&held))
        })
    }

    /// Like [`on_destroy`](Self::on_destroy), for a [local](Self::on_add_local) observer.
    #[track_caller]
    pub fn on_destroy_local<S: LastValues>(
        &mut self,
        mut observer: impl FnMut(&mut Self, Entity, S::Values<'_>) -> SystemResult + Send + 'static,
    ) -> Result<()> {
        let types = self.register_last_values::<S>()?;
        self.observe_locally::<S::First>(ChangeKind::Destroyed, move |world, entry| {
            let Some(held) = S::hold(Removal(world, entry)) else { return Ok(()) };
            observer(world, entry.entity, S::show(&held))
        })?;
        types.into_iter().for_each(|index| self.store.watch(index, true));
        Ok(())
    }

    fn register_last_values<S: LastValues>(&mut self) -> Result<Vec<TypeIndex>> {
        let register = |key: &&'static TypeKey| {
            let index = self.store.register(key)?;
            if key.shape == Shape::Managed && self.store.types()[index].cleanup {
                let problem = "is a managed cleanup component, whose value stays on the residue; \
                    observe `on_add::<CleanupEntity>`, and read it there";
                return Err(Error::WrongKind { component: key.name(), problem });
            }
            Ok(index)
        };
        keys_of::<S>().iter().map(register).collect()
    }

    #[track_caller]
    fn observe<T: AnyComponent>(
        &mut self,
        kind: ChangeKind,
        observer: impl Fn(&mut Self, LogEntry) -> SystemResult + Send + Sync + 'static,
    ) -> Result<()> {
        self.jobs.local.refuse(|| "register an observer that is not local".into())?;
        let trigger = self.new_trigger(TypeKey::of::<T>(), kind)?;
        let (index, observers) = self.watch_for(trigger)?;
        Arc::make_mut(&mut observers.stateless).push(index, trigger, Arc::new(observer));
        Ok(())
    }

    #[track_caller]
    fn observe_locally<T: AnyComponent>(
        &mut self,
        kind: ChangeKind,
        observer: impl FnMut(&mut Self, LogEntry) -> SystemResult + Send + 'static,
    ) -> Result<()> {
        let trigger = self.new_trigger(TypeKey::of::<T>(), kind)?;
        let (index, observers) = self.watch_for(trigger)?;
        observers.local.push(index, trigger, Box::new(observer));
        Ok(())
    }

    /// A save holds no code, so a load could not bring back an observer that an update has made.
    #[inline]
    #[track_caller]
    fn new_trigger(&self, key: &'static TypeKey, kind: ChangeKind) -> Result<Trigger> {
        let system = self.jobs.with_running_system(|system| {
            let may_register = system.is_new || system.last_version.is_local();
            ((system.world == self.store.id()).then_some(system.index), may_register)
        });
        let (owner, may_register) = system.unwrap_or((None, true));
        let trigger = Trigger { key, kind, registered_at: Location::caller(), owner };
        match self.reactions.hold {
            Hold::Nothing if may_register => Ok(trigger),
            Hold::Nothing => Err(Error::ObserverInUpdate { observer: trigger.name() }),
            _ => Err(Error::ObserverInObserver { observer: trigger.name() }),
        }
    }

    #[inline]
    fn watch_for(&mut self, trigger: Trigger) -> Result<(TypeIndex, &mut Observers)> {
        let index = self.store.register(trigger.key)?;
        self.store.watch(index, trigger.kind == ChangeKind::Removed);
        self.reactions.observers.get_or_insert_with(|| Box::new(Observers::default()));
        Ok((index, Observers::of(self).expect("it was just made")))
    }
}
