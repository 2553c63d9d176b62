//! The faults of files.
