//! The entities that gained or lost a type, as views (G14).
//!
//! Each type and view has two queues. Local readers have their own, so that they leave the state as
//! it is, and a restore can tell them what it has changed.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::Arc;

use ashlar_jobs::{Access, Ticket};

use super::events::{ReaderTicket, open_reader};
use super::param::{JobParam, Lender, Param, ReadOnlyParam, SingleParam};
use crate::error::{Error, Result};
use crate::events::{
    ChannelKind, DEFAULT_BACKLOG, ItemCodec, KeptAs, Queue, Removal, StoredQueue, Unread,
    removal_codec, unread_methods,
};
use crate::id::Entity;
use crate::manager::{ChannelKey, EntityManager, QueuePlan};
use crate::raw::{AnyComponent, Shape, TypeIndex, TypeKey, kind};
use crate::storage::{ChangeKind, LogEntry, RemovedValue, Store};

/// Lists the entities that have gained `T`, or were created with it, since its system last read
/// them (G14). It begins with those that had `T` when the system was created.
///
/// An entity is listed for each gain, and may have lost `T` or been destroyed since.
///
/// ```
/// # use ashlar_ecs::{Added, Component, Removed, World};
/// # #[derive(Component, Clone, Copy)] struct Citizen;
/// # let mut world = World::new();
/// let founder = world.create_entity(Citizen)?;
/// let (mut added, _) = world.borrow::<(Added<Citizen>, Removed<Citizen>)>()?;
/// assert!(added.read().eq([founder]));
///
/// world.destroy_entity(founder)?;
/// assert!(world.borrow::<Removed<Citizen>>()?.read().eq([founder]));
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct Added<'w, T>(Unread<'w, Entity>, PhantomData<fn() -> T>);

/// Lists the entities that have lost `T`, also by being destroyed, since its system last read them
/// (G14). An entity is listed for each loss, and may have `T` again.
pub struct Removed<'w, T>(Unread<'w, Entity>, PhantomData<fn() -> T>);

/// Like [`Removed`], with the value that each entity had. Values are kept only for a type that has
/// such a reader.
pub struct RemovedValues<'w, T: AnyComponent<Kind: KeptAs<T>>>(
    Unread<'w, Removal<T>>,
    PhantomData<fn() -> T>,
);

impl<T> Added<'_, T> {
    /// The unread entities, oldest first. Those that the iterator does not come to stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> {
        let (initial, queued) = self.0.parts();
        self.0.taking(initial.iter().chain(queued)).copied()
    }

    unread_methods!();
}

impl<T> Removed<'_, T> {
    /// The unread entities, oldest first. Those that the iterator does not come to stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> {
        self.0.taking(self.0.parts().1).copied()
    }

    unread_methods!();
}

impl<T: AnyComponent<Kind: KeptAs<T>>> RemovedValues<'_, T> {
    /// The unread entities, oldest first, each with its `T` or its buffer's `[T]`.
    #[inline]
    pub fn read(
        &mut self,
    ) -> impl ExactSizeIterator<Item = (Entity, &<T::Kind as KeptAs<T>>::Value)> {
        self.0.taking(self.0.parts().1).map(|(entity, value)| (*entity, &**value))
    }

    unread_methods!();
}

/// A view, with a `'static` lifetime, as the source of its queue.
trait Source: 'static {
    type Component: AnyComponent;
    type Item: Send + Sync + 'static;
    const KIND: ChannelKind;

    fn codec() -> ItemCodec<Self::Item>;

    /// Only a queue of removed values is given the value.
    fn item(entity: Entity, value: Option<RemovedValue>) -> Option<Self::Item>;
}

macro_rules! entity_sources {
    ($($view:ident),+) => {$(
        impl<T: AnyComponent> Source for $view<'static, T> {
            type Component = T;
            type Item = Entity;
            const KIND: ChannelKind = ChannelKind::$view;

            fn codec() -> ItemCodec<Entity> {
                ItemCodec::OF_STATE
            }

            #[inline]
            fn item(entity: Entity, _: Option<RemovedValue>) -> Option<Entity> {
                Some(entity)
            }
        }
    )+};
}

entity_sources!(Added, Removed);

impl<T: AnyComponent<Kind: KeptAs<T>>> Source for RemovedValues<'static, T> {
    type Component = T;
    type Item = Removal<T>;
    const KIND: ChannelKind = ChannelKind::RemovedValues;

    fn codec() -> ItemCodec<Removal<T>> {
        removal_codec::<T>()
    }

    fn item(entity: Entity, value: Option<RemovedValue>) -> Option<Removal<T>> {
        Some((entity, T::Kind::keep(value?)))
    }
}

/// A component type that no entity has, under which the queue is filed.
struct StandIn<S, const LOCAL: bool>(PhantomData<fn() -> S>);

