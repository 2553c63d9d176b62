//! The parts of their byte formats that hashes, saves and deltas share.

mod archetype_list;
mod reading;

mod types;

pub(crate) use archetype_list::ArchetypeList;
pub(crate) use types::{Kind, read_table, write_type};

use crate::error::Error;
use crate::schema::value::Malformed;

impl From<Malformed> for Error {
    fn from(Malformed(reason): Malformed) -> Self {
        Self::BadSave { reason }
    }
}
