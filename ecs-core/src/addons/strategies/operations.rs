//! The user's types, and the strategies that draw operations on them.

use std::any::type_name;
use std::fmt::Debug;
use std::rc::Rc;

use proptest::collection::{SizeRange, vec};
use proptest::prelude::{BoxedStrategy, Just, Strategy, any};
use proptest::strategy::Union;

use super::changes::{Change, change};
use super::operation::Operation;
use crate::id::Entity;
use crate::raw::{AnyComponent, BufferElement, ComponentData, Enableable, SharedComponent};

/// Buffers are drawn up to this many elements beyond what fits in the chunk.
const MAX_SPILLED: usize = 4;

/// The types that random [`Operation`]s work on, each with a strategy for its values.
///
/// Operations create entities with some of the types, instantiate, destroy, disable and enable
/// them, and add, overwrite and remove each type.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Operations {
    additions: Vec<BoxedStrategy<Change>>,
    /// Those that need an entity to have the type.
    edits: Vec<BoxedStrategy<Change>>,
}

impl Operations {
    /// With no types.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a plain or managed component, or a tag: `Just(Undead)`.
    pub fn component<T>(self, values: impl Strategy<Value = T> + 'static) -> Self
    where
        T: ComponentData + Clone + Debug,
    {
        self.with_type::<T>(values.prop_map(|value| {
            change!(format!("Add({value:?})"), |on, to, value| on.add_component(to.entity, value))
        }))
    }

    /// Adds a component that refers to one of the world's entities, which may die later. In an
    /// empty world it refers to [`Entity::NULL`].
    pub fn reference<T: ComponentData>(self, to_value: fn(Entity) -> T) -> Self {
        let label = format!("Add({})", type_name::<T>());
        let add =
            change!(label, |on, to, to_value| on.add_component(to.entity, to_value(to.other)));
        self.with_type::<T>(Just(Change { refers: true, ..add }))
    }

    /// Adds a shared component. Few distinct values make fuller chunks.
    pub fn shared<T>(self, values: impl Strategy<Value = T> + 'static) -> Self
    where
        T: SharedComponent + Debug,
    {
        self.with_type::<T>(values.prop_map(|value| {
            let label = format!("AddShared({value:?})");
            change!(label, |on, to, value| on.add_shared_component(to.entity, value))
        }))
    }

    /// Adds a buffer, which is also appended to, and is drawn both in and beyond its chunk.
    pub fn buffer<T>(mut self, elements: impl Strategy<Value = T> + 'static) -> Self
    where
        T: BufferElement + Debug,
    {
        let elements = Rc::new(elements);
        let append = |value: T| {
            Change::new(
                format!("Append({value:?})"),
                value,
                |world, to, value| world.get_buffer_mut(to.entity).map(|mut all| all.push(value)),
                |commands, to, value| commands.append_to_buffer(to.entity, value),
            )
            .needing::<T>()
        };
        self.edits.push(Rc::clone(&elements).prop_map(append).boxed());
        let contents = vec(elements, 0..=T::INTERNAL_CAPACITY + MAX_SPILLED);
        self.with_type::<T>(contents.prop_map(|all| {
            Change::new(
                format!("AddBuffer({all:?})"),
                all,
                |world, to, all| {
                    let mut buffer = world.add_buffer::<T>(to.entity)?;
                    buffer.clear();
                    buffer.extend_from_slice(&all);
                    Ok(())
                },
                |commands, to, all| commands.add_buffer::<T>(to.entity).extend_from_slice(&all),
            )
        }))
    }

    /// Also sets and clears the enable bit of a type.
    pub fn toggling<T: Enableable>(mut self) -> Self {
        let toggle = |enabled| {
            let label = format!("SetEnabled({}, {enabled})", type_name::<T>());
            change!(label, |on, to, enabled| on.set_component_enabled::<T>(to.entity, enabled))
                .needing::<T>()
        };
        self.edits.push(any::<bool>().prop_map(toggle).boxed());
        self
    }

    /// One operation, to mix with steps of your own by `prop_oneof!`.
    pub fn one(&self) -> BoxedStrategy<Operation> {
        let picks = || any::<u16>().prop_map(usize::from);
        let some_types = Vec::from_iter(self.additions.iter().cloned().map(proptest::option::of));
        let create = (some_types, picks()).prop_map(|(additions, other)| {
            let changes = additions.into_iter().flatten().collect();
            Operation { entity: None, changes, other }
        });
        // The weights let a world grow slowly, however many types it has.
        let mut kinds = vec![(2, create.boxed())];
        let lists = [(3, &of_whole_entities()[..]), (2, &self.additions), (3, &self.edits)];
        for (weight, changes) in lists.into_iter().filter(|(_, changes)| !changes.is_empty()) {
            let parts = (Union::new(changes.to_vec()), picks(), picks());
            let operation =
                |(change, to, other)| Operation { entity: Some(to), changes: vec![change], other };
            kinds.push((weight, parts.prop_map(operation).boxed()));
        }
        Union::new_weighted(kinds).boxed()
    }

    /// Sequences of operations, with a length in this range.
    pub fn sequences(&self, length: impl Into<SizeRange>) -> BoxedStrategy<Vec<Operation>> {
        vec(self.one(), length).boxed()
    }

    fn with_type<T: AnyComponent>(
        mut self,
        addition: impl Strategy<Value = Change> + 'static,
    ) -> Self {
        let label = format!("Remove({})", type_name::<T>());
        let remove = change!(label, |on, to| on.remove_component::<T>(to.entity));
        self.additions.push(addition.boxed());
        self.edits.push(Just(remove.needing::<T>()).boxed());
        self
    }
}

fn of_whole_entities() -> [BoxedStrategy<Change>; 3] {
    let destroy = change!("Destroy".into(), |on, to| on.destroy_entity(to.entity));
    let instantiate = change!("Instantiate".into(), |on, to| on.instantiate(to.entity));
    let switch = proptest::bool::weighted(0.7).prop_map(|enabled| {
        let label = format!("SetEntityEnabled({enabled})");
        change!(label, |on, to, enabled| on.set_entity_enabled(to.entity, enabled))
    });
    [Just(destroy).boxed(), Just(instantiate).boxed(), switch.boxed()]
}