impl<S: Source, const LOCAL: bool> AnyComponent for StandIn<S, LOCAL> {
    type Kind = kind::Managed;
    const LOCAL: bool = LOCAL;

    fn stable_name() -> String {
        let name = S::KIND.queue_name(&S::Component::stable_name());
        if LOCAL { name + " for local readers" } else { name }
    }
}

impl<S: Source, const LOCAL: bool> StandIn<S, LOCAL> {
    #[inline]
    fn key() -> ChannelKey {
        ChannelKey {
            stand_in: TypeKey::of::<Self>(),
            kind: S::KIND,
            subject: S::Component::stable_name,
            backlog: DEFAULT_BACKLOG,
            new_queue: || Queue::stored(VecDeque::new(), Some(S::codec())),
            watches: Some((TypeKey::of::<S::Component>(), Self::note, list_items::<S>)),
        }
    }

    fn note(manager: &mut EntityManager, entry: LogEntry) {
        let wanted =
            if S::KIND == ChannelKind::Added { ChangeKind::Added } else { ChangeKind::Removed };
        if entry.kind != wanted {
            return;
        }
        let EntityManager { channels, store, .. } = manager;
        let found = store.types().find(TypeKey::of::<Self>()).and_then(|own| channels.find(own));
        let channel = &channels.0[found.expect("it subscribes with its channel")];
        if !channel.readers.is_empty() {
            let has_value = S::KIND == ChannelKind::RemovedValues;
            let item =
                S::item(entry.entity, has_value.then(|| store.log.removed_value(&entry)).flatten());
            let item = item.expect("the type's values are kept");
            Queue::of_mut(&mut **channel.queue_mut(store)).items.push_back(item);
        }
    }
}

fn list_items<S: Source>(
    store: &Store,
    index: TypeIndex,
    entities: &mut Vec<Entity>,
) -> StoredQueue {
    let (descriptor, mut items) = (&store.types()[index], VecDeque::new());
    let item_of = |entity| {
        if S::KIND != ChannelKind::RemovedValues {
            return S::item(entity, None);
        }
        let row = store.location_of(entity)?;
        match descriptor.shape {
            Shape::Managed => {
                let clone = Arc::from(descriptor.key.clone_value(store.managed(index, row)).ok()?);
                S::item(entity, Some(RemovedValue::Managed(&clone)))
            }
            Shape::Shared => S::item(
                entity,
                Some(RemovedValue::Shared(&store.shared_value_in(row.chunk(), index)?)),
            ),
            _ => S::item(entity, Some(RemovedValue::Plain(store.row(index, row).values()))),
        }
    };
    entities.retain(|&entity| item_of(entity).map(|item| items.push_back(item)).is_some());
    Queue::stored(items, None)
}

/// That of the queue which the caller reads.
#[inline]
fn key_for<S: Source>(manager: &EntityManager) -> Result<ChannelKey> {
    if manager.caller()?.is_local {
        return Ok(StandIn::<S, true>::key());
    }
    if S::KIND == ChannelKind::RemovedValues && S::Component::LOCAL {
        return Err(Error::LocalValuesAsState { component: S::Component::stable_name() });
    }
    Ok(StandIn::<S, false>::key())
}

macro_rules! change_params {
    ($($view:ident<T: $bound:path>),+) => {$(
        impl<T: $bound> SingleParam for $view<'_, T> {}

        impl<T: $bound> Param for $view<'_, T> {
            type Item<'w> = $view<'w, T>;
            type Plan = QueuePlan;

            fn plan(manager: &mut EntityManager) -> Result<QueuePlan> {
                key_for::<$view<'static, T>>(manager)?.plan_reader(manager, Access::Read)
            }

            #[inline]
            fn prepare(plan: &mut QueuePlan, manager: &mut EntityManager) -> Result<()> {
                manager.prepare_reader(plan, Access::Read)
            }

            #[inline]
            fn lend<'w>(plan: QueuePlan, lender: &mut Lender<'w>) -> Result<$view<'w, T>> {
                Ok($view(lender.unread(plan)?, PhantomData))
            }
        }

        impl<T: $bound> ReadOnlyParam for $view<'_, T> {}

        impl<T: $bound> JobParam for $view<'static, T> {
            type Ticket = ReaderTicket;

            fn ticket(manager: &mut EntityManager) -> Result<ReaderTicket> {
                key_for::<Self>(manager)?.reader_ticket(manager)
            }

            #[inline]
            fn open<'job>(view: <ReaderTicket as Ticket>::View<'job>) -> $view<'job, T> {
                $view(open_reader(view), PhantomData)
            }
        }
    )+};
}

change_params!(Added<T: AnyComponent>, Removed<T: AnyComponent>, RemovedValues<T: AnyComponent<Kind: KeptAs<T>>>);
