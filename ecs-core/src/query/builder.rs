//! Describing a query.

use ashlar_jobs::Access;
use smallvec::SmallVec;

use super::entity_query::EntityQuery;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::matching::{Description, QueryOptions, Types};
use crate::raw::{ComponentSet, Shape, TypeKey, keys_of};

impl EntityManager {
    /// Begins an [`EntityQuery`].
    #[doc(alias("EntityQueryBuilder", "GetEntityQuery", "CreateEntityQuery"))]
    pub fn query(&mut self) -> QueryBuilder<'_> {
        let current = Ok(Description::default());
        QueryBuilder { manager: self, earlier: Vec::new(), current, name: None }
    }

    /// The query of every entity, prefabs and disabled ones included (QRY-4).
    #[doc(alias = "UniversalQuery")]
    pub fn universal_query(&self) -> EntityQuery {
        let options = QueryOptions::INCLUDE_PREFAB | QueryOptions::INCLUDE_DISABLED_ENTITIES;
        let description = Description { options, ..Description::default() };
        EntityQuery::new(&self.store, self.queries.intern(&[description], &self.store), None)
    }
}

/// Collects the conditions of an [`EntityQuery`]. Each takes a type, or a tuple of types.
///
/// | condition | lacks it | has it, disabled | has it, enabled |
/// | --- | --- | --- | --- |
/// | [`all`](Self::all), [`any`](Self::any) | | | matches |
/// | [`disabled`](Self::disabled) | | matches | |
/// | [`absent`](Self::absent) | matches | | |
/// | [`present`](Self::present) | | matches | matches |
/// | [`none`](Self::none) | matches | matches | |
#[must_use = "a query is made by `build`"]
pub struct QueryBuilder<'w> {
    manager: &'w mut EntityManager,
    earlier: Vec<Description>,
    /// The first error waits here for `build`.
    current: Result<Description>,
    name: Option<&'static str>,
}

impl QueryBuilder<'_> {
    /// Matches entities that have every one of these, enabled (QRY-1, ENB-4).
    #[doc(alias = "WithAll")]
    pub fn all<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.all)
    }

    /// Like [`all`](Self::all), and declares that they are written: for the dependencies of the
    /// system that builds the query, and for write groups.
    #[doc(alias = "WithAllRW")]
    pub fn all_mut<S: ComponentSet>(self) -> Self {
        self.all::<S>().add::<S>(|description| &mut description.written)
    }

    /// Matches entities that have at least one of these, enabled (ENB-5).
    #[doc(alias = "WithAny")]
    pub fn any<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.any)
    }

    /// Matches entities that lack each of these, or have it disabled.
    #[doc(alias = "WithNone")]
    pub fn none<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.none)
    }

    /// Matches entities that have every one of these, disabled. They must be enableable.
    #[doc(alias = "WithDisabled")]
    pub fn disabled<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.disabled)
    }

    /// Matches entities that have every one of these, enabled or not.
    #[doc(alias = "WithPresent")]
    pub fn present<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.present)
    }

    /// Matches entities that have none of these, not even disabled.
    #[doc(alias = "WithAbsent")]
    pub fn absent<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.absent)
    }

    /// Adds options to the current description.
    #[doc(alias = "WithOptions")]
    pub fn options(mut self, options: QueryOptions) -> Self {
        if let Ok(description) = &mut self.current {
            description.options = description.options | options;
        }
        self
    }

    /// Begins another description. The query is their union, and an archetype goes by the
    /// first description that it matches (QRY-5).
    #[doc(alias = "AddAdditionalQuery")]
    pub fn or(mut self) -> Self {
        self.earlier.extend(self.current.as_mut().ok().map(std::mem::take));
        self
    }

    /// Inside a system: the name by which [mods](crate::mods::SystemInfo::query) find the query.
    /// One that is built in `on_create` without a name is `query 1`, `query 2` and so on.
    pub fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    fn add<S: ComponentSet>(self, list: fn(&mut Description) -> &mut Types) -> Self {
        self.add_keys(&keys_of::<S>(), list)
    }

    pub(crate) fn add_keys(
        mut self,
        keys: &[&TypeKey],
        list: fn(&mut Description) -> &mut Types,
    ) -> Self {
        self.current = self.current.and_then(|mut description| {
            list(&mut description).extend(self.manager.store.register_all(keys)?);
            Ok(description)
        });
        self
    }

    /// Makes the query. Inside a system it is that system's own: its types join the system's read
    /// and write sets (DEP-1), and its version filters compare against the system's last update.
    ///
    /// # Errors
    /// If a description names a type twice (QRY-2), or `disabled` one that is not enableable.
    pub fn build(self) -> Result<EntityQuery> {
        self.manager.queries.trim();
        let EntityManager { store, queries, jobs, .. } = &*self.manager;
        let descriptions = self.earlier.into_iter().chain([self.current?]);
        let descriptions = descriptions.map(|description| description.normalised(store.types()));
        let descriptions = descriptions.collect::<Result<SmallVec<[_; 1]>>>()?;
        for description in &descriptions {
            for index in description.types().filter(|index| !description.absent.contains(index)) {
                let has_data =
                    store.types()[index].shape != Shape::Tag && description.requires(index);
                if has_data || store.types()[index].enableable {
                    let is_written = description.written.contains(&index);
                    let access = if is_written { Access::Write } else { Access::Read };
                    jobs.declare(store, index, access)?;
                }
            }
        }
        let last_version = jobs.with_running_system(|system| system.last_version.clone());
        let (index, claim) = match last_version {
            Some(_) => (queries.intern(&descriptions, store), None),
            None => queries.claim(&descriptions, store),
        };
        jobs.adopt_query(store.id(), index);
        let query = EntityQuery { _claim: claim, ..EntityQuery::new(store, index, last_version) };
        jobs.with_running_system(|system| {
            system.keep_query(self.name, store.id(), index, &query.filter)
        });
        Ok(query)
    }
}
