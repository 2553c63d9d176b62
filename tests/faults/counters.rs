//! The faults of counters.
