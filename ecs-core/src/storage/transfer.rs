//! Moving whole chunks from one store to another (WLD-3 to WLD-5).

use super::chunk::ChunkId;
use super::chunk_lists::Destination;
use super::entities::Location;
use super::remap::{NamedArchetypes, Places, Remap};
use super::store::Store;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::Shape;
use crate::remapping::ContainerCopies;

impl Store {
    /// Gives each entity's old id with its new one. `chunks` are live, and all differ.
    pub(crate) fn move_chunks_from(
        &mut self,
        source: &mut Store,
        chunks: &[ChunkId],
    ) -> Result<Vec<(Entity, Entity)>> {
        let entities_of = |id: &ChunkId| source.chunks[id.as_usize()].entities();
        let old_ids: Vec<_> = chunks.iter().flat_map(entities_of).copied().collect();
        self.check_room_for_ids(old_ids.len())?;

        // The chunks' own archetypes come first, so that they keep their order.
        let mut needed: Vec<_> =
            chunks.iter().map(|id| source.chunks[id.as_usize()].archetype).collect();
        needed.dedup();
        for &chunk in chunks {
            // This also refuses a container that cannot be read.
            source.each_managed(&[chunk], |store, descriptor, value| {
                let named = &mut NamedArchetypes { store, found: &mut needed };
                descriptor.map_managed_ids(value, named, &mut ContainerCopies::default())
            })?;
            for location in source.whole(chunk).locations() {
                // SAFETY: the row is live and has these types, and `source` is borrowed mutably.
                unsafe {
                    source.find_named_archetypes(
                        source.archetype_of_chunk(chunk).types(),
                        location,
                        &mut needed,
                    )
                };
            }
        }
        let archetypes = &self.import_archetypes(source, &needed)?;

        let (places, new_ids) = (Places::of(&old_ids), self.entities.preview(old_ids.len()));
        let entity = |named| places.find(named).map_or(Entity::NULL, |place| new_ids[place]);
        let remap = Remap { entity, archetypes };
        let destinations: Vec<_> = chunks
            .iter()
            .map(|&chunk| self.destination_for(source, chunk, &remap))
            .collect::<Result<_>>()?;
        let (mut adopted, mut copies) = (Vec::new(), ContainerCopies::default());
        for (&chunk, destination) in chunks.iter().zip(&destinations) {
            // SAFETY: the chunk is live, the destination was made for it, and there is room.
            adopted.push(unsafe { self.adopt(source, chunk, destination, &remap) });
        }
        self.each_managed(&adopted, |_, descriptor, value| {
            descriptor.map_managed_ids(value, &mut &remap, &mut copies)
        })?;
        Ok(old_ids.iter().copied().zip(new_ids.iter().copied()).collect())
    }

    fn destination_for(
        &mut self,
        source: &Store,
        chunk: ChunkId,
        remap: &Remap<impl Fn(Entity) -> Entity>,
    ) -> Result<Destination> {
        let theirs = source.archetype_of_chunk(chunk);
        let types = self.import_types(source, theirs.types())?;
        let shared = (theirs.members.iter().zip(&types))
            .filter(|(member, _)| member.shape == Shape::Shared)
            // SAFETY: the address is of the source's value of this same Rust type.
            .map(|(member, &own)| unsafe {
                self.import_shared(own, source.column(member.index, chunk).address, remap)
            })
            .collect();
        Ok(Destination { archetype: self.archetype_of(types)?, shared })
    }

    /// # Safety
    /// The chunk is live, the destination has its Rust types, and there are ids enough.
    unsafe fn adopt(
        &mut self,
        source: &mut Store,
        theirs: ChunkId,
        destination: &Destination,
        remap: &Remap<impl Fn(Entity) -> Entity>,
    ) -> ChunkId {
        let (from, chunk) = (source.whole(theirs), self.create_chunk(destination));
        // SAFETY: equal types give equal row sizes and capacities. Members are in one order, since
        // `import_types` compared the names' hashes and a registry allows no tie. The values are
        // moved: the source forgets them without releasing them.
        unsafe {
            let to = self.create_unwritten(chunk, from.len);
            for (own, member) in self
                .archetype_of_chunk(chunk)
                .members
                .iter()
                .zip(&source.archetype_of_chunk(theirs).members)
            {
                let (descriptor, target) = (&self.types[own.index], self.first_row(own, to));
                let size = if own.shape == Shape::PerChunk {
                    descriptor.value.size()
                } else {
                    own.row_size * to.len
                };
                source.first_row(member, from).copy_to_nonoverlapping(target, size);
                if own.shape == Shape::PerChunk {
                    remap.apply(descriptor, target);
                }
                source
                    .table(member.index)
                    .mask(theirs)
                    .inspect(|mask| self.set_bits(own.index, to, mask.get().0));
            }
            source.forget_run(from);
            (0..to.len).for_each(|row| self.remap_row(Location::new(chunk, row), remap));
        }
        chunk
    }
}
