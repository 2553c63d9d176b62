//! Queues that systems read at their own pace: events (G13), and the entities that gained or lost a
//! type (G14).
//!
//! A queue's items are numbered from the first that it ever had. They lie in the store under a
//! stand-in type, as a resource does, so jobs are ordered by it as by a component type. Its
//! [`Channel`] stays with the main thread, and says who reads it and what must be kept.

// From the bottom up.
mod queue;

mod cursor;
mod event;
mod removed;

mod channel;
mod reader;
mod writer;

pub(crate) use channel::{
    Channel, ChannelKind, Channels, ListItems, Marks, Owner, Reader, Readers, Stall, Turns,
};
pub(crate) use cursor::{Bookmark, Cursor, CursorLane};
pub(crate) use event::DEFAULT_BACKLOG;
pub use event::{AnyEvent, Event};
pub(crate) use queue::{AnyQueue, ItemCodec, Queue, Schema, StoredQueue};
pub use reader::{EventReader, EventReaderWriter};
pub(crate) use reader::{Unread, unread_methods};
pub use removed::KeptAs;
pub(crate) use removed::{Removal, removal_codec};
pub(crate) use writer::EventLane;
pub use writer::EventWriter;
