//! What new components hold, and how values are written.

use std::collections::BTreeMap;

use super::store::{Cell, Chunk, Label, Model, Row};
use crate::model::language::{Edit, Id, Outcome, Refusal, Value};
use crate::model::types::{Kind, Shape, Type, Types};

/// A type that has no zero value holds this only until the call overwrites it.
fn zero(ty: Type) -> Value {
    match ty.shape() {
        Shape::Number => Value::Number(0),
        Shape::Entity => Value::Entity(Id::NULL),
        Shape::Option | Shape::Enum => Value::Nothing,
        Shape::Weighted => Value::Weighted(Id::NULL, 0),
    }
}

/// The values of the types of one kind: those in `old`, or else zero.
fn kept_or_zero(old: &BTreeMap<Type, Value>, types: &Types, kind: Kind) -> BTreeMap<Type, Value> {
    let of_kind = types.iter().filter(|ty| ty.kind() == kind);
    of_kind.map(|&ty| (ty, old.get(&ty).copied().unwrap_or(zero(ty)))).collect()
}

impl Label {
    pub(super) fn with_types(&self, types: Types) -> Self {
        Self { shared: kept_or_zero(&self.shared, &types, Kind::Shared), types }
    }

    pub(super) fn keeping(&self, keep: impl Fn(Type) -> bool) -> Self {
        self.with_types(self.types.iter().copied().filter(|&ty| keep(ty)).collect())
    }

    pub(super) fn capacity(&self) -> usize {
        self.types.iter().map(|ty| ty.max_chunk_capacity()).min().unwrap_or(128)
    }

    pub(super) fn is_spent_residue(&self) -> bool {
        self.types.iter().eq(&[Type::Residue])
    }
}

impl Chunk {
    /// What is new to the chunk is zeroed and stamped (CHC-3, VER-8).
    pub(super) fn take_label(&mut self, label: &Label, now: u32) {
        self.versions.retain(|ty, _| {
            label.types.contains(ty) && label.shared.get(ty) == self.label.shared.get(ty)
        });
        for &ty in &label.types {
            self.versions.entry(ty).or_insert(now);
        }
        self.chunk_values = kept_or_zero(&self.chunk_values, &label.types, Kind::PerChunk);
        self.rows.iter_mut().for_each(|row| row.fit(&label.types));
        (self.label, self.capacity) = (label.clone(), label.capacity());
    }
}

impl Row {
    /// CMP-2, CMP-7.
    pub(super) fn fit(&mut self, types: &Types) {
        self.cells.retain(|ty, _| types.contains(ty));
        for &ty in types.iter().filter(|ty| ty.is_per_entity()) {
            self.cells.entry(ty).or_insert_with(|| Cell::new(ty));
        }
    }
}

impl Cell {
    /// ENB-1, BUF-2.
    pub(super) fn new(ty: Type) -> Self {
        let values = if ty.kind() == Kind::Data { vec![zero(ty)] } else { Vec::new() };
        Self { enabled: true, values, capacity: ty.internal_capacity() }
    }

    /// BUF-3. The buffers of a relation cannot be asked for their capacity, so theirs stays 0.
    pub(super) fn grow_to_fit(&mut self, ty: Type) {
        if self.values.len() > self.capacity && !ty.is_link() && !ty.is_list() {
            self.capacity = self.values.len().max(2 * self.capacity).max(8);
        }
    }

    pub(super) fn edit(&mut self, ty: Type, edit: Edit) -> Outcome<()> {
        match edit {
            Edit::Resize(len) => self.values.resize(len, zero(ty)),
            Edit::RemoveSwapBack(at) if at >= self.values.len() => return Err(Refusal::OutOfRange),
            Edit::RemoveSwapBack(at) => _ = self.values.swap_remove(at),
            Edit::TrimExcess => self.capacity = self.values.len().max(ty.internal_capacity()),
        }
        self.grow_to_fit(ty);
        Ok(())
    }
}

impl Model {
    /// The entity's chunk and row, once `ty` is stamped there (VER-5).
    fn stamp(&mut self, id: Id, ty: Type) -> Outcome<(&mut Chunk, usize)> {
        let ((chunk, row), now) = (self.locate(id)?, self.now);
        let chunk = self.chunk(chunk);
        *chunk.versions.get_mut(&ty).ok_or(Refusal::MissingComponent)? = now;
        Ok((chunk, row))
    }

    pub(super) fn cell_mut(&mut self, id: Id, ty: Type) -> Outcome<&mut Cell> {
        let (chunk, row) = self.stamp(id, ty)?;
        Ok(chunk.rows[row].cells.get_mut(&ty).unwrap())
    }

    pub(super) fn write(&mut self, id: Id, ty: Type, value: Value) -> Outcome<()> {
        match ty.kind() {
            Kind::Empty => return Err(Refusal::TagHasNoValue),
            Kind::PerChunk => _ = self.stamp(id, ty)?.0.chunk_values.insert(ty, value),
            _ => self.cell_mut(id, ty)?.values = vec![value],
        }
        Ok(())
    }

    /// Replaces a buffer's elements.
    pub(super) fn fill(&mut self, id: Id, ty: Type, elements: &[Value]) -> Outcome<()> {
        let cell = self.cell_mut(id, ty)?;
        cell.values = elements.to_vec();
        cell.grow_to_fit(ty);
        Ok(())
    }

    /// None if the entity is dead or lacks the type.
    pub fn values_of(&self, id: Id, ty: Type) -> &[Value] {
        let Ok((chunk, row)) = self.locate(id) else { return &[] };
        let chunk = &self.chunks[&chunk];
        let shared = chunk.label.shared.get(&ty).map(std::slice::from_ref);
        shared.or(chunk.rows[row].cells.get(&ty).map(|cell| &cell.values[..])).unwrap_or(&[])
    }

    /// What an observer or a reader sees of a removed value. A list's elements are opaque.
    pub(super) fn shown_values(&self, id: Id, ty: Type) -> Vec<Value> {
        let values = self.values_of(id, ty).iter().filter(|_| !ty.is_list());
        values.map(|value| value.rename(Id::or_stray)).collect()
    }

    pub(super) fn group_of(&self, id: Id) -> Option<Vec<Id>> {
        let members = self.values_of(id, Type::Group).iter().flat_map(|value| value.entities());
        self.has(id, Type::Group).then(|| members.collect())
    }
}
