//! Lookups as views.

use ashlar_jobs::{Access, Ticket};

use super::param::{JobParam, Lender, Param, ReadOnlyParam, SingleParam};
use crate::error::Result;
use crate::manager::EntityManager;
use crate::raw::{
    AsBuffer, AsValue, BufferElement, BufferLookup, BufferLookupMut, ComponentData,
    ComponentLookup, ComponentLookupMut, ReadBufferLookup, ReadLookup, TableAccess, TypeIndex,
    TypeKey, WriteBufferLookup, WriteLookup,
};

macro_rules! lookup_param {
    ($lookup:ident<T: $kind:ident>: $access:ident $rows:ident, by $ticket:ident $(, $convert:path)?) => {
        impl<T: $kind> SingleParam for $lookup<'_, T> {}

        impl<T: $kind> Param for $lookup<'_, T> {
            type Item<'w> = $lookup<'w, T>;
            type Plan = TypeIndex;

            fn plan(manager: &mut EntityManager) -> Result<TypeIndex> {
                let index = manager.store.register(TypeKey::of::<T>())?;
                manager.jobs.declare(&manager.store, index, Access::$access).map(|()| index)
            }

            #[inline]
            fn prepare(index: &mut TypeIndex, manager: &mut EntityManager) -> Result<()> {
                manager.jobs.wait(&manager.store, *index, Access::$access)
            }

            #[inline]
            fn lend<'w>(_: TypeIndex, lender: &mut Lender<'w>) -> Result<Self::Item<'w>> {
                lender.store.table($rows::NEW, Access::$access)$(.map($convert))?.map($lookup)
            }
        }

        impl<T: $kind> JobParam for $lookup<'static, T> {
            type Ticket = $ticket<T>;

            fn ticket(_: &mut EntityManager) -> Result<Self::Ticket> {
                Ok($ticket::new())
            }

            #[inline(always)]
            fn open<'job>(lookup: <Self::Ticket as Ticket>::View<'job>) -> Self::Item<'job> {
                lookup
            }
        }
    };
}

lookup_param!(ComponentLookup<T: ComponentData>: Read AsValue, by ReadLookup, TableAccess::into_reader);
lookup_param!(ComponentLookupMut<T: ComponentData>: Write AsValue, by WriteLookup);
lookup_param!(BufferLookup<T: BufferElement>: Read AsBuffer, by ReadBufferLookup, TableAccess::into_reader);
lookup_param!(BufferLookupMut<T: BufferElement>: Write AsBuffer, by WriteBufferLookup);

impl<T: ComponentData> ReadOnlyParam for ComponentLookup<'_, T> {}
impl<T: BufferElement> ReadOnlyParam for BufferLookup<'_, T> {}
