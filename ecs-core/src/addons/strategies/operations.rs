//! The user's types, and the strategies that draw operations on them.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::rc::Rc;

use proptest::collection::{SizeRange, vec};
use proptest::prelude::{BoxedStrategy, Just, Strategy, any};
use proptest::strategy::Union;

use super::changes::{
    Add, AddBuffer, AddReference, AddShared, AnyChange, Append, Change, Destroy, Instantiate,
    Remove, SetEnabled, SetEntityEnabled, Type,
};
use super::operation::{Kind, Operation};
use crate::id::Entity;
use crate::raw::{AnyComponent, BufferElement, ComponentData, Enableable, SharedComponent};

/// Buffers are drawn up to this many elements beyond what fits in the chunk.
const MOST_SPILLED: usize = 4;

/// The types that random [`Operation`]s work on, each with a strategy for its values.
///
/// Operations create entities with some of the types, instantiate, destroy, disable and enable
/// them, and add, overwrite and remove each type.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Operations {
    additions: Vec<BoxedStrategy<AnyChange>>,
    /// Those that need an entity to have the type.
    amendments: Vec<BoxedStrategy<AnyChange>>,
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
        self.with_type::<T>(erased(values.prop_map(Add)))
    }

    /// Adds a component that refers to one of the world's entities, which may die later. In an
    /// empty world it refers to [`Entity::NULL`].
    pub fn reference<T: ComponentData>(self, to_value: fn(Entity) -> T) -> Self {
        self.with_type::<T>(erased(Just(to_value).prop_map(AddReference)))
    }

    /// Adds a shared component. Few distinct values make fuller chunks.
    pub fn shared<T>(self, values: impl Strategy<Value = T> + 'static) -> Self
    where
        T: SharedComponent + Debug,
    {
        self.with_type::<T>(erased(values.prop_map(AddShared)))
    }

    /// Adds a buffer, which is also appended to, and is drawn both in and beyond its chunk.
    pub fn buffer<T>(mut self, elements: impl Strategy<Value = T> + 'static) -> Self
    where
        T: BufferElement + Debug,
    {
        let elements = Rc::new(elements);
        self.amendments.push(erased(Rc::clone(&elements).prop_map(Append)));
        let contents = vec(elements, 0..=T::INTERNAL_CAPACITY + MOST_SPILLED);
        self.with_type::<T>(erased(contents.prop_map(AddBuffer)))
    }

    /// Also sets and clears the enable bit of a type.
    pub fn toggling<T: Enableable>(mut self) -> Self {
        let toggle = |enabled| SetEnabled(Type::<T>(PhantomData), enabled);
        self.amendments.push(erased(any::<bool>().prop_map(toggle)));
        self
    }

    /// One operation, to mix with steps of your own by `prop_oneof!`.
    pub fn one(&self) -> BoxedStrategy<Operation> {
        let picks = || any::<u16>().prop_map(usize::from);
        let some_types = Vec::from_iter(self.additions.iter().cloned().map(proptest::option::of));
        let create = (some_types, picks()).prop_map(|(additions, other)| {
            Operation(Kind::Create { additions: additions.into_iter().flatten().collect(), other })
        });
        let of_whole_entities = [
            erased(Just(()).prop_map(|()| Destroy)),
            erased(Just(()).prop_map(|()| Instantiate)),
            erased(proptest::bool::weighted(0.7).prop_map(SetEntityEnabled)),
        ];
        // The weights let a world grow slowly, however many types it has.
        let mut kinds = vec![(2, create.boxed())];
        for (weight, changes) in
            [(3, &of_whole_entities[..]), (2, &self.additions), (3, &self.amendments)]
        {
            if !changes.is_empty() {
                let parts = (Union::new(changes.to_vec()), picks(), picks());
                let change = |(change, entity, other)| Kind::Change { change, entity, other };
                kinds.push((weight, parts.prop_map(move |parts| Operation(change(parts))).boxed()));
            }
        }
        Union::new_weighted(kinds).boxed()
    }

    /// Sequences of operations, with a length in this range.
    pub fn sequences(&self, length: impl Into<SizeRange>) -> BoxedStrategy<Vec<Operation>> {
        vec(self.one(), length).boxed()
    }

    fn with_type<T: AnyComponent>(mut self, addition: BoxedStrategy<AnyChange>) -> Self {
        self.additions.push(addition);
        self.amendments.push(erased(Just(()).prop_map(|()| Remove(Type::<T>(PhantomData)))));
        self
    }
}

fn erased(changes: impl Strategy<Value: Change> + 'static) -> BoxedStrategy<AnyChange> {
    changes.prop_map(|change| Rc::new(change) as AnyChange).boxed()
}
