//! What an operation can do to one entity, directly or through a command buffer.

use std::any::type_name;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::rc::Rc;

use crate::commands::CommandWriter;
use crate::error::Result;
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{AnyComponent, BufferElement, ComponentData, Enableable, SharedComponent};
use crate::storage::CleanupEntity;

pub(super) type AnyChange = Rc<dyn Change>;

/// The entity that is changed, and another for the change to refer to.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) entity: Entity,
    pub(super) other: Entity,
}

pub(super) trait Change: Debug {
    /// Whether it makes sense for this entity.
    fn suits(&self, world: &EntityManager, entity: Entity) -> bool {
        is_alive(world, entity)
    }

    /// Whether it depends on [`Pair::other`].
    fn refers(&self) -> bool {
        false
    }

    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()>;

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair);
}

pub(super) fn is_alive(world: &EntityManager, entity: Entity) -> bool {
    !world.has_component::<CleanupEntity>(entity)
}

/// Prints as the name of `T`.
pub(super) struct Type<T>(pub(super) PhantomData<T>);

impl<T> Debug for Type<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<T>())
    }
}

#[derive(Debug)]
pub(super) struct Add<T>(pub(super) T);

impl<T: ComponentData + Clone + Debug> Change for Add<T> {
    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.add_component(pair.entity, self.0.clone()).map(drop)
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.add_component(pair.entity, self.0.clone());
    }
}

pub(super) struct AddReference<T>(pub(super) fn(Entity) -> T);

impl<T> Debug for AddReference<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Add({})", type_name::<T>())
    }
}

impl<T: ComponentData> Change for AddReference<T> {
    fn refers(&self) -> bool {
        true
    }

    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.add_component(pair.entity, self.0(pair.other)).map(drop)
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.add_component(pair.entity, self.0(pair.other));
    }
}

#[derive(Debug)]
pub(super) struct AddShared<T>(pub(super) T);

impl<T: SharedComponent + Debug> Change for AddShared<T> {
    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.add_shared_component(pair.entity, self.0).map(drop)
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.add_shared_component(pair.entity, self.0);
    }
}

/// It replaces the contents of a buffer that is there.
#[derive(Debug)]
pub(super) struct AddBuffer<T>(pub(super) Vec<T>);

impl<T: BufferElement + Debug> Change for AddBuffer<T> {
    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        let mut buffer = world.add_buffer::<T>(pair.entity)?;
        buffer.clear();
        buffer.extend_from_slice(&self.0);
        Ok(())
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.add_buffer::<T>(pair.entity).extend_from_slice(&self.0);
    }
}

#[derive(Debug)]
pub(super) struct Append<T>(pub(super) T);

impl<T: BufferElement + Debug> Change for Append<T> {
    fn suits(&self, world: &EntityManager, entity: Entity) -> bool {
        world.has_component::<T>(entity)
    }

    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.get_buffer_mut::<T>(pair.entity).map(|mut buffer| buffer.push(self.0))
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.append_to_buffer(pair.entity, self.0);
    }
}

#[derive(Debug)]
pub(super) struct Remove<Type>(pub(super) Type);

impl<T: AnyComponent> Change for Remove<Type<T>> {
    fn suits(&self, world: &EntityManager, entity: Entity) -> bool {
        world.has_component::<T>(entity)
    }

    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.remove_component::<T>(pair.entity).map(drop)
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.remove_component::<T>(pair.entity);
    }
}

#[derive(Debug)]
pub(super) struct SetEnabled<Type>(pub(super) Type, pub(super) bool);

impl<T: Enableable> Change for SetEnabled<Type<T>> {
    fn suits(&self, world: &EntityManager, entity: Entity) -> bool {
        world.has_component::<T>(entity)
    }

    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.set_component_enabled::<T>(pair.entity, self.1)
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.set_component_enabled::<T>(pair.entity, self.1);
    }
}

#[derive(Debug)]
pub(super) struct Destroy;

impl Change for Destroy {
    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.destroy_entity(pair.entity).map(drop)
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.destroy_entity(pair.entity);
    }
}

#[derive(Debug)]
pub(super) struct Instantiate;

impl Change for Instantiate {
    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.instantiate(pair.entity).map(drop)
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.instantiate(pair.entity);
    }
}

#[derive(Debug)]
pub(super) struct SetEntityEnabled(pub(super) bool);

impl Change for SetEntityEnabled {
    fn apply(&self, world: &mut EntityManager, pair: Pair) -> Result<()> {
        world.set_entity_enabled(pair.entity, self.0)
    }

    fn record(&self, commands: &mut CommandWriter<'_>, pair: Pair) {
        commands.set_entity_enabled(pair.entity, self.0);
    }
}
