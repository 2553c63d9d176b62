//! The parts of their byte formats that hashes, saves and deltas share.

mod ids;
// These two use each other, since a packed list has the layout of its elements.
mod reading;
mod types;

pub(crate) use ids::{LoadedIds, WrittenIds};
pub(crate) use reading::require;
pub(crate) use types::{Kind, read_layout, read_table, write_type};

use crate::error::{Error, Result};
use crate::raw::{InvalidBytes, RawStore, TypeIndex};
use crate::schema::value::Malformed;

/// The usual memory limit is this, plus `BYTES_PER_BYTE` for each byte that is read.
pub(crate) const FREE_BYTES: u64 = 1 << 30;
pub(crate) const BYTES_PER_BYTE: u64 = 128;

pub(crate) fn usual_memory_limit(len: usize) -> u64 {
    (len as u64).saturating_mul(BYTES_PER_BYTE).saturating_add(FREE_BYTES)
}

/// The type that a save or a delta means by this name.
pub(crate) fn type_named(store: &RawStore, name: &str) -> Result<TypeIndex> {
    store.types().find_named(name).ok_or_else(|| Error::unknown("component", name))
}

impl From<Malformed> for Error {
    fn from(Malformed(reason): Malformed) -> Self {
        Self::BadSave { reason }
    }
}

impl From<InvalidBytes> for Error {
    fn from(cause: InvalidBytes) -> Self {
        Malformed::from(cause).into()
    }
}
