//! Random access by entity.
//!
//! A lookup of `T` is made from `T`'s own table, and only while nothing conflicts with it: on the
//! main thread by the manager's rules, and in a job by a granted claim. A writable lookup is the
//! only view of `T`. What a lookup lends borrows the lookup, so it cannot outlast that guarantee.
//!
//! The one exception is an [`Unrestricted`] ticket, which opens once for each batch. There, "the
//! only view of `T`" and "nobody else" hold entity by entity, on the word of whoever made it.

mod buffers;
mod components;
mod direct;
mod finder;
mod tickets;

pub use buffers::{BufferLookup, BufferLookupMut};
pub use components::{ComponentLookup, ComponentLookupMut};
pub(crate) use direct::refuse_tag;
pub use tickets::{ReadBufferLookup, ReadLookup, Unrestricted, WriteBufferLookup, WriteLookup};
