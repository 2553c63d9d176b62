//! The faults of commands.
