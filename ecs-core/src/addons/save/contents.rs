//! Where everything lies in a save's bytes. Parsing checks all but the values themselves.

use std::ops::Range;

use super::budget::Budget;
use super::envelope::{CHECKSUM_LEN, HEADER_LEN};
use super::slots::Slots;
use super::world_record::WorldRecord;
use crate::addons::encoding::{Kind, read_layout, read_table, require};
use crate::error::Result;
use crate::raw::{ChunkMask, FieldType, Version};
use crate::schema::state::{State, packing_lists};
use crate::schema::value::{Layout, Malformed, Reader, Value, value_bytes};

pub(super) struct Contents {
    pub(super) change_version: Version,
    pub(super) types: Vec<TypeEntry>,
    pub(super) archetypes: Vec<ArchetypeEntry>,
    pub(super) slots: Slots,
    pub(super) chunks: Vec<ChunkEntry>,
    pub(super) state: WorldRecord,
}

#[derive(PartialEq)]
pub(super) struct TypeEntry {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) enableable: bool,
    pub(super) cleanup: bool,
    /// The columns of a local type are left out.
    pub(super) is_local: bool,
    /// It describes the packed form, as `size` does.
    pub(super) table: FieldType,
    pub(super) size: usize,
    /// The most memory that one of its values takes as a [`Value`].
    value_bytes: u64,
    /// For a managed type that is plain data. The values of any other describe themselves.
    pub(super) layout: Option<Layout>,
}

pub(super) struct ArchetypeEntry {
    /// Indices among the types, in the order of each chunk's columns.
    pub(super) types: Vec<usize>,
    /// False for one that a value names, and that has no place in the order of iteration.
    pub(super) has_place: bool,
    pub(super) capacity: usize,
    /// Of one entity, in the memory of the program that saved it.
    pub(super) row_bytes: u32,
    pub(super) order_changes: u64,
    /// Indices among the chunks.
    pub(super) chunks: Range<usize>,
}

pub(super) struct ChunkEntry {
    pub(super) archetype: usize,
    /// The index of each row's entity.
    pub(super) entities: Vec<u32>,
    /// `None` if it is full.
    pub(super) place_with_room: Option<u32>,
    pub(super) order_version: Version,
    pub(super) columns: Vec<ColumnEntry>,
}

pub(super) struct ColumnEntry {
    pub(super) change_version: Version,
    /// Every row, unless the type is enableable.
    pub(super) enabled: ChunkMask,
    pub(super) data: Range<usize>,
}

/// What one entity has of one type.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cell<'a> {
    /// A packed value, a buffer's packed elements, or a managed component's value.
    pub(super) bytes: &'a [u8],
    /// A buffer's capacity outside its chunk, or 0.
    pub(super) heap_capacity: u32,
}

impl Contents {
    /// The header and the checksum have been checked.
    pub(super) fn parse(bytes: &[u8], format: u32) -> Result<Self> {
        let body = HEADER_LEN..bytes.len() - CHECKSUM_LEN;
        let reader = &mut Reader::new(&bytes[body.clone()]);
        let change_version = Version::new(reader.number()?);
        let types = reader.list(|reader| TypeEntry::parse(reader, format))?;
        let mut names = Vec::from_iter(types.iter().map(|entry| &entry.name));
        names.sort_unstable();
        require(names.is_sorted_by(|a, b| a < b), "it lists a type twice")?;

        let mut chunk_count = 0;
        let archetypes =
            reader.list(|reader| ArchetypeEntry::parse(reader, types.len(), &mut chunk_count))?;
        let versions = reader.numbers()?;
        let mut chunks = Vec::new();
        for (place, archetype) in archetypes.iter().enumerate() {
            for _ in archetype.chunks.clone() {
                let whole = (bytes, body.end, format);
                chunks.push(ChunkEntry::parse(reader, (place, archetype), &types, whole)?);
            }
        }
        let slots = Slots::new(versions, chunks.iter().map(|chunk| &chunk.entities[..]))?;

        let mut state = Value::read(reader.take(reader.remaining())?)?;
        if format == 1 {
            super::format_1::upgrade_state(&mut state);
        }
        // A genuine record's lists take far less memory than this.
        let budget = Budget::new(0, Some(32 * bytes.len() as u64));
        let state = budget.meter(|| packing_lists(true, || WorldRecord::from_state(&state)));
        let state = state.ok().and_then(Result::ok);
        let state = state.ok_or(Malformed("its resources and systems do not match the format"))?;
        Ok(Self { change_version, types, archetypes, slots, chunks, state })
    }

