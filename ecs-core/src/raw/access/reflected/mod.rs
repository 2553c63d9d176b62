//! Access by a type that is known only at run time. What can be built on it is in the add-on.

mod values;

mod runs;
mod tickets;

pub use runs::{RawColumns, Run, Runs};
pub use tickets::{ReadTicket, Reader, WriteTicket, Writer};
pub use values::{ComponentType, Values};
