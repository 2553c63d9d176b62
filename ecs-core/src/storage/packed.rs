//! Reading and writing components in their packed form, for saves and replication.

use std::any::Any;
use std::mem::MaybeUninit;

use super::change::Change;
use super::chunk::ChunkId;
use super::entities::Location;
use super::shared::SharedValue;
use super::store::Store;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{Descriptor, InvalidBytes, Shape, TypeIndex, TypeKey};
use crate::schema::value::Value;

/// A store that no job is writing.
#[derive(Clone, Copy)]
pub(crate) struct SettledStore<'a>(&'a Store);

/// A valid value of a type that is not managed, or valid elements of a buffer.
pub(crate) struct Unpacked {
    key: &'static TypeKey,
    bytes: Vec<MaybeUninit<u8>>,
}

impl<'a> SettledStore<'a> {
    /// # Safety
    /// No job writes the store during `'a`.
    pub(crate) unsafe fn new(store: &'a Store) -> Self {
        Self(store)
    }

    /// Appends the value in each of a chunk's rows, or its one shared or chunk value. Panics unless
    /// the chunk has the type.
    pub(crate) fn pack_column(self, index: TypeIndex, chunk: ChunkId, packed: &mut Vec<u8>) {
        let count = match self.0.types[index].shape {
            Shape::Tag | Shape::Value => self.0.chunks[chunk.as_usize()].len(),
            Shape::Shared | Shape::PerChunk => 1,
            Shape::Buffer { .. } | Shape::Managed => unreachable!("these go row by row"),
        };
        // SAFETY: invariants 2 and 3, and the promise made to `new`.
        unsafe {
            self.0.types[index].packing.pack(self.0.column(index, chunk).address, count, packed)
        }
    }

    /// Appends one row's value. Panics unless the row is live and has this plain or shared type.
    pub(crate) fn pack_value(self, index: TypeIndex, row: Location, packed: &mut Vec<u8>) {
        assert!(row.row() < self.0.chunks[row.chunk().as_usize()].len());
        let (descriptor, column) = (&self.0.types[index], self.0.column(index, row.chunk()));
        let offset = match descriptor.shape {
            Shape::Value => row.row() * descriptor.value.size(),
            Shape::Tag | Shape::Shared | Shape::PerChunk => 0,
            Shape::Buffer { .. } | Shape::Managed => unreachable!("these have their own calls"),
        };
        // SAFETY: the row is live, so its column has a valid value there, and no job writes it.
        unsafe { descriptor.packing.pack(column.address.add(offset), 1, packed) }
    }

    /// Appends a buffer's elements, and gives its capacity outside the chunk, or 0. Panics unless
    /// the row is live and has this buffer.
    pub(crate) fn pack_buffer(self, index: TypeIndex, row: Location, packed: &mut Vec<u8>) -> u32 {
        assert!(row.row() < self.0.chunks[row.chunk().as_usize()].len());
        // SAFETY: the row is live and is only read, and so many elements are valid.
        unsafe {
            let buffer = self.0.raw_buffer(index, row);
            self.0.types[index].packing.pack(buffer.elements(), buffer.len(), packed);
            buffer.heap_capacity()
        }
    }

    /// Panics unless the row is live and has this managed type.
    pub(crate) fn managed(self, index: TypeIndex, row: Location) -> &'a dyn Any {
        assert!(row.row() < self.0.chunks[row.chunk().as_usize()].len());
        let managed = self.0.types[index].managed.expect("the type is managed");
        // SAFETY: the row is live and of this type, and nobody writes it during `'a`.
        unsafe { (managed.erase)(self.0.row(index, row)).as_ref() }
    }
}

impl<'a> std::ops::Deref for SettledStore<'a> {
    type Target = &'a Store;

    fn deref(&self) -> &&'a Store {
        &self.0
    }
}

impl Unpacked {
    pub(crate) fn new(descriptor: &Descriptor, packed: &[u8]) -> Result<Self, InvalidBytes> {
        let count = match descriptor.shape {
            Shape::Buffer { .. } => packed.len() / descriptor.packing.size,
            Shape::Managed => return Err(InvalidBytes),
            _ => 1,
        };
        let mut bytes = Vec::new();
        descriptor.packing.unpack(packed, count, &mut bytes)?;
        Ok(Self { key: descriptor.key, bytes })
    }
}

impl Store {
    /// Gives an entity a component, a buffer or a shared value, in place of any that it has.
    pub(crate) fn put_unpacked(&mut self, entity: Entity, value: &Unpacked) -> Result<()> {
        let index = self.types.register(value.key)?;
        // SAFETY: the bytes are valid for the type, whose kind each arm names.
        unsafe {
            match self.types[index].shape {
                Shape::Tag | Shape::Value => self.add_plain(entity, index, &value.bytes).map(drop),
                Shape::Buffer { .. } => {
                    self.add_type(entity, value.key)?;
                    self.set_elements(entity, value.key, &value.bytes)
                }
                Shape::Shared => {
                    let change = Change::add_shared(self.intern_shared(index, &value.bytes));
                    self.change_entity(entity, &change).map(drop)
                }
                Shape::PerChunk | Shape::Managed => unreachable!("no caller unpacks these"),
            }
        }
    }

    /// For a filter, which keeps the value's bits. Panics unless the type is shared.
    pub(crate) fn intern_unpacked(&mut self, value: &Unpacked) -> Result<SharedValue> {
        let index = self.types.register(value.key)?;
        assert_eq!(self.types[index].shape, Shape::Shared);
        // SAFETY: the bytes are a value of the type.
        Ok(unsafe { self.intern_shared_bits(index, &value.bytes) })
    }

    pub(crate) fn value_of_shared(&self, value: &SharedValue) -> Value {
        let (packing, mut packed) = (&self.types[value.index].packing, Vec::new());
        // SAFETY: it is a value of this store's type, and is never written.
        unsafe { packing.pack(value.blob.address(), 1, &mut packed) };
        Value::unpack(&packing.table, &packed).expect("it is valid by its table")
    }
}
