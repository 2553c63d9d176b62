//! An archetype: a set of types, and the chunks whose entities have exactly those.

use std::alloc::Layout;

use super::chunk::{Chunk, ChunkId};
use super::room::ChunksWithRoom;
use super::slab_pools::PoolId;
use super::stamp::Stamp;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{Shape, TypeIndex, TypeRegistry};

/// The room for columns in one of Unity's chunks (CHK-1).
const NOMINAL_CHUNK_BYTES: usize = 16_320;
const MAX_CAPACITY: usize = 128;
/// A managed value counts as 4 bytes whatever its size, so this bounds the memory of a chunk.
const MAX_ROW_BYTES: usize = 1 << 20;

/// An archetype's number, which it keeps for good. Nothing observable is ordered by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ArchetypeId(pub(crate) u32);

impl ArchetypeId {
    #[inline]
    pub(crate) fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// What moving rows needs to know of one of an archetype's types.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) index: TypeIndex,
    pub(crate) shape: Shape,
    pub(crate) enableable: bool,
    pub(crate) row_size: usize,
}

/// Aligned so that its size is a power of two, and finding one takes no multiplication.
#[repr(align(256))]
pub(crate) struct Archetype {
    /// In the registry's order.
    pub(crate) members: Box<[Member]>,
    pub(crate) capacity: usize,
    /// In the order of iteration. One with a chunk always has a place.
    pub(crate) place: Option<u32>,
    /// In the order of iteration (CHK-11).
    pub(crate) chunks: Vec<ChunkId>,
    /// The store's chunk turnover when `chunks` last changed.
    pub(crate) last_turnover: u64,
    pub(super) with_room: ChunksWithRoom,
    /// Of its types' names. It stands for the archetype in the state hash.
    pub(crate) name_hash: u64,
    /// How many entities have entered or left it (CHK-14), whether one by one or together.
    pub(crate) order_changes: u64,
    pub(super) shared_types: Box<[TypeIndex]>,
    pub(super) enableable_types: Box<[TypeIndex]>,
    /// Whether a value in its rows can name an entity.
    pub(super) has_references: bool,
    /// Whether it has a buffer or a managed type, whose rows must be released.
    pub(super) owns_memory: bool,
    /// Whether destroying an entity does no more than take its row away.
    pub(super) ends_simply: bool,
    pub(super) has_cleanup: bool,
    pub(super) has_linked_group: bool,
    pub(super) is_residue: bool,
    pub(super) first_managed: Option<TypeIndex>,
    /// Equal for archetypes whose rows are laid out alike.
    pub(super) slab_pool: PoolId,
    /// The archetype that differs from this one by having, or by lacking, a type.
    pub(super) neighbours: Map<TypeIndex, ArchetypeId>,
    /// That of its entities' clones, for each [`PrefabTag`](super::PrefabTag), once it is known.
    pub(super) of_clones: [Option<ArchetypeId>; 2],
    /// That of its entities' residues, once it is known.
    pub(super) of_residues: Option<ArchetypeId>,
}

impl Archetype {
    /// `types` are sorted. `find_pool` is given the columns that need memory, and the capacity.
    pub(super) fn new(
        types: &[TypeIndex],
        registry: &TypeRegistry,
        find_pool: impl FnOnce(&[Member], usize) -> PoolId,
    ) -> Result<Self> {
        let capacity = capacity(types, registry)?;
        let member = |&index: &TypeIndex| {
            let descriptor = &registry[index];
            let (shape, enableable) = (descriptor.shape, descriptor.enableable);
            Member { index, shape, enableable, row_size: descriptor.row_size() }
        };
        let members: Box<[_]> = types.iter().map(member).collect();
        // A managed value of no size still has a destructor, so re-labelling must not drop it.
        let is_in_rows = |member: &Member| member.row_size > 0 || member.shape == Shape::Managed;
        let sized: Vec<_> = members.iter().copied().filter(is_in_rows).collect();
        let names: Vec<_> =
            types.iter().flat_map(|&index| registry[index].name_hash.to_le_bytes()).collect();
        let of_shape =
            |shape| types.iter().copied().filter(move |&index| registry[index].shape == shape);
        let owns_memory = (members.iter())
            .any(|member| matches!(member.shape, Shape::Buffer { .. } | Shape::Managed));
        let has_cleanup = types.iter().any(|&index| registry[index].cleanup);
        let is_residue = types.contains(&TypeIndex::CLEANUP_ENTITY);
        Ok(Self {
            place: None,
            order_changes: 0,
            shared_types: of_shape(Shape::Shared).collect(),
            enableable_types: (types.iter().copied())
                .filter(|&index| registry[index].enableable)
                .collect(),
            has_references: (sized.iter()).any(|member| registry[member.index].has_references()),
            owns_memory,
            ends_simply: !(owns_memory || has_cleanup || is_residue),
            has_cleanup,
            has_linked_group: types.contains(&TypeIndex::LINKED_ENTITY_GROUP),
            is_residue,
            first_managed: of_shape(Shape::Managed).next(),
            members,
            capacity,
            chunks: Vec::new(),
            last_turnover: 0,
            with_room: ChunksWithRoom::default(),
            name_hash: xxhash_rust::xxh3::xxh3_64(&names),
            slab_pool: find_pool(&sized, capacity),
            neighbours: Map::default(),
            of_clones: [None; 2],
            of_residues: None,
        })
    }

