//! A delta as bytes. `docs/save-format.md` describes them.

use xxhash_rust::xxh3::xxh3_64;

use super::acknowledgement::Acknowledgement;
use super::events::SentEvents;
use super::generation::Generation;
use crate::addons::encoding::{Kind, require};
use crate::id::Entity;
use crate::raw::Descriptor;
use crate::schema::value::{Malformed, Reader, Write};

const FORMAT: u8 = 2;

/// A buffer is sent in blocks of so many elements, and only those that have changed.
pub(super) const BLOCK_LEN: usize = 16;

pub(super) struct Delta {
    /// It has what changed after this tick. For 0, it has everything.
    pub(super) base: u64,
    /// What a client acknowledges once it has applied this.
    pub(super) reached: Acknowledgement,
    /// The names of the types of each archetype that its values name.
    pub(super) archetypes: Vec<Vec<String>>,
    /// By index.
    pub(super) entities: Vec<EntityDelta>,
    /// `None` if the server replicates no type of event.
    pub(super) events: Option<SentEvents>,
}

pub(super) struct EntityDelta {
    /// Its version is 0 if no replicated entity has this index now.
    pub(super) entity: Entity,
    /// Whether it has no replicated component but those that are listed.
    pub(super) is_whole: bool,
    /// Each with its place among the replicated types. `None` for one that was removed.
    pub(super) components: Vec<(usize, Option<ComponentDelta>)>,
}

pub(super) struct ComponentDelta {
    pub(super) enabled: bool,
    /// The packed value, a managed component's `Value`, or a buffer's blocks, one after another.
    pub(super) bytes: Vec<u8>,
    /// For a buffer, its length and the numbers of those blocks.
    pub(super) buffer: Option<(usize, Vec<usize>)>,
}

/// The bytes of each component that is sent, with its place among the replicated types.
pub(super) fn values_of(deltas: &mut [EntityDelta]) -> impl Iterator<Item = (usize, &mut Vec<u8>)> {
    let components = deltas.iter_mut().flat_map(|entity| &mut entity.components);
    components.filter_map(|(place, component)| Some((*place, &mut component.as_mut()?.bytes)))
}

/// How many elements a block of a buffer of `len` has.
fn block_len(block: usize, len: usize) -> usize {
    BLOCK_LEN.min(len - block * BLOCK_LEN)
}

impl Delta {
    /// `types` are the replicated ones, and `fingerprint` is theirs.
    pub(super) fn write(&self, types: &[&Descriptor], fingerprint: u32) -> Vec<u8> {
        let mut out = vec![FORMAT];
        let Acknowledgement { generation, tick, digest } = self.reached;
        for number in [generation.number, generation.takeovers.into(), tick, self.base] {
            out.number(number);
        }
        out.extend(digest.to_le_bytes());
        // Any other delta builds on a full state, whose types were compared.
        if self.base == 0 {
            out.extend(fingerprint.to_le_bytes());
        }
        out.count(self.archetypes.len());
        for names in &self.archetypes {
            out.count(names.len());
            names.iter().for_each(|name| out.bytes(name.as_bytes()));
        }
        out.count(self.entities.len());
        let mut next_index = 0;
        for EntityDelta { entity, is_whole, components } in &self.entities {
            out.number((entity.index - next_index).into());
            out.number(u64::from(entity.version) << 1 | u64::from(*is_whole));
            out.count(components.len());
            for (place, component) in components {
                let state = component.as_ref().map_or(0, |own| 1 + usize::from(own.enabled));
                out.count(place << 2 | state);
                component.iter().for_each(|component| component.write(types[*place], &mut out));
            }
            next_index = entity.index + 1;
        }
        self.events.iter().for_each(|events| events.write(tick, &mut out));
        out.extend((xxh3_64(&out) as u32).to_le_bytes());
        out
    }

