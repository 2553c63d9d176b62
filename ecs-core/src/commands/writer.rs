//! Recording commands for one entity.

use std::marker::PhantomData;

use ashlar_jobs::WriteGuard;
use ashlar_jobs::host::LaneMut;

use super::command::{Action, Argument, Operand, Target};
use super::recording::CommandLane;
use super::stream::Stream;
use crate::id::{Entity, EntityArchetype};
use crate::raw::{
    BufferElement, ComponentData, ComponentSet, Enableable, ErasedBundle, ErasedSlice, FreeIds,
    Payload, SharedComponent, TypeKey,
};
use crate::storage::{Bundle, BundleValues, Relation, Sources, is_one_plain};

/// Records into an [`EntityCommandBuffer`](crate::EntityCommandBuffer).
///
/// Recording copies values and cannot fail. Each command plays as the
/// [`EntityManager`](crate::EntityManager) method of its name, and fails as that would (ECB-1);
/// [`Entity::NULL`] as a target always fails (ECB-8). The `try_` forms do nothing if
/// their target has gone (G12).
///
/// As a function system's parameter, it gives a new entity's real id at once (G9). Any other writer
/// gives a *placeholder*, which stands for the entity in the same buffer's later commands, as a target
/// or inside a value, and nowhere else (ECB-2 to ECB-4).
///
/// A writer stays on its thread, or the order of its commands would depend on timing.
pub struct CommandWriter<'a> {
    stream: StreamRef<'a>,
    /// Whether its commands are `try_` forms.
    pub(super) may_miss: bool,
    /// Where its creations get real ids. Without this they get placeholders.
    pub(super) ids: Option<FreeIds<'a>>,
    _not_send: PhantomData<*const ()>,
}

