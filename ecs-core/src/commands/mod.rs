//! Structural changes that are recorded now and played back later.

// From the bottom up: each module uses only those before it.
mod placeholder;

mod command;

mod stream;

mod recording;

mod writer;

mod each;
mod staged;

mod try_forms;

mod coalescing;
mod created;
mod unresolved;

mod player;
mod runs;

mod playback;

mod buffer;

mod image;
mod pending;
mod tickets;

pub use buffer::EntityCommandBuffer;
pub(crate) use command::{Action, Argument, Attachment, Command, Operand, Part, Target, parts};
pub use created::CreatedEntities;
pub use each::EachCommand;
pub(crate) use image::BufferImage;
pub(crate) use pending::PendingCommands;
pub use staged::{StagedBuffer, StagedBufferId};
pub use tickets::{Commands, ParallelCommands};
pub use writer::{CommandWriter, ParallelWriter};
