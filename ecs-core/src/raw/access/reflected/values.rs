//! A type that is known only at run time, and values of it that come from foreign memory.

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::raw::types::{Descriptor, Shape};
use crate::raw::values::ErasedSlice;

/// A component type of any kind, without its Rust type (M9). It is cheap to clone, and serves in
/// every world of the process.
///
/// ```
/// use ashlar_ecs::reflect::ComponentType;
/// use ashlar_ecs::{Component, World};
///
/// #[derive(Component, Clone, Copy)]
/// #[component(name = "game::Health")]
/// struct Health { now: u32, most: u32 }
///
/// let mut world = World::new();
/// let knight = world.create_entity(Health { now: 3, most: 10 })?;
///
/// let now = ComponentType::resolve(&world, "game::Health")?.field::<u32>("now")?;
/// world.set_field(knight, &now, 7)?;
/// assert_eq!(world.get_component::<Health>(knight)?.now, 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct ComponentType(pub(crate) Arc<Descriptor>);

/// One value of a plain component, or any number of a buffer's elements, that are known to be valid.
/// [`DataMut`](crate::reflect::DataMut) and [command writers](crate::CommandWriter::add_values) take them.
///
/// ```
/// use ashlar_ecs::reflect::TypeDescription;
/// use ashlar_ecs::{Field, Value, World};
///
/// let mut world = World::new();
/// let score = TypeDescription::new("script::Score").field("points", u32::field_type());
/// let (score, player) = (world.register_described(&score)?, world.create_entity(())?);
/// world.add_type(player, &score)?;
///
/// let mut data = world.component_mut(player, &score)?.unwrap();
/// data.assign(&score.values(&[Value::Struct(vec![("points".into(), Value::U32(7))])])?)?;
/// assert_eq!(data.get(&score.field::<u32>("points")?)?, 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Values<'a> {
    component: &'a ComponentType,
    /// Whole and valid values of that type, which is not managed (V1).
    bytes: SmallVec<[MaybeUninit<u8>; 64]>,
}

impl<'a> Values<'a> {
    /// Panics unless the values are of that type.
    pub(crate) fn new(component: &'a ComponentType, values: ErasedSlice) -> Self {
        assert!(values.key().is(component.0.key));
        Self { component, bytes: values.bytes().into() }
    }

    pub(crate) fn component(&self) -> &'a ComponentType {
        self.component
    }

    #[inline]
    pub(crate) fn as_slice(&self) -> ErasedSlice<'_> {
        let (key, bytes) = (self.component.0.key, &*self.bytes);
        // SAFETY: both constructors give whole, valid values of that type, and nothing writes them.
        unsafe { ErasedSlice::at(key, bytes.as_ptr().cast(), bytes.len()) }
    }
}

impl ComponentType {
    /// Copies `count` values from memory, where they are laid out as in a column.
    ///
    /// # Errors
    /// If a `bool` or an enum is invalid, if a field is [converted](crate::FieldType::Converted), and as for [`values`](Self::values).
    ///
    /// # Safety
    /// `first` leads to `count` times [`size`](Self::size) readable bytes, and those of the fields
    /// are initialised. It need not be aligned.
    pub unsafe fn values_at(&self, first: NonNull<u8>, count: usize) -> Result<Values<'_>> {
        self.check_count(count)?;
        self.0.refuse_foreign_writes()?;
        let len = count.checked_mul(self.0.key.size).filter(|&len| isize::try_from(len).is_ok());
        let len = len.ok_or(Error::Full { what: "buffer elements" })?;
        // SAFETY: the caller gives `len` bytes to read.
        let given = unsafe { slice::from_raw_parts(first.cast().as_ptr(), len) };
        let mut bytes = SmallVec::from_slice(given);
        // SAFETY: the copy has `count` whole values, whose fields the caller has initialised.
        unsafe { self.0.packing.blank_invalid_fields(&mut bytes) }.map_err(|_| self.invalid())?;
        self.0.packing.zero_padding(&mut bytes);
        Ok(Values { component: self, bytes })
    }

    /// Resets each invalid `bool` and enum in `count` values. Call it on a [`Run`](super::Run) that
    /// foreign code has written. It costs nothing for a type without such fields.
    ///
    /// # Errors
    /// If there was one.
    ///
    /// # Safety
    /// As for [`values_at`](Self::values_at), and the caller may write those bytes. Foreign code has
    /// not written a [converted](crate::FieldType::Converted) field, which cannot be checked.
    #[inline]
    pub unsafe fn mend(&self, first: NonNull<u8>, count: usize) -> Result<()> {
        let (first, len) = (first.cast().as_ptr(), count * self.0.key.size);
        // SAFETY: the caller gives so many values to write, whose fields are initialised.
        unsafe { self.0.packing.blank_invalid_fields(slice::from_raw_parts_mut(first, len)) }
            .map_err(|_| self.invalid())
    }

    pub(crate) fn check_count(&self, count: usize) -> Result<()> {
        match self.0.shape {
            Shape::Buffer { .. } => Ok(()),
            Shape::Value | Shape::Tag if count == 1 => Ok(()),
            Shape::Value | Shape::Tag => {
                Err(self.0.wrong_kind("is no buffer, so it takes one value"))
            }
            _ => Err(self.0.wrong_kind("is neither a plain component nor a buffer")),
        }
    }

    #[cold]
    pub(crate) fn invalid(&self) -> Error {
        Error::conversion(
            &self.0.name,
            "a bool is not 0 or 1, an enum is none of its variants, or a number is out of range",
        )
    }
}

impl Descriptor {
    /// Bytes cannot be checked where only Rust knows the layout (T4).
    pub(super) fn refuse_foreign_writes(&self) -> Result<()> {
        let problem = "has a field whose layout only Rust knows, such as an `Option`, so it cannot be written as bytes";
        if self.packing.is_converted() { Err(self.wrong_kind(problem)) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn wrong_kind(&self, problem: &'static str) -> Error {
        Error::WrongKind { component: self.name.clone(), problem }
    }
}
