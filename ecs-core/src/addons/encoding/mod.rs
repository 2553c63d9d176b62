//! The parts of their byte formats that hashes, saves and deltas share.

mod ids;
mod reading;

mod types;

pub(crate) use ids::{LoadedIds, WrittenIds};
pub(crate) use reading::require;
pub(crate) use types::{Kind, read_table, write_type};

use crate::error::{Error, Result};
use crate::raw::{InvalidBytes, RawStore, TypeIndex};
use crate::schema::value::Malformed;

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
