//! An archetype: a set of types, and the chunks whose entities have exactly those.

use super::room::ChunksWithRoom;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{
    ArchetypeId, ChunkId, Descriptor, Edge, MAX_CAPACITY, MAX_ROW_BYTES, Shape, TypeIndex,
    TypeRegistry,
};

/// The room for columns in one of Unity's chunks (CHK-1).
const NOMINAL_CHUNK_BYTES: usize = 16_320;

#[derive(Default)]
pub(crate) struct Archetype {
    /// In the registry's order.
    types: Box<[TypeIndex]>,
    pub(crate) capacity: usize,
    /// In the order of iteration. `None` until it is used.
    pub(crate) position: Option<u32>,
    /// In the order of iteration (CHK-11).
    pub(crate) chunks: Vec<ChunkId>,
    /// The store's [`chunks_version`](super::Store::chunks_version) when `chunks` last changed.
    pub(crate) chunks_version: u64,
    pub(super) with_room: ChunksWithRoom,
    /// Of its types' names. It stands for the archetype in the state hash.
    pub(crate) name_hash: u64,
    /// How many entities have entered or left it (CHK-14), whether one by one or together.
    pub(crate) order_changes: u64,
    /// Those whose fields include an entity or an archetype.
    pub(super) types_with_ids: Box<[TypeIndex]>,
    /// Whether a value in its rows can name an entity.
    pub(crate) has_references: bool,
    /// Whether destroying an entity does no more than take its row away.
    pub(super) ends_simply: bool,
    /// Whether it has a buffer or a managed type.
    pub(super) owns_memory: bool,
    pub(super) has_shared: bool,
    /// Whether it has a shared or chunk component.
    pub(super) has_chunk_values: bool,
    /// Whether `watched` has any.
    pub(super) is_watched: bool,
    /// Those of its types whose changes are logged, in the order of their names.
    pub(super) watched: Box<[TypeIndex]>,
    pub(super) has_cleanup: bool,
    pub(super) has_linked_group: bool,
    pub(super) is_residue: bool,
    pub(super) first_managed: Option<TypeIndex>,
    pub(super) first_without_zero: Option<TypeIndex>,
    /// To the archetypes that differ from this one by having, or by lacking, a type.
    pub(super) edges: Map<TypeIndex, Edge>,
    /// The edge that was followed last. Changes come in series, so this spares most of them a hash.
    pub(super) last_edge: Option<Edge>,
    /// An empty chunk that is in none of its lists, and is kept for the next entity.
    pub(super) spare_chunk: Option<ChunkId>,
    /// Whether the store lists it among those that may have a spare chunk.
    pub(super) may_have_spare: bool,
    /// That of its entities' clones, for each [`PrefabTag`](super::PrefabTag), once it is known.
    pub(super) of_clones: [Option<ArchetypeId>; 2],
    /// That of its entities' residues, once it is known.
    pub(super) of_residues: Option<ArchetypeId>,
}

impl Archetype {
    /// `types` are sorted.
    pub(super) fn new(types: &[TypeIndex], registry: &TypeRegistry) -> Result<Self> {
        let descriptors = || types.iter().map(|&index| &registry[index]);
        let those = |is_chosen: fn(&Descriptor) -> bool| {
            types.iter().copied().filter(move |&index| is_chosen(&registry[index]))
        };
        let names = Vec::from_iter(descriptors().flat_map(|own| own.name_hash.to_le_bytes()));
        let has_linked_group = types.contains(&TypeIndex::LINKED_ENTITY_GROUP);
        let has_cleanup = descriptors().any(|own| own.cleanup);
        let is_residue = types.contains(&TypeIndex::CLEANUP_ENTITY);
        Ok(Self {
            types: types.into(),
            capacity: capacity(types, registry)?,
            name_hash: xxhash_rust::xxh3::xxh3_64(&names),
            types_with_ids: those(|own| own.packing.has_ids()).collect(),
            has_references: descriptors()
                .any(|own| own.row_size() > 0 && own.packing.has_entities()),
            ends_simply: !(has_linked_group || has_cleanup || is_residue),
            owns_memory: descriptors().any(|own| own.shape.owns_memory()),
            has_shared: descriptors().any(|own| own.shape == Shape::Shared),
            has_chunk_values: descriptors().any(|own| own.shape.is_outside_chunk()),
            has_cleanup,
            has_linked_group,
            is_residue,
            first_managed: those(|own| own.shape == Shape::Managed).next(),
            first_without_zero: those(|own| !own.has_zero_value()).next(),
            ..Self::default()
        })
    }

    /// Finds out which of its types the log watches. It never stops watching one.
    pub(super) fn find_watched(
        &mut self,
        is_watched: impl Fn(TypeIndex) -> bool,
        registry: &TypeRegistry,
    ) {
        let mut watched = Vec::new();
        for index in self.types().filter(|&index| is_watched(index)) {
            let name = &registry[index].name;
            watched.insert(watched.partition_point(|&own| registry[own].name < *name), index);
        }
        self.is_watched = !watched.is_empty();
        self.ends_simply &= !self.is_watched;
        self.watched = watched.into();
    }

    /// Its one empty chunk comes or goes, at this version of the store's chunks.
    #[inline(always)]
    pub(super) fn list_only(&mut self, chunk: Option<ChunkId>, chunks_version: u64) {
        self.chunks_version = chunks_version;
        self.chunks.clear();
        self.with_room.clear_unshared();
        if let Some(chunk) = chunk {
            self.chunks.push(chunk);
            self.with_room.append_unshared(chunk);
        }
    }

    /// So many entities entered or left one of its chunks, or came or went with it (CHK-14).
    #[inline(always)]
    pub(super) fn count_order_changes(&mut self, entities: usize) {
        self.order_changes = self.order_changes.wrapping_add(entities as u64);
    }

    /// Whether only the residue's tag is left, so that an entity of it ceases to exist (CLN-3).
    #[inline]
    pub(crate) fn is_spent(&self) -> bool {
        self.is_residue && self.types.len() == 1
    }

    /// Of one entity in a chunk, with its id.
    pub(crate) fn row_bytes(&self, registry: &TypeRegistry) -> usize {
        size_of::<Entity>() + self.types().map(|index| registry[index].row_size()).sum::<usize>()
    }

    #[inline]
    pub(crate) fn types(&self) -> impl ExactSizeIterator<Item = TypeIndex> {
        self.types.iter().copied()
    }

    #[inline]
    pub(crate) fn has(&self, index: TypeIndex) -> bool {
        self.types().any(|member| member == index)
    }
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
    let most = descriptors().map(|own| own.max_chunk_capacity).fold(MAX_CAPACITY, usize::min);
    // A managed value counts as 4 bytes whatever its size, so its real size has a limit too.
    let row_bytes = descriptors().map(|own| own.row_size()).fold(0, usize::saturating_add);
    let capacity = (1..=most).rfind(fits).filter(|_| row_bytes <= MAX_ROW_BYTES);
    capacity.ok_or_else(|| Error::ArchetypeTooLarge { components: registry.list(types) })
}
