//! Values of a resolved type that come from outside Rust's type system, and are checked on the way.

use std::fmt;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::component_type::ComponentType;
use crate::error::{Error, Result};
use crate::raw::{Bytes, Shape};
use crate::schema::value::Value;

/// One value of a plain component, or any number of a buffer's elements, that are known to be valid.
/// [`DataMut`](super::DataMut) and [command writers](crate::CommandWriter::add_values) take them.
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
    pub(super) component: &'a ComponentType,
    /// So many whole and valid values, though not aligned. There is one unless it is a buffer's.
    bytes: SmallVec<[MaybeUninit<u8>; 64]>,
}

impl ComponentType {
    /// Converts values, as [`Data::to_value`](super::Data::to_value) gives them.
    ///
    /// # Errors
    /// If one does not fit the fields; if this is no buffer and there is not exactly one; or if the
    /// type is shared, managed or a chunk's.
    pub fn values(&self, values: &[Value]) -> Result<Values<'_>> {
        self.check_count(values.len())?;
        let (packing, mut packed) = (&self.0.packing, Vec::new());
        for value in values {
            (value.pack(&packing.table, packing.size, &mut packed))
                .map_err(|mismatch| Error::conversion(self.name(), mismatch))?;
        }
        let values = crate::raw::ErasedVec::unpack(&self.0, &packed, values.len())
            .map_err(|_| self.invalid())?;
        Ok(Values { component: self, bytes: values.as_slice().bytes().into() })
    }

    /// Copies `count` values from memory, where they are laid out as in a column.
    ///
    /// # Errors
    /// If a `bool` or an enum is invalid, and as for [`values`](Self::values).
    ///
    /// # Safety
    /// `first` leads to `count` times [`size`](Self::size) readable bytes, and those of the fields
    /// are initialised. It need not be aligned.
    pub unsafe fn values_at(&self, first: NonNull<u8>, count: usize) -> Result<Values<'_>> {
        self.check_count(count)?;
        let len = count.checked_mul(self.size()).filter(|&len| isize::try_from(len).is_ok());
        let len = len.ok_or(Error::Full { what: "buffer elements" })?;
        // SAFETY: the caller's promise.
        unsafe {
            let mut bytes =
                SmallVec::from_slice(std::slice::from_raw_parts(first.cast().as_ptr(), len));
            self.0.packing.zero_invalid_fields(&mut bytes).map_err(|_| self.invalid())?;
            self.zero_padding(&mut bytes);
            Ok(Values { component: self, bytes })
        }
    }

    /// Zeroes the bytes that are in no field, in values that are laid out as in a column. Rust code
    /// leaves them undefined, so call it on a copy before foreign code reads that.
    #[inline]
    pub fn zero_padding(&self, values: &mut [MaybeUninit<u8>]) {
        self.0.packing.zero_padding(values);
    }

    /// Zeroes each invalid `bool` and enum in `count` values. Call it on a [`Run`](super::Run) that
    /// foreign code has written. It costs nothing for a type without such fields.
    ///
    /// # Errors
    /// If there was one.
    ///
    /// # Safety
    /// As for [`values_at`](Self::values_at), and the caller may write those bytes.
    #[inline]
    pub unsafe fn mend(&self, first: NonNull<u8>, count: usize) -> Result<()> {
        // SAFETY: the caller gives so many values to write, whose fields are initialised.
        let outcome = unsafe {
            self.0.packing.zero_invalid_fields(std::slice::from_raw_parts_mut(
                first.cast().as_ptr(),
                count * self.size(),
            ))
        };
        outcome.map_err(|_| self.invalid())
    }

    fn check_count(&self, count: usize) -> Result<()> {
        match self.0.shape {
            Shape::Buffer { .. } => Ok(()),
            Shape::Value | Shape::Tag if count == 1 => Ok(()),
            Shape::Value | Shape::Tag => {
                Err(self.wrong_kind("is no buffer, so it takes one value"))
            }
            _ => Err(self.wrong_kind("is neither a plain component nor a buffer")),
        }
    }

    #[cold]
    fn invalid(&self) -> Error {
        Error::conversion(self.name(), "a bool is not 0 or 1, or an enum is none of its variants")
    }
}

impl Values<'_> {
    pub(super) fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// One by one, for a buffer.
    pub(super) fn elements(&self) -> impl Iterator<Item = &Bytes> {
        self.bytes.chunks_exact(self.component.size())
    }
}

impl fmt::Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Values({}, {} bytes)", self.component.name(), self.bytes.len())
    }
}
