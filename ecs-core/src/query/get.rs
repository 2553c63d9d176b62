//! Several components of one entity, by one lookup (G7).

use ashlar_jobs::Access;

use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{Features, QueryData, ReadOnlyData, Term, terms_of};

/// Like [`get_component`](Self::get_component), these wait for conflicting jobs (DEP-6), and reach
/// prefabs, disabled entities and disabled components too.
///
/// They fail if the entity does not exist or lacks a type, or if `Q` has a filter.
impl EntityManager {
    /// What `Q` reads of one entity.
    #[inline]
    pub fn get<Q: ReadOnlyData>(&self, entity: Entity) -> Result<Q::Item<'_>> {
        refuse_filters::<Q>()?;
        if !self.store.in_flight().is_empty() {
            for term in terms_of::<Q>() {
                self.jobs.before_access(
                    &self.store,
                    self.store.types().find(term.key),
                    Access::Read,
                )?;
            }
        }
        self.store
            .read_query::<Q>()
            .into_item(entity, |_| true)
            .ok_or_else(|| self.lack(entity, &terms_of::<Q>()))
    }

    /// What `Q` reads and writes of one entity.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # #[derive(Component, Clone, Copy)] struct Armour(u32);
    /// # let mut world = World::new();
    /// let knight = world.create_entity((Health(10), Armour(2)))?;
    /// let (health, armour) = world.get_mut::<(&mut Health, Option<&Armour>)>(knight)?;
    /// health.0 -= 5 - armour.map_or(0, |armour| armour.0);
    /// assert_eq!(world.get::<&Health>(knight)?.0, 7);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[inline]
    pub fn get_mut<Q: QueryData>(&mut self, entity: Entity) -> Result<Q::Item<'_>> {
        refuse_filters::<Q>()?;
        let plan = self.store.plan::<Q>()?;
        for &(index, access) in &self.store.term_plan(plan).accesses {
            self.jobs.before_access(&self.store, Some(index), access)?;
        }
        if self.store.write_query::<Q>(plan).find(entity).is_none() {
            return Err(self.lack(entity, &terms_of::<Q>()));
        }
        Ok(self.store.write_query::<Q>(plan).into_item(entity, |_| true).expect("it was found"))
    }

    /// Why `entity` does not have what the terms ask for.
    #[cold]
    #[inline]
    fn lack(&self, entity: Entity, terms: &[Term]) -> Error {
        let Some(location) = self.store.location_of(entity) else {
            return Error::not_alive(entity);
        };
        let has = |term: &Term| {
            self.store
                .types()
                .find(term.key)
                .is_some_and(|index| self.store.has(location.chunk(), index))
        };
        let missing = terms.iter().find(|term| term.is_required() && !has(term));
        Error::MissingComponent { entity, component: missing.expect("it lacks one").key.name() }
    }
}

#[inline(always)]
fn refuse_filters<Q: QueryData>() -> Result<()> {
    if Q::FEATURES.has(Features::FILTER) { Err(Error::FilterForOne) } else { Ok(()) }
}