pub(super) enum StreamRef<'a> {
    Borrowed(&'a mut Stream),
    OfOwner(WriteGuard<'a, Stream>),
}

impl<'a> CommandWriter<'a> {
    #[inline]
    pub(super) fn new(stream: StreamRef<'a>) -> Self {
        Self { stream, may_miss: false, ids: None, _not_send: PhantomData }
    }

    #[inline]
    pub(crate) fn stream(&mut self) -> &mut Stream {
        match &mut self.stream {
            StreamRef::Borrowed(stream) => stream,
            StreamRef::OfOwner(guard) => guard,
        }
    }

    /// A writer into the same stream, whose commands are `try_` forms or not.
    #[inline]
    pub(crate) fn reborrow(&mut self, may_miss: bool) -> CommandWriter<'_> {
        let ids = self.ids;
        CommandWriter { may_miss, ids, ..CommandWriter::new(StreamRef::Borrowed(self.stream())) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn record(&mut self, action: Action, entity: Entity, argument: Argument) {
        let may_miss = self.may_miss;
        self.stream().push(action, Target::One(entity), may_miss, argument);
    }

    /// Records one plain component in the stream itself, and attaches any other bundle.
    #[inline(always)]
    #[track_caller]
    pub(super) fn record_bundle<B: Bundle>(&mut self, action: Action, target: Target, bundle: B) {
        let may_miss = self.may_miss;
        if const { is_one_plain::<B>() } {
            let plain = bundle.into_plain();
            let value = ErasedBundle::only_value(&plain).expect("it is one component");
            self.stream().push(action, target, may_miss, Payload::Value(value));
        } else {
            let argument = self.stream().attach_bundle(BundleValues::of(bundle));
            self.stream().push(action, target, may_miss, argument);
        }
    }

    /// Records plain data in the stream itself, and attaches a managed value.
    #[track_caller]
    pub(super) fn record_shared<T: SharedComponent>(
        &mut self,
        action: Action,
        target: Target,
        value: T,
    ) {
        if const { TypeKey::of::<T>().is_managed } {
            return self.record_bundle(action, target, value);
        }
        let may_miss = self.may_miss;
        self.stream().push(action, target, may_miss, Payload::Value(ErasedSlice::of(&value)));
    }

    /// Creates an entity from a component of any kind, or a [`Bundle`] of them.
    ///
    /// The result is a real id in a function system's own writer, and else a [placeholder](Self).
    #[doc(alias = "CreateEntity")]
    #[inline]
    #[track_caller]
    pub fn create_entity<B: Bundle>(&mut self, components: B) -> Entity {
        let (ids, stream) = (self.ids, self.stream());
        if B::IS_PLAIN {
            let plain = components.into_plain();
            stream.push_creation(
                Action::Create,
                false,
                Payload::Bundle(ErasedBundle::of(&plain)),
                ids,
            )
        } else {
            let argument = stream.attach_bundle(BundleValues::of(components));
            stream.push_creation(Action::Create, false, argument, ids)
        }
    }

    /// Creates an entity whose components are zeroed. The result is as for [`create_entity`](Self::create_entity).
    #[inline]
    #[track_caller]
    pub fn create_entity_of(&mut self, archetype: EntityArchetype) -> Entity {
        let (ids, archetype) = (self.ids, Payload::Other(Operand::Archetype(archetype)));
        self.stream().push_creation(Action::CreateOf, false, archetype, ids)
    }

    /// Clones an entity and its linked group. The result names the entity's clone, as for
    /// [`create_entity`](Self::create_entity).
    #[doc(alias = "Instantiate")]
    #[inline]
    #[track_caller]
    pub fn instantiate(&mut self, original: Entity) -> Entity {
        let (may_miss, original) = (self.may_miss, Payload::Other(Operand::Original(original)));
        let ids = self.ids;
        self.stream().push_creation(Action::Instantiate, may_miss, original, ids)
    }

    /// Destroys an entity, unless it is gone by then.
    #[doc(alias = "DestroyEntity")]
    #[inline]
    #[track_caller]
    pub fn destroy_entity(&mut self, entity: Entity) {
        self.record(Action::Destroy, entity, Argument::NONE);
    }

    /// Adds a component or a [`Bundle`], and overwrites what is there (ECB-9).
    #[doc(alias = "AddComponent")]
    #[inline]
    #[track_caller]
    pub fn add_component<B: Bundle>(&mut self, entity: Entity, components: B) {
        self.record_bundle(Action::Add, Target::One(entity), components);
    }

    /// Adds a type, or a tuple of them, with zeroed values. Those that are there keep theirs.
    #[inline]
    #[track_caller]
    pub fn add_zeroed<S: ComponentSet>(&mut self, entity: Entity) {
        self.record(Action::AddZeroed, entity, Argument::of_set::<S>());
    }

    /// Overwrites a component, which the entity must have by then.
    #[doc(alias = "SetComponent")]
    #[inline]
    #[track_caller]
    pub fn set_component<T: ComponentData>(&mut self, entity: Entity, value: T) {
        self.record_bundle(Action::Set, Target::One(entity), value);
    }

    /// Appends to a buffer, which the entity must have by then.
    #[doc(alias = "AppendToBuffer")]
    #[inline]
    #[track_caller]
    pub fn append_to_buffer<T: BufferElement>(&mut self, entity: Entity, element: T) {
        self.record(Action::Append, entity, Payload::Value(ErasedSlice::of(&element)));
    }

    /// Adds a link of a relation to many, or overwrites the one to the same target.
    #[track_caller]
    pub fn relate<R: Relation + BufferElement>(&mut self, source: Entity, link: R) {
        self.record(Action::Relate, source, Payload::Value(ErasedSlice::of(&link)));
    }

    /// Takes away the link from `source` to `target`, unless it or the source is gone by then.
    #[track_caller]
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) {
        let target = Sources::<R>::of(target);
        self.record(Action::Unrelate, source, Payload::Value(ErasedSlice::of(&target)));
    }

    /// Removes a type, or a tuple of them, unless it or the entity is gone by then.
    #[doc(alias = "RemoveComponent")]
    #[inline]
    #[track_caller]
    pub fn remove_component<S: ComponentSet>(&mut self, entity: Entity) {
        self.record(Action::Remove, entity, Argument::of_set::<S>());
    }

    /// Sets the enable bit of a type, which the entity must have by then.
    #[doc(alias = "SetComponentEnabled")]
    #[inline]
    #[track_caller]
    pub fn set_component_enabled<T: Enableable>(&mut self, entity: Entity, enabled: bool) {
        let action = if enabled { Action::Enable } else { Action::Disable };
        self.record(action, entity, Argument::of_type(TypeKey::of::<T>()));
    }

    /// Adds a shared component, or sets the one that is there.
    #[doc(alias = "AddSharedComponent")]
    #[track_caller]
    pub fn add_shared_component<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.record_shared(Action::AddShared, Target::One(entity), value);
    }

    /// Sets a shared component, which the entity must have by then.
    #[doc(alias = "SetSharedComponent")]
    #[track_caller]
    pub fn set_shared_component<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.record_shared(Action::SetShared, Target::One(entity), value);
    }

    /// Removes or adds [`Disabled`](crate::Disabled), on the entity's whole linked group.
    #[doc(alias = "SetEnabled")]
    #[track_caller]
    pub fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) {
        let action = if enabled { Action::EnableEntity } else { Action::DisableEntity };
        self.record(action, entity, Argument::NONE);
    }
}

/// Records into a command buffer for one batch of a parallel job.
///
/// Commands play in ascending sort key (ECB-6). Equal keys play in the order that a run on one
/// thread would record them: by job, then batch, then sequence.
///
/// One batch can create 2²⁴ entities, and one buffer's parallel jobs can have 16 million batches.
/// Past either limit the job panics.
pub struct ParallelWriter<'job>(pub(super) LaneMut<'job, CommandLane>);

impl ParallelWriter<'_> {
    /// A writer whose commands have the sort key 0, and so play as a run on one thread would record
    /// them. A key of your own is needed only to mix the commands of several jobs or batches.
    #[inline]
    pub fn in_order(&mut self) -> CommandWriter<'_> {
        self.with_key(0)
    }

    /// A writer whose commands have this sort key.
    #[inline]
    pub fn with_key(&mut self, sort_key: usize) -> CommandWriter<'_> {
        self.0.set_sort_key(sort_key);
        CommandWriter::new(StreamRef::Borrowed(&mut self.0.stream))
    }
}
