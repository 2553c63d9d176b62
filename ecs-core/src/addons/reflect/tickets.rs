//! Resolved types in jobs and loops (M14).

use super::data::{Data, DataMut};
use crate::error::Result;
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::query::EntityQuery;
use crate::raw::{ComponentType, RawColumns, ReadTicket, Reader, RowKey, Run, WriteTicket, Writer};

/// Tickets, for any job that is scheduled through a world.
impl ComponentType {
    /// For a chunk job: reads the rows of each chunk.
    pub fn read_column(&self) -> ReadTicket<usize> {
        ReadTicket::new(self)
    }

    /// For a chunk job: reads and writes the rows of each chunk.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World, mods::ComponentType};
    /// # #[derive(Component, Clone, Copy)] #[component(name = "game::Age")] struct Age(u32);
    /// # let mut world = World::new();
    /// # let oak = world.create_entity(Age(99))?;
    /// let age = ComponentType::resolve(&world, "game::Age")?;
    /// let years = age.field::<u32>("0")?;
    /// let aged = world.query().all_types(&[&age]).build()?;
    ///
    /// world.chunk_job(&aged, age.write_column()).schedule_parallel(move |mut ages, chunk| {
    ///     for row in chunk.matching_rows() {
    ///         let mut age = ages.component_mut(row).unwrap();
    ///         age.set(&years, age.get(&years).unwrap() + 1).unwrap();
    ///     }
    /// })?;
    /// assert_eq!(world.get_component::<Age>(oak)?.0, 100);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_column(&self) -> WriteTicket<usize> {
        WriteTicket::new(self)
    }

    /// Reads any entity.
    pub fn read_lookup(&self) -> ReadTicket<Entity> {
        ReadTicket::new(self)
    }

    /// Reads and writes any entity. A parallel job cannot hold it (LKP-6).
    pub fn write_lookup(&self) -> WriteTicket<Entity> {
        WriteTicket::new(self)
    }
}

impl<Key: RowKey> Reader<'_, Key> {
    /// The component or buffer there. `None` if there is none.
    #[inline]
    pub fn component(&self, key: Key) -> Option<Data<'_>> {
        Some(Data::new(self.0.get(key)?, self.0.locator().bit(key)))
    }
}

impl<Key: RowKey> Writer<'_, Key> {
    /// The component or buffer there, which is marked as changed. `None` if there is none.
    #[inline]
    pub fn component_mut(&mut self, key: Key) -> Option<DataMut<'_>> {
        let bit = self.0.0.locator().bit(key);
        Some(DataMut::new(self.0.0.get_mut(key)?, bit))
    }
}

impl<'job, Key> std::ops::Deref for Writer<'job, Key> {
    type Target = Reader<'job, Key>;

    fn deref(&self) -> &Reader<'job, Key> {
        &self.0
    }
}

impl EntityQuery {
    /// Calls `visit` for the matching rows, in query order, in runs that are as long as the storage
    /// allows. It first waits for the jobs that conflict (DEP-6).
    ///
    /// ```
    /// # use ashlar_ecs::reflect::{ComponentType, RawColumns};
    /// # use ashlar_ecs::{Access, Component, World};
    /// # #[derive(Component, Clone, Copy)] #[component(name = "game::Age")] struct Age(u32);
    /// # let mut world = World::new();
    /// # let oaks = world.create_entities([Age(99); 1000])?;
    /// let age = ComponentType::resolve(&world, "game::Age")?;
    /// let aged = world.query().all_types(&[&age]).build()?;
    /// aged.for_each_run(&mut world, &mut RawColumns::new().with(&age, Access::Write), |run| {
    ///     let (first, rows) = (run.columns()[0].cast::<u32>(), run.entities().len());
    ///     // SAFETY: an `Age` is a `u32`, and the column was asked for writing.
    ///     unsafe { std::slice::from_raw_parts_mut(first, rows) }.iter_mut().for_each(|age| *age += 1);
    /// })?;
    /// assert_eq!(world.get_component::<Age>(oaks[999])?.0, 100);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a type is not a plain component with a size, or is there twice and written.
    pub fn for_each_run(
        &self,
        world: &mut EntityManager,
        columns: &mut RawColumns,
        visit: impl FnMut(Run<'_>),
    ) -> Result<()> {
        let query = self.filtered_in(world)?;
        let EntityManager { store, queries, jobs, .. } = world;
        let cached = queries.get_mut(query.index, store);
        let matcher = cached.matcher(&query, store);
        for &(index, access) in columns.register(store)?.iter() {
            jobs.declare_and_wait(store, index, access)?;
        }
        jobs.declare_and_wait_for_filter(store, &matcher)?;
        store.for_each_run(columns, &cached.chunks, &matcher, visit)
    }
}
