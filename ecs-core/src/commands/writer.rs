//! Recording commands. `playback` relies on this module to pair each action with a valid value of
//! the type, and the kind, that the action names.

use std::marker::PhantomData;
use std::panic::Location;

use ashlar_jobs::WriteGuard;

use super::command::{Action, Command};
use super::recording::{Lane, Stream};
use crate::id::{Entity, EntityArchetype};
use crate::types::{
    BufferElement, Bundle, BundleKey, Bytes, Component, ComponentType, Enableable, TypeKey,
    bytes_of,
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
    fn stream(&mut self) -> &mut Stream {
        match &mut self.stream {
            StreamRef::InJob(stream) => stream,
            StreamRef::OfOwner(guard) => guard,
        }
    }

    #[inline]
    #[track_caller]
    fn record(&mut self, action: Action, target: Entity, value: &Bytes) {
        let stream = self.stream();
        stream.commands.reserve(1);
        stream.values.extend_from_slice(value);
        stream.commands.push(Command { action, target, recorded_at: Location::caller() });
    }

    /// Creates an entity from a component, or a tuple of them.
    ///
    /// The result is a placeholder. It stands for the new entity in this buffer's later commands,
    /// as a target or inside a value, and nowhere else (ECB-2 to ECB-4).
    #[doc(alias = "CreateEntity")]
    #[inline]
    #[track_caller]
    pub fn create_entity<B: Bundle>(&mut self, components: B) -> Entity {
        let placeholder = self.stream().placeholders.take();
        self.record(Action::CreateWith(BundleKey::of::<B>()), placeholder, bytes_of(&components));
        placeholder
    }

    /// Creates an entity whose components are zeroed. The result is a placeholder.
    #[inline]
    #[track_caller]
    pub fn create_entity_of(&mut self, archetype: EntityArchetype) -> Entity {
        let placeholder = self.stream().placeholders.take();
        self.record(Action::CreateOf(archetype), placeholder, &[]);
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
    pub fn add_component<T: Component>(&mut self, entity: Entity, value: T) {
        self.record(Action::AddValue(TypeKey::of::<T>()), entity, bytes_of(&value));
    }

    /// Adds a zeroed component or an empty buffer, unless the entity has it by then.
    #[inline]
    #[track_caller]
    pub fn add_zeroed<T: ComponentType>(&mut self, entity: Entity) {
        self.record(Action::AddZeroed(TypeKey::of::<T>()), entity, &[]);
    }

    /// Overwrites a component, which the entity must have by then.
    #[doc(alias = "SetComponent")]
    #[inline]
    #[track_caller]
    pub fn set_component<T: Component>(&mut self, entity: Entity, value: T) {
        self.record(Action::SetValue(TypeKey::of::<T>()), entity, bytes_of(&value));
    }

    /// Appends to a buffer, which the entity must have by then.
    #[doc(alias = "AppendToBuffer")]
    #[inline]
    #[track_caller]
    pub fn append_to_buffer<T: BufferElement>(&mut self, entity: Entity, element: T) {
        self.record(Action::AppendElement(TypeKey::of::<T>()), entity, bytes_of(&element));
    }

    /// Removes a component or a buffer, unless it or the entity is gone by then.
    #[doc(alias = "RemoveComponent")]
    #[inline]
    #[track_caller]
    pub fn remove_component<T: ComponentType>(&mut self, entity: Entity) {
        self.record(Action::Remove(TypeKey::of::<T>()), entity, &[]);
    }

    /// Sets the enable bit of a type, which the entity must have by then.
    #[doc(alias = "SetComponentEnabled")]
    #[inline]
    #[track_caller]
    pub fn set_component_enabled<T: Enableable>(&mut self, entity: Entity, enabled: bool) {
        let action = if enabled { Action::Enable } else { Action::Disable };
        self.record(action(TypeKey::of::<T>()), entity, &[]);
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

    /// A writer whose commands have this sort key.
    #[inline]
    pub fn with_key(&mut self, sort_key: usize) -> CommandWriter<'_> {
        self.lane.set_sort_key(sort_key);
        CommandWriter::new(StreamRef::InJob(&mut self.lane.stream))
    }
}