    /// So many entities entered or left one of its chunks, or came or went with it (CHK-13, CHK-14).
    #[inline(always)]
    pub(super) fn note_order_change(&mut self, chunk: &mut Chunk, entities: usize, now: Stamp) {
        chunk.order = now;
        self.order_changes = self.order_changes.wrapping_add(entities as u64);
    }

    /// Whether only the residue's tag is left, so that an entity of it ceases to exist (CLN-3).
    #[inline]
    pub(crate) fn is_spent(&self) -> bool {
        self.is_residue && self.members.len() == 1
    }

    /// Of one entity in a chunk, with its id.
    pub(crate) fn row_bytes(&self) -> usize {
        size_of::<Entity>() + self.members.iter().map(|member| member.row_size).sum::<usize>()
    }

    /// The memory that a chunk with so many rows takes. A column of managed values may be far larger
    /// than a page, and its spare rows are never touched.
    pub(crate) fn resident_bytes(&self, rows: usize) -> usize {
        let managed = self.members.iter().filter(|member| member.shape == Shape::Managed);
        let managed: usize = managed.map(|member| member.row_size).sum();
        (self.row_bytes() - managed) * self.capacity + managed * rows
    }

    #[inline]
    pub(crate) fn types(&self) -> impl Iterator<Item = TypeIndex> {
        self.members.iter().map(|member| member.index)
    }

    #[inline]
    pub(crate) fn has(&self, index: TypeIndex) -> bool {
        self.types().any(|member| member == index)
    }
}

/// The columns of one window: the entities, and then each of `sized`.
pub(super) fn window_columns(
    sized: &[Member],
    capacity: usize,
    registry: &TypeRegistry,
) -> Box<[Layout]> {
    let rows = sized
        .iter()
        .filter(|member| member.row_size > 0)
        .map(|member| (member.row_size, registry[member.index].value.align()));
    std::iter::once((size_of::<Entity>(), align_of::<Entity>()))
        .chain(rows)
        .map(|(size, align)| {
            Layout::from_size_align(size * capacity, align).expect("it fits a chunk")
        })
        .collect()
}

/// The most entities whose columns would fit in one of Unity's chunks (CHK-3, CHK-4).
pub(super) fn capacity(types: &[TypeIndex], registry: &TypeRegistry) -> Result<usize> {
    let descriptors = || types.iter().map(|&index| &registry[index]);
    let fits = |count: &usize| {
        let row_sizes = descriptors().map(|descriptor| descriptor.nominal_row_size());
        let column_size =
            |row_size: usize| (row_size.min(NOMINAL_CHUNK_BYTES) * count).next_multiple_of(64);
        row_sizes.chain([size_of::<Entity>()]).map(column_size).sum::<usize>()
            <= NOMINAL_CHUNK_BYTES
    };
    let most = descriptors()
        .map(|descriptor| descriptor.max_chunk_capacity)
        .fold(MAX_CAPACITY, usize::min);
    let row_bytes =
        descriptors().map(|descriptor| descriptor.row_size()).fold(0, usize::saturating_add);
    (1..=most)
        .rev()
        .find(fits)
        .filter(|_| row_bytes <= MAX_ROW_BYTES)
        .ok_or_else(|| Error::ArchetypeTooLarge { components: registry.list(types) })
}
