//! A query's rows as raw columns, for loops that are written in another language.

use std::ops::Range;
use std::ptr::{self, NonNull};

use ashlar_jobs::host::{Bind, Claims};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};
use smallvec::SmallVec;

use super::component_type::ComponentType;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::matching::{ArchetypeChunk, ChunkList};
use crate::query::{ChunkHost, EntityQuery};
use crate::raw::{ArchetypeId, ChunkMask, Shape, Stamp, TableView, TypeIndex};

type Addresses = SmallVec<[*mut u8; 8]>;

/// Matching entities whose rows lie side by side in every column. It is never empty.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    entities: &'a [Entity],
    columns: &'a [*mut u8],
}

impl<'a> Run<'a> {
    /// The entity in each row.
    #[inline]
    pub fn entities(self) -> &'a [Entity] {
        self.entities
    }

    /// For each type that was asked for, the aligned address of its first row, or null if these
    /// entities lack it. Rows are [`size`](ComponentType::size) bytes apart.
    ///
    /// An address may be read, and written if that was asked for, until the call that was given this
    /// run returns. By then each value must be valid; see [`mend`](ComponentType::mend).
    #[inline]
    pub fn columns(self) -> &'a [*mut u8] {
        self.columns
    }
}

/// Plain types, each to be read or written. It serves [`EntityQuery::for_each_run`], and is a chunk
/// job's ticket that opens into [`Runs`].
#[derive(Clone, Default)]
#[must_use]
pub struct RawColumns {
    columns: Vec<RawColumn>,
    chunks: ChunkList<'static>,
    now: Stamp,
}

#[derive(Clone)]
struct RawColumn {
    component: ComponentType,
    size: usize,
    access: Access,
    table: TableView<'static>,
}

impl RawColumns {
    /// No columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column. The query need not require its type.
    pub fn with(mut self, component: &ComponentType, access: Access) -> Self {
        let (component, size, table) = (component.clone(), component.size(), TableView::default());
        self.columns.push(RawColumn { component, size, access, table });
        self
    }

    /// Finds the types in a world, with the access to each.
    fn register(&self, world: &mut EntityManager) -> Result<SmallVec<[(TypeIndex, Access); 8]>> {
        let mut found = SmallVec::new();
        for RawColumn { component, access, .. } in &self.columns {
            if component.0.shape != Shape::Value {
                return Err(component.wrong_kind("has no column; only a plain component has"));
            }
            let index = world.store.register(component.0.key)?;
            let aliases =
                |&(other, own): &_| other == index && Access::max(own, *access) == Access::Write;
            if found.iter().any(aliases) {
                return Err(Error::RepeatedType { component: component.name().to_owned() });
            }
            found.push((index, *access));
        }
        Ok(found)
    }

    /// # Safety
    /// Nothing but this call uses the tables and the stamp, once `world` has changed its structure.
    unsafe fn aim(&mut self, world: &EntityManager, types: &[(TypeIndex, Access)]) {
        for (column, &(index, _)) in self.columns.iter_mut().zip(types) {
            // SAFETY: the caller's promise.
            column.table = unsafe { world.store.table(index).outlive() };
        }
        self.now = world.store.now();
    }

    /// Each column's address for one of the chunk's rows. It stamps those that are written.
    #[inline(always)]
    fn addresses<'a>(
        &'a self,
        chunk: &'a ArchetypeChunk<'_>,
        row: usize,
    ) -> impl Iterator<Item = *mut u8> + use<'a> {
        assert!(row < chunk.count());
        let id = chunk.id;
        self.columns.iter().map(move |wanted| {
            let Some(column) = wanted.table.column(id) else { return ptr::null_mut() };
            if wanted.access == Access::Write {
                column.set_stamp(self.now);
            }
            column.row(row, wanted.size)
        })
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
        mut visit: impl FnMut(Run<'_>),
    ) -> Result<()> {
        let (query, types) = (self.filtered_in(world)?, columns.register(world)?);
        types.iter().try_for_each(|&(index, access)| world.wait_for(index, access))?;
        let matches = world.matches_for_walk(query)?;
        // SAFETY: this call holds the world, and every other use aims anew.
        unsafe { columns.aim(world, &types) };

        let (columns, headers) = (&*columns, world.store.chunks());
        let written = columns.columns.iter().filter(|column| column.access == Access::Write);
        let written = SmallVec::<[_; 8]>::from_iter(written.map(|column| column.table));
        let mut addresses = Addresses::new();
        let mut run = GrowingRun { first: NonNull::dangling(), len: 0, open_to: None };
        let mut add = {
            #[inline(always)]
            |chunk: &ArchetypeChunk<'_>, rows: Range<usize>| {
                let header = &headers[chunk.id.as_usize()];
                // SAFETY: the row is live.
                let first = unsafe { header.entities_address().add(rows.start) };
                if run.goes_on_at(first, header.archetype) {
                    let stamped = written.iter().filter_map(|table| table.column(chunk.id));
                    stamped.for_each(|column| column.set_stamp(columns.now));
                    run.len += rows.len();
                    return;
                }
                // SAFETY: it grew only where it went on.
                unsafe { run.show(&addresses, &mut visit) };
                addresses.clear();
                addresses.extend(columns.addresses(chunk, rows.start));
                let has_a_column = addresses.iter().any(|address| !address.is_null());
                let open_to = has_a_column.then_some(header.archetype);
                run = GrowingRun { first, len: rows.len(), open_to };
            }
        };
        for chunk in matches.iter() {
            match chunk.some_rows {
                None => add(&chunk, 0..chunk.count()),
                Some(rows) => stretches(rows).for_each(|rows| add(&chunk, rows)),
            }
        }
        // SAFETY: as above.
        unsafe { run.show(&addresses, &mut visit) };
        Ok(())
    }
}

