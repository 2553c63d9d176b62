//! The user's types, and the strategies that draw operations on them.

use std::any::type_name;
use std::fmt::Debug;
use std::rc::Rc;

use proptest::collection::{SizeRange, vec};
use proptest::prelude::{BoxedStrategy, Just, Strategy, any};
use proptest::strategy::Union;

use super::changes::{Change, change, has_any};
use super::operation::{Operation, Subject, nth_wrapping};
use crate::events::AnyEvent;
use crate::id::Entity;
use crate::raw::{BufferElement, ComponentSet, Enableable, SharedComponent};
use crate::storage::{Bundle, BundleValues, Relation, buffer};

/// Buffers are drawn up to this many elements beyond what fits in the chunk.
const MAX_SPILLED: usize = 4;

/// The types that random [`Operation`]s work on, each with a strategy for its values.
///
/// Operations create entities with some of the types, instantiate, destroy, disable and enable
/// them, add, overwrite and remove each type, link and unlink, and write events. A world's observers
/// run as they do for any other change, and may destroy or reshape any entity.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Operations {
    additions: Vec<BoxedStrategy<Change>>,
    /// Those that need an entity to have the type.
    edits: Vec<BoxedStrategy<Change>>,
    events: Vec<BoxedStrategy<Change>>,
}

impl Operations {
    /// With no types.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component, a tag such as `Just(Undead)`, or a [`Bundle`], which comes and goes as a whole.
    pub fn component<T>(self, values: impl Strategy<Value = T> + 'static) -> Self
    where
        T: Bundle + Clone + Debug,
    {
        self.with_type::<T>(values.prop_map(|value| {
            change!(format!("Add({value:?})"), |to, value| add_component(to.entity, value))
        }))
    }

    /// Adds a component or a bundle that refers to one of the world's entities, which may die later:
    /// `Target`, `|wolf| Order::Attack(Some(wolf))`, or a [`Relation`] to one target. In an empty
    /// world it refers to [`Entity::NULL`].
    pub fn reference<T: Bundle>(self, to_value: fn(Entity) -> T) -> Self {
        let label = format!("Add({})", type_name::<T>());
        let add = change!(label, |to, to_value| add_component(to.entity, to_value(to.other)));
        self.with_type::<T>(Just(add.aiming(move |world, to| {
            let values = BundleValues::of(to_value(to.other));
            let is_no_cycle =
                values.plain().all(|link| world.store.refuse_cycle(to.entity, link).is_ok());
            is_no_cycle.then_some(to.other)
        })))
    }

    /// Adds a [`Relation`] to many targets, whose links are made and dropped one at a time.
    pub fn relating<R: Relation + BufferElement>(mut self, to_link: fn(Entity) -> R) -> Self {
        let label = format!("Unrelate({})", type_name::<R>());
        let unrelate = change!(label, |to| unrelate::<R>(to.entity, to.other));
        let unrelate = unrelate.needing::<R>().aiming(|world, to| {
            let targets = Vec::from_iter(world.related::<R>().ok()?.targets(to.entity));
            nth_wrapping(&targets, to.other.index() as usize)
        });
        self.edits.push(Just(unrelate).boxed());

        let label = format!("Relate({})", type_name::<R>());
        let relate = change!(label, |to, to_link| relate(to.entity, to_link(to.other)));
        let relate = Change { refers: true, ..relate };
        self.edits.push(Just(relate.clone().needing::<R>()).boxed());
        self.with_type::<R>(Just(relate))
    }

    /// Also writes events, each made of one of the world's entities and a drawn value:
    /// `event(1..9_u32, |target, damage| Hit { target, damage })`.
    pub fn event<V, E>(
        mut self,
        values: impl Strategy<Value = V> + 'static,
        to_event: fn(Entity, V) -> E,
    ) -> Self
    where
        V: Clone + Debug + 'static,
        E: AnyEvent,
    {
        let write = move |value: V| Change {
            refers: true,
            ..Change::new(
                format!("Write({}, {value:?})", type_name::<E>()),
                (to_event, value),
                |world, to, (to_event, value)| world.write_event(to_event(to.other, value)),
                |_, _, _| {},
            )
        };
        self.events.push(values.prop_map(write).boxed());
        self
    }

    /// Adds a shared component, plain or managed. Few distinct values make fuller chunks.
    pub fn shared<T>(self, values: impl Strategy<Value = T> + 'static) -> Self
    where
        T: SharedComponent + Debug,
    {
        self.with_type::<T>(values.prop_map(|value| {
            let label = format!("AddShared({value:?})");
            change!(label, |to, value| add_shared_component(to.entity, value))
        }))
    }

    /// Adds a buffer, which is also appended to, and is drawn both in and beyond its chunk. For the
    /// buffer of a relation, use [`relating`](Self::relating).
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
                |world, to, all| world.add_component(to.entity, buffer(all)),
                |commands, to, all| commands.add_buffer::<T>(to.entity).extend_from_slice(&all),
            )
        }))
    }

    /// Also sets and clears the enable bit of a type.
    pub fn toggling<T: Enableable>(mut self) -> Self {
        let toggle = |enabled| {
            let label = format!("SetEnabled({}, {enabled})", type_name::<T>());
            change!(label, |to, enabled| set_component_enabled::<T>(to.entity, enabled))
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
            Operation { subject: Subject::NewEntity, changes, other }
        });
        // The weights let a world grow slowly, however many types it has.
        let mut kinds = vec![(2, create.boxed())];
        let lists = [(3, &of_whole_entities()[..]), (2, &self.additions), (3, &self.edits)];
        for (weight, changes) in lists.into_iter().filter(|(_, changes)| !changes.is_empty()) {
            let parts = (Union::new(changes.to_vec()), picks(), picks());
            let operation = |(change, to, other)| Operation {
                subject: Subject::Entity(to),
                changes: vec![change],
                other,
            };
            kinds.push((weight, parts.prop_map(operation).boxed()));
        }
        if !self.events.is_empty() {
            let write = |(change, other)| Operation {
                subject: Subject::World,
                changes: vec![change],
                other,
            };
            kinds.push((2, (Union::new(self.events.clone()), picks()).prop_map(write).boxed()));
        }
        Union::new_weighted(kinds).boxed()
    }

    /// Sequences of operations, with a length in this range.
    pub fn sequences(&self, length: impl Into<SizeRange>) -> BoxedStrategy<Vec<Operation>> {
        vec(self.one(), length).boxed()
    }

    fn with_type<T: ComponentSet>(
        mut self,
        addition: impl Strategy<Value = Change> + 'static,
    ) -> Self {
        let label = format!("Remove({})", type_name::<T>());
        let remove = change!(label, |to| remove_component::<T>(to.entity));
        self.additions.push(addition.boxed());
        // It suits residues too, which end no other way.
        self.edits.push(Just(Change { suits: has_any::<T>, ..remove }).boxed());
        self
    }
}

fn of_whole_entities() -> [BoxedStrategy<Change>; 3] {
    let destroy = change!("Destroy".into(), |to| destroy_entity(to.entity));
    let instantiate = change!("Instantiate".into(), |to| instantiate(to.entity));
    let switch = proptest::bool::weighted(0.7).prop_map(|enabled| {
        let label = format!("SetEntityEnabled({enabled})");
        change!(label, |to, enabled| set_entity_enabled(to.entity, enabled))
    });
    [Just(destroy).boxed(), Just(instantiate).boxed(), switch.boxed()]
}
