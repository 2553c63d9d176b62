//! Entities in rows, rows in chunks, and chunks on slabs.
//!
//! A [`RawStore`] does what it is told, and panics rather than break an invariant. It may have done
//! part of the work by then. Which chunk an entity goes to, and in which order, is for `storage` to say.
//!
//! - **S1.** Living entities and live rows pair off: an entity's record names a chunk and a row below
//!   that chunk's length, and that row holds the entity.
//! - **S2.** A type's table has a column for a chunk exactly when the chunk is in use and its
//!   archetype has the type. The column's address is aligned, and leads to as many rows as the
//!   chunk's capacity, or to a [`ChunkValue`](super::ChunkValue).
//! - **S3.** Every live row holds a valid value in each column. A buffer's heap memory, like a
//!   managed value, belongs to one live row. Rows past a chunk's length own nothing, so new rows are
//!   written there first, and a panic meanwhile can only leak.
//! - **S4.** Records, chunks, tables and slabs change only in a *structural change*. Meeting a new
//!   type or archetype is none, so it may happen while jobs run.
//! - **S5.** A user's code runs only while S1 to S3 hold. So managed values are cloned before a
//!   change, and dropped after it (H7, H8).
//! - **S6.** A chunk whose entities or archetype change gets the present dirty epoch, and so does a
//!   page of records whose dead slots change. Epochs never go back.
//! - **S7.** A job that was given a view of the store is *in flight* until it is completed. Meanwhile
//!   every structural change panics, and dropping the store waits or leaks.
//! - **S8.** A job uses a type's values only under a claim on that type's safety record. Reading them
//!   here panics while such a job may write them, and writing them while any job is in flight.
//!
//! Resources have invariants of their own, R1 to R3, in `resources.rs`.

mod bundles;
mod check;
mod chunk;
mod chunks;
mod create;
mod edge;
mod entities;
mod epochs;
mod in_flight;
mod layout;
mod mask;
#[cfg(all(test, feature = "snapshot"))]
mod misuse;
mod open;
mod prefetch;
mod resources;
mod row_writer;
mod rows;
mod stamp;
mod table;
mod terms;
mod values;
mod view;

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};

use ashlar_jobs::Access;

use self::bundles::BundlePlan;
pub(crate) use self::bundles::PlanId;
pub(crate) use self::check::require;
pub(crate) use self::chunk::{Chunk, ChunkId, Created, Location, Occupancy, RowRange};
pub(crate) use self::edge::{Edge, Gained, SeveralTypes};
use self::entities::Entities;
pub(crate) use self::entities::FreeIds;
pub(super) use self::entities::{
    DeadSlot, Record, SlotCounts, locate, prefetch_record, recorded_location,
};
pub(crate) use self::epochs::Epoch;
use self::in_flight::JobsInFlight;
use self::layout::ArchetypeLayout;
pub(crate) use self::layout::{ArchetypeId, MAX_CAPACITY, MAX_ROW_BYTES, Member};
pub(crate) use self::mask::MaskCell;
pub use self::mask::{ChunkMask, Rows};
pub(crate) use self::open::ManagedValues;
pub(super) use self::prefetch::FEWEST_TO_PREFETCH;
pub(super) use self::resources::ResourceCell;
use self::resources::ResourceCells;
pub(crate) use self::row_writer::{RowPlan, RowWriter};
pub(crate) use self::rows::Moved;
pub use self::stamp::{Stamp, Version};
use self::table::Table;
pub use self::table::TableView;
pub(crate) use self::table::{Column, MOST_ENTRIES_PER_CHUNK};
pub(super) use self::terms::{AccessSummary, Loan, refuse_aliasing};
pub(crate) use self::terms::{Part, TermPlan, TermPlanId};
pub use self::terms::{Term, Terms};
pub(super) use self::view::DetachedView;
pub use self::view::StoreView;
use super::memory::{FreeSet, PoolId, SlabPools};
use super::types::{Detached, ManagedInfo, TypeIndex, TypeKey, TypeList, TypeMap, TypeRegistry};
use crate::error::{Error, Result};
use crate::id::{Entity, WorldId};
use crate::map::Map;
use crate::raw::values::ReleasedValues;

pub(crate) struct RawStore {
    id: WorldId,
    pub(super) types: TypeRegistry,
    /// In a cell, since a state hash begins a dirty epoch through a shared borrow.
    now: Cell<Stamp>,
    /// What the dirty epochs in stamps count from.
    epoch_base: Epoch,
    pub(super) entities: Entities,
    /// Indexed by type. A type that no chunk has had may lie past the end.
    pub(super) tables: Vec<Table>,
    /// Indexed by archetype.
    pub(super) layouts: Vec<ArchetypeLayout>,
    pub(super) chunks: Vec<Chunk>,
    pub(super) free_chunks: FreeSet,
    chunks_in_use: usize,
    slabs: SlabPools,
    /// Archetypes that differ only by tags share their slabs.
    slab_pool_by_columns: Map<(Box<[TypeIndex]>, usize), PoolId>,
    bundle_plans: Vec<BundlePlan>,
    bundle_plan_by_type: TypeMap<PlanId>,
    term_plans: Vec<TermPlan>,
    term_plan_by_type: TypeMap<TermPlanId>,
    /// What the queries of the job that is being scheduled have claimed so far.
    pub(super) query_claims: Vec<(TermPlanId, TypeIndex, Access)>,
    /// Room for the loans of the one lender that a store can have at a time.
    pub(super) loans: RefCell<Vec<Loan>>,
    pub(super) in_flight: JobsInFlight,
    /// Managed values that have left their rows, and are dropped once the change is over.
    removed_values: Vec<Detached>,
    /// It is made with the first managed shared value.
    released_values: OnceLock<Arc<ReleasedValues>>,
    pub(super) resources: ResourceCells,
}

