//! The faults of prefabs.
