//! The faults of dependencies.
