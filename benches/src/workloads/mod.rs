//! What is measured. Each module has a trait for the steps that differ between libraries, and
//! functions that build the workloads from those steps, once for all contestants.

pub mod changes;
pub mod city;
pub mod commands;
pub mod game;
pub mod gameplay;
pub mod growth;
pub mod iterate;
pub mod lookup;
pub mod resident;
pub mod schedule;
pub mod snapshots;
pub mod structure;
pub mod upkeep;
