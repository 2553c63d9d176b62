//! The two sides of a relation, as types.

use std::fmt;
use std::marker::PhantomData;

use ashlar_jobs::host::RecycledVec;
use ashlar_macros::Field;

use crate::id::Entity;
use crate::raw::{AnyComponent, BufferElement, Field, RelationSide, kind};

/// A link from the entity that has it, its *source*, to a *target* (G16). Derive it.
///
/// It is a plain component or, with `many`, a buffer's element. The engine lists each target's
/// sources, which [`Related`](crate::Related) walks. `docs/game/relations.md` has the rules.
///
/// ```
/// use ashlar_ecs::{Entity, Relation, World};
///
/// #[derive(Relation, Clone, Copy)]
/// #[relation(hierarchy, destroy_source)]
/// struct ChildOf(Entity);
///
/// let mut world = World::new();
/// let ship = world.create_entity(())?;
/// let turret = world.create_entity(ChildOf(ship))?;
/// assert!(world.related::<ChildOf>()?.sources(ship).eq([turret]));
///
/// world.destroy_entity(ship)?;
/// assert!(!world.exists(turret));
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    note = "add `#[derive(Relation, Clone, Copy)]` to a struct whose first field is the target"
)]
pub trait Relation: AnyComponent + Field {
    /// Whether no entity may be its own ancestor.
    const HIERARCHY: bool;

    /// Whether a source is cloned and disabled with its target.
    const HAS_PARTS: bool;

    /// Whether a source is destroyed with its target. Otherwise it only loses the link.
    const DESTROYS_SOURCE: bool;

    /// Whom the link leads to.
    fn target(&self) -> Entity;
}

/// A relation to one target that has no cycle, so that an entity has ancestors and descendants.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a hierarchy, so a walk over it might never end",
    note = "mark it `#[relation(hierarchy)]`"
)]
pub trait Hierarchy: Relation {}

/// The buffer that the engine keeps on each target of `R`, for as long as it has a source.
///
/// Name it in filters and observers, and read it through [`Related`](crate::Related). Removing it
/// drops every link to the entity.
#[derive(Field)]
#[doc(alias("Child", "Children"))]
pub struct Sources<R: Relation> {
    /// Null in a gap, which a source has left in a long list.
    pub(super) source: Entity,
    /// In a list's first element, how many gaps the list begins with.
    pub(super) leading_gaps: u32,
    #[field(pod)]
    relation: PhantomData<fn() -> R>,
}

impl<R: Relation> Sources<R> {
    pub(crate) fn of(source: Entity) -> Self {
        Self { source, leading_gaps: 0, relation: PhantomData }
    }

    /// The source. An observer is shown only true sources, but elsewhere a list of over 128 may have
    /// gaps, where this is `Entity::NULL`. [`Related`](crate::Related) passes over them.
    pub fn entity(&self) -> Entity {
        self.source
    }
}

impl<R: Relation> Clone for Sources<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Relation> Copy for Sources<R> {}

impl<R: Relation> fmt::Debug for Sources<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

impl<R: Relation> AnyComponent for Sources<R> {
    type Kind = kind::Buffer;
    /// With its header, the buffer takes 64 bytes of a row.
    const INTERNAL_CAPACITY: usize = 4;
    const RELATION: Option<RelationSide> = Some(super::typed::reverse_side::<R>());

    fn stable_name() -> String {
        format!("ashlar::Sources<{}>", R::stable_name())
    }
}

impl<R: Relation> BufferElement for Sources<R> {
    fn is_gap(&self) -> bool {
        self.source == Entity::NULL
    }
}

/// A list of up to so many elements has no gap.
pub(super) const SHORT: usize = 128;

/// A list from its first source on.
#[inline]
fn past_leading_gaps<R: Relation>(list: &[Sources<R>]) -> &[Sources<R>] {
    // Only a long list has gaps, and that test is one which the processor can predict.
    if list.len() <= SHORT {
        list
    } else {
        list.get(list[0].leading_gaps as usize..).unwrap_or_default()
    }
}

/// The sources in a list.
#[inline]
pub(crate) fn listed<R: Relation>(
    list: &[Sources<R>],
) -> impl DoubleEndedIterator<Item = Entity> + Clone {
    past_leading_gaps(list).iter().filter(|own| !own.is_gap()).map(|own| own.source)
}

/// Depth first, each entity before its own sources. Its stack holds only lists that have more to
/// give, so a chain takes none.
#[inline]
pub(crate) fn descendants<'a, R: Relation>(
    root: Entity,
    list_of: impl Fn(Entity) -> &'a [Sources<R>],
) -> impl Iterator<Item = Entity> {
    let mut rest = past_leading_gaps(list_of(root));
    let mut stack = RecycledVec::<&'a [Sources<R>], 8>::new();
    std::iter::from_fn(move || {
        loop {
            let Some(next) = rest.split_off_first() else {
                rest = stack.pop()?;
                continue;
            };
            if next.is_gap() {
                continue;
            }
            let below = past_leading_gaps(list_of(next.source));
            if !below.is_empty() {
                stack.extend(
                    Some(std::mem::replace(&mut rest, below)).filter(|own| !own.is_empty()),
                );
            }
            return Some(next.source);
        }
    })
}

/// Lets the derive explain a first field of another type.
#[diagnostic::on_unimplemented(
    message = "a relation's first field is its target, so it must be an `Entity` and not `{Self}`",
    note = "for no target use `Entity::NULL`, or remove the link"
)]
pub trait Target: Into<Entity> {}

#[diagnostic::do_not_recommend]
impl Target for Entity {}

/// For the derive.
#[inline(always)]
pub fn target_of(field: impl Target) -> Entity {
    field.into()
}
