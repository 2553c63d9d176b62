//! The faults of replication.
