//! The libraries' ways of doing the [gameplay workloads](crate::workloads::gameplay).

mod ashlar;
#[cfg(feature = "peers")]
mod bevy;
#[cfg(feature = "peers")]
mod others;
