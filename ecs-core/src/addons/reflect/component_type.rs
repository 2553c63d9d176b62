//! A component type that was found by its name.

use std::fmt;
use std::sync::Arc;

use super::description::TypeDescription;
use super::off::Off;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::raw::{ComponentType, FieldType, Shape, TypeIndex, name_hash};
use crate::systems::is_stand_in;

impl ComponentType {
    /// The type with this stable name, such as `city::Citizen`. A mod passes its loader as `world`.
    ///
    /// # Errors
    /// If the world has not met or [registered](EntityManager::register_components) such a type.
    pub fn resolve(world: &EntityManager, name: &str) -> Result<Self, Off> {
        let index = world.store.types().find_named(name).filter(|_| !is_stand_in(name));
        index
            .map(|index| Self::at(world, index))
            .ok_or_else(|| Off::unknown("component", name, Self::all(world).iter().map(Self::name)))
    }

    /// Every type that the world knows, by name.
    pub fn all(world: &EntityManager) -> Vec<Self> {
        let mut all =
            Vec::from_iter(world.store.types().indices().map(|index| Self::at(world, index)));
        all.retain(|found| !is_stand_in(found.name()));
        all.sort_by(|a, b| a.name().cmp(b.name()));
        all
    }

    fn at(world: &EntityManager, index: TypeIndex) -> Self {
        Self(Arc::new(world.store.types()[index].key.describe()))
    }

    /// Its stable name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The [hash](name_hash) of its name. No two types of one world have the same.
    pub fn hash(&self) -> u32 {
        name_hash(self.name())
    }

    /// The table of its fields, or of one element's. A managed type has none.
    pub fn field_type(&self) -> &FieldType {
        &self.0.table
    }

    /// The bytes of one value, or of one element.
    pub fn size(&self) -> usize {
        self.0.value.size()
    }

    /// The alignment of one value, or of one element.
    pub fn align(&self) -> usize {
        self.0.value.align()
    }

    /// Whether an entity has a list of it.
    pub fn is_buffer(&self) -> bool {
        matches!(self.0.shape, Shape::Buffer { .. })
    }

    /// Whether it is a [managed](crate::ManagedComponent) or managed shared type, whose bytes only Rust may read.
    pub fn is_managed(&self) -> bool {
        self.0.key.is_managed
    }

    /// Whether it has an enable bit.
    pub fn is_enableable(&self) -> bool {
        self.0.enableable
    }
}

impl EntityManager {
    /// Makes a [described](TypeDescription) type known. An equal description gives the same type, in
    /// this world and in any other. Each distinct one is kept until the process ends.
    ///
    /// # Errors
    /// If the world has another type of that name. Or if the description makes no sense: fields
    /// overlap or reach beyond the size, or an enum has no zero.
    pub fn register_described(&mut self, description: &TypeDescription) -> Result<ComponentType> {
        let index = self.store.register(description.key()?)?;
        Ok(ComponentType::at(self, index))
    }
}

impl PartialEq for ComponentType {
    fn eq(&self, other: &Self) -> bool {
        self.0.key.is(other.0.key)
    }
}

impl Eq for ComponentType {}

impl fmt::Debug for ComponentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ComponentType({})", self.name())
    }
}
