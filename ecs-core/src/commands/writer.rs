//! Recording commands. `playback` relies on the writers to pair each action with a valid value of
//! the type, and the kind, that the action names.

use std::marker::PhantomData;

use ashlar_jobs::WriteGuard;

use super::command::{Action, Attachment, Command, SetKey};
use super::recording::Lane;
use super::stream::Stream;
use crate::id::{Entity, EntityArchetype};
use crate::raw::ErasedSlice;
use crate::raw::{
    BufferElement, Bundle, BundleKey, Bytes, ComponentData, ComponentSet, Enableable,
    SharedComponent, TypeKey, bytes_of,
};

/// Records into an [`EntityCommandBuffer`](crate::EntityCommandBuffer).
///
/// Recording copies values and cannot fail. Each command plays as the
/// [`EntityManager`](crate::EntityManager) method of its name, and fails as that would (ECB-1);
/// [`Entity::NULL`] as a target always fails (ECB-8).
///
/// A writer stays on its thread, or the order of its commands would depend on timing.
pub struct CommandWriter<'a> {
    stream: StreamRef<'a>,
    _not_send: PhantomData<*const ()>,
}

pub(super) enum StreamRef<'a> {
    InJob(&'a mut Stream),
    OfOwner(WriteGuard<'a, Stream>),
}

impl<'a> CommandWriter<'a> {
    #[inline]
    pub(super) fn new(stream: StreamRef<'a>) -> Self {
        Self { stream, _not_send: PhantomData }
    }

    #[inline]
    pub(super) fn stream(&mut self) -> &mut Stream {
        match &mut self.stream {
            StreamRef::InJob(stream) => stream,
            StreamRef::OfOwner(guard) => guard,
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn record(&mut self, action: Action, target: Entity, value: &Bytes) {
        self.stream().push(action, target, value, Command::NO_ATTACHMENT);
    }

    /// Gives the attachment's place.
    #[track_caller]
    pub(super) fn record_with(
        &mut self,
        action: Action,
        target: Entity,
        value: &Bytes,
        attachment: Attachment,
    ) -> u32 {
        let stream = self.stream();
        let place = stream.attach(attachment);
        stream.push(action, target, value, place);
        place
    }

    #[inline(always)]
    #[track_caller]
    fn record_value<T: ComponentData>(
        &mut self,
        entity: Entity,
        value: T,
        plain: Action,
        managed: Action,
    ) {
        if TypeKey::of::<T>().shape != crate::raw::Shape::Managed {
            return self.record(plain, entity, ErasedSlice::of(&value).bytes());
        }
        self.record_with(
            managed,
            entity,
            &[],
            Attachment::Managed(TypeKey::of::<T>(), Some(Box::new(value))),
        );
    }

    /// Creates an entity from a component, or a tuple of them.
    ///
    /// The result is a placeholder. It stands for the new entity in this buffer's later commands,
    /// as a target or inside a value, and nowhere else (ECB-2 to ECB-4).
    #[doc(alias = "CreateEntity")]
    #[inline]
    #[track_caller]
    pub fn create_entity<B: Bundle>(&mut self, components: B) -> Entity {
        let placeholder = self.stream().next_placeholder();
        self.record(Action::CreateWith(BundleKey::of::<B>()), placeholder, bytes_of(&components));
        placeholder
    }

    /// Creates an entity whose components are zeroed. The result is a placeholder.
    #[inline]
    #[track_caller]
    pub fn create_entity_of(&mut self, archetype: EntityArchetype) -> Entity {
        let placeholder = self.stream().next_placeholder();
        self.record(Action::CreateOf(archetype), placeholder, &[]);
        placeholder
    }

    /// Clones an entity and its linked group. The result is a placeholder for the entity's clone.
    #[doc(alias = "Instantiate")]
    #[inline]
    #[track_caller]
    pub fn instantiate(&mut self, original: Entity) -> Entity {
        let placeholder = self.stream().next_placeholder();
        self.record(Action::Instantiate(original), placeholder, &[]);
        placeholder
    }

    /// Destroys an entity, unless it is gone by then.
    #[doc(alias = "DestroyEntity")]
    #[inline]
    #[track_caller]
    pub fn destroy_entity(&mut self, entity: Entity) {
        self.record(Action::Destroy, entity, &[]);
    }

    /// Adds a component, or overwrites the one that is there (ECB-9).
    #[doc(alias = "AddComponent")]
    #[inline]
    #[track_caller]
    pub fn add_component<T: ComponentData>(&mut self, entity: Entity, value: T) {
        self.record_value(
            entity,
            value,
            Action::AddValue(TypeKey::of::<T>()),
            Action::AddManaged(TypeKey::of::<T>()),
        );
    }

    /// Adds a type, or a tuple of them, with zeroed values. Those that are there keep theirs.
    #[inline]
    #[track_caller]
    pub fn add_zeroed<S: ComponentSet>(&mut self, entity: Entity) {
        self.record(Action::AddZeroed(SetKey::of::<S>()), entity, &[]);
    }

    /// Overwrites a component, which the entity must have by then.
    #[doc(alias = "SetComponent")]
    #[inline]
    #[track_caller]
    pub fn set_component<T: ComponentData>(&mut self, entity: Entity, value: T) {
        self.record_value(
            entity,
            value,
            Action::SetValue(TypeKey::of::<T>()),
            Action::SetManaged(TypeKey::of::<T>()),
        );
    }

    /// Appends to a buffer, which the entity must have by then.
    #[doc(alias = "AppendToBuffer")]
    #[inline]
    #[track_caller]
    pub fn append_to_buffer<T: BufferElement>(&mut self, entity: Entity, element: T) {
        self.record(Action::AppendElement(TypeKey::of::<T>()), entity, bytes_of(&element));
    }

    /// Removes a type, or a tuple of them, unless it or the entity is gone by then.
    #[doc(alias = "RemoveComponent")]
    #[inline]
    #[track_caller]
    pub fn remove_component<S: ComponentSet>(&mut self, entity: Entity) {
        self.record(Action::Remove(SetKey::of::<S>()), entity, &[]);
    }

    /// Sets the enable bit of a type, which the entity must have by then.
    #[doc(alias = "SetComponentEnabled")]
    #[inline]
    #[track_caller]
    pub fn set_component_enabled<T: Enableable>(&mut self, entity: Entity, enabled: bool) {
        self.set_enabled_by_key(entity, TypeKey::of::<T>(), enabled);
    }

    /// Adds a shared component, or sets the one that is there.
    #[doc(alias = "AddSharedComponent")]
    #[track_caller]
    pub fn add_shared_component<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.record(Action::AddShared(TypeKey::of::<T>()), entity, bytes_of(&value));
    }

    /// Sets a shared component, which the entity must have by then.
    #[doc(alias = "SetSharedComponent")]
    #[track_caller]
    pub fn set_shared_component<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.record(Action::SetShared(TypeKey::of::<T>()), entity, bytes_of(&value));
    }

    /// Removes or adds [`Disabled`](crate::Disabled), on the entity's whole linked group.
    #[doc(alias = "SetEnabled")]
    #[track_caller]
    pub fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) {
        self.record(
            if enabled { Action::EnableEntity } else { Action::DisableEntity },
            entity,
            &[],
        );
    }
}

/// One batch's way into a command buffer that a parallel job records.
///
/// Commands play in ascending sort key (ECB-6). Equal keys play in the order that a run on one
/// thread would record them: by job, then batch, then sequence.
///
/// One batch can create 2²⁴ entities, and one buffer's parallel jobs can have 16 million batches.
/// Past either limit the job panics.
pub struct ParallelWriter<'job> {
    lane: &'job mut Lane,
    _not_send: PhantomData<*const ()>,
}

impl<'job> ParallelWriter<'job> {
    #[inline]
    pub(super) fn new(lane: &'job mut Lane) -> Self {
        Self { lane, _not_send: PhantomData }
    }

    /// A writer whose commands have the sort key 0, and so play as a run on one thread would record
    /// them. A key of your own is needed only to mix the commands of several jobs or batches.
    #[inline]
    pub fn in_order(&mut self) -> CommandWriter<'_> {
        self.with_key(0)
    }

    /// A writer whose commands have this sort key.
    #[inline]
    pub fn with_key(&mut self, sort_key: usize) -> CommandWriter<'_> {
        self.lane.set_sort_key(sort_key);
        CommandWriter::new(StreamRef::InJob(&mut self.lane.stream))
    }
}
