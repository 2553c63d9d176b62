//! What of a system the program has set up, and what has come about since and so is state. A load
//! keeps the first and replaces the second.

use ashlar_macros::Field;

/// Who created a system. The variants' names are part of the save format.
#[derive(Field, Clone, Copy, PartialEq)]
pub(crate) enum Creator {
    /// The program, before the first frame.
    SetUp,
    /// The program, between frames.
    Host,
    /// Another system's update, which would do so again in a replay.
    Game,
}

/// A system as its `on_create` left it.
#[derive(Default)]
pub(crate) struct AsCreated {
    /// One for each field that is not local.
    pub(crate) fingerprints: Vec<u64>,
    /// How many lists of required queries it had.
    pub(crate) requirements: usize,
    pub(crate) requires_matching_queries: bool,
}