    pub(super) fn read(
        bytes: &[u8],
        types: &[&Descriptor],
        fingerprint: u32,
    ) -> Result<Self, Malformed> {
        let (checked, checksum) = bytes.split_last_chunk().ok_or(Malformed("it is cut short"))?;
        let reader = &mut Reader::new(checked);
        require(reader.byte()? == FORMAT, "it has a format that this version cannot read")?;
        let is_whole = u32::from_le_bytes(*checksum) == xxh3_64(checked) as u32;
        require(is_whole, "it is cut short or damaged")?;
        let generation = Generation { number: reader.number()?, takeovers: reader.number()? };
        let (tick, base) = (reader.number()?, reader.number()?);
        let reached =
            Acknowledgement { generation, tick, digest: u32::from_le_bytes(reader.array()?) };
        let has_same_types = base != 0 || u32::from_le_bytes(reader.array()?) == fingerprint;
        require(has_same_types, "the server replicates other types, or their fields differ")?;
        let archetypes = reader.list(|reader| reader.list(Reader::text))?;
        let mut next_index = 0;
        let entities = reader.list(|reader| {
            let index = next_index + reader.index(Entity::INDEX_LIMIT as usize - next_index)?;
            next_index = index + 1;
            EntityDelta::read(reader, index as u32, types)
        })?;
        let events =
            (reader.remaining() > 0).then(|| SentEvents::read(reader, tick)).transpose()?;
        reader.finish().map(|()| Self { base, reached, archetypes, entities, events })
    }
}

impl EntityDelta {
    fn read(reader: &mut Reader, index: u32, types: &[&Descriptor]) -> Result<Self, Malformed> {
        let (version_and_flag, mut next_place): (u64, _) = (reader.number()?, 0);
        let version = u32::try_from(version_and_flag >> 1)
            .map_err(|_| Malformed("a version is too large"))?;
        let components = reader.list(|reader| -> Result<_, Malformed> {
            let place_and_state = reader.index(types.len() << 2)?;
            let place = place_and_state >> 2;
            require(place >= next_place, "its components are out of order")?;
            next_place = place + 1;
            match place_and_state & 3 {
                0 => Ok((place, None)),
                state => Ok((place, Some(ComponentDelta::read(reader, types[place], state > 1)?))),
            }
        })?;
        let is_whole = version_and_flag & 1 == 1;
        Ok(Self { entity: Entity { index, version }, is_whole, components })
    }
}

impl ComponentDelta {
    /// The whole buffer, given the packed elements that it had. Each is `size` bytes.
    pub(super) fn patched(&self, mut packed: Vec<u8>, size: usize) -> Vec<u8> {
        let (Some((len, blocks)), mut sent) = (&self.buffer, &*self.bytes) else { return packed };
        // A buffer grows only by what was sent, so a false length allocates nothing.
        packed.resize(len.saturating_mul(size).min(packed.len() + sent.len()), 0);
        for &block in blocks {
            let elements =
                sent.split_off(..block_len(block, *len) * size).expect("reading has counted them");
            let rest =
                packed.get_mut((block * BLOCK_LEN).saturating_mul(size)..).unwrap_or_default();
            if let Some(place) = rest.get_mut(..elements.len()) {
                place.copy_from_slice(elements);
            }
        }
        packed
    }

    fn write(&self, descriptor: &Descriptor, out: &mut Vec<u8>) {
        if let Some((len, blocks)) = &self.buffer {
            out.count(*len);
            out.count(blocks.len());
            blocks.iter().for_each(|&block| out.count(block));
        }
        if descriptor.key.is_managed {
            out.count(self.bytes.len());
        }
        out.extend_from_slice(&self.bytes);
    }

    fn read(
        reader: &mut Reader,
        descriptor: &Descriptor,
        enabled: bool,
    ) -> Result<Self, Malformed> {
        let size = descriptor.packing.size;
        let (bytes, buffer) = match Kind::of(descriptor) {
            Kind::Managed | Kind::ManagedShared => (reader.bytes()?, None),
            Kind::Buffer => {
                let len = reader.number::<u32>()? as usize;
                let blocks = reader.list(|reader| reader.index(len.div_ceil(BLOCK_LEN)))?;
                let lens = blocks.iter().map(|&block| block_len(block, len));
                let elements = lens.fold(0, usize::saturating_add);
                (reader.take(elements.saturating_mul(size))?, Some((len, blocks)))
            }
            _ => (reader.take(size)?, None),
        };
        Ok(Self { enabled, bytes: bytes.to_vec(), buffer })
    }
}
