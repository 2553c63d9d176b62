//! Commands that may miss (G12). Each records its plain form with one flag set.

use super::command::Action;
use super::each::EachCommand;
use super::staged::StagedBuffer;
use super::writer::CommandWriter;
use crate::id::Entity;
use crate::query::Targets;
use crate::raw::{BufferElement, ComponentData, ComponentSet, Enableable, SharedComponent};
use crate::storage::{Bundle, Relation};

/// Commands that do nothing if their target has gone by their turn (G12): it is null, was
/// destroyed, or is a residue. Those that change what the entity must already have also do nothing
/// if it lacks the type. Any other failure is still an error.
impl<'a> CommandWriter<'a> {
    /// [`add_component`](Self::add_component), unless the entity has gone.
    #[track_caller]
    pub fn try_add_component<B: Bundle>(&mut self, entity: Entity, components: B) {
        self.reborrow(true).add_component(entity, components);
    }

    /// [`add_zeroed`](Self::add_zeroed), unless the entity has gone.
    #[track_caller]
    pub fn try_add_zeroed<S: ComponentSet>(&mut self, entity: Entity) {
        self.reborrow(true).add_zeroed::<S>(entity);
    }

    /// [`add_shared_component`](Self::add_shared_component), unless the entity has gone.
    #[track_caller]
    pub fn try_add_shared_component<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.reborrow(true).add_shared_component(entity, value);
    }

    /// [`add_buffer`](Self::add_buffer), unless the entity has gone.
    #[track_caller]
    pub fn try_add_buffer<T: BufferElement>(&mut self, entity: Entity) -> StagedBuffer<'_, T> {
        self.stage(Action::AddBuffer, entity, true)
    }

    /// [`relate`](Self::relate), unless the source has gone.
    #[track_caller]
    pub fn try_relate<R: Relation + BufferElement>(&mut self, source: Entity, link: R) {
        self.reborrow(true).relate(source, link);
    }

    /// [`set_entity_enabled`](Self::set_entity_enabled), unless the entity has gone.
    #[track_caller]
    pub fn try_set_entity_enabled(&mut self, entity: Entity, enabled: bool) {
        self.reborrow(true).set_entity_enabled(entity, enabled);
    }

    /// [`set_component`](Self::set_component), unless the entity has gone or lacks `T`.
    #[track_caller]
    pub fn try_set_component<T: ComponentData>(&mut self, entity: Entity, value: T) {
        self.reborrow(true).set_component(entity, value);
    }

    /// [`set_shared_component`](Self::set_shared_component), unless the entity has gone or lacks `T`.
    #[track_caller]
    pub fn try_set_shared_component<T: SharedComponent>(&mut self, entity: Entity, value: T) {
        self.reborrow(true).set_shared_component(entity, value);
    }

    /// [`set_component_enabled`](Self::set_component_enabled), unless the entity has gone or lacks `T`.
    #[track_caller]
    pub fn try_set_component_enabled<T: Enableable>(&mut self, entity: Entity, enabled: bool) {
        self.reborrow(true).set_component_enabled::<T>(entity, enabled);
    }

    /// [`set_buffer`](Self::set_buffer), unless the entity has gone or lacks `T`.
    #[track_caller]
    pub fn try_set_buffer<T: BufferElement>(&mut self, entity: Entity) -> StagedBuffer<'_, T> {
        self.stage(Action::SetBuffer, entity, true)
    }

    /// [`append_to_buffer`](Self::append_to_buffer), unless the entity has gone or lacks `T`.
    #[track_caller]
    pub fn try_append_to_buffer<T: BufferElement>(&mut self, entity: Entity, element: T) {
        self.reborrow(true).append_to_buffer(entity, element);
    }

    /// [`instantiate`](Self::instantiate), unless the original has gone.
    ///
    /// If it has, every later command on the result does nothing, `try_` form or not. A real id stays
    /// dead. A placeholder becomes [`Entity::NULL`] inside a value, and in the playback's result.
    #[track_caller]
    pub fn try_instantiate(&mut self, original: Entity) -> Entity {
        self.reborrow(true).instantiate(original)
    }

    /// [`each`](Self::each), for those of the targets that have not gone.
    pub fn try_each<'t>(&mut self, targets: impl Into<Targets<'t>>) -> EachCommand<'_, 'a> {
        let mut command = self.each(targets);
        command.writer.may_miss = true;
        command
    }
}
