//! The faults of layouts.
