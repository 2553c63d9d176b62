//! Resources as views (G11).

use ashlar_jobs::{Access, Ticket};

use super::param::{JobParam, Lender, Param, ReadOnlyParam, SingleParam};
use crate::error::Result;
use crate::manager::{AnyResource, EntityManager};
use crate::raw::{ReadResource, Res, ResMut, ResourceKey, TypeIndex, WriteResource};

/// Readers run side by side, and beside the main thread's.
#[diagnostic::on_unimplemented(
    message = "a job cannot read the resource `{Self}`, which is not `Sync`",
    note = "read it on the main thread, or give a job on one thread `ResMut`"
)]
pub trait ReadByJobs: Sync {}

#[diagnostic::do_not_recommend]
impl<R: Sync> ReadByJobs for R {}

macro_rules! resource_param {
    ($view:ident: $access:ident, $lend:ident, by $ticket:ident if $in_jobs:ident) => {
        impl<R: AnyResource> SingleParam for Option<$view<'_, R>> {}

        impl<R: AnyResource> Param for Option<$view<'_, R>> {
            type Item<'w> = Option<$view<'w, R>>;
            type Plan = TypeIndex;

            fn plan(manager: &mut EntityManager) -> Result<TypeIndex> {
                let index = manager.register_stand_in(ResourceKey::of::<R>(), R::STATE)?;
                manager.jobs.declare(&manager.store, index, Access::$access).map(|()| index)
            }

            #[inline(always)]
            fn prepare(index: &mut TypeIndex, manager: &mut EntityManager) -> Result<()> {
                manager.jobs.wait(&manager.store, *index, Access::$access)
            }

            #[inline(always)]
            fn lend<'w>(index: TypeIndex, lender: &mut Lender<'w>) -> Result<Self::Item<'w>> {
                lender.store.$lend(index)
            }
        }

        impl<R: AnyResource> SingleParam for $view<'_, R> {}

        impl<R: AnyResource> Param for $view<'_, R> {
            type Item<'w> = $view<'w, R>;
            type Plan = TypeIndex;

            fn plan(manager: &mut EntityManager) -> Result<TypeIndex> {
                Option::<Self>::plan(manager)
            }

            #[inline(always)]
            fn prepare(index: &mut TypeIndex, manager: &mut EntityManager) -> Result<()> {
                Option::<Self>::prepare(index, manager)
            }

            #[inline(always)]
            fn lend<'w>(index: TypeIndex, lender: &mut Lender<'w>) -> Result<Self::Item<'w>> {
                lender.store.$lend(index)?.ok_or_else(|| ResourceKey::of::<R>().missing())
            }
        }

        impl<R: AnyResource + $in_jobs> JobParam for Option<$view<'static, R>> {
            type Ticket = $ticket<R>;

            fn ticket(_: &mut EntityManager) -> Result<Self::Ticket> {
                Ok($ticket::new(ResourceKey::of::<R>()))
            }

            #[inline(always)]
            fn open<'job>(view: <Self::Ticket as Ticket>::View<'job>) -> Self::Item<'job> {
                view
            }
        }

        impl<R: AnyResource + $in_jobs> JobParam for $view<'static, R> {
            type Ticket = $ticket<R>;

            fn ticket(manager: &mut EntityManager) -> Result<Self::Ticket> {
                let key = ResourceKey::of::<R>();
                manager.has_resource::<R>().then(|| $ticket::new(key)).ok_or_else(|| key.missing())
            }

            #[inline(always)]
            fn open<'job>(view: <Self::Ticket as Ticket>::View<'job>) -> Self::Item<'job> {
                view.expect("a job is refused if its resource is missing")
            }
        }
    };
}

resource_param!(Res: Read, resource, by ReadResource if ReadByJobs);
resource_param!(ResMut: Write, resource_mut, by WriteResource if Send);

impl<R: AnyResource> ReadOnlyParam for Res<'_, R> {}
impl<R: AnyResource> ReadOnlyParam for Option<Res<'_, R>> {}
