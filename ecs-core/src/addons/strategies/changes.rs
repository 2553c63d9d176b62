//! What an operation can do to one entity, directly or through a command buffer.

use std::fmt;
use std::rc::Rc;

use crate::commands::CommandWriter;
use crate::error::Result;
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::ComponentSet;
use crate::storage::CleanupEntity;

/// The entity that is changed, and another for the change to refer to.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) entity: Entity,
    pub(super) other: Entity,
}

type Aim = dyn Fn(&EntityManager, Pair) -> Option<Entity>;
type Apply = dyn Fn(&mut EntityManager, Pair) -> Result<()>;
type Record = dyn Fn(&mut CommandWriter<'_>, Pair);

#[derive(Clone)]
pub(super) struct Change {
    pub(super) label: String,
    /// Whether it makes sense for an entity.
    pub(super) suits: fn(&EntityManager, Entity) -> bool,
    /// Whether it depends on [`Pair::other`].
    pub(super) refers: bool,
    /// For an entity that exists, the one to refer to in place of the drawn one. `None` if there is none.
    pub(super) aim: Rc<Aim>,
    pub(super) apply: Rc<Apply>,
    pub(super) record: Rc<Record>,
}

/// A [`Change`] whose call takes the same arguments on a world and on a command writer, where it has
/// the name after the slash. It is given a clone of the value that it names.
macro_rules! change {
    (
        $label:expr,
        |$to:ident $(, $value:ident)?| $method:ident $(::<$T:ty>)? ($($argument:expr),*)
    ) => {
        Change::new(
            $label,
            ($($value,)?),
            |world, $to, ($($value,)?)| world.$method$(::<$T>)?($($argument),*),
            |commands, $to, ($($value,)?)| _ = commands.$method$(::<$T>)?($($argument),*),
        )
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
            suits: is_living,
            refers: false,
            aim: Rc::new(|_, pair| Some(pair.other)),
            apply: Rc::new(move |world, pair| apply(world, pair, value.clone()).map(drop)),
            record: Rc::new(move |commands, pair| record(commands, pair, recorded.clone())),
        }
    }

    /// The same change, for the living entities that have a `T`.
    pub(super) fn needing<T: ComponentSet>(self) -> Self {
        Self {
            suits: |world, entity| is_living(world, entity) && has_any::<T>(world, entity),
            ..self
        }
    }

    /// The same change, which depends on the entity that `aim` gives.
    pub(super) fn aiming(
        self,
        aim: impl Fn(&EntityManager, Pair) -> Option<Entity> + 'static,
    ) -> Self {
        Self { refers: true, aim: Rc::new(aim), ..self }
    }
}

fn is_living(world: &EntityManager, entity: Entity) -> bool {
    world.exists(entity) && !world.has_component::<CleanupEntity>(entity)
}

pub(super) fn has_any<S: ComponentSet>(world: &EntityManager, entity: Entity) -> bool {
    let mut has_any = false;
    S::each_type(&mut |key| has_any |= world.store.locate_with(entity, key).is_ok());
    has_any
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}
