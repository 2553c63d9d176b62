//! Resolved types as the tickets of a job (M14).

use std::marker::PhantomData;

use ashlar_jobs::host::{Bind, Claims};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::component_type::ComponentType;
use super::data::{Data, DataMut};
use crate::error::Result;
use crate::id::Entity;
use crate::manager::WorldHost;
use crate::matching::ChunkList;
use crate::query::ChunkHost;
use crate::raw::{Column, Detached, Location, Record, Stamp, TableView, locate};

/// Tickets, for any job that is scheduled through a world.
impl ComponentType {
    /// For a chunk job: reads the rows of each chunk.
    pub fn read_column(&self) -> ReadTicket<usize> {
        ReadTicket(Source::new(self), PhantomData)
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
        WriteTicket(Source::new(self), PhantomData)
    }

    /// Reads any entity.
    pub fn read_lookup(&self) -> ReadTicket<Entity> {
        ReadTicket(Source::new(self), PhantomData)
    }

    /// Reads and writes any entity. A parallel job cannot hold it (LKP-6).
    pub fn write_lookup(&self) -> WriteTicket<Entity> {
        WriteTicket(Source::new(self), PhantomData)
    }
}

/// A ticket that opens into a [`Reader`].
pub struct ReadTicket<Key>(Source, PhantomData<fn(Key)>);

/// A ticket that opens into a [`Writer`].
pub struct WriteTicket<Key>(Source, PhantomData<fn(Key)>);

impl<Key> ReadTicket<Key> {
    pub(crate) fn component(&self) -> &ComponentType {
        &self.0.component
    }
}

impl<Key> WriteTicket<Key> {
    pub(crate) fn component(&self) -> &ComponentType {
        &self.0.component
    }
}

/// Inside a job: one resolved type, by [`Entity`] or by the row of the job's chunk.
pub struct Reader<'job, Key> {
    source: &'job Source,
    /// For a column, its chunk's place in the query.
    chunk: usize,
    _key: PhantomData<fn(Key)>,
}

/// The same for writing. It dereferences to a [`Reader`].
pub struct Writer<'job, Key>(Reader<'job, Key>);

/// What a ticket takes from its world when it is scheduled. Until then it finds nothing.
pub struct Source {
    component: ComponentType,
    table: TableView<'static>,
    records: Detached<'static, Record>,
    chunks: ChunkList<'static>,
    now: Stamp,
}

impl Source {
    fn new(component: &ComponentType) -> Self {
        let (table, records, chunks, now) = Default::default();
        Self { component: component.clone(), table, records, chunks, now }
    }

    /// # Safety
    /// The source is used only in the job that is being scheduled.
    unsafe fn bind<Scope>(
        &mut self,
        host: &mut WorldHost<'_, Scope>,
        access: Access,
        claims: &mut Claims,
    ) -> Result<()> {
        let index = host.manager.store.register(self.component.0.key)?;
        host.claim(index, access, claims);
        let store = &host.manager.store;
        // SAFETY: the manager makes no structural change until the job has finished.
        unsafe {
            self.table = store.table(index).outlive();
            self.records = Detached::new(store.records()).outlive();
        }
        self.now = store.now();
        Ok(())
    }

    /// # Safety
    /// As for `bind`.
    unsafe fn bind_column(
        &mut self,
        host: &mut ChunkHost<'_>,
        access: Access,
        claims: &mut Claims,
    ) -> Result<()> {
        // SAFETY: the caller's promise, and the manager makes no structural change meanwhile.
        unsafe {
            self.bind(host, access, claims)?;
            self.chunks =
                host.manager.queries.chunks(host.scope.0.index, &host.manager.store).outlive();
        }
        Ok(())
    }
}

/// What a [`Reader`] goes by: an [`Entity`], or a `usize` for a row.
pub trait RowKey: sealed::Locate + 'static {}

impl RowKey for Entity {}
impl RowKey for usize {}

mod sealed {
    /// A live row.
    pub struct Live(pub(super) crate::raw::Location);

    pub trait Locate: Sized {
        fn locate(self, source: &super::Source, chunk: usize) -> Option<Live>;
    }
}

impl sealed::Locate for Entity {
    #[inline]
    fn locate(self, source: &Source, _: usize) -> Option<sealed::Live> {
        locate(source.records.get(), self).map(sealed::Live)
    }
}

impl sealed::Locate for usize {
    #[inline]
    fn locate(self, source: &Source, chunk: usize) -> Option<sealed::Live> {
        let chunk = source.chunks.get(chunk);
        (self < chunk.count()).then(|| sealed::Live(Location::new(chunk.id, self)))
    }
}

impl<Key: RowKey> Reader<'_, Key> {
    /// The component or buffer there. `None` if there is none.
    #[inline]
    pub fn component(&self, key: Key) -> Option<Data<'_>> {
        self.find(key).map(|(data, _)| data)
    }

    #[inline]
    fn find(&self, key: Key) -> Option<(Data<'_>, Column<'_>)> {
        let row = key.locate(self.source, self.chunk)?.0;
        // SAFETY: the row is live, and the job's claim keeps other jobs' writers away. Its own
        // batches write side by side only by row, and then each in its own chunk.
        unsafe { Data::at(&self.source.component, self.source.table, row) }
    }
}

impl<Key: RowKey> Writer<'_, Key> {
    /// The component or buffer there, which is marked as changed. `None` if there is none.
    #[inline]
    pub fn component_mut(&mut self, key: Key) -> Option<DataMut<'_>> {
        let (data, column) = self.0.find(key)?;
        self.0.source.component.stamp(column, self.0.source.now);
        // SAFETY: the job has claimed the type for writing. A batch that runs beside this one has
        // another chunk, since a `WriteTicket<Entity>` is not parallel. And `&mut self` rules out
        // this batch's other views.
        Some(unsafe { data.into_mut() })
    }
}

impl<'job, Key> std::ops::Deref for Writer<'job, Key> {
    type Target = Reader<'job, Key>;

    fn deref(&self) -> &Reader<'job, Key> {
        &self.0
    }
}

macro_rules! ticket {
    ($ticket:ident, $access:ident, $view:ident, $open:expr) => {
        // SAFETY: the view reaches only its type, and writes it only if `bind` claimed it for writing.
        unsafe impl<Key: RowKey> Ticket for $ticket<Key> {
            type View<'job> = $view<'job, Key>;

            #[inline]
            unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
                $open(Reader { source: &self.0, chunk: batch.index(), _key: PhantomData })
            }
        }

        // SAFETY: the claim is for the table that the source is given.
        unsafe impl<Scope> Bind<WorldHost<'_, Scope>> for $ticket<Entity> {
            unsafe fn bind(
                &mut self,
                host: &mut WorldHost<'_, Scope>,
                claims: &mut Claims,
            ) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe { self.0.bind(host, Access::$access, claims) }
            }
        }

        // SAFETY: as above, and a chunk job's batches are the places in that list of chunks.
        unsafe impl Bind<ChunkHost<'_>> for $ticket<usize> {
            unsafe fn bind(&mut self, host: &mut ChunkHost<'_>, claims: &mut Claims) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe { self.0.bind_column(host, Access::$access, claims) }
            }
        }
    };
}

ticket!(ReadTicket, Read, Reader, std::convert::identity);
ticket!(WriteTicket, Write, Writer, Writer);

// SAFETY: readers do not race.
unsafe impl<Key: RowKey> ParallelTicket for ReadTicket<Key> {}
// SAFETY: each batch has its own chunk.
unsafe impl ParallelTicket for WriteTicket<usize> {}
