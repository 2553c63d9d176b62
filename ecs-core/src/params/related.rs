//! Views of a relation (G16).

use ashlar_jobs::{Access, Ticket};

use super::param::{JobParam, Lender, Param, ReadOnlyParam, SingleParam};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{
    AsBuffer, AsLinks, BufferLookup, LinkLookup, LinkLookupMut, ReadBufferLookup, ReadLinks,
    TypeIndex, TypeKey, WriteLinks,
};
use crate::storage::{Hierarchy, Relation, Sources, descendants, listed};

/// Walks the relation `R` both ways. An entity that has no part in it, or does not exist, gives
/// nothing. No walk allocates in a steady frame.
///
/// The main thread gets one from [`related`](EntityManager::related), a job from
/// [`ticket`](crate::ticket), and a function system as a parameter.
#[derive(Clone, Copy)]
pub struct Related<'w, R: Relation> {
    links: LinkLookup<'w, R>,
    lists: BufferLookup<'w, Sources<R>>,
}

impl<'w, R: Relation> Related<'w, R> {
    /// The entity's links, with their data. A relation to one target has at most one.
    #[inline]
    pub fn links(self, source: Entity) -> &'w [R] {
        self.links.0.get(source).unwrap_or_default()
    }

    /// The target of each of its links that is not null.
    #[inline]
    pub fn targets(self, source: Entity) -> impl DoubleEndedIterator<Item = Entity> + Clone {
        let targets = self.links(source).iter().map(R::target);
        targets.filter(|&target| target != Entity::NULL && !target.is_placeholder())
    }

    /// The first of its [`targets`](Self::targets).
    #[doc(alias = "Parent")]
    #[inline]
    pub fn target(self, source: Entity) -> Option<Entity> {
        self.targets(source).next()
    }

    /// The entities that link to `target`, in the order in which they came to.
    #[doc(alias = "children")]
    #[inline]
    pub fn sources(self, target: Entity) -> impl DoubleEndedIterator<Item = Entity> + Clone {
        listed(self.list(target))
    }

    /// Its target, that one's target and so on, up to the root.
    #[inline]
    pub fn ancestors(self, entity: Entity) -> impl Iterator<Item = Entity> + Clone
    where
        R: Hierarchy,
    {
        std::iter::successors(self.target(entity), move |&own| self.target(own))
    }

    /// Its sources, theirs and so on, depth first: each comes just before its own descendants.
    #[inline]
    pub fn descendants(self, entity: Entity) -> impl Iterator<Item = Entity>
    where
        R: Hierarchy,
    {
        descendants(entity, move |own| self.list(own))
    }

    #[inline]
    fn list(self, target: Entity) -> &'w [Sources<R>] {
        self.lists.0.get_or_empty(target)
    }
}

/// Writes the data of links in place, which is no structural change. A parallel job cannot hold it.
pub struct RelatedMut<'w, R: Relation> {
    links: LinkLookupMut<'w, R>,
    lists: BufferLookup<'w, Sources<R>>,
}

impl<R: Relation> RelatedMut<'_, R> {
    /// The same view, for walking.
    #[inline]
    pub fn as_read_only(&self) -> Related<'_, R> {
        Related { links: LinkLookup(self.links.0.reader()), lists: BufferLookup(self.lists.0) }
    }

    /// Has `edit` change each of an entity's links, if it has any, and stamps its chunk.
    ///
    /// # Errors
    /// If `edit` changes a target. That link and the later ones stay as they were.
    #[inline]
    pub fn edit(&mut self, source: Entity, mut edit: impl FnMut(&mut R)) -> Result<()> {
        for link in self.links.0.get_mut(source).unwrap_or_default() {
            let mut edited = *link;
            edit(&mut edited);
            if edited.target() != link.target() {
                return Err(Error::TargetEdited { relation: R::stable_name(), source });
            }
            *link = edited;
        }
        Ok(())
    }
}

macro_rules! related_param {
    ($view:ident: $access:ident, by $ticket:ident, $wrap:expr) => {
        impl<R: Relation> SingleParam for $view<'_, R> {}

        impl<R: Relation> Param for $view<'_, R> {
            type Item<'w> = $view<'w, R>;
            type Plan = (TypeIndex, TypeIndex);

            fn plan(manager: &mut EntityManager) -> Result<Self::Plan> {
                let links = manager.store.register(TypeKey::of::<R>())?;
                manager.jobs.declare(&manager.store, links, Access::$access)?;
                Ok((links, BufferLookup::<Sources<R>>::plan(manager)?))
            }

            #[inline]
            fn prepare((links, lists): &mut Self::Plan, manager: &mut EntityManager) -> Result<()> {
                manager.jobs.wait(&manager.store, *links, Access::$access)?;
                BufferLookup::<Sources<R>>::prepare(lists, manager)
            }

            #[inline]
            fn lend<'w>((_, lists): Self::Plan, lender: &mut Lender<'w>) -> Result<Self::Item<'w>> {
                let links = lender.store.table(AsLinks::NEW, Access::$access).map($wrap)?;
                Ok($view { links, lists: BufferLookup::lend(lists, lender)? })
            }
        }

        impl<R: Relation> JobParam for $view<'static, R> {
            type Ticket = ($ticket<R>, ReadBufferLookup<Sources<R>>);

            fn ticket(_: &mut EntityManager) -> Result<Self::Ticket> {
                Ok(Default::default())
            }

            #[inline(always)]
            fn open<'job>(
                (links, lists): <Self::Ticket as Ticket>::View<'job>,
            ) -> Self::Item<'job> {
                $view { links, lists }
            }
        }
    };
}

related_param!(Related: Read, by ReadLinks, |table| LinkLookup(table.into_reader()));
related_param!(RelatedMut: Write, by WriteLinks, LinkLookupMut);

impl<R: Relation> ReadOnlyParam for Related<'_, R> {}

impl EntityManager {
    /// Walks a [`Relation`], after waiting for a job that edits its links.
    #[inline]
    pub fn related<R: Relation>(&self) -> Result<Related<'_, R>> {
        let links = LinkLookup(self.read_table(AsLinks::NEW)?.into_reader());
        Ok(Related { links, lists: BufferLookup(self.read_table(AsBuffer::NEW)?.into_reader()) })
    }
}
