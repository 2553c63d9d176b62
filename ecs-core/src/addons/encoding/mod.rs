//! The parts of their byte formats that hashes, saves and deltas share.

mod ids;
mod reading;

mod types;

pub(crate) use ids::{LoadedIds, WrittenIds};
pub(crate) use reading::require;
pub(crate) use types::{Kind, read_table, write_type};

use crate::error::Error;
use crate::raw::InvalidBytes;
use crate::schema::value::Malformed;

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
