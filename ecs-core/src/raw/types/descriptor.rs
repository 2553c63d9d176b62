//! A component type, with its Rust type erased.

use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Deref;

use ashlar_jobs::Access;

use super::component::{AnyComponent, RelationSide};
use super::described::Described;
use super::erased::{Boxed, ManagedInfo};
use super::field::FieldType;
use super::shape::{Contents, Describes, Shape};
use crate::error::{Error, Result};
use crate::remapping::{ContainerCopies, IdMapping, Remapping};

const MAX_ALIGNMENT: usize = 4096;
const NO_SERIAL: usize = usize::MAX;

/// Stands for a component type where no world is at hand, as in a command buffer.
pub struct TypeKey {
    /// For a described type it is that of [`Described`], which is no component.
    pub(crate) id: TypeId,
    pub(crate) shape: Shape,
    /// Of one value, or of one element of a buffer.
    pub(crate) size: usize,
    origin: Origin,
    /// For a described type, its place among those of the process. Nothing observable follows that.
    serial: usize,
    clone: fn(&dyn Any) -> Option<Boxed>,
    /// Whether its values are no part of the world's state.
    pub(crate) is_local: bool,
    /// Whether its values are not plain data: it is a managed component, or a managed shared one.
    pub(crate) is_managed: bool,
    pub(crate) managed_info: fn() -> ManagedInfo,
    pub(crate) relation: Option<RelationSide>,
    /// For plain data. A managed type's `Default` is in its [`ManagedInfo`].
    pub(crate) default_state: Option<fn() -> Boxed>,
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
                shape: T::Kind::SHAPE,
                size: T::Kind::SIZE,
                origin: Origin::Rust { name: T::stable_name, describe: Descriptor::of::<T> },
                serial: NO_SERIAL,
                clone: |value| Some(Box::new(T::CLONE?(value.downcast_ref()?))),
                is_local: T::LOCAL,
                is_managed: T::Kind::IS_MANAGED,
                managed_info: T::managed_info,
                relation: T::RELATION,
                default_state: T::DEFAULT_STATE,
            }
        }
    }

    pub(super) fn described(described: &'static Described, serial: usize) -> Self {
        Self {
            id: TypeId::of::<Described>(),
            shape: described.shape(),
            size: described.layout.size(),
            origin: Origin::Described(described),
            serial,
            clone: |_| None,
            is_local: described.marks.is_local,
            is_managed: false,
            managed_info: ManagedInfo::default,
            relation: None,
            default_state: None,
        }
    }

    /// `None` for a Rust type.
    #[inline(always)]
    pub(super) fn serial(&self) -> Option<usize> {
        (self.serial != NO_SERIAL).then_some(self.serial)
    }

    #[inline]
    pub(crate) fn identity(&self) -> Identity {
        (self.id, self.serial())
    }

    /// Whether both stand for one type. A Rust type's key may have several addresses.
    #[inline(always)]
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.id == other.id && self.serial == other.serial
    }

    /// Runs the user's `clone`. `None` unless `value` is of this type, which is managed and has one.
    pub(crate) fn try_clone_value(&self, value: &dyn Any) -> Option<Boxed> {
        (self.clone)(value)
    }

    pub(crate) fn clone_value(&self, value: &dyn Any) -> Result<Boxed> {
        self.try_clone_value(value).ok_or_else(|| self.not_clone())
    }

    /// Whether the type is a relation's list of sources.
    #[cfg(any(feature = "replication", feature = "scene"))]
    pub(crate) fn is_list_of_sources(&self) -> bool {
        self.relation.is_some_and(|side| side.is_reverse)
    }

    /// Refuses to lend a side of a relation for writing, since the other would not follow (G16).
    #[inline(always)]
    pub(crate) fn check_loan(&self, access: Access) -> Result<()> {
        match self.relation {
            Some(side) if access == Access::Write => Err(self.not_writable(side.is_reverse)),
            _ => Ok(()),
        }
    }

    #[cold]
    fn not_writable(&self, is_reverse: bool) -> Error {
        match is_reverse {
            true => Error::SourcesBorrowed { component: self.name() },
            false => Error::LinkBorrowed { relation: self.name() },
        }
    }

    pub(crate) fn not_clone(&self) -> Error {
        Error::NotClone { component: self.name() }
    }

    pub(crate) fn name(&self) -> String {
        match self.origin {
            Origin::Rust { name, .. } => name(),
            Origin::Described(described) => described.name.clone(),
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
    pub(crate) name: String,
    /// Orders an archetype's types, so that no order depends on when a type was first used.
    /// No two types of a world have the same.
    pub(crate) name_hash: u64,
    pub(crate) enableable: bool,
    pub(crate) cleanup: bool,
    pub(crate) max_chunk_capacity: usize,
    pub(crate) write_groups: Vec<super::WriteGroup>,
    /// It can only be read from outside, since unsafe code relies on it (T2).
    contents: Contents,
}

impl Descriptor {
    fn of<T: AnyComponent>() -> Self {
        let name = T::stable_name();
        Self {
            name_hash: xxhash_rust::xxh3::xxh3_64(name.as_bytes()),
            name,
            enableable: T::ENABLEABLE,
            cleanup: T::CLEANUP,
            max_chunk_capacity: T::MAX_CHUNK_CAPACITY,
            write_groups: T::write_groups(),
            contents: T::Kind::contents(TypeKey::of::<T>()),
        }
    }

    fn described(described: &'static Described) -> Self {
        let Described { name, fields, marks, layout, nominal_size, .. } = described;
        let (key, table) = (described.clone().key(), FieldType::Struct(fields.clone()));
        Self {
            name: name.clone(),
            name_hash: xxhash_rust::xxh3::xxh3_64(name.as_bytes()),
            enableable: marks.enableable,
            cleanup: marks.cleanup,
            max_chunk_capacity: u128::BITS as usize,
            write_groups: Vec::new(),
            contents: Contents::of_plain_data(key, *layout, *nominal_size, table),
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
        let cause =
            "a save leaves out a local value, and this type has no zero value to be loaded as";
        match self.managed {
            Some(_) => self.blank_managed().map(drop),
            None if self.has_zero_value() => Ok(()),
            None => Err(Error::conversion(&self.name, cause)),
        }
    }

    #[cold]
    pub(crate) fn no_zero_value(&self) -> Error {
        Error::NoZeroValue { component: self.name.clone() }
    }

    pub(super) fn refuse_if_unsupported(&self) -> Result<()> {
        let reason = if self.value.align() > MAX_ALIGNMENT {
            "its alignment is above 4,096 bytes"
        } else if matches!(self.shape, Shape::Buffer { .. }) && self.value.size() == 0 {
            "a buffer's element needs a size; use a component that holds a count"
        } else if self.shape.is_outside_chunk() && self.enableable {
            "a value for a whole chunk cannot be enableable"
        } else if self.shape == Shape::PerChunk && !self.has_zero_value() {
            "each new chunk starts with the zero value, and it has none; put its `NonZero` in an `Option`"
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
