//! Describing a query.

use ashlar_jobs::Access;

use super::entity_query::EntityQuery;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::matching::Description;
use crate::types::{ComponentSet, Shape, TypeIndex};

impl EntityManager {
    /// Begins an [`EntityQuery`].
    #[doc(alias("EntityQueryBuilder", "GetEntityQuery", "CreateEntityQuery"))]
    pub fn query(&mut self) -> QueryBuilder<'_> {
        QueryBuilder { manager: self, description: Ok(Description::default()), written: Vec::new() }
    }
}

/// Collects the conditions of an [`EntityQuery`]. Each takes a type, or a tuple of types.
#[must_use = "a query is made by `build`"]
pub struct QueryBuilder<'w> {
    manager: &'w mut EntityManager,
    /// The first error waits here for `build`.
    description: Result<Description>,
    written: Vec<TypeIndex>,
}

impl QueryBuilder<'_> {
    /// Matches entities that have every one of these, enabled (QRY-1, ENB-4).
    #[doc(alias = "WithAll")]
    pub fn all<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.all, Access::Read)
    }

    /// Like [`all`](Self::all), and declares that the system which builds the query writes them.
    #[doc(alias = "WithAllRW")]
    pub fn all_mut<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.all, Access::Write)
    }

    /// Matches entities that have at least one of these, enabled (ENB-5).
    #[doc(alias = "WithAny")]
    pub fn any<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.any, Access::Read)
    }

    /// Matches entities that lack each of these, or have it disabled.
    #[doc(alias = "WithNone")]
    pub fn none<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.none, Access::Read)
    }

    /// Matches entities that have every one of these, enabled or not.
    #[doc(alias = "WithPresent")]
    pub fn present<S: ComponentSet>(self) -> Self {
        self.add::<S>(|description| &mut description.present, Access::Read)
    }

    fn add<S: ComponentSet>(
        mut self,
        list: fn(&mut Description) -> &mut Vec<TypeIndex>,
        access: Access,
    ) -> Self {
        self.description = self.description.and_then(|mut description| {
            let types = self.manager.store.types.register_set::<S>()?;
            list(&mut description).extend(&types);
            if access == Access::Write {
                self.written.extend(types);
            }
            Ok(description)
        });
        self
    }

    /// Makes the query. Inside a system, its types join the system's read and write sets (DEP-1).
    ///
    /// # Errors
    /// If a type is named twice (QRY-2).
    pub fn build(self) -> Result<EntityQuery> {
        let EntityManager { store, queries, jobs, .. } = &*self.manager;
        let description = self.description?.normalised(&store.types)?;
        for index in description.types() {
            let descriptor = &store.types[index];
            let has_data = descriptor.shape != Shape::Tag && description.requires(index);
            if has_data || descriptor.enableable {
                let is_written = self.written.contains(&index);
                jobs.declare(index, if is_written { Access::Write } else { Access::Read })?;
            }
        }
        Ok(EntityQuery::new(store, queries.intern(description, store)))
    }
}