    /// The index of a living slot's chunk, and its row.
    pub(super) fn locate(&self, index: u32) -> Option<(usize, usize)> {
        self.slots.locate(index, self.chunks.iter().map(|chunk| &chunk.entities[..]))
    }

    pub(super) fn columns_of<'a>(
        &'a self,
        chunk: &'a ChunkEntry,
    ) -> impl Iterator<Item = (&'a TypeEntry, &'a ColumnEntry)> {
        let types = self.archetypes[chunk.archetype].types.iter();
        types.map(|&place| &self.types[place]).zip(&chunk.columns)
    }
}

impl TypeEntry {
    pub(super) fn parse(reader: &mut Reader, format: u32) -> Result<Self, Malformed> {
        const KINDS: [Kind; 6] = [
            Kind::Plain,
            Kind::Buffer,
            Kind::Managed,
            Kind::Shared,
            Kind::PerChunk,
            Kind::ManagedShared,
        ];
        let (name, kind, enableable) =
            (reader.text()?, KINDS[reader.index(KINDS.len())?], reader.flag()?);
        let (cleanup, is_local) = (reader.flag()?, format > 1 && reader.flag()?);
        let (table, size) = read_table(reader)?;
        require(kind != Kind::Buffer || size > 0, "a buffer's element has no size")?;
        let value_bytes = value_bytes(&table);
        let has_layout = format > 1 && kind.is_managed() && reader.flag()?;
        let layout = has_layout.then(|| read_layout(reader)).transpose()?;
        Ok(Self { name, kind, enableable, cleanup, is_local, table, size, value_bytes, layout })
    }

    pub(super) fn may_name_archetypes(&self) -> bool {
        fn has_one(table: &FieldType) -> bool {
            match table {
                FieldType::Array { element, .. } | FieldType::Optional { inner: element, .. } => {
                    has_one(element)
                }
                FieldType::DataEnum { variants, .. } => variants.iter().any(|own| has_one(&own.1)),
                FieldType::Struct(fields) => fields.iter().any(|field| has_one(&field.field_type)),
                leaf => *leaf == FieldType::Archetype,
            }
        }
        self.kind.is_managed() || has_one(&self.table)
    }

    /// Each row's part of a column's data. For a shared or chunk component they are all the same.
    pub(super) fn cells<'a>(
        &self,
        data: &'a [u8],
        rows: usize,
    ) -> Result<Vec<Cell<'a>>, Malformed> {
        if self.is_local {
            return Ok(vec![Cell { bytes: &[], heap_capacity: 0 }; rows]);
        }
        let mut reader = Reader::new(data);
        let mut cells = Vec::<Cell>::with_capacity(rows);
        for _ in 0..rows {
            let heap_capacity = if self.kind == Kind::Buffer { reader.number()? } else { 0 };
            let bytes = match (self.kind, cells.first()) {
                (Kind::Shared | Kind::ManagedShared | Kind::PerChunk, Some(first)) => first.bytes,
                (Kind::Buffer | Kind::Managed | Kind::ManagedShared, _) => reader.bytes()?,
                _ => reader.take(self.size)?,
            };
            let is_whole = self.kind != Kind::Buffer || bytes.len() % self.size == 0;
            require(is_whole, "a buffer ends in the middle of an element")?;
            cells.push(Cell { bytes, heap_capacity });
        }
        reader.finish().map(|()| cells)
    }

    /// For a buffer it is a list. It may have packed lists.
    pub(super) fn value(&self, cell: Cell, budget: &Budget) -> Result<Value> {
        let unpack = |packed| {
            budget.spend(1, self.value_bytes).and_then(|()| Ok(Value::unpack(&self.table, packed)?))
        };
        match self.kind {
            _ if self.is_local => Ok(Value::UNIT),
            _ if let Some(layout) = &self.layout => {
                let mut reader = Reader::new(cell.bytes);
                let value = budget.meter(|| layout.read(&mut reader))??;
                Ok(reader.finish().map(|()| value)?)
            }
            Kind::Managed | Kind::ManagedShared => Ok(Value::read(cell.bytes)?),
            Kind::Buffer => {
                cell.bytes.chunks(self.size).map(unpack).collect::<Result<_>>().map(Value::List)
            }
            _ => unpack(cell.bytes),
        }
    }
}

