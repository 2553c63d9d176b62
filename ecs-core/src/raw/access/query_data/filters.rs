//! Query data that only chooses entities (G5).

use std::marker::PhantomData;

use ashlar_jobs::Access;

use super::{AnyQueryData, Features, QueryData, ReadOnlyData, RowData};
use crate::raw::access::chunk_list::ArchetypeChunk;
use crate::raw::store::{Part, Stamp, StoreView, TableView, Term, Terms};
use crate::raw::types::{AnyComponent, TypeKey};

/// A filter: the entity has `T`, of any kind, and it is enabled. Its item is `()`.
///
/// ```
/// # use ashlar_ecs::{Component, With, Without, World};
/// # #[derive(Component, Clone, Copy)] struct Health(u32);
/// # #[derive(Component, Clone, Copy)] struct Knight;
/// # #[derive(Component, Clone, Copy)] struct Undead;
/// # let mut world = World::new();
/// let knight = world.create_entity((Health(1), Knight))?;
/// world.create_entity((Health(1), Knight, Undead))?;
///
/// for (health, ..) in world.iter_mut::<(&mut Health, With<Knight>, Without<Undead>)>()? {
///     health.0 += 5;
/// }
/// assert_eq!(world.iter::<&Health>()?.map(|health| health.0).sum::<u32>(), 7);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias = "WithAll")]
pub struct With<T>(PhantomData<fn() -> T>);

/// A filter: the entity lacks `T`, or has it disabled. Its item is `()`.
#[doc(alias = "WithNone")]
pub struct Without<T>(PhantomData<fn() -> T>);

/// A filter: `T` was handed out for writing in the entity's *chunk* since the running system's last
/// update. Its item is `()`. Outside a system it is refused (VER-10).
///
/// Of several such filters, any one is enough (VER-9). None of them requires its type.
#[doc(alias = "WithChangeFilter")]
pub struct Changed<T>(PhantomData<fn() -> T>);

macro_rules! filter {
    ($filter:ident: $part:expr, $features:expr, |$has_type:ident| $fits:expr) => {
        impl<T: AnyComponent> AnyQueryData for $filter<T> {
            type Data = Self;
        }

        // SAFETY: it borrows nothing, and its fetch checks what its term says.
        unsafe impl<T: AnyComponent> QueryData for $filter<T> {
            type Item<'a> = ();
            type Column<'a> = ();
            type Fetch = ();
            const FEATURES: Features = $features;
            uses_table!(T, Read, $part, optional: false, read_only: Self);

            #[inline(always)]
            #[allow(unused_variables)]
            fn fits(table: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>) -> bool {
                let $has_type = table.column(chunk.id()).is_some();
                $fits
            }

            #[inline(always)]
            fn try_fetch(table: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>, _: Stamp) -> Option<()> {
                Self::fits(table, chunk).then_some(())
            }

            #[inline(always)]
            unsafe fn item<'a>(_: (), _: usize) -> Self::Item<'a> {}

            unsafe fn column<'a>(_: (), _: usize) -> Self::Column<'a> {}
        }

        reads_only!([T: AnyComponent] $filter<T>);
    };
}

filter!(With: Part::With, Features::FILTER, |has_type| has_type);
filter!(Changed: Part::Changed, Features::FILTER.with(Features::CHANGED), |has_type| true);
filter!(
    Without: if T::ENABLEABLE { Part::NotEnabled } else { Part::Absent },
    Features::FILTER,
    |has_type| T::ENABLEABLE || !has_type
);
