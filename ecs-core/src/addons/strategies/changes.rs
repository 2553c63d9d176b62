//! What an operation can do to one entity, directly or through a command buffer.

use std::fmt;
use std::rc::Rc;

use crate::commands::CommandWriter;
use crate::error::Result;
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::AnyComponent;
use crate::storage::CleanupEntity;

/// The entity that is changed, and another for the change to refer to.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) entity: Entity,
    pub(super) other: Entity,
}

type Apply = dyn Fn(&mut EntityManager, Pair) -> Result<()>;
type Record = dyn Fn(&mut CommandWriter<'_>, Pair);

#[derive(Clone)]
pub(super) struct Change {
    pub(super) label: String,
    /// Whether it makes sense for an entity.
    pub(super) suits: fn(&EntityManager, Entity) -> bool,
    /// Whether it depends on [`Pair::other`].
    pub(super) refers: bool,
    pub(super) apply: Rc<Apply>,
    pub(super) record: Rc<Record>,
}

/// A [`Change`] whose call reads the same on a world and on a command writer. It is given a clone
/// of the value that it names.
macro_rules! change {
    ($label:expr, |$on:ident, $to:ident $(, $value:ident)?| $call:expr) => {
        Change::new($label, ($($value,)?), |$on, $to, ($($value,)?)| $call, |$on, $to, ($($value,)?)| {
            _ = $call
        })
    };
}
pub(super) use change;

impl Change {
    /// A change that suits any living entity. Both functions are given a clone of `value`.
    pub(super) fn new<V: Clone + 'static, R: 'static>(
        label: String,
        value: V,
        apply: fn(&mut EntityManager, Pair, V) -> Result<R>,
        record: fn(&mut CommandWriter<'_>, Pair, V),
    ) -> Self {
        let recorded = value.clone();
        Self {
            label,
            suits: |world, entity| !world.has_component::<CleanupEntity>(entity),
            refers: false,
            apply: Rc::new(move |world, pair| apply(world, pair, value.clone()).map(drop)),
            record: Rc::new(move |commands, pair| record(commands, pair, recorded.clone())),
        }
    }

    /// The same change, for the entities that have a `T`.
    pub(super) fn needing<T: AnyComponent>(self) -> Self {
        Self { suits: EntityManager::has_component::<T>, ..self }
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}
