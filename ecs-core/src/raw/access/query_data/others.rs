//! Reading other entities' values of a type while one's own is written (G8).

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use ashlar_jobs::Access;

use super::{AnyQueryData, Features, QueryData, ReadOnlyData};
use crate::id::Entity;
use crate::raw::access::chunk_list::ArchetypeChunk;
use crate::raw::access::row_type::{AsValue, RowType};
use crate::raw::access::table_access::Locator;
use crate::raw::store::{ChunkId, Location, Part, Stamp, StoreView, TableView, Term, Terms};
use crate::raw::types::{ComponentData, TypeKey};

/// Query data: the `T` of every entity but the one that is visited. So a loop, or a job on one
/// thread, can read them beside its own `&mut T`.
///
/// An entity that was visited earlier shows its new value. A parallel job that writes `T` is
/// refused, and an iterator cannot lend this, since its items would outlive their turn.
///
/// ```
/// # use ashlar_ecs::{Component, Entity, Others, World};
/// #[derive(Component, Clone, Copy)]
/// struct Position(f32);
///
/// #[derive(Component, Clone, Copy)]
/// struct Follows(Entity);
///
/// # let mut world = World::new();
/// let engine = world.create_entity(Position(10.0))?;
/// let wagon = world.create_entity((Position(0.0), Follows(engine)))?;
///
/// world.for_each::<(&mut Position, &Follows, Others<Position>)>(|(own, leader, others)| {
///     own.0 = others[leader.0].0 - 1.0;
/// })?;
/// assert_eq!(world.get_component::<Position>(wagon)?.0, 9.0);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct Others<'a, T> {
    locator: Locator<'a>,
    own: Location,
    _values: PhantomData<&'a T>,
}

impl<'a, T: ComponentData> Others<'a, T> {
    /// Another entity's component. `None` if it has none, does not exist, or is the visited one.
    #[inline]
    pub fn try_get(&self, entity: Entity) -> Option<&'a T> {
        let (column, location) = self.locator.find(entity).filter(|found| found.1 != self.own)?;
        // SAFETY: the row is live (A4). While this item lives, only its own row is lent for writing (A5).
        Some(unsafe { AsValue::<T>::NEW.row(column.address, location.row()) })
    }

    pub(crate) fn locator(&self) -> Locator<'a> {
        self.locator
    }
}

/// The fetch of [`Others`]. The locator's lifetime is erased, so it may dangle.
#[derive(Clone, Copy)]
pub struct OthersFetch(MaybeUninit<Locator<'static>>, ChunkId);

impl<T: ComponentData> AnyQueryData for Others<'_, T> {
    type Data = Others<'static, T>;
}

// SAFETY: it reads the one table that its term names, and its features say so.
unsafe impl<T: ComponentData> QueryData for Others<'static, T> {
    type Item<'a> = Others<'a, T>;
    type Column<'a> = ();
    type ReadOnly = Self;
    type Tables<'a> = Locator<'a>;
    type Fetch = OthersFetch;
    const FEATURES: Features = Features::OTHER_ROWS;

    #[inline(always)]
    fn terms(terms: &mut Terms) {
        let (key, access) = (TypeKey::of::<T>(), Access::Read);
        terms.push(Term { key, access, part: Part::OtherRows, optional: true });
    }

    #[inline]
    fn tables<'a>(
        store: StoreView<'a>,
        next: &mut impl FnMut(&'static TypeKey) -> TableView<'a>,
    ) -> Self::Tables<'a> {
        Locator::of_table(store, next(TypeKey::of::<T>()))
    }

    same_tables!();
    fits_if!(always);

    #[inline(always)]
    fn try_fetch(
        locator: &Self::Tables<'_>,
        chunk: &ArchetypeChunk<'_>,
        _: Stamp,
    ) -> Option<OthersFetch> {
        let mut erased = MaybeUninit::<Locator<'static>>::uninit();
        // SAFETY: the two types differ only in a lifetime.
        unsafe { erased.as_mut_ptr().cast::<Locator<'_>>().write(*locator) };
        Some(OthersFetch(erased, chunk.id()))
    }

    #[inline(always)]
    unsafe fn item<'a>(OthersFetch(locator, chunk): OthersFetch, row: usize) -> Self::Item<'a> {
        // SAFETY: `try_fetch` wrote it, and the store stays as it is while the caller has the type (S4).
        let locator = unsafe { locator.assume_init() };
        Others { locator, own: Location::new(chunk, row), _values: PhantomData }
    }

    unsafe fn column<'a>(_: OthersFetch, _: usize) -> Self::Column<'a> {}
}

// SAFETY: it only reads. It is no `RowData`, since it reads other rows (A5).
unsafe impl<T: ComponentData> ReadOnlyData for Others<'static, T> {}
