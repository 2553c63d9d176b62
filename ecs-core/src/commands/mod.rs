//! Structural changes that are recorded now and played back later.

mod buffer;
#[allow(unsafe_code)]
mod by_key;
mod command;
mod copy;
mod created;
mod each;
#[allow(unsafe_code)]
mod folding;
#[allow(unsafe_code)]
mod listing;
mod placeholder;
#[allow(unsafe_code)]
mod playback;
#[allow(unsafe_code)]
mod recording;
#[allow(unsafe_code)]
mod remapper;
mod staged;
#[allow(unsafe_code)]
mod stream;
#[allow(unsafe_code)]
mod tickets;
mod unresolved;
mod writer;

pub use buffer::EntityCommandBuffer;
pub(crate) use copy::BufferImage;
pub use created::CreatedEntities;
pub use each::EachCommand;
pub(crate) use listing::{Carried, Descriptors, ListedCommand, Subject, Verb};
pub use staged::{StagedBuffer, StagedBufferId};
pub use tickets::{Commands, ParallelCommands};
pub use writer::{CommandWriter, ParallelWriter};
