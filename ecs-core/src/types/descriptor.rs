//! A component type, with its Rust type erased.

use std::any::{Any, TypeId};
use std::ops::Deref;

use super::component::ComponentType;
use super::erased::Boxed;
use super::shape::{Contents, Describes, Shape};
use crate::error::{Error, Result};

const MAX_ALIGNMENT: usize = 4096;

/// Stands for a Rust component type where no world is at hand, as in a command buffer.
#[derive(Debug)]
pub struct TypeKey {
    pub(crate) id: TypeId,
    pub(crate) size: usize,
    pub(crate) name: fn() -> String,
    pub(crate) describe: fn() -> Descriptor,
    /// `None` unless it is given a value of this type, which is managed and can be cloned.
    pub(crate) clone: fn(&dyn Any) -> Option<Boxed>,
}

impl TypeKey {
    #[inline(always)]
    pub(crate) const fn of<T: ComponentType>() -> &'static Self {
        const {
            &Self {
                id: TypeId::of::<T>(),
                size: size_of::<T>(),
                name: T::stable_name,
                describe: Descriptor::of::<T>,
                clone: |value| Some(Box::new(T::CLONE?(value.downcast_ref()?))),
            }
        }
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
    pub(crate) write_groups: Vec<TypeId>,
    contents: Contents,
}

impl Descriptor {
    fn of<T: ComponentType>() -> Self {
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

    pub(super) fn refuse_if_unsupported(&self) -> Result<()> {
        let reason = if self.value.align() > MAX_ALIGNMENT {
            "its alignment is above 4,096 bytes"
        } else if matches!(self.shape, Shape::Buffer { .. }) && self.value.size() == 0 {
            "a buffer's element needs a size; use a component that holds a count"
        } else if self.shape.is_outside_chunk() && self.enableable {
            "a value for a whole chunk cannot be enableable"
        } else {
            return Ok(());
        };
        Err(Error::UnsupportedType { component: self.name.clone(), reason })
    }
}

impl Deref for Descriptor {
    type Target = Contents;

    #[inline]
    fn deref(&self) -> &Contents {
        &self.contents
    }
}
