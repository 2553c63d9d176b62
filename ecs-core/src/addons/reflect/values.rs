//! Values of a resolved type that come from a script, and are checked on the way.

use std::fmt;
use std::mem::MaybeUninit;

use crate::error::{Error, Result};
use crate::raw::{ComponentType, ErasedVec, Values};
use crate::schema::value::Value;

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
        let values = ErasedVec::unpack(&self.0, &packed, values.len());
        Ok(Values::new(self, values.map_err(|_| self.invalid())?.as_slice()))
    }

    /// Zeroes the bytes that are in no field or in a converted one, in values that are laid out as in a column. Rust code
    /// leaves them undefined, so call it on a copy before foreign code reads that.
    #[inline]
    pub fn zero_padding(&self, values: &mut [MaybeUninit<u8>]) {
        self.0.packing.zero_padding(values);
    }
}

impl fmt::Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Values({}, {} bytes)", self.component().name(), self.as_slice().bytes().len())
    }
}