impl RawStore {
    pub(crate) fn new() -> Self {
        Self::with_id(WorldId::unique())
    }

    fn with_id(id: WorldId) -> Self {
        Self {
            id,
            types: TypeRegistry::default(),
            now: Cell::new(Stamp { change_version: Version::new(1), dirty_epoch: 1 }),
            epoch_base: Epoch::NEVER,
            entities: Entities::new(Epoch::FIRST),
            tables: Vec::new(),
            layouts: Vec::new(),
            chunks: Vec::new(),
            free_chunks: FreeSet::default(),
            chunks_in_use: 0,
            slabs: SlabPools::default(),
            slab_pool_by_columns: Map::default(),
            bundle_plans: Vec::new(),
            bundle_plan_by_type: TypeMap::default(),
            term_plans: Vec::new(),
            term_plan_by_type: TypeMap::default(),
            query_claims: Vec::new(),
            loans: RefCell::default(),
            in_flight: JobsInFlight::default(),
            removed_values: Vec::new(),
            resources: ResourceCells::default(),
            released_values: OnceLock::new(),
        }
    }

    #[inline]
    pub(crate) fn id(&self) -> WorldId {
        self.id
    }

    /// What a write is stamped with.
    #[inline]
    pub(crate) fn now(&self) -> Stamp {
        self.now.get()
    }

    #[inline]
    pub(crate) fn set_version(&mut self, version: Version) {
        self.now.get_mut().change_version = version;
    }

    #[inline]
    pub(crate) fn types(&self) -> &TypeRegistry {
        &self.types
    }

    #[inline(always)]
    pub(crate) fn register(&mut self, key: &TypeKey) -> Result<TypeIndex> {
        self.types.register(key)
    }

    pub(crate) fn register_all(&mut self, keys: &[&TypeKey]) -> Result<TypeList> {
        keys.iter().map(|key| self.register(key)).collect()
    }

    /// For a generic managed type, whose derive could not see that it is state.
    pub(crate) fn set_managed_info(&mut self, index: TypeIndex, info: ManagedInfo) {
        self.types.set_managed_info(index, info);
    }

    #[inline(always)]
    pub(crate) fn in_flight(&self) -> &JobsInFlight {
        &self.in_flight
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> StoreView<'_> {
        let (records, now) = (self.entities.records(), self.now());
        StoreView { records, tables: &self.tables, chunks: &self.chunks, now }
    }

    /// The version of each entity slot, which is odd while the slot is occupied (ENT-2).
    #[inline]
    pub(crate) fn slot_versions(&self) -> impl ExactSizeIterator<Item = u32> {
        self.entities.records().iter().map(|record| record.version)
    }

    pub(crate) fn entity_count(&self) -> usize {
        self.entities.counts().alive
    }

    /// Where `entity` is, if it is alive.
    #[inline]
    pub(crate) fn location_of(&self, entity: Entity) -> Option<Location> {
        locate(self.entities.records(), entity)
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location> {
        self.location_of(entity).ok_or_else(|| Error::not_alive(entity))
    }

    #[inline]
    pub(crate) fn table(&self, index: TypeIndex) -> TableView<'_> {
        self.view().table(index)
    }

    /// Whether the chunk has the type.
    #[inline]
    pub(crate) fn has(&self, chunk: ChunkId, index: TypeIndex) -> bool {
        self.table(index).column(chunk).is_some()
    }

    /// By their numbers, with those that are free.
    #[inline]
    pub(crate) fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    #[inline]
    pub(crate) fn chunk(&self, id: ChunkId) -> &Chunk {
        &self.chunks[id.as_usize()]
    }

    /// Keeps a managed value until [`drop_removed_values`](Self::drop_removed_values).
    pub(crate) fn drop_later(&mut self, value: impl Into<Detached>) {
        self.removed_values.push(value.into());
    }

    /// The managed values that have left their rows, and wait to be dropped.
    pub(crate) fn removed_values(&mut self) -> &mut Vec<Detached> {
        &mut self.removed_values
    }

    #[inline(always)]
    pub(crate) fn has_removed_values(&self) -> bool {
        !self.removed_values.is_empty()
    }

    /// Drops the managed values that the last changes removed. If destructors panic, the others
    /// still run, and the first panic goes on to the caller (H7).
    #[inline(always)]
    pub(crate) fn drop_removed_values(&mut self) {
        if self.has_removed_values() || self.released_values.get().is_some() {
            self.drop_waiting_values();
        }
    }

    #[inline(never)]
    fn drop_waiting_values(&mut self) {
        match self.removed_values.len() {
            // One panic needs no catching.
            1 => self.removed_values.clear(),
            _ => drop_each(self.removed_values.drain(..)),
        }
        if let Some(released) = self.released_values.get() {
            drop_each(released.take());
        }
    }
}

/// Drops every value, however many of them panic, and then passes the first panic on.
#[inline(never)]
pub(crate) fn drop_each<T>(values: impl IntoIterator<Item = T>) {
    let mut first_panic = None;
    for value in values {
        let dropped = panic::catch_unwind(AssertUnwindSafe(|| drop(value)));
        first_panic = first_panic.or(dropped.err());
    }
    if let Some(payload) = first_panic {
        panic::resume_unwind(payload);
    }
}
