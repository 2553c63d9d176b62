//! The component types that the engine gives a meaning.

use ashlar_macros::{BufferElement, Component};

use crate::id::Entity;
use crate::raw::TypeIndex;

/// Every store registers these first, in this order.
pub(super) type BuiltInTypes = (Prefab, Disabled, LinkedEntityGroup, CleanupEntity);

impl TypeIndex {
    pub(crate) const PREFAB: Self = Self::new(0);
    pub(crate) const DISABLED: Self = Self::new(1);
    pub(crate) const LINKED_ENTITY_GROUP: Self = Self::new(2);
    pub(crate) const CLEANUP_ENTITY: Self = Self::new(3);
}

/// Marks a template. Queries skip it (QRY-3), and its instances do not have this tag (ENT-7).
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(name = "ashlar::Prefab")]
pub struct Prefab;

/// Marks an entity that is switched off as a whole. Queries skip it (QRY-3).
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(name = "ashlar::Disabled")]
pub struct Disabled;

/// The entities that are instantiated, destroyed and disabled with this one. The first element is
/// the entity itself, and a member may have a group of its own (ENT-8, ENT-11, ENT-13).
#[derive(BufferElement, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "ashlar::LinkedEntityGroup", internal_capacity = 0)]
pub struct LinkedEntityGroup(pub Entity);

/// Marks a residue: what is left of a destroyed entity that had cleanup components (CLN-1).
/// Queries may name it, but only the engine adds or removes it.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "ashlar::CleanupEntity")]
#[non_exhaustive]
pub struct CleanupEntity;