/// The entities of a run that later chunks may add to.
#[derive(Clone, Copy)]
struct GrowingRun {
    first: NonNull<Entity>,
    len: usize,
    /// Its archetype, if that is known to have a column.
    open_to: Option<ArchetypeId>,
}

impl GrowingRun {
    /// A slab begins with its entities, so where a column follows them, entities that go on are of
    /// the same slab and not of a neighbour. Its windows have no gaps, so each column goes on too.
    #[inline(always)]
    fn goes_on_at(self, entity: NonNull<Entity>, archetype: ArchetypeId) -> bool {
        self.open_to == Some(archetype)
            && entity.as_ptr() == self.first.as_ptr().wrapping_add(self.len)
    }

    /// # Safety
    /// Its rows are live, and of one slab.
    #[inline]
    unsafe fn show(self, columns: &[*mut u8], visit: &mut impl FnMut(Run<'_>)) {
        if self.len > 0 {
            // SAFETY: the caller's promise.
            let entities = unsafe { std::slice::from_raw_parts(self.first.as_ptr(), self.len) };
            visit(Run { entities, columns });
        }
    }
}

/// The stretches of consecutive rows in a mask.
#[inline(always)]
fn stretches(rows: ChunkMask) -> impl Iterator<Item = Range<usize>> {
    let mut left = rows.to_bits();
    std::iter::from_fn(move || {
        let start = std::num::NonZero::new(left)?.trailing_zeros();
        let end = start + (left >> start).trailing_ones();
        left &= u128::MAX.unbounded_shl(end);
        Some(start as usize..end as usize)
    })
}

/// Inside a chunk job: that chunk's [`RawColumns`].
pub struct Runs<'job> {
    columns: &'job RawColumns,
    chunk: ArchetypeChunk<'job>,
}

impl Runs<'_> {
    /// Calls `visit` for each run of `rows`, which are usually the chunk's
    /// [`matching_rows`](ArchetypeChunk::matching_rows).
    #[inline]
    pub fn for_each(&mut self, rows: ChunkMask, mut visit: impl FnMut(Run<'_>)) {
        for rows in stretches(ChunkMask(rows.0 & ChunkMask::first(self.chunk.count()).0)) {
            let columns = Addresses::from_iter(self.columns.addresses(&self.chunk, rows.start));
            visit(Run { entities: &self.chunk.entities()[rows], columns: &columns });
        }
    }
}

// SAFETY: the view stamps, and gives the addresses of, only what `bind` has claimed.
unsafe impl Ticket for RawColumns {
    type View<'job> = Runs<'job>;

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Runs<'job> {
        Runs { columns: self, chunk: self.chunks.get(batch.index()) }
    }
}

// SAFETY: each batch has its own chunk.
unsafe impl ParallelTicket for RawColumns {}

// SAFETY: every column is claimed, and a chunk job's batches are the places in that list of chunks.
unsafe impl Bind<ChunkHost<'_>> for RawColumns {
    unsafe fn bind(&mut self, host: &mut ChunkHost<'_>, claims: &mut Claims) -> Result<()> {
        let types = self.register(host.manager)?;
        types.iter().for_each(|&(index, access)| host.claim(index, access, claims));
        let world = &*host.manager;
        // SAFETY: the manager makes no structural change until the job has finished.
        unsafe {
            self.aim(world, &types);
            self.chunks = world.queries.chunks(host.scope.0.index, &world.store).outlive();
        }
        Ok(())
    }
}