impl ArchetypeEntry {
    fn parse(
        reader: &mut Reader,
        type_count: usize,
        chunk_count: &mut usize,
    ) -> Result<Self, Malformed> {
        let types = reader.list(|reader| reader.index(type_count))?;
        let mut sorted = types.clone();
        sorted.sort_unstable();
        require(sorted.is_sorted_by(|a, b| a < b), "an archetype has a type twice")?;
        let (has_place, capacity) = (reader.flag()?, reader.number()?);
        require((1..=128).contains(&capacity), "a chunk's capacity is not from 1 to 128")?;
        let (row_bytes, order_changes, own_chunks) =
            (reader.number()?, reader.number()?, reader.number()?);
        require(
            has_place || own_chunks == 0,
            "an archetype with chunks has no place in the order",
        )?;
        let first = std::mem::replace(chunk_count, chunk_count.saturating_add(own_chunks));
        require(*chunk_count < 1 << 25, "it has too many chunks")?;
        let chunks = first..*chunk_count;
        Ok(Self { types, has_place, capacity, row_bytes, order_changes, chunks })
    }
}

impl ChunkEntry {
    /// The reader is over `bytes`, up to `end`, and they are of that format.
    fn parse(
        reader: &mut Reader,
        (place, archetype): (usize, &ArchetypeEntry),
        types: &[TypeEntry],
        (bytes, end, format): (&[u8], usize, u32),
    ) -> Result<Self, Malformed> {
        let entities: Vec<_> = if format == 1 {
            reader.list(Reader::number)?
        } else {
            let count = reader.number::<usize>()?;
            let indices = reader.take(count.saturating_mul(size_of::<u32>()))?.as_chunks().0;
            indices.iter().map(|&index| u32::from_le_bytes(index)).collect()
        };
        let rows = entities.len();
        require((1..=archetype.capacity).contains(&rows), "a chunk is empty or overfull")?;
        let place_with_room = (rows < archetype.capacity).then(|| reader.number()).transpose()?;
        let order_version = Version::new(reader.number()?);
        let mut columns = Vec::with_capacity(archetype.types.len());
        for entry in archetype.types.iter().map(|&place| &types[place]) {
            if entry.is_local {
                let (change_version, enabled) = (Version::NEVER, ChunkMask::first(rows));
                columns.push(ColumnEntry { change_version, enabled, data: 0..0 });
                continue;
            }
            let change_version = Version::new(reader.number()?);
            let bits =
                entry.enableable.then(|| reader.array().map(u128::from_le_bytes)).transpose()?;
            let (len, data_end) = (reader.bytes()?.len(), end - reader.remaining());
            let data = data_end - len..data_end;
            let fits_rows = entry.size.checked_mul(rows) == Some(len);
            match entry.kind {
                Kind::Plain => require(fits_rows, "a column's length does not match its rows")?,
                _ => drop(entry.cells(&bytes[data.clone()], rows)?),
            }
            let enabled = ChunkMask(bits.unwrap_or(u128::MAX) & ChunkMask::first(rows).0);
            columns.push(ColumnEntry { change_version, enabled, data });
        }
        Ok(Self { archetype: place, entities, place_with_room, order_version, columns })
    }
}
