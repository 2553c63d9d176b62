//! A component type, with its Rust type erased.

use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Deref;

use super::component::AnyComponent;
use super::described::{Described, TypeDescription};
use super::erased::{Boxed, ManagedInfo};
use super::field::FieldType;
use super::shape::{Contents, Describes, Shape};
use crate::error::{Error, Result};
use crate::remapping::IdMapping;
use crate::remapping::{ContainerCopies, Remapping};

const MAX_ALIGNMENT: usize = 4096;

/// Stands for a component type where no world is at hand, as in a command buffer.
pub struct TypeKey {
    /// All described types have that of [`Described`], which is no component's.
    pub(crate) id: TypeId,
    pub(crate) size: usize,
    origin: Origin,
    /// `None` unless it is given a value of this type, which is managed and can be cloned.
    pub(crate) clone: fn(&dyn Any) -> Option<Boxed>,
    /// Whether its values are no part of the world's state.
    pub(crate) is_local: bool,
    pub(crate) managed_info: fn() -> ManagedInfo,
}

#[derive(Clone, Copy)]
enum Origin {
    Rust { name: fn() -> String, describe: fn() -> Descriptor },
    Described(&'static Described),
}

/// Equal for the keys of one type alone.
pub(crate) type Identity = (TypeId, Option<usize>);

impl TypeKey {
    #[inline(always)]
    pub(crate) const fn of<T: AnyComponent>() -> &'static Self {
        const {
            &Self {
                id: TypeId::of::<T>(),
                size: size_of::<T>(),
                origin: Origin::Rust { name: T::stable_name, describe: Descriptor::of::<T> },
                clone: |value| Some(Box::new(T::CLONE?(value.downcast_ref()?))),
                is_local: T::LOCAL,
                managed_info: T::managed_info,
            }
        }
    }

    pub(super) fn described(described: &'static Described) -> Self {
        let (id, size) = (TypeId::of::<Described>(), described.layout.size());
        let (origin, is_local) = (Origin::Described(described), described.description.is_local);
        Self { id, size, origin, clone: |_| None, is_local, managed_info: ManagedInfo::default }
    }

    /// `None` for a Rust type.
    #[inline(always)]
    pub(super) fn serial(&self) -> Option<usize> {
        if let Origin::Described(described) = self.origin { Some(described.serial) } else { None }
    }

    #[inline]
    pub(crate) fn identity(&self) -> Identity {
        (self.id, self.serial())
    }

    pub(crate) fn name(&self) -> String {
        match self.origin {
            Origin::Rust { name, .. } => name(),
            Origin::Described(described) => described.description.name.clone(),
        }
    }

    pub(crate) fn describe(&self) -> Descriptor {
        match self.origin {
            Origin::Rust { describe, .. } => describe(),
            Origin::Described(described) => Descriptor::described(described),
        }
    }
}

impl fmt::Debug for TypeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

#[derive(Debug)]
pub(crate) struct Descriptor {
    pub(crate) key: &'static TypeKey,
    pub(crate) name: String,
    /// Orders an archetype's types, so that no order depends on when a type was first used.
    /// No two types of a world have the same.
    pub(crate) name_hash: u64,
    pub(crate) enableable: bool,
    pub(crate) cleanup: bool,
    pub(crate) max_chunk_capacity: usize,
    pub(crate) write_groups: Vec<super::WriteGroup>,
    contents: Contents,
}

impl Descriptor {
    fn of<T: AnyComponent>() -> Self {
        let name = T::stable_name();
        Self {
            key: TypeKey::of::<T>(),
            name_hash: xxhash_rust::xxh3::xxh3_64(name.as_bytes()),
            name,
            enableable: T::ENABLEABLE,
            cleanup: T::CLEANUP,
            max_chunk_capacity: T::MAX_CHUNK_CAPACITY,
            write_groups: T::write_groups(),
            contents: T::Kind::contents(),
        }
    }

    fn described(described: &'static Described) -> Self {
        let TypeDescription { name, fields, enableable, cleanup, .. } = &described.description;
        let table = FieldType::Struct(fields.clone());
        Self {
            key: described.key(),
            name: name.clone(),
            name_hash: xxhash_rust::xxh3::xxh3_64(name.as_bytes()),
            enableable: *enableable,
            cleanup: *cleanup,
            max_chunk_capacity: u128::BITS as usize,
            write_groups: Vec::new(),
            contents: Contents::of_plain_data(
                described.shape(),
                described.layout,
                described.nominal_size(),
                table,
            ),
        }
    }

    pub(crate) fn maps_managed_ids(&self) -> bool {
        self.managed.is_some_and(|ops| ops.info.map_ids.is_some())
    }

    /// Replaces the ids in a value of this type, if it is managed. This runs a user's code, and
    /// fails if a container in the value cannot be read.
    pub(crate) fn map_managed_ids(
        &self,
        value: &mut dyn Any,
        ids: &mut dyn IdMapping,
        copies: &mut ContainerCopies,
    ) -> Result<()> {
        let Some(map_ids) = self.managed.and_then(|ops| ops.info.map_ids) else { return Ok(()) };
        Remapping::run(ids, copies, |remapping| map_ids(value, remapping))
    }

    pub(super) fn set_managed_info(&mut self, info: ManagedInfo) {
        self.contents.managed.iter_mut().for_each(|ops| ops.info = info);
    }

    /// What a load gives a managed component whose value the save lacks.
    pub(crate) fn blank_managed(&self) -> Result<fn() -> Boxed> {
        let cause =
            "a save leaves out a local value, and this type has no `Default` to be loaded as";
        let default = self.managed.and_then(|ops| ops.info.default);
        default.ok_or_else(|| Error::conversion(&self.name, cause))
    }

    /// Refuses a type that cannot be loaded without a saved value.
    pub(crate) fn check_blank_value(&self) -> Result<()> {
        self.managed.map_or(Ok(()), |_| self.blank_managed().map(drop))
    }

    /// Whether its table has an entity.
    pub(crate) fn has_references(&self) -> bool {
        !self.fields.entities.is_empty()
    }

    pub(super) fn refuse_if_unsupported(&self) -> Result<()> {
        let reason = if self.value.align() > MAX_ALIGNMENT {
            "its alignment is above 4,096 bytes"
        } else if matches!(self.shape, Shape::Buffer { .. }) && self.value.size() == 0 {
            "a buffer's element needs a size; use a component that holds a count"
        } else if self.shape.is_outside_chunk() && self.enableable {
            "a value for a whole chunk cannot be enableable"
        } else if self.shape == Shape::Shared && self.key.is_local {
            "a shared value decides which chunk an entity is in, so it cannot be local"
        } else {
            return Ok(());
        };
        Err(Error::UnsupportedType { component: self.name.clone(), reason: reason.into() })
    }
}

impl Deref for Descriptor {
    type Target = Contents;

    #[inline]
    fn deref(&self) -> &Contents {
        &self.contents
    }
}
